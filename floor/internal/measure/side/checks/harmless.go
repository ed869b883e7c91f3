package checks

import (
	"cmp"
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
)

func hasRole(d *program.Decl, n ast.Node, role program.Role) bool {
	call := program.CallOf(n)
	return call != nil && d.Role(call) == role
}

func isSubtest(d *program.Decl, n ast.Node) bool {
	return hasRole(d, n, program.Subtest) && len(program.CallOf(n).Args) > 0
}

// subtestBody returns the closure of a step that runs it as a subtest, and is over when that is. Otherwise it is nil.
func subtestBody(d *program.Decl, n ast.Node) *ast.BlockStmt {
	if !isSubtest(d, n) || d.Callee(program.CallOf(n)).Base() != "Run" || d.Calls(n, "testing.T.Parallel", "testing.T.Cleanup") {
		return nil
	}
	if closure, ok := astpart.Last(program.CallOf(n).Args).(*ast.FuncLit); ok {
		return closure.Body
	}
	return nil
}

// opensSubtest reports whether a step calls a closure that does no more than run a subtest on state of its own:
//
//	try := func(name string, n int) { t.Run(name, func(t *testing.T) {...}) }
func (c *comparison) opensSubtest(n ast.Node) bool {
	a, call := c.After, program.CallOf(n)
	if call == nil || slices.ContainsFunc(call.Args, c.isShared) {
		return false
	}
	values := a.Definitions(a.Local(call.Fun))
	closure, ok := astpart.Last(values).(*ast.FuncLit)
	return ok && len(values) == 1 && len(closure.Body.List) == 1 && isSubtest(a, closure.Body.List[0]) &&
		!slices.ContainsFunc(a.Assigned(closure), func(target ast.Expr) bool {
			local := a.Local(a.Root(target))
			return local == nil || declaredEarlier(a, local, closure)
		})
}

func fails(d *program.Decl, n ast.Node) bool { return hasRole(d, n, program.Fail) }

// idle reports whether a statement only logs.
func idle(d *program.Decl, n ast.Node) bool { return hasRole(d, n, program.Log) && d.OnlyObserves(n) }

// onlyPrints reports whether a step of a test writes to a terminal that no test reads.
func onlyPrints(d *program.Decl, n ast.Node, ctx context) bool {
	call := program.CallOf(n)
	if call != nil && d.Name == "TestMain" && strings.HasPrefix(d.Callee(call).String(), "fmt.Fprint") && d.Denotes(program.Ref{Path: "os", Name: "Stderr"})(call.Args[0]) {
		return !inChild(d, n) && !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !onlyLooks(d, &ast.ExprStmt{X: arg}) })
	}
	if call == nil || ctx.fake || !printing.MatchString(d.Callee(call).String()) || inChild(d, n) ||
		slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !d.OnlyObserves(arg) }) {
		return false
	}
	for test := range cmp.Or(d.Package.Lookup(d.Name), d).Tests() {
		if strings.HasPrefix(test.Name, "Example") {
			return false
		}
	}
	return d.Test && !d.RunsFirst() && !slices.ContainsFunc(d.Package.Files, func(f *program.File) bool {
		return program.ContainsAny(f.Data, "os.Stdout =", "os.Stdout, os.Stderr =", "log.SetOutput(")
	}) && !astutil.Has(d.Node, func(closure *ast.FuncLit) bool { return astutil.Within(n, closure) && !ctx.inTest })
}

var printing = regexp.MustCompile(`^(fmt|log)\.Print|^\.print`)

// isRefused reports whether a new step calls the code under test and must get an error. What
// is refused has done nothing. It must be no step of the old test, which would then be tried twice.
func (c *comparison) isRefused(x *item) bool {
	a := c.After
	outputs, value := normal.Outputs(a.File, x.node)
	call, ok := value.(*ast.CallExpr)
	if !ok || len(outputs) == 0 || c.assignsKept(a, x.node) || a.Helper(call) != nil || slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !a.Computes(arg) }) {
		return false
	}
	err := a.Local(astpart.Last(outputs))
	return a.IsError(astpart.Last(outputs)) &&
		slices.ContainsFunc(c.gained, func(y *item) bool { return y.list == x.list && needsError(a, *y.claim, err) }) &&
		!c.isRepeated(call)
}

