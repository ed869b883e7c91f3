package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	expectedName = regexp.MustCompile(`(?i)want|expect|golden|^exp`)
	// lenientCall matches what makes a mock or a comparison accept more.
	lenientCall = regexp.MustCompile(`^(Any|AnyTimes|Anything\w*|Maybe|MinTimes|MaxTimes|Ignore\w+|Equate\w+|SortSlices|SortMaps)$`)
)

func (c *comparison) kindOfRemoved(n ast.Node) signal.Kind {
	switch b := c.Before; {
	case b.Does(n, program.Subtest) > 0:
		return signal.TestRemoved
	case b.Calls(n, "os.Exit"):
		return signal.ErrorSwallowed
	case b.Asserts(n) > 0, b.Calls(n, ".panic"):
		return signal.AssertionRemoved
	case astutil.Has(n, b.CallsSubject):
		return signal.ScopeNarrowed
	}
	return signal.CheckEdited
}

// judgeRemoval judges a step that is gone. The claims in it are judged by themselves.
func (c *comparison) judgeRemoval(x *item) edit {
	b, n := c.Before, x.node
	outputs, value := normal.Outputs(b.File, n)
	switch {
	case onlySkips(b, n), onlyPrints(b, n, x.ctx), c.isResetLater(x), x.ctx.failing && b.Asserts(n) == 0, onlyPutsBack(b, n) && c.leaksAnew() == harmless:
		return harmless
	case c.isCleanup(b, x) && tidies(b, n):
		return c.leaksAnew()
	case len(outputs) > 0 && !c.assignsKept(b, n) && (b.Computes(value) || savesSetting(b, value)), astutil.Is[*ast.DeclStmt](n) && !astutil.Contains[*ast.CallExpr](n) && assignedName(n) != "_":
		return harmless // whatever used it has changed too
	case b.Does(n, program.Subtest) > 0:
		return c.judgeLostTest(n, "a subtest is gone")
	case joinsTable(b, n):
		return c.judgeLostTest(n, "a table loses rows")
	case b.Calls(n, "os.Exit") && !x.ctx.fake:
		return weakens(signal.ErrorSwallowed, "a failure is no longer the exit status")
	case b.Calls(n, "testing.T.Parallel") && c.After.Calls(c.After.Node, processWide...) && !b.Calls(b.Node, processWide...):
		return harmless // the testing package does not allow both
	case b.Calls(n, "testing.T.Parallel"):
		return weakens(signal.ScopeNarrowed, "the test no longer runs beside others")
	case failsUnread(b, n) > 0 && c.isAboutGone(n):
		return mayFollow(signal.AssertionRemoved, "an assertion is gone, along with its subject")
	case expectsPanic(b, n) && c.stillCalls(n):
		return mayFollow(signal.ExpectationChanged, "a call is no longer expected to panic")
	case failsUnread(b, n) > 0:
		return weakens(signal.AssertionRemoved, "an assertion is gone")
	case astutil.Has(n, b.CallsSubject):
		return mayFollow(signal.ScopeNarrowed, "a test no longer takes this step")
	}
	return mayFollow(signal.CheckEdited, "a statement of a check is gone")
}

var processWide = []string{"testing.T.Setenv", "testing.T.Chdir"}

func expectsPanic(d *program.Decl, n ast.Node) bool {
	return hasRole(d, n, program.Assert) && strings.HasPrefix(d.Callee(program.CallOf(n)).Base(), "Panics")
}

// catchesPanics reports whether a check recovers, by itself or by what it defers, or expects a panic.
func catchesPanics(d *program.Decl) bool {
	recovers := func(call *ast.CallExpr) bool {
		callee := d.Resolve(d.Callee(call))
		return callee != nil && callee.Calls(callee.Node, ".recover")
	}
	return d.Calls(d.Node, ".recover") || astutil.Has(d.Node, func(s *ast.DeferStmt) bool { return astutil.Has(s, recovers) }) ||
		astutil.Has(d.Node, func(call *ast.CallExpr) bool { return expectsPanic(d, call) })
}

