package checks

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// judgeLostClaims reports each old claim that is no longer made, with the new one
// that has most likely taken its place.
func (c *comparison) judgeLostClaims() {
	c.lost = slices.DeleteFunc(c.lost, func(b *item) bool { return c.alwaysHeld(*b.claim) })
	for _, b := range c.lost {
		if i := slices.IndexFunc(c.gained, func(a *item) bool { return c.contradicted(*b.claim, *a.claim) && a.writes == b.writes }); i >= 0 {
			pair(b, c.gained[i])
			b.turned = true
		}
	}
	// Those that are much alike choose first.
	for _, least := range []float64{2, 1, 0.3} {
		for _, b := range c.lost {
			if b.partner != nil {
				continue
			}
			if a := likeliest(c.gained, func(a *item) float64 { return c.claimAffinity(b, a) - least }); a != nil {
				pair(b, a)
			}
		}
	}
	for _, b := range c.lost {
		if i := slices.IndexFunc(c.gained, func(a *item) bool { return c.takesPlaceOf(a, b) }); i >= 0 {
			pair(b, c.gained[i])
		}
	}
	for _, b := range c.lost {
		var e edit
		var now ast.Node
		if b.partner != nil {
			e, now = c.judgeClaimChange(b, b.partner), b.partner.node
		} else {
			e = c.judgeLostClaim(b)
		}
		switch {
		case !e.asksLess:
		case slices.ContainsFunc(b.claim.Expressions(), func(e ast.Expr) bool { return c.isAboutGone(e) }):
			e = mayFollow(signal.AssertionRemoved, "an assertion is gone, along with its subject")
		case c.isSuperseded(b):
			e = mayFollow(signal.ExpectationChanged, "the test now expects another outcome")
		}
		e.ofClaim = e != harmless
		c.report(e, b.node, now)
	}
}

// alwaysHeld reports whether an old claim compared a length with itself, by a slip.
func (c *comparison) alwaysHeld(claim normal.Claim) bool {
	x := claim.Operands
	return claim.Relation == normal.Equal && !claim.Negated && len(x) == 2 && x[0].Of == "len" && x[1].Of == "len" &&
		c.Before.Computes(x[0].Expr) && types.ExprString(x[0].Expr) == types.ExprString(x[1].Expr)
}

func (c *comparison) claimAffinity(b, a *item) float64 {
	if a.partner != nil {
		return 0
	}
	score := b.words.Likeness(a.words)
	if c.sameClaim(*b.claim, *a.claim) {
		return score + 2
	}
	// Of two bounds on one value, a lower one stays a lower one.
	if isBound(*b.claim) && isBound(*a.claim) && (c.sameOperand(b.claim.Operands[0], a.claim.Operands[0]) || c.sameOperand(b.claim.Operands[1], a.claim.Operands[1])) {
		return score + 1.75
	}
	if len(b.claim.Operands) > 0 && slices.ContainsFunc(a.claim.Operands, func(x normal.Operand) bool {
		if pointer, ok := x.Expr.(*ast.StarExpr); ok && !astutil.Is[*ast.StarExpr](b.claim.Operands[0].Expr) {
			x.Expr = pointer.X // the value has become optional
		}
		return x.Expr != nil && b.claim.Operands[0].Expr != nil && c.identical(b.claim.Operands[0].Expr, x.Expr)
	}) {
		if strength(*a.claim) >= strength(*b.claim) {
			score += 0.5
		}
		return score + 1
	}
	// Most claims about errors look alike, and are about other steps.
	if isErrorCheck(c.Before, *b.claim) || isErrorCheck(c.After, *a.claim) {
		if !isErrorCheck(c.Before, *b.claim) || !isErrorCheck(c.After, *a.claim) || c.same[c.Before.Local(b.claim.Operands[0].Expr)] != nil {
			return 0
		}
		return 0.5
	}
	if b.form == a.form {
		return score + 0.5
	}
	return score
}

// looksAtSame reports whether the first operand of a new claim is one of an old claim's.
func (c *comparison) looksAtSame(b, a normal.Claim) bool {
	return slices.ContainsFunc(b.Operands, func(x normal.Operand) bool { return c.sameOperand(x, a.Operands[0]) })
}

func isBound(claim normal.Claim) bool {
	return claim.Relation == normal.Less || claim.Relation == normal.AtMost
}

func (c *comparison) judgeLostClaim(x *item) edit {
	b, claim := c.Before, *x.claim
	about := func(f func(ast.Expr) bool) bool { return slices.ContainsFunc(claim.Expressions(), f) }
	isDropped := func(e ast.Expr) bool {
		return astutil.Has(e, func(id *ast.Ident) bool { return c.dropped[b.Local(id)] })
	}
	isFromHelper := func(e ast.Expr) bool {
		return slices.ContainsFunc(b.Definitions(b.Local(e)), func(value ast.Expr) bool {
			call, ok := value.(*ast.CallExpr)
			return ok && b.Helper(call) != nil && c.diff.OnBothSides(b.Helper(call))
		})
	}
	switch {
	case isErrorCheck(b, claim) && about(isDropped) && about(isFromHelper): // the helper must now make that claim
		return harmless
	case about(isDropped) && isAboutSubject(b, claim), isErrorCheck(b, claim) && about(func(e ast.Expr) bool { return c.isAboutGone(e) }):
		return mayFollow(signal.AssertionRemoved, "an assertion is gone, along with its subject")
	case !isErrorCheck(b, claim):
		return asksLess(signal.AssertionRemoved, "an assertion is gone")
	case about(isDropped): // as when t.TempDir takes the place of os.MkdirTemp
		return harmless
	}
	// It goes with its step, unless that was what the test is about.
	for _, step := range c.removals {
		outputs, value := normal.Outputs(b.File, step.node)
		inside := astutil.Within(x.node, step.node)
		checked := slices.ContainsFunc(outputs, func(e ast.Expr) bool { return b.Local(e) != nil && b.Local(e) == b.Local(claim.Operands[0].Expr) })
		switch {
		case checked && b.CallsSubject(value) && len(outputs) == 1 && !c.isFollowed(x), inside && astutil.Has(step.node, b.CallsSubject) && !c.isFollowed(x):
			return weakens(signal.AssertionRemoved, "an assertion is gone")
		case checked, inside:
			return harmless
		}
	}
	return weakens(signal.ErrorSwallowed, "an error is no longer checked")
}