// needsError reports whether a claim fails if a local is nil.
func needsError(d *program.Decl, claim normal.Claim, err types.Object) bool {
	if len(claim.Operands) != 2 || claim.Operands[0].Expr == nil || d.Local(claim.Operands[0].Expr) != err || err == nil {
		return false
	}
	if claim.Operands[1] == normal.Nil {
		return claim.Negated
	}
	return !claim.Negated && (claim.Relation == normal.Is || claim.Relation == "ErrorAs" || claim.Operands[0].Of == "Error")
}

// isAnotherCase reports whether a new step is one more in a run of calls that are each checked, and
// that would be the rows of a table if they had been written as one:
//
//	wantError(t, p, "1 +")
//	wantError(t, p, "(1")    // new
//	wantError(t, p, "1 1")
func (c *comparison) isAnotherCase(x *item) bool {
	a := c.After
	call := program.CallOf(valueOf(a, x.node))
	// Where the rest of the test looks only at errors, such a run sets nothing up.
	isRun := x.sequel != "" && x.ctx.inTest && !slices.ContainsFunc(x.later, func(y *item) bool { return y.partner != nil && !asksOnlyForErrors(a, y) })
	isChecked := func(step *item) bool {
		return step.isChecked || checksItself(a, step.node) || isRun && step.sequel != ""
	}
	if call == nil || c.overwrites(x.node) || !isChecked(x) || c.isRepeated(call) {
		return false
	}
	isAlike := func(y *item) bool {
		other := program.CallOf(valueOf(a, y.node))
		return other != nil && c.diff.Key(a.File, other.Fun) == c.diff.Key(a.File, call.Fun) && a.Local(a.Root(other.Fun)) == a.Local(a.Root(call.Fun)) && isChecked(y)
	}
	// What it leaves behind is seen first by the next old step, if that shares any state, and by no old claim.
	next := slices.IndexFunc(x.later, func(y *item) bool {
		return y.claim == nil && y.partner != nil && !c.isCleanup(a, y) && (isAlike(y) || astutil.Has(y.node, func(id *ast.Ident) bool { return c.isShared(id) }))
	})
	return next >= 0 && isAlike(x.later[next]) && !slices.ContainsFunc(x.later[:next], func(y *item) bool { return y.claim != nil && y.partner != nil && !isErrorCheck(a, *y.claim) })
}

// asksOnlyForErrors reports whether all that an item claims is that steps fail, or that they do not.
func asksOnlyForErrors(d *program.Decl, x *item) bool {
	if x.claim != nil {
		return slices.ContainsFunc(x.claim.Expressions(), d.IsError)
	}
	return d.Asserts(x.node) == 0
}

// isRepeated reports whether the old check makes a new call too, which is then made twice.
func (c *comparison) isRepeated(call *ast.CallExpr) bool {
	form := c.diff.Key(c.After.File, call)
	return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return c.isGivenAnew(c.After.Local(arg)) }) && astutil.Has(c.Before.Node, func(old *ast.CallExpr) bool {
		return c.Before.Callee(old).Base() == c.After.Callee(call).Base() && c.diff.Key(c.Before.File, old) == form
	})
}

// isGivenAnew reports whether a new step gives data to a local, which may be nil.
func (c *comparison) isGivenAnew(local types.Object) bool {
	a := c.After
	return local != nil && slices.ContainsFunc(c.additions, func(x *item) bool {
		outputs, value := normal.Outputs(a.File, x.node)
		return len(outputs) == 1 && a.Local(outputs[0]) == local && a.Computes(value) && c.spellsData(value)
	})
}

// failsAtOnce reports whether n is a clause of a select that only adds a way to fail.
func failsAtOnce(d *program.Decl, n ast.Node) bool {
	clause, ok := n.(*ast.CommClause)
	return ok && len(clause.Body) > 0 && fails(d, clause.Body[0]) && !astutil.Is[*ast.SendStmt](clause.Comm) && !astutil.Has(clause, d.CallsSubject)
}

