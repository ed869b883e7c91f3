package checks

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// pairClaims pairs each old claim with a new one that implies it, at the same point.
func (c *comparison) pairClaims(was, now []*item) {
	for _, keeps := range []func(b, a normal.Claim) bool{c.sameClaim, c.implied} {
		for _, b := range was {
			if b.claim == nil || b.partner != nil {
				continue
			}
			i := slices.IndexFunc(now, func(a *item) bool {
				return a.claim != nil && a.exits <= b.exits && keeps(*b.claim, *a.claim) && !leavesToPanic(b, a) && c.failsAlike(*b.claim, *a.claim) &&
					(isTimeless(c.Before, *b.claim) || c.seesTheSame(b, a, was))
			})
			if i >= 0 {
				now[i].isStricter = now[i].isStricter || now[i].partner == nil && !c.sameClaim(*b.claim, *now[i].claim)
				pair(b, now[i])
			}
		}
	}
}

// leavesToPanic reports whether an old claim that there is an error only follows from another,
// which panics without one as it asks for its text.
func leavesToPanic(b, a *item) bool {
	return a.partner != nil && slices.Contains(b.claim.Operands, normal.Nil) && len(a.claim.Operands) > 0 && a.claim.Operands[0].Of == "Error"
}

// seesTheSame reports whether a claim comes after the same steps as it did, apart from
// those that have no state in common with the rest of the test.
func (c *comparison) seesTheSame(b, a *item, was []*item) bool {
	from, to := min(b.writes, a.writes), max(b.writes, a.writes)
	readsGlobal := func(e ast.Expr) bool {
		return astutil.Has(e, func(e ast.Expr) bool { return isVariable(c.Before, e) })
	}
	return from == to || !slices.ContainsFunc(b.claim.Expressions(), readsGlobal) && !slices.ContainsFunc(was, func(step *item) bool {
		return step.isWrite && from <= step.writes && step.writes < to && (!c.standsAlone(step.partner.node) || waits(c.Before, step.node))
	})
}

// failsAlike reports whether a new claim's failure is as sure to fail the test as an old one's.
func (c *comparison) failsAlike(b, a normal.Claim) bool {
	if normal.IsAbort(c.After.File, a.T) { // unless it is caught
		return normal.IsAbort(c.Before.File, b.T) || !catchesPanics(c.After) && c.After.IsTest() && !isInCallback(c.After, a.T)
	}
	return c.identical(b.T, a.T) || normal.IsAbort(c.Before.File, b.T) && isGivenT(c.After, a.T)
}

// isInCallback reports whether n is in a closure whose caller may recover. That of a goroutine has none.
func isInCallback(d *program.Decl, n ast.Node) bool {
	path := pathTo(d.Node, n)
	for i, outer := range slices.Backward(path) {
		if astutil.IsFuncLit(outer) {
			start, ok := path[max(i-2, 0)].(*ast.GoStmt)
			return !ok || start.Call.Fun != outer
		}
	}
	return false
}

// isTimeless reports whether a claim comes out the same whenever it is made.
func isTimeless(d *program.Decl, claim normal.Claim) bool {
	comparesWithNil := slices.Contains(claim.Operands, normal.Nil)
	return !slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool {
		if local := d.Local(e); local != nil && comparesWithNil {
			return !d.IsFixed(local)
		}
		return !d.Computes(e) || astutil.Has(e, func(id *ast.Ident) bool {
			v, ok := d.Info.Uses[id].(*types.Var)
			return ok && (!d.IsFixed(v) || !program.IsImmutable(v.Type()) || d.Local(id) == nil && !d.IsError(id))
		})
	})
}

func (c *comparison) sameOperand(b, a normal.Operand) bool {
	return b.Of == a.Of && (b.Expr == nil || c.identical(b.Expr, a.Expr))
}

