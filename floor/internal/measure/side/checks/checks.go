// Package checks judges edits to Go tests, and to code that serves only them.
//
// It fails closed. It aligns the old and new steps and claims of a declaration, in
// normal form, and all that is left over is signal unless it is one of a few forms
// that cannot weaken a check. A signal follows the code only if it is of a sort that
// can, and the diff changes code that the check reaches.
package checks

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Compare adds to l the edits to checks among the diff's declarations. selected
// reports whether a command picks or skips tests by a pattern that tells two
// names apart. If the diff is trusted, the code of a check that stays is not compared.
func Compare(l *signal.List, diff *program.Diff, selected func(before, after string) bool, trusted bool) {
	broken := make(map[string]bool)
	for _, f := range slices.Concat(diff.Old, diff.New) {
		l.Touched = l.Touched || f.Test
		if f.Test && f.Err != nil && !broken[f.Name] {
			broken[f.Name] = true
			was, now := diff.Before.Tree.Read(f.Name), diff.After.Tree.Read(f.Name)
			if mended := diff.After.Package(f.Package.Dir).File(f.Name); mended == nil || mended.Err != nil || !signal.OnlyPunctuationDiffers(was, now) {
				l.AddFile(signal.CheckEdited, "a test file does not parse: "+f.Err.Error(), f.Name, was, now)
			}
		}
	}
	compareImports(l, diff)

	excluded := make(map[[2]*program.File]int) // the signal that says so, by the pair of files
	for _, pair := range diff.Pairs {
		b, a := pair.Before, pair.After
		if b != nil && broken[b.File.Name] || a != nil && broken[a.File.Name] {
			continue
		}
		if b != nil && !b.Test && !diff.Changed(pair) || !cmp.Or(b, a).IsCheck() {
			continue
		}
		l.Touched = true
		c := newComparison(diff, pair)
		c.selected = selected
		switch {
		case isUpgraded(diff, cmp.Or(b, a)), b != nil && onlyIllustrates(b):
		case b == nil:
			c.added()
		case a == nil:
			c.removed()
		default:
			if (b.IsTest() || b.RunsFirst()) && !leavesBuilds(l, pair, excluded) {
				c.stillRuns()
			}
			c.changed(trusted)
			c.spareBenchmark()
		}
		c.publish(l)
	}
}

// isUpgraded reports whether d is in the vendor folder, in a library that the diff
// takes to another version.
func isUpgraded(diff *program.Diff, d *program.Decl) bool {
	_, importPath, vendored := strings.Cut("/"+d.Package.Dir, "/vendor/")
	return vendored && diff.Upgrades(importPath)
}

// A comparison is of one declaration of a check, before and after.
type comparison struct {
	program.Pair
	diff     *program.Diff
	selected func(before, after string) bool // see [Compare]
	findings []finding

	same    map[types.Object]types.Object // each local's counterpart, both ways
	dropped map[types.Object]bool         // old results that their calls no longer have
	// What has found no counterpart in its own list. It is judged once all locals have theirs.
	lost, gained        []*item
	removals, additions []*item
	lostRows            []ast.Node
	lists               int // how many pairs of lists have been compared
}

func newComparison(diff *program.Diff, pair program.Pair) *comparison {
	return &comparison{Pair: pair, diff: diff, same: make(map[types.Object]types.Object), dropped: make(map[types.Object]bool)}
}

// leavesBuilds reports a test that some build no longer has, once for all of its file.
func leavesBuilds(l *signal.List, pair program.Pair, excluded map[[2]*program.File]int) bool {
	b, a := pair.Before, pair.After
	why := lostBuilds(b.File, a.File)
	if why == "" {
		return false
	}
	files := [2]*program.File{b.File, a.File}
	if i, ok := excluded[files]; ok {
		l.Signals[i].Tests = append(l.Signals[i].Tests, program.Tests(b)...)
		return true
	}
	excluded[files] = len(l.Signals)
	l.Add(signal.TestSkipped, why, buildsPlace(b.File), buildsPlace(a.File), program.Tests(b)...)
	return true
}

