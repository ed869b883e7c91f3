package site

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// Frameless requires that body not care which stack frame it runs in. The body
// of a range over a function is itself compiled to a function.
func (s *Site) Frameless(body *ast.BlockStmt) {
	helper := astutil.HasOutside(function(s.Cursor(body)), astutil.IsFuncLit, func(call *ast.CallExpr) bool {
		return s.Callee(call) != nil && s.Callee(call).Name() == "Helper"
	})
	for n := range Own[ast.Expr](body) {
		if call, ok := n.(*ast.CallExpr); ok {
			s.Require(!s.Predeclared(call.Fun, "recover") && !s.CountsFrames(s.Callee(call)), Flow, "%s would run in another stack frame", call)
		}
		if id, ok := n.(*ast.Ident); ok && helper && Is[*types.Var](s.Info.Uses[id]) {
			s.Require(!s.HasType(id, "*testing.T", "*testing.B", "*testing.F", "testing.TB"), Flow,
				"Helper would not cover the loop, so failures would name its line and not the caller's")
		}
	}
}

// CountsFrames reports whether fn, which may be nil, is known to look at who
// called it. It follows calls within the package only.
func (s *Site) CountsFrames(fn *types.Func) bool { return s.countsFrames(fn, map[*types.Func]bool{}) }

var frameCounters = []string{"runtime.Caller", "runtime.Callers", "log.Output", "(*log.Logger).Output"}

func (s *Site) countsFrames(fn *types.Func, seen map[*types.Func]bool) bool {
	if fn == nil || seen[fn] {
		return false
	}
	seen[fn] = true
	if fn.Pkg() != s.Pass.Pkg {
		return slices.Contains(frameCounters, fn.FullName())
	}
	name, ok := s.root().FindByPos(fn.Pos(), fn.Pos()+1)
	return ok && astutil.HasOutside(name.Parent().Node(), astutil.IsFuncLit, func(call *ast.CallExpr) bool {
		return s.countsFrames(s.Callee(call), seen)
	})
}
