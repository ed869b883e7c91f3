package fact

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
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
	_, isConst := obj.(*types.Const)
	return isConst || isAlias(obj)
}

// declared is object for a name of this package.
func (s *search) declared(obj types.Object) bool {
	i := slices.IndexFunc(s.files, func(file *ast.File) bool { return file.FileStart <= obj.Pos() && obj.Pos() <= file.FileEnd })
	if i < 0 {
		return false
	}
	file := s.files[i]
	if file != s.from && s.constrained[file] {
		return true
	}
	from := s.definitions[obj]
	if scope := obj.Parent(); scope != nil && scope != s.pkg.Scope() {
		from = s.localDefinition(file, obj)
	}
	for _, e := range from {
		if s.expr(e) != nil {
			return true
		}
		if !isAlias(obj) {
			continue
		}
		// An alias is its members: type A = struct{ b [word]byte }
		for n := range ast.Preorder(e) {
			if field, ok := n.(*ast.Field); ok && s.expr(field.Type) != nil {
				return true
			}
		}
	}
	return false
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

// localDefinition is like [definitions], for one name inside a function of file.
func (s *search) localDefinition(file *ast.File, obj types.Object) (from []ast.Expr) {
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil || obj.Pos() < n.Pos() || n.End() <= obj.Pos() {
			return false
		}
		switch n := n.(type) {
		case *ast.GenDecl:
			for name, exprs := range definitions(n) {
				if name.Pos() == obj.Pos() {
					from = exprs
				}
			}
		case *ast.AssignStmt: // x := c takes its type from the constant
			if obj.Pos() < n.TokPos {
				from = slices.DeleteFunc(slices.Clone(n.Rhs), func(e ast.Expr) bool { return s.info.Types[e].Value == nil })
			}
		}
		return true
	})
	return from
}

// definitions yields each name that decl declares, with the expressions that
// decide its type or, for a constant, its value.
func definitions(decl *ast.GenDecl) iter.Seq2[*ast.Ident, []ast.Expr] {
	return func(yield func(*ast.Ident, []ast.Expr) bool) {
		var from []ast.Expr
		for _, spec := range decl.Specs {
			var names []*ast.Ident
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names, from = []*ast.Ident{spec.Name}, []ast.Expr{spec.Type}
			case *ast.ValueSpec:
				names = spec.Names
				switch {
				case spec.Type != nil && decl.Tok == token.VAR:
					from = []ast.Expr{spec.Type}
				case spec.Type != nil:
					from = append([]ast.Expr{spec.Type}, spec.Values...)
				case len(spec.Values) > 0: // or else a constant repeats the one before
					from = spec.Values
				}
			}
			for _, name := range names {
				if !yield(name, from) {
					return
				}
			}
		}
	}
}
