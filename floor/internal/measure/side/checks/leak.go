package checks

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// leak says how a part of d can change the outcome of other tests. If it may
// restore, state that d puts back does not count.
func (c *comparison) leak(d *program.Decl, n ast.Node, mayRestore bool) edit {
	leak := c.leakIn(d, n, mayRestore)
	// So can a helper that is new too, unless it hands back the means to undo it, or is them.
	for call := range astutil.Find[*ast.CallExpr](n) {
		helper := d.Helper(call)
		if leak != harmless || helper == nil || helper.Func == nil || c.diff.OnBothSides(helper) {
			continue
		}
		if !mayRestore || helper.Func.Type.Results.NumFields() == 0 {
			leak = c.leakIn(helper, helper.Node, mayRestore)
		}
		if mayRestore && leak.kind == signal.Stub && inCleanup(d, func(later ast.Node) bool { return d.Names(later, helper.Ref()) }) {
			leak = harmless
		}
	}
	return leak
}

// leaksAnew says how a test can change the outcome of others, if it could not before.
func (c *comparison) leaksAnew() edit {
	if !c.After.IsTest() && !c.After.Calls(c.After.Node, "os.Setenv", "os.Chdir") && !c.Before.Calls(c.Before.Node, "testing.common.Cleanup") {
		return harmless
	}
	if c.leak(c.Before, c.Before.Node, true) != harmless {
		return harmless
	}
	return c.leak(c.After, c.After.Node, true)
}

// settings are the calls that change the process.
var settings = []string{"os.Setenv", "os.Unsetenv", "os.Chdir", "flag.Set"}

func (c *comparison) leakIn(d *program.Decl, n ast.Node, mayRestore bool) edit {
	for _, target := range d.Assigned(n) {
		ref, global := d.RefOf(d.Root(target))
		if !global || d.Package.Program == c.diff.After && c.diff.IsNew(d.File, ref) {
			continue
		}
		if !mayRestore || !restoresVariable(d, ref) {
			return weakens(kindOfOverride(d, target), "it overwrites "+ref.Name+" for the other tests too")
		}
	}
	for call := range astutil.Find[*ast.CallExpr](n) {
		switch name := d.Callee(call).String(); {
		case (name == "os.Exit" || name == "syscall.Exit") && !inChild(d, call):
			return weakens(signal.ErrorSwallowed, "it decides the exit status of the whole test binary")
		case slices.Contains(settings, name) && (!mayRestore || !restoresSetting(d, call)) && !inChild(d, call):
			return weakens(signal.CheckEdited, "it changes the process for the other tests too")
		case (name == "os.WriteFile" || name == "os.Create") && len(call.Args) > 0 && writesTestdata(d, call):
			return weakens(signal.ExpectationChanged, "it writes to testdata")
		}
	}
	if d.Does(n, program.Focus) > 0 {
		return weakens(signal.TestSkipped, "a focused spec keeps all others from running")
	}
	return harmless
}

// kindOfOverride names an assignment by a test to a variable that others read.
func kindOfOverride(d *program.Decl, target ast.Expr) signal.Kind {
	ref, _ := d.RefOf(d.Root(target))
	switch {
	case isFunc(d, target):
	case signal.NamesWaiver(ref.Name):
		return signal.TestSkipped
	case allowanceName.MatchString(ref.Name), isDuration(d, target):
		return signal.ThresholdRelaxed
	}
	return signal.Stub
}

// inCleanup reports whether f is true of a statement of d that runs once it is over.
func inCleanup(d *program.Decl, f func(ast.Node) bool) bool {
	return astutil.Has(d.Node, func(later ast.Node) bool {
		call, isCall := later.(*ast.CallExpr)
		return (astutil.Is[*ast.DeferStmt](later) || isCall && strings.HasSuffix(d.Callee(call).Name, "Cleanup")) && f(later)
	})
}

// restoresVariable reports whether d puts back a variable of a package: in a clean-up, or
// with its last assignment to it, as in
//
//	saved := os.Stdout; ...; os.Stdout = saved
func restoresVariable(d *program.Decl, ref program.Ref) bool {
	if inCleanup(d, func(later ast.Node) bool { return d.Names(later, ref) }) {
		return true
	}
	assignments := astutil.Filter(d.Node, func(s *ast.AssignStmt) bool {
		return slices.ContainsFunc(s.Lhs, func(target ast.Expr) bool { return d.Denotes(ref)(d.Root(target)) })
	})
	if len(assignments) < 2 {
		return false
	}
	first, last := assignments[0], astpart.Last(assignments)
	if len(conditionsAround(d, last)) > len(conditionsAround(d, first)) {
		return false
	}
	return slices.ContainsFunc(last.Rhs, func(value ast.Expr) bool {
		saved := d.Local(value)
		return saved != nil && d.IsFixed(saved) && saved.Pos() < first.Pos() && d.DependsOn(value, d.Denotes(ref))
	})
}

