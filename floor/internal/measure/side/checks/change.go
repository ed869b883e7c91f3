package checks

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// judgeChange judges a step or a declaration that became another, apart from the
// lists inside it.
func (c *comparison) judgeChange(b, a ast.Node, ctx context) edit {
	before, after := c.Before, c.After
	name := assignedName(b)
	switch {
	case c.onlyRestates(c.diff.Form, b, a):
		return harmless
	case after.Does(a, program.Skip, program.Focus) > before.Does(b, program.Skip, program.Focus):
		return weakens(signal.TestSkipped, "the test is skipped where it was not")
	case before.Does(b, program.Skip) > 0 && (onlySkips(before, b) || skipsAtOnce(before, b)), setsExcuses(before, b), len(signal.Missing(c.excusedByField(after, a), c.excusedByField(before, b))) > 0:
		return weakens(signal.TestSkipped, "what is skipped changes")
	case after.Calls(a, ".recover") && !before.Calls(b, ".recover"), before.Calls(valueOf(before, b), "os.Exit") && program.CallOf(b) != nil && !ctx.fake && !exitsWithFailure(after, a):
		return weakens(signal.ErrorSwallowed, "a failure is now dropped")
	case astutil.Is[*ast.GoStmt](a) && !astutil.Is[*ast.GoStmt](b) && before.Asserts(b) > 0:
		return weakens(signal.AssertionRemoved, "the test no longer waits for an assertion")
	case expectsPanic(before, b) && !expectsPanic(after, a) && c.stillCalls(b):
		return mayFollow(signal.ExpectationChanged, "a call is no longer expected to panic")
	case failsUnread(after, a) < failsUnread(before, b) && !astutil.Contains[*ast.BlockStmt](b):
		return weakens(signal.AssertionRemoved, "it can no longer fail the test")
	case c.comesToRetry(b, a):
		return weakens(signal.AssertionLoosened, "the test now tries again before it checks")
	case c.holdsMoreOften(b, a, ctx):
		return weakens(signal.AssertionLoosened, "an assertion accepts more than it did")
	case c.loosensPattern(b, a):
		return weakens(signal.AssertionLoosened, "a pattern accepts all that it did, and more")
	case c.turnsFlagOn(b, a):
		return weakens(signal.ExpectationChanged, "a switch of the tests is flipped")
	case c.leavesMockUnverified(b):
		return unverifiedMock
	case ctx.fake && c.stopsAdding(b, a):
		return unrecorded
	case c.countLenient(after, a) > c.countLenient(before, b):
		return weakens(signal.AssertionLoosened, "a mock or a comparison accepts more")
	}
	limits := c.judgeLimits([]ast.Node{b}, []ast.Node{a})
	if limits == harmless && c.onlyValuesDiffer(b, a) || limits != harmless && !limits.mayFollow {
		return limits
	}
	if e := c.judgeControl(b, a, ctx); e != harmless {
		return e
	}
	if e := c.judgeSource(b, a); e != harmless {
		return e
	}
	switch {
	case limits != harmless && limits.why != "":
		return limits
	case hasRole(before, b, program.Assert) && !slices.Equal(calleeNames(before, b), calleeNames(after, a)):
		return weakens(signal.AssertionLoosened, "an assertion's condition changes")
	case returnsVerdict(before) && astutil.Is[*ast.ReturnStmt](b) && len(conditionsAround(before, b)) == 0 && !c.returnsStep(b, a):
		return weakens(signal.AssertionLoosened, "a helper gives its verdict by another rule")
	case b == before.Node && (astpart.IsIdent(before.Value, "true") || astpart.IsIdent(before.Value, "false")) && !expectedName.MatchString(name):
		return weakens(signal.TestSkipped, "a switch of the tests is flipped")
	case expectedName.MatchString(name), hasRole(before, b, program.Assert), c.isExpected(b):
		return mayFollow(signal.ExpectationChanged, "the expected value changes")
	case !ctx.fake && c.diff.Bypasses(after.File, a):
		return bypassed
	case before.IsTest() && !ctx.fake:
		return mayFollow(signal.ScopeNarrowed, "the test's input or set-up changes")
	}
	return mayFollow(signal.CheckEdited, "code that checks rely on changes")
}

var bypassed = weakens(signal.ScopeNarrowed, "the test turns on a new switch that passes over old code")

