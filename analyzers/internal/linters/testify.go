package linters

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// assertion compares a call of testify's with the templates, which leave out how it is
// made: by assert or require or a suite, with t or without, and with a format or without.
//
//	require.Equalf(t, 0, len(xs), "of %s", name)  is  Equal(0, len(xs), rest...)
func assertion(s *site.Site) {
	call := site.Around[*ast.CallExpr](s)
	for !isAssertion(s, call) {
		call = site.As[*ast.CallExpr](s.Parent(call))
	}
	sel := site.As[*ast.SelectorExpr](call.Fun)
	first := 0
	if s.Callee(call).Signature().Recv() == nil {
		first = 1 // after t
	}
	name, formats := strings.CutSuffix(sel.Sel.Name, "f")
	if strings.HasPrefix(s.Diagnostic.Message, "formatter") {
		message(s, call)
		return
	}
	bare := &ast.CallExpr{Fun: &ast.Ident{NamePos: call.Pos(), Name: name}, Args: call.Args[first:], Ellipsis: call.Ellipsis, Rparen: call.Rparen}
	lead := s.Text(call.Lparen, site.At(call.Args, first).Pos())
	for _, t := range assertions() {
		m, successor := s.Match(t, bare), ""
		if m == nil || !s.Becomes(m, func(format string, args ...any) site.Rewrite {
			// Each form starts with an empty stretch, the assertion's name, and a "(".
			if formats {
				args[1] = args[1].(string) + "f"
			}
			successor = args[1].(string)
			args[2] = lead + strings.TrimPrefix(args[2].(string), "(")
			return site.Span(sel.Sel.Pos(), call.End(), format, args...)
		}) {
			continue
		}
		staysInTestify(s, call, successor)
		// ErrorIs came with 1.7.0, before which Less and its like panic on a named type.
		isOld := s.Callee(call).Pkg().Scope().Lookup("ErrorIs") == nil && s.Callee(call).Pkg().Name() != "suite"
		isNamed := slices.ContainsFunc(bare.Args, func(arg ast.Expr) bool {
			test, ok := arg.(*ast.BinaryExpr)
			return ok && site.Is[*types.Named](types.Unalias(s.Info.TypeOf(test.X)))
		})
		s.Require(!isOld || !isNamed || !strings.HasPrefix(s.Diagnostic.Message, "compares"), site.Law, "this version of testify cannot order a named type")
		m.Nodes = []ast.Node{call}
		s.Faithful(m)
		return
	}
	s.Require(!strings.HasPrefix(s.Diagnostic.Message, "error-nil"), site.Law, "an error that holds a nil pointer is nil to the one and not to the other")
	s.Require(false, site.Law, "the new assertion is not known to pass for just the same values")
}

func isAssertion(s *site.Site, call *ast.CallExpr) bool {
	return s.Callee(call) != nil && isOfTestify(s.Callee(call))
}

func isOfTestify(obj types.Object) bool {
	return obj.Pkg() != nil && strings.HasPrefix(obj.Pkg().Path(), "github.com/stretchr/testify/")
}

// staysInTestify requires that the receiver of a call, such as a suite, have nothing of its own under a new name.
func staysInTestify(s *site.Site, call *ast.CallExpr, name string) {
	if s.Callee(call).Signature().Recv() == nil {
		return
	}
	receiver := site.Receiver(call)
	member, _, _ := types.LookupFieldOrMethod(s.Info.TypeOf(receiver), true, nil, name)
	s.Require(member == nil || isOfTestify(member), site.Names, "%s has its own %s", receiver, name)
}

// assert.True(t, ok, fmt.Sprintf(format, x))  =>  assert.True(t, ok, format, x), or Truef
//
// Only what a failure says is at stake, and the arguments are evaluated as before.
func message(s *site.Site, call *ast.CallExpr) {
	name := site.As[*ast.SelectorExpr](call.Fun).Sel
	renamed := site.Span(name.Pos(), name.End(), "%sf", name.Name)
	if s.Try(renamed) {
		staysInTestify(s, call, name.Name+"f")
		return
	}
	inner := s.Call(site.Last(call.Args), "fmt.Sprintf")
	s.Require(len(inner.Args) > 1 && !inner.Ellipsis.IsValid(), site.Law, "testify formats a message only if it has arguments")
	runsCallback := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return site.Is[*types.Signature](s.Underlying(arg)) })
	for _, operand := range inner.Args {
		s.Require(!runsCallback || site.Is[*types.Basic](s.Underlying(operand)), site.Steady, "%s would be formatted later, and may have changed", operand)
		// Only a failure would call it. That of a library is trusted to do no more than word its value.
		for _, name := range []string{"String", "Error", "Format", "GoString"} {
			method, _, _ := types.LookupFieldOrMethod(s.Info.TypeOf(operand), false, nil, name)
			s.Require(!site.Is[*types.Func](method) || method.Pkg() != s.Pass.Pkg, site.Steady, "the method %s of %s would no longer be called", name, operand)
		}
	}
	if spliced := site.Span(inner.Pos(), inner.End(), "%s", s.Args(inner)); !s.Try(spliced) {
		staysInTestify(s, call, name.Name+"f")
		s.Expect(renamed, spliced)
	}
}

