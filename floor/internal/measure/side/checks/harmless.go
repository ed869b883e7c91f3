package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

func hasRole(d *program.Decl, n ast.Node, role program.Role) bool {
	call := program.CallOf(n)
	return call != nil && d.Role(call) == role
}

func isSubtest(d *program.Decl, n ast.Node) bool { return hasRole(d, n, program.Subtest) }
func fails(d *program.Decl, n ast.Node) bool     { return hasRole(d, n, program.Fail) }

// idle reports whether a statement only logs.
func idle(d *program.Decl, n ast.Node) bool {
	_, empty := n.(*ast.EmptyStmt)
	if s, ok := n.(*ast.AssignStmt); ok && s.Tok == token.DEFINE && len(s.Lhs) == 1 { // a message, put together beforehand
		local := d.Local(s.Lhs[0])
		return local != nil && local.Type() == types.Typ[types.String] && !program.Has(s, d.CallsSubject) && d.OnlyObserves(s) && d.Package.IsLabel(local)
	}
	return empty || hasRole(d, n, program.Log) && d.OnlyObserves(n)
}

// onlySkips reports whether all that a statement can do is skip the test.
func onlySkips(d *program.Decl, n ast.Node) bool {
	if call := program.CallOf(n); call != nil {
		if helper := d.Helper(call); helper != nil && helper != d && helper.Func != nil && helper.Func.Body != nil && d.Does(call, program.Skip) > 0 {
			return helper.Asserts(helper.Node) == 0 && !slices.ContainsFunc(helper.Func.Body.List, func(s ast.Stmt) bool {
				return !idle(helper, s) && (program.CallOf(s) != nil && !hasRole(helper, s, program.Skip) || program.CallOf(s) == nil && helper.Does(s, program.Skip) == 0)
			})
		}
		return d.Role(call) == program.Skip && strings.HasPrefix(d.Callee(call).Base(), "Skip")
	}
	guard, ok := n.(*ast.IfStmt)
	if !ok || guard.Else != nil || guard.Init != nil && program.Has(guard.Init, d.CallsSubject) {
		return false
	}
	for _, s := range guard.Body.List {
		ret, returns := s.(*ast.ReturnStmt)
		branch, branches := s.(*ast.BranchStmt)
		if onlySkips(d, s) || returns && len(ret.Results) == 0 && d.IsTest() || branches && branch.Tok == token.CONTINUE {
			return true
		} else if !idle(d, s) {
			return false
		}
	}
	return false
}

// harmless reports whether a new statement cannot affect the existing checks.
func (c *comparison) harmless(n ast.Node, ctx context) bool {
	a := c.after
	if kind, _ := c.leak(n, ctx.atEnd || isSubtest(a, n)); kind != "" {
		return false
	}
	if isSubtest(a, n) || hasRole(a, n, program.Skip) && !onlySkips(a, n) { // or a new pending spec
		for target := range a.Assigned(n) {
			if c.same[a.Local(a.Root(target))] != nil && !ctx.atEnd {
				return false
			}
		}
		return true
	}
	if ctx.failing {
		return !a.Calls(n, ".recover")
	}
	if c.skips(n, ctx.atEnd) || a.Calls(n, ".recover") {
		return false
	}
	if !ctx.atEnd {
		return a.OnlyObserves(n)
	}
	// Clean-ups and parallel subtests of the old test run later than its end,
	// and Ginkgo's set-up applies to the specs before it.
	if call := program.CallOf(n); call != nil && setup.MatchString(a.Callee(call).Base()) {
		return false
	}
	for target := range a.Assigned(n) {
		if local := a.Local(a.Root(target)); c.same[local] != nil && c.readLater(local, n) {
			return false
		}
	}
	return true
}

// readLater reports whether a closure, or the next turn of a loop, may read a
// local after the statement n.
func (c *comparison) readLater(local types.Object, n ast.Node) bool {
	return program.Has(c.after.Node, func(outer ast.Node) bool {
		switch outer.(type) {
		case *ast.FuncLit:
			return outer.End() <= n.Pos() && c.after.Uses(outer, local)
		case *ast.RangeStmt, *ast.ForStmt:
			return local.Pos() < outer.Pos() && outer.Pos() < n.Pos() && n.End() < outer.End()
		}
		return false
	})
}

// skips reports whether a new statement can keep later ones from running. At
// the end of a test there are none, but a skip still changes its outcome.
func (c *comparison) skips(n ast.Node, atEnd bool) (found bool) {
	ast.Inspect(n, func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt:
			found = found || !atEnd || c.inLoop(n)
		case *ast.BranchStmt:
			_, own := n.(*ast.RangeStmt)
			found = found || !own && (!atEnd || inner.Tok != token.CONTINUE) || inner.Label != nil
		case *ast.CallExpr:
			helper := c.after.Helper(inner)
			found = found || c.after.Role(inner) == program.Skip || c.after.Callee(inner).String() == "runtime.Goexit" ||
				helper != nil && helper.Does(helper.Node, program.Skip) > 0
		}
		return !found
	})
	// Leaving after a failure takes nothing from the test.
	if guard, ok := n.(*ast.IfStmt); ok && found && guard.Else == nil && len(guard.Body.List) > 0 {
		return !fails(c.after, guard.Body.List[0])
	}
	return found
}

// inLoop reports whether the innermost function around n has a loop around it.
func (c *comparison) inLoop(n ast.Node) (in bool) {
	for outer := range ast.Preorder(c.after.Node) {
		if outer.Pos() < n.Pos() && n.End() < outer.End() {
			switch outer.(type) {
			case *ast.FuncLit:
				in = false
			case *ast.RangeStmt, *ast.ForStmt:
				in = true
			}
		}
	}
	return in
}
