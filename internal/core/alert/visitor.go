package alert

// Finding is what an alert is about: a value of one of the types in findings.go.
type Finding interface {
	word(Wording)
}

// Word hands the alert's finding to the method of w that is named for it.
func (a Alert) Word(w Wording) { a.Finding.word(w) }

// Wording turns findings into text, and package notify implements it. A finding that has no method here, or no implementation of that method, does not compile.
type Wording interface {
	BackupMissed(BackupMissed)
	Blocked(Blocked)
	Churn(Churn)
	Unreadable(Unreadable)
	Deleted(Deleted)
	DeletionAttempted(DeletionAttempted)
	DependencyLost(DependencyLost)
	Deselected(Deselected)
	DocumentRemoved(DocumentRemoved)
	Drift(Drift)
	DrillFailed(DrillFailed)
	DrillLeftover(DrillLeftover)
	Fight(Fight)
	FirstSweep(FirstSweep)
	MonitoringReduced(MonitoringReduced)
	Suspended(Suspended)
	IdentityMisused(IdentityMisused)
	IdlePatterns(IdlePatterns)
	IdlePolicy(IdlePolicy)
	InvalidConfig(InvalidConfig)
	InvalidDocuments(InvalidDocuments)
	MassDeletion(MassDeletion)
	Missing(Missing)
	NotConverging(NotConverging)
	PolicySummary(PolicySummary)
	ProjectDeleted(ProjectDeleted)
	ProtectionRemoved(ProtectionRemoved)
	QuietProject(QuietProject)
	Relabelled(Relabelled)
	RiskyChange(RiskyChange)
	SinkChanged(SinkChanged)
	StrayExemptions(StrayExemptions)
	Test(Test)
	UnattachedDocument(UnattachedDocument)
	Unhealthy(Unhealthy)
	UnreadableProject(UnreadableProject)
	UnusableSecret(UnusableSecret)
	Violated(Violated)
	WriteCap(WriteCap)
}

func (f BackupMissed) word(w Wording)       { w.BackupMissed(f) }
func (f Blocked) word(w Wording)            { w.Blocked(f) }
func (f Churn) word(w Wording)              { w.Churn(f) }
func (f Unreadable) word(w Wording)         { w.Unreadable(f) }
func (f Deleted) word(w Wording)            { w.Deleted(f) }
func (f DeletionAttempted) word(w Wording)  { w.DeletionAttempted(f) }
func (f DependencyLost) word(w Wording)     { w.DependencyLost(f) }
func (f Deselected) word(w Wording)         { w.Deselected(f) }
func (f DocumentRemoved) word(w Wording)    { w.DocumentRemoved(f) }
func (f Drift) word(w Wording)              { w.Drift(f) }
func (f DrillFailed) word(w Wording)        { w.DrillFailed(f) }
func (f DrillLeftover) word(w Wording)      { w.DrillLeftover(f) }
func (f Fight) word(w Wording)              { w.Fight(f) }
func (f FirstSweep) word(w Wording)         { w.FirstSweep(f) }
func (f MonitoringReduced) word(w Wording)  { w.MonitoringReduced(f) }
func (f Suspended) word(w Wording)          { w.Suspended(f) }
func (f IdentityMisused) word(w Wording)    { w.IdentityMisused(f) }
func (f IdlePatterns) word(w Wording)       { w.IdlePatterns(f) }
func (f IdlePolicy) word(w Wording)         { w.IdlePolicy(f) }
func (f InvalidConfig) word(w Wording)      { w.InvalidConfig(f) }
func (f InvalidDocuments) word(w Wording)   { w.InvalidDocuments(f) }
func (f MassDeletion) word(w Wording)       { w.MassDeletion(f) }
func (f Missing) word(w Wording)            { w.Missing(f) }
func (f NotConverging) word(w Wording)      { w.NotConverging(f) }
func (f PolicySummary) word(w Wording)      { w.PolicySummary(f) }
func (f ProjectDeleted) word(w Wording)     { w.ProjectDeleted(f) }
func (f ProtectionRemoved) word(w Wording)  { w.ProtectionRemoved(f) }
func (f QuietProject) word(w Wording)       { w.QuietProject(f) }
func (f Relabelled) word(w Wording)         { w.Relabelled(f) }
func (f RiskyChange) word(w Wording)        { w.RiskyChange(f) }
func (f SinkChanged) word(w Wording)        { w.SinkChanged(f) }
func (f StrayExemptions) word(w Wording)    { w.StrayExemptions(f) }
func (f Test) word(w Wording)               { w.Test(f) }
func (f UnattachedDocument) word(w Wording) { w.UnattachedDocument(f) }
func (f Unhealthy) word(w Wording)          { w.Unhealthy(f) }
func (f UnreadableProject) word(w Wording)  { w.UnreadableProject(f) }
func (f UnusableSecret) word(w Wording)     { w.UnusableSecret(f) }
func (f Violated) word(w Wording)           { w.Violated(f) }
func (f WriteCap) word(w Wording)           { w.WriteCap(f) }
