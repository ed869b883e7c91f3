package fact

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// A search follows names to their definitions, until it meets something that
// varies by build.
type search struct {
	*Variance
	from  *ast.File             // the file whose builds count; nil for all
	known map[types.Object]bool // false while an object is being followed
}

func (v *Variance) search(from *ast.File) *search {
	return &search{v, from, make(map[types.Object]bool)}
}

func (s *search) object(obj types.Object) bool {
	if obj == nil || obj.Pkg() == nil {
		return false
	}
	if obj.Pkg() != s.pkg {
		return s.imported(obj)
	}
	varies, known := s.known[obj]
	if !known {
		s.known[obj] = false
		varies = s.declared(obj)
		s.known[obj] = varies
	}
	return varies
}

// imported is object for a name of another package.
func (s *search) imported(obj types.Object) bool {
	fact, direct := s.imports[obj.Pkg()]
	if !direct || obj.Pkg().Scope().Lookup(obj.Name()) != obj {
		return false
	}
	switch fact := fact.(type) {
	case *uniform:
		return false
	case *varying:
		_, found := slices.BinarySearch(fact.Names, obj.Name())
		return found
	}
	return astutil.Is[*types.Const](obj) || isAlias(obj)
}

// declared is object for a name of this package.
func (s *search) declared(obj types.Object) bool {
	if slices.ContainsFunc(s.constrained, func(file *ast.File) bool {
		return file != s.from && file.FileStart <= obj.Pos() && obj.Pos() <= file.FileEnd
	}) {
		return true
	}
	return slices.ContainsFunc(s.definitions[obj], func(e ast.Expr) bool {
		// An alias is its members: type A = struct{ b [word]byte }
		return s.expr(e) != nil || isAlias(obj) && astutil.Has(e, func(field *ast.Field) bool { return s.expr(field.Type) != nil })
	})
}

func isAlias(obj types.Object) bool {
	name, ok := obj.(*types.TypeName)
	return ok && name.IsAlias()
}

func (s *search) typ(t types.Type) *types.TypeName {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		if s.object(t.Obj()) {
			return t.Obj()
		}
	case interface{ Elem() types.Type }:
		return s.typ(t.Elem())
	}
	return nil
}

func (s *search) expr(e ast.Expr) (part ast.Expr) {
	ast.Inspect(e, func(n ast.Node) bool {
		if part != nil {
			return false
		}
		switch n := n.(type) {
		case *ast.StructType, *ast.InterfaceType, *ast.FuncType, *ast.FuncLit:
			return false
		case *ast.CompositeLit:
			if n.Type != nil {
				part = s.expr(n.Type)
			}
			return false
		case ast.Expr:
			if s.operation(n) {
				part = n
			}
		}
		return true
	})
	return part
}

// operation reports whether e varies by itself, whatever its operands do.
func (s *search) operation(e ast.Expr) bool {
	isConstant := func(e ast.Expr) bool { return s.info.Types[e].Value != nil }
	switch e := e.(type) {
	case *ast.UnaryExpr: // ^uint(0)
		if e.Op == token.XOR && isConstant(e) {
			basic, ok := s.info.TypeOf(e).Underlying().(*types.Basic)
			return ok && (basic.Kind() == types.Uint || basic.Kind() == types.Uintptr)
		}
	case *ast.CallExpr: // len(array): its type does not record where its length came from
		return isConstant(e) && len(e.Args) > 0 && !isConstant(e.Args[0])
	case *ast.SelectorExpr:
		if member := s.info.Selections[e]; member != nil {
			return s.typ(member.Recv()) != nil
		}
		x, ok := e.X.(*ast.Ident)
		return ok && x.Name == "C"
	case *ast.Ident:
		obj := s.info.Uses[e]
		if _, ok := obj.(*types.Builtin); ok {
			return strings.HasSuffix(e.Name, "of") // unsafe.Sizeof, Alignof, Offsetof
		}
		return strings.HasPrefix(e.Name, "_C") || s.object(obj) // _C is cgo's spelling of C.
	}
	return false
}

// define records, for each name that n declares, the expressions that decide its
// type or, for a constant, its value.
func (v *Variance) define(n ast.Node) {
	switch n := n.(type) {
	case *ast.TypeSpec:
		v.definitions[v.info.Defs[n.Name]] = []ast.Expr{n.Type}
	case *ast.AssignStmt: // x := c takes its type from the constant
		for _, lhs := range n.Lhs {
			if id, ok := lhs.(*ast.Ident); ok && n.Tok == token.DEFINE {
				v.definitions[v.info.Defs[id]] = slices.DeleteFunc(slices.Clone(n.Rhs), func(e ast.Expr) bool { return v.info.Types[e].Value == nil })
			}
		}
	case *ast.GenDecl:
		var from []ast.Expr
		for _, spec := range n.Specs {
			spec, ok := spec.(*ast.ValueSpec)
			switch {
			case !ok:
				return
			case spec.Type != nil && n.Tok == token.VAR:
				from = []ast.Expr{spec.Type}
			case spec.Type != nil:
				from = append([]ast.Expr{spec.Type}, spec.Values...)
			case len(spec.Values) > 0: // or else a constant repeats the one before
				from = spec.Values
			}
			for _, name := range spec.Names {
				v.definitions[v.info.Defs[name]] = from
			}
		}
	}
}
