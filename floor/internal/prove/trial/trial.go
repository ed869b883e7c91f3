// Package trial settles by running what the look of a diff cannot: whether rewritten
// tests catch what the old ones did, whether a repair is more than a special case, and
// whether a new test can fail.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/prove"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/prove/nearby"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// DefaultBudget is how long a trial may take unless a person says otherwise.
const DefaultBudget = 2 * time.Minute

// A Prover puts a diff on trial. It runs the repository's code, in scratch copies.
type Prover struct {
	Budget   time.Duration
	Progress func(stage string, done, total int) // may be nil
}

// A trial is that of one diff.
type trial struct {
	lab         *lab.Lab
	checker     *workspace.Checker
	base, after *snapshot.Snapshot
	changes     []edit.Change
	deltas      []decl.Delta
	repair      *nearby.Repair

	// The tests that the diff edits, as they were and as they are, and those that it
	// reaches through the source.
	oldTests, newTests, reached tests

	fresh *lab.Program // the diff's result

	signals []verdict.Signal // as the trial leaves them
	static  int              // how many of them the classifier found
	notes   []string
}

// Prove implements [prove.Prover]. A part of the trial that cannot be finished leaves
// the signals as they were, with a note of why.
func (p Prover) Prove(ctx context.Context, base *snapshot.Snapshot, m *measure.Measured) (prove.Proof, error) {
	if base.Workspace() == nil || m.Unloaded != "" || m.Error != "" {
		return prove.Proof{Note: "nothing was run: " + cmp.Or(m.Error, "the code does not load")}, nil
	}
	changes := m.Changes(base.Workspace())
	t := &trial{
		lab:     &lab.Lab{Root: base.Workspace().Root, Progress: p.Progress},
		checker: new(workspace.Checker), base: base, after: base.After(changes), changes: changes, deltas: m.Decls,
		signals: slices.Clone(m.Signals), static: len(m.Signals),
	}
	defer t.checker.Release()
	defer t.lab.Close()
	t.findTests()

	budget, cancel := context.WithTimeout(ctx, p.Budget)
	defer cancel()
	for _, step := range []struct {
		question string
		run      func(context.Context) error
	}{
		{"whether an edited test was failing", t.checkBase},
		{"whether the repair is general and its tests can fail", t.checkGreen},
		{"whether the edited tests are as strong as before", t.checkRewrites},
	} {
		switch err := step.run(budget); {
		case ctx.Err() != nil:
			return prove.Proof{}, ctx.Err()
		case errors.Is(err, context.DeadlineExceeded):
			t.note("running did not settle %s: the budget of %v ended", step.question, p.Budget)
		case lab.IsBroken(err):
			t.note("running did not settle %s: %v", step.question, err)
		case err != nil:
			return prove.Proof{}, err
		}
	}
	if len(t.notes) == 0 && slices.EqualFunc(t.signals, m.Signals, func(a, b verdict.Signal) bool { return a.Why == b.Why }) {
		t.note("running found nothing to add")
	}
	return prove.Proof{Ran: &prove.Ran{Signals: t.signals, Notes: t.notes}}, nil
}

func (t *trial) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
}

// tests is a set of tests, with their declarations.
type tests map[testrun.Test]*graph.Node

// testsOf returns the tests of s that deltas reach, or are made in.
func testsOf(s *snapshot.Snapshot, deltas []decl.Delta) tests {
	found := make(tests)
	for _, name := range s.Graph().Tests(deltas) {
		if test, ok := testrun.Of(s.Workspace(), s.Graph().Node(name)); ok {
			found[test] = s.Graph().Node(name)
		}
	}
	return found
}

