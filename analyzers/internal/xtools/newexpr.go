package xtools

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// ptr(x)  =>  new(x), for func ptr(x T) *T { return &x }
func newExpr(s *site.Site) {
	if decl, ok := site.Around[ast.Decl](s).(*ast.FuncDecl); ok && decl.Name.Pos() == s.Diagnostic.Pos {
		// The helper itself: return &x  =>  return new(x)
		addr := site.As[*ast.UnaryExpr](s.Returned(s.Sole(site.NonNil(decl.Body))))
		s.Shape(addr.Op == token.AND && s.Var(addr.X).Kind() == types.ParamVar)
		s.Expect(site.Replace(addr, "new(%s)", addr.X))
		return
	}
	call := site.Around[*ast.CallExpr](s)
	arg := site.At(call.Args, 0)
	s.Require(site.NonNil(s.Callee(call)).Signature().Recv() == nil, site.Total, "the receiver of %s would no longer be evaluated", call.Fun)
	s.Invariant(call.Fun, arg) // the pointer now takes its type from the argument
	s.Require(types.Identical(s.TypeAlone(arg), site.As[*types.Pointer](s.Underlying(call)).Elem()), site.Law, "new(%s) has another type", arg)
	s.ExpectText(call.Fun.Pos(), call.Fun.End(), "new")
}
