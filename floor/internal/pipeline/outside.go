package pipeline

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/prove"
)

// Assess decides on each of the candidates of other tools, of agents or of a diff,
// as if it were the only one, and returns them in the same order. Those above the
// floor are queued, though only [Session.PlanFor] runs the tests that they need.
func (s *Session) Assess(ctx context.Context, candidates []*candidate.Candidate, opts Options) ([]*Assessment, error) {
	r := &round{Session: s, opts: opts, number: 1, snap: s.Snapshot}
	ours := make(prove.Analyzers)
	known := make(map[string]*measure.Measured) // by diff
	if !s.Policy.SideOnly {
		var files []string
		for _, c := range candidates {
			files = append(files, c.Files()...)
		}
		suggestions, err := s.Suggestions(ctx, files)
		if err != nil {
			return nil, err
		}
		for _, m := range suggestions {
			ours.Add(m.Candidate)
			known[m.Diff] = m
		}
		r.derivers = []prove.Prover{ours, prove.Respelling{}}
	}

	// Candidates in one folder share their trials. Most of a linter's need none,
	// since our analyzers make the same edits.
	all := make([]*Assessment, len(candidates))
	byFolder := make(map[string][]int)
	for i, c := range candidates {
		if m := known[c.Diff]; m != nil && c.Refusal == "" && !c.Verbatim() {
			all[i] = &Assessment{Measured: measure.Measured{Candidate: c, Facts: m.Facts}}
			continue
		}
		dir := path.Dir(append(c.Files(), "")[0])
		byFolder[dir] = append(byFolder[dir], i)
	}
	measuring := s.measureOptions()
	measuring.IsRun, measuring.SideOnly = opts.IsRun, opts.SideOnly
	folders := slices.Collect(maps.Values(byFolder))
	err := s.each(ctx, "measuring", len(folders), func(f int) error {
		var together []*candidate.Candidate
		for _, i := range folders[f] {
			together = append(together, candidates[i])
		}
		checker := opts.Recent.Checker()
		defer checker.Release()
		for j, m := range measure.Measure(s.Snapshot, checker, together, measuring) {
			all[folders[f][j]] = &Assessment{Measured: *m}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := r.assessAll(ctx, all); err != nil || s.Policy.SideOnly {
		return all, err
	}
	return all, s.verifyProposals(ctx, s.Snapshot.Workspace(), all)
}

// PlanFor plans candidates together, in one round, since there is no analysis to
// repeat. Of two that overlap, the later is proposed. The report has their decisions
// in the same order, and a proposal's edits are for the files as they are.
func (s *Session) PlanFor(ctx context.Context, candidates []*candidate.Candidate, opts Options) (*Plan, error) {
	all, err := s.Assess(ctx, candidates, opts)
	if err != nil {
		return nil, err
	}
	if !opts.Wide {
		newSweeps().hold(s.Policy, all)
	}
	var picked []*Assessment
	var taken candidate.Set
	for _, a := range all {
		if !a.queued() {
			continue
		}
		if rival := taken.Add(a.Candidate); rival != nil {
			a.hold("it overlaps the fix " + rival.ID)
		} else {
			picked = append(picked, a)
		}
	}
	picked = s.respeltTogether(s.sameTogether(keepNames(s.Snapshot.Workspace(), picked)))
	h := newHistory(s, opts)
	if _, err := h.apply(ctx, &round{Session: s, opts: opts, number: 1, snap: s.Snapshot}, picked); err != nil {
		return nil, err
	}
	return h.planOf(decisionsOf(all)), nil
}

// Suggestions returns the fixes that the session's analyzers offer in the packages
// of the given files as they are, alternatives too. Each compiles, but is not decided
// on. No generator is run.
func (s *Session) Suggestions(ctx context.Context, files []string) (suggestions []*measure.Measured, err error) {
	var units []*workspace.Unit
	seen := make(map[string]bool)
	for _, name := range files {
		if dir := path.Dir(name); strings.HasSuffix(name, ".go") && !seen[dir] {
			seen[dir] = true
			units = append(units, s.Snapshot.Units(dir)...)
			for _, u := range s.Snapshot.OtherUnits(dir) {
				if slices.ContainsFunc(u.Added, func(name string) bool { return slices.Contains(files, name) }) {
					units = append(units, u)
				}
			}
		}
	}
	surveys, err := s.surveyAll(ctx, "analysing", s.Snapshot, units)
	if err != nil {
		return nil, err
	}
	for _, found := range surveys {
		suggestions = append(suggestions, slices.Concat(found.Findings...)...)
	}
	return slices.DeleteFunc(suggestions, func(m *measure.Measured) bool { return !m.Viable() }), nil
}
