// Package handback writes the Terraform blocks and edits after which a plan neither destroys nor creates what was recovered.
// The given state may be from before the loss, so the output must be right whether or not the current state has an address.
package handback

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/hcl"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

// Return is one lost resource, and what becomes of it.
type Return struct {
	// As is the recovered resource, or zero if Lost is not recovered.
	Lost, As resource.Ref
	// Primary is the instance that a replica follows from now on.
	Primary resource.Ref
	// Taken is set if another resource is known to have the old name.
	Taken bool
	// ParentMoves is set for a child whose parent comes back under another name.
	ParentMoves bool
	// Pending is set for a database that a person has yet to import.
	Pending bool
	// MayBeAnother is set if As may hold other data than was lost. Terraform must still import it, or it would try to create it.
	MayBeAnother bool
}

// Blocks returns HCL for the root module, with whatever a person must do as comments. It is empty if nothing returns.
func Blocks(state []importer.Managed, returns []Return) string {
	var parts []string
	seen := map[resource.Ref]bool{}
	for _, r := range returns {
		// An incident may list a child twice, and Terraform refuses a second import to one address.
		if !seen[r.Lost] {
			seen[r.Lost] = true
			parts = append(parts, r.parts(state)...)
		}
	}
	return strings.Join(parts, "\n")
}

// Is reports whether a resource in the state is the one that Google lists under this name.
func Is(m importer.Managed, listed resource.Ref) bool {
	if m.Ref.Kind.ListsAs(m.Ref.Name, listed.Name) {
		m.Ref.Name = listed.Name
	}
	return m.Ref == listed
}

func (r Return) parts(state []importer.Managed) (parts []string) {
	isMoved := r.As != r.Lost && r.As != resource.Ref{}
	if i := slices.IndexFunc(state, func(m importer.Managed) bool { return Is(m, r.As) }); isMoved && i >= 0 {
		return []string{hcl.Commentf("%s manages %s already.", state[i].Address, r.As)}
	}
	for _, m := range state {
		switch {
		case !Is(m, r.Lost):
		case isMoved:
			parts = append(parts, r.underNewName(m, state))
		case r.As == r.Lost:
			parts = append(parts, r.underOldName(m))
		default:
			parts = append(parts, r.notBack(m, state))
		}
	}
	if parts == nil {
		return []string{r.unknown(state)}
	}
	return parts
}

func (r Return) unknown(state []importer.Managed) string {
	i := slices.IndexFunc(state, func(m importer.Managed) bool { return m.Ref == r.Lost.Root() })
	text := hcl.Commentf("This state has no address for %s.", r.Lost)
	if block := r.Lost.Kind.Definition().External.Terraform.Block; block != "" && i >= 0 {
		text += hcl.Commentf("If a %s block of %s declares it, add %[1]s to that resource's ignore_changes, or the %[3]s may be replaced.",
			block, state[i].Address, r.Lost.Kind.ParentField())
	}
	return text +
		hcl.Commentf("If Terraform destroyed or replaced it, run this again with the state from before: terraform.tfstate.backup, or an earlier version in the bucket.")
}

func (r Return) heading(m importer.Managed, what string) string {
	text := hcl.Commentf("%s: %s %s.", m.Address, r.Lost, what)
	if r.MayBeAnother {
		text = hcl.Commentf("%s: %s may not have the lost data. Check it before you import it.", m.Address, r.As)
	}
	if r.Pending {
		text += hcl.Commentf("Put the database back first. Until then the import fails, and without the import Terraform makes an empty one.")
	}
	return text
}

func (r Return) underOldName(m importer.Managed) string {
	text := r.heading(m, "keeps its name. If the current state still has it, the import is not needed, and does nothing")
	if m.Tainted {
		text += hcl.Commentf("It is tainted, so Terraform would replace it. If the current state has it, run this first:") +
			hcl.Commentf("  terraform untaint %s", shellescape.Quote(m.Address))
	}
	return text + r.edits(m, m.Address) + importBlock(m.Address, m, r.As)
}

