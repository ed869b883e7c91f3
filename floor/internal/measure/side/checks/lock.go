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
// test's own around the code under test, or waits for each as it is started.
func serialises(d *program.Decl, n ast.Node) bool {
	if locksSubject(d, n) {
		return !astutil.Has(d.LockCall(n).Fun, func(e ast.Expr) bool { return d.Field(e) != nil })
	}
	call := program.CallOf(n)
	return call != nil && d.Callee(call).String() == "sync.WaitGroup.Wait" && slices.ContainsFunc(pathTo(d.Node, n), func(loop ast.Node) bool {
		return astpart.IsLoop(loop) && slices.Contains(program.Nodes(astpart.LoopBody(loop).List), n) && (astutil.Contains[*ast.GoStmt](loop) || d.Calls(loop, "sync.WaitGroup.Go"))
	})
}
