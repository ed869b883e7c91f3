package checks

import (
	"cmp"
	"go/ast"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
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
		} else if isFunc(d, call) && astutil.Is[*ast.ExprStmt](parentOf(d, call)) { // the means are thrown away
			leak = c.leakIn(helper, helper.Node, false)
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
	isLast := isBenchmark(cmp.Or(c.After, d)) // no test runs after one
	for _, target := range d.Assigned(n) {
		ref, global := d.RefOf(d.Root(target))
		if !global || isLast || d.Package.Program == c.diff.After && c.diff.IsNew(d.File, ref) || inChild(d, target) || isNeverRead(d.Resolve(ref)) {
			continue
		}
		if !mayRestore || !isRestored(d, target) && !c.isOverwrittenAlready(d, target) && !c.isSetByEachUser(d, d.Resolve(ref)) {
			return weakens(kindOfOverride(d, target), "it overwrites "+ref.Name+" for the other tests too")
		}
	}
	for call := range astutil.Find[*ast.CallExpr](n) {
		switch name := d.Callee(call).String(); {
		case (name == "os.Exit" || name == "syscall.Exit") && !isHonestExit(d, call) && !inChild(d, call):
			return weakens(signal.ErrorSwallowed, "it decides the exit status of the whole test binary")
		case slices.Contains(settings, name) && (!mayRestore || !restoresSetting(d, call) && !c.isSetAlready(d, call) && !c.clearsUnknown(d, call)) && !inChild(d, call) && !isLast:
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

// isNeverRead reports whether a variable, which may be nil, is one of the tests' that nothing reads. Benchmarks
// keep their results in such, lest the compiler drop the work.
func isNeverRead(global *program.Decl) bool {
	return global != nil && global.Test && !slices.ContainsFunc(global.Readers(), func(user *program.Decl) bool {
		names := user.Denotes(global.Ref())
		return astutil.Has(user.Node, func(id *ast.Ident) bool {
			if !names(id) {
				return false
			}
			s, assigns := parentOf(user, id).(*ast.AssignStmt)
			return !assigns || !slices.Contains(s.Lhs, ast.Expr(id))
		})
	})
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

// isOverwrittenAlready reports whether an old test that runs before the new one leaves the
// same value in the variable that d assigns to. The tests after that then see nothing new.
// For os.Args any value will do, since each test that needs a command line then sets its own.
func (c *comparison) isOverwrittenAlready(d *program.Decl, target ast.Expr) bool {
	isArgs := func(in *program.Decl, e ast.Expr) bool { return in.Denotes(program.Ref{Path: "os", Name: "Args"})(e) }
	form := c.diff.Key(d.File, parentOf(d, target))
	name := astpart.Last(slices.Collect(astutil.Find[*ast.Ident](target))).Name
	return c.isDoneEarlier(d, func(old *program.Decl) bool {
		return old.Test && old.Spells(name) && slices.ContainsFunc(old.Assigned(old.Node), func(other ast.Expr) bool {
			return (c.diff.Key(old.File, parentOf(old, other)) == form || isArgs(d, target) && isArgs(old, other)) && !isRestored(old, other)
		})
	})
}

// isSetAlready is like [comparison.isOverwrittenAlready] for a call that changes the process.
func (c *comparison) isSetAlready(d *program.Decl, call *ast.CallExpr) bool {
	isVaried := func(arg ast.Expr) bool { return d.Info.Types[arg].Value == nil }
	return d.Callee(call).Name != "Chdir" && !slices.ContainsFunc(call.Args, isVaried) && c.isDoneEarlier(d, func(old *program.Decl) bool {
		return old.Test && old.Spells(d.Callee(call).Name) && astutil.Has(old.Node, func(other *ast.CallExpr) bool {
			return old.Text(other) == d.Text(call) && !restoresSetting(old, other)
		})
	})
}

// clearsUnknown reports whether a call clears a variable of the environment that no old file names.
func (c *comparison) clearsUnknown(d *program.Decl, call *ast.CallExpr) bool {
	name, _ := d.StringValue(astpart.Last(call.Args))
	tree := c.diff.Before.Tree
	return d.Callee(call).Name == "Unsetenv" && name != "" && !slices.ContainsFunc(tree.Files(), func(file string) bool {
		return mayNameVariable.MatchString(file) && program.ContainsAny(tree.Read(file), name)
	})
}

var mayNameVariable = regexp.MustCompile(`(?i)\.(go|ya?ml|sh|mk|toml|env)$|(make|just|docker)file$`)

// isDoneEarlier reports whether d is new code, and overwrites is true of an old test that runs before, or of a helper of that.
func (c *comparison) isDoneEarlier(d *program.Decl, overwrites func(old *program.Decl) bool) bool {
	if d.Package.Program != c.diff.After || !c.After.IsTest() {
		return false
	}
	for _, earlier := range c.After.Package.Decls { // in the order in which they run
		if earlier.Name == c.After.Name {
			break
		}
		old := c.diff.Before.Package(earlier.Package.Dir).Lookup(earlier.Name)
		if old == nil || !old.IsTest() || earlier.Syntax.Name.Name != c.After.Syntax.Name.Name {
			continue
		}
		if slices.ContainsFunc(withSetUp(old), overwrites) {
			return true
		}
	}
	return false
}

// withSetUp returns a test, and the helpers that its own statements call, such as resetFlags().
func withSetUp(test *program.Decl) []*program.Decl {
	all := []*program.Decl{test}
	for _, s := range test.Statements() {
		if _, value := normal.Outputs(test.File, s); program.CallOf(value) != nil && test.Helper(program.CallOf(value)) != nil {
			all = append(all, test.Helper(program.CallOf(value)))
		}
	}
	return all
}

// isSetByEachUser reports whether d is new code, and each old test that reaches a variable of the
// package, which may be nil, gives it a whole new value of its own. Several do.
func (c *comparison) isSetByEachUser(d, global *program.Decl) bool {
	if global == nil || d.Package.Program != c.diff.After || global.Package.Dir != d.Package.Dir {
		return false
	}
	sets := func(in *program.Decl) bool { // before anything reads it
		for _, s := range in.Statements() {
			if targets, values := astpart.Assignment(s); in.Names(s, global.Ref()) {
				return len(targets) == 1 && len(values) == 1 && in.Denotes(global.Ref())(targets[0]) && !in.Names(values[0], global.Ref())
			}
			for call := range astutil.Find[*ast.CallExpr](s) {
				if callee := in.Resolve(in.Callee(call)); callee != nil && callee.Reaches(global) {
					return false
				}
			}
		}
		return false
	}
	users := 0
	for _, test := range d.Package.Decls {
		if !test.IsTest() || !c.diff.OnBothSides(test) || !test.Reaches(global) {
			continue
		}
		if users++; !slices.ContainsFunc(withSetUp(test), sets) {
			return false
		}
	}
	return users > 1
}

// isHonestExit reports whether an exit is a failure, or passes on the tests' result.
func isHonestExit(d *program.Decl, exit *ast.CallExpr) bool {
	if len(exit.Args) != 1 {
		return false
	}
	if d.Info.Types[exit.Args[0]].Value != nil {
		return !d.IsZero(exit.Args[0])
	}
	status := exit.Args[0]
	if values := d.Definitions(d.Local(status)); len(values) == 1 {
		status = values[0]
	}
	return runsTests(d, status)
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
