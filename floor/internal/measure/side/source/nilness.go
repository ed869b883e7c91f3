package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// isNil reports whether an error, which may be absent, is sure to be nil where it stands. To return
// one of those in place of the error at hand looks like a failure, and is none:
//
//	if saveErr != nil { return errors.Wrap(err, "save") }
func isNil(d *program.Decl, x ast.Expr) bool {
	if call, ok := x.(*ast.CallExpr); ok {
		causes := slices.DeleteFunc(slices.Clone(call.Args), func(arg ast.Expr) bool { return !d.IsError(arg) })
		return len(causes) == 1 && isNil(d, causes[0]) && keepsNil(d, call)
	}
	local := d.Local(x)
	if local == nil || !d.IsError(x) {
		return false
	}
	isDeclaredBare := len(d.Definitions(local)) == 0 && astutil.Has(d.Node, func(spec *ast.ValueSpec) bool {
		return astutil.Has(spec, func(id *ast.Ident) bool { return d.Info.Defs[id] == local })
	})
	return (isDeclaredBare || isRuledOut(d, x)) && !d.Addressed(d.Node)[local]
}

// isRuledOut reports whether an earlier guard has left if a local was set, and nothing has set it since.
func isRuledOut(d *program.Decl, use ast.Expr) bool {
	local := d.Local(use)
	sets := func(n ast.Node) bool {
		return slices.ContainsFunc(d.Assigned(n), func(target ast.Expr) bool { return d.Local(target) == local }) || astutil.Contains[*ast.LabeledStmt](n)
	}
	if astutil.Has(d.Node, func(closure *ast.FuncLit) bool {
		return sets(closure) || astutil.Within(use, closure) && local.Pos() < closure.Pos()
	}) {
		return false
	}
	return astutil.Has(d.Node, func(block *ast.BlockStmt) bool {
		at := slices.IndexFunc(block.List, func(s ast.Stmt) bool { return astutil.Within(use, s) })
		for i := at; i > 0 && !sets(block.List[i]); i-- {
			if guard, ok := block.List[i-1].(*ast.IfStmt); ok && guard.Else == nil && astpart.IsJump(astpart.Last(guard.Body.List)) && asksIfSet(d, guard.Cond, token.NEQ, local) {
				return true
			}
		}
		return false
	})
}

// asksIfSet matches "local op nil".
func asksIfSet(d *program.Decl, cond ast.Expr, op token.Token, local types.Object) bool {
	x, ok := cond.(*ast.BinaryExpr)
	return ok && x.Op == op && d.Local(x.X) == local && astpart.IsIdent(x.Y, "nil")
}

var wrapsUnlessNil = regexp.MustCompile(`/errors\.(Wrapf?|WithStack|WithMessagef?)$`)

// keepsNil reports whether a call that is handed a nil error gives one:
//
//	func annotate(err error, what string) error { if err == nil { return nil }; ... }
func keepsNil(d *program.Decl, call *ast.CallExpr) bool {
	owner, function := functionCalled(d, call)
	if owner == nil || function != owner.Node || len(owner.Statements()) == 0 {
		return wrapsUnlessNil.MatchString(d.Callee(call).String())
	}
	guard, ok := owner.Statements()[0].(*ast.IfStmt)
	return ok && astpart.IsIdent(lastResult(astpart.Last(guard.Body.List)), "nil") && slices.ContainsFunc(program.Params(owner.Func.Type), func(param *ast.Ident) bool {
		return param != nil && owner.IsError(param) && asksIfSet(owner, guard.Cond, token.EQL, owner.Local(param))
	})
}
