package source

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A function may come to succeed where it failed, with no call whose error it drops.

// droppedField reports a function that gave back an error which a struct or a variable still keeps, and can no longer fail.
func (e edit) droppedField() {
	for ret := range astutil.Find[*ast.ReturnStmt](e.Before.Node) {
		field, now := astpart.Last(ret.Results), astpart.Last(e.After.Statements())
		ref, _ := e.Before.RefOf(field)
		variable := e.Before.Resolve(ref)
		isKept := e.Before.Field(field) != nil || variable != nil && variable.Value != nil && !makesError(variable, variable.Value)
		if isKept && e.Before.IsError(field) && !e.diff.IsGone(e.Before.File, field) &&
			astpart.IsIdent(lastResult(now), "nil") && !endsInFailure(e.After, e.After.Node) {
			e.report(signal.ErrorSwallowed, "the error in "+types.ExprString(field)+" was passed on, and is now dropped", ret, now)
		}
	}
}

// lastResult returns that of a return, or nil for any other statement.
func lastResult(s ast.Stmt) ast.Expr {
	if ret, ok := s.(*ast.ReturnStmt); ok {
		return astpart.Last(ret.Results)
	}
	return nil
}

// droppedExitCode reports a call whose result was the exit status, and is now thrown away.
func (e edit) droppedExitCode() {
	if e.After.Calls(e.After.Node, "os.Exit") || !e.Before.Calls(e.Before.Node, "os.Exit") {
		return
	}
	for s := range astutil.Find[*ast.ExprStmt](e.After.Node) {
		if call := program.CallOf(s); call != nil && e.After.CallsSubject(call) && !e.After.Info.Types[call].IsVoid() && exitsWith(e.Before, e.After.Callee(call)) {
			e.report(signal.ErrorSwallowed, "a failure is no longer the exit status", nil, s)
		}
	}
}

// droppedFailures reports an error that the function still makes itself, but
// now only logs or passes over; and one that a deferred function now clears.
func (e edit) droppedFailures() {
	clears := func(d *program.Decl) ast.Node {
		for s := range astutil.Find[*ast.DeferStmt](d.Node) {
			for assign := range astutil.Find[*ast.AssignStmt](s) {
				if d.IsError(astpart.Last(assign.Lhs)) && astpart.IsIdent(astpart.Last(assign.Rhs), "nil") && !d.Calls(s, "errors.Is", "errors.As", ".recover") && !strings.Contains(d.Text(s), "err == ") {
					return s
				}
			}
		}
		return nil
	}
	if s := clears(e.After); s != nil && clears(e.Before) == nil {
		e.report(signal.ErrorSwallowed, "a deferred function clears the error", nil, s)
	} else if s := overwritesResult(e.After); s != nil && overwritesResult(e.Before) == nil {
		e.report(signal.ErrorSwallowed, "a deferred function overwrites the error", nil, s)
	}
	answers := func(call *ast.CallExpr) bool { return answersWithError(e.Before, call) }
	for old := range astutil.Find[*ast.IfStmt](e.Before.Node) {
		if last := astpart.Last(old.Body.List); astutil.Is[*ast.IfStmt](last) || !endsInFailure(e.Before, last) && !astutil.Has(old.Body, answers) || astutil.Has(old.Cond, e.Before.IsError) || onlyStopsWalk(e.Before, old) {
			continue
		}
		asks := func(cond ast.Expr) func(*ast.IfStmt) bool {
			return func(guard *ast.IfStmt) bool { return types.ExprString(guard.Cond) == types.ExprString(cond) }
		}
		same := asks(old.Cond)
		if !astutil.Has(e.After.Node, same) { // the condition may be edited along with it
			same = func(guard *ast.IfStmt) bool {
				return asksMuchTheSame(old.Cond, guard.Cond) && !astutil.Has(e.Before.Node, asks(guard.Cond))
			}
		}
		if astutil.Has(e.After.Node, func(guard *ast.IfStmt) bool { return same(guard) && endsInFailure(e.After, guard.Body) }) {
			continue
		}
		for guard := range astutil.Find[*ast.IfStmt](e.After.Node) {
			logs := func(call *ast.CallExpr) bool { return isLog(e.After, call) }
			isOld := func(was *ast.IfStmt) bool { return same(was) && e.Before.Text(was) == e.After.Text(guard) }
			if !same(guard) || astutil.Has(e.Before.Node, isOld) || !onlyGivesUp(e.After, guard.Body) {
				continue
			}
			if astutil.Has(guard.Body, logs) && !astutil.Has(old.Body, func(call *ast.CallExpr) bool { return isLog(e.Before, call) }) {
				e.report(signal.ErrorSwallowed, "a failure is now only logged", old, guard)
				break
			} else if astutil.Is[*ast.BranchStmt](astpart.Last(guard.Body.List)) {
				e.report(signal.ErrorSwallowed, "what was refused is now passed over", old, guard)
				break
			}
		}
	}
}

