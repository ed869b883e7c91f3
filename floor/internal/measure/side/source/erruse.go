package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// An errorUse is what a function does with one error that it gets.
type errorUse struct {
	pair     string // the same as for its counterpart, if it is known to have one
	source   string // what gives it: a function, a channel or a parameter
	in       *program.Decl
	origin   ast.Node
	node     ast.Node // its statement, with the guard after it
	passedOn bool
	hedged   bool       // the function can succeed all the same
	asked    bool       // some guard is about it
	escapes  bool       // it is passed on other than as a result
	instead  []ast.Node // see [errorFlow]
}

const aParameter = "a parameter"

// errorUses follows each error that a function gets.
func (e edit) errorUses(d *program.Decl, edits []edit) (all []errorUse) {
	if _, body := d.Body(); body == nil {
		return nil
	}
	flows := make(controlFlows)
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if x, ok := n.(ast.Expr); ok && isHandedToSink(d, x, astpart.Last(stack)) { // retry(3, tx.Commit)
			if callee := d.Callee(&ast.CallExpr{Fun: x}); callee.Name != "" {
				all = append(all, errorUse{source: e.diff.Current(d.File, callee).String(), in: d, origin: n, node: statementAround(d, n)})
			}
		}
		source := e.sourceOf(d, n, stack)
		if source == "" {
			return true
		}
		flow := flows.newError(d, stack)
		flow.given = e.givenFor(d, n, edits)
		if name, ok := n.(*ast.Ident); ok && d.Info.Defs[name] != nil {
			flow.fromParameter(name)
		} else {
			flow.fromOrigin(n.(ast.Expr))
		}
		if at := slices.Index(stack, functionAround(d, stack)); at > 0 && isHandedToSink(d, stack[at], stack[at-1]) {
			flow.returned = false
		}
		flow.hedged = flow.hedged || astutil.Is[*ast.UnaryExpr](n) && isPolled(d, stack)
		all = append(all, errorUse{
			source: source, in: d, origin: n, node: withGuard(statementAround(d, n), flow.guard),
			passedOn: flow.passesOn(), hedged: flow.hedged, asked: flow.guard != nil, escapes: flow.escaped, instead: flow.instead,
		})
		return true
	})
	return all
}

// isHandedToSink reports whether a function is an argument of one in the repository that calls it, and drops its error:
//
//	logged(func() error { return work() })
func isHandedToSink(d *program.Decl, function, parent ast.Node) bool {
	call, ok := parent.(*ast.CallExpr)
	if !ok {
		return false
	}
	i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return arg == function })
	if i < 0 || !astutil.Is[*types.Signature](d.Underlying(call.Args[i])) || !d.Own(d.Callee(call)) {
		return false
	}
	owner := d.Resolve(d.Callee(call))
	if owner == nil || owner.Func == nil || owner.Func.Body == nil || i >= len(program.Params(owner.Func.Type)) {
		return false
	}
	param, flows := owner.Local(program.Params(owner.Func.Type)[i]), make(controlFlows)
	dropped := 0
	ast.PreorderStack(owner.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if inner, ok := n.(*ast.CallExpr); ok && owner.Local(inner.Fun) == param {
			flow := flows.newError(owner, stack)
			if flow.fromOrigin(inner); !flow.passesOn() {
				dropped++
			}
		}
		return true
	})
	return dropped > 0 && dropped == len(astutil.Filter(owner.Node, func(id *ast.Ident) bool { return owner.Info.Uses[id] == param }))
}

// withGuard returns a statement together with the guard that follows it, if any.
func withGuard(s ast.Node, guard ast.Stmt) ast.Node {
	if guard == nil || guard.End() <= s.End() {
		return s
	}
	return &ast.BadStmt{From: s.Pos(), To: guard.End()}
}

