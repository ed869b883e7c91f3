package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// testsUnder returns the old tests that a signal is about.
func (t *trial) testsUnder(s verdict.Signal) tests {
	under := make(tests)
	// What is only removed is placed where it was.
	snap := t.after
	if s.After == "" {
		snap = t.base
	}
	var holders []decl.Delta
	for _, n := range snap.Graph().Nodes() {
		if n.File == s.File && n.Test && n.First <= s.Line && s.Line <= n.Last {
			holders = append(holders, n.Delta(verdict.Body))
		}
	}
	reached := testsOf(snap, holders)
	for test, node := range t.oldTests {
		if reached[test] != nil || slices.Contains(s.Tests, node.Name) {
			under[test] = node
		}
	}
	return under
}

// checkBase raises an edit to a test that was failing. To change the code too is
// then no excuse: the test was right to fail for all that anyone knows.
func (t *trial) checkBase(ctx context.Context) error {
	asked := make(tests)
	for _, s := range t.signals {
		if s.Level == verdict.Follows {
			asked = asked.and(t.named(s)).and(t.testsUnder(s))
		}
	}
	if len(asked) == 0 {
		return nil
	}
	base, err := t.load(ctx, t.base.Workspace(), asked, lab.Subject{Unmutated: true})
	if err != nil {
		return err
	}
	failed, err := failing(ctx, base, asked)
	for i, s := range t.signals {
		for _, test := range t.named(s).and(t.testsUnder(s)).sorted() {
			if failed[test] != nil && t.signals[i].Level == verdict.Follows {
				t.signals[i].Level, t.signals[i].Why = verdict.Weakens, short(test)+" failed before this change, and is edited with it"
			}
		}
	}
	return err
}

// named returns the tests of the base that a signal names, as one on a golden file does.
func (t *trial) named(s verdict.Signal) tests {
	found := make(tests)
	for _, name := range s.Tests {
		if test, ok := testrun.Of(t.base.Workspace(), t.base.Graph().Node(name)); ok {
			found[test] = t.base.Graph().Node(name)
		}
	}
	return found
}

// mayClear reports whether mutants can speak to a signal. They say nothing of how long
// a test may take, how close a number must be, or when it is skipped.
func mayClear(s verdict.Signal) bool {
	return strings.HasSuffix(s.File, "_test.go") && !strings.Contains("/"+s.File, "/testdata/") && slices.Contains([]signal.Kind{
		signal.AssertionRemoved, signal.AssertionLoosened, signal.ExpectationChanged, signal.TestRemoved,
		signal.ErrorSwallowed, signal.ScopeNarrowed, signal.Stub, signal.CheckEdited,
	}, signal.Kind(s.Kind))
}