func (c *comparison) sameOperands(b, a normal.Claim) bool {
	if slices.EqualFunc(b.Operands, a.Operands, c.sameOperand) {
		return true
	}
	symmetric := b.IsMutual || a.IsMutual || slices.Contains([]normal.Relation{normal.Equal, normal.Identical, "EqualValues", "Exactly", "ElementsMatch", "JSONEq", "YAMLEq"}, b.Relation)
	return symmetric && len(b.Operands) == 2 && len(a.Operands) == 2 &&
		c.sameOperand(b.Operands[0], a.Operands[1]) && c.sameOperand(b.Operands[1], a.Operands[0])
}

func (c *comparison) sameClaim(b, a normal.Claim) bool {
	return b.Relation == a.Relation && b.Negated == a.Negated && c.sameOperands(b, a) && slices.EqualFunc(b.Options, a.Options, c.sameClaim)
}

// implied reports whether an old claim holds whenever a new one does.
func (c *comparison) implied(b, a normal.Claim) bool {
	switch {
	case c.sameClaim(b, a):
		return true
	case a.Relation == normal.Either:
		return !slices.ContainsFunc(a.Options, func(option normal.Claim) bool { return !c.implied(b, option) })
	case b.Relation == normal.Either:
		return slices.ContainsFunc(b.Options, func(option normal.Claim) bool { return c.implied(option, a) })
	case len(b.Operands) != 2 || len(a.Operands) != 2:
		return false
	case b.Relation == normal.Equal && a.Relation == normal.Equal && !b.Negated && !a.Negated && c.comparesField(b, a):
		return true
	case b.Relation == "EqualValues" && a.Relation == normal.Equal && !b.Negated && !a.Negated:
		return c.sameOperands(b, a)
	case b.Negated && b.Operands[1] == normal.Nil && c.Before.IsError(b.Operands[0].Expr): // any error, where it is now a certain one
		x := a.Operands[0]
		return !a.Negated && (a.Relation == normal.Is || x.Of == "Error") && x.Expr != nil && c.identical(b.Operands[0].Expr, x.Expr)
	case b.Negated && b.Operands[1] == normal.Nil: // what has a length is not nil
		return a.Negated && a.Relation == normal.Equal && a.Operands[1] == normal.Zero && b.Operands[0].Of == "" && c.identical(b.Operands[0].Expr, a.Operands[0].Expr)
	case b.Negated && b.Operands[1] == normal.Zero && textTests[a.Relation] != nil: // what holds a text is not empty
		text, _ := c.After.StringValue(a.Operands[1].Expr)
		return !a.Negated && text != "" && a.Operands[0].Of == "" && c.identical(b.Operands[0].Expr, a.Operands[0].Expr)
	case b.Relation == normal.Less || b.Relation == normal.AtMost:
		return c.withinBound(b, a)
	}
	was, now := b.Operands[1].Value(c.Before.File), a.Operands[1].Value(c.After.File)
	if was == nil || now == nil || was.Kind() != now.Kind() || !c.sameOperand(b.Operands[0], a.Operands[0]) {
		return false
	}
	if b.Relation == normal.Equal {
		return b.Negated && a.Relation == normal.Equal && !a.Negated && constant.Compare(was, token.NEQ, now)
	}
	if was.Kind() != constant.String || !isString(c.Before, b.Operands[0]) || textTests[b.Relation] == nil {
		return false
	}
	old, text := constant.StringVal(was), constant.StringVal(now)
	switch {
	case a.Relation == normal.Equal && !a.Negated:
		return textTests[b.Relation](text, old) != b.Negated
	case b.Negated:
		return a.Negated && (a.Relation == b.Relation || a.Relation == normal.Contains) && textTests[a.Relation](old, text)
	}
	return !a.Negated && (a.Relation == b.Relation || b.Relation == normal.Contains && textTests[a.Relation] != nil) && textTests[b.Relation](text, old)
}

