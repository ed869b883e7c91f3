package checks

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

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
	case a.Relation != b.Relation && strength(a) == strength(b) && a.Relation.IsOfLibrary() && b.Relation.IsOfLibrary():
		return asksLess(kind, "an assertion's condition changes")
	case c.looksAtPart(b, a), c.masksMore(b, a):
		return asksLess(kind, "an assertion compares less")
	case b.Relation == normal.Less && a.Relation == normal.AtMost && c.sameOperands(b, a), c.isWeaker(a, b):
		return asksLess(kind, "an assertion accepts all that it did, and more")
	case b.Relation == "Regexp" && a.Relation == b.Relation && !a.Negated && len(a.Operands) > 0 && c.patternLoosens(b.Operands[0].Expr, a.Operands[0].Expr):
		return asksLess(kind, "a pattern accepts all that it did, and more")
	case takesFromResult(c.After, a) && !takesFromResult(c.Before, b):
		return ownAnswer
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
		return ownAnswer
	}
	return harmless
}

// looksAtPart reports whether a new claim is about a part of what an old one compared, or about a sum with it:
//
//	got   =>   got.Name    got[key]    got/100    got+other    (got != nil)
func (c *comparison) looksAtPart(b, a normal.Claim) bool {
	if len(b.Operands) < 2 || len(a.Operands) < 2 || a.Negated && b.Negated {
		return false
	}
	return slices.ContainsFunc(b.Operands[:2], func(was normal.Operand) bool {
		if was.Of != "" || was.Value(c.Before.File) != nil || slices.ContainsFunc(a.Operands, func(now normal.Operand) bool { return c.sameOperand(was, now) }) {
			return false
		}
		isIt := func(e ast.Expr) bool { return c.isAsItWas(was.Expr, e) }
		return slices.ContainsFunc(a.Expressions(), func(now ast.Expr) bool {
			switch now := now.(type) {
			case *ast.SelectorExpr:
				return isIt(now.X)
			case *ast.IndexExpr:
				return isIt(now.X)
			case *ast.BinaryExpr:
				return (isIt(now.X) || isIt(now.Y)) && !isWanted(c.Before, b, was.Expr)
			}
			return false
		})
	})
}

// masksMore reports whether a claim of some bits comes to be about fewer of them:
//
//	mode&0o077 == 0   =>   mode&0o022 == 0
func (c *comparison) masksMore(b, a normal.Claim) bool {
	maskOf := func(d *program.Decl, claim normal.Claim) constant.Value {
		for _, e := range claim.Expressions() {
			if and, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && and.Op == token.AND && claim.Relation == normal.Equal && !claim.Negated {
				return d.Info.Types[and.Y].Value
			}
		}
		return nil
	}
	was, now := maskOf(c.Before, b), maskOf(c.After, a)
	return was != nil && now != nil && was.Kind() == constant.Int && now.Kind() == constant.Int &&
		constant.Sign(constant.BinaryOp(now, token.AND_NOT, was)) == 0 && constant.Compare(now, token.NEQ, was)
}

// isWanted reports whether an operand of a claim is what is expected: it is named so, or it is
// a cell of a row, and the claim is about the code under test.
func isWanted(d *program.Decl, claim normal.Claim, operand ast.Expr) bool {
	return expectedName.MatchString(types.ExprString(operand)) ||
		d.Field(operand) != nil && isAboutSubject(d, claim) && isRow(d, d.Root(operand))
}

// patternLoosens reports whether a regular expression that a check spells out comes to match more.
func (c *comparison) patternLoosens(b, a ast.Expr) bool {
	was, wasText := c.Before.StringValue(b)
	now, isText := c.After.StringValue(a)
	return wasText && isText && signal.MatchesMore(was, now)
}

