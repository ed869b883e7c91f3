package xtools

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// ptr(x)  =>  new(x), for func ptr(x T) *T { return &x }
func newExpr(s *site.Site) {
	if decl, ok := site.Around[ast.Decl](s).(*ast.FuncDecl); ok && decl.Name.Pos() == s.Diagnostic.Pos {
		// The helper itself: return &x  =>  return new(x)
		addr := s.Sole(decl.Body).(*ast.ReturnStmt).Results[0].(*ast.UnaryExpr)
		s.Shape(addr.Op == token.AND && s.Var(addr.X).Kind() == types.ParamVar)
		s.Expect(site.Replace(addr, "new(%s)", addr.X))
		return
	}
	call := site.Around[*ast.CallExpr](s)
	arg := call.Args[0]
	s.Require(s.Callee(call).Signature().Recv() == nil, site.Total, "the receiver of %s would no longer be evaluated", call.Fun)
	s.Invariant(call.Fun, arg) // the pointer now takes its type from the argument
	s.Require(types.Identical(s.TypeAlone(arg), s.Underlying(call).(*types.Pointer).Elem()), site.Law, "new(%s) has another type", arg)
	s.ExpectText(call.Fun.Pos(), call.Fun.End(), "new")
}

// A use of a name marked //go:fix inline  =>  its definition
//
// The definition is not at hand, so the result is what must look plain.
func inlined(s *site.Site) {
	e := site.Around[ast.Expr](s)
	if call, ok := e.(*ast.CallExpr); ok {
		inlinedCall(s, call)
		return
	}
	name := e
	switch generic := e.(type) {
	case *ast.IndexExpr:
		name = generic.X
	case *ast.IndexListExpr:
		name = generic.X
	}
	if qualified, ok := name.(*ast.SelectorExpr); ok {
		name = qualified.Sel
	}
	s.Invariant(e)
	result := s.Expect(site.Span(e.Pos(), e.End(), "$new"))["new"]

	switch old := s.Info.Uses[name.(*ast.Ident)].(type) {
	case *types.TypeName:
		s.Shape(old.IsAlias())
		if v, ok := s.Info.Defs[name.(*ast.Ident)].(*types.Var); ok { // an embedded field is named after its type
			s.Require(lastName(result) == v.Name(), site.Names, "the field %s would be renamed", v.Name())
		}
	default:
		// const Old T = New may give an untyped constant a type.
		equal := func(pkg *types.Package) bool {
			c, ok := pkg.Scope().Lookup(lastName(result)).(*types.Const)
			return ok && types.Identical(c.Type(), old.Type()) && constant.Compare(c.Val(), token.EQL, old.(*types.Const).Val())
		}
		homes := []*types.Package{old.Pkg()}
		if qualified, ok := result.(*ast.SelectorExpr); ok {
			homes = slices.DeleteFunc(slices.Concat(homes, old.Pkg().Imports()), func(pkg *types.Package) bool {
				return pkg.Name() != lastName(qualified.X)
			})
		}
		s.Require(len(homes) == 1 && equal(homes[0]), site.Law, "%s is not known to have the type of %s", result, e)
	}
}

func lastName(e ast.Expr) string {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		return sel.Sel.Name
	}
	return e.(*ast.Ident).Name
}

// old(a, b)  =>  New(a, b), perhaps with literals and names among the arguments
func inlinedCall(s *site.Site, call *ast.CallExpr) {
	s.Invariant(call.Fun)
	s.Require(!site.Is[*ast.DeferStmt](s.Parent(call)) && !site.Is[*ast.GoStmt](s.Parent(call)), site.Flow, "the function would be looked up before it is called")
	const unlike = "the result is more than a call with the same arguments"
	result, ok := s.Expect(site.Replace(call, "$new"))["new"].(*ast.CallExpr)
	s.Require(ok && result.Ellipsis.IsValid() == call.Ellipsis.IsValid(), site.Shape, unlike)

	pending := call.Args
	if s.Callee(call).Signature().Recv() != nil {
		sel, ok := result.Fun.(*ast.SelectorExpr)
		s.Require(ok && site.Alike(sel.X, site.Receiver(call)), site.Shape, unlike)
		// Each method of a named type is found the same way; a promoted one may not be.
		s.Require(len(s.Info.Selections[ast.Unparen(call.Fun).(*ast.SelectorExpr)].Index()) == 1, site.Names, "%s is a promoted method", call.Fun)
		s.Require(site.Is[*types.Pointer](s.Callee(call).Signature().Recv().Type()), site.Private, "%s worked on a copy of its receiver", call.Fun)
	} else {
		s.Require(isName(result.Fun), site.Shape, unlike)
	}
	effects := slices.ContainsFunc(call.Args, func(e ast.Expr) bool { return !s.IsPure(e) })
	for _, arg := range result.Args {
		if len(pending) > 0 && site.Alike(arg, pending[0]) {
			pending = pending[1:]
		} else { // it was read after all the arguments, and is now read among them
			s.Require(site.Is[*ast.BasicLit](arg) || isName(arg) && !effects, site.Shape, unlike)
		}
	}
	s.Require(len(pending) == 0, site.Shape, unlike)
	for _, arg := range call.Args {
		// A constant was converted to the old parameter's type, which the new one need not share.
		// Those of io/ioutil all do.
		if s.IsConstant(arg) && !types.Identical(s.TypeAlone(arg), s.Info.TypeOf(arg)) {
			s.Require(s.Callee(call).Pkg().Path() == "io/ioutil", site.Law, "%s may get another type", arg)
		}
	}
}

// isName reports whether e is x or p.x.
func isName(e ast.Expr) bool {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		e = sel.X
	}
	return site.Is[*ast.Ident](e)
}