// onlySkips reports whether all that a statement can do is skip the test.
func onlySkips(d *program.Decl, n ast.Node) bool {
	if call := program.CallOf(n); call != nil {
		if helper := d.Helper(call); helper != nil && helper != d && helper.Func != nil && helper.Func.Body != nil && d.Does(call, program.Skip) > 0 {
			return helper.Asserts(helper.Node) == 0 && !slices.ContainsFunc(helper.Func.Body.List, func(s ast.Stmt) bool {
				return !idle(helper, s) && (program.CallOf(s) != nil && !hasRole(helper, s, program.Skip) || program.CallOf(s) == nil && helper.Does(s, program.Skip) == 0)
			})
		}
		return d.Role(call) == program.Skip && strings.HasPrefix(d.Callee(call).Base(), "Skip")
	}
	guard, ok := n.(*ast.IfStmt)
	if !ok || hasElse(guard) || guard.Init != nil && astutil.Has(guard.Init, d.CallsSubject) {
		return false
	}
	for _, s := range guard.Body.List {
		ret, returns := s.(*ast.ReturnStmt)
		branch, branches := s.(*ast.BranchStmt)
		if onlySkips(d, s) || returns && len(ret.Results) == 0 && d.IsTest() || branches && branch.Tok == token.CONTINUE {
			return true
		} else if !idle(d, s) {
			return false
		}
	}
	return false
}

// skipsAtOnce reports whether n is a clause of a switch that skips the test for the cases that it lists.
func skipsAtOnce(d *program.Decl, n ast.Node) bool {
	clause, ok := n.(*ast.CaseClause)
	return ok && slices.ContainsFunc(clause.Body, func(s ast.Stmt) bool { return onlySkips(d, s) })
}

func hasElse(s *ast.IfStmt) bool {
	block, ok := s.Else.(*ast.BlockStmt)
	return s.Else != nil && (!ok || len(block.List) > 0)
}

// setup matches the calls that bear on the specs or subtests before them, too.
var setup = regexp.MustCompile(`^((Just)?(Before|After)(Each|All|Suite)|Parallel|Setenv|Chdir)$`)

// isHarmless reports whether a new step cannot affect the existing checks.
func (c *comparison) isHarmless(x *item) bool {
	a, n, ctx := c.After, x.node, x.ctx
	call := program.CallOf(n)
	switch {
	case isForChild(a, n), onlyPutsBack(a, n), c.isNeverTaken(n), c.isNewRoute(n), joinsTable(a, n), onlyPrints(a, n, ctx), failsAtOnce(a, n), c.followsTests(x),
		a.Name == "TestMain" && givesUpLoudly(a, n, false) && !inChild(a, n), c.resetsNewVariable(n):
		return true
	case a.LockCall(n) != nil:
		return !locksSubject(a, n)
	case serialises(a, n) && !ctx.atEnd, raisesOwnPanic(a, n, ctx), isPause(a, n) && !ctx.atEnd, c.isCleanup(a, x) && c.runsBeforeCheck(n):
		return false
	case c.leak(a, n, true) != harmless && !c.isCleanup(a, x) && !c.isolates(n):
		return false
	case isSubtest(a, n), runsSubtests(a, n), c.opensSubtest(n), hasRole(a, n, program.Skip) && !onlySkips(a, n): // or a new pending spec
		return ctx.atEnd || (!c.overwrites(n) || setsOnlyWhatIsReset(a, n)) && (!c.isCheckedByParent(x) || !c.disturbs(n))
	case checksAfterEach(a, n):
		return true
	case opensWayOut(a, n) && !ctx.fake, c.isCleanup(a, x) && c.cleansUpForOthers(n):
		return false
	case a.Calls(n, ".recover"):
		return ctx.atEnd && !astutil.HasOutside(n, astutil.IsFuncLit, func(*ast.DeferStmt) bool { return true })
	case ctx.failing, c.isCleanup(a, x), ctx.fake && (c.isNewBranch(n) || c.refusesMore(n)), c.isolates(n):
		return true
	case c.skips(n, ctx.atEnd), inChild(a, n) && a.Calls(n, "os.Exit"):
		return false
	case call != nil && a.Callee(call).String() == "testing.T.Parallel":
		return c.mayRunParallel(n)
	case !ctx.atEnd:
		return !c.disturbs(n) || c.isRefused(x) || c.isAnotherCase(x)
	case call != nil && setup.MatchString(a.Callee(call).Base()):
		// Parallel subtests of the old test run later than its end, and Ginkgo's
		// set-up applies to the specs before it.
		return a.Callee(call).Path == "testing" && !a.Calls(a.Node, "testing.T.Parallel")
	}
	return !slices.ContainsFunc(a.Assigned(n), func(target ast.Expr) bool {
		local := a.Local(a.Root(target))
		return c.same[local] != nil && c.readLater(local, n)
	})
}