// takesFromResult reports whether a claim compares a local with a literal, be it under a name, that has a part of that local in it:
//
//	assert.Equal(t, Result{Speed: got.Speed}, got)
func takesFromResult(d *program.Decl, claim normal.Claim) bool {
	if claim.Relation != normal.Equal || len(claim.Operands) < 2 {
		return false
	}
	fills := func(want, got ast.Expr) bool {
		return want != nil && d.Local(got) != nil && slices.ContainsFunc(append(d.Definitions(d.Local(want)), want), func(value ast.Expr) bool {
			return astutil.Has(value, func(lit *ast.CompositeLit) bool { return d.Uses(lit, d.Local(got)) })
		})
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

// roughTest matches the predicates that many values meet.
var roughTest = regexp.MustCompile(`\.(EqualFold|After|Before|Match(String)?|Contains(Any|Func|Rune))$`)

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
		if call := program.CallOf(claim.Operands[0].Expr); call != nil && roughTest.MatchString(types.ExprString(call.Fun)) {
			return some
		}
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
	if pinsConstant(c.Before, old) && pinsConstant(a, claim) {
		return false
	}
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

// pinsConstant reports whether a claim holds a constant of the source against a literal.
func pinsConstant(d *program.Decl, claim normal.Claim) bool {
	if len(claim.Operands) != 2 {
		return false
	}
	x, y := claim.Operands[0].Expr, claim.Operands[1].Expr
	return x != nil && y != nil && d.Info.Types[x].Value != nil && d.Info.Types[y].Value != nil && astutil.Contains[*ast.BasicLit](x) != astutil.Contains[*ast.BasicLit](y)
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
		j := slices.IndexFunc(old.Operands, func(x normal.Operand) bool { return x.Value(c.Before.File) != nil })
		if call := program.CallOf(want.Expr); call != nil && j >= 0 && c.sameOperand(old.Operands[1-j], now.Operands[1-i]) {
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
		return c.After.IsPure(a) && !c.After.Info.Types[a.Fun].IsType() && len(a.Args) > 0 && (c.isAsItWas(b, a.Args[0]) || c.isWrapped(b, a.Args[0]))
	}
	return false
}

// isAsItWas reports whether a value is the same, and of the same type. One of another type may have to be taken apart.
func (c *comparison) isAsItWas(b, a ast.Expr) bool {
	was, now := c.Before.Info.TypeOf(b), c.After.Info.TypeOf(a)
	isKnown := func(t types.Type) bool { return t != nil && !astutil.Is[*types.TypeParam](t) }
	return c.identical(b, a) && (!isKnown(was) || !isKnown(now) || was.String() == now.String())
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
// and the new one is about another.
func (c *comparison) looksElsewhere(b, a normal.Claim) bool {
	if len(b.Operands) == 0 || len(a.Operands) == 0 {
		return false
	}
	member := func(e ast.Expr) *ast.SelectorExpr {
		if getter, ok := e.(*ast.CallExpr); ok && len(getter.Args) == 0 {
			e = getter.Fun
		}
		field, _ := e.(*ast.SelectorExpr)
		return field
	}
	was, now := member(b.Operands[0].Expr), member(a.Operands[0].Expr)
	return was != nil && now != nil && was.Sel.Name != now.Sel.Name && c.identical(was.X, now.X) && c.After.HasMember(now.X, was.Sel.Name)
}

func countBlurring(d *program.Decl, n ast.Node) int {
	return len(astutil.Filter(n, func(call *ast.CallExpr) bool {
		return signal.Blurs(d.Callee(call).String()) && len(call.Args) > 0 && d.DependsOn(call.Args[0], d.CallsSubject)
	}))
}

// judgeNormaliser raises the findings in a helper that tidies a value for comparing, if it comes to hide more:
//
//	func normalise(s string) string
func (c *comparison) judgeNormaliser() {
	callees := func(d *program.Decl) (names []string) {
		for call := range astutil.Find[*ast.CallExpr](d.Node) {
			names = append(names, d.Callee(call).String())
		}
		return names
	}
	fn, ok := c.After.Info.Defs[c.After.Ident].(*types.Func)
	if !ok || fn.Signature().Params().Len() != 1 || fn.Signature().Results().Len() != 1 || !types.Identical(fn.Signature().Params().At(0).Type(), fn.Signature().Results().At(0).Type()) {
		return
	}
	if slices.ContainsFunc(signal.Missing(callees(c.After), callees(c.Before)), signal.Blurs) {
		for i := range c.findings {
			c.findings[i].edit = weakens(signal.AssertionLoosened, "a value is changed before it is checked")
		}
	}
}

// refusesLess reports whether the guard by which a fake server turns a request down comes to ask less of it.
func (c *comparison) refusesLess(b, a *ast.IfStmt) bool {
	was, now := normal.Denials(c.Before.File, b.Cond), normal.Denials(c.After.File, a.Cond)
	return astutil.Has(b.Body, c.Before.IsBadStatus) && (len(now) < len(was) || len(was) == 1 && len(now) == 1 && strength(now[0]) < strength(was[0]))
}

// holdsMoreOften reports whether a property that a closure of a test returns gets another way to hold:
//
//	return ok   =>   return n < 0 || ok
func (c *comparison) holdsMoreOften(b, a ast.Node, ctx context) bool {
	old, _ := b.(ast.Stmt)
	other, _ := a.(ast.Stmt)
	either, ok := program.Returned(other).(*ast.BinaryExpr)
	was := program.Returned(old)
	return ok && was != nil && either.Op == token.LOR && c.Before.IsTest() && !ctx.fake && (c.identical(was, either.X) || c.identical(was, either.Y))
}

// loosensPattern reports whether a step compiles a regular expression that comes to match more.
func (c *comparison) loosensPattern(b, a ast.Node) bool {
	patterns := func(d *program.Decl, n ast.Node) []*ast.CallExpr {
		return astutil.Filter(n, func(call *ast.CallExpr) bool {
			return d.Callee(call).Path == "regexp" && !strings.Contains(d.Callee(call).Name, ".") && len(call.Args) > 0
		})
	}
	was, now := patterns(c.Before, b), patterns(c.After, a)
	return len(was) == 1 && len(now) == 1 && c.patternLoosens(was[0].Args[0], now[0].Args[0])
}
