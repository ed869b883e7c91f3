package samecode

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"golang.org/x/tools/go/ssa"
)

// Go orders the calls of a statement, and leaves open when a variable is read among
// them. In use(x, f()), package ssa reads x before it calls f, and the compiler after.

// isEvaluatedAlone reports whether n is a simple statement, or an expression in the
// header of another.
func isEvaluatedAlone(n ast.Node, stack []ast.Node) bool {
	switch n.(type) {
	case *ast.AssignStmt, *ast.ExprStmt, *ast.ReturnStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.GoStmt, *ast.DeferStmt, *ast.ValueSpec:
		return true
	case ast.Expr:
		switch stack[len(stack)-1].(type) {
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.CaseClause:
			return true
		}
	}
	return false
}

// sharedVariables returns where the locals are declared that a call could change.
func sharedVariables(fn *ssa.Function) map[token.Pos]bool {
	shared := make(map[token.Pos]bool)
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if alloc, ok := instr.(*ssa.Alloc); ok && alloc.Heap {
				shared[alloc.Pos()] = true
			}
		}
	}
	for _, inner := range fn.AnonFuncs {
		maps.Copy(shared, sharedVariables(inner))
	}
	return shared
}

// hasLooseOrder reports whether root reads memory, or may panic, to the left of a call
// that is not bound to come after that.
func hasLooseOrder(info *types.Info, shared map[token.Pos]bool, root ast.Node) bool {
	isCall := func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			return fact.EffectOf(info, call) > fact.Observes
		}
		receive, ok := n.(*ast.UnaryExpr)
		return ok && receive.Op == token.ARROW
	}
	reads := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			v, ok := info.Uses[n].(*types.Var)
			return ok && !v.IsField() && (v.Kind() == types.PackageVar || shared[v.Pos()])
		case *ast.SelectorExpr:
			sel := info.Selections[n]
			return sel != nil && (sel.Indirect() && sel.Kind() == types.FieldVal || sel.Kind() == types.MethodVal && !takesPointer(sel))
		case *ast.BinaryExpr:
			return info.Types[n.Y].Value == nil && slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR}, n.Op)
		case *ast.CallExpr: // len(m), string(b)
			return !isCall(n) && slices.ContainsFunc(n.Args, func(x ast.Expr) bool { return !astutil.Is[*types.Basic](info.TypeOf(x).Underlying()) })
		}
		return astutil.Is[*ast.IndexExpr](n) || astutil.Is[*ast.SliceExpr](n) || astutil.Is[*ast.StarExpr](n) || astutil.Is[*ast.TypeAssertExpr](n)
	}

	loose := false
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if x, ok := n.(ast.Expr); loose || astutil.IsFuncLit(n) || ok && (info.Types[x].IsType() || info.Types[x].Value != nil) {
			return false
		}
		if !reads(n) || isOnlyAddressed(n, stack) {
			return true
		}
		// An operand is complete before its call, and before the next operand of && or ||.
		scope, inner := root, n
		for _, outer := range slices.Backward(stack) {
			if b, ok := outer.(*ast.BinaryExpr); ok && (b.Op == token.LAND || b.Op == token.LOR) {
				scope = inner
				break
			} else if isCall(outer) {
				scope = outer
				break
			}
			inner = outer
		}
		loose = astutil.HasOutside(scope, astutil.IsFuncLit, func(x ast.Expr) bool { return x.Pos() >= n.End() && isCall(x) })
		return true
	})
	return loose
}

// isOnlyAddressed reports whether n is the x of &x or of x = y.
func isOnlyAddressed(n ast.Node, stack []ast.Node) bool {
	id, ok := n.(*ast.Ident)
	switch parent := astpart.Last(stack).(type) {
	case *ast.UnaryExpr:
		return ok && parent.Op == token.AND
	case *ast.AssignStmt:
		return ok && (parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE) && id.Pos() < parent.TokPos
	}
	return false
}

// takesPointer reports whether a method is handed its operand, or its address, unread.
func takesPointer(sel *types.Selection) bool {
	return len(sel.Index()) == 1 && astutil.Is[*types.Pointer](sel.Obj().(*types.Func).Signature().Recv().Type())
}
