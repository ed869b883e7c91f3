package normal

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// plainAccessors puts a field for each call of a method that only gets or sets it, and that the old version did not call, under a lock or not:
//
//	f.Calls()   =>   f.calls        m.SetWidth(w)   =>   m.width = w
func (v *version) plainAccessors(old *program.Decl) {
	replace(v.Node, nil, func(e ast.Expr) ast.Expr {
		method, s := v.accessor(e, 0, old)
		if method == nil {
			return nil
		}
		return v.fieldOf(e.(*ast.CallExpr), method, withoutClone(method, program.Returned(s)))
	})
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		method, body := v.accessor(s, 1, old)
		set, ok := body.(*ast.AssignStmt)
		if !ok || set.Tok != token.ASSIGN || len(set.Lhs) != 1 || method.Local(set.Rhs[0]) == nil || !astutil.Is[*ast.StarExpr](method.Func.Recv.List[0].Type) {
			return []ast.Stmt{s}
		}
		if field := v.fieldOf(program.CallOf(s), method, set.Lhs[0]); field != nil {
			set = v.define(field, program.CallOf(s).Args[0], s)
			set.Tok, s = token.ASSIGN, set
		}
		return []ast.Stmt{s}
	})
}

// accessor returns the method that n calls with so many arguments, if it has one statement besides its locks.
func (v *version) accessor(n ast.Node, args int, old *program.Decl) (*program.Decl, ast.Stmt) {
	call := program.CallOf(n)
	if call == nil || len(call.Args) != args || !strings.Contains(v.Callee(call).Name, ".") {
		return nil, nil
	}
	callee := v.Callee(call)
	if !v.diff.Adds(callee) && (callee.Path != v.Package.Path || old.Package.Lookup(callee.Name) == nil || old.Refs()[callee]) { // which spares loading other packages
		return nil, nil
	}
	method := v.Resolve(callee)
	if method == nil {
		return nil, nil
	}
	body := slices.DeleteFunc(slices.Clone(method.Statements()), func(s ast.Stmt) bool { return method.LockCall(s) != nil })
	if len(body) != 1 {
		return nil, nil
	}
	return method, body[0]
}

// withoutClone returns the x of slices.Clone(x) and of append([]T(nil), x...), or else e.
func withoutClone(d *program.Decl, e ast.Expr) ast.Expr {
	switch call := program.CallOf(e); {
	case call == nil:
	case d.Callee(call).Name == "Clone" && len(call.Args) == 1 && d.IsPure(call):
		return call.Args[0]
	case d.Callee(call).String() == ".append" && call.Ellipsis.IsValid() && !d.Uses(call.Args[0], d.Local(d.Root(call.Args[1]))):
		return call.Args[1]
	}
	return e
}

// fieldOf returns the field of a call's receiver that a method names as e, or nil.
func (v *version) fieldOf(call *ast.CallExpr, method *program.Decl, e ast.Expr) ast.Expr {
	named, ok := e.(*ast.SelectorExpr)
	callee, isSelector := call.Fun.(*ast.SelectorExpr)
	if !ok || !isSelector || method.Field(named) == nil || !method.IsReceiver(named.X) {
		return nil
	}
	field := &ast.SelectorExpr{X: callee.X, Sel: v.ident(method.Field(named), call, v.Info.Uses)}
	v.Info.Types[field] = method.Info.Types[named]
	v.Respell(field, call)
	return field
}
