package normal

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// An assertion is a call of any library of assertions in the terms of testify, without its message.
// Its t is nil if it has no such terms.
type assertion struct {
	t    ast.Expr
	name string
	args []ast.Expr
}

func (a assertion) onlyFails() bool { return a.t != nil && strings.HasPrefix(a.name, "Fail") }

func (r reader) assertionOf(call *ast.CallExpr) assertion {
	method, ok := call.Fun.(*ast.SelectorExpr)
	callee := r.Callee(call)
	if r.Role(call) == program.Other {
		return r.helperAssertion(call)
	} else if !ok || r.Role(call) != program.Assert || callee.Name == "New" {
		return assertion{}
	}
	t, args := method.X, call.Args
	if subject := program.CallOf(t); subject != nil && len(args) > 0 && (r.Callee(subject).Base() == "Expect" || r.Callee(subject).Base() == "Ω") {
		return r.gomega(subject, callee.Base(), args[0])
	}
	isTestify := program.IsTestify(callee.Path) || callee.Path == "" && r.Imports("/testify/")
	if isTestify {
		args = args[:len(args)-len(r.Messages(call))]
	}
	if !strings.Contains(callee.Name, ".") { // a function
		if len(args) == 0 {
			return assertion{}
		}
		t, args = args[0], args[1:]
	}
	switch t, name := plainT(r.File, t), callee.Base(); {
	case isTestify:
		return assertion{t, strings.TrimSuffix(name, "f"), args}
	case name == "Assert" || name == "Check":
		return r.checker(t, args)
	case strings.HasPrefix(callee.Path, "gotest.tools"):
		return r.matcher(t, cmp.Or(gotestNames[name], name), args)
	case strings.Contains(callee.Path, "alecthomas/assert"):
		name = strings.Replace(name, "IsError", "ErrorIs", 1)
		if n := program.TestifyArity(name); n > 0 && r.endsInMessage(args, n) {
			return assertion{t, name, args[:n]}
		}
	}
	return assertion{}
}

// gomega takes apart
//
//	Expect(got).To(Equal(want))
func (r reader) gomega(subject *ast.CallExpr, verb string, matcher ast.Expr) assertion {
	if len(subject.Args) != 1 || astutil.Is[*types.Tuple](r.Info.TypeOf(subject.Args[0])) { // the other values must be zero
		return assertion{}
	}
	name, wants := r.matcherOf(matcher)
	a := r.matcher(subject.Fun, name, slices.Concat(subject.Args, wants))
	if len(a.args) != 1+len(wants) { // what looks like a message is a format's
		return assertion{}
	}
	if method, ok := subject.Fun.(*ast.SelectorExpr); ok && a.t != nil && r.Local(method.X) != nil {
		a.t = method.X
	}
	if strings.Contains(verb, "Not") {
		return a.negated()
	}
	return a
}

// checker takes apart the operands of Assert, as quicktest, gocheck and gotest.tools have it:
//
//	qt.Equals(got, want)    got, qt.Equals, want    got == want
func (r reader) checker(t ast.Expr, args []ast.Expr) assertion {
	for i, arg := range args[:min(len(args), 2)] {
		if name, operands := r.matcherOf(arg); name != "" {
			return r.matcher(t, name, slices.Concat(args[:i], operands, args[i+1:]))
		}
	}
	if len(args) > 0 && astutil.Is[*types.Basic](r.Underlying(args[0])) && r.Imports("gotest.tools") {
		return r.matcher(t, "IsTrue", args)
	}
	return assertion{}
}

// matcherOf returns the name and the operands of a library's matcher, or "". The name of Not(M) is "NotM".
func (r reader) matcherOf(e ast.Expr) (name string, operands []ast.Expr) {
	if call, ok := e.(*ast.CallExpr); ok {
		e, operands = call.Fun, call.Args
	}
	ref, _ := r.RefOf(e)
	if id, ok := e.(*ast.Ident); ok && r.Info.Uses[id] == nil { // of a library that is absent, and imported with a dot
		ref.Name = id.Name
	} else if !program.IsTestLibrary(ref.Path) {
		return "", nil
	}
	if ref.Name == "Not" && len(operands) == 1 {
		name, operands = r.matcherOf(operands[0])
		return "Not" + name, operands
	}
	return ref.Name, operands
}

// matchers has testify's name for each matcher that says what an assertion of testify does.
var matchers = map[string]string{
	"Equal": "Equal", "Equals": "Equal", "DeepEqual": "Equal", "DeepEquals": "Equal",
	"Nil": "Nil", "BeNil": "Nil", "IsNil": "Nil", "IsNotNil": "NotNil",
	"BeTrue": "True", "IsTrue": "True", "BeFalse": "False", "IsFalse": "False",
	"Len": "Len", "HasLen": "Len", "HaveLen": "Len", "BeEmpty": "Empty", "BeZero": "Zero",
	"Succeed": "Nil", "HaveOccurred": "NotNil", "ErrorIs": "ErrorIs", "ErrorContains": "ErrorContains", "EqualError": "EqualError",
	"Matches": "Regexp", "MatchRegexp": "Regexp", "ErrorMatches": "Regexp",
	"Contains": "Contains", "ContainSubstring": "Contains", "StringContains": "Contains", "SliceContains": "Contains",
}

var gotestNames = map[string]string{"NilError": "Nil", "Error": "EqualError"}

