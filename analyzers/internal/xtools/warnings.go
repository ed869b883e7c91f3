package xtools

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// These fixes delete code that does nothing. That keeps behaviour, but if the
// code was meant to do something, the bug stays and vet's warning of it goes.

// x = x  =>  nothing
func selfAssignment(s *site.Site) {
	stmt := site.Around[*ast.AssignStmt](s)
	lhs, rhs := s.Assignment(stmt, token.ASSIGN)
	s.Shape(s.Same(lhs, rhs))
	// p.n = p.n for p.n = n, or for p.n = q.n
	s.Require(site.Is[*ast.Ident](lhs), site.Intent, "another value was probably meant for %s", lhs)
	// name = name for p.name = name
	v := s.Var(lhs)
	s.Require(!hasNamesake(s, v, stmt.Pos()), site.Intent, "a field or another variable named %s was probably meant", lhs)
	s.Require(v.Kind() != types.PackageVar && len(s.Uses(v)) > 2, site.Intent, "nothing else here uses %s, so something else was probably meant", lhs)
	s.Expect(site.Delete(stmt))
}

// hasNamesake reports whether another variable in scope at pos, hidden or not,
// or a field of one, has v's name in any case.
func hasNamesake(s *site.Site, v *types.Var, pos token.Pos) bool {
	for scope := s.Pass.Pkg.Scope().Innermost(pos); scope != nil; scope = scope.Parent() {
		for _, name := range scope.Names() {
			other, ok := scope.Lookup(name).(*types.Var)
			if ok && other != v && (strings.EqualFold(name, v.Name()) || hasField(other.Type(), v.Name())) {
				return true
			}
		}
	}
	return false
}

// hasField reports whether a value of type t has a field of this name in any
// case, of its own or through an embedded struct.
func hasField(t types.Type, name string) bool {
	seen := map[types.Type]bool{}
	for queue := []types.Type{t}; len(queue) > 0; queue = queue[1:] {
		fields, ok := typeutil.Dereference(queue[0]).Underlying().(*types.Struct)
		if !ok || seen[fields] {
			continue
		}
		seen[fields] = true
		for field := range fields.Fields() {
			if strings.EqualFold(field.Name(), name) {
				return true
			}
			if field.Embedded() {
				queue = append(queue, field.Type())
			}
		}
	}
	return false
}

// panic(err); return nil  =>  panic(err)
func deadExit(s *site.Site) {
	stmt := site.Around[ast.Stmt](s)
	prev := s.Prev(stmt)
	s.Require(s.Leaves(prev), site.Flow, "the statement does not follow a return, a branch or a panic")
	s.Require(s.Leaves(stmt) && s.Next(stmt) == nil, site.Shape, "the code may have been switched off only for now")
	for n := range ast.Preorder(stmt) {
		// That also keeps every import, with whatever its package does on start.
		s.Require(!site.Is[*ast.SelectorExpr](n) && (!site.Is[*ast.CallExpr](n) || s.Builtin(n.(ast.Expr), "panic") != nil),
			site.Shape, "the code may have been switched off only for now")
	}
	s.Require(s.Source(prev) == s.Source(stmt) || isFiller(s, stmt, prev), site.Intent, "this may be the way out that was meant, and not the one before it")
	s.Expect(site.Delete(stmt))
}

// isFiller reports whether the dead exit stmt is of the sort that is written
// from habit, or to please an old compiler.
func isFiller(s *site.Site, stmt, prev ast.Stmt) bool {
	if site.Is[*ast.ExprStmt](prev) { // a panic
		return true
	}
	switch stmt := stmt.(type) {
	case *ast.BranchStmt:
		return stmt.Tok == token.BREAK && stmt.Label == nil && site.Is[*ast.ReturnStmt](prev)
	case *ast.ReturnStmt:
		return site.Is[*ast.ReturnStmt](prev) && !slices.ContainsFunc(stmt.Results, func(e ast.Expr) bool { return !isZero(s, e) })
	}
	// panic("unreachable"), but not panic(err)
	return s.IsConstant(s.Builtin(site.As[*ast.ExprStmt](stmt).X, "panic").Args[0])
}

func isZero(s *site.Site, e ast.Expr) bool {
	return slices.Contains([]string{"nil", "0", `""`, "false"}, s.Source(e))
}
