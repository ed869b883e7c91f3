package site

import (
	"go/ast"
	"go/types"
	"slices"
)

// Steady requires that the pure expression e keep its value while any of the
// given code runs.
func (s *Site) Steady(e ast.Expr, during ...ast.Node) { s.steady(e, s.reads(e), during) }

// SteadyElements requires that the elements of e, if it is a slice, keep their
// values while any of the given code runs.
func (s *Site) SteadyElements(e ast.Expr, during ...ast.Node) {
	if conv, ok := ast.Unparen(e).(*ast.CallExpr); ok && s.Info.Types[conv.Fun].IsType() && s.IsConstant(conv.Args[0]) {
		return // []byte("x") is a copy that nothing else refers to
	}
	s.steady(e, s.elements(e), during)
}

// SteadyPlace requires that e denote the same variable, field or element while
// any of the given code runs. What is stored there may change.
func (s *Site) SteadyPlace(e ast.Expr, during ...ast.Node) {
	s.Pure(e)
	_, operands := s.placeOf(e)
	for _, x := range operands {
		s.Steady(x, during...)
	}
	if sel, ok := ast.Unparen(e).(*ast.SelectorExpr); ok && s.throughEmbeddedPointer(sel) {
		s.Steady(e, during...)
	}
}

func (s *Site) steady(e ast.Expr, reads []place, during []ast.Node) {
	switch by := s.changer(reads, during).(type) {
	case nil:
	case *ast.CallExpr:
		s.Require(false, Steady, "%s would be read at another time, and %s may change it", e, by.Fun)
	default:
		s.Require(false, Steady, "%s would be read at another time, and may have changed", e)
	}
}

// A place is somewhere that a value is stored.
type place struct {
	root  *types.Var // the variable that it is, or is part of; nil if it is reached by reference
	typ   types.Type // for the contents of a map, the map's type
	field string     // its name, if it is a field
	kind  placeKind
}

type placeKind int

const (
	anywhere placeKind = iota // *p
	variable
	field
	element // of a slice or an array
	entry   // of a map
)

// placeOf returns the place that e denotes, if any, and the operands that are
// evaluated to find it.
func (s *Site) placeOf(e ast.Expr) (p *place, operands []ast.Expr) {
	t := s.Info.TypeOf(e)
	part := func(of ast.Expr, p *place, more ...ast.Expr) (*place, []ast.Expr) {
		whole, operands := s.placeOf(of)
		if whole == nil { // part of a value, such as a call's result
			return nil, append(more, of)
		}
		p.root = whole.root
		if whole.kind == entry {
			p = whole
		}
		return p, append(operands, more...)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := s.Info.ObjectOf(e).(*types.Var); ok && !v.IsField() {
			return &place{root: v, typ: v.Type(), kind: variable}, nil
		}
	case *ast.StarExpr:
		return &place{typ: t}, []ast.Expr{e.X}
	case *ast.SelectorExpr:
		sel := s.Info.Selections[e]
		switch {
		case sel == nil:
			return s.placeOf(e.Sel)
		case sel.Kind() != types.FieldVal:
		case sel.Indirect():
			return &place{typ: t, field: e.Sel.Name, kind: field}, []ast.Expr{e.X}
		default:
			return part(e.X, &place{typ: t, field: e.Sel.Name, kind: field})
		}
	case *ast.IndexExpr:
		switch u := s.Underlying(e.X).(type) {
		case *types.Array:
			return part(e.X, &place{typ: t, kind: element}, e.Index)
		case *types.Map:
			return &place{typ: u, kind: entry}, []ast.Expr{e.X, e.Index}
		case *types.Slice, *types.Pointer:
			return &place{typ: t, kind: element}, []ast.Expr{e.X, e.Index}
		case *types.Interface: // a type parameter
			return &place{typ: s.Info.TypeOf(e.X)}, []ast.Expr{e.X, e.Index}
		}
	}
	return nil, nil
}

