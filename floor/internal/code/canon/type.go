package canon

import (
	"go/ast"
	"go/types"
	"reflect"
	"strconv"
)

// TypeForm returns the form of a declaration's type t, given the syntax that it
// is declared with, which may be nil.
func (p *Printer) TypeForm(t types.Type, syntax ast.Expr) string {
	if valid := p.typ(t); syntax != nil && (!valid || !p.resolves(syntax)) {
		p.Node(syntax)
	}
	return p.Flush()
}

// typeExpr writes e as the type that it denotes, if that loses nothing.
func (p *Printer) typeExpr(e ast.Expr, tv types.TypeAndValue) bool {
	_, variadic := e.(*ast.Ellipsis) // recorded as a slice
	if !tv.IsType() || variadic || !p.resolves(e) {
		return false
	}
	written, tags := len(p.buf), len(p.Tags)
	if !p.typ(tv.Type) {
		p.buf, p.Tags = p.buf[:written], p.Tags[:tags]
		return false
	}
	return true
}

// resolves reports whether the type that e denotes may stand for its syntax. An
// array's type does not record where its length came from.
func (p *Printer) resolves(e ast.Expr) bool {
	if _, ok := e.(*ast.Ident); ok {
		return true
	}
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.ArrayType:
			if _, counted := n.Len.(*ast.Ellipsis); counted || n.Len != nil && !p.Folds(n.Len) {
				return false
			}
		case *ast.StructType:
			if p.hooks.WalkMembers {
				return false
			}
		case *ast.InterfaceType:
			if p.hooks.WalkMembers && len(n.Methods.List) > 0 {
				return false
			}
		}
	}
	return true
}

// typ writes t, and reports whether all of it is valid.
func (p *Printer) typ(t types.Type) bool {
	if p.hooks.Interchangeable != nil && p.hooks.Interchangeable(t) {
		p.Word("interchangeable")
		return true
	}
	valid := true
	each := func(t types.Type) { valid = p.typ(t) && valid }
	if alias, ok := t.(*types.Alias); ok && !p.keeps(alias.Obj()) {
		return p.typ(alias.Rhs())
	}
	switch t := t.(type) {
	case *types.Basic:
		p.Word(types.Typ[t.Kind()].Name()) // byte is uint8
		return t.Kind() != types.Invalid
	case *types.TypeParam:
		p.Word("$T" + strconv.Itoa(t.Index()))
		return true
	case interface { // a named type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		p.object(t.Obj())
		if t.TypeArgs().Len() == 0 {
			return true // as where the name does not resolve
		}
		p.Word("[")
		for arg := range t.TypeArgs().Types() {
			each(arg)
		}
	case *types.Array:
		p.Word("array", strconv.FormatInt(t.Len(), 10))
		valid = t.Len() >= 0
		each(t.Elem())
	case *types.Chan:
		p.Word("chan", strconv.Itoa(int(t.Dir())))
		each(t.Elem())
	case *types.Map:
		p.Word("map")
		each(t.Key())
		each(t.Elem())
	case interface{ Elem() types.Type }: // a pointer or a slice
		p.Word(reflect.TypeOf(t).Elem().Name())
		each(t.Elem())
	case *types.Tuple:
		p.Word("tuple")
		for v := range t.Variables() {
			each(v.Type())
		}
	case *types.Signature:
		p.Word("signature")
		p.flags(t.Variadic())
		for param := range t.TypeParams().TypeParams() {
			each(param.Constraint())
		}
		each(t.Params())
		each(t.Results())
	case *types.Struct:
		p.Word("struct")
		for i := range t.NumFields() {
			p.field(t, i)
			each(t.Field(i).Type())
		}
	case *types.Interface:
		p.Word("interface")
		for m := range t.ExplicitMethods() {
			p.object(m)
			each(m.Type())
		}
		for embedded := range t.EmbeddedTypes() {
			each(embedded)
		}
	case *types.Union:
		for term := range t.Terms() {
			p.Word("|")
			p.flags(term.Tilde())
			each(term.Type())
		}
	default:
		return false
	}
	p.Word(";")
	return valid
}

// keeps reports whether an alias is written by its own name.
func (p *Printer) keeps(alias *types.TypeName) bool {
	if alias.Pkg() == nil { // any
		return false
	}
	return p.hooks.KeepAlias != nil && p.hooks.KeepAlias(alias) || p.builds().Object(alias, p.syntax)
}

// field writes all of a struct's i'th field but its type.
func (p *Printer) field(t *types.Struct, i int) {
	p.object(t.Field(i))
	p.flags(t.Field(i).Embedded())
	if tag := t.Tag(i); tag != "" {
		p.Word(strconv.Quote(tag))
		p.Tags = append(p.Tags, t.Field(i).Name()+" "+tag)
	}
}