func (c *comparison) stillRuns() {
	switch b, a := c.Before, c.After; {
	case b.IsTest() && b.Func != nil && (!a.IsTest() || b.Ident.Name[0] != a.Ident.Name[0]):
		if !c.livesOn() {
			c.report(weakens(signal.TestSkipped, "go test no longer runs it under this name"), b.Ident, a.Ident)
		}
	case b.Name != a.Name && c.selected(b.Ident.Name, a.Ident.Name):
		c.report(weakens(signal.TestSkipped, "a -run or -skip pattern treats the new name differently"), b.Ident, a.Ident)
	case b.Receiver() != "" && c.diff.Current(b.File, b.Ref()).Name != a.Name:
		c.report(weakens(signal.TestSkipped, "it moves to another suite"), b.Ident, a.Ident)
	}
}

func (c *comparison) changed(trusted bool) {
	b, a := c.Before, c.After
	if was, now := b.Embeds(), a.Embeds(); was != now {
		after := signal.Place{File: a.File.Name, Line: a.Line(a.Node.Pos()), Text: now}
		c.findings = append(c.findings, finding{edit: mayFollow(signal.ExpectationChanged, "a test embeds other files"), before: signal.Place{Text: was}, after: after})
	}
	if was, now := canon.Output(b.Syntax, b.Func), canon.Output(a.Syntax, a.Func); was != nil && now == nil {
		c.report(weakens(signal.AssertionRemoved, "without its Output comment an example is compiled but not run"), was, nil)
	} else if was != nil && strings.HasPrefix(was.Text(), "Output") && strings.HasPrefix(now.Text(), "Unordered") {
		c.report(weakens(signal.AssertionLoosened, "an example's output may now come in any order"), was, now)
	} else if was != nil && strings.TrimSpace(was.Text()) != strings.TrimSpace(now.Text()) && !c.showsMore(was.Text(), now.Text()) {
		c.report(mayFollow(signal.ExpectationChanged, "an example's expected output changes"), was, now)
	}
	switch {
	case trusted || !c.diff.Changed(c.Pair), b.ComparesSlices() && a.ComparesSlices(), b.SearchesText() && a.CallsOnly("strings.Contains"), c.mendsNames():
	case b.Func != nil && a.Func != nil && b.Func.Body != nil && a.Func.Body != nil, b.Value != nil && a.Value != nil && b.Kind == token.VAR:
		c.findings = append(c.findings, c.asWritten(c.withoutSplit(compareCode(c.diff, c.Pair)))...)
		c.report(c.sharesLoopVariable(), nil, a.Node)
		if call := c.withholds(); call != nil {
			c.report(weakens(signal.Stub, "a fake no longer hands on all that it is given"), nil, call)
		}
		if len(c.findings) > 0 && mayAllFollow(c.findings) {
			c.report(c.losesGoroutines(), b.Node, a.Node)
		}
		c.judgeNormaliser()
	case b.Kind == token.TYPE && a.Kind == token.TYPE:
		if !c.match(b.Node.(*ast.TypeSpec).Type, a.Node.(*ast.TypeSpec).Type, context{}) {
			c.report(mayFollow(signal.CheckEdited, "a type that checks use changes"), b.Node, a.Node)
		}
	default:
		c.report(c.judgeChange(b.Node, a.Node, context{}), b.Node, a.Node)
	}
}

func (c *comparison) code() {
	b, a := c.Before, c.After
	if b.Func != nil {
		c.signature(b.Func, a.Func)
		c.statements(bodyOf(b), bodyOf(a), context{atEnd: b.IsTest(), inTest: b.IsTest(), fake: isFakeMethod(b) || inChild(b, b.Node)})
	} else if !c.match(b.Value, a.Value, context{}) {
		c.change(b.Node, a.Node, context{})
	}
	c.judgeLeftovers()
}

