package testrun

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Batch is a set of fixes, known by their indexes, that are to go in together.
type Batch struct {
	// Tests lists the tests that each fix reaches.
	Tests [][]Test
	// Changes returns how the repository differs from the disk with only the
	// given fixes made.
	Changes func(fixes []int) ([]edit.Change, error)
	// Copy runs the tests in a scratch copy even if an overlay would do.
	Copy bool
}

// A Finding is what the tests say of one fix.
type Finding struct {
	// Red says which test the fix turns red, and how. It is "" if none.
	Red string
	// Passed counts the fix's tests that pass with it, and Ignored those that
	// do not pass without it either, or only sometimes.
	Passed, Ignored int
}

// Isolate runs the tests that b reaches, and bisects to the fixes that turn a
// passing test red. The other fixes pass together. Of two that are only wrong
// together, the later is at fault.
func (r *Runner) Isolate(ctx context.Context, b Batch) ([]Finding, error) {
	findings := make([]Finding, len(b.Tests))
	all := make([]int, len(b.Tests))
	for i := range all {
		all[i] = i
	}
	if len(b.reached(all)) == 0 {
		return findings, nil
	}
	changes, err := b.Changes(all)
	if err != nil {
		return nil, err
	}
	// Every run is made the same way, so that the way is never what differs.
	s := &search{Runner: r, Batch: b, findings: findings, copied: b.Copy || slices.ContainsFunc(changes, readAtRunTime), flaky: make(map[Test]bool)}
	if s.before, err = r.baseline(ctx, b.reached(all), s.copied); err != nil {
		return nil, err
	}

	for {
		reds, err := s.try(ctx, all, b.reached(all))
		if err != nil {
			return nil, err
		}
		if len(reds) == 0 {
			break
		}
		// A test may fail only after its neighbours, so they run too.
		suspects := slices.DeleteFunc(b.reached(all), func(t Test) bool {
			return !slices.ContainsFunc(reds, func(r red) bool { return r.Package == t.Package })
		})
		kept, err := s.admit(ctx, nil, all, suspects)
		if err != nil {
			return nil, err
		}
		if len(kept) == len(all) {
			for _, r := range reds {
				s.flaky[r.top()] = true
			}
			break
		}
		all = kept
	}

	for i, tests := range b.Tests {
		for _, t := range tests {
			if result, ran := s.before[t]; result.Outcome == Passed && !s.flaky[t] {
				findings[i].Passed++
			} else if ran || s.before[Test{Package: t.Package}].Outcome != Passed {
				findings[i].Ignored++
			}
		}
	}
	return findings, nil
}

// reached returns the tests of the given fixes, sorted.
func (b Batch) reached(fixes []int) []Test {
	var tests []Test
	for _, i := range fixes {
		tests = append(tests, b.Tests[i]...)
	}
	slices.SortFunc(tests, Test.Compare)
	return slices.Compact(tests)
}

type search struct {
	*Runner
	Batch
	copied   bool
	before   Results
	flaky    map[Test]bool
	findings []Finding
}

// A red is a test that passed without the fixes, and does not with them.
type red struct {
	Test
	Result
}

// Describe says how a test ended: "store.TestFlush fails: got 3".
func Describe(t Test, r Result) string {
	t.Package = path.Base(t.Package)
	s := t.String()
	if t.Name == "" {
		s = "the test binary of " + s
	}
	if r.Outcome == "" {
		return s + " does not run"
	}
	s += " " + string(r.Outcome)
	if r.Said != "" {
		s += ": " + r.Said
	}
	return s
}

// admit returns kept, plus those of group that leave the tests green.
func (s *search) admit(ctx context.Context, kept, group []int, tests []Test) ([]int, error) {
	together := slices.Concat(kept, group)
	reds, err := s.try(ctx, together, tests)
	if err != nil || len(reds) == 0 {
		return together, err
	}
	if len(group) > 1 {
		if kept, err = s.admit(ctx, kept, group[:len(group)/2], tests); err != nil {
			return nil, err
		}
		return s.admit(ctx, kept, group[len(group)/2:], tests)
	}
	// Before blaming the fix, see that the test still passes without it.
	without, err := s.try(ctx, kept, tests)
	if err != nil {
		return nil, err
	}
	for _, r := range without {
		s.flaky[r.top()] = true
	}
	for _, r := range reds {
		if !s.flaky[r.top()] {
			s.findings[group[0]].Red = Describe(r.Test, r.Result)
			return kept, nil
		}
	}
	return together, nil
}

// try runs tests with the given fixes, and returns the red ones, the most
// telling first.
func (s *search) try(ctx context.Context, fixes []int, tests []Test) ([]red, error) {
	// A test that hung before would only do so again.
	tests = slices.DeleteFunc(slices.Clone(tests), func(t Test) bool {
		o := s.before[t].Outcome
		return o != Passed && o != Failed
	})
	if len(tests) == 0 {
		return nil, nil
	}
	changes, err := s.Changes(fixes)
	if err != nil {
		return nil, err
	}
	after, err := s.test(ctx, changes, s.copied, tests, s.limit(tests))
	if start, ok := errors.AsType[*StartError](err); ok {
		return []red{{Test{Package: tests[0].Package}, Result{Outcome: Broken, Said: start.Output}}}, nil
	} else if err != nil {
		return nil, err
	}

	// A test that is gone is red too. A subtest is not: its name may vary.
	for _, test := range tests {
		if _, ran := after[test]; !ran {
			after[test] = Result{}
		}
	}
	var reds []red
	for _, test := range slices.SortedFunc(maps.Keys(after), Test.Compare) {
		if s.before[test].Outcome != Passed || after[test].Outcome == Passed || s.flaky[test.top()] {
			continue
		}
		// A subtest says more than the test that holds it.
		if n := len(reds); n > 0 && reds[n-1].Said == "" && reds[n-1].top() == test.top() {
			reds = reds[:n-1]
		}
		reds = append(reds, red{test, after[test]})
	}
	return reds, nil
}
