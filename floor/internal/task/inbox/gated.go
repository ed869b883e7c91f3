package inbox

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// The proposals of the gate are diffs that someone has made already.

// gated returns the diffs that the gate has ever stopped here. Only the last is
// stored, but a person may be answering a message about an earlier one.
func (in *Inbox) gated() []*record.Proposal {
	var all []*record.Proposal
	seen, approvals, answers := make(map[string]bool), in.Log.Approved(), make(map[string][]record.Event)
	for _, e := range slices.Backward(in.Log.Events) {
		if e.Origin == record.Gate && (e.Kind == record.Accepted || e.Kind == record.Rejected) {
			answers[e.ID] = append(answers[e.ID], e)
		}
		if e.Origin != record.Gate || e.Kind != record.Proposed || seen[e.ID] {
			continue
		}
		p := proposalOf(e)
		d := &p.Decision
		if i := slices.IndexFunc(answers[e.ID], func(answer record.Event) bool { return slices.Equal(answer.Edits, e.Edits) }); i >= 0 {
			d.Signals, p.Reason = answers[e.ID][i].Signals, cmp.Or(answers[e.ID][i].Reason, p.Reason)
		}
		if e.IsAmong(approvals) {
			d.Act, d.Status, d.Why, d.Evidence = floor.Apply, verdict.Applied, approved, []string{isApproved}
		}
		seen[e.ID], all = true, append(all, p)
	}
	return all
}

const isApproved = "approved by a person"

// ofThisBranch returns the gated diff that p's ID last stood for on the current branch, which is usually p.
func (in *Inbox) ofThisBranch(ctx context.Context, p *record.Proposal) *record.Proposal {
	stops := slices.DeleteFunc(slices.Clone(in.Log.Events), func(e record.Event) bool { return e.ID != p.Decision.ID || e.Branch == "" })
	branch := git.At(in.root).Branch(ctx)
	for i, e := range slices.Backward(stops) {
		if e.Branch == branch && (i == len(stops)-1 || slices.Equal(e.Edits, p.Finding().Edits)) {
			break
		} else if e.Branch == branch {
			return proposalOf(e)
		}
	}
	return p
}

// answerTo returns the record of an answer to a gated diff, which keeps some of its edits for show.
func answerTo(p *record.Proposal, e record.Event) record.Event {
	const most = 20
	e.Signals = p.Decision.Signals[:min(len(p.Decision.Signals), most)]
	e.Evidence = slices.DeleteFunc(slices.Clone(e.Evidence), func(item string) bool { return item == isApproved })
	return e
}

// approved returns the diffs that were accepted in any work tree, and each of their edits, so that
// a person can take one back from wherever it counts.
func (in *Inbox) approved(ctx context.Context) (all []*record.Proposal, err error) {
	roots, _ := git.At(in.root).WorkTrees(ctx) // outside git there is only this one
	seen := make(map[string]bool)
	for _, root := range roots {
		log, err := record.Read(root)
		if err != nil {
			return nil, err
		}
		for _, e := range slices.Backward(log.Events) {
			for _, id := range append([]string{e.ID}, e.Edits...) {
				if e.Origin != record.Gate && len(e.Edits) == 0 || e.Kind != record.Accepted || seen[id] {
					continue
				}
				p := proposalOf(e)
				if id != e.ID {
					p.Decision.ID, p.Edits = id, []string{id}
				}
				seen[id], all = true, append(all, p)
			}
		}
	}
	return all, nil
}

// proposalOf makes a proposal again from the record of a gated diff.
func proposalOf(e record.Event) *record.Proposal {
	d := e.Decision()
	d.Act, d.Status, d.Why = floor.Propose, verdict.Awaiting, e.Why
	return &record.Proposal{Decision: *d, Origin: record.Gate, Reason: e.Reason, Since: e.Time, Edits: e.Edits}
}

// singleEdits returns each edit to a check of the gate's open proposals, as a
// proposal of its own.
func (in *Inbox) singleEdits() (all []*record.Proposal) {
	seen := make(map[string]bool)
	for _, p := range in.stored {
		for _, s := range p.Decision.Signals {
			if s.ID == "" || seen[s.ID] {
				continue
			}
			seen[s.ID] = true
			one := *p
			d := &one.Decision
			d.ID, d.File, d.Line, d.Level, d.Signals = s.ID, s.File, s.Line, s.Level, []verdict.Signal{s}
			d.Message, d.Diff = "one edit to a check, of "+p.Decision.ID, ""
			all = append(all, &one)
		}
	}
	return all
}

// withoutApproved drops the gated diffs that were accepted in another work tree. The main one has a copy of every answer.
func (in *Inbox) withoutApproved(ctx context.Context, proposals []*record.Proposal) ([]*record.Proposal, error) {
	roots, _ := git.At(in.root).WorkTrees(ctx) // outside git there is only this one
	if len(roots) < 2 || git.IsTracked(ctx, filepath.Join(roots[0], record.File)) {
		return proposals, nil
	}
	log, err := record.Read(roots[0])
	if err != nil {
		return nil, err
	}
	approvals := log.Approved()
	return slices.DeleteFunc(proposals, func(p *record.Proposal) bool { return p.Origin == record.Gate && p.Finding().IsAmong(approvals) }), nil
}
