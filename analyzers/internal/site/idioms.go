package site

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// CountsUp returns the index and the bound of for i := 0; i < n; i++, whose
// body must leave the index alone.
func (s *Site) CountsUp(loop *ast.ForStmt) (index *ast.Ident, limit ast.Expr) {
	lhs, from := s.Assignment(loop.Init, token.DEFINE, token.ASSIGN)
	s.IsInt(from, 0)
	test := As[*ast.BinaryExpr](loop.Cond)
	s.Shape(test.Op == token.LSS && s.Same(test.X, lhs))
	if inc, ok := loop.Post.(*ast.IncDecStmt); ok {
		s.Shape(inc.Tok == token.INC && s.Same(inc.X, lhs))
	} else {
		stepped, step := s.Assignment(loop.Post, token.ADD_ASSIGN)
		s.Shape(s.Same(stepped, lhs))
		s.IsInt(step, 1)
	}
	s.OnlyReadIn(lhs, loop.Body)
	return As[*ast.Ident](lhs), test.Y
}

// Counter returns the index, the bound and the body of a loop that declares its
// index, and either ranges over the bound or else [Site.CountsUp] to it.
func (s *Site) Counter(loop ast.Stmt) (index, limit ast.Expr, body *ast.BlockStmt) {
	if ranging, ok := loop.(*ast.RangeStmt); ok {
		s.Shape(ranging.Tok == token.DEFINE)
		return ranging.Key, ranging.X, ranging.Body
	}
	counting := As[*ast.ForStmt](loop)
	s.Shape(As[*ast.AssignStmt](counting.Init).Tok == token.DEFINE)
	index, limit = s.CountsUp(counting)
	return index, limit, counting.Body
}

// IsElement reports whether e is slice[index].
func (s *Site) IsElement(e, slice, index ast.Expr) bool {
	elem, ok := e.(*ast.IndexExpr)
	return ok && s.Same(elem.X, slice) && s.Same(elem.Index, index)
}

// OnlyReadIn requires that body neither assign nor point to the variable.
func (s *Site) OnlyReadIn(variable ast.Expr, body ast.Node) {
	for _, use := range s.UsesIn(body, s.Var(variable)) {
		s.OnlyRead(use)
	}
}

// Sign returns the operator that turns a condition into one boolean literal if it
// holds and the opposite if not.
func (s *Site) Sign(ifSo, ifNot ast.Expr) string {
	if s.Predeclared(ifSo, "true") && s.Predeclared(ifNot, "false") {
		return ""
	}
	s.Shape(s.Predeclared(ifSo, "false") && s.Predeclared(ifNot, "true"))
	return "!"
}

// Indexed requires that ranging over e yield every index, in every build. A
// string skips some, and a map has keys instead.
func (s *Site) Indexed(e ast.Expr) {
	t := s.pointee(e).typ.Underlying()
	s.Require(Is[*types.Slice](t) || Is[*types.Array](t), Law, "%s is not plainly a slice or an array", e)
	s.Invariant(e)
}

// CapacityUnseen requires that the fix's declaration not show how much room a
// slice of type t has to spare, which the fix changes. It would by calling cap,
// or by appending to a slice and keeping both it and the result.
func (s *Site) CapacityUnseen(t types.Type) {
	decl := declaration(s.at)
	calls := s.capacities.get(decl, func() []*ast.CallExpr { return astutil.Filter(decl.Node(), s.showsCapacity) })
	for _, call := range calls {
		s.Require(!types.Identical(s.Underlying(call.Args[0]), t.Underlying()), Private, "%s may depend on a capacity that would change", call)
	}
}

func (s *Site) showsCapacity(call *ast.CallExpr) bool {
	if s.Builtin(call, "append") == nil {
		return s.Builtin(call, "cap") != nil
	}
	slice, parent := ast.Unparen(call.Args[0]), s.Parent(call)
	assign, assigned := parent.(*ast.AssignStmt)
	replaces := assigned && s.Same(assign.Lhs[0], slice) || Is[*ast.ReturnStmt](parent)
	unnamed := Is[*ast.CompositeLit](slice) || Is[*ast.CallExpr](slice)
	return !replaces && !unnamed
}
