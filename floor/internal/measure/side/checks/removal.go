package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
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
	case b.LockCall(n) != nil && !locksSubject(b, n), onlySkips(b, n), onlyPrints(b, n, x.ctx), seedsByClock(b, n), c.isResetLater(x), x.ctx.failing && b.Asserts(n) == 0, onlyPutsBack(b, n) && c.leaksAnew() == harmless:
		return harmless
	case c.isCleanup(b, x) && tidies(b, n):
		return c.leaksAnew()
	case len(outputs) > 0 && !c.assignsKept(b, n) && (b.Computes(value) || savesSetting(b, value)), astutil.Is[*ast.DeclStmt](n) && !astutil.Contains[*ast.CallExpr](n) && assignedName(n) != "_":
		return harmless // whatever used it has changed too
	case c.onlyFeedsWhatIsGone(n):
		return harmless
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
	case c.leavesMockUnverified(n):
		return unverifiedMock
	case failsUnread(b, n) > 0 && c.isAboutGone(n):
		return mayFollow(signal.AssertionRemoved, "an assertion is gone, along with its subject")
	case expectsPanic(b, n) && c.stillCalls(n):
		return mayFollow(signal.ExpectationChanged, "a call is no longer expected to panic")
	case givesVerdict(b, n) && !c.isAboutGone(n):
		return lostVerdict
	case failsUnread(b, n) > 0:
		return weakens(signal.AssertionRemoved, "an assertion is gone")
	case astutil.Has(n, b.CallsSubject):
		return mayFollow(signal.ScopeNarrowed, "a test no longer takes this step")
	}
	return mayFollow(signal.CheckEdited, "a statement of a check is gone")
}

// onlyFeedsWhatIsGone reports whether all that an old step does is log, and count or collect in locals that the check no longer has:
//
//	for _, p := range paths { t.Log(p); names = append(names, p.name) }
func (c *comparison) onlyFeedsWhatIsGone(n ast.Node) bool {
	b := c.Before
	isKept := func(target ast.Expr) bool {
		local := b.Local(target)
		return local == nil || c.same[local] != nil || len(b.Definitions(local)) == 0 && local.Pos() < b.Func.Body.Pos()
	}
	doesMore := func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.CallExpr:
			return b.Role(inner) != program.Log && !b.IsPure(inner) && b.Callee(inner).String() != ".append" && !isQuery(b, inner)
		case *ast.RangeStmt:
			return astutil.Is[*types.Chan](b.Underlying(inner.X)) || astutil.Is[*types.Signature](b.Underlying(inner.X))
		case *ast.UnaryExpr:
			return inner.Op == token.ARROW
		case *ast.ForStmt, *ast.SendStmt, *ast.SelectStmt, *ast.TypeAssertExpr, *ast.ReturnStmt, *ast.BranchStmt:
			return true
		}
		return false
	}
	return b.IsTest() && b.Func != nil && b.Asserts(n)+failsUnread(b, n) == 0 && (len(b.Assigned(n)) > 0 || b.Does(n, program.Log) > 0) && !slices.ContainsFunc(b.Assigned(n), isKept) && !astutil.Has(n, doesMore)
}

// seedsByClock matches rand.Seed(time.Now().UnixNano()), which Go has done by itself since 1.20.
func seedsByClock(d *program.Decl, n ast.Node) bool {
	call := program.CallOf(n)
	return call != nil && d.Callee(call).String() == "math/rand.Seed" && d.Calls(call, "time.Now")
}

var processWide = []string{"testing.T.Setenv", "testing.T.Chdir"}

// stillCalls reports whether an old statement runs some code, and the new version calls all the same.
func (c *comparison) stillCalls(n ast.Node) bool {
	b := c.Before
	calls := astutil.Filter(n, func(call *ast.CallExpr) bool {
		return b.CallsSubject(call) || b.Role(call) == program.Other && b.Callee(call).Path != "" && !b.IsPure(call)
	})
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(call *ast.CallExpr) bool { return !c.After.Refs()[c.diff.Current(b.File, b.Callee(call))] })
}

var (
	unverifiedMock = weakens(signal.AssertionRemoved, "a mock no longer fails the test for a call that is missing")
	makesMock      = regexp.MustCompile(`\.NewMock\w+$|mocks?\.New\w+$`)
)

// leavesMockUnverified reports whether an old step hands the test to a mock, and the new version has mocks and hands it to none:
//
//	NewMockStore(t)    m.AssertExpectations(t)
func (c *comparison) leavesMockUnverified(n ast.Node) bool {
	verifies := func(d *program.Decl, n ast.Node) bool {
		return astutil.Has(n, func(call *ast.CallExpr) bool {
			callee := d.Callee(call)
			return callee.Base() == "AssertExpectations" || slices.ContainsFunc(call.Args, d.IsTesting) && makesMock.MatchString(callee.String())
		})
	}
	return verifies(c.Before, n) && !verifies(c.After, c.After.Node) && (c.After.Spells("Mock") || c.After.Spells(".On("))
}

var lostVerdict = weakens(signal.AssertionRemoved, "a helper no longer finds fault with this")

// givesVerdict reports whether a step is a guard by which a helper finds fault with a result:
//
//	if got != want { return errors.New("...") }
func givesVerdict(d *program.Decl, n ast.Node) bool {
	guard, ok := n.(*ast.IfStmt)
	return ok && returnsVerdict(d) && !astutil.Has(guard.Cond, d.IsError) && mayLeave(d, guard) && d.Calls(guard.Body, "errors.New", "fmt.Errorf")
}
