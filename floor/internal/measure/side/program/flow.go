package program

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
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

// Assigned returns what n assigns to or increments, apart from the variables
// that n itself declares.
func (f *File) Assigned(n ast.Node) (targets []ast.Expr) {
	for inner := range astutil.Find[ast.Node](n) {
		switch s := inner.(type) {
		case *ast.AssignStmt:
			targets = append(targets, s.Lhs...)
		case *ast.IncDecStmt:
			targets = append(targets, s.X)
		case *ast.CallExpr:
			if name := f.Callee(s).String(); (name == ".delete" || name == ".clear" || name == ".copy") && len(s.Args) > 0 {
				targets = append(targets, s.Args[0])
			}
		}
	}
	return slices.DeleteFunc(targets, func(target ast.Expr) bool {
		local := f.Local(f.Root(target))
		return IsBlank(target) || local != nil && n.Pos() <= local.Pos() && local.Pos() < n.End()
	})
}

// IsBlank reports whether e is the blank identifier.
func IsBlank(e ast.Expr) bool { return astpart.IsIdent(e, "_") }

// DropsLast reports whether s gives its last value, as an error would be, to _.
func DropsLast(s *ast.AssignStmt) bool { return IsBlank(astpart.Last(s.Lhs)) }

// IsError reports whether e is an error or, if its type is unknown, is named as
// one.
func (f *File) IsError(e ast.Expr) bool {
	if t := f.Info.TypeOf(e); t != nil && t != types.Typ[types.Invalid] {
		return types.Identical(t, types.Universe.Lookup("error").Type())
	}
	id, ok := e.(*ast.Ident)
	return ok && (id.Name == "err" || strings.HasSuffix(id.Name, "Err"))
}

// IsSentinel reports whether e names an error of some package, whatever its type.
func (f *File) IsSentinel(e ast.Expr) bool {
	_, isNamed := f.RefOf(e)
	return isNamed && (f.IsError(e) || f.HasMember(e, "Error"))
}

// IsFalse reports whether a condition can never hold. A test that compares a constant of the
// source with a value of its own is there for the day when it does.
func (f *File) IsFalse(cond ast.Expr) bool {
	if v := f.Info.Types[cond].Value; v != nil && v.Kind() == constant.Bool {
		differs, ok := cond.(*ast.BinaryExpr)
		pins := ok && f.Test && (differs.Op == token.NEQ || IsOrdering(differs.Op)) && f.NamesSource(differs.X) != f.NamesSource(differs.Y)
		return !constant.BoolVal(v) && !pins
	}
	and, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	return ok && and.Op == token.LAND && (f.IsFalse(and.X) || f.IsFalse(and.Y))
}

// Definitions returns the expressions that are assigned to a local of d, or
// that it ranges over.
func (d *Decl) Definitions(local types.Object) []ast.Expr {
	if local == nil {
		return nil
	}
	if d.definitions == nil || d.isOpen {
		d.definitions = make(map[types.Object][]ast.Expr)
		for n := range ast.Preorder(d.Node) {
			lhs, rhs := astpart.Assignment(n)
			for i, target := range lhs {
				if local := d.Local(target); len(rhs) > 0 && local != nil {
					d.definitions[local] = append(d.definitions[local], rhs[min(i, len(rhs)-1)])
				}
			}
		}
	}
	return slices.Clone(d.definitions[local])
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
		return slices.ContainsFunc(d.Definitions(local), func(value ast.Expr) bool { return astutil.Has(value, visit) })
	}
	return astutil.Has(e, visit)
}

// IsFixed reports whether a local of d keeps the value that it is declared with.
// What that value refers to may change.
func (d *Decl) IsFixed(local types.Object) bool {
	if d.unfixed == nil {
		d.unfixed = d.Addressed(d.Node)
		for n := range ast.Preorder(d.Node) {
			targets, _ := astpart.Assignment(n)
			if step, ok := n.(*ast.IncDecStmt); ok {
				targets = []ast.Expr{step.X}
			}
			for _, target := range targets {
				if id, ok := target.(*ast.Ident); target != nil && (!ok || d.Info.Defs[id] == nil) {
					d.unfixed[d.Holder(target)] = true
				}
			}
		}
	}
	return !d.unfixed[local]
}

// Holder returns the local whose own memory e is, or is a part of, or nil.
func (f *File) Holder(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if !astutil.Is[*types.Pointer](f.Underlying(e.X)) {
			return f.Holder(e.X)
		}
	case *ast.IndexExpr:
		if astutil.Is[*types.Array](f.Underlying(e.X)) {
			return f.Holder(e.X)
		}
	}
	return f.Local(e)
}

// Addressed returns the locals whose address n takes, be it to call a method.
func (f *File) Addressed(n ast.Node) map[types.Object]bool {
	locals := make(map[types.Object]bool)
	for e := range astutil.Find[ast.Expr](n) {
		switch e := e.(type) {
		case *ast.UnaryExpr:
			if e.Op == token.AND {
				locals[f.Holder(e.X)] = true
			}
		case *ast.SelectorExpr:
			method, ok := f.Info.Uses[e.Sel].(*types.Func)
			if ok && method.Signature().Recv() != nil && astutil.Is[*types.Pointer](method.Signature().Recv().Type()) && !astutil.Is[*types.Pointer](f.Underlying(e.X)) {
				locals[f.Holder(e.X)] = true
			}
		}
	}
	return locals
}

// Escaping returns the locals that n lets a closure or a pointer get at.
func (f *File) Escaping(n ast.Node) map[types.Object]bool {
	locals := f.Addressed(n)
	for closure := range astutil.Find[*ast.FuncLit](n) {
		for id := range astutil.Find[*ast.Ident](closure) {
			locals[f.Info.Uses[id]] = true
		}
	}
	return locals
}

// IsImmutable reports whether nothing can be changed through a value of type t,
// which may be nil.
func IsImmutable(t types.Type) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Kind() != types.Invalid || t.String() == "error" || t.String() == "time.Time" || IsContext(t)
}

// Targets returns the variables and fields that d may give a value, or an element.
func (d *Decl) Targets() (all []ast.Expr) {
	for n := range ast.Preorder(d.Node) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			all = append(all, n.Lhs...)
		case *ast.IncDecStmt:
			all = append(all, n.X)
		case *ast.KeyValueExpr:
			all = append(all, n.Key)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				all = append(all, n.X)
			}
		}
	}
	for i, target := range all {
		if element, ok := target.(*ast.IndexExpr); ok {
			all[i] = element.X
		}
	}
	return all
}

// Sets reports whether d may give a value to a variable or field of that name.
func (d *Decl) Sets(name string) bool {
	return slices.ContainsFunc(d.Targets(), func(target ast.Expr) bool {
		if field, ok := target.(*ast.SelectorExpr); ok {
			target = field.Sel
		}
		return astpart.IsIdent(target, name)
	})
}

// IsEverSet reports whether code of its package, or a test, may give a variable another value.
func (d *Decl) IsEverSet() bool {
	return d.Kind == token.VAR && slices.ContainsFunc(d.Package.Decls, func(user *Decl) bool { return user != d && user.Spells(d.Name) && user.Sets(d.Name) })
}