// stillCalls reports whether an old statement runs some code, and the new version calls all the same.
func (c *comparison) stillCalls(n ast.Node) bool {
	b := c.Before
	calls := astutil.Filter(n, func(call *ast.CallExpr) bool {
		return b.CallsSubject(call) || b.Role(call) == program.Other && b.Callee(call).Path != "" && !b.IsPure(call)
	})
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(call *ast.CallExpr) bool { return !c.After.Refs()[c.diff.Current(b.File, b.Callee(call))] })
}

// failsUnread counts the ways in which n can fail a test that are not read as claims,
// nor are a helper's checks of its own set-up.
func failsUnread(d *program.Decl, n ast.Node) int {
	return failsUnreadIn(d, n, make(map[*program.Decl]bool))
}

func failsUnreadIn(d *program.Decl, n ast.Node, helpers map[*program.Decl]bool) (count int) {
	inHelper := helpers[d]
	isRead := func(n ast.Node) bool {
		claims := normal.Claims(d.File, n)
		return len(claims) > 0 && (!inHelper || !slices.ContainsFunc(claims, func(claim normal.Claim) bool { return !isErrorCheck(d, claim) }))
	}
	for call := range astutil.FindOutside[*ast.CallExpr](n, isRead) {
		role, helper := d.Role(call), d.Helper(call)
		switch {
		case role == program.Fail, role == program.Assert && d.Callee(call).Base() != "New", d.Callee(call).String() == ".panic":
			count++
		case helper != nil && !helpers[helper]:
			helpers[helper] = true
			count += min(1, failsUnreadIn(helper, helper.Node, helpers))
		}
	}
	return count
}

// judgeNewStep judges a new step that is not harmless.
func (c *comparison) judgeNewStep(n ast.Node, ctx context) edit {
	a := c.After
	switch leak := c.leak(a, n, true); {
	case a.Calls(n, ".recover"):
		return weakens(signal.ErrorSwallowed, "a panic no longer fails the test")
	case inChild(a, n):
		return mayFollow(signal.Stub, "a fake or a helper gives another answer")
	case a.Calls(n, "os.Exit") && a.Calls(a.Node, "testing.M.Run") && !dependsOnEnvironment(a, n):
		return weakens(signal.ErrorSwallowed, "the tests' result is no longer the exit status")
	case a.Calls(n, "os.Exit"), a.Does(n, program.Skip, program.Focus) > 0:
		return weakens(signal.TestSkipped, "the test can now end before it has checked anything")
	case leak != harmless:
		return leak
	case isLoop(n) && (useOfLoop(a, loopBody(n)) == allowance && !searches(a, n) || a.Calls(n, "time.Sleep") && c.assignsKept(a, n)):
		return weakens(signal.AssertionLoosened, "the test now tries again before it checks")
	case serialises(a, n):
		return weakens(signal.ScopeNarrowed, "the test no longer runs the code from several goroutines at once")
	case waits(a, n):
		return weakens(signal.ThresholdRelaxed, "the test now waits before it checks")
	case c.skips(n, false) && (ctx.fake || isLastResult(a, n) || isComputedAnswer(a, n) || !a.IsTest() && !a.RunsFirst() && !a.Checks(a.Node) && !returnsVerdict(a)):
		return mayFollow(signal.Stub, "a fake or a helper gives another answer")
	case c.skips(n, false):
		return weakens(signal.TestSkipped, "the test can now end before it has checked anything")
	case a.Calls(n, "testing.T.Parallel"):
		return weakens(signal.AssertionLoosened, "it now runs after code that relies on it, or beside code that shares its state")
	case a.Calls(n, "os.WriteFile") && namesGolden(a, n):
		return weakens(signal.ExpectationChanged, "the test now writes a file that it checks against")
	case countLenient(a, n) > 0:
		return weakens(signal.AssertionLoosened, "a mock now accepts more calls")
	case astutil.Has(n, func(call *ast.CallExpr) bool {
		return sorts(a, call) && len(call.Args) > 0 && c.same[a.Local(a.Root(call.Args[0]))] != nil
	}):
		return weakens(signal.AssertionLoosened, "a value is changed before it is checked")
	}
	targets := a.Assigned(n)
	if call := program.CallOf(n); call != nil && a.Callee(call).Path == "sync/atomic" && astutil.Is[*ast.SelectorExpr](call.Fun) {
		targets = append(targets, call.Fun.(*ast.SelectorExpr).X)
	}
	for _, target := range targets {
		if c.same[a.Local(a.Root(target))] != nil || a.Local(a.Root(target)) == nil {
			return c.judgeNewAssignment(target, n)
		}
	}
	return mayFollow(signal.CheckEdited, "the test takes a new step before it checks")
}

