package site

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

func (c *Checker) root() inspector.Cursor {
	return c.Pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root()
}

// find returns the innermost node that holds pos to end. Unlike
// [inspector.Cursor.FindByPos], it does not step through all of a long list.
func (s *Site) find(pos, end token.Pos) inspector.Cursor {
	c := s.childrenOf(s.root())[slices.Index(s.Pass.Files, s.fileAt(pos))]
	for {
		children := s.childrenOf(c)
		i, _ := slices.BinarySearchFunc(children, end, func(child inspector.Cursor, end token.Pos) int {
			return cmp.Compare(child.Node().End(), end)
		})
		if i == len(children) || pos < children[i].Node().Pos() {
			return c
		}
		c = children[i]
	}
}

func (c *Checker) childrenOf(parent inspector.Cursor) []inspector.Cursor {
	return c.children.get(parent, func() []inspector.Cursor { return slices.Collect(parent.Children()) })
}

// Cursor returns the place of n in its file.
func (s *Site) Cursor(n ast.Node) inspector.Cursor {
	for c := range s.find(n.Pos(), n.End()).Enclosing() {
		if c.Node() == n {
			return c
		}
	}
	found, ok := s.root().FindNode(n) // some nodes lie outside their parents, or overlap a sibling
	s.Shape(ok)
	return found
}

// Parent returns the node that holds n, looking through parentheses.
func (s *Site) Parent(n ast.Node) ast.Node { return s.Cursor(n).UnparenEnclosing().Parent().Node() }

// Prev returns the statement before stmt in its block, or nil.
func (s *Site) Prev(stmt ast.Stmt) ast.Stmt { return s.sibling(stmt, -1) }

// Next returns the statement after stmt in its block, or nil.
func (s *Site) Next(stmt ast.Stmt) ast.Stmt { return s.sibling(stmt, +1) }

func (s *Site) sibling(stmt ast.Stmt, step int) ast.Stmt {
	c := s.Cursor(stmt)
	list, i := statements(c.Parent().Node()), c.ParentEdgeIndex()
	if i >= 0 && i+step >= 0 && i+step < len(list) {
		return list[i+step]
	}
	return nil
}

func statements(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

// function returns the body of the innermost function around c, or nil.
func function(c inspector.Cursor) *ast.BlockStmt {
	_, body := astutil.EnclosingFunc(c)
	return body
}

// declaration returns the top-level declaration around c.
func declaration(c inspector.Cursor) inspector.Cursor {
	for !Is[*ast.File](c.Parent().Node()) {
		c = c.Parent()
	}
	return c
}