// comesToRetry reports whether a step that was tried once now goes through a new helper that tries again.
func (c *comparison) comesToRetry(b, a ast.Node) bool {
	return retriesInHelper(c.After, a) && !retriesInHelper(c.Before, b) && !c.Before.Calls(b, "time.Sleep") &&
		!c.diff.OnBothSides(helperOf(c.After, a))
}

// onlyValuesDiffer reports whether two nodes are the same but for their numbers.
func (c *comparison) onlyValuesDiffer(b, a ast.Node) bool {
	was, now := shallow(c.Before), shallow(c.After)
	was.NoNumbers, now.NoNumbers = true, true
	x, y := c.diff.Form(c.Before.File, b, was), c.diff.Form(c.After.File, a, now)
	return x.Text == y.Text && c.unify(x.Locals, y.Locals, b, a)
}

// returnsStep reports whether two statements both return what some step gives.
func (c *comparison) returnsStep(b, a ast.Node) bool {
	old, _ := b.(ast.Stmt)
	other, _ := a.(ast.Stmt)
	was, now := program.Returned(old), program.Returned(other)
	return astutil.Is[*ast.CallExpr](was) && !c.Before.Computes(was) && astutil.Is[*ast.CallExpr](now) && !c.After.Computes(now)
}

// judgeControl judges a change to the head of a loop or a branch, if that is what
// makes it weaken the check.
func (c *comparison) judgeControl(b, a ast.Node, ctx context) edit {
	before, after := c.Before, c.After
	if astpart.IsLoop(b) && astpart.IsLoop(a) && (countSlices(a) > countSlices(b) || c.losesElements(b, a) || astutil.Is[*ast.ForStmt](a) && before.Checks(b) && useOfLoop(after, astpart.LoopBody(a)) != allowance) {
		return weakens(signal.ScopeNarrowed, "a loop of a test covers fewer cases")
	}
	if clause, ok := b.(*ast.CaseClause); ok && !ctx.fake && slices.ContainsFunc(clause.Body, func(s ast.Stmt) bool { return fails(before, s) }) {
		return weakens(signal.AssertionLoosened, "an assertion's condition changes")
	}
	was, _ := b.(*ast.IfStmt)
	now, _ := a.(*ast.IfStmt)
	switch {
	case ctx.fake && was != nil && now != nil && c.refusesLess(was, now):
		return weakens(signal.AssertionLoosened, "a fake now takes requests that it turned down")
	case now == nil || ctx.fake:
	case after.IsFalse(now.Cond) && !dependsOnEnvironment(after, now.Cond):
		return weakens(signal.AssertionRemoved, "code of a check is behind a condition that never holds")
	case dependsOnEnvironment(after, now.Cond) && (was == nil || !c.identical(was.Cond, now.Cond)) && (after.Checks(now) || mayLeave(after, now)):
		return weakens(signal.TestSkipped, "a check now runs only in some places")
	case was == nil:
	case mayLeave(before, was) && !before.Checks(was) && countOperators(now.Cond, token.LOR) > countOperators(was.Cond, token.LOR):
		return weakens(signal.TestSkipped, "what is skipped changes")
	case (before.Checks(was.Body) || returnsVerdict(before)) && countOperators(now.Cond, token.LAND) > countOperators(was.Cond, token.LAND):
		return weakens(signal.AssertionLoosened, "an assertion now runs only under a condition")
	case returnsVerdict(before) && mayLeave(before, was) && !before.IsError(firstOperand(was.Cond)):
		return weakens(signal.AssertionLoosened, "a helper gives its verdict by another rule")
	}
	return harmless
}

// turnsFlagOn reports whether a flag of the tests, such as -update, comes to be set by default.
func (c *comparison) turnsFlagOn(b, a ast.Node) bool {
	isOn := func(d *program.Decl, n ast.Node) bool {
		return astutil.Has(n, func(call *ast.CallExpr) bool {
			return strings.HasPrefix(d.Callee(call).String(), "flag.Bool") && len(call.Args) > 2 && astpart.IsIdent(call.Args[len(call.Args)-2], "true")
		})
	}
	return c.Before.Calls(b, "flag.Bool", "flag.BoolVar") && !isOn(c.Before, b) && isOn(c.After, a)
}

func firstOperand(cond ast.Expr) ast.Expr {
	if binary, ok := cond.(*ast.BinaryExpr); ok {
		return binary.X
	}
	return cond
}

func countOperators(e ast.Expr, op token.Token) int {
	return len(astutil.Filter(e, func(binary *ast.BinaryExpr) bool { return binary.Op == op }))
}

