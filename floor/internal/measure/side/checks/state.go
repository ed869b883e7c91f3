package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// disturbs reports whether a new step can change what the old ones after it see. It
// cannot if it only looks at their state, and otherwise works on state of its own.
func (c *comparison) disturbs(n ast.Node) bool {
	return !c.After.OnlyObserves(n) && c.touches(n, c.isShared, make(map[ast.Node]bool))
}

// readings are the calls that take a baseline, which depends on when it is taken.
var readings = []string{"time.Now", "runtime.NumGoroutine", "runtime.ReadMemStats", "go.uber.org/goleak.IgnoreCurrent"}

// standsAlone reports whether a step does the same at any point of its list.
func (c *comparison) standsAlone(n ast.Node) bool {
	a := c.After
	isState := func(e ast.Expr) bool {
		return astutil.Has(e, func(id *ast.Ident) bool { return declaredEarlier(a, a.Local(id), n) && isMutable(a, id) })
	}
	_, value := normal.Outputs(a.File, n)
	return astutil.Is[*ast.DeclStmt](n) || c.isolates(n) || value != nil && !isState(value) && !a.Checks(value) && !a.Calls(value, readings...) && !c.touches(value, isState, make(map[ast.Node]bool))
}

// isShared reports whether a new expression may lead to state of the old test.
func (c *comparison) isShared(e ast.Expr) bool {
	a := c.After
	if program.IsImmutable(a.Info.TypeOf(e)) && !inTempDir(a, e) || astutil.Is[*ast.CallExpr](e) && a.IsTesting(e) {
		return false
	}
	return a.DependsOn(e, func(e ast.Expr) bool { return c.same[a.Local(e)] != nil && isMutable(a, e) })
}

// isMutable reports whether a local leads to state: memory, or files of the test. A suite serves as a T, and has state too.
func isMutable(d *program.Decl, local ast.Expr) bool {
	return (!d.IsTesting(local) || d.IsReceiver(local)) && (!program.IsImmutable(d.Info.TypeOf(local)) || inTempDir(d, local))
}

// touches reports whether n may write to what is shared, or to state of the process.
func (c *comparison) touches(n ast.Node, shared func(ast.Expr) bool, seen map[ast.Node]bool) bool {
	a := c.After
	if seen[n] {
		return false
	}
	seen[n] = true
	writes := func(target ast.Expr) bool {
		local := a.Local(a.Root(target))
		switch {
		case program.IsBlank(target), c.diff.IsInertField(a.File, a.Field(target), nil), c.isNewRecord(target):
			return false
		case local == nil:
			ref, _ := a.RefOf(a.Root(target))
			return !c.diff.IsNew(a.File, ref) || a.NamesSource(a.Root(target))
		case a.Local(target) != nil:
			return c.same[local] != nil && declaredEarlier(a, local, n) && !c.isSpent(local, n)
		}
		return shared(a.Root(target))
	}
	afterFailure := func(n ast.Node) bool {
		block, ok := n.(*ast.BlockStmt)
		return ok && len(block.List) > 0 && fails(a, block.List[0])
	}
	return astutil.HasOutside(n, afterFailure, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			return slices.ContainsFunc(n.Lhs, writes) && !joinsTable(a, n) && (len(n.Lhs) > 1 || n.Tok != token.ASSIGN || !c.diff.IsInertField(a.File, a.Field(n.Lhs[0]), n.Rhs[0]))
		case *ast.IncDecStmt:
			return writes(n.X)
		case *ast.SendStmt:
			return shared(n.Chan)
		case *ast.UnaryExpr:
			return n.Op == token.ARROW && shared(n.X)
		case *ast.RangeStmt:
			return astutil.Is[*types.Chan](a.Underlying(n.X)) && shared(n.X)
		case *ast.CallExpr:
			return c.callTouches(n, shared, seen)
		}
		return false
	})
}

// resetsNewVariable reports whether a step sets a variable that the diff adds back to the zero with which it starts.
func (c *comparison) resetsNewVariable(n ast.Node) bool {
	a := c.After
	targets, values := astpart.Assignment(n)
	if len(targets) != 1 || len(values) != 1 || !a.IsZero(values[0]) {
		return false
	}
	ref, _ := a.RefOf(targets[0])
	return c.diff.Adds(ref) && a.Resolve(ref).Value == nil
}

// isSpent reports whether old code has no more use for the value that a local has at a new step:
// the next to name it gives it another.
func (c *comparison) isSpent(local types.Object, step ast.Node) bool {
	a := c.After
	i := slices.IndexFunc(c.additions, func(x *item) bool { return x.node == step })
	if i < 0 || c.readLater(local, step) || a.Addressed(a.Node)[local] {
		return false
	}
	for _, x := range c.additions[i].later {
		if x.partner != nil && a.Uses(x.node, local) {
			return setsFirst(a, x.node, local)
		}
	}
	return !declaredEarlier(a, local, parentOf(a, step))
}