// sourceOf names what gives an error at n: a call, an iterator, a receive, a field that is asked about, or a parameter. For
// any other node the result is "".
func (e edit) sourceOf(d *program.Decl, n ast.Node, stack []ast.Node) string {
	if loop, ok := astpart.Last(stack).(*ast.RangeStmt); ok && loop.X == n {
		channel, isChannel := d.Underlying(loop.X).(*types.Chan)
		switch call := program.CallOf(n); {
		case isChannel && types.Identical(channel.Elem(), errorType), loop.Key != nil && loop.Value == nil && d.IsError(loop.Key):
			return token.ARROW.String() + types.ExprString(loop.X)
		case yieldsErrors(d, loop) && call != nil:
			return e.diff.Current(d.File, d.Callee(call)).String()
		case yieldsErrors(d, loop):
			return types.ExprString(loop.X)
		}
	}
	switch n := n.(type) {
	case *ast.SelectorExpr:
		if asked, ok := astpart.Last(stack).(*ast.BinaryExpr); ok && astpart.IsIdent(asked.Y, "nil") && d.Field(n) != nil && d.IsError(n) {
			return "the field " + n.Sel.Name
		}
	case *ast.CallExpr:
		if !mayGiveError(d, n, astpart.Last(stack)) || slices.ContainsFunc(n.Args, d.IsError) || neverFails.MatchString(d.Callee(n).String()) || alwaysSucceeds(d, n) || onlyWraps(d, n) || isLog(d, n) && !printsToWriter(d, n) {
			return ""
		}
		if callee := d.Callee(n); callee.Path == "io/ioutil" {
			return strings.TrimSuffix(d.Idiom(n), "()")
		} else if callee != (program.Ref{}) {
			return e.diff.Current(d.File, callee).String()
		}
		return types.ExprString(n.Fun)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW && d.IsError(n) {
			return types.ExprString(n)
		}
	case *ast.Ident:
		signature, _ := d.Body()
		if lit, ok := functionAround(d, stack).(*ast.FuncLit); ok {
			signature = lit.Type
		}
		// A function that only says what sort of error it has passes none on. Nor does one that its callers take for a log.
		sorts := signature.Results.NumFields() == 1 && endsWith(signature, "bool")
		logs := functionAround(d, stack) == d.Node && isNamedAsLog(d)
		if !sorts && !logs && astutil.Within(n, signature.Params) && d.Info.Defs[n] != nil && d.IsError(n) {
			return aParameter
		}
	}
	return ""
}

// yieldsErrors reports whether a loop is over an iter.Seq2[V, error], or takes the errors in a list that its function is handed.
func yieldsErrors(d *program.Decl, loop *ast.RangeStmt) bool {
	if list := d.Local(loop.X); list != nil && loop.Value != nil && d.IsError(loop.Value) && len(d.Definitions(list)) == 0 {
		return true
	}
	seq, ok := d.Underlying(loop.X).(*types.Signature)
	if !ok || seq.Params().Len() != 1 {
		return false
	}
	yield, ok := seq.Params().At(0).Type().Underlying().(*types.Signature)
	return ok && yield.Params().Len() == 2 && types.Identical(yield.Params().At(1).Type(), errorType)
}

// mayGiveError goes by what becomes of a call's result if its type is unknown.
func mayGiveError(d *program.Decl, call *ast.CallExpr, parent ast.Node) bool {
	if known, returns := returnsError(d, call); known {
		return returns
	}
	switch parent := parent.(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt, *ast.ReturnStmt:
		return true
	case *ast.AssignStmt:
		return program.DropsLast(parent) || d.IsError(astpart.Last(parent.Lhs))
	}
	return false
}

// neverFails matches the calls whose documents promise a nil error.
var neverFails = regexp.MustCompile(`^((crypto|math)/rand\.Read|(strings\.Builder|bytes\.Buffer)\.Write(String|Byte|Rune)?)$`)

// leadsTo reports whether another use comes about only because of u's error. For one in a helper there is
// no telling what its caller makes of the outcome, so any other counts.
func (u errorUse) leadsTo(next errorUse, edited *program.Decl) bool {
	return u.in != edited && next.in != u.in || slices.ContainsFunc(u.instead, func(n ast.Node) bool {
		return next.in == u.in && astutil.Within(next.origin, n) || next.in != u.in && u.in.Names(n, next.in.Ref())
	})
}

// assignment returns the statement that keeps the results of u's call, or nil.
func (u errorUse) assignment() ast.Node {
	for s := range astutil.Find[*ast.AssignStmt](u.in.Node) {
		if s.Rhs[0] == u.origin {
			return s
		}
	}
	return nil
}

// variable returns the name of the local that gets the first of several results, or "".
func (u errorUse) variable() string {
	if targets, _ := astpart.Assignment(u.assignment()); len(targets) > 1 && u.in.Local(targets[0]) != nil {
		return u.in.Local(targets[0]).Name()
	}
	return ""
}