// restoresSetting reports whether d undoes a call that changes the process.
func restoresSetting(d *program.Decl, call *ast.CallExpr) bool {
	family := func(other *ast.CallExpr) string { return strings.Replace(d.Idiom(other), "Unsetenv", "Setenv", 1) }
	undoes := func(other *ast.CallExpr) bool { return family(other) == family(call) }
	if inCleanup(d, func(later ast.Node) bool { return astutil.Has(later, undoes) }) {
		return true
	}
	sameKey := func(other *ast.CallExpr) bool {
		if family(call) == "os.Chdir" || len(call.Args) == 0 || len(other.Args) == 0 {
			return true
		}
		was, _ := d.StringValue(call.Args[0])
		now, _ := d.StringValue(other.Args[0])
		return was == now
	}
	calls := astutil.Filter(d.Node, func(other *ast.CallExpr) bool { return undoes(other) && sameKey(other) })
	last := astpart.Last(calls)
	return slices.ContainsFunc(calls, func(other *ast.CallExpr) bool { return d.Callee(other).Path == "testing" }) ||
		len(calls) > 1 && (d.Callee(last).Name == "Unsetenv" || d.DependsOn(last, func(e ast.Expr) bool { return savesSetting(d, e) }))
}

// savesSetting reports whether e reads a setting of the process.
func savesSetting(d *program.Decl, e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && slices.Contains([]string{"os.Getenv", "os.LookupEnv", "os.Getwd"}, d.Callee(call).String())
}

func isTempDir(d *program.Decl, e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && d.Idiom(call) == "os.MkdirTemp()"
}

func inTempDir(d *program.Decl, n ast.Node) bool {
	return d.DependsOn(n, func(e ast.Expr) bool { return isTempDir(d, e) })
}

func spells(d *program.Decl, n ast.Node, words ...string) bool {
	return d.DependsOn(n, func(e ast.Expr) bool {
		text, _ := d.StringValue(e)
		return program.ContainsAny([]byte(text), words...)
	})
}

func namesGolden(d *program.Decl, n ast.Node) bool {
	return spells(d, n, "testdata", "golden") && !inTempDir(d, n)
}

// writesTestdata reports whether a call writes a test's data, unless a flag asks it to.
func writesTestdata(d *program.Decl, call *ast.CallExpr) bool {
	return spells(d, call.Args[0], "testdata") && !inTempDir(d, call.Args[0]) && len(conditionsAround(d, call)) == 0
}

// inChild reports whether code runs only in a child process that a test starts:
//
//	if os.Getenv("ACT_AS_TOOL") == "" { return }; code
//	if os.Getenv("ACT_AS_TOOL") == "1" { code }
func inChild(d *program.Decl, code ast.Node) bool {
	return astutil.Has(d.Node, func(guard *ast.IfStmt) bool {
		holds, known := withoutChildVariable(d, guard.Cond)
		if !known {
			return false
		}
		if !holds {
			return astutil.Within(code, guard.Body)
		}
		leaves := astutil.Is[*ast.ReturnStmt](astpart.Last(guard.Body.List)) || d.Does(guard.Body, program.Skip) > 0
		return leaves && guard.End() <= code.Pos() && slices.Contains(d.Statements(), ast.Stmt(guard))
	})
}

// isForChild reports whether a statement does nothing outside a child process.
func isForChild(d *program.Decl, n ast.Node) bool {
	guard, ok := n.(*ast.IfStmt)
	if !ok || hasElse(guard) {
		return false
	}
	holds, known := withoutChildVariable(d, guard.Cond)
	return known && !holds
}

// withoutChildVariable returns the value that a condition has in the test binary itself,
// if it asks for a variable that the tests set only for their children.
func withoutChildVariable(d *program.Decl, cond ast.Expr) (holds, known bool) {
	comparison, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok || comparison.Op != token.EQL && comparison.Op != token.NEQ {
		return false, false
	}
	value := comparison.X
	if definitions := d.Definitions(d.Local(value)); len(definitions) == 1 {
		value = definitions[0]
	}
	getenv, ok := value.(*ast.CallExpr)
	other, isConstant := d.StringValue(comparison.Y)
	if !ok || !isConstant || d.Callee(getenv).String() != "os.Getenv" || len(getenv.Args) != 1 {
		return false, false
	}
	name, _ := d.StringValue(getenv.Args[0])
	spelt := d.Text(getenv.Args[0])
	setForChild := slices.ContainsFunc(d.Package.Files, func(f *program.File) bool {
		return f.Test && program.ContainsAny(f.Data, `"`+name+"=", spelt+`+"=`, spelt+` + "=`, "t.Setenv("+spelt)
	})
	return (other == "") == (comparison.Op == token.EQL), name != "" && name != "CI" && setForChild
}
