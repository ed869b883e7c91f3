package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// A history follows the workspace and the findings through the rounds, so that
// each finding is reported once, and none vanishes.
type history struct {
	*Session
	opts     Options
	ws       *workspace.Workspace // as the last round left it
	edited   map[string]bool
	problems []verdict.Problem

	applied    []verdict.Decision
	fixes      []patch.Fix
	wasApplied map[string]bool
	refused    map[string]*verdict.Decision // by verification or for lack of evidence

	first, last []verdict.Decision // of those rounds

	runner *testrun.Runner // remembers how tests end unchanged
}

func newHistory(s *Session, opts Options) *history {
	return &history{
		Session: s, opts: opts, ws: s.Workspace,
		edited: make(map[string]bool), wasApplied: make(map[string]bool), refused: make(map[string]*verdict.Decision),
	}
}

// apply makes those of picked that pass verification and have the evidence that
// they need, and reports whether any did.
func (h *history) apply(ctx context.Context, r *round, picked []*candidate) (bool, error) {
	var changes []edit.Change
	tests := h.newProver(r)
	defer h.runner.Close()
	// Whenever some drop out, the rest are settled again without them.
	for standing := 0; standing != len(picked); {
		var err error
		if changes, err = h.settle(ctx, r.ws, picked); err != nil {
			return false, err
		}
		picked = h.dropRefused(picked)
		if err := tests.prove(ctx, picked); err != nil {
			return false, err
		}
		standing, picked = len(picked), h.dropRefused(picked)
	}
	if len(picked) == 0 {
		return false, nil
	}
	for _, c := range picked {
		d := c.Decision
		h.applied = append(h.applied, h.placed(r.ws, d))
		h.fixes = append(h.fixes, patch.Fix{ID: d.ID, Rule: d.Rule, Round: r.number, Edits: d.Edits, Patches: c.Patches})
		h.wasApplied[d.ID] = true
	}
	for _, c := range changes {
		h.edited[c.File] = true
	}
	h.ws = r.ws.With(overlayOf(changes))
	return true, nil
}

func (h *history) dropRefused(picked []*candidate) []*candidate {
	return slices.DeleteFunc(picked, func(c *candidate) bool {
		if !c.queued() {
			h.refused[c.Decision.ID] = &c.Decision
		}
		return !c.queued()
	})
}

// record notes the decisions of a round that is over.
func (h *history) record(r *round, candidates []*candidate) {
	h.last = make([]verdict.Decision, len(candidates))
	for i, c := range candidates {
		h.last[i] = c.Decision
	}
	if r.number == 1 {
		h.first = h.last
	}
}

// placed returns a decision that was made on ws as it stands in the files as they are.
// Its edits would not apply there if a fix has changed one of their files.
func (h *history) placed(ws *workspace.Workspace, d verdict.Decision) verdict.Decision {
	if ws == h.Workspace {
		return d
	}
	if h.edited[d.File] {
		change := edit.Change{Before: content(h.Workspace, d.File), After: content(ws, d.File)}
		line := change.OldLine(d.Line)
		d.Line, d.EndLine = line, max(line, d.EndLine+line-d.Line)
	}
	if slices.ContainsFunc(d.Edits, func(e edit.Edit) bool { return h.edited[e.File] }) {
		d.Edits, d.Alternatives = nil, slices.Clone(d.Alternatives)
		for i := range d.Alternatives {
			d.Alternatives[i].Edits = nil
		}
	}
	return d
}

// plan returns the outcome of all rounds.
func (h *history) plan() *Plan {
	first := make(map[string]*verdict.Decision, len(h.first))
	for i := range h.first {
		first[h.first[i].ID] = &h.first[i]
	}
	decisions := slices.Clone(h.applied)
	for _, d := range h.last {
		if !h.opts.Write {
			d = h.placed(h.ws, d)
		}
		decisions = append(decisions, d)
	}

	// A finding that was there from the start is best shown as it was then.
	// One that was not may be an earlier one, altered by another fix.
	type place struct{ rule, file, decl string }
	successors := make(map[place]int)
	for i := range decisions {
		d := &decisions[i]
		was := first[d.ID]
		if delete(first, d.ID); was == nil {
			successors[place{d.Rule, d.File, d.Decl}]++
		} else if !h.opts.Write || d.Status == verdict.Queued {
			d.Line, d.Column, d.EndLine, d.EndColumn = was.Line, was.Column, was.EndLine, was.EndColumn
			d.Diff, d.Edits, d.Alternatives = was.Diff, was.Edits, was.Alternatives
		}
	}
	for _, d := range h.first {
		if at := (place{d.Rule, d.File, d.Decl}); first[d.ID] == nil {
			continue
		} else if successors[at] > 0 {
			successors[at]--
			continue
		}
		if d.Status != verdict.Failed && d.Status != verdict.Skipped {
			d.Act, d.Status, d.Why, d.Sweep = floor.Skip, verdict.Skipped, "superseded by a fix that was applied", ""
		}
		if h.opts.Write {
			d.Edits, d.Alternatives = nil, nil
		}
		decisions = append(decisions, d)
	}
	slices.SortStableFunc(decisions, func(a, b verdict.Decision) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Rule, b.Rule))
	})
	return h.planOf(decisions)
}

func (h *history) planOf(decisions []verdict.Decision) *Plan {
	p := &Plan{
		Report: &verdict.Report{Floor: h.Policy.Floor, Wide: h.opts.Wide, Decisions: decisions, Problems: h.problems},
		Fixes:  h.fixes,
		After:  h.ws,
	}
	for _, name := range slices.Sorted(maps.Keys(h.edited)) {
		p.Changes = append(p.Changes, edit.Change{File: name, Before: content(h.Workspace, name), After: content(h.ws, name)})
	}
	return p
}