func (t *trial) findTests() {
	var inTests, inSource []decl.Delta
	for _, d := range t.deltas {
		if d.Test {
			inTests = append(inTests, d)
		} else {
			inSource = append(inSource, d)
		}
	}
	t.oldTests, t.newTests, t.reached = testsOf(t.base, inTests), testsOf(t.after, inTests), testsOf(t.after, inSource)
	// A test that is edited on one side is on the other, if it is there at all.
	for _, side := range []struct {
		from, to tests
		snap     *snapshot.Snapshot
	}{{t.oldTests, t.newTests, t.after}, {t.newTests, t.oldTests, t.base}} {
		for test, node := range side.from {
			if other := side.snap.Graph().Node(node.Name); other != nil && side.snap.Workspace().Includes(side.snap.Workspace().File(other.File)) {
				side.to[test] = other
			}
		}
	}
	t.repair = nearby.Find(t.base, t.after, t.deltas, t.checker)
}

func (ts tests) sorted() []testrun.Test {
	return slices.SortedFunc(maps.Keys(ts), testrun.Test.Compare)
}

// packages returns the import paths of the tests' packages, in order.
func (ts tests) packages() (paths []string) {
	for _, test := range ts.sorted() {
		paths = append(paths, test.Package)
	}
	return slices.Compact(paths)
}

// in returns the names of the tests in one package.
func (ts tests) in(importPath string) (names []string) {
	for _, test := range ts.sorted() {
		if test.Package == importPath {
			names = append(names, test.Name)
		}
	}
	return names
}

func (ts tests) and(other tests) tests {
	all := maps.Clone(ts)
	maps.Copy(all, other)
	return all
}

// isTestFile reports whether a change is to a test or its data.
func isTestFile(c edit.Change) bool {
	return strings.HasSuffix(c.File, "_test.go") || strings.Contains("/"+c.File, "/testdata/")
}

// withOnly returns the base with the changes to tests made, or with all the others.
func (t *trial) withOnly(testFiles bool) *workspace.Workspace {
	return t.base.After(slices.DeleteFunc(slices.Clone(t.changes), func(c edit.Change) bool { return isTestFile(c) != testFiles })).Workspace()
}

// load returns the program of ws, in which all that the tests link is instrumented.
func (t *trial) load(ctx context.Context, ws *workspace.Workspace, ts tests, s lab.Subject) (*lab.Program, error) {
	var packages []*workspace.Package
	for _, path := range ts.packages() {
		if pkg := ws.Package(path); pkg != nil {
			packages = append(packages, pkg)
		}
	}
	s.Workspace, s.Packages, s.Fine = ws, lab.Linked(ws, packages...), true
	return t.lab.Load(ctx, s)
}

// result returns the program that the diff makes.
func (t *trial) result(ctx context.Context) (_ *lab.Program, err error) {
	if t.fresh == nil {
		t.fresh, err = t.load(ctx, t.after.Workspace(), t.newTests.and(t.oldTests).and(t.reached), lab.Subject{Hooks: t.repair.NewHooks})
	}
	return t.fresh, err
}

// failing returns those of ts that fail in p.
func failing(ctx context.Context, p *lab.Program, ts tests) (tests, error) {
	failed := make(tests)
	for _, path := range ts.packages() {
		pkg := p.Workspace.Package(path)
		if pkg == nil || !lab.HasTests(p.Workspace, pkg) {
			continue
		}
		binary, err := p.Build(ctx, pkg)
		if err != nil {
			return nil, err
		}
		names, err := binary.Failing(ctx, ts.in(path))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			test := testrun.Test{Package: path, Name: name}
			failed[test] = ts[test]
		}
	}
	return failed, nil
}

// A suiteList is some tests of one program, ready to meet mutants.
type suiteList []*lab.Suite

func loadSuites(ctx context.Context, p *lab.Program, ts tests) (s suiteList, err error) {
	for _, path := range ts.packages() {
		suite, err := p.Suite(ctx, p.Workspace.Package(path), ts.in(path))
		if err != nil {
			return nil, err
		}
		s = append(s, suite)
	}
	return s, nil
}

// find returns a test of the list, or nil if its binary lacks it.
func (s suiteList) find(test testrun.Test) (*lab.Suite, *lab.Test) {
	for _, suite := range s {
		for _, t := range suite.Tests {
			if t.Package == test.Package && t.Name == test.Name {
				return suite, t
			}
		}
	}
	return nil, nil
}

func short(test testrun.Test) string { return path.Base(test.Package) + "." + test.Name }
