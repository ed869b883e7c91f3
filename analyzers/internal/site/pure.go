package site

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
)

// Pure requires that evaluating each expression change nothing, and give the
// same value again while memory stays the same. It may panic.
func (s *Site) Pure(exprs ...ast.Expr) {
	for _, e := range exprs {
		part := s.impurePart(e)
		s.Require(part == nil, Pure, "%s may have an effect, and would not be evaluated as before", part)
	}
}

// IsPure reports whether [Site.Pure] holds for e.
func (s *Site) IsPure(e ast.Expr) bool { return s.impurePart(e) == nil }

// Total requires that each expression be pure, and unable to panic where it stands.
func (s *Site) Total(exprs ...ast.Expr) {
	s.Pure(exprs...)
	for _, e := range exprs {
		part := s.firstPart(e, s.mayPanic)
		s.Require(part == nil, Total, "%s may panic, and would not be evaluated as before", part)
	}
}

// IsTotal reports whether [Site.Total] holds for e.
func (s *Site) IsTotal(e ast.Expr) bool { return s.IsPure(e) && s.firstPart(e, s.mayPanic) == nil }

// firstPart returns the first evaluated part of e for which f holds, or nil.
func (s *Site) firstPart(e ast.Expr, f func(ast.Expr) bool) ast.Expr {
	for part := range astutil.FindOutside[ast.Expr](e, s.unevaluated) {
		if f(part) {
			return part
		}
	}
	return nil
}

// unevaluated reports whether nothing in n runs with the expression that holds it.
func (s *Site) unevaluated(n ast.Node) bool {
	x, ok := n.(ast.Expr)
	return !ok || Is[*ast.FuncLit](x) || s.IsConstant(x) || s.Info.Types[x].IsType()
}

func (s *Site) impurePart(e ast.Expr) ast.Expr {
	return s.firstPart(e, func(x ast.Expr) bool {
		switch x := x.(type) {
		case *ast.UnaryExpr:
			return x.Op == token.ARROW
		case *ast.CallExpr:
			return fact.EffectOf(s.Info, x) > fact.Pure
		}
		return false
	})
}

// mayPanic reports whether the outermost operation of the pure expression e may panic.
func (s *Site) mayPanic(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Ident, *ast.ParenExpr, *ast.UnaryExpr, *ast.KeyValueExpr:
		return false
	case *ast.CompositeLit:
		m, ok := s.Underlying(e).(*types.Map)
		return ok && len(e.Elts) > 0 && !plainlyComparable(m.Key())
	case *ast.StarExpr:
		return !s.IsNonNil(e.X)
	case *ast.SelectorExpr:
		return s.selectionMayPanic(e)
	case *ast.IndexExpr:
		switch t := s.Underlying(e.X).(type) {
		case *types.Map:
			return !plainlyComparable(t.Key())
		case *types.Array:
			return !s.IsConstant(e.Index)
		case *types.Signature: // an instantiation
			return false
		}
	case *ast.BinaryExpr:
		switch e.Op {
		case token.QUO, token.REM, token.SHL, token.SHR:
			y := s.Info.Types[e.Y].Value
			return y == nil || constant.Sign(y) <= 0
		case token.EQL, token.NEQ:
			return !s.Info.Types[e.Y].IsNil() && !plainlyComparable(s.Info.TypeOf(e.X))
		}
		return false
	case *ast.CallExpr:
		return fact.EffectOf(s.Info, e) > fact.Total
	}
	return true
}

func (s *Site) selectionMayPanic(e *ast.SelectorExpr) bool {
	sel := s.Info.Selections[e]
	if sel == nil || sel.Kind() == types.MethodExpr {
		return false
	}
	if s.throughEmbeddedPointer(e) {
		return true
	}
	if method, ok := sel.Obj().(*types.Func); ok && len(sel.Index()) == 1 && isPointer(method.Signature().Recv().Type()) {
		return false // a nil receiver is passed on as it is
	}
	return (isPointer(sel.Recv()) || types.IsInterface(sel.Recv())) && !s.IsNonNil(e.X)
}

func plainlyComparable(t types.Type) bool {
	return Is[*types.Basic](t.Underlying()) || isPointer(t)
}

// IsNonNil reports whether the pointer or interface p cannot be nil where it
// stands: it has been tested, followed or freshly made, and not changed since.
func (s *Site) IsNonNil(p ast.Expr) bool {
	if s.isFresh(p) {
		return true
	}
	if !s.IsPure(p) {
		return false
	}
	since := func(pos token.Pos) bool { return s.changer(s.reads(p), s.Between(pos, p)) == nil }
	for n := range s.dominators(p) {
		value := s.assignedBy(n, p)
		if value != nil && s.isFresh(value) && since(n.End()) {
			return true
		}
		if s.always(n, func(n ast.Node) bool { return s.follows(n, p) }) {
			if since(n.Pos()) {
				return true
			}
			break // what came earlier is no better
		}
	}
	return slices.ContainsFunc(s.Known(p), func(known Outcome) bool {
		test, ok := known.Cond.(*ast.BinaryExpr)
		return ok && s.Same(test.X, p) && s.Info.Types[test.Y].IsNil() && known.Holds == (test.Op == token.NEQ) && since(test.End())
	})
}

func (s *Site) isFresh(e ast.Expr) bool {
	addr, ok := ast.Unparen(e).(*ast.UnaryExpr)
	return ok && addr.Op == token.AND || s.Builtin(e, "new") != nil || s.IsCall(ast.Unparen(e), "bytes.NewBuffer", "bytes.NewBufferString")
}

// follows reports whether the outermost operation of n panics if p is nil.
func (s *Site) follows(n ast.Node, p ast.Expr) bool {
	switch n := n.(type) {
	case *ast.StarExpr:
		return s.Same(n.X, p)
	case *ast.SelectorExpr:
		sel := s.Info.Selections[n]
		return sel != nil && (sel.Kind() == types.FieldVal || types.IsInterface(sel.Recv())) && s.Same(n.X, p)
	case *ast.CallExpr:
		buffer := s.bufferWritten(n)
		return buffer != nil && s.Same(buffer, p)
	}
	return false
}
