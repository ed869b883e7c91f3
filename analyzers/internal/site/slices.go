package site

import (
	"go/ast"
	"go/types"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// Indexed requires that ranging over e yield every index, in every build. A
// string skips some, and a map has keys instead.
func (s *Site) Indexed(e ast.Expr) {
	t := s.pointee(e).typ.Underlying()
	s.Require(Is[*types.Slice](t) || Is[*types.Array](t), Law, "%s is not plainly a slice or an array", e)
	s.InvariantType(s.Info.TypeOf(e))
	if Is[*ast.Ident](e) {
		s.Invariant(e)
	}
}

// CapacityUnseen requires that the fix's declaration not show how much room a
// slice of type t has to spare, which the fix changes. It would by calling cap,
// or by appending to a slice and keeping both it and the result.
func (s *Site) CapacityUnseen(t types.Type) {
	for call := range astutil.Find[*ast.CallExpr](declaration(s.at).Node()) {
		grows := s.Builtin(call, "append") != nil
		if !grows && s.Builtin(call, "cap") == nil || !types.Identical(s.Underlying(call.Args[0]), t.Underlying()) {
			continue
		}
		slice, parent := ast.Unparen(call.Args[0]), s.Parent(call)
		assign, assigned := parent.(*ast.AssignStmt)
		replaces := assigned && s.Same(assign.Lhs[0], slice) || Is[*ast.ReturnStmt](parent)
		unnamed := Is[*ast.CompositeLit](slice) || Is[*ast.CallExpr](slice)
		s.Require(grows && (replaces || unnamed), Private, "%s may depend on a capacity that would change", call)
	}
}