// isCheckedByParent reports whether old claims come after a new subtest, and are in no subtest of their own.
func (c *comparison) isCheckedByParent(subtest *item) bool {
	return slices.ContainsFunc(subtest.later, func(x *item) bool { return x.partner != nil && x.claim != nil && !isErrorCheck(c.After, *x.claim) })
}

// opensWayOut reports whether n is a clause of a select that can fail the test, as one with a deadline does.
// The new clause lets that wait end well.
func opensWayOut(d *program.Decl, n ast.Node) bool {
	clauses, ok := parentOf(d, n).(*ast.BlockStmt)
	return ok && astutil.Is[*ast.CommClause](n) && slices.ContainsFunc(clauses.List, func(s ast.Stmt) bool { return failsAtOnce(d, s) })
}

// assignsKept reports whether n assigns to a local that both versions have.
func (c *comparison) assignsKept(d *program.Decl, n ast.Node) bool {
	return slices.ContainsFunc(d.Assigned(n), func(target ast.Expr) bool { return c.same[d.Local(d.Root(target))] != nil })
}

// mayLeave reports whether a statement can keep those after it from running, in a test that has not failed.
func mayLeave(d *program.Decl, n ast.Node) bool {
	passedOver := func(n ast.Node) bool { return astutil.IsFuncLit(n) || len(normal.Claims(d.File, n)) > 0 }
	return astutil.HasOutside(n, passedOver, func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.ReturnStmt:
			return true
		case *ast.BranchStmt:
			return inner.Label != nil || !slices.ContainsFunc(pathTo(n, inner), func(outer ast.Node) bool { return catches(outer, inner) })
		case *ast.CallExpr:
			return isSkip(d, inner)
		}
		return false
	})
}

func catches(outer ast.Node, branch *ast.BranchStmt) bool {
	return astpart.IsLoop(outer) || branch.Tok != token.CONTINUE && (astutil.Is[*ast.CaseClause](outer) || astutil.Is[*ast.CommClause](outer))
}

func isSkip(d *program.Decl, call *ast.CallExpr) bool {
	helper := d.Helper(call)
	return d.Role(call) == program.Skip || d.Callee(call).String() == "runtime.Goexit" || helper != nil && helper.Does(helper.Node, program.Skip) > 0
}

// skips reports whether a new statement can keep old ones from running. At the end
// of a test there are none, but a skip still changes its outcome.
func (c *comparison) skips(n ast.Node, atEnd bool) bool {
	a := c.After
	if !atEnd {
		return mayLeave(a, n)
	}
	endsLoop := c.inLoop(n) && mayLeave(a, n) && stopsLoop(n)
	return endsLoop || astutil.HasOutside(n, astutil.IsFuncLit, func(call *ast.CallExpr) bool { return isSkip(a, call) })
}

// readLater reports whether a closure, or the next turn of a loop, may read a
// local after the statement n.
func (c *comparison) readLater(local types.Object, n ast.Node) bool {
	return astutil.Has(c.After.Node, func(outer ast.Node) bool {
		switch outer := outer.(type) {
		case *ast.FuncLit:
			return outer.End() <= n.Pos() && c.After.Uses(outer, local) && !isOver(c.After, outer, local) && !setsFirst(c.After, outer.Body, local)
		case *ast.RangeStmt, *ast.ForStmt:
			return local.Pos() < outer.Pos() && outer.Pos() < n.Pos() && n.End() < outer.End()
		}
		return false
	})
}

// isOver reports whether a closure is a subtest that has no more use for a local once its step has ended.
func isOver(d *program.Decl, closure ast.Node, local types.Object) bool {
	body := subtestBody(d, parentOf(d, closure))
	return body != nil && !d.Escaping(body)[local]
}

// inLoop reports whether the innermost function around n has a loop around it.
func (c *comparison) inLoop(n ast.Node) (in bool) {
	for outer := range ast.Preorder(c.After.Node) {
		if outer.Pos() < n.Pos() && n.End() < outer.End() {
			switch outer.(type) {
			case *ast.FuncLit:
				in = false
			case *ast.RangeStmt, *ast.ForStmt:
				in = true
			}
		}
	}
	return in
}
