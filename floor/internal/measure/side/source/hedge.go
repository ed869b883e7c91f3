package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A function may pass an error on along one way and succeed along another, which is to drop it there.

// These stand among the holders for what is true of a way through the function.
var (
	// owed lasts until the error is sent elsewhere, the code asks which one it is, or it tries again.
	owed types.Object = types.NewVar(token.NoPos, nil, "", errorType)
	// unnoticed lasts until the error alone has decided a condition.
	unnoticed types.Object = types.NewVar(token.NoPos, nil, "", errorType)
)

// settleBy notes what a condition, whose value may be known, does about the error.
func (f *errorFlow) settleBy(cond ast.Expr, isKnown bool, held holders) {
	if isKnown && f.carries(cond, held) {
		delete(held, unnoticed)
	} else if !isKnown && f.asksWhich(cond, held) {
		delete(held, owed)
	}
}

// stepAndSettle is like [errorFlow.step], and notes when the error is no longer owed.
func (f *errorFlow) stepAndSettle(n ast.Node, held holders) {
	escaped := f.escaped
	f.escaped = false
	f.step(n, held)
	if f.escaped || isFlagOrCount(f.Decl, n) && !f.holdsList(held) && f.fails(n) || f.triesAgain(n, held) {
		delete(held, owed)
	}
	f.escaped = f.escaped || escaped
}

// triesAgain reports whether a step that comes after the error was noticed can fail in its turn, and is not the next turn of a loop that collects them.
func (f *errorFlow) triesAgain(n ast.Node, held holders) bool {
	_, isUnnoticed := held[unnoticed]
	return !isUnnoticed && !f.holdsList(held) && astutil.Has(n, func(call *ast.CallExpr) bool {
		_, canFail := returnsError(f.Decl, call)
		return canFail && !f.isOfCleanup(call) && !onlyWraps(f.Decl, call) && !isLog(f.Decl, call)
	})
}

func (f *errorFlow) holdsList(held holders) bool {
	for local, isItself := range held {
		if !isItself && local != nil && astutil.Is[*types.Slice](local.Type().Underlying()) {
			return true
		}
	}
	return false
}

// asksWhich reports whether a condition tells one error from another. To compare it with nil does not.
func (f *errorFlow) asksWhich(cond ast.Expr, held holders) bool {
	isPlain := func(n ast.Node) bool {
		asked, ok := n.(*ast.BinaryExpr)
		return ok && (astpart.IsIdent(asked.Y, "nil") || f.LenOperand(asked.X) != nil)
	}
	return astutil.HasOutside(cond, isPlain, func(x ast.Expr) bool {
		_, holds := held[f.Local(x)]
		return holds && f.Local(x) != nil || f.isOrigin(x) || program.CallOf(x) != nil && f.Callee(program.CallOf(x)).String() == "errors.Is"
	})
}

// succeeds reports whether a return reports no failure, or only that of a last step, while the error is owed:
//
//	out, err := run(); if err != nil && out == "" { return err }; return nil
//
// A function that is handed an error may have its reasons to return nil.
func (f *errorFlow) succeeds(ret *ast.ReturnStmt, held holders) bool {
	if _, isOwed := held[owed]; !isOwed || !endsWith(f.signature, "error") {
		return false
	}
	last := astpart.Last(ret.Results)
	if names := astpart.Last(f.signature.Results.List).Names; last == nil && len(names) > 0 { // a bare return
		last = astpart.Last(names)
	} else if last == nil {
		return false
	}
	isLast := ret == astpart.Last(f.body.List) && !makesError(f.Decl, last)
	// To the graph, a receive in a select comes before all its clauses, and what a loop takes before its end.
	origin, isStep := f.origin.(ast.Expr)
	if !isStep || astutil.Is[*ast.UnaryExpr](origin) || f.loops[origin] != nil {
		return isLast && f.isOfCleanup(last)
	}
	_, isUnnoticed := held[unnoticed]
	return astpart.IsIdent(last, "nil") || isLast && (f.isOfCleanup(last) || (isUnnoticed || f.holdsList(held)) && !isSentinel(f.Decl, last))
}

func isSentinel(d *program.Decl, x ast.Expr) bool {
	_, global := d.RefOf(x)
	return global
}

// isPolled reports whether the receive at the top of a stack is given up if no value comes soon, and not tried again:
//
//	select { case err = <-done: default: }    for len(errs) > 0 { err = <-errs }
func isPolled(d *program.Decl, stack []ast.Node) (polled bool) {
	givesUp := func(s ast.Stmt) bool {
		clause := s.(*ast.CommClause)
		return (clause.Comm == nil || isTimeout(d, clause)) && (len(clause.Body) == 0 || astpart.IsIdent(lastResult(clause.Body[0]), "nil"))
	}
	for i, n := range slices.Backward(stack) {
		switch n := n.(type) {
		case *ast.CommClause:
			polled = i+1 < len(stack) && stack[i+1] == n.Comm && slices.ContainsFunc(stack[i-1].(*ast.BlockStmt).List, givesUp)
		case *ast.ForStmt:
			return n.Cond != nil && astutil.Has(n.Cond, func(call *ast.CallExpr) bool {
				queue := d.LenOperand(call)
				return queue != nil && astutil.Is[*types.Chan](d.Underlying(queue))
			})
		}
	}
	return polled && !astutil.Has(d.Node, func(s *ast.ExprStmt) bool { // all have answered by then
		return s.End() < astpart.Last(stack).Pos() && program.CallOf(s) != nil && d.Callee(program.CallOf(s)).String() == "sync.WaitGroup.Wait"
	})
}

func isTimeout(d *program.Decl, clause *ast.CommClause) bool {
	return clause.Comm != nil && d.DependsOn(clause.Comm, func(x ast.Expr) bool { return d.Calls(x, "time.After", "time.NewTimer") })
}
