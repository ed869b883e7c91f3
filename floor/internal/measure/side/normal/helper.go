package normal

import (
	"go/ast"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// Many projects have a few assertions of their own in place of a library's.

// helperAssertion returns a call as an [assertion], if its helper only makes one claim of its parameters:
//
//	func equal[T comparable](t *testing.T, got, want T) { t.Helper(); if got != want { t.Errorf(...) } }
func (r reader) helperAssertion(call *ast.CallExpr) assertion {
	if !slices.ContainsFunc(call.Args, r.IsTesting) || call.Ellipsis.IsValid() {
		return assertion{}
	}
	helper := r.Helper(call)
	claim, ok := onlyClaim(helper)
	if !ok {
		return assertion{}
	}
	params := program.Params(helper.Func.Type)
	argument := func(e ast.Expr) ast.Expr {
		i := slices.IndexFunc(params, func(param *ast.Ident) bool {
			return param != nil && helper.Local(e) != nil && helper.Local(e) == helper.Local(param)
		})
		if i < 0 || i >= len(call.Args) || astutil.Is[*ast.Ellipsis](astpart.Last(helper.Func.Type.Params.List).Type) && i == len(params)-1 {
			return nil
		}
		return call.Args[i]
	}
	a := assertion{name: testifyNames[claim.Relation]}
	for _, operand := range claim.Operands {
		switch arg := argument(operand.Expr); {
		case operand == Nil && claim.Relation == Equal:
			a.name = "Nil"
		case operand.Of != "" || arg == nil:
			return assertion{}
		default:
			a.args = append(a.args, arg)
		}
	}
	if a.name == "" || argument(claim.T) == nil {
		return assertion{}
	}
	if a.name == "Equal" { // testify has what is expected first
		slices.Reverse(a.args)
	}
	if a.t = plainT(r.File, argument(claim.T)); claim.Negated && a.name == "True" {
		a.name = "False"
	} else if claim.Negated {
		return a.negated()
	}
	return a
}

var testifyNames = map[Relation]string{Equal: "Equal", Identical: "Same", Is: "ErrorIs", Contains: "Contains", Holds: "True"}

// onlyClaim returns the claim of a helper, which may be nil, if it does no more than make one.
func onlyClaim(helper *program.Decl) (claim Claim, ok bool) {
	if helper == nil || len(helper.Statements()) == 0 || len(helper.Statements()) > 2 || helper.Func.Type.Results != nil {
		return claim, false
	}
	last := astpart.Last(helper.Statements())
	if first := helper.Statements()[0]; first != last && (program.CallOf(first) == nil || helper.Callee(program.CallOf(first)).Base() != "Helper") {
		return claim, false
	}
	guard, isGuard := last.(*ast.IfStmt)
	if call := program.CallOf(last); isGuard && guard.Else != nil || call != nil && helper.Role(call) != program.Assert {
		return claim, false
	}
	claims := Claims(helper.File, last)
	if len(claims) != 1 {
		return claim, false
	}
	if claim = claims[0]; !isGuard || guard.Init == nil {
		return claim, true
	}
	// if diff := cmp.Diff(want, got); diff != ""
	outputs, value := Outputs(helper.File, guard.Init)
	if !isDiff(helper.File, value) || claim.Relation != Equal || claim.Operands[1] != Zero || helper.Local(claim.Operands[0].Expr) != helper.Local(outputs[0]) {
		return claim, false
	}
	whole := reader{helper.File}.relation(Equal, claim.Negated, program.CallOf(value).Args...)[0]
	whole.T = claim.T
	return whole, true
}