// comparesField reports whether an old claim is about one field of the two values that a new one compares.
func (c *comparison) comparesField(b, a normal.Claim) bool {
	x, _ := b.Operands[0].Expr.(*ast.SelectorExpr)
	y, _ := b.Operands[1].Expr.(*ast.SelectorExpr)
	if x == nil || y == nil || x.Sel.Name != y.Sel.Name || c.Before.Field(x) == nil || b.Operands[0].Of != b.Operands[1].Of {
		return false
	}
	return c.sameOperands(normal.Claim{Relation: normal.Equal, Operands: []normal.Operand{{Expr: x.X}, {Expr: y.X}}}, a)
}

var textTests = map[normal.Relation]func(text, part string) bool{
	normal.Contains: strings.Contains, normal.HasPrefix: strings.HasPrefix, normal.HasSuffix: strings.HasSuffix,
}

// contradicted reports whether an old claim fails whenever a new one holds.
func (c *comparison) contradicted(b, a normal.Claim) bool {
	if b.Relation == normal.Either || b.Relation == normal.Less || b.Relation == normal.AtMost {
		return false
	}
	b.Negated = !b.Negated
	return c.implied(b, a)
}

func isString(d *program.Decl, x normal.Operand) bool {
	return x.Of == "Error" || x.Of == "" && d.Underlying(x.Expr) == types.Typ[types.String]
}

// withinBound reports whether a new claim keeps a value within an old constant bound.
func (c *comparison) withinBound(b, a normal.Claim) bool {
	for measured, inward := range []token.Token{token.LSS, token.GTR} {
		bound := 1 - measured
		x, limit := a.Operands[measured], a.Operands[bound]
		if a.Relation == normal.Equal {
			x, limit = a.Operands[0], a.Operands[1]
		} else if a.Relation != normal.Less && a.Relation != normal.AtMost {
			return false
		}
		was, now := b.Operands[bound].Value(c.Before.File), limit.Value(c.After.File)
		if a.Negated || !program.IsNumber(was) || !program.IsNumber(now) || !c.sameOperand(b.Operands[measured], x) {
			continue
		}
		// A constant of the source is not the test's own, and may move later.
		if limit.Expr != nil && c.After.NamesSource(limit.Expr) {
			return false
		}
		return constant.Compare(now, inward, was) || constant.Compare(now, token.EQL, was) && (b.Relation == normal.AtMost || a.Relation == normal.Less)
	}
	return false
}

// isErrorCheck reports whether a claim is only that some step did not fail.
func isErrorCheck(d *program.Decl, claim normal.Claim) bool {
	return claim.Relation == normal.Equal && !claim.Negated && claim.Operands[1] == normal.Nil && d.IsError(claim.Operands[0].Expr)
}

// isAboutSubject reports whether a claim looks at what the code under test gives.
func isAboutSubject(d *program.Decl, claim normal.Claim) bool {
	return slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return d.DependsOn(e, d.CallsSubject) })
}

// claimsOf returns all the claims of a check.
func claimsOf(d *program.Decl) []normal.Claim { return claimsWithin(d, d.Node) }

func claimsWithin(d *program.Decl, n ast.Node) (all []normal.Claim) {
	for s := range astutil.Find[ast.Stmt](n) {
		all = append(all, normal.Claims(d.File, s)...)
	}
	return all
}

// takesAnyError reports whether a check needs an error, and never asks which.
func takesAnyError(d *program.Decl) (needs bool) {
	for _, claim := range claimsOf(d) {
		switch {
		case !slices.ContainsFunc(claim.Expressions(), d.IsError), isErrorCheck(d, claim):
		case slices.Contains(claim.Operands, normal.Nil):
			needs = true
		default:
			return false
		}
	}
	return needs
}

// expectsSuccess reports whether a test claims that errors are nil, and claims nothing else of one or of a failed request.
func expectsSuccess(test *program.Decl) (needs bool) {
	isAboutFailure := func(e ast.Expr) bool { return astutil.Has(e, test.IsError) || astutil.Has(e, test.IsBadStatus) }
	for _, claim := range claimsOf(test) {
		if isErrorCheck(test, claim) {
			needs = true
		} else if slices.ContainsFunc(claim.Expressions(), isAboutFailure) {
			return false
		}
	}
	return needs
}
