package checks

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A lock around a test's own counter mends a race of the test. One around the code under
// test hides a race of that code.

var locking = regexp.MustCompile(`^sync\.(RW)?Mutex\.R?(Lock|Unlock)$`)

// lockCall returns the call by which a step takes or gives up a mutex, now or later, or nil.
func lockCall(d *program.Decl, n ast.Node) *ast.CallExpr {
	call := program.CallOf(n)
	if later, ok := n.(*ast.DeferStmt); ok {
		call = later.Call
	}
	if call == nil || !locking.MatchString(d.Callee(call).String()) {
		return nil
	}
	return call
}

// locksSubject reports whether a step takes a mutex under which the code under test runs.
func locksSubject(d *program.Decl, n ast.Node) bool {
	lock := lockCall(d, n)
	if lock == nil || !strings.HasSuffix(d.Callee(lock).Name, "Lock") {
		return false
	}
	for call := range astutil.Find[*ast.CallExpr](scopeOf(d, lock)) {
		switch {
		case call.Pos() < n.End():
		case lockCall(d, call) != nil:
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
		return !astutil.Has(lockCall(d, n).Fun, func(e ast.Expr) bool { return d.Field(e) != nil })
	}
	call := program.CallOf(n)
	return call != nil && d.Callee(call).String() == "sync.WaitGroup.Wait" && slices.ContainsFunc(pathTo(d.Node, n), func(loop ast.Node) bool {
		return astpart.IsLoop(loop) && slices.Contains(program.Nodes(astpart.LoopBody(loop).List), n) && (astutil.Contains[*ast.GoStmt](loop) || d.Calls(loop, "sync.WaitGroup.Go"))
	})
}