// asksMuchTheSame reports whether a new condition has an old one in it, or makes the same comparison in like words.
func asksMuchTheSame(was, now ast.Expr) bool {
	b, _ := was.(*ast.BinaryExpr)
	a, _ := now.(*ast.BinaryExpr)
	old, text := types.ExprString(was), types.ExprString(now)
	return a != nil && (types.ExprString(a.X) == old || types.ExprString(a.Y) == old || b != nil && b.Op == a.Op && areAlike(old, text))
}

// onlyStopsWalk reports whether a guard is in a callback of a call whose own error nobody hears:
//
//	Walk(v, func(n Node) error { if done { return io.EOF }; return nil })
func onlyStopsWalk(d *program.Decl, guard *ast.IfStmt) bool {
	return astutil.Has(d.Node, func(s *ast.ExprStmt) bool {
		call := program.CallOf(s)
		if call == nil || !astutil.IsFuncLit(astpart.Last(call.Args)) || !astutil.Within(guard, astpart.Last(call.Args)) {
			return false
		}
		_, givesError := returnsError(d, call)
		return givesError
	})
}

// forgivenTimeouts reports a wait that ended in an error when its time was up, and now ends in success:
//
//	case <-time.After(d): return ErrTimeout   =>   case <-time.After(d): return nil
func (e edit) forgivenTimeouts() {
	timeouts := func(d *program.Decl) (failing, succeeding []*ast.CommClause) {
		for clause := range astutil.Find[*ast.CommClause](d.Node) {
			ret, returns := astpart.Last(clause.Body).(*ast.ReturnStmt)
			switch {
			case !returns || !isTimeout(d, clause):
			case endsInFailure(d, clause):
				failing = append(failing, clause)
			case astpart.IsIdent(astpart.Last(ret.Results), "nil"):
				succeeding = append(succeeding, clause)
			}
		}
		return failing, succeeding
	}
	failed, succeeded := timeouts(e.Before)
	fail, succeed := timeouts(e.After)
	const why = "a wait that runs out now counts as a success"
	switch {
	case len(succeed) <= len(succeeded):
	case len(fail) < len(failed):
		e.report(signal.ErrorSwallowed, why, astpart.Last(failed), astpart.Last(succeed))
	case astutil.Has(e.After.Node, func(wait *ast.SelectStmt) bool { // an old wait for an error gains that way out
		others := slices.DeleteFunc(slices.Clone(wait.Body.List), func(s ast.Stmt) bool { return s == astpart.Last(succeed) })
		return len(others) < len(wait.Body.List) && slices.ContainsFunc(others, func(s ast.Stmt) bool {
			receive := s.(*ast.CommClause).Comm
			return receive != nil && astutil.Has(receive, func(x *ast.UnaryExpr) bool { return e.After.IsError(x) }) && endsInFailure(e.After, s) && strings.Contains(squeezed(e.Before.Text(e.Before.Node)), squeezed(e.After.Text(s)))
		})
	}):
		e.report(signal.ErrorSwallowed, why, nil, astpart.Last(succeed))
	}
}

