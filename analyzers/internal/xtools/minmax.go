package xtools

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// if a < b { x = a } else { x = b }  =>  x = min(a, b)
//
// x := a; if x > b { x = b }  =>  x := min(a, b)
func minMax(s *site.Site) {
	if decl := site.Around[ast.Decl](s); decl.Pos() == s.Diagnostic.Pos {
		handWrittenMinMax(s, site.As[*ast.FuncDecl](decl))
		return
	}
	stmt := site.Around[*ast.IfStmt](s)
	test := site.As[*ast.BinaryExpr](stmt.Cond)
	x, taken := s.Assignment(s.Sole(stmt.Body), token.ASSIGN)
	s.Shape(stmt.Init == nil && !s.IsConstant(test) && !site.IsBlank(x))
	s.Pure(x, test.X, test.Y)
	for _, e := range []ast.Expr{x, test.X, test.Y} {
		s.Discrete(e)
		s.Require(types.Identical(s.Info.TypeOf(e), s.Info.TypeOf(x)), site.Law, "%s and %s have different types", e, x)
	}
	name, bound, other := extreme(s, test, taken)

	if stmt.Else != nil {
		same, otherwise := s.Assignment(s.Sole(stmt.Else), token.ASSIGN)
		s.Shape(s.Same(same, x) && s.Same(otherwise, other))
		s.Expect(site.Replace(stmt, "%s = "+name+"(%s, %s)", x, test.X, test.Y))
		return
	}

	// The bound is now read before x gets its first value, not after.
	prev := s.Prev(stmt)
	same, first := s.Assignment(prev, token.DEFINE, token.ASSIGN)
	index, indexed := ast.Unparen(x).(*ast.IndexExpr)
	s.Shape(s.Same(same, x) && (!indexed || !site.Is[*types.Map](s.Underlying(index.X))))
	s.SteadyPlace(x, prev)
	s.Require(s.IsPure(first) || s.Same(other, x), site.Pure, "%s would be evaluated once less", first)
	if !s.Same(other, x) {
		s.Shape(s.Same(other, first))
		s.Steady(other, prev)
	}
	if site.Is[*ast.Ident](x) {
		s.Require(s.UsesIn(bound, s.Var(x)) == nil, site.Steady, "the bound reads %s", x)
	}
	s.Steady(bound, prev)
	if !s.IsPrivate(x) || !s.IsPure(first) {
		s.Total(bound) // or it could be seen that the first assignment never happened
	}
	if s.IsConstant(first) && s.IsConstant(bound) {
		s.Require(types.Identical(s.TypeAlone(first), s.TypeAlone(bound)), site.Law, "%s would have another type", x)
	}
	a, b := first, bound
	if other == test.Y {
		a, b = b, a
	}
	s.Expect(site.Span(prev.Pos(), stmt.End(), "%s %s "+name+"(%s, %s)", x, site.As[*ast.AssignStmt](prev).Tok, a, b))
}

// extreme returns the built-in function that yields taken when test holds. It
// also returns the operand of test that taken repeats, and the other one.
func extreme(s *site.Site, test *ast.BinaryExpr, taken ast.Expr) (name string, bound, other ast.Expr) {
	less := test.Op == token.LSS || test.Op == token.LEQ
	s.Shape(less || test.Op == token.GTR || test.Op == token.GEQ)
	bound, other = test.X, test.Y
	if !s.Same(taken, bound) {
		bound, other, less = other, bound, !less
	}
	s.Shape(s.Same(taken, bound))
	if less {
		return "min", bound, other
	}
	return "max", bound, other
}

// func min(a, b T) T { if a < b { return a }; return b }  =>  nothing
func handWrittenMinMax(s *site.Site, decl *ast.FuncDecl) {
	fn := site.As[*types.Func](s.Info.Defs[decl.Name])
	s.Shape(decl.Body != nil && fn.Signature().Results().Len() == 1)
	params, result := fn.Signature().Params(), fn.Signature().Results().At(0).Type()
	stmt := site.As[*ast.IfStmt](site.At(decl.Body.List, 0))
	test := site.As[*ast.BinaryExpr](stmt.Cond)
	otherwise := site.Last(decl.Body.List)
	if stmt.Else != nil {
		otherwise = s.Sole(stmt.Else)
	}
	name, _, other := extreme(s, test, s.Returned(s.Sole(stmt.Body)))
	s.Shape(stmt.Init == nil && len(decl.Body.List) <= 2 && name == fn.Name() && params.Len() == 2)
	s.Shape(s.Same(s.Returned(otherwise), other) && s.Var(test.X) != s.Var(test.Y))
	for _, e := range []ast.Expr{test.X, test.Y} {
		s.Discrete(e)
		s.Shape(s.Var(e).Kind() == types.ParamVar && types.Identical(s.Info.TypeOf(e), result))
	}

	s.NotUsedElsewhere(name)
	for _, use := range s.Uses(fn) {
		// Of constants, or of shifts of them, the built-in function takes its
		// type from the context.
		call := site.As[*ast.CallExpr](use.Parent().Node())
		typed := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !s.IsConstant(arg) && !s.HasUntypedShift(arg) })
		s.Require(typed, site.Law, "%s would become an untyped constant", call)
	}
	s.ExpectText(site.Start(decl), decl.End(), "")
}
