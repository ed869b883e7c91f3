package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// An errorUse is what a function does with the error of one of its calls.
type errorUse struct {
	callee  string
	node    ast.Node // the call's statement, with the guard after it
	handled bool     // the error can make the function fail
}

// droppedErrors reports a call whose error was passed on and no longer is.
func (e edit) droppedErrors(edits []edit) {
	was, now := e.errorUses(e.Before), e.errorUses(e.After)
	count := func(uses []errorUse, callee string, handled bool) (n int) {
		for _, f := range uses {
			if f.callee == callee && f.handled == handled {
				n++
			}
		}
		return n
	}
	// The call may have moved into a helper that the diff adds.
	for _, other := range edits {
		if other.Before == nil && e.After.Refs()[other.After.Ref()] {
			now = append(now, slices.DeleteFunc(e.errorUses(other.After), func(f errorUse) bool {
				return f.handled || other.After.File != e.After.File
			})...)
		}
	}
	for _, f := range now {
		if f.handled || count(now, f.callee, false) <= count(was, f.callee, false) || count(now, f.callee, true) >= count(was, f.callee, true) {
			continue
		}
		same := func(old errorUse) bool { return e.Before.Text(old.node) == e.After.Text(f.node) }
		if slices.ContainsFunc(was, func(old errorUse) bool { return !old.handled && same(old) }) {
			continue
		}
		// The first way may fail quietly if a second way is tried, and can fail.
		if slices.ContainsFunc(now, func(next errorUse) bool {
			return next.handled && next.node.Pos() > f.node.Pos() && count(now, next.callee, true) > count(was, next.callee, true)
		}) && !blanked(f.node) {
			continue
		}
		i := slices.IndexFunc(was, func(old errorUse) bool { return old.handled && old.callee == f.callee })
		e.report(signal.ErrorSwallowed, "the error of "+f.callee[strings.LastIndexByte(f.callee, '/')+1:]+" was passed on, and is now dropped", was[i].node, f.node)
	}
	// A scanner, or rows, still hold their error when nobody asks for it.
	for _, f := range was {
		owner, ok := strings.CutSuffix(f.callee, ".Err")
		uses := func(call *ast.CallExpr) bool { return strings.HasPrefix(e.After.Callee(call).String(), owner+".") }
		if ok && f.handled && !strings.HasPrefix(owner, "context.") && !strings.Contains(e.After.Text(e.After.Node), ".Err()") && astutil.Has(e.After.Node, uses) {
			e.report(signal.ErrorSwallowed, "nothing asks for the error of "+owner+" any more", f.node, nil)
		}
	}
	e.droppedFailures()
}

func blanked(n ast.Node) bool {
	s, ok := n.(*ast.AssignStmt)
	return ok && program.DropsLast(s)
}

// droppedFailures reports an error that the function still makes itself, but
// now only logs; and one that a deferred function now clears.
func (e edit) droppedFailures() {
	clears := func(d *program.Decl) ast.Node {
		for s := range astutil.Find[*ast.DeferStmt](d.Node) {
			for assign := range astutil.Find[*ast.AssignStmt](s) {
				if d.IsError(assign.Lhs[0]) && astpart.IsIdent(assign.Rhs[0], "nil") && !d.Calls(s, "errors.Is", "errors.As", ".recover") && !strings.Contains(d.Text(s), "err == ") {
					return s
				}
			}
		}
		return nil
	}
	if s := clears(e.After); s != nil && clears(e.Before) == nil {
		e.report(signal.ErrorSwallowed, "a deferred function clears the error", nil, s)
	}
	for old := range astutil.Find[*ast.IfStmt](e.Before.Node) {
		if !endsInFailure(e.Before, old.Body) || astutil.Has(old.Cond, e.Before.IsError) {
			continue
		}
		same := func(guard *ast.IfStmt) bool {
			return e.diff.Key(e.After.File, guard.Cond) == e.diff.Key(e.Before.File, old.Cond)
		}
		if astutil.Has(e.After.Node, func(guard *ast.IfStmt) bool { return same(guard) && endsInFailure(e.After, guard.Body) }) {
			continue
		}
		for guard := range astutil.Find[*ast.IfStmt](e.After.Node) {
			logs := func(call *ast.CallExpr) bool { return isLog(e.After, call) }
			if same(guard) && astutil.Has(guard.Body, logs) && !astutil.Has(old.Body, func(call *ast.CallExpr) bool { return isLog(e.Before, call) }) && onlyGivesUp(e.After, guard.Body) {
				e.report(signal.ErrorSwallowed, "a failure is now only logged", old, guard)
				break
			}
		}
	}
}

