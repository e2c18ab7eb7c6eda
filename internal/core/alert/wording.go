package alert

// Finding is what an alert is about: a value of one of the types in findings.go.
type Finding interface {
	// Word hands the finding to the method that words it.
	Word(Wording)
}

// Wording puts findings into words. A finding that has no method here, or no wording behind it, does not compile.
type Wording interface {
	BackupMissed(BackupMissed)
	Blocked(Blocked)
	Churn(Churn)
	Damaged(Damaged)
	Deleted(Deleted)
	DeletionAttempted(DeletionAttempted)
	Deselected(Deselected)
	DocumentRemoved(DocumentRemoved)
	Drift(Drift)
	Fight(Fight)
	FirstSweep(FirstSweep)
	GuardLessened(GuardLessened)
	Halted(Halted)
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

// Word implements Finding.
func (f BackupMissed) Word(w Wording) { w.BackupMissed(f) }

// Word implements Finding.
func (f Blocked) Word(w Wording) { w.Blocked(f) }

// Word implements Finding.
func (f Churn) Word(w Wording) { w.Churn(f) }

// Word implements Finding.
func (f Damaged) Word(w Wording) { w.Damaged(f) }

// Word implements Finding.
func (f Deleted) Word(w Wording) { w.Deleted(f) }

// Word implements Finding.
func (f DeletionAttempted) Word(w Wording) { w.DeletionAttempted(f) }

// Word implements Finding.
func (f Deselected) Word(w Wording) { w.Deselected(f) }

// Word implements Finding.
func (f DocumentRemoved) Word(w Wording) { w.DocumentRemoved(f) }

// Word implements Finding.
func (f Drift) Word(w Wording) { w.Drift(f) }

// Word implements Finding.
func (f Fight) Word(w Wording) { w.Fight(f) }

// Word implements Finding.
func (f FirstSweep) Word(w Wording) { w.FirstSweep(f) }

// Word implements Finding.
func (f GuardLessened) Word(w Wording) { w.GuardLessened(f) }

// Word implements Finding.
func (f Halted) Word(w Wording) { w.Halted(f) }

// Word implements Finding.
func (f IdentityMisused) Word(w Wording) { w.IdentityMisused(f) }

// Word implements Finding.
func (f IdlePatterns) Word(w Wording) { w.IdlePatterns(f) }

// Word implements Finding.
func (f IdlePolicy) Word(w Wording) { w.IdlePolicy(f) }

// Word implements Finding.
func (f InvalidConfig) Word(w Wording) { w.InvalidConfig(f) }

// Word implements Finding.
func (f InvalidDocuments) Word(w Wording) { w.InvalidDocuments(f) }

// Word implements Finding.
func (f MassDeletion) Word(w Wording) { w.MassDeletion(f) }

// Word implements Finding.
func (f Missing) Word(w Wording) { w.Missing(f) }

// Word implements Finding.
func (f NotConverging) Word(w Wording) { w.NotConverging(f) }

// Word implements Finding.
func (f PolicySummary) Word(w Wording) { w.PolicySummary(f) }

// Word implements Finding.
func (f ProjectDeleted) Word(w Wording) { w.ProjectDeleted(f) }

// Word implements Finding.
func (f ProtectionRemoved) Word(w Wording) { w.ProtectionRemoved(f) }

// Word implements Finding.
func (f QuietProject) Word(w Wording) { w.QuietProject(f) }

// Word implements Finding.
func (f Relabelled) Word(w Wording) { w.Relabelled(f) }

// Word implements Finding.
func (f RiskyChange) Word(w Wording) { w.RiskyChange(f) }

// Word implements Finding.
func (f SinkChanged) Word(w Wording) { w.SinkChanged(f) }

// Word implements Finding.
func (f StrayExemptions) Word(w Wording) { w.StrayExemptions(f) }

// Word implements Finding.
func (f Test) Word(w Wording) { w.Test(f) }

// Word implements Finding.
func (f UnattachedDocument) Word(w Wording) { w.UnattachedDocument(f) }

// Word implements Finding.
func (f Unhealthy) Word(w Wording) { w.Unhealthy(f) }

// Word implements Finding.
func (f UnreadableProject) Word(w Wording) { w.UnreadableProject(f) }

// Word implements Finding.
func (f UnusableSecret) Word(w Wording) { w.UnusableSecret(f) }

// Word implements Finding.
func (f Violated) Word(w Wording) { w.Violated(f) }

// Word implements Finding.
func (f WriteCap) Word(w Wording) { w.WriteCap(f) }
