// Package astpart picks parts out of syntax.
package astpart

import (
	"go/ast"
	"go/build/constraint"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// IsIdent reports whether e is the identifier name.
func IsIdent(e ast.Expr, name string) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == name
}

// UsesIota reports whether n has a value for each line that repeats it. The type
// checker records only the last.
func UsesIota(n ast.Node) bool {
	return astutil.Has(n, func(id *ast.Ident) bool { return id.Name == "iota" })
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

// LoopBody returns the body of a for or range statement, and nil for any other node.
func LoopBody(n ast.Node) *ast.BlockStmt {
	switch n := n.(type) {
	case *ast.ForStmt:
		return n.Body
	case *ast.RangeStmt:
		return n.Body
	}
	return nil
}

// IsLoop reports whether n is a for or range statement.
func IsLoop(n ast.Node) bool { return LoopBody(n) != nil }
