package fact

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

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
	switch member := obj.(type) { // of an instance of a generic type
	case *types.Func:
		obj = member.Origin()
	case *types.Var:
		obj = member.Origin()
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
	if !direct {
		return false
	}
	switch fact := fact.(type) {
	case *uniform:
		return false
	case *varying:
		_, found := slices.BinarySearch(fact.Names, keyOf(obj))
		return found
	}
	return astutil.Is[*types.Const](obj) || isAlias(obj)
}

// declared is object for a name of this package.
func (s *search) declared(obj types.Object) bool {
	if s.mayBeLeftOut(obj.Pos()) || slices.Contains(s.synced, obj) {
		return true
	}
	return slices.ContainsFunc(s.definitions[obj], func(e ast.Expr) bool {
		// An alias is its members: type A = struct{ b [word]byte }
		return s.expr(e) != nil || isAlias(obj) && astutil.Has(e, func(field *ast.Field) bool { return s.expr(field.Type) != nil })
	})
}

// mayBeLeftOut reports whether a build that counts lacks the file at pos.
func (s *search) mayBeLeftOut(pos token.Pos) bool {
	for file, c := range s.conditions {
		if file.FileStart <= pos && pos <= file.FileEnd {
			return file != s.from && !s.conditions[s.from].implies(c)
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

func (s *search) expr(e ast.Expr) ast.Expr {
	if e == nil {
		return nil
	}
	if s.operation(e) {
		return e
	}
	for _, operand := range s.deciders(e) {
		if part := s.expr(operand); part != nil {
			return part
		}
	}
	return nil
}

// deciders returns the operands, some of them nil, that decide the type of e
// or, if it is constant, its value.
func (s *search) deciders(e ast.Expr) []ast.Expr {
	tv := s.info.Types[e]
	switch e := e.(type) {
	case *ast.StructType, *ast.InterfaceType, *ast.FuncType, *ast.FuncLit:
		return nil
	case *ast.CompositeLit:
		return []ast.Expr{e.Type}
	case *ast.TypeAssertExpr:
		return []ast.Expr{e.Type}
	case *ast.SliceExpr:
		return []ast.Expr{e.X}
	case *ast.IndexExpr:
		if !s.info.Types[e.Index].IsType() {
			return []ast.Expr{e.X}
		}
	case *ast.BinaryExpr:
		if tv.Value == nil && e.Op.Precedence() == token.EQL.Precedence() {
			return nil
		}
	case *ast.CallExpr:
		if tv.Value == nil {
			return append([]ast.Expr{e.Fun}, s.typeArguments(e)...)
		}
	}
	var operands []ast.Expr
	ast.Inspect(e, func(n ast.Node) bool {
		if operand, ok := n.(ast.Expr); ok && n != e {
			operands = append(operands, operand)
		}
		return n == e
	})
	return operands
}

// typeArguments returns the arguments from which a call takes its result's type.
func (s *search) typeArguments(call *ast.CallExpr) []ast.Expr {
	switch fn := typeutil.Callee(s.info, call).(type) {
	case *types.Builtin:
		switch fn.Name() {
		case "cap", "copy", "len":
			return nil
		case "append", "make":
			return call.Args[:min(1, len(call.Args))]
		}
		return call.Args
	case *types.Func:
		if fn.Signature().TypeParams() != nil {
			return call.Args
		}
	}
	return nil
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
