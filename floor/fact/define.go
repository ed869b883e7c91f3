package fact

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// define records, for each name that n declares, the expressions that decide its
// type or, for a constant, its value. A function's type is that of its results.
func (v *Variance) define(n ast.Node) {
	switch n := n.(type) {
	case *ast.TypeSpec:
		v.defineAs(n.Name, n.Type)
	case *ast.Field:
		for _, name := range n.Names {
			v.defineAs(name, n.Type)
		}
	case *ast.FuncDecl:
		if n.Type.Results != nil {
			for _, result := range n.Type.Results.List {
				v.defineAs(n.Name, result.Type)
			}
		}
	case *ast.AssignStmt, *ast.RangeStmt:
		lhs, rhs := astpart.Assignment(n)
		for i, name := range lhs {
			v.defineAs(name, valueOf(rhs, i))
		}
	case *ast.GenDecl:
		if n.Tok == token.CONST || n.Tok == token.VAR {
			v.defineValues(n)
		}
	}
}

func (v *Variance) defineValues(decl *ast.GenDecl) {
	var from *ast.ValueSpec
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		if from == nil || spec.Values != nil || decl.Tok == token.VAR { // or else a constant repeats the one before
			from = spec
		}
		for i, name := range spec.Names {
			v.defineAs(name, from.Type)
			if from.Type == nil || decl.Tok == token.CONST {
				v.defineAs(name, valueOf(from.Values, i))
			}
			if decl.Tok == token.CONST && isSynced(decl, spec) {
				v.synced = append(v.synced, v.info.Defs[name])
			}
		}
	}
}

// defineAs adds e, which may be nil, to the definition of name, if it is declared there.
func (v *Variance) defineAs(name, e ast.Expr) {
	id, _ := name.(*ast.Ident)
	if obj := v.info.Defs[id]; obj != nil && e != nil {
		v.definitions[obj] = append(v.definitions[obj], e)
	}
}

// valueOf returns the value that the i'th name on the left gets, or gets a part of.
func valueOf(rhs []ast.Expr, i int) ast.Expr {
	if len(rhs) == 0 {
		return nil
	}
	return rhs[min(i, len(rhs)-1)]
}

// isSynced reports whether constsync copies the constant's value from another file.
func isSynced(decl *ast.GenDecl, spec *ast.ValueSpec) bool {
	isDirective := func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//fixfloor:sync") }
	return slices.ContainsFunc([]*ast.CommentGroup{decl.Doc, spec.Doc, spec.Comment}, func(group *ast.CommentGroup) bool {
		return group != nil && slices.ContainsFunc(group.List, isDirective)
	})
}
