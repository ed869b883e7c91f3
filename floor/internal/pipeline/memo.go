package pipeline

import (
	"context"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
)

// A storedPlan is a whole plan in the cache, which spares a run in which nothing
// has changed from going through the rounds again.
type storedPlan struct {
	Report *verdict.Report
	Fixes  []patch.Fix
	Edits  []edit.Edit
	Inputs analyze.Inputs // the files besides Go source that it depends on
	// Listing hashes the names of the repository's files, or is zero if it does
	// not depend on them.
	Listing cache.Key
}

func (stored *storedPlan) current(ctx context.Context, ws *workspace.Workspace) bool {
	return stored.Inputs.Current(ws) && (stored.Listing == cache.Key{} || stored.Listing == listing(ctx, ws))
}

func listing(ctx context.Context, ws *workspace.Workspace) cache.Key {
	return cache.NewHash("files").String(side.SnapshotOf(ctx, ws).Files()...).Key()
}

// Plan runs the session's analyzers, in rounds, until no more fixes apply.
func (s *Session) Plan(ctx context.Context, opts Options) (*Plan, error) {
	packages, err := s.Workspace.Match(opts.Patterns)
	if err != nil {
		return nil, err
	}
	key, storable := s.planKey(opts, packages)
	if storable {
		if stored, ok := cache.Get[*storedPlan](s.Cache, key); ok && stored.current(ctx, s.Workspace) {
			changes, err := changesOf(s.Workspace, stored.Edits)
			return &Plan{Report: stored.Report, Changes: changes, Fixes: stored.Fixes, After: s.Workspace.With(overlayOf(changes))}, err
		}
	}
	p, err := s.runRounds(ctx, opts, packages)
	if err != nil {
		return nil, err
	}
	plan := p.plan()
	if storable && !p.volatile && len(plan.Report.Problems) == 0 {
		stored := &storedPlan{Report: plan.Report, Fixes: plan.Fixes, Inputs: p.inputs}
		if p.listed {
			stored.Listing = listing(ctx, s.Workspace)
		}
		for _, c := range plan.Changes {
			stored.Edits = append(stored.Edits, c.Lines()...)
			storable = storable && c.Before != nil && c.After != nil
		}
		if storable {
			cache.Put(s.Cache, key, stored)
		}
	}
	return plan, nil
}

// planKey hashes what a plan depends on, if that can be known beforehand.
func (s *Session) planKey(opts Options, packages []*workspace.Package) (key cache.Key, ok bool) {
	if s.Cache == nil || opts.Only != nil || opts.Accept != nil || opts.RunTests {
		return key, false
	}
	h := cache.NewHash("plan").Keys(s.Workspace.Fingerprint()).String(s.Policy.Fingerprint())
	h.Bool(opts.Wide).Bool(opts.Tests).Bool(opts.Names).Bool(opts.NeverRun).Bool(opts.Write)
	for _, a := range s.Enabled {
		if h.String(a.Name); floor.TermsOf(a).Kind == floor.Codegen {
			return key, false
		}
	}
	for _, pkg := range packages {
		h.String(pkg.Path)
	}
	return h.Key(), true
}

// noteInputs records the files besides Go source that a round consulted.
func (p *planner) noteInputs(r *round, candidates []*candidate) {
	read, listed := r.checks().Snapshot.Consulted()
	for _, pkg := range r.ws.Packages() {
		read = append(read, pkg.Other...) // assembly can make a reach unknown
	}
	for _, name := range read {
		p.addInput(name)
	}
	p.listed = p.listed || listed
	p.volatile = p.volatile || slices.ContainsFunc(candidates, func(c *candidate) bool { return c.need != evidence.NoEvidence })
}

func (p *planner) noteSurvey(r *round, found *survey) {
	if r.number == 1 {
		maps.Copy(p.inputs, found.Inputs) // as they were read
	}
	for name := range found.Inputs {
		p.addInput(name)
	}
}

func (p *planner) addInput(name string) {
	if _, ok := p.inputs[name]; !ok {
		p.inputs.Add(p.Workspace, name)
	}
}
