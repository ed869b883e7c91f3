package site

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// Lookup returns what name means at pos, or nil.
func (s *Site) Lookup(name string, pos token.Pos) types.Object {
	_, obj := s.scopeAt(pos).LookupParent(name, pos)
	return obj
}

func (s *Site) scopeAt(pos token.Pos) *types.Scope {
	return s.Info.Scopes[s.fileAt(pos)].Innermost(pos)
}

// Predeclared reports whether e is the predeclared name, such as len or true.
func (s *Site) Predeclared(e ast.Expr, name string) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && s.Info.Uses[id] == types.Universe.Lookup(name)
}

// IsBlank reports whether e is the blank identifier, or absent.
func IsBlank(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return e == nil || ok && id.Name == "_"
}

func (s *Site) requirePredeclared(name string, pos token.Pos) {
	s.Require(s.Lookup(name, pos) == types.Universe.Lookup(name), Names, "%s means something else here", name)
	s.Require(!s.otherBuilds().declared[name], Build, "another build declares %s", name)
}

// requireImport requires that name denote standard package pkg at pos, or that
// the fix import it under that name.
func (s *Site) requireImport(name, pkg string, pos token.Pos) {
	path := cmp.Or(StandardImports[pkg], pkg)
	obj := s.Lookup(name, pos)
	if imported, ok := obj.(*types.PkgName); ok && imported.Imported().Path() == path {
		return
	}
	s.Require(obj == nil && s.AddsImport(name, path), Names, "%s is not package %s here", name, path)
}

// Denotes requires that e, which the fix wrote, be the name that the package at
// path declares.
func (s *Site) Denotes(e ast.Expr, path, name string) {
	pos, right := s.Diagnostic.Pos, false
	switch e := e.(type) {
	case *ast.Ident:
		obj := s.Lookup(name, pos)
		right = e.Name == name && obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == path && !isLocal(obj)
	case *ast.SelectorExpr:
		// A package that has moved and kept its name takes the old import's place.
		qualifier := As[*ast.Ident](e.X).Name
		imported, ok := s.Lookup(qualifier, pos).(*types.PkgName)
		right = e.Sel.Name == name && (ok && imported.Imported().Path() == path || s.addsSpec(strconv.Quote(path)))
	}
	s.Require(right, Names, "%s is not known to be %s of package %s", e, name, path)
}

// AddsImport reports whether the fix imports the package at path under name.
func (s *Site) AddsImport(name, path string) bool {
	spec := strconv.Quote(path)
	if !strings.HasSuffix("/"+path, "/"+name) {
		spec = name + " " + spec
	}
	return s.addsSpec(spec)
}

func (s *Site) addsSpec(spec string) bool {
	return slices.ContainsFunc(s.Fix.TextEdits, func(e analysis.TextEdit) bool {
		return s.editsImports(e) && strings.Contains(string(e.NewText), spec)
	})
}

// Declares requires that the fix can declare name for the code from pos to the
// end of holder, and refer to it in place of each of uses, without disturbing
// any other name. The holder is the block or statement whose scope gets it. With no
// uses, it is taken to refer to it in each edit that spells the name.
func (s *Site) Declares(name string, pos token.Pos, holder ast.Node, uses ...ast.Expr) {
	s.Shape(!Is[*ast.LabeledStmt](holder)) // it has no scope
	if name == "_" {
		s.Shape(len(uses) == 0)
		return
	}
	inside := func(obj types.Object) bool { return obj != nil && pos <= obj.Pos() && obj.Pos() < holder.End() }
	replaced := func(id *ast.Ident) bool {
		return slices.ContainsFunc(uses, func(use ast.Expr) bool { return astutil.Within(id, use) })
	}
	for id := range astutil.Find[*ast.Ident](holder) {
		if id.Name == name && id.Pos() >= pos && !replaced(id) {
			obj := s.Info.Uses[id]
			member := obj != nil && obj.Parent() == nil // a field or method
			s.Require(obj == nil || member || inside(obj), Names, "the new variable %s would hide another", name)
		}
	}
	for _, use := range uses {
		s.Require(!inside(s.Lookup(name, use.Pos())), Names, "the new variable %s would be hidden by another", name)
	}
	for _, e := range s.Fix.TextEdits {
		if len(uses) > 0 || e.Pos < pos || !slices.Contains(words.FindAllString(string(e.NewText), -1), name) {
			continue
		}
		if hider := s.Lookup(name, e.Pos); inside(hider) {
			s.Require(s.Edits(&ast.Ident{NamePos: hider.Pos(), Name: name}), Names, "the new variable %s would be hidden by another", name)
		}
	}
	if statements(holder) != nil { // := reuses a variable of the same block
		s.Require(s.scopeAt(pos).Lookup(name) == nil, Names, "the block has another variable %s", name)
	}
}

// NotRedeclared requires that no := assign to v. Once v is declared in an outer
// scope, that statement would declare a second variable instead.
func (s *Site) NotRedeclared(v *types.Var) {
	for _, use := range s.Uses(v) {
		if assign, ok := use.Parent().Node().(*ast.AssignStmt); ok && assign.Tok == token.DEFINE {
			s.Require(use.Node().Pos() > assign.TokPos, Names, "a later := assigns to %s, and would declare another", v.Name())
		}
	}
}

// Spells requires that e, which the fix wrote, denote type t at pos.
func (s *Site) Spells(e ast.Expr, t types.Type, pos token.Pos) {
	tv, err := types.Eval(s.Pass.Fset, s.Pass.Pkg, pos, types.ExprString(e))
	s.Require(err == nil && tv.IsType() && types.Identical(tv.Type, t), Names, "%s does not name the same type here", e)
}