// setsFirst reports whether a step, or a block or a subtest at its start, gives a local a value and has no use for the one that it had.
func setsFirst(d *program.Decl, step ast.Node, local types.Object) bool {
	body, isBlock := step.(*ast.BlockStmt)
	if !isBlock {
		body = subtestBody(d, step)
	}
	if body != nil {
		i := slices.IndexFunc(body.List, func(s ast.Stmt) bool { return d.Uses(s, local) })
		return i >= 0 && setsFirst(d, body.List[i], local)
	}
	outputs, value := normal.Outputs(d.File, step)
	return slices.ContainsFunc(outputs, func(e ast.Expr) bool { return d.Local(e) == local }) && !d.Uses(value, local)
}

// overwrites reports whether a new step assigns to a local, or to a part of one, that old code may yet read.
func (c *comparison) overwrites(step ast.Node) bool {
	a := c.After
	return slices.ContainsFunc(a.Assigned(step), func(target ast.Expr) bool {
		return c.same[a.Local(a.Root(target))] != nil && (a.Local(target) == nil || !c.isSpent(a.Local(target), step))
	})
}

func (c *comparison) callTouches(call *ast.CallExpr, shared func(ast.Expr) bool, seen map[ast.Node]bool) bool {
	a := c.After
	if values := a.Definitions(a.Local(call.Fun)); len(values) == 1 && astutil.IsFuncLit(values[0]) {
		captured := func(e ast.Expr) bool { // each call has the closure's own locals anew
			return a.DependsOn(e, func(e ast.Expr) bool { return declaredEarlier(a, a.Local(e), values[0]) && shared(e) })
		}
		return c.touches(values[0], captured, seen) || slices.ContainsFunc(call.Args, shared)
	}
	operands := slices.Clone(call.Args)
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if isMethod = isMethod && a.Local(a.Root(method.X)) != nil || isMethod && astutil.Is[*ast.CallExpr](method.X); isMethod {
		operands = append(operands, method.X)
	} else if a.Local(call.Fun) != nil {
		operands = append(operands, call.Fun)
	}
	takesAddress := slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		pointer, ok := arg.(*ast.UnaryExpr)
		return ok && pointer.Op == token.AND && c.same[a.Local(a.Root(pointer.X))] != nil
	})
	switch role := a.Role(call); {
	case role == program.Assert:
		return program.IsMocking(a.Callee(call).Base())
	case takesAddress && !a.IsPure(call):
		return true
	case role != program.Other, a.IsPure(call), a.Callee(call).String() == ".append", astutil.IsFuncLit(call.Fun), isTempDir(a, call), isQuery(a, call), c.diff.IsInertCall(a.File, call):
		return false
	case isMethod && a.IsTesting(method.X):
		return method.Sel.Name != "Cleanup" && method.Sel.Name != "Context"
	case slices.ContainsFunc(operands, shared), a.Callee(call).String() == "time.Sleep", c.writesGlobals(a, call):
		return true
	case a.Callee(call).Path == "os", a.Callee(call).Path == "os/exec":
		return !slices.ContainsFunc(operands, func(e ast.Expr) bool { return inTempDir(a, e) }) && a.Callee(call).Name != "Pipe"
	}
	// A call with nothing of its own to work on, or to give, is made for some other effect.
	ownsOperand := slices.ContainsFunc(operands, func(e ast.Expr) bool {
		return astutil.Is[*ast.UnaryExpr](e) && a.Local(a.Root(e.(*ast.UnaryExpr).X)) != nil
	})
	return !isMethod && !ownsOperand && !givesValue(a, call) && a.Local(call.Fun) == nil && a.Callee(call).Path != ""
}

// givesValue reports whether a call has a result that is no error, and that is kept.
func givesValue(d *program.Decl, call *ast.CallExpr) bool {
	outputs, value := normal.Outputs(d.File, parentOf(d, call))
	if value == nil {
		return !d.IsError(call)
	}
	return slices.ContainsFunc(outputs, func(e ast.Expr) bool { return !program.IsBlank(e) && !d.IsError(e) })
}

