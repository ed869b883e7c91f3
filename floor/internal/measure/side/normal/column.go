package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// forOldRows writes the loops of a new version as they run for the rows of an old one. A column
// that only new rows fill is zero for those, which decides the branches on it.
//
//	if tt.wantErr { require.Error(t, err); return }; check(got)   =>   check(got)
func (v *version) forOldRows(old *version) {
	isUnset, cells := make(map[*types.Var]bool), make(map[ast.Expr]bool)
	for loop := range astutil.Find[*ast.RangeStmt](v.Node) {
		isNew := func(e *ast.SelectorExpr) bool {
			return loop.Value != nil && v.Local(e.X) != nil && v.Local(e.X) == v.Local(loop.Value) && v.diff.IsNewField(v.File, v.Field(e))
		}
		used := astutil.Filter(loop.Body, isNew)
		if len(used) == 0 || v.reachesOtherRows(loop, isNew) {
			continue
		}
		for _, cell := range used {
			column := v.Field(cell)
			if _, known := isUnset[column]; !known {
				isUnset[column] = v.diff.IsUnsetColumn(program.Pair{Before: old.Decl, After: v.Decl}, column)
			}
			cells[cell] = isUnset[column]
		}
	}
	v.zeroFields(nil, func(e ast.Expr) bool { return cells[e] })
}

// zeroFields puts zeros for some uses of fields, and folds the branches that this decides.
func (v *version) zeroFields(passedOver func(ast.Node) bool, isUnset func(ast.Expr) bool) {
	found := false
	replace(v.Node, passedOver, func(e ast.Expr) ast.Expr {
		if !isUnset(e) {
			return nil
		}
		found = true
		return v.zero(v.Field(e).Type(), e)
	})
	if found {
		v.Settle()
		v.fold()
	}
}

// reachesOtherRows reports whether a branch on some cells of one row can bear on the other
// rows: it ends the loop, or assigns to what outlasts its turn.
func (v *version) reachesOtherRows(loop *ast.RangeStmt, isCell func(*ast.SelectorExpr) bool) bool {
	isOnCell := func(s *ast.IfStmt) bool { return astutil.Has(s.Cond, isCell) }
	passedOver := func(n ast.Node) bool { return astutil.IsFuncLit(n) || len(Claims(v.File, n)) > 0 }
	endsLoop := func(s *ast.IfStmt) bool {
		return isOnCell(s) && (v.Does(s, program.Skip) > 0 || astutil.HasOutside(s, passedOver, func(jump ast.Stmt) bool {
			branch, ok := jump.(*ast.BranchStmt)
			return ok && (branch.Tok != token.CONTINUE || branch.Label != nil) || astutil.Is[*ast.ReturnStmt](jump)
		}))
	}
	outlasting := v.Assigned(loop)
	return astutil.HasOutside(loop.Body, astutil.IsFuncLit, endsLoop) || astutil.Has(loop.Body, func(s *ast.IfStmt) bool {
		return isOnCell(s) && (v.Calls(s, "os.Setenv", "os.Chdir", "os.Exit") || slices.ContainsFunc(outlasting, func(target ast.Expr) bool { return astutil.Within(target, s) }))
	})
}

// forOldTests writes a fake as it runs for the old tests, which leave its new fields unset:
//
//	if !f.quiet { log(x) }; return f.closeErr   =>   log(x); return nil
func (v *version) forOldTests() {
	if v.IsTest() {
		return
	}
	targets := v.Targets()
	isLookup := func(n ast.Node) bool { return astutil.Is[*ast.IndexExpr](n) } // which has no form for nil
	v.zeroFields(isLookup, func(e ast.Expr) bool {
		field := v.Field(e)
		return astutil.Is[*ast.SelectorExpr](e) && field != nil && !field.Exported() && !astutil.Is[*types.Struct](field.Type().Underlying()) &&
			!slices.Contains(targets, e) && v.diff.IsUnsetField(v.File, field)
	})
}
