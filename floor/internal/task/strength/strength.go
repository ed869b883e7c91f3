// Package strength measures which faults a repository's tests would catch.
package strength

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
)

// Options say which mutants to try.
type Options struct {
	Patterns []string                   // see [workspace.Workspace.Match]
	Only     func(*verdict.Mutant) bool // may be nil
	Shard    verdict.Shard
}

// A measurement is one run.
type measurement struct {
	*verdict.Strength
	program  *lab.Program
	mutants  []*lab.Mutant
	verdicts []lab.Verdict // of each of mutants
	suites   []*lab.Suite
}

// Measure tries the mutants of the packages that match against the tests of those
// packages, and of all that import them.
func Measure(ctx context.Context, l *lab.Lab, ws *workspace.Workspace, opts Options) (*verdict.Strength, error) {
	packages, err := ws.Match(opts.Patterns)
	if err != nil {
		return nil, err
	}
	program, err := l.Load(ctx, lab.Subject{Workspace: ws, Packages: packages})
	if err != nil {
		return nil, err
	}
	problems := program.Problems
	if opts.Only != nil { // to instrument a package is to compile it again
		packages = slices.DeleteFunc(slices.Clone(packages), func(pkg *workspace.Package) bool {
			return !slices.ContainsFunc(program.Mutants, func(m *lab.Mutant) bool { return m.Package == pkg && opts.Only(&m.Mutant) })
		})
		if program, err = l.Load(ctx, lab.Subject{Workspace: ws, Packages: packages}); err != nil {
			return nil, err
		}
	}
	m := &measurement{Strength: &verdict.Strength{Shard: opts.Shard, Problems: problems}, program: program}
	m.choose(opts)
	defer func() {
		for _, s := range m.suites {
			s.Save() // an interrupted run goes on where it was
		}
	}()

	// A package's own tests kill most of its mutants, and are the nearest to blame.
	for _, pkg := range packages {
		if err := m.addSuite(ctx, pkg); err != nil {
			return nil, err
		}
	}
	own := slices.Clone(m.suites)
	if err := m.try(ctx); err != nil {
		return nil, err
	}
	var missed []*workspace.Package
	for i, mutant := range m.mutants {
		if m.verdicts[i].Status.Missed() {
			missed = append(missed, mutant.Package)
		}
	}
	missed = slices.Compact(missed)
	for _, pkg := range ws.Packages() {
		if !slices.Contains(packages, pkg) && slices.ContainsFunc(lab.Linked(ws, pkg), func(p *workspace.Package) bool { return slices.Contains(missed, p) }) {
			if err := m.addSuite(ctx, pkg); err != nil {
				return nil, err
			}
		}
	}
	if opts.Only == nil { // most tests are not about the new lines
		if err := m.rateTests(ctx, own); err != nil {
			return nil, err
		}
	}
	if err := m.try(ctx); err != nil {
		return nil, err
	}
	m.finish()
	return m.Strength, nil
}

// choose picks the mutants to try. A shard takes every Nth, so that each has its
// share of the slow packages.
func (m *measurement) choose(opts Options) {
	run, n := cache.NewHash("run"), 0
	for _, mutant := range m.program.Mutants {
		if opts.Only != nil && !opts.Only(&mutant.Mutant) {
			continue
		}
		run.String(mutant.ID)
		if opts.Shard.Count == 0 || n%opts.Shard.Count == opts.Shard.Index-1 {
			m.mutants = append(m.mutants, mutant)
		}
		n++
	}
	for _, pkg := range m.program.Packages {
		for _, f := range pkg.Files {
			run.Keys(f.Hash)
		}
	}
	m.Run, m.verdicts = fmt.Sprintf("%016x", run.Key().Short()), make([]lab.Verdict, len(m.mutants))
}