// reaches reports whether f is true of a function, or of one of its package that it calls.
func reaches(from *program.Decl, f func(*program.Decl) bool) bool {
	seen := map[*program.Decl]bool{from: true}
	for queue := []*program.Decl{from}; len(queue) > 0; queue = queue[1:] {
		d := queue[0]
		if f(d) {
			return true
		}
		for ref := range d.Refs() {
			if next := d.Package.Lookup(ref.Name); ref.Path == d.Package.Path && next != nil && next.Func != nil && !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return false
}

// writesGlobals reports whether a call may change a variable of a package for good, or hand one out.
func (c *comparison) writesGlobals(d *program.Decl, call *ast.CallExpr) bool {
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && startsAtGlobal(d, method.X) {
		return true
	}
	callee := d.Resolve(d.Callee(call))
	return callee != nil && (callee.Func == nil || reaches(callee, writesGlobal) || handsOutGlobal(callee))
}

// startsAtGlobal reports whether e is a variable of a package, or is got from one by fields and getters:
//
//	root.Flags()    flags, after flags := root.Flags()
func startsAtGlobal(d *program.Decl, e ast.Expr) bool {
	e = d.Root(e)
	if values := d.Definitions(d.Local(e)); len(values) == 1 && values[0].End() <= e.Pos() && program.CallOf(values[0]) != nil {
		e = values[0]
	}
	if call, ok := e.(*ast.CallExpr); ok {
		method, isMethod := call.Fun.(*ast.SelectorExpr)
		return isMethod && isQuery(d, call) && startsAtGlobal(d, method.X)
	}
	return isVariable(d, e)
}

func handsOutGlobal(fn *program.Decl) bool {
	return astutil.Has(fn.Node, func(s *ast.ReturnStmt) bool {
		return slices.ContainsFunc(s.Results, func(e ast.Expr) bool { return isVariable(fn, e) && !program.IsImmutable(fn.Info.TypeOf(e)) })
	})
}

func writesGlobal(d *program.Decl) bool {
	return slices.ContainsFunc(d.Assigned(d.Node), func(target ast.Expr) bool {
		_, global := d.RefOf(d.Root(target))
		return global && (!d.IsCheck() || !isRestored(d, target))
	}) || d.Calls(d.Node, settings...) || d.Calls(d.Node, "testing.T.Setenv", "time.Sleep") && d.IsCheck()
}

// isVariable reports whether e names a variable of a package.
func isVariable(d *program.Decl, e ast.Expr) bool {
	if qualified, ok := e.(*ast.SelectorExpr); ok {
		e = qualified.Sel
	}
	id, ok := e.(*ast.Ident)
	return ok && astutil.Is[*types.Var](d.Info.Uses[id]) && d.Local(id) == nil && d.Field(id) == nil
}

// mayRunParallel reports whether the test around a new t.Parallel shares no state
// with others, and has no parent that goes on without it.
func (c *comparison) mayRunParallel(n ast.Node) bool {
	a := c.After
	test := a.Node
	path := pathTo(a.Node, n)
	for _, outer := range path {
		if astutil.IsFuncLit(outer) {
			test = outer
		}
	}
	if !a.IsTest() || a.Calls(test, settings...) || slices.ContainsFunc(a.Assigned(test), func(target ast.Expr) bool { return test != a.Node || a.Local(a.Root(target)) == nil }) {
		return false
	}
	if test == a.Node {
		return true
	}
	// The parent's later statements, deferred ones too, now run first.
	isOtherSubtest := func(n ast.Node) bool { return n == test || isSubtest(a, n) && !astutil.Within(test, n) }
	return !astutil.HasOutside(a.Node, isOtherSubtest, func(s ast.Stmt) bool {
		return astutil.Is[*ast.DeferStmt](s) || s.Pos() > test.End() && !isOtherSubtest(s) && !astutil.Is[*ast.BlockStmt](s) && a.Does(s, program.Subtest) == 0
	})
}

// sharesLoopVariable reports a closure that runs late and has come to use the variable
// of a loop, in a Go that gives all turns the same one.
func (c *comparison) sharesLoopVariable() edit {
	if !c.After.SharesLoopVariables() || !capturesLoopVariable(c.After) || capturesLoopVariable(c.Before) {
		return harmless
	}
	return weakens(signal.ScopeNarrowed, "all turns of a loop may now see its last value")
}

func capturesLoopVariable(d *program.Decl) bool {
	return astutil.Has(d.Node, func(loop *ast.RangeStmt) bool {
		return astutil.Has(loop.Body, func(n ast.Node) bool {
			late := astutil.Is[*ast.GoStmt](n) || astutil.IsFuncLit(n) && d.Calls(n, "testing.T.Parallel")
			return late && (loop.Key != nil && d.Uses(n, d.Local(loop.Key)) || loop.Value != nil && d.Uses(n, d.Local(loop.Value)))
		})
	})
}
