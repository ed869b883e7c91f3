package pipeline

import (
	"context"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A storedPlan is a whole plan in the cache, which spares a run in which nothing
// has changed from going through the rounds again.
type storedPlan struct {
	Report *verdict.Report
	Fixes  []patch.Fix
	Edits  []edit.Edit
	Inputs snapshot.Inputs // what it depends on besides Go source
}

// Plan runs the session's analyzers, in rounds, until no more fixes apply.
func (s *Session) Plan(ctx context.Context, opts Options) (*Plan, error) {
	packages, err := s.Workspace.Match(opts.Patterns)
	if err != nil {
		return nil, err
	}
	key, storable := s.planKey(opts, packages)
	if storable {
		if stored, ok := cache.Get[*storedPlan](s.Cache, key); ok && s.Snapshot.Has(stored.Inputs) {
			changes, err := edit.Changes(s.Workspace.ReadFile, stored.Edits)
			return &Plan{Report: stored.Report, Changes: changes, Fixes: stored.Fixes, After: s.Workspace.With(edit.Overlay(changes))}, err
		}
	}
	p, err := s.runRounds(ctx, opts, packages)
	if err != nil {
		return nil, err
	}
	plan := p.plan()
	if storable && !p.volatile && len(plan.Report.Problems) == 0 {
		for _, pkg := range s.Workspace.Packages() {
			for _, name := range pkg.Other {
				p.inputs.DependOn(name) // assembly can make a reach unknown
			}
		}
		stored := &storedPlan{Report: plan.Report, Fixes: plan.Fixes, Inputs: p.inputs.Inputs()}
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
	if s.Cache == nil || opts.Only != nil || opts.Accept != nil || opts.RunTests || slices.ContainsFunc(s.Enabled, generates) {
		return key, false
	}
	h := cache.NewHash("plan").Keys(s.Workspace.Fingerprint()).String(s.Policy.Fingerprint())
	h.Bool(opts.Wide).Bool(opts.Names).Bool(opts.NeverRun).Bool(opts.Write)
	h.String(Names(s.Enabled)...)
	for _, pkg := range packages {
		h.String(pkg.Path)
	}
	return h.Key(), true
}
