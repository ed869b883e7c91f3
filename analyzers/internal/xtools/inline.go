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

	id := site.As[*ast.Ident](name)
	switch old := s.Info.Uses[id].(type) {
	case *types.TypeName:
		s.Shape(old.IsAlias())
		if v, ok := s.Info.Defs[id].(*types.Var); ok { // an embedded field is named after its type
			s.Require(lastName(result) == v.Name(), site.Names, "the field %s would be renamed", v.Name())
		}
	case *types.Const:
		// const Old T = New may give an untyped constant a type.
		c, ok := resolve(s, result, old).(*types.Const)
		s.Require(ok && types.Identical(c.Type(), old.Type()) && constant.Compare(c.Val(), token.EQL, old.Val()),
			site.Law, "%s is not known to have the type of %s", result, e)
	default:
		s.Require(false, site.Law, "%s is not known to have the type of %s", result, e)
	}
}

// resolve returns what a name from the definition of old denotes, or nil if the
// driver has not loaded it.
func resolve(s *site.Site, name ast.Expr, old types.Object) types.Object {
	qualified, ok := name.(*ast.SelectorExpr)
	if !ok {
		return s.Lookup(lastName(name), s.Diagnostic.Pos)
	}
	if imported, ok := s.Lookup(lastName(qualified.X), s.Diagnostic.Pos).(*types.PkgName); ok {
		return imported.Imported().Scope().Lookup(qualified.Sel.Name)
	}
	for _, pkg := range append([]*types.Package{old.Pkg()}, old.Pkg().Imports()...) {
		if s.AddsImport(lastName(qualified.X), pkg.Path()) {
			return pkg.Scope().Lookup(qualified.Sel.Name)
		}
	}
	return nil
}

func lastName(e ast.Expr) string {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		return sel.Sel.Name
	}
	return site.As[*ast.Ident](e).Name
}

// old(a, b)  =>  New(a, b), perhaps with more arguments that are names or zeros
func inlinedCall(s *site.Site, call *ast.CallExpr) {
	const unlike = "the result is more than a call with the same arguments"
	old := site.NonNil(s.Callee(call))
	s.Invariant(call.Fun)
	s.Require(!site.Is[*ast.DeferStmt](s.Parent(call)) && !site.Is[*ast.GoStmt](s.Parent(call)), site.Flow, "the new function would be called directly by defer or go")
	result, ok := s.Expect(site.Replace(call, "$new"))["new"].(*ast.CallExpr)
	s.Require(ok && result.Ellipsis.IsValid() == call.Ellipsis.IsValid(), site.Shape, unlike)

	var target types.Object
	if recv := old.Signature().Recv(); recv != nil {
		sel, ok := result.Fun.(*ast.SelectorExpr)
		s.Require(ok && site.Alike(sel.X, site.Receiver(call)), site.Shape, unlike)
		s.Require(len(s.Info.Selections[site.As[*ast.SelectorExpr](ast.Unparen(call.Fun))].Index()) == 1, site.Names, "%s is a promoted method", call.Fun)
		// Of a value receiver, this finds only methods that also get a copy.
		target, _, _ = types.LookupFieldOrMethod(recv.Type(), false, old.Pkg(), sel.Sel.Name)
		s.Require(target != nil, site.Private, "%s works on a copy of its receiver", call.Fun)
	} else {
		s.Require(isName(result.Fun), site.Shape, unlike)
		target = resolve(s, result.Fun, old)
	}

	if fn, ok := target.(*types.Func); ok {
		s.Require(!s.CountsFrames(fn), site.Flow, "%s looks at who calls it", result.Fun)
	}

	// What the old function added was read after all the arguments, and is now
	// read among them. A number might be a count of stack frames.
	var places []int // of the old arguments among the new
	effects := slices.ContainsFunc(call.Args, func(e ast.Expr) bool { return !s.IsPure(e) })
	for i, arg := range result.Args {
		if len(places) < len(call.Args) && site.Alike(arg, call.Args[len(places)]) {
			places = append(places, i)
		} else {
			lit, ok := arg.(*ast.BasicLit)
			s.Require(ok && (lit.Kind != token.INT || lit.Value == "0") || isName(arg) && !effects, site.Shape, unlike)
		}
	}
	s.Require(len(places) == len(call.Args), site.Shape, unlike)
	s.Require(sameConversions(s, call, target, places), site.Law, "%s is not known to take and return the same types as %s", result.Fun, call.Fun)
}

// sameConversions reports whether the arguments and results of call keep their
// types when it calls target instead.
func sameConversions(s *site.Site, call *ast.CallExpr, target types.Object, places []int) bool {
	before := site.As[*types.Signature](s.Info.TypeOf(call.Fun))
	fn, ok := target.(*types.Func)
	switch {
	case s.Callee(call).Pkg().Path() == "io/ioutil":
		return true // package os is not always loaded in full
	case target == types.Universe.Lookup("new"):
		return types.Identical(types.NewPointer(s.TypeAlone(site.At(call.Args, 0))), s.Info.TypeOf(call))
	case !ok || fn.Signature().TypeParams() != nil:
		return false
	}
	after := fn.Signature()
	param := func(sig *types.Signature, i int) types.Type {
		return sig.Params().At(min(i, sig.Params().Len()-1)).Type()
	}
	for i, place := range places {
		if !types.Identical(param(before, i), param(after, place)) {
			return false
		}
	}
	return types.Identical(before.Results(), after.Results()) && before.Variadic() == after.Variadic()
}

// isName reports whether e is x or p.x.
func isName(e ast.Expr) bool {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		e = sel.X
	}
	return site.Is[*ast.Ident](e)
}
