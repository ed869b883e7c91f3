package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// A history follows the workspace and the findings through the rounds, so that
// each finding is reported once, and none vanishes.
type history struct {
	*Session
	opts     Options
	snap     *snapshot.Snapshot // as the last round left it
	edited   map[string]bool
	problems []verdict.Problem

	applied    []verdict.Decision
	fixes      []patch.Fix
	wasApplied map[string]bool
	refused    map[string]*Assessment // by verification or for lack of evidence

	first, last []verdict.Decision                   // of those rounds
	oldLines    *cache.Table[version, func(int) int] // for the round at hand

	runner *testrun.Runner // remembers how tests end unchanged
	lab    *lab.Lab
}

// A version is a file as some round has it.
type version struct {
	snap *snapshot.Snapshot
	file string
}

func newHistory(s *Session, opts Options) *history {
	return &history{
		Session: s, opts: opts, snap: s.Snapshot, oldLines: new(cache.Table[version, func(int) int]),
		edited: make(map[string]bool), wasApplied: make(map[string]bool), refused: make(map[string]*Assessment),
	}
}

// apply makes those of picked that pass verification and have the evidence that
// they need, and reports whether any did.
func (h *history) apply(ctx context.Context, r *round, picked []*Assessment) (bool, error) {
	var changes []edit.Change
	tests := h.newTester(r)
	defer h.runner.Close()
	defer h.lab.Close()
	// Whenever some drop out, the rest are settled again without them.
	for standing := 0; standing != len(picked); {
		var err error
		if changes, err = h.settle(ctx, r.snap.Workspace(), picked); err != nil {
			return false, err
		}
		picked = h.dropRefused(picked)
		if err := tests.test(ctx, picked); err != nil {
			return false, err
		}
		standing, picked = len(picked), h.dropRefused(picked)
	}
	if len(picked) == 0 {
		return false, nil
	}
	for _, a := range picked {
		h.applied = append(h.applied, h.place(r.snap, a.Decision()))
		h.fixes = append(h.fixes, patch.Fix{ID: a.ID, Rule: a.Rule, Round: r.number, Patches: a.Patches})
		h.wasApplied[a.ID] = true
	}
	for _, c := range changes {
		h.edited[c.File] = true
	}
	h.snap, h.oldLines = r.snap.After(changes), new(cache.Table[version, func(int) int])
	return true, nil
}

func (h *history) dropRefused(picked []*Assessment) []*Assessment {
	return slices.DeleteFunc(picked, func(a *Assessment) bool {
		if !a.queued() {
			h.refused[a.ID] = a
		}
		return !a.queued()
	})
}

// record notes the decisions of a round that is over.
func (h *history) record(r *round, all []*Assessment) {
	h.last = decisionsOf(all)
	if r.number == 1 {
		h.first = h.last
	}
}

func decisionsOf(all []*Assessment) []verdict.Decision {
	decisions := make([]verdict.Decision, len(all))
	for i, a := range all {
		decisions[i] = a.Decision()
	}
	return decisions
}

// placeFinding returns a finding in snap as it stands in the files as they are.
func (h *history) placeFinding(snap *snapshot.Snapshot, f verdict.Finding) verdict.Finding {
	if snap != h.Snapshot && h.edited[f.File] {
		line := h.oldLines.Get(version{snap, f.File}, func() func(int) int {
			return edit.Change{Before: h.Snapshot.Read(f.File), After: snap.Read(f.File)}.OldLines()
		})(f.Line)
		f.Line, f.EndLine = line, max(line, f.EndLine+line-f.Line)
	}
	return f
}

// place is placeFinding for a decision. Its edits would not apply in the files as
// they are if a fix has changed one of them.
func (h *history) place(snap *snapshot.Snapshot, d verdict.Decision) verdict.Decision {
	d.Finding = h.placeFinding(snap, d.Finding)
	if snap != h.Snapshot && slices.ContainsFunc(d.Edits, func(e edit.Edit) bool { return h.edited[e.File] }) {
		d.Edits, d.Alternatives = nil, slices.Clone(d.Alternatives)
		for i := range d.Alternatives {
			d.Alternatives[i].Edits = nil
		}
	}
	return d
}

// Superseded is the reason for skipping a finding that another's fix did away with.
const Superseded = "superseded by a fix that was applied"

// plan returns the outcome of all rounds.
func (h *history) plan() *Plan {
	first := make(map[string]*verdict.Decision, len(h.first))
	for i := range h.first {
		first[h.first[i].ID] = &h.first[i]
	}
	for i, fix := range h.fixes {
		h.fixes[i].Follows = fix.Round > 1 && (first[fix.ID] == nil || first[fix.ID].Status != verdict.Queued)
	}
	decisions := slices.Clone(h.applied)
	for _, d := range h.last {
		if !h.opts.Write {
			d = h.place(h.snap, d)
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
		delete(first, d.ID)
		if was == nil {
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
			d.Act, d.Status, d.Why, d.Sweep = floor.Skip, verdict.Skipped, Superseded, ""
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
	return &Plan{
		Report:  &verdict.Report{Floor: h.Policy.Floor, Wide: h.opts.Wide, Decisions: decisions, Problems: h.problems},
		Changes: h.snap.Workspace().Since(h.Workspace),
		Fixes:   h.fixes,
		After:   h.snap.Workspace(),
	}
}
