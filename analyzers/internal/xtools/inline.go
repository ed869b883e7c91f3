package xtools

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

// A use of a name marked //go:fix inline  =>  its definition
func inlined(s *site.Site) {
	e := site.Around[ast.Expr](s)
	if call, ok := e.(*ast.CallExpr); ok {
		inlinedCall(s, call)
		return
	}
	s.Invariant(e)
	id := lastName(uninstantiated(e))
	if old, ok := s.Info.Uses[id].(*types.Const); ok {
		definitionOf(s, old).expect(s, e, "%s", "")
		return
	}
	s.Shape(site.As[*types.TypeName](s.Info.Uses[id]).IsAlias())
	result := s.Expect(site.Span(e.Pos(), e.End(), "$new"))["new"]
	if v, ok := s.Info.Defs[id].(*types.Var); ok { // an embedded field is named after its type
		s.Require(lastName(result).Name == v.Name(), site.Names, "the field %s would be renamed", v.Name())
	}
}

// uninstantiated returns f of f[T], and otherwise e.
func uninstantiated(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.IndexExpr:
		return e.X
	case *ast.IndexListExpr:
		return e.X
	}
	return e
}

// definitionOf returns the definition of old, which must be fit to take its place.
func definitionOf(s *site.Site, old types.Object) *definition {
	def := new(definition)
	s.Shape(s.Pass.ImportObjectFact(old, def))
	if def.Unfit != nil {
		s.Require(false, def.Unfit.Predicate, "%s", def.Unfit.Reason)
	}
	s.Require(!def.Varies || old.Pkg() == s.Pass.Pkg, site.Build, "%s may differ in another build", old.Name())
	return def
}

// expect requires that use become the definition, put in place of the %s in
// outer, and with rest for a variadic parameter.
func (def *definition) expect(s *site.Site, use ast.Expr, outer, rest string) site.Chosen {
	var texts []any
	for _, text := range def.Texts {
		texts = append(texts, text)
	}
	format := strings.Replace(outer, "%s", strings.Replace(def.Format, "$rest", rest, 1), 1)
	chosen := s.Expect(site.Replace(use, format, texts...))
	for i, name := range def.Names {
		s.Denotes(chosen["n"+strconv.Itoa(i)], name.Path, name.Name)
	}
	return chosen
}

// An argument is one operand of a call that is inlined.
type argument struct {
	ast.Expr
	parameter
	typ  types.Type // that the call converts it to
	hole string
}

// Old(a, b)  =>  New(ctx, a, B(b)), or any other one expression
//
// A call evaluates its arguments once, in order and before all else, and
// converts them. The expression must not be able to tell that it no longer does.
func inlinedCall(s *site.Site, call *ast.CallExpr) {
	def := definitionOf(s, site.NonNil(s.Callee(call)).Origin())
	s.Invariant(call.Fun)
	s.Require(!site.Is[*ast.DeferStmt](s.Parent(call)) && !site.Is[*ast.GoStmt](s.Parent(call)), site.Flow, "the new function would be called directly by defer or go")
	if !def.Call {
		s.StaysEvaluated(call)
	}

	args, rest := argumentsOf(s, call, def)
	if !def.Call && !slices.ContainsFunc(args, func(arg argument) bool { return !s.IsConstant(arg.Expr) }) {
		s.Require(!s.IsNumericOperand(call), site.Law, "%s may become a constant, with which Go computes otherwise", call)
	}
	outer := "%s"
	if def.Converts && !site.Is[*ast.ExprStmt](s.Parent(call)) {
		outer = "$result(%s)"
	}
	chosen := def.expect(s, call, outer, rest)
	if result := chosen["result"]; result != nil {
		s.Spells(result, s.Info.TypeOf(call), call.Pos())
	}
	for i, t := range slices.Collect(s.Info.Instances[lastName(uninstantiated(ast.Unparen(call.Fun)))].TypeArgs.Types()) {
		if spelt := chosen["t"+strconv.Itoa(i)]; spelt != nil {
			s.Spells(spelt, t, call.Pos())
		}
	}
	for _, arg := range args {
		arg.keepsType(s, chosen[arg.hole])
	}
	keepsEvaluation(s, call, def, args)
}