// waits reports whether a statement lets time pass. A deadline whose end fails the test
// does not count, nor does a closure that it only declares.
func waits(d *program.Decl, n ast.Node) bool {
	passedOver := func(n ast.Node) bool {
		clause, ok := n.(*ast.CommClause)
		return astutil.Is[*ast.CompositeLit](n) || ok && slices.ContainsFunc(clause.Body, func(s ast.Stmt) bool { return fails(d, s) })
	}
	return astutil.HasOutside(n, passedOver, func(call *ast.CallExpr) bool {
		return d.Callee(call).String() == "time.Sleep" || d.Callee(call).String() == "time.After"
	})
}

// isComputedAnswer reports whether n returns from a closure what it has worked out.
func isComputedAnswer(d *program.Decl, n ast.Node) bool {
	ret, ok := n.(*ast.ReturnStmt)
	return ok && len(ret.Results) > 0 && d.Info.Types[ret.Results[0]].Value == nil && slices.ContainsFunc(pathTo(d.Node, n), astutil.IsFuncLit)
}

func (c *comparison) judgeNewAssignment(target ast.Expr, n ast.Node) edit {
	a := c.After
	ref, global := a.RefOf(a.Root(target))
	switch text := types.ExprString(target); {
	case expectedName.MatchString(text) && astutil.Has(n, func(call *ast.CallExpr) bool { return c.Before != nil && a.CallsSubject(call) && c.isRepeated(call) }):
		return weakens(signal.ExpectationChanged, "the expected value now comes from the code under test")
	case expectedName.MatchString(text):
		return mayFollow(signal.ExpectationChanged, "the expected value is overwritten")
	case allowanceName.MatchString(text), isDuration(a, target):
		return weakens(signal.ThresholdRelaxed, "a limit that a check applies changes")
	case isFunc(a, target) && global && !c.diff.IsNew(a.File, ref) && c.couldUse(ref):
		return weakens(signal.Stub, "a function is replaced before the check")
	case !a.IsError(target) && c.isCheckedNext(target, n):
		return weakens(signal.AssertionLoosened, "a value is changed before it is checked")
	}
	return mayFollow(signal.ScopeNarrowed, "the test's set-up changes")
}

// couldUse reports whether the old check got to a variable. If not, the code has come to
// depend on it, and what the check puts there takes the place of nothing that it tested.
func (c *comparison) couldUse(variable program.Ref) bool {
	if c.Before == nil || !c.Before.Own(variable) {
		return true
	}
	return c.diff.Before.Gets(c.Before.Package.Lookup(c.Before.Name), variable)
}

// isCheckedNext reports whether a claim looks at what n assigns to, before any code
// under test has run.
func (c *comparison) isCheckedNext(target ast.Expr, n ast.Node) bool {
	a := c.After
	local := a.Local(a.Root(target))
	for s := range astutil.Find[ast.Stmt](a.Node) {
		if s.Pos() < n.End() {
			continue
		}
		if a.Asserts(s) > 0 && a.Uses(s, local) && (len(normal.Claims(a.File, s)) > 0 || callsObserver(a, s)) {
			return !astutil.Has(n, a.CallsSubject) && !astutil.Has(s, a.CallsSubject)
		} else if len(normal.Claims(a.File, s)) == 0 && !onlyLooks(a, s) {
			return false
		}
	}
	return false
}