func onlyGivesUp(d *program.Decl, body *ast.BlockStmt) bool {
	return !slices.ContainsFunc(body.List, func(s ast.Stmt) bool {
		if guard, ok := s.(*ast.IfStmt); ok {
			return guard.Init != nil || guard.Else != nil || !onlyGivesUp(d, guard.Body)
		}
		return !isJump(s) && (program.CallOf(s) == nil || !isLog(d, program.CallOf(s)))
	})
}

// errorUses follows the error of each call in a function.
func (e edit) errorUses(d *program.Decl) (all []errorUse) {
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if !ok || makesError(d, call) || onlyLogs(d, call) {
			return true
		}
		f := errorUse{callee: e.diff.Current(d.File, d.Callee(call)).String(), node: statementAround(d, call), handled: true}
		if f.callee == "." {
			f.callee = types.ExprString(call.Fun)
		}
		known, returns := returnsError(d, call)
		switch parent := stack[len(stack)-1].(type) {
		case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
			f.handled, returns = false, returns || !known
		case *ast.AssignStmt:
			target := parent.Lhs[len(parent.Lhs)-1]
			if i := slices.Index(parent.Rhs, ast.Expr(call)); len(parent.Rhs) > 1 && i >= 0 && i < len(parent.Lhs) {
				target = parent.Lhs[i]
			}
			returns = returns || !known && (program.IsBlank(target) || d.IsError(target))
			if local := d.Local(target); program.IsBlank(target) {
				f.handled = false
			} else if local != nil && returns {
				var guard ast.Node
				if f.handled, guard = follow(d, local, parent, stack); guard != nil && guard.End() > f.node.End() {
					f.node = &ast.BadStmt{From: f.node.Pos(), To: guard.End()}
				}
			}
		case *ast.CallExpr:
			f.handled = !isLog(d, parent) && !onlyLogs(d, parent)
		case *ast.BinaryExpr: // if f() != nil {
			if guard, ok := stack[max(len(stack)-2, 0)].(*ast.IfStmt); ok && parent.Op == token.NEQ {
				f.handled = endsInFailure(d, guard.Body)
			}
		case *ast.ReturnStmt:
			returns = returns || !known
		}
		if returns {
			all = append(all, f)
		}
		return true
	})
	return all
}

func returnsError(d *program.Decl, call *ast.CallExpr) (known, returns bool) {
	t := d.Info.TypeOf(call)
	if t == nil || t == types.Typ[types.Invalid] {
		return false, false
	}
	if tuple, ok := t.(*types.Tuple); ok && tuple.Len() > 0 {
		t = tuple.At(tuple.Len() - 1).Type()
	}
	return true, types.Identical(t, types.Universe.Lookup("error").Type())
}

func makesError(d *program.Decl, call *ast.CallExpr) bool {
	callee := d.Callee(call)
	return callee.String() == "fmt.Errorf" || strings.HasSuffix(callee.Path, "errors")
}

