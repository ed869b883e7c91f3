// Package astutil searches syntax, for the analyzers and the floor alike.
package astutil

import (
	"go/ast"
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

// Within reports whether inner lies in outer.
func Within(inner, outer ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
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
