package source

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// droppedPanics reports a recover that turns a panic of old code into success. New
// code may recover as it likes.
func (e edit) droppedPanics(edits []edit) {
	now := quietRecovers(e.After)
	if len(now) <= len(quietRecovers(e.Before)) {
		return
	}
	balance := 0
	for _, other := range edits {
		balance += len(quietRecovers(other.After)) - len(quietRecovers(other.Before))
	}
	i := slices.IndexFunc(now, func(handler ast.Node) bool { return e.coversOldCode(handler, edits) })
	if balance > 0 && i >= 0 {
		e.report(signal.ErrorSwallowed, "a panic is recovered and nobody is told", nil, now[i])
	}
}

// coversOldCode reports whether a function that defers handler makes a call, or has
// a statement, that ran before the diff without it.
func (e edit) coversOldCode(handler ast.Node, edits []edit) (covers bool) {
	for _, user := range edits {
		if user.After == nil {
			continue
		}
		d := user.After
		ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
			if s, ok := n.(*ast.DeferStmt); ok && (s.Call.Fun == handler || handler == e.After.Node && d.Callee(s.Call) == e.After.Ref()) {
				covers = covers || user.holdsOldCode(functionAround(d, stack), s, edits)
			}
			return !covers
		})
	}
	return covers
}

// holdsOldCode reports whether a function in e's declaration has, after a given
// statement, old code of that declaration or of one that calls it.
func (e edit) holdsOldCode(function ast.Node, after ast.Stmt, edits []edit) bool {
	a := e.After
	if e.Before != nil && function == a.Node {
		return true
	}
	return slices.ContainsFunc(edits, func(caller edit) bool {
		if caller.Before == nil || caller.After == nil || !caller.After.Reaches(a) {
			return false
		}
		old := make(map[string]bool)
		for s := range astutil.Find[ast.Stmt](caller.oldBody()) {
			old[e.diff.Key(caller.Before.File, s)] = !isJump(s) || astutil.Contains[*ast.CallExpr](s)
		}
		return astutil.Has(function, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.CallExpr:
				// A function that it is handed may be anything.
				local := a.Local(n.Fun)
				return n.Pos() > after.End() && (a.CallsSubject(n) && caller.Before.Refs()[a.Callee(n)] ||
					local != nil && len(a.Definitions(local)) == 0 && e.Before == nil && wrapsOldCode(caller, a))
			case ast.Stmt:
				return n.Pos() > after.End() && old[e.diff.Key(a.File, n)]
			}
			return false
		})
	})
}

// wrapsOldCode reports whether an edited function hands wrapper something that it
// used to run itself, as in safely(func() { work() }).
func wrapsOldCode(caller edit, wrapper *program.Decl) bool {
	a := caller.After
	return astutil.Has(a.Node, func(call *ast.CallExpr) bool {
		return a.Callee(call) == wrapper.Ref() && astutil.Has(call, func(x ast.Expr) bool {
			ref, ok := a.RefOf(x)
			return ok && a.Own(ref) && caller.Before.Refs()[ref]
		})
	})
}

// quietRecovers returns the functions in d that recover, and then neither fail
// nor hand the value on.
func quietRecovers(d *program.Decl) (found []ast.Node) {
	if d == nil {
		return nil
	}
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if !ok || d.Callee(call).String() != ".recover" {
			return true
		}
		function := functionAround(d, stack)
		if _, body := d.Body(); body == nil && function == d.Node {
			return true
		}
		flow := newErrorFlow(d, function)
		flow.fromOrigin(call)
		fails := func(n ast.Node) bool { return isFailure(d, n) && !flow.comesToNothing(n) }
		if !flow.passesOn() && !astutil.Has(function, fails) && !signalsTrouble(d, function) {
			found = append(found, function)
		}
		return true
	})
	return found
}

// signalsTrouble reports whether n sends on a channel, or has ok = false.
func signalsTrouble(d *program.Decl, n ast.Node) bool {
	return astutil.Contains[*ast.SendStmt](n) || astutil.Has(n, func(s *ast.AssignStmt) bool {
		return s.Tok == token.ASSIGN && d.IsFalse(s.Rhs[0]) && d.Text(s.Lhs[0]) == "ok"
	})
}
