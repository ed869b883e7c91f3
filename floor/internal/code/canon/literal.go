package canon

import (
	"go/ast"
	"go/token"
	"go/types"
)

// An Element is part of a composite literal.
type Element struct {
	Field      *types.Var // in a struct whose type is known
	Index      int        // of the field
	Key, Value ast.Expr
}

// Elements returns the parts of a literal, in the order of the source.
func Elements(info *types.Info, lit *ast.CompositeLit) []Element {
	fields, _ := literalType(info, lit).(*types.Struct)
	elements := make([]Element, len(lit.Elts))
	for i, elt := range lit.Elts {
		e := Element{Value: elt}
		if pair, ok := elt.(*ast.KeyValueExpr); ok {
			e.Key, e.Value = pair.Key, pair.Value
		}
		key, _ := e.Key.(*ast.Ident)
		for j := 0; fields != nil && j < fields.NumFields() && e.Field == nil; j++ {
			if e.Key == nil && j == i || key != nil && key.Name == fields.Field(j).Name() {
				e.Field, e.Index = fields.Field(j), j
			}
		}
		elements[i] = e
	}
	return elements
}

// literalType returns the underlying type of lit, or nil if it is unknown.
func literalType(info *types.Info, lit *ast.CompositeLit) types.Type {
	t := info.TypeOf(lit)
	if t == nil {
		return nil
	}
	return Deref(t.Underlying()).Underlying() // []*T{{...}}
}

// Element writes e as a part of a literal whose type says what e's type is.
func (p *Printer) Element(e ast.Expr) {
	inner := ast.Unparen(e)
	if address, ok := inner.(*ast.UnaryExpr); ok && address.Op == token.AND { // []*T{&T{...}}
		inner = address.X
	}
	if lit, ok := inner.(*ast.CompositeLit); ok {
		p.literal(lit, true)
	} else {
		p.Node(e)
	}
}

// literal writes a composite literal the same whether or not it names its
// fields, or the types of its elements.
func (p *Printer) literal(lit *ast.CompositeLit, nested bool) {
	p.Word("literal")
	if !nested && lit.Type != nil {
		p.Node(lit.Type)
	}
	var keyType, valueType types.Type
	t := literalType(p.info, lit)
	if m, ok := t.(*types.Map); ok {
		keyType = m.Key()
	}
	if container, ok := t.(interface{ Elem() types.Type }); ok {
		valueType = container.Elem()
	}
	part := func(e ast.Expr, t types.Type) {
		if t == nil || types.IsInterface(t) {
			p.Node(e)
		} else {
			p.Element(e)
		}
	}

	var elements []Element
	if p.hooks.Elements != nil {
		elements = p.hooks.Elements(lit, nested)
	} else {
		elements = Elements(p.info, lit)
	}
	p.Word("(")
	for _, e := range elements {
		if e.Field != nil {
			p.object(e.Field)
		} else if e.Key != nil {
			part(e.Key, keyType)
			p.Word(":")
		}
		part(e.Value, valueType)
	}
	p.Word(")")
}
