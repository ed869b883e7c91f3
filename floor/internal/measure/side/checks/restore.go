package checks

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// inCleanup reports whether f is true of a statement of d that runs once it is over.
func inCleanup(d *program.Decl, f func(ast.Node) bool) bool {
	return astutil.Has(d.Node, func(later ast.Node) bool { return runsAtEnd(d, later) && f(later) })
}

func runsAtEnd(d *program.Decl, n ast.Node) bool {
	call, isCall := n.(*ast.CallExpr)
	return astutil.Is[*ast.DeferStmt](n) || isCall && strings.HasSuffix(d.Callee(call).Name, "Cleanup")
}

// isRestored reports whether d puts back the variable of a package that it assigns to
// at target. That may be in a clean-up, later in the same block, or through a helper
// that it has called by then:
//
//	saved := os.Stdout; os.Stdout = w; ...; os.Stdout = saved
//	keepGlobals(t); verbose = true
func isRestored(d *program.Decl, target ast.Expr) bool {
	ref, _ := d.RefOf(d.Root(target))
	if inCleanup(d, func(later ast.Node) bool {
		return d.Names(later, ref) && !missesOldValue(d, later, target) || resets(d, later, ref)
	}) {
		return true
	}
	around := conditionsAround(d, target)
	return astutil.Has(d.Node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			return n.End() > target.Pos() && (putsBack(d, n, ref, target) || clears(d, n, ref)) && len(conditionsAround(d, n)) <= len(around)
		case *ast.CallExpr:
			return n.Pos() < target.Pos() && inScope(d, n, target) && restoresFor(d, n, ref, astutil.Within(target, n), make(map[*program.Decl]bool))
		}
		return false
	})
}

// missesOldValue reports whether a clean-up gives the variable at target another value than it had:
//
//	limit = 0; saved := limit       // too late
//	saved := m; m[k] = v            // both are one map
//	defer func() { limit = 0 }()    // it began at 64
func missesOldValue(d *program.Decl, cleanup ast.Node, target ast.Expr) bool {
	ref, _ := d.RefOf(d.Root(target))
	global, isWhole := d.Resolve(ref), d.Denotes(ref)
	isReplaced := slices.ContainsFunc(d.Assigned(d.Node), func(other ast.Expr) bool {
		return isWhole(other) && other.Pos() <= target.Pos() && !astutil.Within(other, cleanup)
	})
	return astutil.Has(cleanup, func(s *ast.AssignStmt) bool {
		i := slices.IndexFunc(s.Lhs, isWhole)
		if i < 0 || len(s.Lhs) != len(s.Rhs) {
			return false
		}
		if saved := d.Definitions(d.Local(s.Rhs[i])); len(saved) == 1 && isWhole(saved[0]) {
			sharesElements := !isReplaced && !astutil.Is[*types.Array](d.Underlying(saved[0]))
			return saved[0].Pos() > target.Pos() || sharesElements && astutil.Is[*ast.IndexExpr](target) && !astutil.Within(target, cleanup)
		}
		if global == nil || global.Value == nil {
			return false
		}
		first, last := global.Info.Types[global.Value].Value, d.Info.Types[s.Rhs[i]].Value
		return first != nil && last != nil && first.ExactString() != last.ExactString()
	})
}

// inScope reports whether no function literal holds n without holding later.
func inScope(d *program.Decl, n, later ast.Node) bool {
	return !slices.ContainsFunc(pathTo(d.Node, n), func(outer ast.Node) bool { return astutil.IsFuncLit(outer) && !astutil.Within(later, outer) })
}

// putsBack reports whether s gives a variable of a package a value that was saved from
// it before the node since.
func putsBack(d *program.Decl, s *ast.AssignStmt, ref program.Ref, since ast.Node) bool {
	i := slices.IndexFunc(s.Lhs, func(target ast.Expr) bool { return d.Denotes(ref)(d.Root(target)) })
	if i < 0 || len(s.Lhs) != len(s.Rhs) {
		return false
	}
	saved := d.Local(d.Root(s.Rhs[i]))
	values := d.Definitions(saved)
	isSavedOnce := len(values) == 1 && values[0].Pos() < since.Pos() && d.Denotes(ref)(values[0]) // after "var saved T"
	return saved != nil && (isSavedOnce || d.IsFixed(saved) && saved.Pos() < since.Pos() && d.DependsOn(s.Rhs[i], d.Denotes(ref)))
}

// clears reports whether s gives a variable of a package the zero that it is declared with.
func clears(d *program.Decl, s *ast.AssignStmt, ref program.Ref) bool {
	global := d.Resolve(ref)
	return len(s.Lhs) == 1 && d.Denotes(ref)(s.Lhs[0]) && d.IsZero(s.Rhs[0]) && global != nil && (global.Value == nil || global.IsZero(global.Value)) &&
		!slices.ContainsFunc(global.Package.Decls, func(first *program.Decl) bool {
			return first.RunsFirst() && first.Mentions(global) && (slices.ContainsFunc(first.Assigned(first.Node), first.Denotes(ref)) ||
				astutil.Has(first.Node, func(call *ast.CallExpr) bool { return givesDefault(first, call, ref) }))
		})
}

// givesDefault reports whether a call binds a variable to a flag whose default is not zero:
//
//	flags.IntVar(&page, "page", 1, "usage")
func givesDefault(d *program.Decl, call *ast.CallExpr, ref program.Ref) bool {
	return len(call.Args) > 2 && astutil.Is[*ast.UnaryExpr](call.Args[0]) && d.Names(call.Args[0], ref) && !d.IsZero(call.Args[len(call.Args)-2])
}

