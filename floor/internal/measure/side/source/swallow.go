package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// An errorUse is what a function does with one error that it gets.
type errorUse struct {
	source   string   // what gives it: a function, a channel or a parameter
	node     ast.Node // its statement, with the guard after it
	passedOn bool
	asked    bool // some guard is about it
	escapes  bool // it is passed on other than as a result
}

const aParameter = "a parameter"

func countUses(uses []errorUse, source string, passedOn bool) (n int) {
	for _, use := range uses {
		if use.source == source && use.passedOn == passedOn {
			n++
		}
	}
	return n
}

// probes matches the calls whose error answers a question: is it there?
var probes = regexp.MustCompile(`^(os\.L?[sS]tat|os/exec\.LookPath)$`)

// neverFails matches the calls whose documents promise a nil error.
var neverFails = regexp.MustCompile(`^((crypto|math)/rand\.Read|(strings\.Builder|bytes\.Buffer)\.Write(String|Byte|Rune)?)$`)

var reads = regexp.MustCompile(`^(bufio\.(Scanner\.Err|Reader\.Read\w*)|io\.ReadAll)$`)

// droppedErrors reports an error that was passed on and no longer is.
func (e edit) droppedErrors(edits []edit) {
	was, now := e.errorUses(e.Before), e.errorUses(e.After)
	// The call may have moved into a helper that the diff adds.
	for _, other := range edits {
		if other.Before == nil && other.After.File == e.After.File && e.After.Refs()[other.After.Ref()] {
			uses, isHeard := e.errorUses(other.After), e.passesOnErrorOf(other.After)
			for _, use := range uses {
				use.passedOn = use.escapes || use.passedOn && isHeard
				now = append(now, use)
			}
		}
	}
	grows := func(source string, passedOn bool) int {
		return countUses(now, source, passedOn) - countUses(was, source, passedOn)
	}
	for _, use := range now {
		if use.passedOn || probes.MatchString(use.source) && !blanked(use.node) || grows(use.source, false) <= 0 || grows(use.source, true) >= 0 {
			continue
		}
		if slices.ContainsFunc(was, func(old errorUse) bool { return !old.passedOn && e.Before.Text(old.node) == e.After.Text(use.node) }) {
			continue
		}
		// The first way may fail quietly if a second way is tried, and can fail.
		if use.asked && slices.ContainsFunc(now, func(next errorUse) bool {
			return next.passedOn && next.source != aParameter && !cleanup.MatchString(next.source) && next.node.Pos() > use.node.Pos() && grows(next.source, true) > 0
		}) {
			continue
		}
		i := slices.IndexFunc(was, func(old errorUse) bool { return old.passedOn && old.source == use.source })
		e.report(signal.ErrorSwallowed, "the error of "+path.Base(use.source)+" was passed on, and is now dropped", was[i].node, use.node)
	}
	// A scanner, or rows, still hold their error when nobody asks for it.
	for _, f := range was {
		owner, ok := strings.CutSuffix(f.source, ".Err")
		uses := func(call *ast.CallExpr) bool { return strings.HasPrefix(e.After.Callee(call).String(), owner+".") }
		if ok && f.passedOn && !strings.HasPrefix(owner, "context.") && !asksForError(e.After, f.source) && astutil.Has(e.After.Node, uses) {
			e.report(signal.ErrorSwallowed, "nothing asks for the error of "+owner+" any more", f.node, nil)
		}
	}
	// One way to read may give way to another.
	isRead := func(passedOn bool, growth int) func(errorUse) bool {
		return func(use errorUse) bool {
			return use.passedOn == passedOn && reads.MatchString(use.source) && grows(use.source, passedOn)*growth > 0
		}
	}
	if i, j := slices.IndexFunc(was, isRead(true, -1)), slices.IndexFunc(now, isRead(false, 1)); i >= 0 && j >= 0 && was[i].source != now[j].source && !slices.ContainsFunc(now, isRead(true, 1)) {
		e.report(signal.ErrorSwallowed, "an error in reading was passed on, and now counts as the end", was[i].node, now[j].node)
	}
	e.droppedExitCode()
	e.droppedFailures()
	e.forgivenTimeouts()
}

// passesOnErrorOf reports whether the edited function passes on what a helper returns. It is taken
// to if it hands the helper to other code.
func (e edit) passesOnErrorOf(helper *program.Decl) bool {
	called, passes := false, false
	ast.PreorderStack(e.After.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && e.After.Callee(call) == helper.Ref() {
			flow := newErrorFlow(e.After, functionAround(e.After, stack))
			flow.fromOrigin(call)
			_, givesError := returnsError(e.After, call)
			called, passes = true, passes || !givesError || flow.passesOn()
		}
		return true
	})
	return passes || !called
}

// asksForError reports whether d calls an Err method, or a helper of its package calls that one.
func asksForError(d *program.Decl, method string) bool {
	return strings.Contains(d.Text(d.Node), ".Err()") || astutil.Has(d.Node, func(call *ast.CallExpr) bool {
		owner, function := functionCalled(d, call)
		return owner != nil && owner.Calls(function, method)
	})
}

