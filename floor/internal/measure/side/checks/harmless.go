package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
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
	if s, ok := n.(*ast.AssignStmt); ok && s.Tok == token.DEFINE && len(s.Lhs) == 1 { // a message, put together beforehand
		local := d.Local(s.Lhs[0])
		return local != nil && local.Type() == types.Typ[types.String] && !astutil.Has(s, d.CallsSubject) && d.OnlyObserves(s) && d.Package.IsLabel(local)
	}
	return astutil.Is[*ast.EmptyStmt](n) || hasRole(d, n, program.Log) && d.OnlyObserves(n)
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
	if !ok || guard.Else != nil || guard.Init != nil && astutil.Has(guard.Init, d.CallsSubject) {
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
	a := c.After
	if kind, _ := c.leak(n, ctx.atEnd || isSubtest(a, n)); kind != "" {
		return false
	}
	assignsOld := func(matters func(local types.Object) bool) bool {
		return slices.ContainsFunc(a.Assigned(n), func(target ast.Expr) bool {
			local := a.Local(a.Root(target))
			return c.same[local] != nil && matters(local)
		})
	}
	if isSubtest(a, n) || hasRole(a, n, program.Skip) && !onlySkips(a, n) { // or a new pending spec
		return ctx.atEnd || !assignsOld(func(types.Object) bool { return true })
	}
	switch {
	case a.Calls(n, ".recover"):
		return false
	case ctx.failing:
		return true
	case c.skips(n, ctx.atEnd):
		return false
	case !ctx.atEnd:
		return a.OnlyObserves(n)
	}
	// Clean-ups and parallel subtests of the old test run later than its end,
	// and Ginkgo's set-up applies to the specs before it.
	if call := program.CallOf(n); call != nil && setup.MatchString(a.Callee(call).Base()) {
		return false
	}
	return !assignsOld(func(local types.Object) bool { return c.readLater(local, n) })
}

// readLater reports whether a closure, or the next turn of a loop, may read a
// local after the statement n.
func (c *comparison) readLater(local types.Object, n ast.Node) bool {
	return astutil.Has(c.After.Node, func(outer ast.Node) bool {
		switch outer.(type) {
		case *ast.FuncLit:
			return outer.End() <= n.Pos() && c.After.Uses(outer, local)
		case *ast.RangeStmt, *ast.ForStmt:
			return local.Pos() < outer.Pos() && outer.Pos() < n.Pos() && n.End() < outer.End()
		}
		return false
	})
}

// skips reports whether a new statement can keep later ones from running. At
// the end of a test there are none, but a skip still changes its outcome.
func (c *comparison) skips(n ast.Node, atEnd bool) bool {
	found := astutil.HasOutside(n, astutil.IsFuncLit, func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.ReturnStmt:
			return !atEnd || c.inLoop(n)
		case *ast.BranchStmt:
			return !astutil.Is[*ast.RangeStmt](n) && (!atEnd || inner.Tok != token.CONTINUE) || inner.Label != nil
		case *ast.CallExpr:
			helper := c.After.Helper(inner)
			return c.After.Role(inner) == program.Skip || c.After.Callee(inner).String() == "runtime.Goexit" ||
				helper != nil && helper.Does(helper.Node, program.Skip) > 0
		}
		return false
	})
	// Leaving after a failure takes nothing from the test.
	if guard, ok := n.(*ast.IfStmt); ok && found && guard.Else == nil && len(guard.Body.List) > 0 {
		return !fails(c.After, guard.Body.List[0])
	}
	return found
}

// inLoop reports whether the innermost function around n has a loop around it.
func (c *comparison) inLoop(n ast.Node) (in bool) {
	for outer := range ast.Preorder(c.After.Node) {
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
