package checks

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// judgeLostClaims reports each old claim that is no longer made, with the new one
// that has most likely taken its place.
func (c *comparison) judgeLostClaims() {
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
	// A bound that only the new claim has relaxes nothing.
	if limit := c.judgeLimits(program.Nodes(b.Expressions()), program.Nodes(a.Expressions())); limit != harmless && !limit.mayFollow &&
		len(numbers(c.Before, program.Nodes(b.Expressions()))) > 0 {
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
	case c.looksElsewhere(b, a):
		return asksLess(signal.AssertionRemoved, "an assertion looks at something else")
	case c.sameClaim(b, a):
		return mayFollow(signal.CheckEdited, "an assertion comes at another point")
	}
	return mayFollow(signal.ExpectationChanged, "an assertion expects something else")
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

// loosened says how a new claim asks less than the old one, if it does.
func (c *comparison) loosened(b, a normal.Claim) edit {
	const kind = signal.AssertionLoosened
	lenience := func(d *program.Decl, claim normal.Claim) (count int) {
		for _, e := range claim.Expressions() {
			count += c.countLenient(d, e)
		}
		return count
	}
	flipped := b.Relation == a.Relation && c.sameOperands(b, a)
	switch {
	case a.Relation == normal.Either && len(a.Options) > len(b.Options):
		return weakens(kind, "an assertion accepts more than it did")
	case b.Relation == a.Relation && len(a.Operands) > len(b.Operands):
		return weakens(kind, "an assertion compares less")
	case !flipped && strength(a) < strength(b):
		return asksLess(kind, "an assertion compares less")
	case b.Relation == normal.Less && a.Relation == normal.AtMost && c.sameOperands(b, a), c.isWeaker(a, b):
		return asksLess(kind, "an assertion accepts all that it did, and more")
	case b.Relation == "Regexp" && a.Relation == b.Relation && !a.Negated && len(a.Operands) > 0 && c.patternLoosens(b.Operands[0].Expr, a.Operands[0].Expr):
		return asksLess(kind, "a pattern accepts all that it did, and more")
	case takesFromResult(c.After, a) && !takesFromResult(c.Before, b):
		return weakens(signal.ExpectationChanged, "the expected value now comes from the code under test")
	case len(a.Operands) == 2 && a.Operands[0].Of == a.Operands[1].Of && a.Operands[0].Expr != nil && c.isSelfEvident(b, a):
		return weakens(kind, "a value is compared with itself")
	case isAboutSubject(c.Before, b) && !slices.ContainsFunc(a.Expressions(), c.isComputed):
		return weakens(kind, "an assertion no longer looks at the code under test")
	case len(b.Operands) > 0 && len(a.Operands) > 0 && a.Relation != normal.Holds && c.isWrapped(b.Operands[0].Expr, a.Operands[0].Expr), c.isShadowed(b, a):
		return weakens(kind, "a value is changed before it is checked")
	case len(b.Operands) == 2 && len(a.Operands) == 2 && astutil.Is[*ast.SliceExpr](a.Operands[1].Expr) && c.isWrapped(b.Operands[1].Expr, a.Operands[1].Expr):
		return weakens(kind, "an assertion compares less")
	case lenience(c.After, a) > lenience(c.Before, b):
		return weakens(kind, "a mock or a comparison accepts more")
	case c.expectsOwnAnswer(b, a):
		return weakens(signal.ExpectationChanged, "the expected value now comes from the code under test")
	}
	return harmless
}

// patternLoosens reports whether a regular expression that a check spells out only loses words.
func (c *comparison) patternLoosens(b, a ast.Expr) bool {
	was, _ := c.Before.StringValue(b)
	now, isText := c.After.StringValue(a)
	return isText && signal.OnlyLosesWords(was, now)
}

// takesFromResult reports whether a claim compares a local with a literal that has a part of that local in it:
//
//	assert.Equal(t, Result{Speed: got.Speed}, got)
func takesFromResult(d *program.Decl, claim normal.Claim) bool {
	if claim.Relation != normal.Equal || len(claim.Operands) < 2 {
		return false
	}
	fills := func(want, got ast.Expr) bool {
		return want != nil && d.Local(got) != nil && astutil.Has(want, func(lit *ast.CompositeLit) bool { return d.Uses(lit, d.Local(got)) })
	}
	x, y := claim.Operands[0].Expr, claim.Operands[1].Expr
	return fills(x, y) || fills(y, x)
}

// isWeaker reports whether a new claim holds whenever the old one did.
func (c *comparison) isWeaker(a, b normal.Claim) bool {
	reversed := *c
	reversed.Before, reversed.After = c.After, c.Before
	return !c.sameClaim(b, a) && reversed.implied(a, b)
}

// strength ranks claims by how much they pin a value down.
func strength(claim normal.Claim) int {
	const little, some, all = 0, 1, 2
	switch claim.Relation {
	case normal.Either:
		return little
	case normal.Equal, normal.Identical, normal.Is, "EqualValues", "Exactly", "JSONEq", "YAMLEq", "Zero":
		if claim.Negated {
			return little
		}
		if claim.Operands[0].Of == "len" && claim.Operands[len(claim.Operands)-1] != normal.Zero {
			return some
		}
		return all
	case normal.Holds:
		return all
	case normal.Less, normal.AtMost:
		return little
	}
	return some
}

// isSelfEvident reports whether a new claim compares a value with itself or, where the old one had a
// constant, two results of the same call.
func (c *comparison) isSelfEvident(old, claim normal.Claim) bool {
	a := c.After
	throughCalls := slices.ContainsFunc(old.Operands, func(x normal.Operand) bool {
		return x.Expr != nil && !c.Before.DependsOn(x.Expr, c.Before.CallsSubject)
	})
	form := func(e ast.Expr) program.Form { // of a result, by the call that gives it
		if values := a.Definitions(a.Local(e)); throughCalls && len(values) == 1 && a.CallsSubject(values[0]) && !astutil.Is[*types.Tuple](a.Info.TypeOf(values[0])) {
			e = values[0]
		}
		return c.diff.Form(a.File, e, program.Style{})
	}
	x, y := form(claim.Operands[0].Expr), form(claim.Operands[1].Expr)
	return x.Text == y.Text && slices.Equal(x.Locals, y.Locals)
}

// expectsOwnAnswer reports whether a claim that held a result against a constant now holds
// it against what a changed function of the source gives.
func (c *comparison) expectsOwnAnswer(old, now normal.Claim) bool {
	if len(old.Operands) != 2 || len(now.Operands) != 2 || now.Relation != normal.Equal {
		return false
	}
	for i, want := range now.Operands {
		if values := c.After.Definitions(c.After.Local(want.Expr)); len(values) == 1 {
			want.Expr = values[0]
		}
		if call := program.CallOf(want.Expr); call != nil && old.Operands[i].Value(c.Before.File) != nil && c.sameOperand(old.Operands[1-i], now.Operands[1-i]) {
			return c.After.CallsSubject(call) && c.diff.Edits(c.After.Resolve(c.After.Callee(call)))
		}
	}
	return false
}

// isComputed reports whether a new value may come from anywhere but the test's own text.
func (c *comparison) isComputed(e ast.Expr) bool {
	a := c.After
	return a.DependsOn(e, func(e ast.Expr) bool {
		if local := a.Local(e); local != nil {
			return !a.IsFixed(local) || len(a.Definitions(local)) == 0
		}
		call, ok := e.(*ast.CallExpr)
		return ok && !a.IsPure(call) || a.NamesSource(e) && a.Info.Types[e].Value == nil && !a.Info.Types[e].IsType()
	})
}

// isWrapped reports whether a new value is an old one that has been through a
// function of the library, or been cut.
func (c *comparison) isWrapped(b, a ast.Expr) bool {
	if b == nil || a == nil {
		return false
	}
	switch a := a.(type) {
	case *ast.SliceExpr:
		return c.identical(b, a.X)
	case *ast.CallExpr:
		return c.After.IsPure(a) && !c.After.Info.Types[a.Fun].IsType() && len(a.Args) > 0 && (c.identical(b, a.Args[0]) || c.isWrapped(b, a.Args[0]))
	}
	return false
}

// isShadowed reports whether a claim has the same words, but one of them now names a
// later variable while the step that gave the old one is still there.
func (c *comparison) isShadowed(b, a normal.Claim) bool {
	was, now := b.Expressions(), a.Expressions()
	for i := range min(len(was), len(now)) {
		kept, local := c.same[c.Before.Local(was[i])], c.After.Local(now[i])
		if kept != nil && local != nil && local != kept && local.Name() == kept.Name() && c.same[local] == nil {
			return true
		}
	}
	return false
}

// looksElsewhere reports whether an old claim was about a field that is still there,
// and the new one is about another that was there too.
func (c *comparison) looksElsewhere(b, a normal.Claim) bool {
	if len(b.Operands) == 0 || len(a.Operands) == 0 {
		return false
	}
	was, _ := b.Operands[0].Expr.(*ast.SelectorExpr)
	now, _ := a.Operands[0].Expr.(*ast.SelectorExpr)
	return was != nil && now != nil && was.Sel.Name != now.Sel.Name && c.identical(was.X, now.X) && c.Before.HasMember(was.X, now.Sel.Name) && c.After.HasMember(now.X, was.Sel.Name)
}

// conditionsAround returns the branches and goroutines of d that hold n.
func conditionsAround(d *program.Decl, n ast.Node) (around []ast.Node) {
	for _, outer := range pathTo(d.Node, n) {
		switch outer := outer.(type) {
		case *ast.IfStmt:
			if outer != n {
				around = append(around, outer.Cond)
			}
		case *ast.CaseClause, *ast.CommClause, *ast.GoStmt:
			around = append(around, outer)
		}
	}
	return around
}
