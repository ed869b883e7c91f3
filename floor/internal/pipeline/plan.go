package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
)

// maxRounds bounds a run whose fixes keep giving rise to others. A round that leaves
// fewer fixes open than any before it does not count, so that fixes which only wait
// for each other all get their turn.
const maxRounds = 10

// runRounds returns a planner that has run until no more fixes apply.
func (s *Session) runRounds(ctx context.Context, opts Options, packages []*workspace.Package) (*planner, error) {
	p := &planner{packages: packages, inputs: s.Snapshot.Watch(), sweeps: newSweeps()}
	for {
		p.history, p.generated = newHistory(s, opts), nil
		clear(p.sweeps.files)
		if again, err := p.run(ctx); err != nil || !again {
			return p, err
		}
	}
}

// A planner runs the rounds of one plan.
type planner struct {
	*history
	packages []*workspace.Package
	sweeps   *sweeps
	// generated has the findings of the analyzers that run generators. They
	// see the disk, so they run in the first round alone.
	generated  [][]*measure.Measured
	unloadable []string // see [unloadable]

	inputs   *snapshot.Snapshot // is told what the plan depends on
	volatile bool               // it depends on how tests ended
}

// run reports again if it must start over, with one more sweep held.
func (p *planner) run(ctx context.Context) (again bool, err error) {
	fewest, counted := 0, 0
	for number := 1; ; number++ {
		r := &round{Session: p.Session, opts: p.opts, number: number, snap: p.snap}
		all, err := p.gather(ctx, r)
		if err == nil {
			err = r.assessAll(ctx, all)
		}
		if err != nil {
			return false, err
		}
		r.keepDismissals(all)
		open := len(slices.DeleteFunc(slices.Clone(all), func(a *Assessment) bool { return !a.queued() }))
		if number == 1 || open >= fewest {
			counted++
		}
		if number == 1 || open < fewest {
			fewest = open
		}
		for _, a := range all {
			p.volatile = p.volatile || a.Verdict.Need != evidence.NoEvidence
			switch earlier := p.refused[a.ID]; {
			case !a.queued():
			case p.wasApplied[a.ID]:
				a.hold("it came back after it was applied")
			case p.opts.unstaged[a.ID]:
				a.hold("it would not be applied without work that is not staged")
			case counted > maxRounds:
				a.hold(fmt.Sprintf("still open after %d rounds", maxRounds))
			case earlier != nil:
				a.add(earlier.proofs...)
			}
		}
		if !p.opts.Wide && p.sweeps.hold(p.Policy, all) {
			return true, nil
		}
		// If all that were picked fail, those behind them get their turn.
		applied := false
		ws := r.snap.Workspace()
		for picked := pick(ws, all); len(picked) > 0; picked = pick(ws, all) {
			if applied, err = p.apply(ctx, r, picked); err != nil {
				return false, err
			} else if applied {
				break
			}
		}
		if !applied {
			err = p.verifyProposals(ctx, ws, all)
		}
		p.record(r, all)
		if !applied {
			return false, err
		}
	}
}

// gather surveys the packages, and returns the findings that were asked for.
func (p *planner) gather(ctx context.Context, r *round) (all []*Assessment, err error) {
	var units, others []*workspace.Unit
	for _, pkg := range p.packages {
		units = append(units, r.snap.Units(pkg.Dir)...)
		if p.opts.AllBuilds {
			others = append(others, r.snap.OtherUnits(pkg.Dir)...)
		}
	}
	stage := "analysing"
	if r.number > 1 {
		stage = fmt.Sprintf("analysing, round %d", r.number)
	}
	surveys, err := p.surveyAll(ctx, stage, r.snap, slices.Concat(units, others))
	if err != nil {
		return nil, err
	}
	if r.number == 1 {
		p.problems, p.unloadable = problems(units, surveys), unloadable(others, surveys[len(units):])
		if err := p.generate(ctx, units); err != nil {
			return nil, err
		}
	}
	// A generator's fix is stale once another has edited its files.
	findings := slices.DeleteFunc(slices.Clone(p.generated), func(choices []*measure.Measured) bool {
		return slices.ContainsFunc(choices[0].Files(), func(name string) bool { return p.edited[name] })
	})
	for _, found := range surveys {
		p.inputs.Inherit(found.Inputs)
	}
	findings = append(findings, findingsOf(surveys, len(units))...)
	for _, choices := range findings {
		if a := p.consider(r, choices); a != nil {
			all = append(all, a)
		}
	}
	return all, nil
}

func (p *planner) generate(ctx context.Context, units []*workspace.Unit) error {
	generators := slices.DeleteFunc(slices.Clone(p.Enabled), func(a *analysis.Analyzer) bool { return !generates(a) })
	if len(generators) == 0 {
		return nil
	}
	surveys := make([]*survey, len(units))
	err := p.each(ctx, "generating", len(units), func(i int) error {
		surveys[i] = p.survey(p.snap, units[i], generators)
		return nil
	})
	for i := 0; i < len(units) && err == nil; i++ {
		p.generated = append(p.generated, surveys[i].Findings...)
		for _, failure := range surveys[i].Failures {
			p.problems = append(p.problems, verdict.Problem{Package: units[i].Path, Message: failure})
		}
	}
	return err
}

// consider starts the assessment of a finding, or returns nil if it was not asked for.
func (p *planner) consider(r *round, choices []*measure.Measured) *Assessment {
	if p.opts.Accept != nil {
		i := slices.IndexFunc(choices, func(m *measure.Measured) bool { return p.opts.Accept[m.ID] })
		if i < 0 || p.wasApplied[choices[i].ID] {
			return nil
		}
		accepted := *choices[i].Candidate
		accepted.Accepted = true
		return &Assessment{Measured: measure.Measured{Candidate: &accepted, Facts: choices[i].Facts}}
	}
	first := choices[0]
	if p.opts.Only != nil && !p.opts.Only(p.placeFinding(r.snap, first.Finding), first.Files()) {
		return nil
	}
	return &Assessment{Measured: *first, alternatives: choices[1:]}
}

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
	opts.unstaged = make(map[string]bool)
	for {
		plan, err := s.planOnce(ctx, opts)
		if err != nil {
			return nil, err
		}
		own := &Plan{Fixes: plan.Fixes, Report: new(*plan.Report)} // the caller may add others' fixes
		plan.Lost = func(ctx context.Context, overlay map[string][]byte) (map[string]bool, error) {
			return s.lost(ctx, opts, own, overlay)
		}
		lost, err := plan.Lost(ctx, opts.Staged)
		if err != nil || len(lost) == 0 {
			return plan, err
		}
		maps.Copy(opts.unstaged, lost)
	}
}

func (s *Session) planOnce(ctx context.Context, opts Options) (*Plan, error) {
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
	plan.Report.Omitted = p.omitted()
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
	if s.Cache == nil || opts.Only != nil || opts.Accept != nil || opts.Staged != nil || opts.RunTests || slices.ContainsFunc(s.Enabled, generates) {
		return key, false
	}
	h := cache.NewHash("plan").Keys(s.Workspace.Fingerprint()).String(s.Policy.Fingerprint())
	h.String(s.Workspace.OmittedModules(opts.Patterns)...)
	h.Bool(opts.AllBuilds).Bool(opts.Wide).Bool(opts.Names).Bool(opts.NeverRun).Bool(opts.Write)
	h.String(Names(s.Enabled)...).String(s.restraints()...)
	for _, pkg := range packages {
		h.String(pkg.Path)
	}
	return h.Key(), true
}
