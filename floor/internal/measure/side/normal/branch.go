package normal

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// asIfs writes a switch as the chain that it stands for, if nothing in it breaks or falls through:
//
//	switch { case a: x; default: y }   =>   if a { x } else { y }
//	switch v { case 1, 2: x }          =>   if v == 1 || v == 2 { x }
func (v *version) asIfs(s ast.Stmt) []ast.Stmt {
	choice, ok := s.(*ast.SwitchStmt)
	jumps := func(branch *ast.BranchStmt) bool { return branch.Tok == token.BREAK || branch.Tok == token.FALLTHROUGH }
	if !ok || choice.Init != nil || choice.Tag != nil && !v.Computes(choice.Tag) || astutil.Has(choice, jumps) {
		return []ast.Stmt{s}
	}
	block := func(list []ast.Stmt, from ast.Node) *ast.BlockStmt {
		block := &ast.BlockStmt{Lbrace: from.Pos(), List: list, Rbrace: from.Pos()}
		v.Made(block, from)
		return block
	}
	var rest []ast.Stmt
	if i := slices.IndexFunc(choice.Body.List, func(s ast.Stmt) bool { return s.(*ast.CaseClause).List == nil }); i >= 0 {
		rest = choice.Body.List[i].(*ast.CaseClause).Body
	}
	for _, s := range slices.Backward(choice.Body.List) {
		if clause := s.(*ast.CaseClause); clause.List != nil {
			branch := &ast.IfStmt{If: clause.Pos(), Cond: v.matches(choice.Tag, clause), Body: block(clause.Body, clause), Else: block(rest, clause)}
			v.Respell(branch, clause)
			rest = []ast.Stmt{branch}
		}
	}
	return rest
}

// matches returns the condition under which a clause is taken.
func (v *version) matches(tag ast.Expr, clause *ast.CaseClause) (cond ast.Expr) {
	join := func(x ast.Expr, op token.Token, y ast.Expr) ast.Expr {
		both := &ast.BinaryExpr{X: x, OpPos: y.Pos(), Op: op, Y: y}
		v.Made(both, y)
		return both
	}
	for _, e := range clause.List {
		if tag != nil {
			e = join(v.Copy(tag).(ast.Expr), token.EQL, e)
		}
		if cond != nil {
			e = join(cond, token.LOR, e)
		}
		cond = e
	}
	return cond
}

// guards returns the forms of the conditions of v's branches.
func (v *version) guards() map[string]bool {
	forms := make(map[string]bool)
	for branch := range astutil.Find[*ast.IfStmt](v.Node) {
		forms[v.diff.Key(v.File, branch.Cond)] = true
	}
	return forms
}

// unguard takes from an old version the conditions that the new one lacks, if all that
// they do is spare some assertions. To make those always is to check no less.
//
//	if runtime.GOOS != "windows" { check(t, x) }   =>   check(t, x)
func (v *version) unguard(kept map[string]bool) {
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		guard, ok := s.(*ast.IfStmt)
		if !ok || len(Claims(v.File, s)) > 0 || kept[v.diff.Key(v.File, guard.Cond)] {
			return []ast.Stmt{s}
		}
		other, _ := guard.Else.(*ast.BlockStmt)
		onlyChecks := v.Asserts(guard.Body) > 0 && len(v.Assigned(guard.Body)) == 0 && v.Does(guard.Body, program.Skip) == 0 &&
			!astutil.HasOutside(guard.Body, astutil.IsFuncLit, func(s ast.Stmt) bool { return astutil.Is[*ast.ReturnStmt](s) || astutil.Is[*ast.BranchStmt](s) })
		if !onlyChecks || other != nil && len(other.List) > 0 || !v.Computes(guard.Cond) {
			return []ast.Stmt{s}
		}
		return guard.Body.List
	})
	v.Settle()
}