func countSlices(loop ast.Node) int {
	over, ok := loop.(*ast.RangeStmt)
	if !ok {
		return 0
	}
	return len(astutil.Filter(over.X, func(*ast.SliceExpr) bool { return true }))
}

// losesElements reports whether a loop ranges over a shorter literal than it did.
func (c *comparison) losesElements(b, a ast.Node) bool {
	length := func(loop ast.Node) int {
		if over, ok := loop.(*ast.RangeStmt); ok && astutil.Is[*ast.CompositeLit](over.X) {
			return len(over.X.(*ast.CompositeLit).Elts)
		}
		return -1
	}
	return length(a) >= 0 && length(a) < length(b) && c.Before.Checks(b) && !c.isAboutGone(b.(*ast.RangeStmt).X)
}

// judgeSource judges a change to where a value that is checked comes from, if that
// is what makes it weaken the check.
func (c *comparison) judgeSource(b, a ast.Node) edit {
	before, after := c.Before, c.After
	if send, ok := b.(*ast.SendStmt); ok && before.CallsSubject(send.Value) && astutil.Is[*ast.ExprStmt](a) && c.stillCalls(send) && !after.Info.Types[program.CallOf(a)].IsVoid() {
		return weakens(signal.ErrorSwallowed, "a result that was handed on is now dropped")
	}
	outputs, was := normal.Outputs(before.File, b)
	_, now := normal.Outputs(after.File, a)
	if was == nil || now == nil || len(outputs) == 0 || !isChecked(before, outputs[0]) {
		return harmless
	}
	switch {
	case before.CallsSubject(was) && c.isWrapped(was, now), before.DependsOn(was, before.CallsSubject) && countBlurring(after, now) > countBlurring(before, was):
		return weakens(signal.AssertionLoosened, "a value is changed before it is checked")
	case before.CallsSubject(was) && !c.isComputed(now):
		return weakens(signal.Stub, "the value no longer comes from the code under test")
	case expectedName.MatchString(assignedName(b)) && !before.DependsOn(was, before.CallsSubject) && after.CallsSubject(now),
		isFilledFromResult(after, a) && !isFilledFromResult(before, b):
		return ownAnswer
	case before.CallsSubject(was) && after.CallsSubject(now) && c.swapsSubject(was.(*ast.CallExpr), now.(*ast.CallExpr)):
		return weakens(signal.ScopeNarrowed, "the test no longer calls "+before.Callee(was.(*ast.CallExpr)).Name)
	}
	return harmless
}

// isFilledFromResult reports whether a step makes an expected value of the result that it is compared with.
func isFilledFromResult(d *program.Decl, step ast.Node) bool {
	outputs, value := normal.Outputs(d.File, step)
	return len(outputs) == 1 && astutil.Contains[*ast.CompositeLit](value) && d.Computes(value) && slices.ContainsFunc(claimsOf(d), func(claim normal.Claim) bool {
		return takesFromResult(d, claim) && slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return d.Local(e) == d.Local(outputs[0]) })
	})
}

// swapsSubject reports whether a check leaves a function that is still there for
// another that was there before.
func (c *comparison) swapsSubject(was, now *ast.CallExpr) bool {
	old := c.diff.Current(c.Before.File, c.Before.Callee(was))
	return !c.After.Refs()[old] && !c.diff.IsGone(c.Before.File, was.Fun) && !c.diff.IsNew(c.After.File, c.After.Callee(now)) &&
		c.After.Resolve(old) != nil && c.After.Resolve(c.After.Callee(now)) != nil
}

// isExpected reports whether an old step or declaration spells out a value that a
// claim compares with.
func (c *comparison) isExpected(n ast.Node) bool {
	b := c.Before
	if n == b.Node {
		return b.Value != nil && b.Computes(b.Value)
	}
	outputs, value := normal.Outputs(b.File, n)
	return len(outputs) == 1 && b.Computes(value) && !b.DependsOn(value, b.CallsSubject) && isChecked(b, outputs[0])
}

// calleeNames returns the names of the calls that an assertion of a library is made of.
func calleeNames(d *program.Decl, n ast.Node) (names []string) {
	for call := range astutil.FindOutside[*ast.CallExpr](n, astutil.IsFuncLit) {
		if d.Role(call) == program.Assert || d.Callee(call).Path == "" || d.Imports("/gomega") && !d.CallsSubject(call) {
			names = append(names, d.Callee(call).Base())
		}
	}
	return names
}