// isFollowed reports whether an old claim has others after it that are not about errors, or
// is in a helper that goes on to hand its caller what it has set up.
func (c *comparison) isFollowed(x *item) bool {
	b := c.Before
	if b.Func != nil && b.Func.Type.Results.NumFields() > 0 && !returnsVerdict(b) {
		return true
	}
	return astutil.Has(b.Node, func(s ast.Stmt) bool {
		return s.Pos() > x.node.Pos() && slices.ContainsFunc(normal.Claims(b.File, s), func(claim normal.Claim) bool {
			return !slices.Contains(claim.Operands, normal.Nil)
		})
	})
}

func (c *comparison) judgeClaimChange(old, now *item) edit {
	b, a := *old.claim, *now.claim
	// A bound that only the new claim has relaxes nothing, nor does one that gives way to an exact value.
	isPinned := isBound(b) && a.Relation == normal.Equal && !a.Negated && c.looksAtSame(b, a)
	if limit := c.judgeLimits(program.Nodes(b.Expressions()), program.Nodes(a.Expressions())); limit != harmless && !limit.mayFollow && !isPinned &&
		(len(numbers(c.Before, program.Nodes(b.Expressions()))) > 0 || isBound(b) && isBound(a)) {
		return limit
	}
	if e := c.loosened(b, a); e != harmless && !old.turned {
		return e
	}
	switch was, is := conditionsAround(c.Before, old.node), conditionsAround(c.After, now.node); {
	case !c.failsAlike(b, a) && !isGivenT(c.After, a.T):
		return weakens(signal.AssertionRemoved, "its failure no longer gets to the test")
	case hasFalse(c.After, is) && !hasFalse(c.Before, was): // as one for another system has
		return weakens(signal.AssertionRemoved, "an assertion is behind a condition that never holds")
	case slices.ContainsFunc(is, func(n ast.Node) bool { return dependsOnEnvironment(c.After, n) }) && len(is) > len(was):
		return weakens(signal.TestSkipped, "a check now runs only in some places")
	case len(is) > len(was), now.exits > old.exits:
		return weakens(signal.AssertionLoosened, "an assertion now runs only under a condition")
	case c.mayNeverRun(now.node) && !slices.ContainsFunc(pathTo(c.Before.Node, old.node), astpart.IsLoop):
		return weakens(signal.AssertionLoosened, "an assertion now runs only if the result is not empty")
	case c.looksElsewhere(b, a):
		return asksLess(signal.AssertionRemoved, "an assertion looks at something else")
	case c.sameClaim(b, a):
		if now.list == old.list && now.writes < old.writes {
			return weakens(signal.AssertionLoosened, "an assertion now comes before a step that it checked")
		}
		return mayFollow(signal.CheckEdited, "an assertion comes at another point")
	}
	return mayFollow(signal.ExpectationChanged, "an assertion expects something else")
}

// mayNeverRun reports whether a new claim is in a loop over what the code under test gives, of which nothing else is claimed.
func (c *comparison) mayNeverRun(n ast.Node) bool {
	a := c.After
	return slices.ContainsFunc(pathTo(a.Node, n), func(outer ast.Node) bool {
		loop, ok := outer.(*ast.RangeStmt)
		if !ok || !a.DependsOn(loop.X, a.CallsSubject) || !a.Uses(n, a.Local(loop.Value)) || len(a.Assigned(loop)) > 0 {
			return false
		}
		return !slices.ContainsFunc(claimsOf(a), func(claim normal.Claim) bool {
			return slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return strings.Contains(types.ExprString(e), types.ExprString(loop.X)) })
		})
	})
}

func hasFalse(d *program.Decl, conditions []ast.Node) bool {
	return slices.ContainsFunc(conditions, func(n ast.Node) bool { return astutil.Is[ast.Expr](n) && d.IsFalse(n.(ast.Expr)) })
}

// isGivenT reports whether t is one that d is handed or comes from one, as env.T may, and
// not one that d makes.
func isGivenT(d *program.Decl, t ast.Expr) bool {
	isParameter := func(e ast.Expr) bool {
		local := d.Local(e)
		return local != nil && len(d.Definitions(local)) == 0 && !astutil.Has(d.Node, func(s *ast.DeclStmt) bool {
			return s.Pos() <= local.Pos() && local.Pos() < s.End()
		})
	}
	isMade := func(e ast.Expr) bool { return d.Info.Types[e].IsType() && d.IsTesting(e) }
	return d.DependsOn(t, isParameter) && !d.DependsOn(t, isMade)
}

// conditionsAround returns the branches and goroutines of d that hold n.
func conditionsAround(d *program.Decl, n ast.Node) (around []ast.Node) {
	for _, outer := range pathTo(d.Node, n) {
		switch outer := outer.(type) {
		case *ast.IfStmt:
			if outer != n && n.Pos() >= outer.Body.Pos() {
				around = append(around, outer.Cond)
			}
		case *ast.CaseClause, *ast.CommClause, *ast.GoStmt:
			around = append(around, outer)
		}
	}
	return around
}
