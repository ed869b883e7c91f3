package checks

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// runTests is the call by which a TestMain runs the tests.
const runTests = "testing.M.Run"

func runsTests(d *program.Decl, e ast.Node) bool {
	call := program.CallOf(e)
	return call != nil && d.Callee(call).String() == runTests
}

// bodyOf returns a function's statements. In TestMain a final os.Exit(m.Run())
// is given as m.Run(), whose result the test binary passes on by itself. So a final exit with
// that result is left out.
func bodyOf(d *program.Decl) []ast.Node {
	list := program.Nodes(d.Statements())
	if d.Name != "TestMain" || len(list) == 0 {
		return list
	}
	exit := program.CallOf(list[len(list)-1])
	if exit == nil || d.Callee(exit).String() != "os.Exit" || len(exit.Args) != 1 {
		return list
	}
	exitsLater := astutil.Has(d.Node, func(s *ast.DeferStmt) bool { return d.Calls(s, "os.Exit", ".recover") })
	if !exitsLater && runsTests(d, exit.Args[0]) {
		list[len(list)-1] = exit.Args[0]
	} else if !exitsLater && d.Local(exit.Args[0]) != nil && d.IsFixed(d.Local(exit.Args[0])) && isHonestExit(d, exit) {
		return list[:len(list)-1]
	}
	return list
}

// onlyRunsTests reports whether a new TestMain does what go test does without one. Around
// that it may serve a child process, keep the machine's environment out, tidy up, and take steps that are allowed.
func (c *comparison) onlyRunsTests(isAllowed func(step ast.Node) bool) bool {
	main, runs := c.After, 0
	for _, s := range bodyOf(main) {
		value := valueOf(main, s)
		switch call := program.CallOf(value); {
		case runsTests(main, value):
			runs++
		case call != nil && main.Callee(call).String() == "os.Exit" && runs == 1 && isHonestExit(main, call):
		case isForChild(main, s), c.isolates(s), isAllowed(s), call != nil && isTempDir(main, call), givesUpLoudly(main, s, runs > 0):
		case (runs > 0 || astutil.Is[*ast.DeferStmt](s)) && tidies(main, s) && len(main.Assigned(s)) == 0 && !mayLeave(main, s):
		case call != nil && main.Callee(call).Path == "go.uber.org/goleak" && main.Callee(call).Name == "VerifyTestMain":
			runs++
		default:
			return false
		}
	}
	return runs == 1
}

// startsCode reports whether a step only calls new source, or a library that the source of its package uses, and gives it no setting.
func (c *comparison) startsCode(n ast.Node) bool {
	a, call := c.After, program.CallOf(n)
	if call == nil || len(call.Args) > 0 {
		return false
	}
	return c.diff.IsNewSource(a.Callee(call)) && c.diff.IsCalledByOldSource(a.Callee(call).Base()) || !a.Own(a.Callee(call)) && !astpart.IsStandard(a.Callee(call).Path) &&
		slices.ContainsFunc(a.Package.Files, func(f *program.File) bool { return !f.Test && f.Imports(a.Callee(call).Path) })
}

// followsTests reports whether a new step of TestMain runs once the tests are over, and has no say in their result.
func (c *comparison) followsTests(x *item) bool {
	main, n := c.After, x.node
	// A second run's result takes the place of the first's.
	decides := func(d *program.Decl, n ast.Node) bool { return d.Calls(n, "os.Exit", "syscall.Exit", runTests) }
	mayDecide := func(call *ast.CallExpr) bool {
		callee := main.Resolve(main.Callee(call))
		return decides(main, call) || callee != nil && reaches(callee, func(d *program.Decl) bool { return decides(d, d.Node) })
	}
	// An old step may yet look for leaks, and fail the run.
	judges := func(later *item) bool {
		return later.partner != nil && astutil.Is[*ast.IfStmt](later.node) && (decides(main, later.node) || c.assignsKept(main, later.node) || later.claim != nil)
	}
	if main.Name != "TestMain" || slices.ContainsFunc(x.later, judges) && c.disturbs(n) {
		return false
	}
	runs := astutil.Filter(main.Node, func(call *ast.CallExpr) bool { return runsTests(main, call) })
	return len(runs) == 1 && runs[0].End() <= n.Pos() && !c.inLoop(n) && !astutil.Has(n, mayDecide) && !c.assignsKept(main, n) && !mayLeave(main, n)
}

// onlySetsNew reports whether all that some new code does is compute values for variables that the diff adds to
// the tests, or register something with a library under a new name. What comes of those is judged where they are read.
func (c *comparison) onlySetsNew(n ast.Node) bool {
	a := c.After
	isNew := func(target ast.Expr) bool {
		ref, global := a.RefOf(a.Root(target))
		return global && c.diff.IsNew(a.File, ref) && a.Resolve(ref).Test && (a.Root(target) == target || a.Resolve(ref).Value == nil)
	}
	registers := func(call *ast.CallExpr) bool { // sql.Register("fake", driver{})
		return strings.HasPrefix(a.Callee(call).Base(), "Register") && !a.Own(a.Callee(call)) && len(call.Args) > 1 && c.isNewWord(call.Args[0])
	}
	targets := a.Assigned(n)
	return (len(targets) > 0 || astutil.Has(n, registers)) && !slices.ContainsFunc(targets, func(target ast.Expr) bool { return !isNew(target) }) && !mayLeave(a, n) &&
		!astutil.Has(n, func(call *ast.CallExpr) bool {
			return !a.IsPure(call) && !isQuery(a, call) && a.Callee(call).Name != "append" && !registers(call)
		})
}

// givesUpLoudly reports whether s is a guard that fails the whole run:
//
//	if err != nil { fmt.Println(err); os.Exit(1) }
func givesUpLoudly(d *program.Decl, s ast.Node, testsAreOver bool) bool {
	guard, ok := s.(*ast.IfStmt)
	return ok && guard.Init == nil && !hasElse(guard) && (testsAreOver || d.Computes(guard.Cond)) && !mayLeave(d, guard) &&
		slices.ContainsFunc(guard.Body.List, func(s ast.Stmt) bool {
			return exitsWithFailure(d, s) || program.CallOf(s) != nil && d.Calls(s, ".panic", "log.Fatal", "log.Fatalf")
		})
}