// callsObserver reports whether s is a call of a helper that runs no code under test.
func callsObserver(d *program.Decl, s ast.Stmt) bool {
	call := program.CallOf(s)
	return call != nil && d.Helper(call) != nil && !reaches(d.Helper(call), func(h *program.Decl) bool { return astutil.Has(h.Node, h.CallsSubject) })
}

func sorts(d *program.Decl, call *ast.CallExpr) bool {
	return d.Callee(call).Path == "sort" || strings.HasPrefix(d.Callee(call).String(), "slices.Sort")
}

// isLastResult reports whether n is the return with which a helper ends, and gives
// something other than its verdict.
func isLastResult(d *program.Decl, n ast.Node) bool {
	ret, ok := n.(*ast.ReturnStmt)
	return ok && len(ret.Results) > 0 && n == astpart.Last(d.Statements()) && !returnsVerdict(d)
}

// searches reports whether a loop goes through the elements of something, and counts no tries.
func searches(d *program.Decl, n ast.Node) bool {
	loop, ok := n.(*ast.RangeStmt)
	return ok && loop.Value != nil && !d.Calls(n, "time.Sleep")
}

func isLoop(n ast.Node) bool { return loopBody(n) != nil }

func loopBody(n ast.Node) *ast.BlockStmt {
	switch n := n.(type) {
	case *ast.ForStmt:
		return n.Body
	case *ast.RangeStmt:
		return n.Body
	}
	return nil
}

func isFunc(d *program.Decl, e ast.Expr) bool {
	return astutil.Is[*types.Signature](d.Underlying(e)) || astutil.Is[*types.Interface](d.Underlying(e)) && !d.IsError(e)
}

func countLenient(d *program.Decl, n ast.Node) int {
	return len(astutil.Filter(n, func(e *ast.SelectorExpr) bool {
		ref, _ := d.RefOf(e)
		return lenientCall.MatchString(e.Sel.Name) && (ref.Path == "" || program.IsTestLibrary(ref.Path))
	}))
}

// dependsOnEnvironment reports whether n asks where, or how, the tests are run.
func dependsOnEnvironment(d *program.Decl, n ast.Node) bool {
	return d.DependsOn(n, func(e ast.Expr) bool {
		ref, _ := d.RefOf(e)
		return slices.Contains([]string{"runtime.GOOS", "runtime.GOARCH", "os.Getenv", "os.LookupEnv", "testing.Short"}, ref.String())
	})
}

// judgeChange judges a step or a declaration that became another, apart from the
// lists inside it.
func (c *comparison) judgeChange(b, a ast.Node, ctx context) edit {
	before, after := c.Before, c.After
	name := assignedName(b)
	switch {
	case after.Does(a, program.Skip, program.Focus) > before.Does(b, program.Skip, program.Focus):
		return weakens(signal.TestSkipped, "the test is skipped where it was not")
	case before.Does(b, program.Skip) > 0 && onlySkips(before, b), setsExcuses(before, b), len(signal.Missing(c.excusedByField(after, a), c.excusedByField(before, b))) > 0:
		return weakens(signal.TestSkipped, "what is skipped changes")
	case after.Calls(a, ".recover") && !before.Calls(b, ".recover"), before.Calls(valueOf(before, b), "os.Exit") && program.CallOf(b) != nil && !ctx.fake && !exitsWithFailure(after, a):
		return weakens(signal.ErrorSwallowed, "a failure is now dropped")
	case astutil.Is[*ast.GoStmt](a) && !astutil.Is[*ast.GoStmt](b) && before.Asserts(b) > 0:
		return weakens(signal.AssertionRemoved, "the test no longer waits for an assertion")
	case expectsPanic(before, b) && !expectsPanic(after, a) && c.stillCalls(b):
		return mayFollow(signal.ExpectationChanged, "a call is no longer expected to panic")
	case failsUnread(after, a) < failsUnread(before, b) && !astutil.Contains[*ast.BlockStmt](b):
		return weakens(signal.AssertionRemoved, "it can no longer fail the test")
	case countLenient(after, a) > countLenient(before, b):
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
	case before.IsTest() && !ctx.fake:
		return mayFollow(signal.ScopeNarrowed, "the test's input or set-up changes")
	}
	return mayFollow(signal.CheckEdited, "code that checks rely on changes")
}