// resets reports whether n names a function of its package, such as resetGlobals, that assigns to a variable.
func resets(d *program.Decl, n ast.Node, ref program.Ref) bool {
	assigns := func(fn *program.Decl) bool {
		return fn.Spells(ref.Name) && slices.ContainsFunc(fn.Assigned(fn.Node), fn.Denotes(ref))
	}
	return astutil.Has(n, func(id *ast.Ident) bool {
		fn := d.Package.Lookup(id.Name)
		return fn != nil && fn.Func != nil && d.Local(id) == nil && reaches(fn, assigns)
	})
}

// restoresFor reports whether a helper that d calls sees to it that a variable is put
// back: by a clean-up, when it returns from running d's closure, or by a function that
// it gives to d to run at its end.
func restoresFor(d *program.Decl, call *ast.CallExpr, ref program.Ref, inClosure bool, seen map[*program.Decl]bool) bool {
	helper := d.Helper(call)
	if helper == nil || seen[helper] {
		return false
	}
	seen[helper] = true
	isRunAtEnd := inCleanup(d, func(later ast.Node) bool {
		return d.DependsOn(later, func(e ast.Expr) bool { return e == call })
	})
	assigns := func(n ast.Node) bool {
		return slices.ContainsFunc(helper.Assigned(n), func(target ast.Expr) bool { return helper.Denotes(ref)(helper.Root(target)) })
	}
	return astutil.Has(helper.Node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.DeferStmt:
			return inClosure && assigns(n)
		case *ast.ReturnStmt:
			return isRunAtEnd && helper.DependsOn(n, func(e ast.Expr) bool { return astutil.IsFuncLit(e) && assigns(e) })
		case *ast.CallExpr:
			return runsAtEnd(helper, n) && assigns(n) || restoresFor(helper, n, ref, false, seen)
		}
		return false
	})
}

// onlyPutsBack reports whether all that a statement does is give saved values back to
// variables of packages, in a clean-up or in a function that its helper returns.
func onlyPutsBack(d *program.Decl, n ast.Node) bool {
	s, ok := n.(*ast.AssignStmt)
	if !ok || !slices.ContainsFunc(pathTo(d.Node, n), func(outer ast.Node) bool { return runsAtEnd(d, outer) || astutil.Is[*ast.ReturnStmt](outer) }) {
		return false
	}
	return !slices.ContainsFunc(s.Lhs, func(target ast.Expr) bool {
		ref, global := d.RefOf(d.Root(target))
		return !global || !putsBack(d, s, ref, s)
	})
}

// restoresSetting reports whether d undoes a call that changes the process.
func restoresSetting(d *program.Decl, call *ast.CallExpr) bool {
	setting := settingOf(d, call)
	undoes := func(other *ast.CallExpr) bool { return settingOf(d, other) == setting }
	undoneAtEnd := func(in *program.Decl) bool {
		return inCleanup(in, func(later ast.Node) bool {
			return (in == d || !astutil.Is[*ast.DeferStmt](later)) && in.DependsOn(later, func(e ast.Expr) bool {
				return program.CallOf(e) != nil && settingOf(in, program.CallOf(e)) == setting
			})
		})
	}
	undoneByHelper := func(earlier *ast.CallExpr) bool {
		return earlier.Pos() < call.Pos() && inScope(d, earlier, call) && d.Helper(earlier) != nil && undoneAtEnd(d.Helper(earlier))
	}
	// There is only one working directory, so a helper's clean-up puts back the test's too.
	if undoneAtEnd(d) || setting == "os.Chdir" && astutil.Has(d.Node, undoneByHelper) {
		return true
	}
	sameKey := func(other *ast.CallExpr) bool {
		if setting == "os.Chdir" || len(call.Args) == 0 || len(other.Args) == 0 {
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

// settingOf returns one name for all the calls that change the same sort of setting.
func settingOf(d *program.Decl, call *ast.CallExpr) string {
	return strings.Replace(d.Idiom(call), "Unsetenv", "Setenv", 1)
}

// savesSetting reports whether e reads a setting of the process.
func savesSetting(d *program.Decl, e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && slices.Contains([]string{"os.Getenv", "os.LookupEnv", "os.Getwd"}, d.Callee(call).String())
}

// setsGlobal reports whether n is an assignment to one variable of a package.
func setsGlobal(d *program.Decl, n ast.Node) bool {
	s, ok := n.(*ast.AssignStmt)
	return ok && len(s.Lhs) == 1 && isVariable(d, s.Lhs[0])
}

// isResetLater reports whether an old test set a variable of a package back once that could no longer matter to it, and a clean-up now does.
func (c *comparison) isResetLater(x *item) bool {
	b := c.Before
	mayMind := func(later *item) bool { return later.claim == nil || !isTimeless(b, *later.claim) }
	if !setsGlobal(b, x.node) || !slices.Contains(b.Statements(), x.node.(ast.Stmt)) || slices.ContainsFunc(x.later, mayMind) || !b.IsTest() {
		return false
	}
	ref, _ := c.Before.RefOf(x.node.(*ast.AssignStmt).Lhs[0])
	return inCleanup(c.After, func(later ast.Node) bool { return c.After.Names(later, c.diff.Current(c.Before.File, ref)) })
}
