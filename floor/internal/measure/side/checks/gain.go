package checks

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// gainsOfAddition returns a new step, unless it overwrites a result that old code has yet to read.
func (c *comparison) gainsOfAddition(x *item) []ast.Node {
	if slices.ContainsFunc(c.After.Assigned(x.node), func(target ast.Expr) bool {
		return c.same[c.After.Local(target)] != nil && !c.isSpent(c.After.Local(target), x.node)
	}) {
		return nil
	}
	return []ast.Node{x.node}
}

// gainsOfStep returns what a new step has beyond an old one, or nil if it lacks something.
func (c *comparison) gainsOfStep(b, a ast.Node) []ast.Node {
	if more, ok := c.gains(valueOf(c.Before, b), valueOf(c.After, a)); ok {
		return more
	}
	return nil
}

// gains returns what a new step or value has beyond an old one, if it has all of that:
// more elements, fields, arguments, links of a chain or words of a text.
func (c *comparison) gains(b, a ast.Node) (more []ast.Node, ok bool) {
	if c.identical(b, a) {
		return nil, true
	}
	switch a := a.(type) {
	case *ast.AssignStmt:
		if b, ok := b.(*ast.AssignStmt); ok && len(b.Lhs) == 1 && len(a.Lhs) == 1 && b.Tok == a.Tok && c.identical(b.Lhs[0], a.Lhs[0]) {
			return c.gains(b.Rhs[0], a.Rhs[0])
		}
	case *ast.CompositeLit:
		if b, ok := b.(*ast.CompositeLit); ok && (b.Type == nil && a.Type == nil || b.Type != nil && a.Type != nil && c.identical(b.Type, a.Type)) {
			return c.gainsAmong(b.Elts, a.Elts)
		}
	case *ast.CallExpr:
		if b, ok := b.(*ast.CallExpr); ok {
			return c.gainsOfCall(b, a)
		}
	case *ast.KeyValueExpr:
		if b, ok := b.(*ast.KeyValueExpr); ok && types.ExprString(b.Key) == types.ExprString(a.Key) {
			return c.gains(b.Value, a.Value)
		}
	case *ast.SelectorExpr:
		if b, ok := b.(*ast.SelectorExpr); ok && b.Sel.Name == a.Sel.Name {
			return c.gains(b.X, a.X)
		}
	case *ast.UnaryExpr:
		if b, ok := b.(*ast.UnaryExpr); ok && b.Op == a.Op {
			return c.gains(b.X, a.X)
		}
	case *ast.BasicLit:
		if b, ok := b.(*ast.BasicLit); ok && b.Kind == a.Kind {
			was, _ := c.Before.StringValue(b)
			now, _ := c.After.StringValue(a)
			return []ast.Node{a}, was != "" && isSubsequence(pathOrOther.FindAllString(was, -1), pathOrOther.FindAllString(now, -1))
		}
	}
	return nil, false
}

// gainsOfCall is like [comparison.gains] for two calls. The last link of a new chain is the old one's, if it
// can be, or else is new: to try both would take time that doubles with each link.
//
//	Select("a")   =>   Select("a").Where("b")
func (c *comparison) gainsOfCall(b, a *ast.CallExpr) (more []ast.Node, ok bool) {
	if c.Before.Callee(b).Base() == c.After.Callee(a).Base() {
		if inArgs, ok := c.gainsAmong(b.Args, a.Args); ok {
			more, ok = c.gains(b.Fun, a.Fun)
			return append(more, inArgs...), ok
		}
	}
	link, isMethod := a.Fun.(*ast.SelectorExpr)
	if !isMethod || len(a.Args) == 0 || !astutil.Is[*ast.CallExpr](link.X) {
		return nil, false
	}
	more, ok = c.gains(b, link.X)
	return append(more, &ast.CompositeLit{Elts: a.Args}), ok
}

// gainsAmong is like [comparison.gains] for two lists.
func (c *comparison) gainsAmong(was, now []ast.Expr) (more []ast.Node, ok bool) {
	for _, a := range now {
		if len(was) > 0 {
			if inner, ok := c.gains(was[0], a); ok {
				was, more = was[1:], append(more, inner...)
				continue
			}
		}
		if cell, isCell := a.(*ast.KeyValueExpr); !isCell || !c.diff.IsInertField(c.After.File, c.After.Field(cell.Key), cell.Value) {
			more = append(more, a)
		}
	}
	return more, len(was) == 0
}

func isSubsequence(part, whole []string) bool {
	for _, x := range whole {
		if len(part) > 0 && part[0] == x {
			part = part[1:]
		}
	}
	return len(part) == 0
}
