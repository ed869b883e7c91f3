package flow

import (
	"go/ast"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// results summarises a call, and returns the nodes of its results.
func (b *Builder) results(call *ast.CallExpr) []Node {
	results, ok := b.values[call]
	if !ok {
		results = b.call(call)
		b.values[call] = results
	}
	return results
}

func (b *Builder) call(call *ast.CallExpr) []Node {
	fun := ast.Unparen(call.Fun)
	if b.info.Types[fun].IsType() && len(call.Args) == 1 {
		return []Node{b.convert(b.typeOf(call), b.operand(call.Args[0]))}
	}
	callee := typeutil.Callee(b.info, call)
	if builtin, ok := callee.(*types.Builtin); ok {
		return []Node{b.builtin(builtin.Name(), call)}
	}
	sig, ok := b.under(fun).(*types.Signature)
	if !ok {
		return nil
	}
	if lit, ok := fun.(*ast.FuncLit); ok {
		return b.pass(call, sig, b.closure(lit), 0)
	}
	fn, ok := callee.(*types.Func)
	if !ok {
		return b.dynamic(call, sig, b.callSite(fun, sig))
	}

	var recv operand
	first := 0
	if e, ok := fun.(*ast.SelectorExpr); ok && b.info.Selections[e] != nil {
		if recv = b.receiver(e, b.info.Selections[e]); b.info.Selections[e].Kind() == types.MethodExpr {
			if first = -1; isAbstract(fn) && len(call.Args) > 0 {
				recv = b.operand(call.Args[0])
			}
		}
	}
	own := b.c.Own(fn.Pkg())
	if !own { // or an interface's method, which a dependency may implement
		kind := handling(fn)
		b.eachArgument(call, sig, func(i int, t types.Type, v operand) {
			if lends(fn, first+i) {
				b.hand(Lent, t, v)
			} else {
				b.hand(kind, t, v)
			}
		})
	}
	switch {
	case isAbstract(fn):
		results := b.dynamic(call, sig, b.invoke(fn, recv))
		for i := 0; i < len(results) && !own; i++ {
			b.edge(outside, results[i])
		}
		return results
	case own:
		id := ID(decl.Name(fn))
		if recv.node != 0 {
			b.move(part(id, kindParam, -1), recv.typ, recv)
		}
		return b.pass(call, sig, id, first)
	}
	if recv.node != 0 {
		b.hand(Handed, recv.typ, recv)
	}
	results := make([]Node, sig.Results().Len())
	for i := range results {
		results[i] = outside
	}
	return results
}

// eachArgument calls f with each argument, and its parameter's index and type.
// That of a variadic parameter is the type of an element.
func (b *Builder) eachArgument(call *ast.CallExpr, sig *types.Signature, f func(int, types.Type, operand)) {
	last := sig.Params().Len() - 1
	for i, v := range b.spread(call.Args) {
		if i = min(i, last); i < 0 {
			return
		}
		t := sig.Params().At(i).Type()
		if slice, ok := t.(*types.Slice); ok && i == last && sig.Variadic() {
			if t = slice.Elem(); call.Ellipsis.IsValid() {
				v.typ = t
			}
		}
		f(i, t, v)
	}
}

// pass moves a call's arguments to fn's parameters, and returns its results.
func (b *Builder) pass(call *ast.CallExpr, sig *types.Signature, fn Node, first int) []Node {
	b.eachArgument(call, sig, func(i int, t types.Type, v operand) { b.move(part(fn, kindParam, first+i), t, v) })
	results := make([]Node, sig.Results().Len())
	for i := range results {
		if b.carries(sig.Results().At(i).Type()) {
			results[i] = part(fn, kindResult, i)
		}
	}
	return results
}

// callSite returns the site of a call of the function value fun.
func (b *Builder) callSite(fun ast.Expr, sig *types.Signature) Site {
	keys := b.signatureKeys(sig, true)
	return Site{Node: b.value(fun), Code: b.fn, Kind: Called, Keys: keys, Generic: keys[0] == methodHub("generic call", sig)}
}

// invoke returns the site of a call to an interface's method.
func (b *Builder) invoke(method *types.Func, recv operand) Site {
	hub := methodHub(method.Name(), method.Signature())
	site := Site{Node: recv.node, Code: b.fn, Kind: Invoked, Method: method.Name(), Needs: methodNames(recv.typ), Keys: []Node{hub}}
	if _, ok := types.Unalias(recv.typ).(*types.TypeParam); ok {
		site.Node = b.local()
		b.move(site.Node, recv.typ, recv)
	}
	b.edge(site.Node, part(hub, kindParam, -1))
	return site
}

// dynamic completes and records a site, and returns its results.
func (b *Builder) dynamic(call *ast.CallExpr, sig *types.Signature, site Site) []Node {
	results := make([]Node, sig.Results().Len())
	for _, hub := range site.Keys {
		for i, result := range b.pass(call, sig, hub, 0) {
			if result != 0 && results[i] == 0 {
				results[i] = b.local()
				site.Results = append(site.Results, results[i])
			}
			b.edge(result, results[i])
		}
	}
	b.Sites = append(b.Sites, site)
	return results
}

// A hub stands between the dynamic calls and the functions that CHA would match
// with them, so that neither need know of the other.

func methodHub(name string, sig *types.Signature) Node {
	return part(ID("method "+name), kindLabel, sig.Params().Len()<<8|sig.Results().Len())
}

// signatureKeys returns the hubs for a function value of type sig, or for a
// call of one. A signature with type parameters matches all of the same arity.
func (b *Builder) signatureKeys(sig *types.Signature, call bool) []Node {
	genericCall, genericFunc := methodHub("generic call", sig), methodHub("generic func", sig)
	form := b.printer.TypeForm(sig, nil)
	switch generic := strings.Contains(form, "$T"); {
	case generic && call:
		return []Node{genericCall, genericFunc}
	case generic:
		return []Node{genericFunc}
	case call:
		return []Node{ID(form), genericFunc}
	}
	return []Node{ID(form), genericCall}
}

// connect joins a hub's parameters and results to those of fn.
func (b *Builder) connect(hub, fn Node, sig *types.Signature, first int) {
	for i := range sig.Params().Len() {
		t := sig.Params().At(i).Type()
		if b.carries(t) {
			b.move(part(fn, kindParam, first+i), t, operand{part(hub, kindParam, i), t})
		}
	}
	for i := range sig.Results().Len() {
		if b.carries(sig.Results().At(i).Type()) {
			b.edge(part(fn, kindResult, i), part(hub, kindResult, i))
		}
	}
}

// hand records that v is given to a dependency, as a value of type t.
func (b *Builder) hand(kind SiteKind, t types.Type, v operand) {
	if !b.carries(t) {
		return
	}
	sources := []Node{v.node}
	if types.IsInterface(t) {
		sources = append(sources, b.typeLabel(v.typ))
	} else if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		t = container.Elem()
	}
	for _, source := range sources {
		if source > foreign {
			b.Sites = append(b.Sites, Site{Node: source, Code: b.fn, Kind: kind, Needs: methodNames(t)})
		}
	}
	if _, slice := v.typ.Underlying().(*types.Slice); !slice && isReference(v.typ) {
		b.edge(outside, v.node) // as errors.As fills its target
	}
}