// argumentsOf returns the receiver, if any, and the arguments of call. It also
// returns the holes that take the place of a variadic parameter.
func argumentsOf(s *site.Site, call *ast.CallExpr, def *definition) (args []argument, rest string) {
	params := def.Params
	add := func(e ast.Expr, p parameter, t types.Type) {
		args = append(args, argument{e, p, t, "p" + strconv.Itoa(len(args))})
	}
	if recv := s.Callee(call).Signature().Recv(); recv != nil {
		sel := site.NonNil(s.Info.Selections[site.As[*ast.SelectorExpr](ast.Unparen(call.Fun))])
		s.Shape(sel.Kind() == types.MethodVal)
		s.Require(len(sel.Index()) == 1, site.Names, "%s is a promoted method", call.Fun)
		add(site.Receiver(call), params[0], site.As[*types.Signature](sel.Obj().Type()).Recv().Type())
		params = params[1:]
	}
	sig := site.As[*types.Signature](s.Info.TypeOf(call.Fun))
	for i, e := range call.Args {
		s.Shape(!site.Is[*types.Tuple](s.Info.TypeOf(e)))
		add(e, params[min(i, len(params)-1)], argumentType(sig, i, call.Ellipsis.IsValid()))
		if sig.Variadic() && i >= len(params)-1 {
			rest += ", $" + site.Last(args).hole
		}
	}
	if call.Ellipsis.IsValid() {
		rest += "..."
	}
	return args, strings.TrimPrefix(rest, ", ")
}

// keepsType requires that written, which stands for the parameter unless that is
// unused, be the argument as the call converted it.
func (arg argument) keepsType(s *site.Site, written ast.Expr) {
	if written == nil {
		return
	}
	own := s.TypeAlone(arg.Expr)
	if site.Alike(written, arg.Expr) {
		if arg.Passed {
			return
		}
		s.Invariant(arg.Expr)
		// Constants alone are computed exactly, and take their type from the context.
		untyped := s.IsConstant(arg.Expr) && arg.Computed || s.HasUntypedShift(arg.Expr)
		// x.f follows a pointer, or takes an address, by itself.
		implied := arg.Selected && (types.Identical(types.NewPointer(own), arg.typ) || types.Identical(own, types.NewPointer(arg.typ)))
		s.Require(types.Identical(own, arg.typ) && !untyped || implied, site.Law, "%s would no longer be converted", arg.Expr)
		return
	}
	switch written := written.(type) {
	case *ast.CallExpr: // T(x)
		s.Shape(len(written.Args) == 1 && site.Alike(written.Args[0], arg.Expr))
		s.Spells(written.Fun, arg.typ, arg.Pos())
	case *ast.UnaryExpr: // the receiver &x
		s.Shape(written.Op == token.AND && site.Alike(written.X, arg.Expr) && types.Identical(types.NewPointer(own), arg.typ))
	default: // the receiver *p
		s.Shape(site.Alike(site.As[*ast.StarExpr](written).X, arg.Expr) && types.Identical(own, types.NewPointer(arg.typ)))
	}
}

// keepsEvaluation requires that the arguments have the values and the effects
// that they had.
func keepsEvaluation(s *site.Site, call *ast.CallExpr, def *definition, args []argument) {
	args = slices.DeleteFunc(slices.Clone(args), func(arg argument) bool { return s.IsConstant(arg.Expr) })
	if def.Plain && inOrder(args) {
		return
	}
	for _, arg := range args {
		s.Pure(arg.Expr)
		makes := astutil.Contains[*ast.CompositeLit](arg.Expr) || astutil.Contains[*ast.FuncLit](arg.Expr) || astutil.Contains[*ast.CallExpr](arg.Expr)
		s.Require(len(arg.Places) < 2 || !makes, site.Pure, "%s would be evaluated twice", arg.Expr)
		if def.Flat && arg.Places != nil {
			continue
		}
		s.Total(arg.Expr)
		for id := range astutil.Find[*ast.Ident](arg.Expr) {
			// Variables are initialised in the order of what they name, through functions too.
			v, ok := s.Info.Uses[id].(*types.Var)
			orders := ok && v.Parent() == s.Pass.Pkg.Scope() || site.Is[*types.Func](s.Info.Uses[id]) && s.Info.Uses[id].Pkg() == s.Pass.Pkg
			s.Require(arg.Places != nil || !orders, site.Steady, "without the mention of %s, variables may be initialised in another order", id)
		}
		s.Require(!types.Identical(s.Info.TypeOf(arg.Expr), types.NewPointer(arg.typ)), site.Steady, "*%s would be read at another time", arg.Expr)
		if arg.Places != nil {
			s.Steady(arg.Expr, call)
		}
	}
	// A call fixed when its operands were read, among the statement's other calls.
	if !def.Call || !def.Flat {
		s.PureBeside(call, call.Fun)
	}
}

// inOrder reports whether each argument is used once, after the one before it.
func inOrder(args []argument) bool {
	once := !slices.ContainsFunc(args, func(arg argument) bool { return len(arg.Places) != 1 })
	return once && slices.IsSortedFunc(args, func(a, b argument) int { return a.Places[0] - b.Places[0] })
}