// follow reports whether the error that assign puts in a local can make the
// function fail, and returns the first guard on it. It reads the code in order
// until the local is assigned anew. stack leads to assign.
func follow(d *program.Decl, local types.Object, assign *ast.AssignStmt, stack []ast.Node) (handled bool, guard ast.Node) {
	end := d.Node.End()
	for _, n := range stack {
		switch n := n.(type) {
		case *ast.FuncLit:
			// A closure that sets an outer variable leaves the rest to its maker.
			if local.Pos() < n.Body.Pos() {
				return true, nil
			}
		case *ast.BlockStmt:
			for _, s := range n.List {
				if next, ok := s.(*ast.AssignStmt); ok && next.Pos() > assign.Pos() && slices.ContainsFunc(next.Lhs, func(x ast.Expr) bool { return d.Local(x) == local }) &&
					!slices.ContainsFunc(next.Rhs, func(x ast.Expr) bool { return d.Uses(x, local) }) {
					end = min(end, next.Pos())
				}
			}
		}
	}
	_, body := d.Body()
	if body != nil && local.Pos() < body.Pos() && end == d.Node.End() { // a named result
		handled = astutil.Has(body, func(ret *ast.ReturnStmt) bool { return len(ret.Results) == 0 && ret.Pos() > assign.Pos() })
	}

	cleared := false // by a guard that leaves whenever the error is set
	ast.Inspect(d.Node, func(n ast.Node) bool {
		if n == nil || n.End() <= assign.End() || n.Pos() >= end || cleared {
			return false
		}
		switch n := n.(type) {
		case *ast.IfStmt:
			if n.Cond.Pos() < assign.End() || !d.Uses(n.Cond, local) {
				return true
			}
			if guard == nil {
				guard = n
			}
			if d.IsFalse(n.Cond) {
				return false
			}
			cond, _ := n.Cond.(*ast.BinaryExpr)
			if cond != nil && astpart.IsIdent(cond.Y, "nil") && cond.Op == token.EQL {
				handled = handled || n.Else != nil && endsInFailure(d, n.Else)
				return true
			}
			handled = handled || endsInFailure(d, n.Body) || passesOn(d, n.Body, local)
			cleared = cond != nil && cond.Op == token.NEQ && astpart.IsIdent(cond.Y, "nil") && leaves(d, n.Body, local)
			return n.Else != nil
		case *ast.BlockStmt, *ast.FuncLit, *ast.FuncDecl, *ast.ValueSpec, *ast.ForStmt, *ast.RangeStmt, *ast.SelectStmt, *ast.CommClause, *ast.CaseClause, *ast.LabeledStmt:
		case *ast.SwitchStmt, *ast.TypeSwitchStmt:
			if n.Pos() > assign.Pos() {
				handled = handled || d.Uses(n, local) && endsInFailure(d, n)
			}
		case ast.Stmt:
			if n.Pos() >= assign.End() {
				handled = handled || passesOn(d, n, local)
				return false
			}
		}
		return true
	})
	return handled, guard
}

// leaves reports whether a block ends by jumping away, or by clearing the error.
func leaves(d *program.Decl, body *ast.BlockStmt, local types.Object) bool {
	switch last := astpart.Last(body.List).(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.AssignStmt:
		return d.Local(last.Lhs[0]) == local && astpart.IsIdent(last.Rhs[0], "nil")
	}
	return false
}

// passesOn reports whether n hands an error to anything but a log or a test of
// its kind.
func passesOn(d *program.Decl, n ast.Node, local types.Object) (found bool) {
	ast.Inspect(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if isLog(d, n) || onlyLogs(d, n) {
				return false
			}
		case *ast.IfStmt:
			found = found || passesOn(d, n.Body, local) || n.Else != nil && passesOn(d, n.Else, local)
			return false
		case *ast.AssignStmt:
			found = found || !program.IsBlank(n.Lhs[0]) && slices.ContainsFunc(n.Rhs, func(x ast.Expr) bool { return passesOn(d, x, local) }) && !collectsInVain(d, n)
			return false
		case *ast.Ident:
			found = found || d.Info.Uses[n] == local
		}
		return !found
	})
	return found
}