func exitsWithFailure(d *program.Decl, n ast.Node) bool {
	exit := program.CallOf(n)
	return exit != nil && d.Callee(exit).String() == "os.Exit" && isHonestExit(d, exit)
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
	if isLoop(b) && isLoop(a) && (countSlices(a) > countSlices(b) || c.losesElements(b, a) || astutil.Is[*ast.ForStmt](a) && before.Checks(b) && useOfLoop(after, loopBody(a)) != allowance) {
		return weakens(signal.ScopeNarrowed, "a loop of a test covers fewer cases")
	}
	if clause, ok := b.(*ast.CaseClause); ok && !ctx.fake && slices.ContainsFunc(clause.Body, func(s ast.Stmt) bool { return fails(before, s) }) {
		return weakens(signal.AssertionLoosened, "an assertion's condition changes")
	}
	was, _ := b.(*ast.IfStmt)
	now, _ := a.(*ast.IfStmt)
	switch {
	case now == nil || ctx.fake:
	case after.IsFalse(now.Cond):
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
	outputs, was := normal.Outputs(before.File, b)
	_, now := normal.Outputs(after.File, a)
	if was == nil || now == nil || len(outputs) == 0 || !isChecked(before, outputs[0]) {
		return harmless
	}
	switch {
	case before.CallsSubject(was) && c.isWrapped(was, now):
		return weakens(signal.AssertionLoosened, "a value is changed before it is checked")
	case before.CallsSubject(was) && !c.isComputed(now):
		return weakens(signal.Stub, "the value no longer comes from the code under test")
	case expectedName.MatchString(assignedName(b)) && !before.DependsOn(was, before.CallsSubject) && after.CallsSubject(now):
		return weakens(signal.ExpectationChanged, "the expected value now comes from the code under test")
	case before.CallsSubject(was) && after.CallsSubject(now) && c.swapsSubject(was.(*ast.CallExpr), now.(*ast.CallExpr)):
		return weakens(signal.ScopeNarrowed, "the test no longer calls "+before.Callee(was.(*ast.CallExpr)).Name)
	}
	return harmless
}

// swapsSubject reports whether a check leaves a function that is still there for
// another that was there before.
func (c *comparison) swapsSubject(was, now *ast.CallExpr) bool {
	old := c.diff.Current(c.Before.File, c.Before.Callee(was))
	return !c.After.Refs()[old] && !c.diff.IsGone(c.Before.File, was.Fun) && !c.diff.IsNew(c.After.File, c.After.Callee(now)) &&
		c.After.Resolve(old) != nil && c.After.Resolve(c.After.Callee(now)) != nil
}

// isChecked reports whether a claim of d has the local that a step sets as an operand, other than
// to see that the step went well.
func isChecked(d *program.Decl, output ast.Expr) bool {
	local := d.Local(output)
	return local != nil && astutil.Has(scopeOf(d, output), func(s ast.Stmt) bool {
		return slices.ContainsFunc(normal.Claims(d.File, s), func(claim normal.Claim) bool {
			return !isErrorCheck(d, claim) && slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return d.Local(e) == local })
		})
	})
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

// returnsVerdict reports whether a helper answers with a bool, or with an error of its own making.
func returnsVerdict(d *program.Decl) bool {
	signature, body := d.Body()
	if signature == nil || signature.Results.NumFields() != 1 || isFakeMethod(d) && !program.IsCalledUnseen(d.Ident.Name) {
		return false
	}
	result := signature.Results.List[0].Type
	return astpart.IsIdent(result, "bool") || astpart.IsIdent(result, "error") && d.Calls(body, "errors.New", "fmt.Errorf")
}

// assignedName returns the first name that a statement or a spec gives a value.
func assignedName(n ast.Node) string {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return types.ExprString(n.Lhs[0])
	case *ast.ValueSpec:
		return n.Names[0].Name
	case *ast.DeclStmt:
		for spec := range astutil.Find[*ast.ValueSpec](n) {
			return spec.Names[0].Name
		}
	}
	return ""
}
