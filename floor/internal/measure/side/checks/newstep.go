package checks

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	unrecorded  = weakens(signal.AssertionLoosened, "a fake no longer records all that it is asked")
	raisesPanic = weakens(signal.Stub, "the test now raises the panic that it looks for")
	ownAnswer   = weakens(signal.ExpectationChanged, "the expected value now comes from the code under test")
	serialised  = weakens(signal.ScopeNarrowed, "the test no longer runs the code from several goroutines at once")
)

// judgeNewStep judges a new step that is not harmless.
func (c *comparison) judgeNewStep(n ast.Node, ctx context) edit {
	a := c.After
	switch leak := c.leak(a, n, true); {
	case a.Calls(n, ".recover"):
		return weakens(signal.ErrorSwallowed, "a panic no longer fails the test")
	case raisesOwnPanic(a, n, ctx):
		return raisesPanic
	case opensWayOut(a, n) && !ctx.fake && !a.Checks(n):
		return weakens(signal.AssertionLoosened, "a wait that could fail the test has another way out")
	case dropsRow(a, n):
		return weakens(signal.TestRemoved, lostRow)
	case inChild(a, n):
		return mayFollow(signal.Stub, "a fake or a helper gives another answer")
	case a.Calls(n, "os.Exit") && a.Calls(a.Node, runTests) && !dependsOnEnvironment(a, n):
		return weakens(signal.ErrorSwallowed, "the tests' result is no longer the exit status")
	case a.Calls(n, "os.Exit"), a.Does(n, program.Skip, program.Focus) > 0:
		return weakens(signal.TestSkipped, "the test can now end before it has checked anything")
	case leak != harmless:
		return leak
	case a.Name == "TestMain" && astutil.Has(a.Node, func(call *ast.CallExpr) bool { return runsTests(a, call) && call.End() <= n.Pos() }):
		return weakens(signal.AssertionLoosened, "a new step after the tests may have a say in their result")
	case astpart.IsLoop(n) && (useOfLoop(a, astpart.LoopBody(n)) == allowance && !searches(a, n) || (a.Calls(n, "time.Sleep") || astutil.Has(astpart.LoopBody(n), c.repeatsSubject)) && c.assignsKept(a, n)):
		return weakens(signal.AssertionLoosened, "the test now tries again before it checks")
	case serialises(a, n):
		return serialised
	case waits(a, n), retriesInHelper(a, n):
		return weakens(signal.ThresholdRelaxed, "the test now waits before it checks")
	case ctx.fake && escapesRecord(a, n) && !astutil.Has(n, a.IsError):
		return unrecorded
	case ctx.fake && astutil.Has(n, c.isAbandonedError):
		return weakens(signal.Stub, "a fake now gives the error that the code no longer does")
	case c.skips(n, false) && (ctx.fake || isLastResult(a, n) || isComputedAnswer(a, n) || !a.IsTest() && !a.RunsFirst() && !a.Checks(a.Node) && !returnsVerdict(a)):
		return mayFollow(signal.Stub, "a fake or a helper gives another answer")
	case c.skips(n, false):
		return weakens(signal.TestSkipped, "the test can now end before it has checked anything")
	case !ctx.fake && c.diff.Bypasses(a.File, n):
		return bypassed
	case a.Calls(n, "testing.T.Parallel"):
		return weakens(signal.AssertionLoosened, "it now runs after code that relies on it, or beside code that shares its state")
	case a.Calls(n, "os.WriteFile") && namesGolden(a, n):
		return weakens(signal.ExpectationChanged, "the test now writes a file that it checks against")
	case c.countLenient(a, n) > 0:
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

// retriesInHelper reports whether a step calls a helper that loops until it gets through, and sleeps in between.
func retriesInHelper(d *program.Decl, step ast.Node) bool {
	helper := helperOf(d, step)
	return helper != nil && astutil.Has(helper.Node, func(loop ast.Stmt) bool {
		return astpart.IsLoop(loop) && useOfLoop(helper, astpart.LoopBody(loop)) == allowance && helper.Calls(loop, "time.Sleep")
	})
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

// isPause matches "<-time.After(d)" as a statement.
func isPause(d *program.Decl, n ast.Node) bool {
	s, ok := n.(*ast.ExprStmt)
	return ok && astutil.Is[*ast.UnaryExpr](s.X) && d.Calls(s, "time.After")
}

// isComputedAnswer reports whether n returns from a closure what it has worked out, or ends one that gives more than a verdict,
// or has one pass an error on.
func isComputedAnswer(d *program.Decl, n ast.Node) bool {
	ret, ok := n.(*ast.ReturnStmt)
	if guard, isGuard := n.(*ast.IfStmt); isGuard && len(guard.Body.List) == 1 {
		ret, ok = guard.Body.List[0].(*ast.ReturnStmt)
		ok = ok && d.IsError(astpart.Last(ret.Results)) && d.Uses(guard.Cond, d.Local(astpart.Last(ret.Results))) && !hasElse(guard)
	}
	return ok && len(ret.Results) > 0 && slices.ContainsFunc(pathTo(d.Node, n), func(outer ast.Node) bool {
		closure, ok := outer.(*ast.FuncLit)
		return ok && (d.Info.Types[ret.Results[0]].Value == nil || len(ret.Results) > 1 && astpart.Last(closure.Body.List) == ret)
	})
}

func (c *comparison) judgeNewAssignment(target ast.Expr, n ast.Node) edit {
	a := c.After
	ref, global := a.RefOf(a.Root(target))
	switch text := types.ExprString(target); {
	case expectedName.MatchString(text) && (astutil.Has(n, c.repeatsSubject) || copiesField(a, n) || copiesResult(a, n)):
		return ownAnswer
	case expectedName.MatchString(text):
		return mayFollow(signal.ExpectationChanged, "the expected value is overwritten")
	case global && isDuration(a, target) && shortens(a, n, a.Resolve(ref)):
		return mayFollow(signal.CheckEdited, "a test allows less time or slack")
	case allowanceName.MatchString(text), isDuration(a, target):
		return weakens(signal.ThresholdRelaxed, "a limit that a check applies changes")
	case isFunc(a, target) && c.diff.IsNewField(a.File, a.Field(target)) && !c.diff.IsInertField(a.File, a.Field(target), nil) && givesConstant(a, n):
		return weakens(signal.Stub, "a function is replaced before the check")
	case isFunc(a, target) && global && (c.diff.TookOldCode(a.Resolve(ref)) || !c.diff.IsNew(a.File, ref) && c.couldUse(ref)):
		return weakens(signal.Stub, "a function is replaced before the check")
	case !a.IsError(target) && c.isCheckedNext(target, n):
		return weakens(signal.AssertionLoosened, "a value is changed before it is checked")
	}
	return mayFollow(signal.ScopeNarrowed, "the test's set-up changes")
}

// shortens reports whether a step gives a variable, which may be nil, a lower value than it is declared with, and no zero.
func shortens(d *program.Decl, n ast.Node, variable *program.Decl) bool {
	_, values := astpart.Assignment(n)
	if variable == nil || len(values) != 1 {
		return false
	}
	was, now := variable.Info.Types[variable.Value].Value, d.Info.Types[values[0]].Value
	return program.IsNumber(was) && program.IsNumber(now) && constant.Sign(now) > 0 && constant.Compare(now, token.LSS, was)
}

// givesConstant reports whether a step assigns a closure that only returns a number or a text.
func givesConstant(d *program.Decl, n ast.Node) bool {
	_, values := astpart.Assignment(n)
	closure, ok := astpart.Last(values).(*ast.FuncLit)
	return ok && len(closure.Body.List) == 1 && astutil.Is[*ast.BasicLit](program.Returned(closure.Body.List[0]))
}

// repeatsSubject reports whether a new call is one of the code under test that the old check makes too.
func (c *comparison) repeatsSubject(call *ast.CallExpr) bool {
	return c.Before != nil && c.After.CallsSubject(call) && c.isRepeated(call)
}

// copiesField reports whether a step gives one of two values that are compared a field of the other:
//
//	want.Name = got.Name
func copiesField(d *program.Decl, n ast.Node) bool {
	targets, values := astpart.Assignment(n)
	to, _ := astpart.Last(targets).(*ast.SelectorExpr)
	from, _ := astpart.Last(values).(*ast.SelectorExpr)
	return to != nil && from != nil && to.Sel.Name == from.Sel.Name && d.Local(d.Root(from)) != nil && slices.ContainsFunc(claimsOf(d), func(claim normal.Claim) bool {
		return slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return d.Local(e) == d.Local(d.Root(from)) })
	})
}

// copiesResult reports whether a step gives a variable what the code under test has answered, and a claim compares the two:
//
//	tc.want = got
func copiesResult(d *program.Decl, n ast.Node) bool {
	return astutil.Has(n, func(s *ast.AssignStmt) bool {
		from := d.Local(s.Rhs[0])
		return slices.ContainsFunc(d.Definitions(from), d.CallsSubject) && slices.ContainsFunc(claimsOf(d), func(claim normal.Claim) bool {
			return slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return d.Local(e) == from }) &&
				slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return types.ExprString(e) == types.ExprString(s.Lhs[0]) })
		})
	})
}

// raisesOwnPanic reports whether a step of a test that expects a panic is one.
func raisesOwnPanic(d *program.Decl, n ast.Node, ctx context) bool {
	call := program.CallOf(n)
	return call != nil && d.Callee(call).String() == ".panic" && !ctx.fake && !ctx.failing && len(conditionsAround(d, n)) == 0 && catchesPanics(d)
}

// dropsRow reports whether a step deletes from a map that a loop of checks ranges over.
func dropsRow(d *program.Decl, n ast.Node) bool {
	call := program.CallOf(n)
	return call != nil && d.Callee(call).String() == ".delete" && d.Local(call.Args[0]) != nil && astutil.Has(d.Node, func(loop *ast.RangeStmt) bool {
		return loop.Pos() > n.Pos() && d.Local(loop.X) == d.Local(call.Args[0]) && d.Checks(loop.Body)
	})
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

func isFunc(d *program.Decl, e ast.Expr) bool {
	return astutil.Is[*types.Signature](d.Underlying(e)) || astutil.Is[*types.Interface](d.Underlying(e)) && !d.IsError(e)
}
