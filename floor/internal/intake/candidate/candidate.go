// Package candidate is the pipeline's way in. Whoever made an edit, be it one of
// our analyzers, another tool or an agent, it becomes a [Candidate] here.
package candidate

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Claim is what the source of a fix says of it.
type Claim struct {
	verdict.Finding
	Derivation floor.Derivation
	Fix        string   // what the edit does
	Evidence   []string // what its source has checked
	// Aliases are other names of the finding's rule. A hold on any is a hold
	// on the fix.
	Aliases []string
	// Accepted says that a person chose the fix, so that only verification can
	// stop it.
	Accepted bool
}

// A Candidate is a claim with its edits. It does not change once it is made.
type Candidate struct {
	Claim
	Own bool // one of our analyzers made it
	// Proof says what the analyzer's rule rests on. Unproved is set if it only has no
	// precondition for this edit, and knows nothing against it.
	Proof    verdict.Proof
	Unproved bool
	// Demoted is set if the edit fails a precondition that every fix has. No
	// proof can then make it a rule.
	Demoted bool
	// Refusal is Skipped or Failed if the fix is out of the question, and Why
	// is the reason.
	Refusal verdict.Status
	Why     string
	// Likeness is the same for those whose IDs differ only by their order. It
	// is zero if the source gave the ID.
	Likeness uint64
	// SharedID is set in a module that has the path of an earlier one, and for a fix that deletes a file. It is
	// the ID that the same fix has there, or without the deletion, and under which people may have stored this one.
	SharedID string
	// Twins are the fixes of our other rules that make the same edit: see [Pair].
	Twins []Name

	Patches []patch.Patch // one for each file
	Diff    string
	Edits   []edit.Edit // what Patches come to, once tidied

	whole []edit.Change // in place of Patches and Edits; see FromDiff
}

// Files returns the names of the files that c edits, sorted.
func (c *Candidate) Files() (files []string) {
	for _, p := range c.Patches {
		files = append(files, p.File)
	}
	for _, change := range c.whole {
		files = append(files, change.File)
	}
	slices.Sort(files)
	return files
}

// Changes returns what c alone does to the files of ws, on which it was made.
func (c *Candidate) Changes(ws *workspace.Workspace) (changes []edit.Change) {
	// Neither can fail, or c would have been refused.
	if c.Verbatim() {
		changes, _ = NewPatcher(ws).Apply(c)
	} else {
		changes, _ = edit.Changes(ws.ReadFile, c.Edits)
	}
	return changes
}

// Verbatim reports whether c is a finished text rather than a suggested edit.
func (c *Candidate) Verbatim() bool {
	return len(c.Patches) == 0 || slices.ContainsFunc(c.Patches, func(p patch.Patch) bool { return p.Verbatim || p.Delete })
}

// Overlaps reports whether c and other cannot both be applied.
func (c *Candidate) Overlaps(other *Candidate) bool {
	return slices.ContainsFunc(c.Patches, func(p patch.Patch) bool { return slices.ContainsFunc(other.Patches, p.Overlaps) })
}

// Suggested returns c's edits as its source gave them, without those to imports.
func (c *Candidate) Suggested() (edits []edit.Edit) {
	for _, p := range c.Patches {
		edits = append(edits, p.Edits...)
	}
	return edits
}

func (c *Candidate) skip(why string) { c.Refusal, c.Why = verdict.Skipped, why }
func (c *Candidate) fail(why string) { c.Refusal, c.Why = verdict.Failed, why }

// demote takes a rule's derivation away for a precondition that every fix has.
func (c *Candidate) demote(failed, reason string) {
	c.Demoted = true
	d := &c.Derivation
	if d.Kind != floor.Rule && d.Kind != floor.Pattern || strings.Contains(d.Reason, reason) {
		return
	}
	// Even a pattern gets the new name, so that no promotion learnt for its own
	// precondition releases it.
	if d.Kind == floor.Pattern && d.Reason != "" {
		reason = d.Reason + "; " + reason
		failed = strings.TrimPrefix(d.Failed+"+"+failed, "+")
	}
	d.Kind, d.Failed, d.Reason = floor.Pattern, failed, reason
}

// screen demotes c for what a change of its shows in the text alone. The workspace
// may be nil.
func (c *Candidate) screen(ws *workspace.Workspace, change edit.Change) {
	if harms := patch.HurtComments(change); len(harms) > 0 {
		c.demote("comment", harms[0])
	}
	if ws != nil {
		if f := ws.File(change.File); f != nil && f.Cgo {
			c.demote("cgo", "the file uses cgo, whose types are not checked")
		}
	}
}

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
