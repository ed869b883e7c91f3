package source

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"golang.org/x/tools/go/cfg"
)

// A function may pass an error on only if something else holds too, which is to drop it otherwise.

// isHedge reports whether the last guard about an error also asks for another result of its call:
//
//	out, err := run(); if err != nil && out == "" { return err }
func (f *errorFlow) isHedge(cond ast.Expr, held holders) bool {
	and, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok || and.Op != token.LAND || f.origin == nil || f.carries(and.Y, held) {
		return false
	}
	isResult := func(x ast.Expr) bool {
		return slices.ContainsFunc(f.Definitions(f.Local(x)), func(value ast.Expr) bool { return value == f.origin })
	}
	return astutil.Has(and.Y, isResult) && !astutil.Has(f.body, func(later *ast.Ident) bool { return later.Pos() > f.guard.End() && f.isItself(later, held) })
}

// toleratesSome reports whether the function succeeds as long as a list of errors is short:
//
//	if len(errs) < len(jobs) { return nil }
func (f *errorFlow) toleratesSome(cond ast.Expr, then *cfg.Block, held holders) bool {
	bound, ok := cond.(*ast.BinaryExpr)
	if !ok || bound.Op != token.LSS && bound.Op != token.LEQ || !f.Calls(bound.X, ".len") || !f.carries(bound.X, held) || then.Return() == nil {
		return false
	}
	limit := f.Info.Types[bound.Y].Value
	return (limit == nil || !isTrivial(limit)) && astpart.IsIdent(astpart.Last(then.Return().Results), "nil")
}

// needsNoSuccess reports whether the last guard about a list of errors holds only if another list is empty:
//
//	if len(done) == 0 && len(errs) > 0 { return errors.Join(errs...) }
func (f *errorFlow) needsNoSuccess(cond ast.Expr, guard ast.Stmt, held holders) bool {
	and, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	isEmpty := func(x ast.Expr) bool {
		is, ok := x.(*ast.BinaryExpr)
		return ok && is.Op == token.EQL && f.IsZero(is.Y) && f.Calls(is.X, ".len") && !f.carries(x, held)
	}
	isList := func(id *ast.Ident) bool {
		itself, holds := held[f.Local(id)]
		return holds && !itself && f.Local(id) != nil
	}
	return ok && and.Op == token.LAND && (isEmpty(and.X) || isEmpty(and.Y)) && astutil.Has(and, isList) &&
		!astutil.Has(f.body, func(later *ast.Ident) bool { return later.Pos() > guard.End() && isList(later) })
}

// succeedsUnasked reports whether a return reports no failure, or only that of a clean-up, while nobody has asked about the error:
//
//	if err := g.Wait(); failed == total { return err }; return nil
//
// A function that is handed an error may have its reasons to return nil.
func (f *errorFlow) succeedsUnasked(ret *ast.ReturnStmt, held holders) bool {
	last := astpart.Last(ret.Results)
	if _, isUnasked := held[unasked]; !isUnasked || !slices.Contains(slices.Collect(maps.Values(held)), true) || !endsWith(f.signature, "error") || last == nil {
		return false
	}
	// To the graph, a receive in a select comes before all its clauses.
	return f.origin != nil && !astutil.Is[*ast.UnaryExpr](f.origin) && astpart.IsIdent(last, "nil") || ret == astpart.Last(f.body.List) && f.isOfCleanup(last)
}

// isPolled reports whether the receive at the top of a stack is made only if a value is there already.
func isPolled(stack []ast.Node) bool {
	for i, n := range slices.Backward(stack) {
		if clause, ok := n.(*ast.CommClause); ok && i+1 < len(stack) && stack[i+1] == clause.Comm {
			return slices.ContainsFunc(stack[i-1].(*ast.BlockStmt).List, func(s ast.Stmt) bool {
				return s.(*ast.CommClause).Comm == nil && len(s.(*ast.CommClause).Body) == 0
			})
		}
	}
	return false
}