var assertions = sync.OnceValue(func() (all []*site.Template) {
	// Each rewrite is "before => after", without the arguments for the message.
	add := func(params string, rewrites ...string) {
		for _, rewrite := range rewrites {
			before, after, _ := strings.Cut(rewrite, " => ")
			rest := func(call string) string { return strings.TrimSuffix(call, ")") + ", rest...)" }
			all = append(all, site.Swap(strings.TrimSuffix(params, ")")+", rest ...any)", rest(before), rest(after)))
		}
	}
	for equal := range strings.FieldsSeq("Equal EqualValues Exactly") {
		add("(x bool)", equal+"(true, x) => True(x)", equal+"(x, true) => True(x)", equal+"(false, x) => False(x)", equal+"(x, false) => False(x)")
		add("(x string)", equal+`("", x) => Empty(x)`, equal+`(x, "") => Empty(x)`)
		add("(err error)", equal+"(nil, err) => NoError(err)", equal+"(err, nil) => NoError(err)")
		add("(a, b any)", strings.Replace(equal, "Values", "", 1)+"(a, b) => "+strings.Replace(equal, "Values", "", 1)+"(b, a)")
	}
	add("(a, b any)", "NotEqual(a, b) => NotEqual(b, a)", "Same(a, b) => Same(b, a)", "NotSame(a, b) => NotSame(b, a)")
	add("(a, b string)", "JSONEq(a, b) => JSONEq(b, a)", "YAMLEq(a, b) => YAMLEq(b, a)")
	add("(x bool)", "NotEqual(true, x) => False(x)", "NotEqual(false, x) => True(x)", "True(!x) => False(x)", "False(!x) => True(x)",
		"True(x == true) => True(x)", "True(x == false) => False(x)", "False(x == true) => False(x)")
	add("(x string)", `NotEqual("", x) => NotEmpty(x)`, `NotEqual(x, "") => NotEmpty(x)`)
	add("(err error)", "NotEqual(nil, err) => Error(err)", "NotEqual(err, nil) => Error(err)", "True(err == nil) => NoError(err)", "True(err != nil) => Error(err)")
	add("(err, target error)", "True(errors.Is(err, target)) => ErrorIs(err, target)", "False(errors.Is(err, target)) => NotErrorIs(err, target)")
	add("(err error, target any)", "True(errors.As(err, target)) => ErrorAs(err, target)")
	add("(s, part string)", "True(strings.Contains(s, part)) => Contains(s, part)", "False(strings.Contains(s, part)) => NotContains(s, part)",
		"True(!strings.Contains(s, part)) => NotContains(s, part)")

	// An array is empty to testify if its elements are zero, and so is left out.
	for _, list := range []string{"[S ~[]E, E any](x S", "[M ~map[K]V, K comparable, V any](x M", "(x string"} {
		add(list+")", "Len(x, 0) => Empty(x)", "Zero(len(x)) => Empty(x)", "Empty(len(x)) => Empty(x)", "True(len(x) == 0) => Empty(x)", "Less(len(x), 1) => Empty(x)",
			"NotEqual(0, len(x)) => NotEmpty(x)", "NotEqual(len(x), 0) => NotEmpty(x)", "NotZero(len(x)) => NotEmpty(x)", "NotEmpty(len(x)) => NotEmpty(x)",
			"Positive(len(x)) => NotEmpty(x)", "Greater(len(x), 0) => NotEmpty(x)", "GreaterOrEqual(len(x), 1) => NotEmpty(x)", "Less(0, len(x)) => NotEmpty(x)")
		add(list+", n int)", "True(len(x) == n) => Len(x, n)", "True(n == len(x)) => Len(x, n)")
		for equal := range strings.FieldsSeq("Equal EqualValues Exactly") {
			add(list+")", equal+"(0, len(x)) => Empty(x)", equal+"(len(x), 0) => Empty(x)")
			add(list+", n int)", equal+"(n, len(x)) => Len(x, n)", equal+"(len(x), n) => Len(x, n)")
		}
	}

	// Equal looks behind pointers, where == does not, and floats have NaN.
	const discrete = "[T ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~string](a, b T)"
	for op, names := range map[string][2]string{
		"==": {"Equal", "NotEqual"}, "!=": {"NotEqual", "Equal"},
		">": {"Greater", "LessOrEqual"}, ">=": {"GreaterOrEqual", "Less"}, "<": {"Less", "GreaterOrEqual"}, "<=": {"LessOrEqual", "Greater"},
	} {
		add(discrete, "True(a "+op+" b) => "+names[0]+"(a, b)", "False(a "+op+" b) => "+names[1]+"(a, b)")
	}
	add(discrete, "EqualValues(a, b) => EqualValues(b, a)")
	add("[T any](a, b *T)", "True(a == b) => Same(a, b)", "True(a != b) => NotSame(a, b)", "False(a == b) => NotSame(a, b)")
	add("[T any](p *T)", "True(p == nil) => Nil(p)", "True(p != nil) => NotNil(p)")
	for _, same := range []string{discrete, "[S ~[]E, E ~string | ~int | ~uint8](a, b S)", "(a, b bool)"} {
		add(same, "EqualValues(a, b) => Equal(a, b)", "NotEqualValues(a, b) => NotEqual(a, b)")
	}
	add("(x int)", "Greater(x, 0) => Positive(x)", "Less(0, x) => Positive(x)", "True(x > 0) => Positive(x)", "Less(x, 0) => Negative(x)", "True(x < 0) => Negative(x)")
	return all
})