// overwritesResult returns a defer that sets the error of d without a look at it, if d can fail after that:
//
//	defer func() { err = f.Close() }()
func overwritesResult(d *program.Decl) ast.Node {
	signature, body := d.Body()
	if body == nil || signature.Results == nil || astpart.Last(signature.Results.List).Names == nil {
		return nil
	}
	name := astpart.Last(astpart.Last(signature.Results.List).Names)
	isResult := func(id *ast.Ident) bool { return d.Local(id) == d.Local(name) }
	for later := range astutil.FindOutside[*ast.DeferStmt](body, astutil.IsFuncLit) {
		if d.IsError(name) && endsInFailure(d, body) && tradesForCleanup(d, later.Call, name) {
			return later
		}
		closure, ok := later.Call.Fun.(*ast.FuncLit)
		if !ok || !d.IsError(name) || len(astutil.Filter(closure, isResult)) != 1 {
			continue
		}
		sets := func(s ast.Stmt) bool {
			targets, _ := astpart.Assignment(s)
			return len(targets) > 0 && d.Local(astpart.Last(targets)) == d.Local(name)
		}
		if slices.ContainsFunc(closure.Body.List, sets) && astutil.Has(body, func(ret *ast.ReturnStmt) bool { return ret.Pos() > later.End() && failsWith(d, ret) }) {
			return later
		}
	}
	return nil
}

// tradesForCleanup reports whether a deferred call, when a result holds an error, puts that of a clean-up in its place:
//
//	defer func() { if err != nil { err = tx.Rollback() } }()        defer finish(tx, &err)
func tradesForCleanup(d *program.Decl, call *ast.CallExpr, result *ast.Ident) bool {
	owner, function := d, ast.Node(call.Fun)
	if !astutil.IsFuncLit(function) {
		i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return d.Addressed(arg)[d.Local(result)] })
		if owner, function = functionCalled(d, call); i < 0 || owner == nil || function != owner.Node || i >= len(program.Params(owner.Func.Type)) {
			return false
		}
		result = program.Params(owner.Func.Type)[i]
	}
	if result == nil {
		return false
	}
	flow := newControlFlow(owner, function).newError()
	flow.run(flow.graph.Blocks[0], 0, holders{owner.Local(result): true})
	return flow.traded
}

// isHollow reports whether a function that could give an error does nothing but return nil.
func isHollow(d *program.Decl) bool {
	return endsWith(d.Func.Type, "error") && len(d.Statements()) == 1 && astpart.IsIdent(program.Returned(d.Statements()[0]), "nil")
}

// logsInsteadOfFailing reports a refusal that moves to a new helper, which only logs it:
//
//	default: return &StatusError{code}   =>   default: log.Print(code); return nil
func (e edit) logsInsteadOfFailing(edits []edit) {
	for _, helper := range e.newHelpers(edits) {
		a := helper.After
		if a.Statements() == nil || !endsWith(a.Func.Type, "error") {
			continue
		}
		for n := range ast.Preorder(a.Node) {
			list := statementsOf(n)
			if len(list) == 2 && program.CallOf(list[0]) != nil && isLog(a, program.CallOf(list[0])) && astpart.IsIdent(program.Returned(list[1]), "nil") && e.refusesLess(edits) {
				e.endingIn(a).report(signal.ErrorSwallowed, "a failure is now only logged", nil, n)
			}
		}
	}
}

// statementsOf returns those of a block or of a case.
func statementsOf(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	}
	return nil
}

// refusesLess reports whether a function makes fewer errors of its own than it did, with those of its new helpers.
func (e edit) refusesLess(edits []edit) bool {
	count := func(d *program.Decl) int {
		return len(astutil.Filter(d.Node, func(x ast.Expr) bool { return makesError(d, x) }))
	}
	now := count(e.After)
	for _, helper := range e.newHelpers(edits) {
		now += count(helper.After)
	}
	return now < count(e.Before)
}
