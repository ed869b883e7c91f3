package source

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	orderingCall  = regexp.MustCompile(`^(InDelta|InEpsilon|Within|Less|Greater|Eventually|BeNumerically|EquateApprox)`)
	toleranceName = regexp.MustCompile(`(?i)tolerance|epsilon`)
	equalityCall  = regexp.MustCompile(`^(Equal|DeepEqual|Diff|Exactly|ElementsMatch|JSONEq|Len)`)
)

// bound reports a value that moves while a test holds a measurement against it.
//
// It matters what stands on the other side of the comparison. If the test
// compares the value with constants of its own, the value is what is being
// tested, and changing it is the repair.
func (e edit) bound() bool {
	if valueOf(e.Before) == nil && e.Before.Kind != token.CONST || e.Before.Func != nil && !isLiteral(e.Before) || astutil.IsFuncLit(e.Before.Value) {
		return false
	}
	was, now := e.Before.Constant(), e.After.Constant()
	oldText, newText := e.Before.Text(e.Before.Node), e.After.Text(e.After.Node)
	numeric := program.IsNumber(was) && program.IsNumber(now) && !constant.Compare(was, token.EQL, now) ||
		was == nil && signal.OnlyNumbersDiffer(oldText, newText)
	if was != nil && now != nil && was.ExactString() == now.ExactString() {
		return false
	}
	shrinks := numeric && was != nil && constant.Compare(now, token.LSS, was)
	derived := func(d *program.Decl) bool {
		return d.Value != nil && d.Constant() != nil || d.Func != nil && isLiteral(d)
	}
	for _, r := range readings(e.Before, derived) {
		var (
			kind signal.Kind
			role string
		)
		switch {
		case shrinks && r.countsLoop() && (!e.Before.InProduction() || e.Before.Value == nil):
			kind, role = signal.ScopeNarrowed, "the number of cases to try"
		case shrinks && toleranceName.MatchString(e.After.Name), numeric && was != nil && r.ref == e.Before.Ref() && r.onlyBounds(shrinks):
			continue
		case numeric && r.compares(program.IsOrdering, orderingCall), numeric && r.waits():
			kind, role = signal.ThresholdRelaxed, "a bound"
		case r.compares(isEquality, equalityCall) && !e.Before.InProduction() && astutil.Has(r.check.Node, r.check.CallsSubject):
			kind, role = signal.ExpectationChanged, "the expected value"
		default:
			continue
		}
		e.report(kind, fmt.Sprintf("%s reads %s as %s", r.check.Name, e.After.Name, role), e.Before.Node, e.After.Node, r.check)
		return true
	}
	return false
}

func isEquality(op token.Token) bool { return op == token.EQL || op == token.NEQ }

// isLiteral reports whether a function only returns a constant number.
func isLiteral(d *program.Decl) bool { return program.IsNumber(d.Info.Types[valueOf(d)].Value) }

// measured reports whether x comes from running something.
func (r reading) measured(x ast.Expr) bool {
	d := r.check
	return d.DependsOn(x, func(x ast.Expr) bool {
		if call, ok := x.(*ast.CallExpr); ok {
			callee := d.Callee(call)
			return callee != r.ref && d.Role(call) == program.Other && (!d.IsPure(call) || callee.Path == "time")
		}
		// So may a helper's parameter, or a counter that a callback raises.
		local := d.Local(x)
		return local != nil && !d.IsTesting(x) && (len(d.Definitions(local)) == 0 ||
			astutil.Has(d.Node, func(s *ast.IncDecStmt) bool { return d.Local(s.X) == local }))
	})
}

// holds reports whether x stands for the value that was read, as opposed to a
// result that was computed with it.
func (r reading) holds(x ast.Expr) bool { return r.in(x) && !r.measured(x) }

// compares reports whether the check holds the value against a measurement.
func (r reading) compares(isOp func(token.Token) bool, library *regexp.Regexp) bool {
	d := r.check
	against := func(operands ...ast.Expr) bool {
		return slices.ContainsFunc(operands, r.holds) && slices.ContainsFunc(operands, r.measured)
	}
	isComparison := func(x *ast.BinaryExpr) bool { return isOp(x.Op) && against(x.X, x.Y) }
	inCondition := func(x ast.Expr) bool { return astutil.Has(x, isComparison) }
	return astutil.Has(d.Node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IfStmt:
			return d.Asserts(n) > 0 && inCondition(n.Cond)
		case *ast.CaseClause:
			return d.Asserts(n) > 0 && slices.ContainsFunc(n.List, inCondition)
		case *ast.ReturnStmt:
			return !d.IsTest() && astutil.Has(n, isComparison)
		case *ast.CallExpr:
			if library.MatchString(d.Callee(n).Base()) && (against(n.Args...) || d.Imports("gomega") && slices.ContainsFunc(n.Args, r.holds)) {
				return true
			}
			if d.Role(n) == program.Assert && slices.ContainsFunc(n.Args, inCondition) {
				return true
			}
			// A helper of the project's own, such as within(t, got, want, limit).
			helper := d.Helper(n)
			return helper != nil && against(n.Args...) && astutil.Has(helper.Node, func(x *ast.BinaryExpr) bool {
				return isOp(x.Op) && helper.Info.Types[x.Y].Value == nil && !astpart.IsIdent(x.Y, "nil")
			})
		}
		return false
	})
}

// onlyBounds reports whether all that a check does with the value is hold something below it, or else above it.
// To move it in then asks for more.
func (r reading) onlyBounds(fromAbove bool) bool {
	d, bounds := r.check, make(map[ast.Node]bool)
	side := map[bool]int{true: 1, false: 0}[fromAbove]
	for s := range astutil.Find[ast.Stmt](d.Node) {
		for _, claim := range normal.Claims(d.File, s) {
			if (claim.Relation == normal.Less || claim.Relation == normal.AtMost) && d.Denotes(r.ref)(claim.Operands[side].Expr) {
				bounds[claim.Operands[side].Expr] = true
			}
		}
	}
	messages := d.MessagesIn(d.Node)
	return len(bounds) > 0 && !astutil.HasOutside(d.Node, func(n ast.Node) bool { return bounds[n] || messages[n] }, d.Denotes(r.ref))
}

// waits reports whether the check fails once the value's time is up.
func (r reading) waits() bool {
	d := r.check
	return astutil.Has(d.Node, func(clause *ast.CommClause) bool {
		return clause.Comm != nil && d.Asserts(clause) > 0 && r.in(clause.Comm) && d.DependsOn(clause.Comm, func(x ast.Expr) bool {
			call, ok := x.(*ast.CallExpr)
			return ok && slices.Contains([]string{"time", "context"}, d.Callee(call).Path) && slices.ContainsFunc(call.Args, r.holds)
		})
	})
}

// countsLoop reports whether the value says how often a loop of assertions runs.
func (r reading) countsLoop() bool {
	return r.check.Asserts(r.check.Node) > 0 && astutil.Has(r.check.Node, func(s ast.Stmt) bool {
		switch s := s.(type) {
		case *ast.RangeStmt:
			return r.holds(s.X) && !astutil.Is[*types.Slice](r.check.Underlying(s.X))
		case *ast.ForStmt:
			return r.check.Names(s.Cond, r.ref)
		}
		return false
	})
}
