package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/prove"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// A tester runs the repository's tests on the fixes that a round has picked.
type tester struct {
	*round
	collector *evidence.Collector
	weighed   map[*Assessment]bool
	green     []*Assessment // the last set that passed together
}

// newTester returns a tester for r, whose runner and lab the caller must close.
func (h *history) newTester(r *round) *tester {
	if h.runner == nil {
		h.runner = &testrun.Runner{Root: h.Workspace.Root, Tags: h.Policy.Tags, Place: h.placeTests}
		h.lab = &lab.Lab{Root: h.Workspace.Root}
	}
	return &tester{round: r, collector: &evidence.Collector{Snapshot: r.snap, Runner: h.runner, Lab: h.lab}, weighed: make(map[*Assessment]bool)}
}

// placeTests says where the go command can test a package.
func (h *history) placeTests(importPath string) testrun.Place {
	modules := h.Workspace.Modules
	if pkg := h.Workspace.Package(importPath); pkg != nil {
		modules = modules[slices.IndexFunc(modules, pkg.Module.BuiltWith):]
	}
	return testrun.Place{Dir: modules[0].Dir, Alone: modules[0].WorkFile() == ""} // from any module, the go command finds go.work
}

// test proposes the fixes that lack the evidence that they need, and fails those
// that turn a passing test red.
func (t *tester) test(ctx context.Context, fixes []*Assessment) error {
	if t.opts.NeverRun {
		return nil // those that need tests were proposed
	}
	needy := slices.DeleteFunc(slices.Clone(fixes), func(a *Assessment) bool { return a.Verdict.Need == evidence.NoEvidence })
	for i, a := range needy {
		if t.weighed[a] {
			continue
		}
		t.weighed[a] = true
		t.Report("weighing evidence", i, len(needy))
		proof, err := prove.Tests{Collector: t.collector, Need: a.Verdict.Need}.Prove(ctx, t.snap, &a.Measured)
		if err != nil {
			return err
		}
		a.add(proof)
	}
	switch {
	case slices.ContainsFunc(needy, func(a *Assessment) bool { return !a.queued() }):
		return nil // the others come back once they are settled again
	case slices.Equal(fixes, t.green):
		return nil
	case t.opts.RunTests, len(needy) > 0 && len(fixes) > 1: // the evidence was for each alone
		t.Report("running tests", 0, 0)
		return t.isolate(ctx, fixes)
	}
	return nil
}

// isolate runs the tests of fixes with all of them made, and finds those at fault.
func (t *tester) isolate(ctx context.Context, fixes []*Assessment) error {
	b := testrun.Batch{
		Tests: make([][]testrun.Test, len(fixes)),
		// Unless they were asked for, tests must not write in the user's tree.
		Copy: !t.opts.RunTests,
		Changes: func(indexes []int) ([]edit.Change, error) {
			var some []*candidate.Candidate
			for _, i := range indexes {
				some = append(some, fixes[i].Candidate)
			}
			changes, err := candidate.NewPatcher(t.snap.Workspace()).Merge(some...)
			return t.collector.FromDisk(changes), err
		},
	}
	for i, a := range fixes {
		if t.opts.RunTests || a.Verdict.Need != evidence.NoEvidence {
			b.Tests[i] = t.collector.Tests(prove.TestedFix(t.snap, &a.Measured))
		}
	}
	findings, err := t.collector.Runner.Isolate(ctx, b)
	if err != nil {
		return err
	}
	t.green = nil
	for i, a := range fixes {
		if findings[i].Red != "" {
			a.add(prove.Proof{Fault: "breaks a test: " + findings[i].Red})
			continue
		}
		t.green = append(t.green, a)
		if t.opts.RunTests {
			a.add(prove.Proof{Note: describeTests(findings[i])})
		}
	}
	return nil
}

func describeTests(f testrun.Finding) string {
	switch {
	case f.Passed+f.Ignored == 0:
		return "no test is reached"
	case f.Ignored > 0:
		return fmt.Sprintf("reached tests: %d pass, and %d do not pass without it either", f.Passed, f.Ignored)
	}
	return fmt.Sprintf("reached tests: %d pass", f.Passed)
}