// matcher returns the assertion that a matcher makes of its operands, of which the first is the result.
func (r reader) matcher(t ast.Expr, name string, args []ast.Expr) assertion {
	if plain, ok := strings.CutPrefix(name, "Not"); ok {
		return r.matcher(t, plain, args).negated()
	}
	n := program.TestifyArity(matchers[name])
	if n == 0 || !r.endsInMessage(args, n) {
		return assertion{}
	}
	isIdentity := name == "Equals" || name == "Equal" && r.Imports("gotest.tools") // they compare with ==
	switch {
	case isIdentity && astutil.Is[*types.Pointer](r.Underlying(args[0])) && r.operand(args[1]) != Nil:
		return assertion{t, "Same", args[:n]}
	case matchers[name] == "Equal", matchers[name] == "Regexp":
		return assertion{t, matchers[name], []ast.Expr{args[1], args[0]}}
	}
	return assertion{t, matchers[name], args[:n]}
}

// negatable has the assertions whose opposite is one claim.
var negatable = []string{"Equal", "Same", "Nil", "Empty", "Zero", "Contains", "ErrorIs", "Regexp"}

func (a assertion) negated() assertion {
	plain, isNegated := strings.CutPrefix(a.name, "Not")
	switch {
	case isNegated:
		a.name = plain
	case slices.Contains(negatable, plain):
		a.name = "Not" + plain
	case plain == "True" || plain == "False":
		a.name = map[string]string{"True": "False", "False": "True"}[plain]
	default:
		return assertion{}
	}
	return a
}

// endsInMessage reports whether args has n operands, and after them no more than a message. An option may loosen a comparison.
func (r reader) endsInMessage(args []ast.Expr, n int) bool {
	if len(args) <= n {
		return len(args) == n
	}
	_, isText := r.StringValue(args[n])
	name, _ := r.matcherOf(args[n])
	return isText || name == "Commentf"
}

// plainT returns the t of require.New(t), and the suite of s.T() or s.Require().
func plainT(f *program.File, t ast.Expr) ast.Expr {
	if call, ok := t.(*ast.CallExpr); ok {
		if isAsserter(f, call) {
			return call.Args[0]
		}
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && slices.Contains([]string{"T", "Require", "Assert"}, method.Sel.Name) {
			return method.X
		}
	}
	return t
}

// isAsserter reports whether e is assert.New(t) or require.New(t).
func isAsserter(f *program.File, e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && len(call.Args) == 1 && f.Callee(call).Name == "New" && strings.Contains(f.Callee(call).Path, "/testify/")
}

// plainSearches puts the library's Contains for a helper that is that function written out, if the other version does not call it.
func (v *version) plainSearches(other *program.Decl) {
	for call := range astutil.Find[*ast.CallExpr](v.Node) {
		signature, isTyped := v.Info.TypeOf(call.Fun).(*types.Signature)
		if !isTyped || len(call.Args) != 2 || !astutil.Is[*ast.Ident](call.Fun) {
			continue
		}
		library := "slices"
		if helper := v.Helper(call); v.Package.Program == v.diff.Before && helper.SearchesText() {
			library = "strings"
		} else if !helper.SearchesList() {
			continue
		}
		if v.isCalledBy(call, other) {
			continue
		}
		call.Fun = v.standard(library, "Contains", signature, call.Fun)
	}
}

// standard returns a name for a function of the standard library, to stand for from.
func (v *version) standard(path, name string, signature *types.Signature, from ast.Node) *ast.Ident {
	function := types.NewFunc(token.NoPos, types.NewPackage(path, path), name, signature)
	function.Pkg().Scope().Insert(function)
	return v.ident(function, from, v.Info.Uses)
}

// standardCall returns a call of such a function, which has one result.
func (v *version) standardCall(path, name string, args []ast.Expr, result types.BasicKind, from *ast.CallExpr) *ast.CallExpr {
	call := &ast.CallExpr{Fun: v.standard(path, name, new(types.Signature), from), Lparen: from.Lparen, Args: args, Ellipsis: from.Ellipsis, Rparen: from.Rparen}
	v.Made(call, from)
	v.Info.Types[call] = types.TypeAndValue{Type: types.Typ[result]}
	return call
}

// spellErrorAs writes an assertion of testify that also sets a variable as the call which does that:
//
//	require.ErrorAs(t, err, &target)   =>   require.True(t, errors.As(err, &target))
func (v *version) spellErrorAs() {
	for _, call := range astutil.Filter(v.Node, func(call *ast.CallExpr) bool { return reader{v.File}.assertionOf(call).name == "ErrorAs" }) {
		args, method := reader{v.File}.assertionOf(call).args, call.Fun.(*ast.SelectorExpr).Sel
		if len(args) != 2 || method.Name != "ErrorAs" {
			continue
		}
		if old, ok := v.Info.Uses[method].(*types.Func); ok {
			other := old.Pkg().Scope().Lookup("True")
			if receiver := old.Signature().Recv(); receiver != nil {
				other, _, _ = types.LookupFieldOrMethod(receiver.Type(), true, nil, "True")
			}
			if other == nil {
				continue
			}
			v.Info.Uses[method] = other
		}
		method.Name, call.Args = "True", append(slices.Clone(call.Args[:slices.Index(call.Args, args[0])]), v.standardCall("errors", "As", args, types.Bool, call))
	}
}

// isCalledBy reports whether the other version names the function of a call, under the name that it has there.
func (v *version) isCalledBy(call *ast.CallExpr, other *program.Decl) bool {
	callee := v.diff.Current(v.File, v.Callee(call))
	for ref := range other.Refs() {
		if v.diff.Current(other.File, ref) == callee {
			return true
		}
	}
	return false
}
