package site

import (
	"go/ast"
	"go/types"
	"slices"
)

// Frameless requires that body not care which stack frame it runs in. The body
// of a range over a function is itself compiled to a function.
func (s *Site) Frameless(body *ast.BlockStmt) {
	helper := false
	for n := range Own(functionBody(function(s.Cursor(body)))) {
		if call, ok := n.(*ast.CallExpr); ok && s.Callee(call) != nil {
			helper = helper || s.Callee(call).Name() == "Helper"
		}
	}
	for n := range Own(body) {
		if call, ok := n.(*ast.CallExpr); ok {
			s.Require(!s.Predeclared(call.Fun, "recover") && !s.CountsFrames(s.Callee(call)), Flow, "%s would run in another stack frame", call)
		}
		if id, ok := n.(*ast.Ident); ok && helper && Is[*types.Var](s.Info.Uses[id]) {
			s.Require(!s.HasType(id, "*testing.T", "*testing.B", "*testing.F", "testing.TB"), Flow,
				"Helper would not cover the loop, so failures would name its line and not the caller's")
		}
	}
}

func functionBody(fn ast.Node) *ast.BlockStmt {
	if lit, ok := fn.(*ast.FuncLit); ok {
		return lit.Body
	}
	return fn.(*ast.FuncDecl).Body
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
	if !ok {
		return false
	}
	for n := range Own(name.Parent().Node()) {
		if call, ok := n.(*ast.CallExpr); ok && s.countsFrames(s.Callee(call), seen) {
			return true
		}
	}
	return false
}
