package flow

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// value returns the node that holds the value of e, or zero.
func (b *Builder) value(e ast.Expr) Node {
	t := b.typeOf(e)
	if lit, ok := e.(*ast.CompositeLit); ok {
		return b.literal(lit)
	} else if tuple, ok := t.(*types.Tuple); ok && tuple.Len() > 0 {
		t = tuple.At(0).Type()
	} else if assert, ok := e.(*ast.TypeAssertExpr); ok && assert.Type == nil {
		return b.value(assert.X)
	}
	if !b.carries(t) {
		return 0
	}
	switch e := e.(type) {
	case *ast.Ident:
		return b.object(b.info.ObjectOf(e), t)
	case *ast.SelectorExpr:
		return b.selector(e, t)
	case *ast.FuncLit:
		if sig, ok := t.(*types.Signature); ok {
			return b.funcLabel(b.closure(e), b.closure(e), sig, 0)
		}
	case *ast.CallExpr:
		if results := b.results(e); len(results) > 0 {
			return results[0]
		}
	case *ast.ParenExpr:
		return b.value(e.X)
	case *ast.StarExpr:
		return b.value(e.X)
	case *ast.UnaryExpr:
		return b.value(e.X)
	case *ast.IndexExpr:
		return b.value(e.X)
	case *ast.IndexListExpr:
		return b.value(e.X)
	case *ast.SliceExpr:
		return b.value(e.X)
	case *ast.TypeAssertExpr:
		return b.value(e.X)
	}
	return 0
}

func (b *Builder) object(obj types.Object, t types.Type) Node {
	switch obj := obj.(type) {
	case *types.Var:
		return b.variable(obj)
	case *types.Func:
		if sig, ok := t.(*types.Signature); ok && b.c.Own(obj.Pkg()) {
			return b.funcLabel(ID(decl.Name(obj)), ID(decl.Name(obj)), sig, 0)
		}
		return foreign
	}
	return 0
}

func (b *Builder) variable(v *types.Var) Node {
	if name := decl.Name(v); name != "" {
		if !b.c.Own(v.Pkg()) {
			return outside
		}
		return ID(name)
	}
	if b.places[v] == 0 {
		b.places[v] = b.local()
	}
	return b.places[v]
}

func (b *Builder) selector(e *ast.SelectorExpr, t types.Type) Node {
	sel := b.info.Selections[e]
	if sel == nil {
		return b.object(b.info.Uses[e.Sel], t)
	}
	if sel.Kind() == types.FieldVal {
		return b.field(decl.FieldOwner(sel, len(sel.Index())))
	}
	if known, ok := b.values[e]; ok {
		return known[0]
	}
	method, sig, label := sel.Obj().(*types.Func), t.Underlying().(*types.Signature), foreign
	switch id := ID(decl.Name(method)); {
	case isAbstract(method):
		// As if it were a closure that makes the call.
		site := b.invoke(method, b.receiver(e, sel))
		b.Sites = append(b.Sites, site)
		label = b.funcLabel(b.local(), b.fn, sig, 0)
	case !b.c.Own(method.Pkg()):
	case sel.Kind() == types.MethodExpr:
		label = b.funcLabel(id, id, sig, -1)
	default:
		b.move(part(id, kindParam, -1), method.Signature().Recv().Type(), b.receiver(e, sel))
		label = b.funcLabel(id, id, sig, 0)
	}
	b.values[e] = []Node{label}
	return label
}

// receiver returns the operand of the method that e selects, which may be an
// embedded field of e.X.
func (b *Builder) receiver(e *ast.SelectorExpr, sel *types.Selection) operand {
	if owner, field := decl.FieldOwner(sel, len(sel.Index())-1); field != nil {
		return operand{b.field(owner, field), field.Type()}
	} else if sel.Kind() == types.MethodExpr {
		return operand{typ: sel.Recv()}
	}
	return b.operand(e.X)
}

func (b *Builder) field(owner types.Type, field *types.Var) Node {
	if field == nil {
		return 0
	}
	if !b.c.Own(field.Pkg()) {
		return outside
	}
	// All unnamed structs share their fields, since they convert freely.
	name := "struct"
	if named := decl.Named(owner); named != nil {
		name = typeName(named)
	}
	return part(ID(name+" "+field.Name()), kindField, 0)
}

// typeName is decl.Name, but also for a type declared in a function.
func typeName(named *types.Named) string {
	if named.Obj().Pkg() == nil {
		return named.Obj().Name()
	}
	return named.Obj().Pkg().Path() + "." + named.Obj().Name()
}

func (b *Builder) literal(lit *ast.CompositeLit) Node {
	if known, ok := b.values[lit]; ok {
		return known[0]
	}
	t := b.typeOf(lit)
	if p, ok := t.Underlying().(*types.Pointer); ok { // an elided &T
		t = p.Elem()
	}
	var node Node
	if b.carries(t) {
		node = b.local()
	}
	b.values[lit] = []Node{node}
	for i, elt := range lit.Elts {
		var key ast.Expr
		if pair, ok := elt.(*ast.KeyValueExpr); ok {
			key, elt = pair.Key, pair.Value
		}
		switch u := t.Underlying().(type) {
		case *types.Struct:
			id, _ := key.(*ast.Ident)
			field, _ := b.info.Uses[id].(*types.Var)
			if key == nil && i < u.NumFields() {
				field = u.Field(i)
			}
			if field != nil && b.carries(field.Type()) {
				b.store(b.field(t, field), field.Type(), b.operand(elt))
			}
		case interface{ Elem() types.Type }:
			if node == 0 {
				return 0
			}
			b.move(node, u.Elem(), b.operand(elt))
			if m, ok := u.(*types.Map); ok && key != nil {
				b.move(node, m.Key(), b.operand(key))
			}
		}
	}
	return node
}

