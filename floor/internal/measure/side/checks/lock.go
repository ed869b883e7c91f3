package checks

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A lock around a test's own counter mends a race of the test. One around the code under
// test hides a race of that code.

// locksSubject reports whether a step takes a mutex under which the code under test runs.
func locksSubject(d *program.Decl, n ast.Node) bool {
	lock := d.LockCall(n)
	if lock == nil || !strings.HasSuffix(d.Callee(lock).Name, "Lock") {
		return false
	}
	for call := range astutil.Find[*ast.CallExpr](scopeOf(d, lock)) {
		switch {
		case call.Pos() < n.End():
		case d.LockCall(call) != nil:
			if !astutil.Is[*ast.DeferStmt](parentOf(d, call)) {
				return false
			}
		case !d.IsPure(call) && (d.CallsSubject(call) || d.Helper(call) != nil || d.Local(call.Fun) != nil):
			return true
		}
	}
	return false
}

// serialises reports whether a step makes a test's goroutines take turns: it takes a mutex of the
// test's own around the code under test or the one place in a channel, leaves them one processor, or waits for each as it is started.
func serialises(d *program.Decl, n ast.Node) bool {
	if locksSubject(d, n) {
		return !astutil.Has(d.LockCall(n).Fun, func(e ast.Expr) bool { return d.Field(e) != nil })
	}
	isOne := func(e ast.Expr) bool {
		return d.Info.Types[e].Value != nil && d.Info.Types[e].Value.ExactString() == "1"
	}
	if send, ok := n.(*ast.SendStmt); ok {
		made := program.CallOf(astpart.Last(d.Definitions(d.Local(send.Chan))))
		return made != nil && len(made.Args) == 2 && isOne(made.Args[1]) && astutil.Has(scopeOf(d, send.Chan), func(later *ast.DeferStmt) bool {
			return later.Pos() > send.Pos() && d.Uses(later, d.Local(send.Chan)) && astutil.Contains[*ast.UnaryExpr](later)
		})
	}
	if astutil.HasOutside(n, astutil.IsFuncLit, func(call *ast.CallExpr) bool {
		return d.Callee(call).String() == "runtime.GOMAXPROCS" && len(call.Args) == 1 && isOne(call.Args[0])
	}) {
		return true
	}
	call := program.CallOf(n)
	return call != nil && d.Callee(call).String() == "sync.WaitGroup.Wait" && slices.ContainsFunc(pathTo(d.Node, n), func(loop ast.Node) bool {
		return astpart.IsLoop(loop) && slices.Contains(program.Nodes(astpart.LoopBody(loop).List), n) && (astutil.Contains[*ast.GoStmt](loop) || d.Calls(loop, "sync.WaitGroup.Go"))
	})
}

// losesGoroutines reports a test that started the code under test from a loop of goroutines, and now starts none.
func (c *comparison) losesGoroutines() edit {
	starts := func(d *program.Decl, n ast.Node) bool {
		return astutil.Has(n, func(n ast.Node) bool {
			call, ok := n.(*ast.CallExpr)
			return astutil.Is[*ast.GoStmt](n) || ok && (d.Callee(call).Base() == "Go" || strings.HasSuffix(d.Callee(call).Base(), "Parallel"))
		})
	}
	b := c.Before
	isStillMade := func(call *ast.CallExpr) bool {
		return b.CallsSubject(call) && c.After.Refs()[c.diff.Current(b.File, b.Callee(call))]
	}
	if b.IsTest() && astutil.Has(b.Node, func(loop ast.Stmt) bool {
		return astpart.IsLoop(loop) && b.Does(loop, program.Subtest) == 0 && starts(b, loop) && astutil.Has(loop, isStillMade)
	}) && !slices.ContainsFunc(program.WithHelpers(c.After), func(d *program.Decl) bool { return starts(d, d.Node) }) {
		return serialised
	}
	return harmless
}