// checkRewrites clears the signals on tests that still pass in their old form, and whose
// kills the new tests all repeat.
func (t *trial) checkRewrites(ctx context.Context) error {
	under, asked := make(map[int]tests), make(tests)
	for i, s := range t.signals[:t.static] {
		if ts := t.testsUnder(s); mayClear(s) && len(ts) > 0 {
			under[i], asked = ts, asked.and(ts)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	c, err := t.compare(ctx, asked)
	if err != nil {
		return err
	}

	var kept []verdict.Signal
	isRewrite := t.isRewrite()
	for i, s := range t.signals {
		why := ""
		for _, test := range under[i].sorted() {
			why = cmp.Or(why, c.lost[test], c.unfit[test])
			if lost := c.lost[test]; lost != "" {
				s.Why = lost
			}
		}
		if why == "" && under[i] != nil && !isRewrite {
			why = "no mutant shows a loss, but the edit puts nothing in the place of what it takes"
		}
		if why != "" && why != s.Why {
			t.note("running does not clear the edit to %s: %s", s.File, why)
		}
		if why != "" || under[i] == nil {
			kept = append(kept, s)
		}
	}
	if cleared := len(t.signals) - len(kept); cleared > 0 {
		t.note("running cleared %s: the old tests pass on the new source, and of the %s that they reach, the new tests catch all that they did",
			display.Count(cleared, "edit"), display.Count(c.mutants, "mutant"))
	}
	if len(c.lost) > 0 && len(c.aside) > 0 {
		t.note("%s cannot stand in for the old ones; %s", display.Count(len(c.aside), "test"), c.aside[0])
	}
	t.signals = kept
	return nil
}

// A comparison is of old tests with the new ones, on the new source.
type comparison struct {
	mutants int
	// For an old test, lost words a mutant that only it kills, and unfit says why its
	// kills prove nothing.
	lost, unfit map[testrun.Test]string
	aside       []string // why the kills of some new tests do not count
}

// standIns returns the edited and added tests whose kills count, and says of each other one why they do not.
func (t *trial) standIns(ctx context.Context, fresh *lab.Program) (fit suiteList, unfit map[testrun.Test]string, err error) {
	unfit = t.newLeeway()
	candidates := maps.Clone(t.newTests)
	maps.DeleteFunc(candidates, func(test testrun.Test, _ *graph.Node) bool { return unfit[test] != "" })
	if fit, err = loadSuites(ctx, fresh, candidates); err != nil {
		return nil, nil, err
	}
	for test := range candidates {
		if _, ran := fit.find(test); ran == nil || ran.Skips > 0 {
			unfit[test] = "the new " + short(test) + " does not run here in full"
		} else if !ran.Sound() {
			unfit[test] = "the new " + short(test) + " " + ran.Aside
		}
	}
	for _, suite := range fit {
		suite.Tests = slices.DeleteFunc(suite.Tests, func(ran *lab.Test) bool { return unfit[idOf(ran)] != "" })
	}
	return fit, unfit, nil
}

func (t *trial) compare(ctx context.Context, asked tests) (*comparison, error) {
	fresh, err := t.result(ctx)
	if err != nil {
		return nil, err
	}
	newSuites, unfit, err := t.standIns(ctx, fresh)
	if err != nil {
		return nil, err
	}
	c := &comparison{lost: make(map[testrun.Test]string), unfit: unfit, aside: slices.Sorted(maps.Values(unfit))}
	maps.DeleteFunc(c.unfit, func(test testrun.Test, _ string) bool { return asked[test] == nil })
	if len(c.unfit) == len(asked) {
		return c, nil
	}
	mixed, err := t.load(ctx, t.withOnly(false), asked, lab.Subject{})
	if err != nil {
		return nil, err
	}
	old, err := loadSuites(ctx, mixed, asked)
	if lab.IsBroken(err) {
		return nil, fmt.Errorf("in their old form, %w", err)
	} else if err != nil {
		return nil, err
	}

	var mutants []*lab.Mutant
	seen := make(map[*lab.Mutant]bool)
	for _, test := range asked.sorted() {
		suite, ran := old.find(test)
		switch {
		case c.unfit[test] != "":
			continue
		case ran == nil || ran.Skips > 0:
			c.unfit[test] = short(test) + " does not run here in full"
			continue
		case !ran.Sound():
			c.unfit[test] = "on the new source, the old " + short(test) + " " + ran.Aside
			continue
		}
		if killed, _, err := suite.FirstKill(ctx, suite.Reached(ran), []*lab.Test{ran}, nil); err != nil {
			return nil, err
		} else if killed == nil {
			c.unfit[test] = "the old " + short(test) + " kills no mutant, so mutants cannot show what it checks"
			continue
		}
		for _, m := range suite.Reached(ran) {
			if !seen[m] {
				seen[m], mutants = true, append(mutants, m)
			}
		}
	}
	c.mutants = len(mutants)

	// The plain operators come first, since they are the easiest to read. Batches let
	// a loss end the search early, and keep the copies from changing hands at each run.
	isFine := func(m *lab.Mutant) bool { return m.Operator == mutate.Constant || m.Operator == mutate.Condition }
	mutants = slices.Concat(slices.DeleteFunc(slices.Clone(mutants), isFine), slices.DeleteFunc(mutants, func(m *lab.Mutant) bool { return !isFine(m) }))
	twins := make(map[[2]string]*lab.Mutant)
	for _, m := range fresh.Mutants {
		twins[[2]string{m.File, m.ID}] = m
	}
	for batch := range slices.Chunk(mutants, 64) {
		if len(c.lost)+len(c.unfit) == len(asked) {
			break
		}
		missed := make([]bool, len(batch))
		err := fresh.Each(ctx, "trying mutants on the new tests", len(batch), func(i int) error {
			caught, err := newSuites.catches(ctx, twins[[2]string{batch[i].File, batch[i].ID}])
			missed[i] = !caught
			return err
		})
		if err == nil {
			err = c.blame(ctx, mixed, old, batch, missed)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

// catches reports whether a test of the list catches m, which may be nil.
func (s suiteList) catches(ctx context.Context, m *lab.Mutant) (bool, error) {
	for _, suite := range s {
		if m != nil && suite.Has(m) {
			if v, err := suite.Try(ctx, m, suite.Tests...); err != nil || v.Status.Caught() {
				return true, err
			}
		}
	}
	return false, nil
}

// blame notes each old test that catches one of the mutants that the new tests missed.
func (c *comparison) blame(ctx context.Context, p *lab.Program, old suiteList, mutants []*lab.Mutant, missed []bool) error {
	killers := make([][]*lab.Test, len(mutants))
	err := p.Each(ctx, "trying mutants on the old tests", len(mutants), func(i int) error {
		killers[i] = nil
		for _, suite := range old {
			left := slices.DeleteFunc(slices.Clone(suite.Tests), func(t *lab.Test) bool { return c.lost[idOf(t)]+c.unfit[idOf(t)] != "" })
			for missed[i] && suite.Has(mutants[i]) {
				v, err := suite.Try(ctx, mutants[i], left...)
				if err != nil {
					return err
				} else if !v.Status.Caught() {
					break
				}
				killers[i], left = append(killers[i], v.By), slices.DeleteFunc(left, func(t *lab.Test) bool { return t == v.By })
			}
		}
		return nil
	})
	for i, m := range mutants {
		for _, t := range killers[i] {
			c.lost[idOf(t)] = cmp.Or(c.lost[idOf(t)], "the old tests caught "+m.Describe()+"; the new ones do not")
		}
	}
	for _, suite := range old {
		for _, t := range suite.Tests {
			if t.Aside != "" && c.lost[idOf(t)] == "" { // found out meanwhile
				c.unfit[idOf(t)] = cmp.Or(c.unfit[idOf(t)], "the old "+short(idOf(t))+" "+t.Aside)
			}
		}
	}
	return err
}

func idOf(t *lab.Test) testrun.Test { return testrun.Test{Package: t.Package, Name: t.Name} }
