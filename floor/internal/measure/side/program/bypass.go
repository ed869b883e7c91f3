package program

import (
	"go/ast"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// Bypasses reports whether a step of a new check turns on a new switch of the source that keeps old code
// from running, and which would run if the switch were left off:
//
//	Server{NoSave: true}    s.NoSave = true    Names(all, true)
func (d *Diff) Bypasses(f *File, step ast.Node) bool {
	setsField := func(target, value ast.Expr) bool {
		field := f.Field(target)
		return field != nil && astpart.IsIdent(value, "true") && d.IsNewField(f, field) && !f.isOfTests(field) && !d.takesOver(field) &&
			d.guardsOldCode(carrier{field: f.fieldID(field), on: true}) && !d.guardsOldCode(carrier{field: f.fieldID(field), zero: true})
	}
	passes := func(call *ast.CallExpr, callee *signature) bool {
		return !callee.rebound && !callee.After.Test && slices.ContainsFunc(callee.addedSlots(), func(at slot) bool {
			return slices.ContainsFunc(callee.valuesAt(f, call.Args, at), func(value ast.Expr) bool {
				return astpart.IsIdent(value, "true") && !d.isInertOperand(f, value, callee, at) && d.isInertOperand(f, nil, callee, at)
			})
		})
	}
	return astutil.HasOutside(step, func(n ast.Node) bool { return astutil.Is[*ast.BlockStmt](n) }, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.KeyValueExpr:
			return setsField(n.Key, n.Value)
		case *ast.AssignStmt:
			return setsField(n.Lhs[0], n.Rhs[0])
		case *ast.CallExpr:
			return slices.ContainsFunc(d.additions().signatures[f.Callee(n)], func(callee *signature) bool { return passes(n, callee) })
		}
		return false
	})
}