func (m *measurement) addSuite(ctx context.Context, pkg *workspace.Package) error {
	if !lab.HasTests(m.program.Workspace, pkg) {
		return nil
	}
	s, err := m.program.Suite(ctx, pkg, nil)
	if lab.IsBroken(err) {
		m.Problems = append(m.Problems, verdict.Problem{Package: pkg.Path, Message: err.Error()})
		return nil
	} else if err == nil {
		m.suites = append(m.suites, s)
	}
	return err
}

// try gives each mutant its verdict under the suites so far.
func (m *measurement) try(ctx context.Context) error {
	return m.program.Each(ctx, "trying mutants", len(m.mutants), func(i int) error {
		mutant := m.mutants[i]
		m.verdicts[i] = lab.Verdict{Status: verdict.NotCovered}
		for _, own := range []bool{true, false} {
			for _, s := range m.suites {
				if own != (s.Package == mutant.Package) || !s.Has(mutant) {
					continue
				}
				v, err := s.Try(ctx, mutant, s.Tests...)
				if v.Status != verdict.NotCovered {
					m.verdicts[i] = v
				}
				if err != nil || !v.Status.Missed() {
					return err
				}
			}
		}
		return nil
	})
}

// rateTests finds the tests that kill nothing. A mutant stops at its first kill, so
// a test that has none yet gets a turn at those that others caught.
func (m *measurement) rateTests(ctx context.Context, suites []*lab.Suite) error {
	killers, caught := make(map[*lab.Test]bool), make(map[*lab.Mutant]bool)
	for i, v := range m.verdicts {
		killers[v.By], caught[m.mutants[i]] = true, v.Status.Caught()
	}
	for _, s := range suites {
		statuses := make([]verdict.TestStatus, len(s.Tests))
		err := m.program.Each(ctx, "finding tests that kill nothing", len(s.Tests), func(i int) error {
			t := s.Tests[i]
			statuses[i] = verdict.Kills
			if killers[t] {
				return nil
			}
			statuses[i] = verdict.KillsNothing
			for _, mutant := range s.Reached(t) {
				if !caught[mutant] {
					continue
				}
				if v, err := s.Try(ctx, mutant, t); err != nil || v.Status.Caught() {
					statuses[i] = verdict.Kills
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		for i, t := range s.Tests {
			// A package that is all tests may be about code that is not measured.
			if t.Sound() && (len(t.Reaches) > 0 || slices.ContainsFunc(m.program.Mutants, func(m *lab.Mutant) bool { return m.Package == s.Package })) {
				m.Tests = append(m.Tests, verdict.TestStrength{Name: t.String(), Status: statuses[i]})
			}
		}
	}
	return nil
}

func (m *measurement) finish() {
	for i, mutant := range m.mutants {
		result := mutant.Mutant
		result.Status = m.verdicts[i].Status
		if result.Status.Caught() {
			result.KilledBy = m.verdicts[i].By.String()
		}
		m.Mutants = append(m.Mutants, result)
	}
	for _, s := range m.suites {
		for _, t := range s.Tests {
			if t.Aside != "" {
				m.Tests = append(m.Tests, verdict.TestStrength{Name: t.String(), Status: verdict.SetAside, Why: t.Aside})
			}
		}
	}
	tidy(m.Strength)
}

// tidy puts s in order, with one entry for each test and problem.
func tidy(s *verdict.Strength) {
	slices.SortStableFunc(s.Mutants, func(a, b verdict.Mutant) int { return cmp.Or(a.Compare(&b), cmp.Compare(a.ID, b.ID)) })
	order := []verdict.TestStatus{verdict.SetAside, verdict.Kills, verdict.KillsNothing}
	slices.SortStableFunc(s.Tests, func(a, b verdict.TestStrength) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), slices.Index(order, a.Status)-slices.Index(order, b.Status))
	})
	s.Tests = slices.CompactFunc(s.Tests, func(a, b verdict.TestStrength) bool { return a.Name == b.Name })
	slices.SortStableFunc(s.Problems, func(a, b verdict.Problem) int { return cmp.Compare(a.Package, b.Package) })
	s.Problems = slices.CompactFunc(s.Problems, func(a, b verdict.Problem) bool { return a.Package == b.Package })
}
