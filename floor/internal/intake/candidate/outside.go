package candidate

import (
	"bytes"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// FromEdits returns the candidate for edits that another tool or a reviewer
// suggests. They are tidied like an analyzer's.
func (p *Patcher) FromEdits(claim Claim, edits []edit.Edit) *Candidate {
	c := &Candidate{Claim: claim}
	p.prepare(c, edits, false)
	p.identify(c)
	return c
}

// FromChanges returns the candidate for a finished patch, such as an agent's. It
// is taken as it is, and may create and delete files.
func (p *Patcher) FromChanges(claim Claim, changes []edit.Change) *Candidate {
	c := &Candidate{Claim: claim}
	defer p.identify(c)
	var edits []edit.Edit
	for _, change := range changes {
		switch now := p.content(change.File); {
		case !bytes.Equal(now, change.Before) || (now == nil) != (change.Before == nil):
			c.fail("stale: " + change.File + " has changed")
			return c
		case change.After == nil:
			c.Patches = append(c.Patches, patch.Patch{File: change.File, Delete: true})
		case change.Before == nil:
			edits = append(edits, edit.Edit{File: change.File, New: string(change.After)})
		default:
			edits = append(edits, change.Lines()...)
		}
	}
	p.prepare(c, edits, true)
	return c
}

// FromDiff returns the candidate for a diff that is only to be judged. We will not
// be writing it, so no file is out of bounds.
func FromDiff(claim Claim, changes []edit.Change) *Candidate {
	return &Candidate{Claim: claim, whole: changes}
}

// FromStatedDiff is like [FromDiff], for a diff whose derivation is to count. The
// workspace may be nil.
func FromStatedDiff(ws *workspace.Workspace, claim Claim, changes []edit.Change) *Candidate {
	c := FromDiff(claim, changes)
	c.Diff = edit.Unified(changes)
	for _, change := range changes {
		c.screen(ws, change)
	}
	return c
}
