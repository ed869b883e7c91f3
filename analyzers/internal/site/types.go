package site

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// Underlying returns the underlying type of e, which for a type parameter is
// its constraint.
func (s *Site) Underlying(e ast.Expr) types.Type { return s.Info.TypeOf(e).Underlying() }

// IsConstant reports whether e is a constant expression.
func (s *Site) IsConstant(e ast.Expr) bool { return s.Info.Types[e].Value != nil }

// HasUntypedShift reports whether e shifts a constant, as in 1<<n, which takes its type from the context.
func (s *Site) HasUntypedShift(e ast.Expr) bool {
	return astutil.Has(e, func(shift *ast.BinaryExpr) bool {
		return (shift.Op == token.SHL || shift.Op == token.SHR) && s.IsConstant(shift.X)
	})
}

// IsNumericOperand reports whether e is a number that an operator computes with.
func (s *Site) IsNumericOperand(e ast.Expr) bool {
	outer, _ := s.Parent(e).(ast.Expr)
	return isNumeric(s.Info.TypeOf(e)) && (Is[*ast.BinaryExpr](outer) || Is[*ast.UnaryExpr](outer)) && isNumeric(s.Info.TypeOf(outer))
}

func isNumeric(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsNumeric != 0
}

// TypeAlone returns the type that e has with no context to convert it, as on
// the right of :=.
func (s *Site) TypeAlone(e ast.Expr) types.Type {
	t := s.Info.TypeOf(e)
	if !Is[*types.Basic](t.Underlying()) && !Is[*types.TypeParam](t) {
		return t // only values of basic types can be untyped, nil apart
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	s.Shape(!astutil.Contains[*ast.FuncType](e)) // CheckExpr would add to scopes that other analyzers are reading
	s.Shape(types.CheckExpr(s.Pass.Fset, s.Pass.Pkg, e.Pos(), e, info) == nil)
	return types.Default(info.TypeOf(e))
}

// Discrete requires that e be an integer or a string in every build. Those are
// totally ordered, and equal ones cannot be told apart: not so NaN and -0.
func (s *Site) Discrete(e ast.Expr) {
	s.Require(IsDiscrete(s.Info.TypeOf(e)), Law, "%s is not plainly an integer or a string", e)
	if !s.IsConstant(e) {
		s.Invariant(e)
	}
}

// IsDiscrete reports whether t is an integer or string type.
func IsDiscrete(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&(types.IsInteger|types.IsString) != 0
}

// HasType reports whether the type of e is one of those named, as in
// "*bytes.Buffer". A type that merely embeds one may override its methods.
func (s *Site) HasType(e ast.Expr, names ...string) bool {
	t, prefix := types.Unalias(s.Info.TypeOf(e)), ""
	if p, ok := t.(*types.Pointer); ok {
		t, prefix = types.Unalias(p.Elem()), "*"
	}
	return slices.Contains(names, prefix+types.TypeString(t, nil))
}

// IsExactly reports whether e [Site.HasType], which must then hold in every build.
func (s *Site) IsExactly(e ast.Expr, names ...string) bool {
	if !s.HasType(e, names...) {
		return false
	}
	s.Invariant(e)
	return true
}

// Callee returns the function or method that call names, or nil.
func (s *Site) Callee(call *ast.CallExpr) *types.Func {
	fn, _ := typeutil.Callee(s.Info, call).(*types.Func)
	return fn
}

// Call returns e, which must be a call of one of the functions named, as in
// "strings.Index" or "(time.Time).Sub".
func (s *Site) Call(e ast.Node, names ...string) *ast.CallExpr {
	call := As[*ast.CallExpr](ast.Unparen(As[ast.Expr](e)))
	s.Shape(s.IsCall(call, names...))
	return call
}

// IsCall reports whether n is a call of one of the functions named.
func (s *Site) IsCall(n ast.Node, names ...string) bool {
	call, ok := n.(*ast.CallExpr)
	return ok && s.Callee(call) != nil && slices.Contains(names, s.Callee(call).FullName())
}

// isMethodCall reports whether call is x.m(...) for a value x and its method m.
func (s *Site) isMethodCall(call *ast.CallExpr) bool {
	fun, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	sel := s.Info.Selections[fun]
	return sel != nil && sel.Kind() == types.MethodVal
}

// Builtin returns e if it is a call of the built-in function, or else nil.
func (s *Site) Builtin(e ast.Expr, name string) *ast.CallExpr {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok && s.Predeclared(call.Fun, name) {
		return call
	}
	return nil
}

// IsLen reports whether e is len(of).
func (s *Site) IsLen(e, of ast.Expr) bool {
	call := s.Builtin(e, "len")
	return call != nil && s.Same(call.Args[0], of)
}

// Receiver returns x of the call x.f(...).
func Receiver(call *ast.CallExpr) ast.Expr { return As[*ast.SelectorExpr](ast.Unparen(call.Fun)).X }