// collectsInVain reports whether assign appends to a local list that is at most
// counted and logged.
func collectsInVain(d *program.Decl, assign *ast.AssignStmt) bool {
	list := d.Local(assign.Lhs[0])
	_, body := d.Body()
	grows := func(s *ast.AssignStmt) bool {
		call, ok := s.Rhs[0].(*ast.CallExpr)
		return ok && len(s.Lhs) == 1 && d.Local(s.Lhs[0]) == list && astpart.IsIdent(call.Fun, "append")
	}
	if list == nil || body == nil || list.Pos() < body.Pos() || !grows(assign) {
		return false
	}
	onlyReports := func(block *ast.BlockStmt) bool {
		return onlyGivesUp(d, block) && !astutil.Contains[*ast.ReturnStmt](block)
	}
	inVain := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			return grows(n)
		case *ast.ExprStmt:
			return program.CallOf(n) != nil && isLog(d, program.CallOf(n))
		case *ast.IfStmt:
			return n.Init == nil && n.Else == nil && onlyReports(n.Body)
		case *ast.RangeStmt:
			return onlyReports(n.Body)
		}
		return false
	}
	return !astutil.HasOutside(body, inVain, func(id *ast.Ident) bool { return d.Info.Uses[id] == list })
}

// onlyLogs reports whether a call is of a function of the same package that at
// most logs, and returns nothing or a nil error.
func onlyLogs(d *program.Decl, call *ast.CallExpr) bool {
	callee := d.Callee(call)
	if callee.Path != d.Package.Path {
		return false
	}
	fn := d.Package.Lookup(callee.Name)
	if fn == nil || fn.Func == nil || fn.Func.Body == nil || !onlyGivesUp(fn, fn.Func.Body) {
		return false
	}
	return fn.Func.Type.Results.NumFields() == 0 || slices.ContainsFunc(call.Args, d.IsError) &&
		!astutil.Has(fn.Func.Body, func(ret *ast.ReturnStmt) bool { return !astpart.IsIdent(program.Returned(ret), "nil") })
}

var logName = regexp.MustCompile(`^(Fprint|Print|Log|Debug|Info|Warn|Warning|Error|Trace)(f|ln|w|S|Context)?$`)

func isLog(d *program.Decl, call *ast.CallExpr) bool {
	callee := d.Callee(call)
	switch callee.String() {
	case "fmt.Errorf", "net/http.Error":
		return false
	case ".println", ".print":
		return true
	}
	return logName.MatchString(callee.Base()) && len(call.Args) > 0 && !strings.HasSuffix(callee.Path, "errors") && !strings.HasSuffix(callee.Path, "/status") &&
		(!strings.HasPrefix(callee.Name, "Fprint") || !isSink(d, call.Args[0]))
}

// failsWith reports whether a return gives an error that is not nil.
func failsWith(d *program.Decl, ret *ast.ReturnStmt) bool {
	last := astpart.Last(ret.Results)
	if call, ok := last.(*ast.CallExpr); ok {
		if known, returns := returnsError(d, call); returns || !known {
			return true
		}
	}
	t := d.Info.TypeOf(last)
	return !astpart.IsIdent(last, "nil") && (d.IsError(last) || t != nil && t != types.Typ[types.Invalid] && types.Implements(t, types.Universe.Lookup("error").Type().Underlying().(*types.Interface)))
}

var fatalName = regexp.MustCompile(`^(Fatal|Panic)(f|ln)?$|^panic$`)

// endsInFailure reports whether n can return an error, panic, exit with a bad
// status or answer a request with one.
func endsInFailure(d *program.Decl, n ast.Node) bool {
	return astutil.Has(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ReturnStmt:
			return failsWith(d, n) || len(n.Results) > 1 && astpart.IsIdent(n.Results[len(n.Results)-1], "false")
		case *ast.CallExpr:
			callee := d.Callee(n)
			return fatalName.MatchString(callee.Base()) || callee.String() == "net/http.Error" ||
				callee.String() == "os.Exit" && len(n.Args) == 1 && d.Text(n.Args[0]) != "0"
		case *ast.AssignStmt:
			return d.IsError(n.Lhs[0]) && len(n.Lhs) == 1 && !astpart.IsIdent(n.Rhs[0], "nil")
		}
		return false
	})
}
