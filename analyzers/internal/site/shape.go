package site

import (
	"go/ast"
	"go/token"
	"slices"
)

// The functions in this file take matched syntax apart. Each ends the
// precondition, as a failure of [Shape], if the code has another form.

var unknownShape = &Failure{Shape, "the code is not in a form known to be equivalent"}

func demand(ok bool) {
	if !ok {
		panic(unknownShape)
	}
}

// Shape ends the precondition unless ok, when there is nothing more to say.
func (s *Site) Shape(ok bool) { demand(ok) }

// As returns x, which must have type T.
func As[T any](x any) T {
	t, ok := x.(T)
	demand(ok)
	return t
}

// At returns list[i], which must exist. Even a call that compiles may lack an
// argument: f(g()) has one, however many parameters f has.
func At[E any](list []E, i int) E {
	demand(0 <= i && i < len(list))
	return list[i]
}

// Last returns the last element of list, which must not be empty.
func Last[E any](list []E) E { return At(list, len(list)-1) }

// NonNil returns p, which must not be nil.
func NonNil[T any](p *T) *T {
	demand(p != nil)
	return p
}

// Around returns the innermost node of type N that encloses the diagnostic.
func Around[N ast.Node](s *Site) N {
	for c := range s.at.Enclosing() {
		if n, ok := c.Node().(N); ok {
			return n
		}
	}
	panic(unknownShape)
}

// Assignment returns the two sides of stmt, which must be one assignment with
// one of the given operators.
func (s *Site) Assignment(stmt ast.Stmt, ops ...token.Token) (lhs, rhs ast.Expr) {
	assign := As[*ast.AssignStmt](stmt)
	s.Shape(len(assign.Lhs) == 1 && len(assign.Rhs) == 1 && slices.Contains(ops, assign.Tok))
	return assign.Lhs[0], assign.Rhs[0]
}

// Sole returns the statement of a block that must have exactly one.
func (s *Site) Sole(block ast.Stmt) ast.Stmt {
	list := As[*ast.BlockStmt](block).List
	s.Shape(len(list) == 1)
	return list[0]
}

// Returned returns x of stmt, which must be "return x", perhaps with more results.
func (s *Site) Returned(stmt ast.Stmt) ast.Expr { return At(As[*ast.ReturnStmt](stmt).Results, 0) }
