package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// maxRows bounds the tables that are written out, since each row copies the loop.
const maxRows = 64

// tables returns the forms of the literals that v's loops range over.
func (v *version) tables() map[string]bool {
	forms := make(map[string]bool)
	for loop := range astutil.Find[*ast.RangeStmt](v.Node) {
		if table := v.tableOf(loop); table != nil {
			forms[v.tableForm(table)] = true
		}
	}
	return forms
}

// tableForm is the same for two tables with the same columns, or with none.
func (v *version) tableForm(table *ast.CompositeLit) string {
	return v.diff.Form(v.File, table.Type, program.Style{}).Text
}

// tableOf returns the literal that a loop ranges over, if nothing else uses it.
func (v *version) tableOf(loop *ast.RangeStmt) *ast.CompositeLit {
	table, ok := v.definition(loop.X).(*ast.CompositeLit)
	if ok && table.Type != nil && (table == loop.X || len(v.uses(v.Statements(), v.Local(loop.X))) == 1) {
		return table
	}
	return nil
}

// unroll writes out the loops over tables that are not kept, with the rows that choose returns:
//
//	for _, tt := range []row{{1, 2}, {3, 4}} { check(tt.in, tt.want) }   =>   check(1, 2); check(3, 4)
func (v *version) unroll(kept map[string]bool, choose func(loop *ast.RangeStmt, rows []ast.Expr) []ast.Expr) {
	turns := make(map[ast.Stmt][]ast.Stmt)
	spent := make(map[ast.Expr]bool)
	for loop := range astutil.Find[*ast.RangeStmt](v.Node) {
		table := v.tableOf(loop)
		if table == nil || kept[v.tableForm(table)] || !v.runsEveryTurn(loop) {
			continue
		}
		if list := v.turns(loop, table, choose(loop, table.Elts)); list != nil {
			turns[loop], spent[table] = list, true
		}
	}
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		if _, value := Outputs(v.File, s); spent[value] {
			return nil
		} else if list, ok := turns[s]; ok {
			return list
		}
		return []ast.Stmt{s}
	})
	v.Settle()
}

// runsEveryTurn reports whether no turn of a loop can keep another from running, in a
// test that has not failed.
func (v *version) runsEveryTurn(loop *ast.RangeStmt) bool {
	passedOver := func(n ast.Node) bool { return astutil.IsFuncLit(n) || len(Claims(v.File, n)) > 0 }
	return loop.Tok == token.DEFINE && !astutil.HasOutside(loop.Body, passedOver, func(n ast.Node) bool {
		call, isCall := n.(*ast.CallExpr)
		isSkip := isCall && (v.Role(call) == program.Skip || v.Helper(call) != nil && v.Does(call, program.Skip) > 0)
		return isSkip || astutil.Is[*ast.ReturnStmt](n) || astutil.Is[*ast.BranchStmt](n)
	})
}

// turns returns the statements that a loop runs for some rows of its table, or nil if they cannot be told.
func (v *version) turns(loop *ast.RangeStmt, table *ast.CompositeLit, rows []ast.Expr) (list []ast.Stmt) {
	if len(rows) > maxRows || v.placesRows(table) {
		return nil
	}
	for _, row := range rows {
		key := v.constant(slices.Index(table.Elts, row), loop)
		if pair, ok := row.(*ast.KeyValueExpr); ok {
			key, row = pair.Key, pair.Value
		}
		turn := v.Copy(loop).(*ast.RangeStmt)
		if v.Local(turn.Key) != nil {
			list = append(list, v.define(turn.Key, v.Copy(key).(ast.Expr), row))
		}
		if turn.Value != nil {
			cells, ok := v.bindRow(turn, v.Copy(row).(ast.Expr), row)
			if !ok {
				return nil
			}
			list = append(list, cells...)
		}
		list = append(list, turn.Body.List...)
	}
	return list
}

// placesRows reports whether a list gives some of its indices, as []row{3: {...}} does. Its
// text then tells neither its length nor all its rows.
func (v *version) placesRows(table *ast.CompositeLit) bool {
	return !astutil.Is[*types.Map](v.Underlying(table)) && slices.ContainsFunc(table.Elts, func(e ast.Expr) bool { return astutil.Is[*ast.KeyValueExpr](e) })
}

// bindRow returns the definitions that give one turn of a loop its row. If that is a
// struct, each of its fields becomes a local, so the loop must use nothing but those.
func (v *version) bindRow(turn *ast.RangeStmt, row ast.Expr, from ast.Node) (list []ast.Stmt, ok bool) {
	variable := v.Local(turn.Value)
	lit, isLiteral := row.(*ast.CompositeLit)
	columns, isStruct := canon.Deref(variable.Type()).Underlying().(*types.Struct)
	if !isLiteral || !isStruct {
		return []ast.Stmt{v.define(turn.Value, row, from)}, !isLiteral || lit.Type != nil
	}
	cells := make(map[string]types.Object)
	for column := range columns.Fields() {
		value := v.zero(column.Type(), from)
		if i := slices.IndexFunc(v.Elements(lit), func(e canon.Element) bool { return e.Field != nil && e.Field.Name() == column.Name() }); i >= 0 {
			value = v.Elements(lit)[i].Value
		}
		cells[column.Name()] = v.NewLocal(column.Name(), column.Type())
		list = append(list, v.define(v.ident(cells[column.Name()], from, v.Info.Defs), value, from))
	}
	replace(turn.Body, nil, func(e ast.Expr) ast.Expr {
		if field, ok := e.(*ast.SelectorExpr); ok && v.Local(field.X) == variable && cells[field.Sel.Name] != nil {
			return v.ident(cells[field.Sel.Name], e, v.Info.Uses)
		}
		return nil
	})
	return list, len(v.uses(turn.Body.List, variable)) == 0
}
