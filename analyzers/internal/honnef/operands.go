package honnef

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"golang.org/x/tools/go/types/typeutil"
)

// xs[a:len(xs)]  =>  xs[a:]
func sliceToLen(s *site.Site) {
	high := site.Around[*ast.CallExpr](s)
	e := site.As[*ast.SliceExpr](s.Parent(high))
	s.Shape(!e.Slice3 && s.IsLen(e.High, e.X))
	s.Pure(e.X)
	s.Steady(e.X, s.Beside(high)...)
	s.Expect(site.Span(e.High.Pos(), e.High.End(), ""))
}

// T{A: x.A, B: x.B}  =>  T(x)
func structConversion(s *site.Site) {
	lit := site.Around[*ast.CompositeLit](s)
	fields := site.As[*types.Struct](s.Underlying(lit))
	s.Shape(len(lit.Elts) == fields.NumFields())
	var x ast.Expr
	for i, elt := range lit.Elts {
		name := fields.Field(i).Name()
		if keyed, ok := elt.(*ast.KeyValueExpr); ok {
			name, elt = site.As[*ast.Ident](keyed.Key).Name, keyed.Value
		}
		sel := site.As[*ast.SelectorExpr](elt)
		s.Shape(sel.Sel.Name == name && (x == nil || s.Same(sel.X, x)))
		x = sel.X
	}
	s.Shape(x != nil && types.IdenticalIgnoreTags(s.Underlying(x), fields))
	s.Invariant(lit, x)
	s.Pure(x)
	s.Steady(x, s.Beside(lit)...)
	s.Expect(site.Replace(lit, "%s(%s)", lit.Type, x))
}

// 0 == x  =>  x == 0
func yoda(s *site.Site) {
	test := site.Around[*ast.BinaryExpr](s)
	s.Shape((test.Op == token.EQL || test.Op == token.NEQ) && (s.IsConstant(test.X) || s.Predeclared(test.X, "nil")))
	s.Expect(site.Replace(test, "%s %s %s", test.Y, test.Op, test.X))
}

// x.Embedded.f  =>  x.f
func embeddedSelector(s *site.Site) {
	hop := site.Around[*ast.SelectorExpr](s)
	member := site.As[*ast.SelectorExpr](s.Parent(hop))

	if call, ok := s.Parent(member).(*ast.CallExpr); ok {
		s.Require(typeutil.Callee(s.Info, call) != types.Unsafe.Scope().Lookup("Offsetof"), site.Law, "the offset would be from the start of %s", hop.X)
	}

	// Dropping either of two names in a row may be right, and both wrong.
	embedded := func(e ast.Expr) bool {
		sel, ok := e.(*ast.SelectorExpr)
		if !ok || s.Info.Selections[sel] == nil {
			return false
		}
		field, ok := s.Info.Selections[sel].Obj().(*types.Var)
		return ok && field.Embedded()
	}
	s.Require(!embedded(hop.X) && !embedded(member), site.Names, "%s names two embedded fields in a row", member)

	// One level down, a rival in another build is either the outer type's own
	// member, or makes the selector ambiguous, which does not compile.
	s.Require(len(site.NonNil(s.Info.Selections[hop]).Index()) == 1 && len(site.NonNil(s.Info.Selections[member]).Index()) == 1,
		site.Names, "%s is promoted through further embedded fields", member)
	t := types.Unalias(s.Info.TypeOf(hop.X))
	if p, ok := t.(*types.Pointer); ok {
		t = types.Unalias(p.Elem())
	}
	promoted, path, _ := types.LookupFieldOrMethod(t, true, s.Pass.Pkg, member.Sel.Name)
	s.Shape(embedded(hop) && promoted == s.Info.Selections[member].Obj() && len(path) == 2)
	s.InvariantType(t)
	for field := range site.As[*types.Struct](t.Underlying()).Fields() {
		if field.Embedded() {
			s.InvariantType(field.Type())
		}
	}
	if named, ok := t.(*types.Named); ok {
		s.NoOtherMember(named, member.Sel.Name)
	}
	s.Expect(site.Span(hop.Sel.Pos(), member.Sel.Pos(), ""))
}