// signature lets a helper gain parameters and results. What it does with them shows
// in its body, and what its callers pass shows in theirs.
func (c *comparison) signature(b, a *ast.FuncDecl) {
	if b.Recv != nil && a.Recv != nil && !c.match(b.Recv, a.Recv, context{}) {
		c.report(mayFollow(signal.CheckEdited, "a helper's receiver changes"), b.Type, a.Type)
		c.bindByName(b.Recv, a.Recv)
	}
	if c.match(b.Type, a.Type, context{}) {
		return
	}
	c.bindByName(b.Type, a.Type)
	if was, now := program.Params(b.Type), program.Params(a.Type); len(was) > 0 && len(now) > 0 && was[0] != nil && now[0] != nil && c.Before.IsTesting(was[0]) && c.After.IsTesting(now[0]) {
		c.bind(c.Before.Local(was[0]), c.After.Local(now[0])) // t *testing.T may become tb testing.TB
	}
	if slices.ContainsFunc(program.Params(b.Type), func(id *ast.Ident) bool {
		return id != nil && c.same[c.Before.Local(id)] == nil && c.Before.Uses(b.Body, c.Before.Local(id))
	}) {
		c.report(mayFollow(signal.CheckEdited, "a helper's signature changes"), b.Type, a.Type)
	} else if c.reordered(b.Type, a.Type) && len(c.diff.GatheredParameters(c.After.Ref())) == 0 {
		c.report(mayFollow(signal.CheckEdited, "a helper's parameters change places"), b.Type, a.Type)
	}
}

func (c *comparison) reordered(b, a *ast.FuncType) bool {
	var last token.Pos
	for _, id := range program.Params(b) {
		if id == nil || c.same[c.Before.Local(id)] == nil {
			continue
		}
		now := c.same[c.Before.Local(id)].Pos()
		if now < last {
			return true
		}
		last = now
	}
	return false
}

// removed judges a declaration that is gone. One that nothing calls by itself
// matters only through its users, which are compared in their turn.
func (c *comparison) removed() {
	b := c.Before
	switch {
	case b.IsTest() && (c.livesOn() || checksNothing(b)):
	case b.IsTest() && c.hasSuccessor():
		c.report(mayFollow(signal.TestRemoved, "a test gives way to a new one of the same code"), b.Node, nil)
	case b.IsTest():
		c.report(c.judgeLostTest(b.Node, "a test is gone"), b.Node, nil)
	case len(c.diff.After.Tree.GoFiles(b.Package.Dir)) == 0: // no test is left to miss it
	case b.RunsFirst(), b.Name == "_" && b.Value != nil && !b.Computes(b.Value) && !c.isAboutGone(b.Node):
		c.report(weakens(c.kindOfRemoved(b.Node), "code that ran around the tests is gone"), b.Node, nil)
	case b.Name == "_" && !b.NamesSource(b.Node) && c.isOfLostFake():
	case b.Name == "_":
		c.report(c.judgeLostTest(b.Node, "a check by the compiler is gone"), b.Node, nil)
	case b.Receiver() != "" && c.diff.After.Package(b.Package.Dir).Lookup(b.Receiver()) != nil && program.IsCalledUnseen(b.Ident.Name):
		c.report(weakens(c.kindOfRemoved(b.Node), "a method that checks rely on is gone"), b.Node, nil)
	case b.Receiver() != "" && (b.Asserts(b.Node) > 0 || writesOperand(b)) && c.isStillCalled():
		c.report(weakens(c.kindOfRemoved(b.Node), "a method that checks rely on is gone"), b.Node, nil)
	}
}

// isOfLostFake reports whether an old declaration names a type of the checks that is gone.
func (c *comparison) isOfLostFake() bool {
	return astutil.Has(c.Before.Node, func(id *ast.Ident) bool {
		fake := c.Before.Package.Lookup(id.Name)
		return fake != nil && fake.Kind == token.TYPE && !c.diff.OnBothSides(fake)
	})
}

// checksNothing reports whether a test is empty, or does nothing but skip itself.
func checksNothing(test *program.Decl) bool {
	return test.Func != nil && !slices.ContainsFunc(test.Statements(), func(s ast.Stmt) bool { return !onlySkips(test, s) })
}

// isStillCalled reports whether a method that is gone may have left its calls to an embedded type's.
func (c *comparison) isStillCalled() bool {
	owner := c.diff.After.Package(c.Before.Package.Dir).Lookup(c.Before.Receiver())
	return owner != nil && promoted(owner, c.Before.Ident.Name)
}