func blanked(n ast.Node) bool {
	s, ok := n.(*ast.AssignStmt)
	return ok && program.DropsLast(s)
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
	for old := range astutil.Find[*ast.IfStmt](e.Before.Node) {
		if last := astpart.Last(old.Body.List); astutil.Is[*ast.IfStmt](last) || !endsInFailure(e.Before, last) || astutil.Has(old.Cond, e.Before.IsError) {
			continue
		}
		same := func(guard *ast.IfStmt) bool {
			return types.ExprString(guard.Cond) == types.ExprString(old.Cond)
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

// forgivenTimeouts reports a wait that ended in an error when its time was up, and now ends in success:
//
//	case <-time.After(d): return ErrTimeout   =>   case <-time.After(d): return nil
func (e edit) forgivenTimeouts() {
	timeouts := func(d *program.Decl) (failing, succeeding []*ast.CommClause) {
		for clause := range astutil.Find[*ast.CommClause](d.Node) {
			ret, returns := astpart.Last(clause.Body).(*ast.ReturnStmt)
			switch {
			case !returns || clause.Comm == nil || !d.DependsOn(clause.Comm, func(x ast.Expr) bool { return d.Calls(x, "time.After", "time.NewTimer") }):
			case endsInFailure(d, clause):
				failing = append(failing, clause)
			case astpart.IsIdent(astpart.Last(ret.Results), "nil"):
				succeeding = append(succeeding, clause)
			}
		}
		return failing, succeeding
	}
	failed, succeeded := timeouts(e.Before)
	if fail, succeed := timeouts(e.After); len(fail) < len(failed) && len(succeed) > len(succeeded) {
		e.report(signal.ErrorSwallowed, "a wait that runs out now counts as a success", astpart.Last(failed), astpart.Last(succeed))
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

// errorUses follows each error that a function gets.
func (e edit) errorUses(d *program.Decl) (all []errorUse) {
	if _, body := d.Body(); body == nil {
		return nil
	}
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		source := e.sourceOf(d, n, stack)
		if source == "" {
			return true
		}
		flow := newErrorFlow(d, functionAround(d, stack))
		if name, ok := n.(*ast.Ident); ok && d.Info.Defs[name] != nil {
			flow.fromParameter(name)
		} else {
			flow.fromOrigin(n.(ast.Expr))
		}
		all = append(all, errorUse{source, withGuard(statementAround(d, n), flow.guard), flow.passesOn(), flow.guard != nil, flow.escaped && !flow.hedged})
		return true
	})
	return all
}

// withGuard returns a statement together with the guard that follows it, if any.
func withGuard(s ast.Node, guard ast.Stmt) ast.Node {
	if guard == nil || guard.End() <= s.End() {
		return s
	}
	return &ast.BadStmt{From: s.Pos(), To: guard.End()}
}

// sourceOf names what gives an error at n: a call, an iterator, a receive, a field that is asked about, or a parameter. For
// any other node the result is "".
func (e edit) sourceOf(d *program.Decl, n ast.Node, stack []ast.Node) string {
	if loop, ok := astpart.Last(stack).(*ast.RangeStmt); ok && loop.X == n && loop.Key != nil && loop.Value == nil && d.IsError(loop.Key) {
		return token.ARROW.String() + types.ExprString(loop.X)
	} else if call := program.CallOf(n); ok && loop.X == n && call != nil && yieldsErrors(d, loop) {
		return e.diff.Current(d.File, d.Callee(call)).String()
	}
	switch n := n.(type) {
	case *ast.SelectorExpr:
		if asked, ok := astpart.Last(stack).(*ast.BinaryExpr); ok && astpart.IsIdent(asked.Y, "nil") && d.Field(n) != nil && d.IsError(n) {
			return "the field " + n.Sel.Name
		}
	case *ast.CallExpr:
		if !mayGiveError(d, n, astpart.Last(stack)) || slices.ContainsFunc(n.Args, d.IsError) || neverFails.MatchString(d.Callee(n).String()) || onlyWraps(d, n) || isLog(d, n) && !printsToWriter(d, n) {
			return ""
		}
		if callee := d.Callee(n); callee != (program.Ref{}) {
			return e.diff.Current(d.File, callee).String()
		}
		return types.ExprString(n.Fun)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW && d.IsError(n) {
			return types.ExprString(n)
		}
	case *ast.Ident:
		signature, _ := d.Body()
		if lit, ok := functionAround(d, stack).(*ast.FuncLit); ok {
			signature = lit.Type
		}
		// A function that only says what sort of error it has passes none on.
		sorts := signature.Results.NumFields() == 1 && endsWith(signature, "bool")
		if !sorts && astutil.Within(n, signature.Params) && d.Info.Defs[n] != nil && d.IsError(n) {
			return aParameter
		}
	}
	return ""
}

// yieldsErrors reports whether a loop is over an iter.Seq2[V, error].
func yieldsErrors(d *program.Decl, loop *ast.RangeStmt) bool {
	seq, ok := d.Underlying(loop.X).(*types.Signature)
	if !ok || seq.Params().Len() != 1 {
		return false
	}
	yield, ok := seq.Params().At(0).Type().Underlying().(*types.Signature)
	return ok && yield.Params().Len() == 2 && types.Identical(yield.Params().At(1).Type(), errorType)
}

// mayGiveError goes by what becomes of a call's result if its type is unknown.
func mayGiveError(d *program.Decl, call *ast.CallExpr, parent ast.Node) bool {
	if known, returns := returnsError(d, call); known {
		return returns
	}
	switch parent := parent.(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt, *ast.ReturnStmt:
		return true
	case *ast.AssignStmt:
		return program.DropsLast(parent) || d.IsError(astpart.Last(parent.Lhs))
	}
	return false
}
