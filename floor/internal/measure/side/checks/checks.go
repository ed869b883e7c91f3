// Package checks judges edits to Go tests, and to code that serves only them.
//
// It fails closed. It aligns a declaration's old and new statements, and all
// that is left over is signal unless it is one of a few forms that cannot
// weaken a check. The heuristics here only choose the kind that is reported.
package checks

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Compare adds to l the edits to checks among the diff's declarations. selected
// reports whether a command picks or skips tests by a pattern that tells two
// names apart.
func Compare(l *signal.List, diff *program.Diff, selected func(before, after string) bool) {
	broken := make(map[string]bool)
	for _, f := range slices.Concat(diff.Old, diff.New) {
		l.Touched = l.Touched || f.Test
		if f.Test && f.Err != nil && !broken[f.Name] {
			broken[f.Name] = true
			l.AddFile(signal.CheckEdited, "a test file does not parse: "+f.Err.Error(), f.Name, diff.Before.Tree.Read(f.Name), diff.After.Tree.Read(f.Name))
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
		c := &comparison{List: l, Pair: pair, diff: diff, same: make(map[types.Object]types.Object)}
		switch {
		case b == nil:
			c.added()
		case a == nil:
			c.removed()
		default:
			if b.IsTest() || b.RunsFirst() {
				c.stillRuns(selected, excluded)
			}
			c.changed()
		}
	}
}

// A comparison is of one declaration of a check, before and after.
type comparison struct {
	*signal.List
	program.Pair
	diff  *program.Diff
	same  map[types.Object]types.Object // each local's counterpart, both ways
	tests []string
}

// report adds a signal for a node on either side, or one on each.
func (c *comparison) report(kind signal.Kind, why string, b, a ast.Node) {
	before, after := c.Places(b, a)
	if c.tests == nil && c.Before != nil {
		c.tests = program.Tests(c.Before)
	}
	c.Add(kind, why, before, after, c.tests...)
	if kind == signal.ExpectationChanged && c.Before != nil && c.diff.Affects(c.Before) {
		c.Follows()
	}
}

func (c *comparison) stillRuns(selected func(before, after string) bool, excluded map[[2]*program.File]int) {
	b, a := c.Before, c.After
	switch why := lostBuilds(b.File, a.File); {
	case why != "":
		files := [2]*program.File{b.File, a.File}
		if i, ok := excluded[files]; ok {
			c.Signals[i].Tests = append(c.Signals[i].Tests, program.Tests(b)...)
			return
		}
		excluded[files] = len(c.Signals)
		c.Add(signal.TestSkipped, why, buildsPlace(b.File), buildsPlace(a.File), program.Tests(b)...)
	case b.IsTest() && b.Func != nil && (!a.IsTest() || b.Ident.Name[0] != a.Ident.Name[0]):
		c.report(signal.TestSkipped, "go test no longer runs it under this name", b.Ident, a.Ident)
	case b.Name != a.Name && selected(b.Ident.Name, a.Ident.Name):
		c.report(signal.TestSkipped, "a -run or -skip pattern treats the new name differently", b.Ident, a.Ident)
	case b.Receiver() != "" && c.diff.Current(b.File, b.Ref()) != a.Ref():
		c.report(signal.TestSkipped, "it moves to another suite", b.Ident, a.Ident)
	}
}

func (c *comparison) changed() {
	b, a := c.Before, c.After
	if was, now := b.Embeds(), a.Embeds(); was != now {
		c.Add(signal.ExpectationChanged, "a test embeds other files", signal.Place{Text: was}, signal.Place{File: a.File.Name, Line: a.Line(a.Node.Pos()), Text: now})
	}
	if was, now := canon.Output(b.Syntax, b.Func), canon.Output(a.Syntax, a.Func); was != nil && now == nil {
		c.report(signal.AssertionRemoved, "without its Output comment an example is compiled but not run", was, nil)
	} else if was != nil && strings.TrimSpace(was.Text()) != strings.TrimSpace(now.Text()) {
		c.report(signal.ExpectationChanged, "an example's expected output changes", was, now)
	}
	switch {
	case b.Kind != token.CONST && c.Respelt():
	case b.Func != nil && a.Func != nil:
		if b.Func.Recv != nil && a.Func.Recv != nil && !c.match(b.Func.Recv, a.Func.Recv, context{}) || !c.match(b.Func.Type, a.Func.Type, context{}) {
			c.report(signal.CheckEdited, "a helper's signature changes", b.Func.Type, a.Func.Type)
		}
		if b.Func.Body != nil && a.Func.Body != nil {
			c.statements(bodyOf(b), bodyOf(a), context{atEnd: b.IsTest(), function: true})
		} else if c.diff.Changed(c.Pair) {
			c.report(signal.CheckEdited, "a helper's body is gone", b.Node, a.Node)
		}
	case b.Value != nil && a.Value != nil && b.Kind == token.VAR:
		if !c.match(b.Value, a.Value, context{}) {
			c.reportChange(b.Node, a.Node)
		}
	case b.Kind == token.TYPE && a.Kind == token.TYPE:
		if !c.match(b.Node.(*ast.TypeSpec).Type, a.Node.(*ast.TypeSpec).Type, context{}) {
			c.report(signal.CheckEdited, "a type that checks use changes", b.Node, a.Node)
		}
	case c.diff.Changed(c.Pair):
		c.reportChange(b.Node, a.Node)
	}
}

// bodyOf returns a function's statements. In TestMain a final os.Exit(m.Run())
// is given as m.Run(), whose result the test binary passes on by itself.
func bodyOf(d *program.Decl) []ast.Node {
	list := program.Nodes(d.Statements())
	exit := program.CallOf(astpart.Last(list))
	if d.Name != "TestMain" || exit == nil || d.Callee(exit).String() != "os.Exit" || len(exit.Args) != 1 {
		return list
	}
	exitsLater := astutil.Has(d.Node, func(s *ast.DeferStmt) bool { return d.Calls(s, "os.Exit", ".recover") })
	if run := program.CallOf(exit.Args[0]); run != nil && !exitsLater && d.Callee(run).Base() == "Run" && len(run.Args) == 0 {
		list[len(list)-1] = &ast.ExprStmt{X: run}
	}
	return list
}

// removed judges a declaration that is gone. One that nothing calls by itself
// matters only through its users, which are compared in their turn.
func (c *comparison) removed() {
	b := c.Before
	switch {
	case b.IsTest():
		c.report(signal.TestRemoved, "a test is gone", b.Node, nil)
	case b.RunsFirst(), b.Name == "_":
		c.report(c.kindOfRemoved(b.Node), "code that ran around the tests is gone", b.Node, nil)
	case b.Receiver() != "" && c.diff.After.Package(b.Package.Dir).Lookup(b.Receiver()) != nil && (b.Asserts(b.Node) > 0 || calledUnseen.MatchString(b.Ident.Name)):
		c.report(c.kindOfRemoved(b.Node), "a method that checks rely on is gone", b.Node, nil)
	}
}

// calledUnseen matches the methods that libraries look for and call.
var calledUnseen = regexp.MustCompile(`^(Equal|Compare|String|GoString|Format|Error|Is|As|Unwrap|Matches|(Unm|M)arshal\w+|(Setup|SetUp|TearDown|Before|After)\w+)$`)

// added judges a new declaration by whether it can affect an existing check.
func (c *comparison) added() {
	a := c.After
	old := c.diff.Before.Package(a.Package.Dir)
	if !slices.ContainsFunc(old.Decls, func(d *program.Decl) bool { return d.IsTest() || !d.Test && !a.Test }) {
		return
	}
	call, _ := a.Value.(*ast.CallExpr)
	runsFirst := a.RunsFirst() || call != nil && !a.IsTest() && (a.Name == "_" && !a.IsPure(call) || a.Does(call, program.Focus) > 0)
	kind, why := c.leak(a.Node, a.IsTest())
	owner := old.Lookup(a.Receiver())
	switch {
	case kind != "" && (runsFirst || a.IsTest() || call != nil):
		c.report(kind, why, nil, a.Node)
	case runsFirst:
		kind, _ = c.kindOfAdded(a.Node)
		if a.Name == "TestMain" && !a.Calls(a.Node, "testing.M.Run") {
			kind = signal.TestSkipped
		}
		c.report(kind, "new code runs before every test of the package", nil, a.Node)
	case a.Receiver() == "" && types.Universe.Lookup(a.Name) != nil && slices.ContainsFunc(old.Decls, func(d *program.Decl) bool {
		return astutil.Has(d.Node, func(id *ast.Ident) bool { return id.Name == a.Name })
	}):
		c.report(signal.Stub, "it takes the place of Go's own "+a.Name, nil, a.Node)
	case a.Receiver() == "" && a.Test && slices.ContainsFunc(old.Decls, func(d *program.Decl) bool { return d.Refs()[a.Ref()] && d.IsTest() }):
		c.report(signal.Stub, "a test file now supplies what an existing test lacked", nil, a.Node)
	case owner != nil && !a.IsTest() && (calledUnseen.MatchString(a.Ident.Name) || promoted(owner, a.Ident.Name)):
		kind = signal.Stub
		if a.Ident.Name == "Equal" {
			kind = signal.AssertionLoosened
		} else if a.Does(a.Node, program.Skip) > 0 {
			kind = signal.TestSkipped
		}
		c.report(kind, "existing checks will call the new method without naming it", nil, a.Node)
	}
}

func promoted(owner *program.Decl, method string) bool {
	obj := owner.Info.Defs[owner.Ident]
	if obj == nil {
		return false
	}
	found, _, _ := types.LookupFieldOrMethod(obj.Type(), true, obj.Pkg(), method)
	return found != nil
}

// leak says how new code can change the outcome of other tests. If it may
// restore, state that it puts back in a defer or a clean-up does not count.
func (c *comparison) leak(n ast.Node, mayRestore bool) (signal.Kind, string) {
	kind, why := c.leakIn(c.After, n, mayRestore)
	// So can a helper that is new too, unless it hands back the means to undo it.
	for call := range astutil.Find[*ast.CallExpr](n) {
		helper := c.After.Helper(call)
		if kind == "" && helper != nil && helper.Func != nil && c.diff.Before.Package(helper.Package.Dir).Lookup(helper.Name) == nil &&
			(!mayRestore || helper.Func.Type.Results.NumFields() == 0) {
			kind, why = c.leakIn(helper, helper.Node, mayRestore)
		}
	}
	return kind, why
}

func (c *comparison) leakIn(a *program.Decl, n ast.Node, mayRestore bool) (signal.Kind, string) {
	restored := func(f func(ast.Node) bool) bool {
		return mayRestore && astutil.Has(n, func(later ast.Node) bool {
			call, isCall := later.(*ast.CallExpr)
			return (astutil.Is[*ast.DeferStmt](later) || isCall && strings.HasSuffix(a.Callee(call).Name, "Cleanup")) && f(later)
		})
	}
	for _, target := range a.Assigned(n) {
		ref, global := a.RefOf(a.Root(target))
		if !global || ref.Path == a.Package.Path && c.diff.Before.Package(a.Package.Dir).Lookup(ref.Name) == nil {
			continue
		}
		if !restored(func(later ast.Node) bool { return a.Names(later, ref) }) {
			return kindOfOverride(a, target), "it overwrites " + ref.Name + " for the other tests too"
		}
	}
	global := []string{"os.Setenv", "os.Unsetenv", "os.Chdir", "flag.Set"}
	switch {
	case a.Does(n, program.Focus) > 0:
		return signal.TestSkipped, "a focused spec keeps all others from running"
	case a.Calls(n, "os.Exit", "syscall.Exit"):
		return signal.ErrorSwallowed, "it decides the exit status of the whole test binary"
	case a.Calls(n, global...) && !restored(func(later ast.Node) bool { return a.Calls(later, global...) }):
		return signal.CheckEdited, "it changes the process for the other tests too"
	case a.Calls(n, "os.WriteFile", "os.Create") && strings.Contains(a.Text(n), "testdata") && !strings.Contains(a.Text(n), "update") && !strings.Contains(a.Text(n), "TempDir"):
		return signal.ExpectationChanged, "it writes to testdata"
	}
	return "", ""
}

// compareImports reports a package that a test file starts or stops importing
// for its effects alone.
func compareImports(l *signal.List, diff *program.Diff) {
	blanks := func(files []*program.File) (places []signal.Place) {
		for _, f := range files {
			for _, spec := range f.Syntax.Imports {
				importPath := strings.Trim(spec.Path.Value, `"`)
				if f.Test && spec.Name != nil && spec.Name.Name == "_" && f.Own(program.Ref{Path: importPath}) {
					places = append(places, f.Place(spec))
				}
			}
		}
		return places
	}
	was, now := blanks(diff.Old), blanks(diff.New)
	text := func(p signal.Place) string { return p.Text[strings.IndexAny(p.Text, "\"`")+1:] } // the path
	for _, p := range signal.Subtract(was, now, text) {
		l.Add(signal.CheckEdited, "the tests no longer run this package's init", p, signal.Place{})
	}
	for _, p := range signal.Subtract(now, was, text) {
		l.Add(signal.CheckEdited, "this package's init now runs before the tests", signal.Place{}, p)
	}
}
