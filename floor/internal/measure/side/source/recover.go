package source

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// droppedPanics reports a recover that turns a panic into success.
func (e edit) droppedPanics(edits []edit) {
	now := quietRecovers(e.After)
	// New code may recover as it likes, unless old code defers to it.
	if len(now) <= len(quietRecovers(e.Before)) || e.Before == nil && !calledByOldCode(e, edits) {
		return
	}
	balance := 0
	for _, other := range edits {
		balance += len(quietRecovers(other.After)) - len(quietRecovers(other.Before))
	}
	if balance > 0 {
		e.report(signal.ErrorSwallowed, "a panic is recovered and nobody is told", nil, now[len(now)-1])
	}
}

// quietRecovers returns the functions in d that recover, and then neither fail
// nor hand the value on.
func quietRecovers(d *program.Decl) (found []ast.Node) {
	if d == nil {
		return nil
	}
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); !ok || d.Callee(call).String() != ".recover" {
			return true
		}
		function := d.Node
		for _, outer := range stack {
			if astutil.IsFuncLit(outer) {
				function = outer
			}
		}
		tells := endsInFailure(d, function) || astutil.Has(function, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.SendStmt:
				return true
			case *ast.CallExpr:
				return strings.HasSuffix(d.Callee(n).Name, "WriteHeader")
			case *ast.AssignStmt:
				// As in ok = false, or r := recover() with r going somewhere.
				return n.Tok == token.ASSIGN && d.IsFalse(n.Rhs[0]) && d.Text(n.Lhs[0]) == "ok" ||
					d.Calls(n, ".recover") && d.Local(n.Lhs[0]) != nil && astutil.Has(function, func(s ast.Stmt) bool {
						return !astutil.Is[*ast.BlockStmt](s) && s.Pos() >= n.End() && passesOn(d, s, d.Local(n.Lhs[0]))
					})
			}
			return false
		})
		if !tells {
			found = append(found, function)
		}
		return true
	})
	return found
}