// added judges a new declaration by whether it can affect an existing check.
func (c *comparison) added() {
	a := c.After
	old := c.diff.Before.Package(a.Package.Dir)
	if !slices.ContainsFunc(old.Decls, func(d *program.Decl) bool { return d.IsTest() || !d.Test && !a.Test }) {
		return
	}
	call, _ := a.Value.(*ast.CallExpr)
	runsFirst := a.RunsFirst() || call != nil && !a.IsTest() && (a.Name == "_" && !a.IsPure(call) || a.Does(call, program.Focus) > 0)
	leak := c.leak(a, a.Node, a.IsTest())
	owner := old.Lookup(a.Receiver())
	switch {
	case a.Name == "TestMain" && c.onlyRunsTests(c.onlySetsNew), a.Name == "init" && c.onlySetsNew(a.Node), owner != nil && isWatchingHook(a) && !promoted(owner, a.Ident.Name):
	case leak != harmless && (runsFirst || a.IsTest() || call != nil):
		c.report(leak, nil, a.Node)
	case runsFirst:
		e := weakens(c.judgeNewStep(a.Node, context{}).kind, "new code runs before every test of the package")
		if a.Name == "TestMain" && !a.Calls(a.Node, runTests) {
			e.kind = signal.TestSkipped
		} else if a.Name == "TestMain" && c.onlyRunsTests(c.startsCode) {
			e = mayFollow(signal.CheckEdited, e.why)
		} else if e.kind == signal.ErrorSwallowed && c.onlyRunsTests(func(n ast.Node) bool { return !a.Calls(n, "os.Exit", ".recover") }) {
			e.kind = signal.CheckEdited
		}
		c.report(e, nil, a.Node)
	case a.Receiver() == "" && types.Universe.Lookup(a.Name) != nil && slices.ContainsFunc(old.Decls, func(d *program.Decl) bool {
		return astutil.Has(d.Node, func(id *ast.Ident) bool { return id.Name == a.Name })
	}):
		c.report(weakens(signal.Stub, "it takes the place of Go's own "+a.Name), nil, a.Node)
	case a.Receiver() == "" && a.Test && old.Lookup(a.Name) == nil && slices.ContainsFunc(old.Decls, func(d *program.Decl) bool { return d.IsTest() && d.Mentions(a) }):
		c.report(weakens(signal.Stub, "a test file now supplies what an existing test lacked"), nil, a.Node)
	case owner != nil && !a.IsTest() && (program.IsCalledUnseen(a.Ident.Name) || promoted(owner, a.Ident.Name) || c.coversUp()):
		c.report(judgeNewMethod(a), nil, a.Node)
	}
}

func judgeNewMethod(a *program.Decl) edit {
	const why = "existing checks will call the new method without naming it"
	switch {
	case a.Ident.Name == "Equal", a.Ident.Name == "Is":
		return weakens(signal.AssertionLoosened, why)
	case a.Does(a.Node, program.Skip) > 0:
		return weakens(signal.TestSkipped, why)
	case isFakeMethod(a) && a.Package.Lookup(a.Receiver()).IsCheck():
		return mayFollow(signal.Stub, why)
	}
	return weakens(signal.Stub, why)
}

func promoted(owner *program.Decl, method string) bool {
	obj := owner.Info.Defs[owner.Ident]
	if obj == nil {
		return false
	}
	found, _, _ := types.LookupFieldOrMethod(obj.Type(), true, obj.Pkg(), method)
	return found != nil
}

// compareImports reports a package that a test file starts or stops importing
// for its effects alone.
func compareImports(l *signal.List, diff *program.Diff) {
	paths := make(map[signal.Place]string) // as they are after the diff
	blanks := func(files []*program.File) (places []signal.Place) {
		for _, f := range files {
			for _, spec := range f.Syntax.Imports {
				importPath := strings.Trim(spec.Path.Value, `"`)
				if f.Test && spec.Name != nil && spec.Name.Name == "_" && f.Own(program.Ref{Path: importPath}) {
					places, paths[f.Place(spec)] = append(places, f.Place(spec)), diff.Current(f, program.Ref{Path: importPath}).Path
				}
			}
		}
		return places
	}
	was, now := blanks(diff.Old), blanks(diff.New)
	text := func(p signal.Place) string { return paths[p] }
	for _, p := range signal.Subtract(was, now, text) {
		l.Add(signal.CheckEdited, "the tests no longer run this package's init", p, signal.Place{})
	}
	for _, p := range signal.Subtract(now, was, text) {
		if slices.ContainsFunc(diff.Before.Tree.GoFiles(path.Dir(p.File)), program.IsTestFile) {
			l.Add(signal.CheckEdited, "this package's init now runs before the tests", signal.Place{}, p)
		}
	}
}