var (
	encoders   = regexp.MustCompile(`^encoding/(json|xml|gob|asn1|binary)|yaml|toml|json|msgpack|cbor|bson|protobuf|sqlx|gorm|mapstructure`)
	reflectors = regexp.MustCompile(`^(reflect|(text|html)/template|net/rpc)$`)
)

// handling says what a dependency's function may do with its arguments.
func handling(fn *types.Func) SiteKind {
	switch {
	case fn.Pkg() == nil:
	case reflectors.MatchString(fn.Pkg().Path()) && fn.Name() != "DeepEqual":
		return Reflected
	case encoders.MatchString(fn.Pkg().Path()):
		return Encoded
	}
	return Handed
}

// lends reports whether fn's i'th parameter is a callback of the standard
// library, like that of sort.Slice, which no result can hold.
func lends(fn *types.Func, i int) bool {
	sig := fn.Origin().Signature()
	if fn.Pkg() == nil || i < 0 || i >= sig.Params().Len() {
		return false
	}
	for result := range sig.Results().Variables() {
		switch result.Type().Underlying().(type) {
		case *types.Signature, *types.Interface:
			if _, generic := result.Type().(*types.TypeParam); !generic && result.Type() != types.Universe.Lookup("error").Type() {
				return false
			}
		}
	}
	first, _, _ := strings.Cut(fn.Pkg().Path(), "/")
	_, callback := sig.Params().At(i).Type().Underlying().(*types.Signature)
	return callback && !strings.Contains(first, ".")
}

func (b *Builder) convert(t types.Type, v operand) Node {
	// Structs of the same shape convert, and so do their fields.
	if to, from := decl.Named(t), decl.Named(v.typ); to != nil && from != nil {
		if fields, ok := to.Underlying().(*types.Struct); ok {
			for field := range fields.Fields() {
				if b.carries(field.Type()) {
					b.edge(b.field(from, field), b.field(to, field))
					b.edge(b.field(to, field), b.field(from, field))
				}
			}
		}
	}
	if !types.IsInterface(t) {
		return v.node
	}
	node := b.local()
	b.move(node, t, v)
	return node
}

func (b *Builder) builtin(name string, call *ast.CallExpr) Node {
	sig, _ := b.typeOf(call.Fun).(*types.Signature)
	switch {
	case name == "recover":
		return outside
	case sig == nil:
	case name == "panic":
		b.eachArgument(call, sig, func(_ int, t types.Type, v operand) { b.hand(Handed, t, v) })
	case name == "copy" && len(call.Args) == 2:
		b.edge(b.value(call.Args[1]), b.value(call.Args[0]))
	case (name == "append" || name == "new" || name == "make") && b.carries(b.typeOf(call)):
		node := b.local()
		b.eachArgument(call, sig, func(_ int, t types.Type, v operand) { b.move(node, t, v) })
		return node
	}
	return 0
}
