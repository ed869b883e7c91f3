package flow

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Builder makes the summary of some declarations of a unit. It leaves out
// what it cannot type.
type Builder struct {
	Summary
	c        *workspace.Checked
	info     *types.Info
	printer  *canon.Printer
	labelled map[Node]bool
	edges    map[[2]Node]bool
	carriers map[types.Type]bool

	// The state of the present declaration.
	decl   decl.Decl
	salt   Node // tells its locals from those of another init or _
	locals int
	places map[types.Object]Node // parameters, locals and type parameters
	values map[ast.Expr][]Node   // of calls and literals, which are summarised once
	fn     Node                  // the innermost closure, or else the declaration
	sig    *types.Signature
}

// NewBuilder returns a builder for declarations of c.
func NewBuilder(c *workspace.Checked) *Builder {
	return &Builder{c: c, info: c.Info, printer: canon.NewFile(c, nil).Loose(), labelled: make(map[Node]bool), edges: make(map[[2]Node]bool), carriers: make(map[types.Type]bool)}
}

// Add summarises d.
func (b *Builder) Add(d decl.Decl) {
	if d.Object == nil {
		return
	}
	id := ID(d.Name)
	b.decl, b.fn, b.salt, b.locals = d, id, ID(d.File.Name+d.Name), 0
	b.places, b.values = make(map[types.Object]Node), make(map[ast.Expr][]Node)
	node, ok := d.Node.(*ast.FuncDecl)
	if !ok {
		if named, ok := d.Object.Type().(*types.Named); ok && d.Kind == decl.Type {
			b.bindTypeParams(id, named.TypeParams())
		}
		b.walk(d.Node)
		return
	}
	sig := d.Object.(*types.Func).Signature()
	b.bindTypeParams(id, sig.TypeParams())
	if recv := sig.Recv(); recv != nil {
		if named := decl.Named(recv.Type()); named != nil {
			b.bindTypeParams(ID(decl.Name(named.Obj())), sig.RecvTypeParams())
		}
		b.places[recv] = part(id, kindParam, -1)
		hub := methodHub(d.Object.Name(), sig)
		b.connect(hub, id, sig, 0)
		if b.carries(recv.Type()) {
			b.edge(part(hub, kindParam, -1), b.places[recv])
		}
	}
	if node.Body != nil {
		b.function(id, sig, node.Body)
	}
}

func (b *Builder) bindTypeParams(owner Node, params *types.TypeParamList) {
	for p := range params.TypeParams() {
		b.places[p.Obj()] = part(owner, kindTypeParam, p.Index())
	}
}

func (b *Builder) function(fn Node, sig *types.Signature, body *ast.BlockStmt) {
	for i := range sig.Params().Len() {
		b.places[sig.Params().At(i)] = part(fn, kindParam, i)
	}
	for i := range sig.Results().Len() {
		b.places[sig.Results().At(i)] = part(fn, kindResult, i)
	}
	outerFn, outerSig := b.fn, b.sig
	b.fn, b.sig = fn, sig
	b.walk(body)
	b.fn, b.sig = outerFn, outerSig
}

func (b *Builder) walk(root ast.Node) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			b.closure(n)
			return false
		case *ast.CallExpr:
			b.results(n)
		case *ast.CompositeLit:
			b.value(n)
		case *ast.Ident:
			b.instantiate(n)
		case *ast.TypeSpec:
			b.declareType(n)
		case *ast.AssignStmt:
			b.assignAll(n.Lhs, n.Rhs)
		case *ast.ValueSpec:
			names := make([]ast.Expr, len(n.Names))
			for i, id := range n.Names {
				names[i] = id
			}
			b.assignAll(names, n.Values)
		case *ast.ReturnStmt:
			for i, v := range b.spread(n.Results) {
				if b.sig != nil && i < b.sig.Results().Len() {
					b.move(part(b.fn, kindResult, i), b.sig.Results().At(i).Type(), v)
				}
			}
		case *ast.SendStmt:
			if ch, ok := b.under(n.Chan).(*types.Chan); ok {
				b.move(b.value(n.Chan), ch.Elem(), b.operand(n.Value))
			}
		case *ast.RangeStmt:
			b.rangeOver(n)
		case *ast.TypeSwitchStmt:
			if assign, ok := n.Assign.(*ast.AssignStmt); ok {
				for _, clause := range n.Body.List {
					if v, ok := b.info.Implicits[clause].(*types.Var); ok && b.carries(v.Type()) {
						b.edge(b.value(assign.Rhs[0]), b.variable(v))
					}
				}
			}
		}
		return true
	})
}

// An operand is a value that is about to be assigned.
type operand struct {
	node Node
	typ  types.Type
}

func (b *Builder) operand(e ast.Expr) operand { return operand{b.value(e), b.typeOf(e)} }

