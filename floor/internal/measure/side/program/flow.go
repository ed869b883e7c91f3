package program

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
)

// Root returns the variable at the bottom of an expression such as *x.f[i].
func (f *File) Root(e ast.Expr) ast.Expr {
	for {
		switch x := e.(type) {
		case *ast.SelectorExpr:
			if f.imported(x.X) != "" {
				return e
			}
			e = x.X
		case *ast.IndexExpr:
			e = x.X
		case *ast.SliceExpr:
			e = x.X
		case *ast.StarExpr:
			e = x.X
		case *ast.ParenExpr:
			e = x.X
		default:
			return e
		}
	}
}

// Assigned yields what n assigns to or increments, apart from the variables
// that n itself declares.
func (f *File) Assigned(n ast.Node) iter.Seq[ast.Expr] {
	return func(yield func(ast.Expr) bool) {
		for n2 := range Find[ast.Node](n) {
			var targets []ast.Expr
			switch s := n2.(type) {
			case *ast.AssignStmt:
				targets = s.Lhs
			case *ast.IncDecStmt:
				targets = []ast.Expr{s.X}
			case *ast.CallExpr:
				if name := f.Callee(s).String(); (name == ".delete" || name == ".clear" || name == ".copy") && len(s.Args) > 0 {
					targets = s.Args[:1]
				}
			}
			for _, target := range targets {
				local := f.Local(f.Root(target))
				if IsBlank(target) || local != nil && n.Pos() <= local.Pos() && local.Pos() < n.End() {
					continue
				}
				if !yield(target) {
					return
				}
			}
		}
	}
}

// IsBlank reports whether e is the blank identifier.
func IsBlank(e ast.Expr) bool { return IsIdent(e, "_") }

// IsIdent reports whether e is the identifier name.
func IsIdent(e ast.Expr, name string) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && id.Name == name
}

// IsError reports whether e is an error or, if its type is unknown, is named as
// one.
func (f *File) IsError(e ast.Expr) bool {
	if t := f.Info.TypeOf(e); t != nil && t != types.Typ[types.Invalid] {
		return types.Identical(t, types.Universe.Lookup("error").Type())
	}
	id, ok := e.(*ast.Ident)
	return ok && (id.Name == "err" || strings.HasSuffix(id.Name, "Err"))
}

// IsFalse reports whether a condition can never hold.
func (f *File) IsFalse(cond ast.Expr) bool {
	if v := f.Info.Types[cond].Value; v != nil && v.Kind() == constant.Bool {
		return !constant.BoolVal(v)
	}
	and, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	return ok && and.Op == token.LAND && (f.IsFalse(and.X) || f.IsFalse(and.Y))
}

// Definitions returns the expressions that are assigned to a local of d, or
// that it ranges over.
func (d *Decl) Definitions(local types.Object) []ast.Expr {
	var values []ast.Expr
	add := func(i int, target ast.Expr, rhs []ast.Expr) {
		if target != nil && len(rhs) > 0 && local != nil && d.Local(target) == local {
			values = append(values, rhs[min(i, len(rhs)-1)])
		}
	}
	for n := range ast.Preorder(d.Node) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				add(i, target, n.Rhs)
			}
		case *ast.ValueSpec:
			for i, target := range n.Names {
				add(i, target, n.Values)
			}
		case *ast.RangeStmt:
			add(0, n.Key, []ast.Expr{n.X})
			add(0, n.Value, []ast.Expr{n.X})
		}
	}
	return values
}

// DependsOn reports whether f is true of a part of e, or of what the locals in
// e were computed from.
func (d *Decl) DependsOn(e ast.Node, f func(ast.Expr) bool) bool {
	seen := make(map[types.Object]bool)
	var visit func(e ast.Expr) bool
	visit = func(e ast.Expr) bool {
		if f(e) {
			return true
		}
		local := d.Local(e)
		if local == nil || seen[local] {
			return false
		}
		seen[local] = true
		return slices.ContainsFunc(d.Definitions(local), func(value ast.Expr) bool { return Has(value, visit) })
	}
	return Has(e, visit)
}