// reads returns the places that the value of the pure expression e depends on.
func (s *Site) reads(e ast.Expr) (places []place) {
	ast.Inspect(e, func(n ast.Node) bool {
		if s.unevaluated(n) {
			return false
		}
		x := n.(ast.Expr)
		if sel, ok := x.(*ast.SelectorExpr); ok && s.Info.Selections[sel] != nil {
			method, ok := s.Info.Selections[sel].Obj().(*types.Func)
			copies := ok && isPointer(s.Info.TypeOf(sel.X)) && !isPointer(method.Signature().Recv().Type())
			if copies || s.throughEmbeddedPointer(sel) {
				places = append(places, s.pointee(sel.X))
			}
		}
		if p, operands := s.placeOf(x); p != nil {
			places = append(places, *p)
			for _, operand := range operands {
				places = append(places, s.reads(operand)...)
			}
			return false
		}
		if call, ok := x.(*ast.CallExpr); ok {
			for _, arg := range call.Args {
				if s.Builtin(call, "len") == nil || !Is[*types.Slice](s.Underlying(arg)) {
					places = append(places, s.elements(arg)...)
				}
			}
		}
		return true
	})
	return places
}

// throughEmbeddedPointer reports whether e may follow a pointer that it does not spell out.
func (s *Site) throughEmbeddedPointer(e *ast.SelectorExpr) bool {
	sel := s.Info.Selections[e]
	if sel == nil {
		return false
	}
	t := s.pointee(e.X).typ
	for _, i := range sel.Index()[:len(sel.Index())-1] {
		if t = t.Underlying().(*types.Struct).Field(i).Type(); isPointer(t) || types.IsInterface(t) {
			return true
		}
	}
	return false
}

func (s *Site) pointee(e ast.Expr) place {
	if p, ok := s.Underlying(e).(*types.Pointer); ok {
		return place{typ: p.Elem()}
	}
	return place{typ: s.Info.TypeOf(e)}
}

// elements returns the place where the contents of a slice or map e are.
func (s *Site) elements(e ast.Expr) []place {
	switch t := s.Underlying(e).(type) {
	case *types.Slice:
		return []place{{typ: t.Elem(), kind: element}}
	case *types.Map:
		return []place{{typ: t, kind: entry}}
	}
	if t := s.Info.TypeOf(e); Is[*types.TypeParam](t) {
		return []place{{typ: t}}
	}
	return nil
}

// changer returns a part of the given code that may write to one of reads, or nil.
func (s *Site) changer(reads []place, during []ast.Node) ast.Node {
	exposed := func(p place) bool { return p.root == nil || s.usageOf(p.root).exposed }
	mayAlias := func(w, r place) bool {
		if w.root != nil && r.root != nil {
			return w.root == r.root
		}
		return exposed(r) && exposed(w)
	}
	anyExposed := slices.ContainsFunc(reads, exposed)
	for _, root := range during {
		if root == Forever {
			if anyExposed || slices.ContainsFunc(reads, func(p place) bool { return s.usageOf(p.root).assigned }) {
				return root
			}
			continue
		}
		for n := range Own[ast.Node](root) {
			writes, anything := s.writes(n)
			if anything && anyExposed {
				return n
			}
			for _, w := range writes {
				if slices.ContainsFunc(reads, func(r place) bool { return mayAlias(w, r) && overlap(w, r) }) {
					return n
				}
			}
		}
	}
	return nil
}

// overlap reports whether the types and kinds of two places let them share memory.
func overlap(a, b place) bool {
	if Is[*types.TypeParam](a.typ) || Is[*types.TypeParam](b.typ) {
		return true
	}
	alike := types.IdenticalIgnoreTags(a.typ.Underlying(), b.typ.Underlying())
	if a.kind == entry || b.kind == entry {
		return a.kind == b.kind && alike
	}
	if alike {
		return a.kind == anywhere || b.kind == anywhere || a.kind == b.kind && a.field == b.field
	}
	return holds(a.typ, b.typ) || holds(b.typ, a.typ)
}

// holds reports whether a value of type whole may have one of type part inside it.
func holds(whole, part types.Type) bool {
	if Is[*types.TypeParam](whole) || types.IdenticalIgnoreTags(whole.Underlying(), part.Underlying()) {
		return true
	}
	switch t := whole.Underlying().(type) {
	case *types.Array:
		return holds(t.Elem(), part)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return holds(f.Type(), part) })
	}
	return false
}