// closure summarises a function literal, and returns the owner of its parameters.
func (b *Builder) closure(lit *ast.FuncLit) Node {
	if known, ok := b.values[lit]; ok {
		return known[0]
	}
	fn := Closure(b.decl, lit)
	b.values[lit] = []Node{fn}
	if sig, ok := b.typeOf(lit).(*types.Signature); ok {
		b.function(fn, sig, lit.Body)
	}
	return fn
}

// funcLabel returns the label of fn, whose code is in holder,
// as a value of type sig. The value's first parameter is fn's first'th.
func (b *Builder) funcLabel(fn, holder Node, sig *types.Signature, first int) Node {
	keys := b.signatureKeys(sig, false)
	label := Label{Node: part(fn^keys[0], kindLabel, first), Func: holder, Keys: keys}
	if !b.labelled[label.Node] {
		b.labelled[label.Node] = true
		for _, hub := range keys {
			b.connect(hub, fn, sig, first)
		}
		b.addEnds(&label, fn, sig, first)
		b.Labels = append(b.Labels, label)
	}
	return label.Node
}

func (b *Builder) addEnds(label *Label, fn Node, sig *types.Signature, first int) {
	for i := range sig.Params().Len() {
		if b.carries(sig.Params().At(i).Type()) {
			label.In = append(label.In, part(fn, kindParam, first+i))
		}
	}
	for i := range sig.Results().Len() {
		if b.carries(sig.Results().At(i).Type()) {
			label.Out = append(label.Out, part(fn, kindResult, i))
		}
	}
}

// typeLabel returns what flows to an interface when a value of type t does.
func (b *Builder) typeLabel(t types.Type) Node {
	if p, ok := types.Unalias(t).(*types.TypeParam); ok {
		return b.places[p.Obj()]
	}
	if _, basic := types.Unalias(t).(*types.Basic); basic || types.IsInterface(t) {
		return 0
	}
	named := decl.Named(t)
	if named != nil && b.c.Own(named.Obj().Pkg()) && named.TypeArgs().Len() == 0 {
		return part(ID(typeName(named)), kindLabel, 0) // its declaration describes it
	}
	node := part(ID(types.TypeString(t, nil)), kindLabel, 1)
	if !b.labelled[node] {
		b.labelled[node] = true
		label := Label{Node: node, Parts: b.parts(t)}
		switch {
		case named == nil:
			b.addMethods(&label, t)
		case b.c.Own(named.Obj().Pkg()):
			b.edge(part(ID(typeName(named)), kindLabel, 0), node)
		default:
			b.edge(foreign, node)
		}
		if len(label.Parts)+len(label.Methods) > 0 {
			b.Labels = append(b.Labels, label)
		}
	}
	return node
}

func (b *Builder) parts(t types.Type) (parts []Node) {
	decl.Parts(t, func(named *types.Named) {
		if b.c.Own(named.Obj().Pkg()) && !types.IsInterface(named) {
			parts = append(parts, part(ID(typeName(named)), kindLabel, 0))
		}
	})
	slices.Sort(parts)
	return slices.Compact(parts)
}

func (b *Builder) declareType(spec *ast.TypeSpec) {
	obj := b.info.Defs[spec.Name]
	if obj == nil {
		return
	}
	named, ok := obj.Type().(*types.Named)
	if !ok || spec.Assign.IsValid() || types.IsInterface(named) {
		return
	}
	label := Label{Node: b.typeLabel(named), Parts: b.parts(named.Underlying())}
	b.addMethods(&label, types.NewPointer(named))
	b.Labels = append(b.Labels, label)
}

func (b *Builder) addMethods(label *Label, t types.Type) {
	for sel := range types.NewMethodSet(t).Methods() {
		fn := sel.Obj().(*types.Func)
		m := Method{Name: fn.Name()}
		if isAbstract(fn) {
			// It is promoted from an embedded interface, whose values
			// so go wherever the struct does.
			field := b.field(decl.FieldOwner(sel, len(sel.Index())-1))
			b.edge(field, label.Node)
			if field > foreign {
				b.Sites = append(b.Sites, Site{Node: field, Kind: Embedded, Method: fn.Name()})
			}
		} else if b.c.Own(fn.Pkg()) {
			m.Decl = ID(decl.Name(fn))
			if fn.Exported() {
				b.addEnds(label, m.Decl, fn.Signature(), 0)
			}
		}
		label.Methods = append(label.Methods, m)
	}
}

// instantiate makes the type arguments of id flow to its type parameters.
func (b *Builder) instantiate(id *ast.Ident) {
	instance, ok := b.info.Instances[id]
	obj := b.info.Uses[id]
	if !ok || obj == nil {
		return
	}
	generic, _ := obj.Type().(interface{ TypeParams() *types.TypeParamList })
	for i := range instance.TypeArgs.Len() {
		arg := instance.TypeArgs.At(i)
		if b.c.Own(obj.Pkg()) {
			b.edge(b.typeLabel(arg), part(ID(decl.Name(obj)), kindTypeParam, i))
		} else if generic != nil && i < generic.TypeParams().Len() && len(methodNames(generic.TypeParams().At(i))) > 0 {
			b.hand(Handed, generic.TypeParams().At(i), operand{typ: arg})
		}
	}
}

func isAbstract(method *types.Func) bool {
	recv := method.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type())
}

func methodNames(t types.Type) (names []string) {
	if iface, ok := t.Underlying().(*types.Interface); ok {
		for m := range iface.Methods() {
			names = append(names, m.Name())
		}
	}
	return names
}