// underNewName frees the address first, since Terraform skips an import to an address that is already in its state.
func (r Return) underNewName(m importer.Managed, state []importer.Managed) string {
	text := r.heading(m, "comes back as "+r.As.String())
	if r.Taken {
		text += hcl.Commentf("Another %s exists, which may be Terraform's empty replacement. Changing only the name would destroy it.", r.Lost) +
			hcl.Commentf("These steps make Terraform forget it, and leave it running. Check what was written to it before you delete it.")
	}
	steps, removed, address := forget(m, state)
	return text + steps + r.edits(m, address) + removed + importBlock(address, m, r.As)
}

// notBack covers a resource that does not come back. If its parent moves, Terraform would destroy whatever has its old name.
func (r Return) notBack(m importer.Managed, state []importer.Managed) string {
	text := hcl.Commentf("%s: %s does not come back, so Terraform will create it anew, unless you take it out of the configuration.", m.Address, r.Lost)
	if cloud.HoldsData(r.Lost.Kind) && !r.Lost.IsRoot() {
		text += hcl.Commentf("An empty one would be in the way of its own recovery, so first run: %s", shellescape.QuoteCommand([]string{"holdfast", "recover", r.Lost.String()}))
	}
	if r.ParentMoves {
		steps, removed, _ := forget(m, state)
		text += steps + removed
	}
	return text
}

// forget makes Terraform forget a resource without destroying it. It returns a person's steps, any removed block, and the address to use from then on.
func forget(m importer.Managed, state []importer.Managed) (steps, removed, address string) {
	// A removed block takes no keys, and the block of a module or of several instances serves others too.
	if strings.HasPrefix(m.Address, "module.") || strings.HasSuffix(m.Address, "]") {
		return hcl.Commentf("If the current state has this address, run this first. It deletes nothing in Google Cloud:") +
			hcl.Commentf("  terraform state rm %s", shellescape.Quote(m.Address)), "", m.Address
	}
	address = m.Address + "_restored"
	for slices.ContainsFunc(state, func(other importer.Managed) bool { return strings.HasPrefix(other.Address, address) }) {
		address += "_again"
	}
	return hcl.Commentf("Rename %s to %s, in its block and wherever it is referred to.", m.Address, address),
		fmt.Sprintf("removed {\n  from = %s\n  lifecycle {\n    destroy = false\n  }\n}\n", m.Address), address
}

// edits returns the changes to the resource's own block, as comments.
func (r Return) edits(m importer.Managed, address string) (text string) {
	terraform, parent := r.As.Kind.Definition().External.Terraform, r.As.Kind.ParentField()
	switch {
	case r.As.IsRoot() && r.As != r.Lost:
		text = hcl.Commentf("In %s, set: name = %s", address, hcl.Quote(r.As.Name))
	case r.As != r.Lost:
		text = hcl.Commentf("In %s, unless it refers to the %s's resource, set: %[2]s = %[3]s", address, parent, hcl.Quote(r.As.Parent().Name))
	}
	if r.Primary.Name != "" && r.Primary != m.Primary {
		text += hcl.Commentf("In %s, unless it refers to the primary's resource, set: %s = %s", address, terraform.Primary, hcl.Quote(r.Primary.Name))
	}
	ignored := slices.DeleteFunc(slices.Clone(terraform.Unread), func(name string) bool { return !m.Has[name] })
	ignored = append(ignored, terraform.IgnoreChanges...)
	if m.ParentByID && terraform.ImportsParentName {
		ignored = append(ignored, parent)
	}
	if len(ignored) > 0 {
		text += hcl.Commentf("In %s, so that it is not replaced or overwritten, add: lifecycle { ignore_changes = [%s] }", address, strings.Join(ignored, ", "))
	}
	return text
}

func importBlock(address string, m importer.Managed, as resource.Ref) string {
	// Google may list a child under a shorter name than the one in the state.
	if !as.IsRoot() {
		as.Name = m.Ref.Name
	}
	pairs := []string{"{host}", m.Host}
	for i, name := range as.Path() {
		pairs = append(pairs, "{"+as.Kind.Levels()[i]+"}", name)
	}
	id := strings.Split(as.Kind.Definition().External.Terraform.ImportID, "/")
	for i, part := range id {
		id[i] = strings.NewReplacer(pairs...).Replace(part)
	}
	id = slices.DeleteFunc(id, func(part string) bool { return part == "" })
	return fmt.Sprintf("import {\n  to = %s\n  id = %s\n}\n", address, hcl.Quote(strings.Join(id, "/")))
}
