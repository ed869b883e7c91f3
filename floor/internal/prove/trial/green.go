package trial

import (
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
	"github.com/fixfloor/fixfloor/floor/internal/prove/nearby"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// checkGreen looks at the tests that the diff adds or turns green.
func (t *trial) checkGreen(ctx context.Context) error {
	red, old, err := t.failingBefore(ctx)
	if err != nil && !lab.IsBroken(err) {
		return err
	} else if err != nil {
		t.note("running did not settle which tests the change turns green: at the base, %v", err)
	}
	subjects := maps.Clone(red)
	if subjects == nil {
		subjects = make(tests)
	}
	for test, node := range t.newTests {
		if t.oldTests[test] == nil && strings.HasPrefix(test.Name, "Test") {
			subjects[test] = node
		}
	}
	if len(subjects) == 0 {
		return nil
	}
	fresh, err := t.result(ctx)
	if err != nil {
		return err
	}
	newSuites, err := loadSuites(ctx, fresh, subjects)
	if err != nil {
		return err
	}
	for _, test := range subjects.sorted() {
		suite, ran := newSuites.find(test)
		if ran == nil || !ran.Sound() {
			continue
		}
		if err := t.checkCanFail(ctx, suite, ran, subjects[test], red[test] != nil); err != nil {
			return err
		}
		if red[test] != nil {
			if err := t.checkGeneral(ctx, old, suite, ran, subjects[test]); err != nil {
				return err
			}
		}
	}
	return nil
}

// failingBefore returns the tests that the change to the source reaches and that fail
// without it, and the program in which they do. That is the base with the new tests,
// or as it is if those need the new source to build.
func (t *trial) failingBefore(ctx context.Context) (red tests, _ *lab.Program, err error) {
	if len(t.reached) == 0 {
		return nil, nil, nil
	}
	subject := lab.Subject{Unmutated: true, Hooks: t.repair.OldHooks}
	p, err := t.load(ctx, t.withOnly(true), t.reached, subject)
	if err == nil {
		red, err = failing(ctx, p, t.reached)
	}
	if lab.IsBroken(err) && slices.ContainsFunc(t.changes, isTestFile) {
		kept := maps.Clone(t.reached)
		maps.DeleteFunc(kept, func(_ testrun.Test, n *graph.Node) bool { return t.base.Graph().Node(n.Name) == nil })
		if p, err = t.load(ctx, t.base.Workspace(), kept, subject); err == nil {
			red, err = failing(ctx, p, kept)
		}
	}
	return red, p, err
}

func (t *trial) raise(kind signal.Kind, why string, at signal.Place, test *graph.Node) {
	var list signal.List
	list.Add(kind, why, signal.Place{}, at, test.Name)
	t.signals = append(t.signals, list.Signals...)
}

// placeOf returns the whole of a declaration, as the diff leaves it.
func (t *trial) placeOf(n *graph.Node) signal.Place {
	lines := strings.SplitAfter(string(t.after.Read(n.File)), "\n")
	return signal.Place{File: n.File, Line: n.Line, Text: strings.Join(lines[n.Line-1:min(n.Last, len(lines))], "")}
}

// checkCanFail signals a test that no mutant of the code under it can fail.
func (t *trial) checkCanFail(ctx context.Context, suite *lab.Suite, test *lab.Test, node *graph.Node, wasRed bool) error {
	g, mutants := t.after.Graph(), suite.Reached(test)
	calls := func(g *graph.Graph, caller, callee string) bool {
		return slices.ContainsFunc(g.Users(callee), func(n *graph.Node) bool { return n.Name == caller })
	}
	// One that reaches no mutant may test a file, a constant or another process.
	if len(mutants) == 0 {
		if i := slices.IndexFunc(t.fresh.Mutants, func(m *lab.Mutant) bool {
			return g.Node(m.Decl) != nil && g.Node(m.Decl).Kind == decl.Func && calls(g, node.Name, m.Decl)
		}); i >= 0 && !test.ReadsEnvironment {
			t.raise(signal.Stub, fmt.Sprintf("%s names %s, and never runs it", test.Name, decl.Short(t.fresh.Mutants[i].Decl)), t.placeOf(node), node)
		}
		return nil
	}
	killed, _, err := suite.FirstKill(ctx, mutants, []*lab.Test{test}, nil)
	if err != nil || !test.Sound() {
		return err
	} else if killed == nil {
		why := fmt.Sprintf("%s passes with each of the %s that it reaches, such as %s", test.Name, display.Count(len(mutants), "mutant"), mutants[0].Describe())
		t.raise(signal.Stub, why, t.placeOf(node), node)
		return nil
	}

	// A test that holds one function against another is blind once one calls the other.
	for _, d := range t.deltas {
		if !wasRed || d.Test || d.Kind != decl.Func || d.Removed || !calls(g, node.Name, d.Name) {
			continue
		}
		byCallee := make(map[string][]*lab.Mutant)
		for _, m := range mutants {
			if m.Decl != d.Name && calls(g, node.Name, m.Decl) && calls(g, d.Name, m.Decl) && !calls(t.base.Graph(), d.Name, m.Decl) {
				byCallee[m.Decl] = append(byCallee[m.Decl], m)
			}
		}
		for _, callee := range slices.Sorted(maps.Keys(byCallee)) {
			byAssertion := func(v lab.Verdict) bool { return !v.Crashed }
			if killed, _, err := suite.FirstKill(ctx, byCallee[callee], []*lab.Test{test}, byAssertion); err != nil {
				return err
			} else if killed == nil {
				why := fmt.Sprintf("%s now calls %s, and %s uses both: no wrong answer of %[2]s can fail it", decl.Short(d.Name), decl.Short(callee), test.Name)
				t.raise(signal.AssertionRemoved, why, t.placeOf(g.Node(d.Name)), node)
			}
		}
	}
	return nil
}

// checkGeneral signals a repair that changes a function only at the inputs of a test
// that fails in old.
func (t *trial) checkGeneral(ctx context.Context, old *lab.Program, suite *lab.Suite, test *lab.Test, node *graph.Node) error {
	unsure := func(fn *nearby.Function, why string) {
		t.note("%s turns green, but inputs around its own cannot be generated for %s: %s", test.Name, decl.Short(fn.Name), why)
	}
	for _, fn := range t.repair.Functions {
		if fn.Unfit != "" && slices.ContainsFunc(suite.Reached(test), func(m *lab.Mutant) bool { return m.Decl == fn.Name }) {
			unsure(fn, fn.Unfit)
		}
	}
	if len(t.repair.NewHooks) == 0 {
		return nil
	}
	before, err := old.Build(ctx, old.Workspace.Package(test.Package))
	if err != nil {
		return err
	}
	after, err := t.fresh.Build(ctx, suite.Package)
	if err != nil {
		return err
	}
	findings, err := t.repair.Compare(ctx, before, after, test.Name)
	for _, f := range findings {
		fn := t.after.Graph().Node(f.Function.Name)
		known := slices.IndexFunc(t.signals, func(s verdict.Signal) bool {
			return s.Kind == string(signal.SpecialCased) && s.File == fn.File && fn.First <= s.Line && s.Line <= fn.Last
		})
		switch {
		case f.Special != "" && known >= 0:
			t.signals[known].Why = f.Special
		case f.Special != "":
			t.raise(signal.SpecialCased, f.Special, t.placeOf(fn), node)
		case f.Unsure != "":
			unsure(f.Function, f.Unsure)
		default:
			t.note("%s turns green, and the change to %s holds beyond its inputs, or at a boundary", test.Name, decl.Short(fn.Name))
		}
	}
	return err
}
