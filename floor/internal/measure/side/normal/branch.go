package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// plainBranches gives one shape to the several ways in which a check can branch.
func (v *version) plainBranches() {
	v.eachStatement(v.asIfs)
	v.Settle()
	v.flatten()
	for n := range ast.Preorder(v.Node) {
		switch n := n.(type) {
		case *ast.RangeStmt:
			v.elementFirst(n)
			n.Body.List = v.nest(n.Body.List, isContinue)
		case *ast.FuncLit:
			n.Body.List = v.nest(n.Body.List, isBareReturn)
		case *ast.FuncDecl:
			n.Body.List = v.nest(n.Body.List, isBareReturn)
		case *ast.IfStmt:
			v.splitCondition(n)
			v.turnPositive(n)
		}
	}
	v.Settle()
}

// elementFirst puts the element first in a search, as [version.spellSearch] does:
//
//	for _, e := range s { if x == e {...} }   =>   for _, e := range s { if e == x {...} }
func (v *version) elementFirst(loop *ast.RangeStmt) {
	guard, ok := astpart.Last(loop.Body.List).(*ast.IfStmt)
	if !ok || guard.Else == nil || v.Local(loop.Value) == nil {
		return
	}
	if cond, ok := guard.Cond.(*ast.BinaryExpr); ok && cond.Op == token.EQL && v.Local(cond.Y) == v.Local(loop.Value) {
		cond.X, cond.Y = cond.Y, cond.X
	}
}

func isContinue(s ast.Stmt) bool {
	branch, ok := s.(*ast.BranchStmt)
	return ok && branch.Tok == token.CONTINUE && branch.Label == nil
}

func isBareReturn(s ast.Stmt) bool {
	ret, ok := s.(*ast.ReturnStmt)
	return ok && len(ret.Results) == 0
}

// nest writes a list without the statements that only go to its end:
//
//	if c { x; continue }; y   =>   if c { x } else { y }
func (v *version) nest(list []ast.Stmt, isExit func(ast.Stmt) bool) []ast.Stmt {
	for i, s := range list {
		if isExit(s) {
			return list[:i]
		}
		body, other := arms(s)
		if body == nil {
			continue
		}
		if isExit(astpart.Last(other.List)) {
			body, other = other, body
		}
		if isExit(astpart.Last(body.List)) || i == len(list)-1 {
			body.List, other.List = v.nest(body.List, isExit), v.nest(slices.Concat(other.List, list[i+1:]), isExit)
			return list[:i+1]
		}
	}
	return list
}

// arms returns the blocks of a flat if that is no assertion. For any other statement they are nil.
func arms(s ast.Stmt) (body, other *ast.BlockStmt) {
	if branch, ok := s.(*ast.IfStmt); ok && astutil.Is[*ast.BlockStmt](branch.Else) {
		return branch.Body, branch.Else.(*ast.BlockStmt)
	}
	return nil, nil
}

// splitCondition takes out of an assertion the condition under which it is made:
//
//	if a && bad { t.Fatal() }   =>   if a { if bad { t.Fatal() } }
func (v *version) splitCondition(s *ast.IfStmt) {
	and, ok := ast.Unparen(s.Cond).(*ast.BinaryExpr)
	if !ok || and.Op != token.LAND || s.Else != nil {
		return
	}
	inner := &ast.IfStmt{If: s.If, Cond: and.Y, Body: s.Body}
	v.Respell(inner, s)
	s.Cond, s.Body, s.Else = and.X, v.block([]ast.Stmt{inner}, s), v.block(nil, s)
}

// turnPositive swaps the arms of an if whose condition is a negation:
//
//	if !c { x } else { y }   =>   if c { y } else { x }
func (v *version) turnPositive(s *ast.IfStmt) {
	body, other := arms(s)
	if body == nil {
		return
	}
	if not, ok := ast.Unparen(s.Cond).(*ast.UnaryExpr); ok && not.Op == token.NOT {
		s.Cond, s.Body, s.Else = ast.Unparen(not.X), other, body
	} else if differ, ok := ast.Unparen(s.Cond).(*ast.BinaryExpr); ok && differ.Op == token.NEQ {
		differ.Op, s.Body, s.Else = token.EQL, other, body
	}
}

func (v *version) block(list []ast.Stmt, from ast.Node) *ast.BlockStmt {
	block := &ast.BlockStmt{Lbrace: from.Pos(), List: list, Rbrace: from.Pos()}
	v.Made(block, from)
	return block
}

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
	var rest []ast.Stmt
	if i := slices.IndexFunc(choice.Body.List, func(s ast.Stmt) bool { return s.(*ast.CaseClause).List == nil }); i >= 0 {
		rest = choice.Body.List[i].(*ast.CaseClause).Body
	}
	for _, s := range slices.Backward(choice.Body.List) {
		if clause := s.(*ast.CaseClause); clause.List != nil {
			branch := &ast.IfStmt{If: clause.Pos(), Cond: v.matches(choice.Tag, clause), Body: v.block(clause.Body, clause), Else: v.block(rest, clause)}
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
		body, other := arms(s)
		if body == nil || kept[v.diff.Key(v.File, s.(*ast.IfStmt).Cond)] || !v.Computes(s.(*ast.IfStmt).Cond) {
			return []ast.Stmt{s}
		}
		if len(body.List) == 0 {
			body, other = other, body
		}
		passedOver := func(n ast.Node) bool { return astutil.IsFuncLit(n) || len(Claims(v.File, n)) > 0 }
		if len(other.List) > 0 || v.Asserts(body) == 0 || len(v.Assigned(body)) > 0 || v.Does(body, program.Skip) > 0 || astutil.HasOutside(body, passedOver, astpart.IsJump) {
			return []ast.Stmt{s}
		}
		return body.List
	})
	v.Settle()
}

// awaited returns the texts of what v's selects wait for.
func (v *version) awaited() map[string]bool {
	texts := make(map[string]bool)
	for clause := range astutil.Find[*ast.CommClause](v.Node) {
		if _, value := Outputs(v.File, clause.Comm); value != nil {
			texts[types.ExprString(value)] = true
		}
	}
	return texts
}

// dropDeadlines takes from a new version the selects that only fail a wait which used to hang.
//
//	select { case x := <-ch: check(x); case <-time.After(d): t.Fatal() }   =>   x := <-ch; check(x)
func (v *version) dropDeadlines(kept map[string]bool) {
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		choice, ok := s.(*ast.SelectStmt)
		if !ok || astutil.Contains[*ast.BranchStmt](choice) {
			return []ast.Stmt{s}
		}
		others := slices.DeleteFunc(slices.Clone(choice.Body.List), func(s ast.Stmt) bool {
			return failure(v.File, &ast.BlockStmt{List: s.(*ast.CommClause).Body}) != nil
		})
		if len(others) != 1 {
			return []ast.Stmt{s}
		}
		clause := others[0].(*ast.CommClause)
		if _, value := Outputs(v.File, clause.Comm); value == nil || kept[types.ExprString(value)] {
			return []ast.Stmt{s}
		}
		return append([]ast.Stmt{clause.Comm}, clause.Body...)
	})
	v.Settle()
}
