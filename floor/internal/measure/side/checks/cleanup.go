package checks

import (
	"go/ast"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// isCleanup reports whether a step only says what to do once the test is over.
func (c *comparison) isCleanup(d *program.Decl, x *item) bool {
	if x.cleanup == nil {
		x.cleanup = new(c.onlyCleansUp(d, x))
	}
	return *x.cleanup
}

func (c *comparison) onlyCleansUp(d *program.Decl, x *item) bool {
	call := program.CallOf(x.node)
	later := astutil.Is[*ast.DeferStmt](x.node) && (x.ctx.inTest || !x.ctx.fake && closesOwn(d, x.node.(*ast.DeferStmt))) || call != nil && d.Idiom(call) == "testing.Cleanup"
	if guard, ok := x.node.(*ast.IfStmt); ok && !hasElse(guard) && len(guard.Body.List) == 1 && d.Computes(guard.Cond) {
		return c.isCleanup(d, &item{node: guard.Body.List[0], ctx: x.ctx})
	}
	return later && d.Does(x.node, program.Skip) == 0 && failsUnread(d, x.node) == 0 && !d.Calls(x.node, ".recover", "os.Exit") &&
		!astutil.Has(x.node, func(s ast.Stmt) bool {
			return slices.ContainsFunc(normal.Claims(d.File, s), func(claim normal.Claim) bool { return !isErrorCheck(d, claim) })
		})
}

// closesOwn reports whether a helper or a closure that makes its own assertions defers putting away a local, of which it hands nothing out.
// Code under test may do more as it closes, such as write a file, so no assertion may come after that closure.
func closesOwn(d *program.Decl, later *ast.DeferStmt) bool {
	signature, body := d.Body()
	for _, outer := range pathTo(d.Node, later) {
		if closure, ok := outer.(*ast.FuncLit); ok {
			signature, body = closure.Type, closure.Body
		}
	}
	isOfOthers := func(call *ast.CallExpr) bool {
		local := d.Local(d.Root(call.Fun))
		return !astutil.IsFuncLit(call.Fun) && (local == nil || local.Pos() < body.Pos() || !astutil.Is[*ast.SelectorExpr](call.Fun))
	}
	if astutil.Has(later, d.CallsSubject) && astutil.Has(d.Node, func(s ast.Stmt) bool { return s.Pos() > body.End() && d.Asserts(s) > 0 }) {
		return false
	}
	return tidies(d, later) && !astutil.Has(later, isOfOthers) && signature.Results == nil && len(d.Assigned(body))+len(d.Assigned(later)) == 0 && d.Asserts(body) > 0
}

var tidying = regexp.MustCompile(`^(Cleanup|Close\w*|Remove(All)?|Stop|Shutdown|Setenv|Unsetenv|Chdir|Rollback|Kill|Release)$`)

// tidies reports whether all that a clean-up does is put things away, so that the test
// loses nothing with it.
func tidies(d *program.Decl, n ast.Node) bool {
	return !astutil.Has(n, func(call *ast.CallExpr) bool {
		isClosure := astutil.IsFuncLit(call.Fun) || d.Local(call.Fun) != nil
		return !isClosure && !d.IsPure(call) && d.Role(call) != program.Log && !tidying.MatchString(d.Callee(call).Base())
	})
}

// cleansUpForOthers reports whether the clean-up of a subtest works on what its parent has made for all of them.
func (c *comparison) cleansUpForOthers(n ast.Node) bool {
	a := c.After
	var subtest ast.Node
	for _, outer := range pathTo(a.Node, n) {
		if astutil.IsFuncLit(outer) {
			subtest = outer
		}
	}
	return subtest != nil && astutil.Has(n, func(call *ast.CallExpr) bool {
		return tidying.MatchString(a.Callee(call).Base()) && a.Idiom(call) != "testing.Cleanup" && astutil.Has(call, func(id *ast.Ident) bool {
			return declaredEarlier(a, a.Local(id), subtest) && c.same[a.Local(id)] != nil && isMutable(a, id) && len(a.Definitions(a.Local(id))) == 1
		})
	})
}

// runsBeforeCheck reports whether a new clean-up works on a local at which an old one, that runs after it, has yet to look.
func (c *comparison) runsBeforeCheck(n ast.Node) bool {
	a := c.After
	return astutil.Has(a.Node, func(old ast.Stmt) bool {
		call := program.CallOf(old)
		isLater := astutil.Is[*ast.DeferStmt](old) && old.End() <= n.Pos() && astutil.Is[*ast.DeferStmt](n) ||
			call != nil && old != n && a.Idiom(call) == "testing.Cleanup" && (old.End() <= n.Pos() || astutil.Is[*ast.DeferStmt](n))
		return isLater && astutil.Has(old, func(s ast.Stmt) bool {
			return slices.ContainsFunc(normal.Claims(a.File, s), func(claim normal.Claim) bool {
				return !isErrorCheck(a, claim) && astutil.Has(n, func(id *ast.Ident) bool { return c.isShared(id) && a.Uses(old, a.Local(id)) })
			})
		})
	})
}