// spread returns the operands of a list, which may be one call of many results.
func (b *Builder) spread(list []ast.Expr) (operands []operand) {
	for _, e := range list {
		tuple, ok := b.typeOf(e).(*types.Tuple)
		if !ok {
			operands = append(operands, b.operand(e))
			continue
		}
		nodes := []Node{b.value(e)} // the first of "v, ok"
		if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
			nodes = b.results(call)
		}
		for i := range tuple.Len() {
			v := operand{typ: tuple.At(i).Type()}
			if i < len(nodes) {
				v.node = nodes[i]
			}
			operands = append(operands, v)
		}
	}
	return operands
}

func (b *Builder) assignAll(lhs, rhs []ast.Expr) {
	for i, v := range b.spread(rhs) {
		if i < len(lhs) {
			b.assign(lhs[i], v)
		}
	}
}

func (b *Builder) assign(lhs ast.Expr, v operand) {
	if lhs == nil {
		return
	}
	if index, ok := ast.Unparen(lhs).(*ast.IndexExpr); ok {
		if m, ok := b.under(index.X).(*types.Map); ok {
			b.store(b.value(index.X), m.Key(), b.operand(index.Index))
		}
	}
	b.store(b.value(lhs), b.typeOf(lhs), v)
}

// store moves v to a place that may belong to a dependency.
func (b *Builder) store(to Node, t types.Type, v operand) {
	if to == outside {
		b.hand(Handed, t, v)
	} else {
		b.move(to, t, v)
	}
}

// move adds the edges for assigning v to a place of type t.
func (b *Builder) move(to Node, t types.Type, v operand) {
	if to == 0 || !b.carries(t) {
		return
	}
	b.edge(v.node, to)
	if types.IsInterface(t) {
		b.edge(b.typeLabel(v.typ), to)
	} else if isReference(t) {
		b.edge(to, v.node) // what is stored through one is seen through the other
	}
}

func (b *Builder) rangeOver(n *ast.RangeStmt) {
	sig, ok := b.under(n.X).(*types.Signature)
	if !ok {
		for _, v := range []ast.Expr{n.Key, n.Value} {
			if v != nil {
				b.assign(v, operand{b.value(n.X), b.elementType(n, v)})
			}
		}
		return
	}
	// The loop calls the function, and its variables are what that yields.
	site := b.callSite(n.X, sig)
	if sig.Params().Len() == 1 {
		if yield, ok := sig.Params().At(0).Type().Underlying().(*types.Signature); ok {
			for _, hub := range site.Keys {
				b.edge(foreign, part(hub, kindParam, 0))
			}
			for i, v := range []ast.Expr{n.Key, n.Value} {
				if v != nil && b.value(v) != 0 {
					site.Results = append(site.Results, b.value(v))
					for _, hub := range b.signatureKeys(yield, false) {
						b.edge(part(hub, kindParam, i), b.value(v))
					}
				}
			}
		}
	}
	b.Sites = append(b.Sites, site)
}

// elementType returns the type of what the loop n assigns to v.
func (b *Builder) elementType(n *ast.RangeStmt, v ast.Expr) types.Type {
	if n.Tok == token.ASSIGN {
		if m, ok := b.under(n.X).(*types.Map); ok && v == n.Key {
			return m.Key()
		} else if container, ok := b.under(n.X).(interface{ Elem() types.Type }); ok {
			return container.Elem()
		}
	}
	return b.typeOf(v)
}

func (b *Builder) edge(from, to Node) {
	if e := [2]Node{from, to}; from != 0 && to > foreign && from != to && !b.edges[e] {
		b.edges[e] = true
		b.Edges = append(b.Edges, from, to)
	}
}

func (b *Builder) local() Node {
	b.locals++
	return part(b.salt, kindLocal, b.locals)
}

func (b *Builder) typeOf(e ast.Expr) types.Type {
	if t := b.info.TypeOf(e); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// under returns the underlying type of e, seeing through a type parameter that
// is constrained to one, such as "S ~[]E".
func (b *Builder) under(e ast.Expr) types.Type {
	t := b.typeOf(e)
	if p, ok := types.Unalias(t).(*types.TypeParam); ok {
		if constraint, ok := p.Underlying().(*types.Interface); ok && constraint.NumEmbeddeds() > 0 {
			if t = constraint.EmbeddedType(0); t != nil {
				if union, ok := t.(*types.Union); ok {
					t = union.Term(0).Type()
				}
			}
		}
	}
	return t.Underlying()
}

// carries reports whether a value of type t can hold labels. A struct does not:
// each of its fields is a node, shared by all its values.
func (b *Builder) carries(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Interface, *types.Signature:
		return true
	case interface{ Elem() types.Type }:
		result, ok := b.carriers[t.Underlying()]
		if !ok {
			b.carriers[t.Underlying()] = false // the type may contain itself
			m, isMap := u.(*types.Map)
			result = b.carries(u.Elem()) || isMap && b.carries(m.Key())
			b.carriers[t.Underlying()] = result
		}
		return result
	}
	return false
}

func isReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan:
		return true
	}
	return false
}
