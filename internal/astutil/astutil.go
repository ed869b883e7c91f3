// Package astutil searches syntax, for the analyzers and the floor alike.
package astutil

import (
	"go/ast"
	"go/build/constraint"
	"iter"

	"golang.org/x/tools/go/ast/inspector"
)

// Is reports whether x has type T.
func Is[T any](x any) bool {
	_, ok := x.(T)
	return ok
}

// Find yields the nodes of one type in root, which may be nil, parents first.
func Find[N ast.Node](root ast.Node) iter.Seq[N] { return FindOutside[N](root, nil) }

// FindOutside is like [Find], but passes over each node for which skip is true,
// with all that it holds.
func FindOutside[N ast.Node](root ast.Node, skip func(ast.Node) bool) iter.Seq[N] {
	return func(yield func(N) bool) {
		if root == nil {
			return
		}
		more := true
		ast.Inspect(root, func(n ast.Node) bool {
			if !more || n == nil || skip != nil && skip(n) {
				return false
			}
			if found, ok := n.(N); ok {
				more = yield(found)
			}
			return more
		})
	}
}

// Has reports whether root holds a node of one type for which f is true.
func Has[N ast.Node](root ast.Node, f func(N) bool) bool { return HasOutside(root, nil, f) }

// HasOutside is like [Has], for the nodes that [FindOutside] yields.
func HasOutside[N ast.Node](root ast.Node, skip func(ast.Node) bool, f func(N) bool) bool {
	for n := range FindOutside[N](root, skip) {
		if f(n) {
			return true
		}
	}
	return false
}

// Contains reports whether root holds any node of one type.
func Contains[N ast.Node](root ast.Node) bool { return Has(root, func(N) bool { return true }) }

// Filter returns the nodes of one type in root for which f is true.
func Filter[N ast.Node](root ast.Node, f func(N) bool) (found []N) {
	for n := range Find[N](root) {
		if f(n) {
			found = append(found, n)
		}
	}
	return found
}

// IsFuncLit reports whether n is a function literal.
func IsFuncLit(n ast.Node) bool { return Is[*ast.FuncLit](n) }

// IsIdent reports whether e is the identifier name.
func IsIdent(e ast.Expr, name string) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == name
}

// Within reports whether inner lies in outer.
func Within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

// Last returns the last node of a list, or nil if it is empty.
func Last[N ast.Node](list []N) (last N) {
	if len(list) > 0 {
		last = list[len(list)-1]
	}
	return last
}

// Assignment returns the two sides of an assignment, a var or const spec, or a
// range clause, whose key and value may be nil. Any other node has none.
func Assignment(n ast.Node) (lhs, rhs []ast.Expr) {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs, n.Rhs
	case *ast.RangeStmt:
		return []ast.Expr{n.Key, n.Value}, []ast.Expr{n.X}
	case *ast.ValueSpec:
		for _, name := range n.Names {
			lhs = append(lhs, name)
		}
		return lhs, n.Values
	}
	return nil, nil
}

// Uninstantiated returns f of f[T], and otherwise e.
func Uninstantiated(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.IndexExpr:
		return e.X
	case *ast.IndexListExpr:
		return e.X
	}
	return e
}

// Header returns the comments above file's package clause whose text matches.
func Header(file *ast.File, matches func(text string) bool) (found []*ast.Comment) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() < file.Package && matches(c.Text) {
				found = append(found, c)
			}
		}
	}
	return found
}

// IsConstraint reports whether a comment is a build line, in either syntax.
func IsConstraint(text string) bool {
	return constraint.IsGoBuild(text) || constraint.IsPlusBuild(text)
}

// EnclosingFunc returns the parts of the innermost function around c, if any.
func EnclosingFunc(c inspector.Cursor) (*ast.FuncType, *ast.BlockStmt) {
	for outer := range c.Enclosing() {
		switch fn := outer.Node().(type) {
		case *ast.FuncDecl:
			return fn.Type, fn.Body
		case *ast.FuncLit:
			return fn.Type, fn.Body
		}
	}
	return nil, nil
}
