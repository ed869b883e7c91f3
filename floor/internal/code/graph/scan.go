package graph

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A scanner summarises one declaration or closure. It works from types.Info, as
// SSA folds constants away and cannot take code that has errors.
type scanner struct {
	*workspace.Checked
	code
	flow     *flowPrint
	out      *summary
	closures map[*ast.FuncLit]id
	results  *types.Tuple     // of the function
	direct   map[ast.Node]use // of the functions that are called or handed over on the spot
}

// scan returns the code of some syntax, followed by that of its closures.
func (s scanner) scan(syntax ast.Node) []code {
	var closures []code
	ast.Inspect(syntax, func(n ast.Node) bool {
		lit, ok := n.(*ast.FuncLit)
		if !ok || n == syntax {
			s.addReferences(n)
			s.addSites(n)
			s.addFlow(n)
			return true
		}
		s.flow.matters = true
		inner := s
		inner.code = code{ID: s.closures[lit], In: s.ID}
		if sig := asFunc(s.typeOf(lit)); sig != nil {
			inner.results = sig.Results()
			s.addFunc(lit, inner.ID, sig)
		}
		closures = append(closures, inner.scan(lit)...)
		return false
	})
	access := decl.AccessOf(s.Checked, syntax)
	s.Reads, s.Stores, s.Shares, s.Mutates = idsOf(access.Reads), idsOf(access.Stores), idsOf(access.Shares), access.Mutates
	s.Calls = sortedSet(s.Calls)
	s.Uses = slices.DeleteFunc(sortedSet(s.Uses), func(used id) bool { return contains(s.Calls, used) })
	return append([]code{s.code}, closures...)
}

// A flowPrint tells what VTA's result may depend on, beside a declaration's text.
type flowPrint struct {
	matters bool // the declaration has an interface or function value, or instantiates a generic
	meaning id   // the packages and types of its names
}

func (s *scanner) addFlow(n ast.Node) {
	if name, ok := n.(*ast.Ident); ok {
		if obj := s.Info.Uses[name]; obj != nil && obj.Pkg() != nil {
			s.flow.meaning = s.flow.meaning.with(idOf(obj.Pkg().Path())).with(typeID(obj.Type()))
		}
		_, generic := s.Info.Instances[name]
		s.flow.matters = s.flow.matters || generic
	}
	if e, ok := n.(ast.Expr); ok && !s.flow.matters {
		// A function that is named is either called or assigned.
		if name, _ := s.function(e); name == nil && !s.Info.Types[e].IsBuiltin() {
			s.flow.matters = carries(s.Info.Types[e].Type)
		}
	}
}

func (s *scanner) addReferences(n ast.Node) {
	add := func(list *[]id, obj types.Object) {
		if obj != nil && s.Own(obj.Pkg()) {
			if name := decl.Name(obj); name != "" {
				*list = append(*list, idOf(name))
			}
		}
	}
	addType := func(t types.Type) {
		if named := decl.Named(t); named != nil {
			add(&s.Uses, named.Obj())
		}
	}
	switch n := n.(type) {
	case *ast.Ident:
		add(&s.Uses, s.Info.Uses[n])
	case *ast.CallExpr:
		if fn := typeutil.StaticCallee(s.Info, n); fn != nil {
			add(&s.Calls, fn)
		}
	case *ast.CompositeLit:
		if n.Type == nil {
			addType(s.typeOf(n))
		}
	case *ast.SelectorExpr:
		if sel := s.Info.Selections[n]; sel != nil && sel.Kind() == types.FieldVal {
			owner, _ := decl.FieldOwner(sel, len(sel.Index()))
			addType(owner)
		} else if sel != nil && types.IsInterface(sel.Recv()) {
			addType(sel.Obj().(*types.Func).Signature().Recv().Type())
		}
	}
}

// addSites records the dynamic calls in n, and finds each place where it
// assigns a value, be it implicitly.
func (s *scanner) addSites(n ast.Node) {
	switch n := n.(type) {
	case *ast.CallExpr:
		s.addCall(n)
	case *ast.CompositeLit:
		s.addLiteral(n)
	case *ast.Ident:
		s.addName(n, nil)
	case *ast.SelectorExpr:
		if sel := s.Info.Selections[n]; sel != nil && sel.Kind() == types.MethodExpr {
			s.addName(n.Sel, asFunc(sel.Type())) // T.M takes its receiver too
		}
	case *ast.AssignStmt:
		s.eachValue(n.Rhs, len(n.Lhs), func(i int, v value) { s.assign(s.typeOf(n.Lhs[i]), v, s.useOfPlace(n.Lhs[i])) })
	case *ast.ValueSpec:
		s.eachValue(n.Values, len(n.Names), func(i int, v value) { s.assign(s.typeOf(n.Names[i]), v, called) })
	case *ast.ReturnStmt:
		s.eachValue(n.Results, s.results.Len(), func(i int, v value) { s.assign(s.results.At(i).Type(), v, called) })
	case *ast.SendStmt:
		s.assign(elem(s.typeOf(n.Chan)), s.valueOf(n.Value), s.useOfPlace(n.Chan))
	case *ast.IndexExpr:
		if m, ok := s.typeOf(n.X).Underlying().(*types.Map); ok {
			s.assign(m.Key(), s.valueOf(n.Index), called)
		}
	case *ast.RangeStmt:
		if sig := asFunc(s.typeOf(n.X)); sig != nil {
			s.addSite(site{Sig: signatureOf("", sig)})
		} else if n.Value != nil {
			s.assign(s.typeOf(n.Value), value{typ: elem(s.typeOf(n.X))}, called)
		}
	case *ast.TypeAssertExpr:
		if n.Type != nil {
			s.addQuestion(n.X, s.typeOf(n.Type))
		}
	case *ast.TypeSwitchStmt:
		s.addTypeSwitch(n)
	case *ast.TypeSpec:
		if named, ok := s.typeOf(n.Name).(*types.Named); ok && !types.IsInterface(named) {
			s.addType(namedID(named), named)
		}
	case *ast.StructType: // it may have no name, and yet methods
		if methods := methodsOf(s.typeOf(n)); methods != "" {
			s.addType(idOf(string(methods)), s.typeOf(n))
		}
	}
}

func (s *scanner) addType(name id, t types.Type) {
	parts := partsOf(t.Underlying(), s.Own)
	for _, sel := range typeutil.IntuitiveMethodSet(t, nil) {
		if isAbstract(sel.Obj().(*types.Func)) {
			parts = append(parts, idOf(sel.Obj().Name()))
		}
	}
	s.out.Types = append(s.out.Types, namedType{name, methodsOf(t), parts, s.taggedParts(t)})
}

func (s *scanner) taggedParts(t types.Type) (parts []id) {
	fields, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if tag := fields.Tag(i); tag != "" && !strings.HasSuffix(tag, `:"-"`) {
			parts = append(parts, partsOf(fields.Field(i).Type(), s.Own)...)
		}
	}
	return parts
}

// addQuestion records that the code asks whether x is a t, if that hangs on its methods.
func (s *scanner) addQuestion(x ast.Expr, t types.Type) {
	if types.IsInterface(t) && methodsOf(t) != "" {
		s.addSite(site{Use: asserted, Needs: methodsOf(s.typeOf(x)), Shows: methodsOf(t)})
	}
}

func (s *scanner) addTypeSwitch(stmt *ast.TypeSwitchStmt) {
	for guard := range astutil.Find[*ast.TypeAssertExpr](stmt.Assign) {
		for _, clause := range stmt.Body.List {
			for _, t := range clause.(*ast.CaseClause).List {
				s.addQuestion(guard.X, s.typeOf(t))
			}
		}
		break // any other is in its operand
	}
}

func (s *scanner) addSite(at site) {
	if !slices.Contains(s.Sites, at) {
		s.Sites = append(s.Sites, at)
	}
}

func (s *scanner) addCall(call *ast.CallExpr) {
	if s.Info.Types[call.Fun].IsType() {
		s.eachValue(call.Args, 1, func(_ int, v value) { s.assign(s.typeOf(call), v, called) })
		return
	}
	sig := asFunc(s.typeOf(call.Fun))
	if sig == nil {
		return
	}
	callee := typeutil.Callee(s.Info, call)
	fn, _ := callee.(*types.Func)
	_, builtin := callee.(*types.Builtin)
	name, code := s.function(call.Fun)
	sel, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	switch {
	case fn != nil && isAbstract(fn) && sel != nil: // i.M()
		recv := s.typeOf(sel.X)
		if !types.IsInterface(recv) {
			recv = fn.Signature().Recv().Type() // it is embedded
		}
		s.addSite(site{Sig: signatureOf(fn.Name(), fn.Signature()), Needs: methodsOf(recv)})
	case name == nil && !builtin: // f()
		s.addSite(site{Sig: signatureOf("", sig)})
	case fn != nil && !s.Own(fn.Pkg()) && sel != nil && asFunc(s.typeOf(sel.X)) != nil: // http.HandlerFunc(f).ServeHTTP()
		s.assign(s.typeOf(sel.X), s.valueOf(sel.X), kept)
	}
	s.direct[name] = called
	if astutil.IsFuncLit(name) {
		s.Runs = append(s.Runs, code)
	}
	if findsError(fn) && len(call.Args) == 2 { // errors.As(err, &target)
		s.addQuestion(call.Args[0], elem(s.typeOf(call.Args[1])))
	} else if findsError(fn) && len(call.Args) == 1 && sig.Results().Len() == 2 { // errors.AsType[T](err)
		s.addQuestion(call.Args[0], sig.Results().At(0).Type())
	}
	if fn != nil && len(call.Args) == 1 && findsMethod.MatchString(decl.Name(fn)) {
		sought := anyMethod
		if v := s.Info.Types[call.Args[0]].Value; v != nil && v.Kind() == constant.String {
			sought = constant.StringVal(v)
		}
		s.out.Reflected += methodSet(" " + sought + " ")
	}

	foreign := fn != nil && !s.Own(fn.Pkg()) || builtin && callee.Name() == "panic"
	last := sig.Params().Len() - 1
	s.eachValue(call.Args, math.MaxInt, func(i int, v value) {
		if last < 0 {
			return
		}
		to, how := sig.Params().At(min(i, last)).Type(), called
		if sig.Variadic() && i >= last && !call.Ellipsis.IsValid() {
			to = elem(to)
		}
		if foreign && (carries(v.typ) || partsOf(v.typ, s.Own) != nil) {
			how = useBy(fn, to)
		}
		s.assign(to, v, how)
	})
}

func (s *scanner) addLiteral(lit *ast.CompositeLit) {
	t := s.typeOf(lit).Underlying()
	if ptr, ok := t.(*types.Pointer); ok { // []*T{{...}}
		t = ptr.Elem().Underlying()
	}
	for i, e := range lit.Elts {
		var key ast.Expr
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			key, e = pair.Key, pair.Value
		}
		if m, ok := t.(*types.Map); ok && key != nil {
			s.assign(m.Key(), s.valueOf(key), called)
		}
		switch fields, ok := t.(*types.Struct); {
		case !ok:
			s.assign(elem(t), s.valueOf(e), called)
		case key != nil:
			s.assign(s.typeOf(key), s.valueOf(e), s.useOfPlace(key))
		case i < fields.NumFields():
			s.assign(fields.Field(i).Type(), s.valueOf(e), s.useOfVar(fields.Field(i)))
		}
	}
}

// addName records a function that is named as a value, of type sig if that is
// not its own, and the type arguments of a generic one.
func (s *scanner) addName(name *ast.Ident, sig *types.Signature) {
	obj := s.Info.Uses[name]
	if fn, ok := obj.(*types.Func); ok && isAbstract(fn) {
		// i.M stands for all methods of its shape.
		s.addFunc(name, signatureOf(fn.Name(), fn.Signature()).Shape, cmp.Or(sig, fn.Signature()))
	} else if ok && s.Own(fn.Pkg()) {
		s.addFunc(name, idOf(decl.Name(fn)), cmp.Or(sig, fn.Signature()))
	}
	if instance, ok := s.Info.Instances[name]; ok && obj != nil {
		generic, _ := obj.Type().(interface{ TypeParams() *types.TypeParamList })
		for i := 0; generic != nil && i < min(generic.TypeParams().Len(), instance.TypeArgs.Len()); i++ {
			how := called
			if !s.Own(obj.Pkg()) {
				how = lent
			}
			s.assign(generic.TypeParams().At(i), value{typ: instance.TypeArgs.At(i)}, how)
		}
	}
}

// addFunc records a function value, unless nothing in the workspace gets hold of it.
func (s *scanner) addFunc(syntax ast.Node, fn id, sig *types.Signature) {
	if how, ok := s.direct[syntax]; !ok || how >= wrapped {
		s.out.Funcs = append(s.out.Funcs, funcValue{ID: fn, Sig: signatureOf("", sig), Free: !ok})
	}
}

// function returns the name or literal that e is, if it is that of a function.
// The id is zero unless the workspace has its code.
func (s *scanner) function(e ast.Expr) (ast.Node, id) {
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return e, s.closures[e]
	case *ast.SelectorExpr:
		return s.function(e.Sel)
	case *ast.IndexExpr:
		return s.function(e.X)
	case *ast.IndexListExpr:
		return s.function(e.X)
	case *ast.Ident:
		if fn, ok := s.Info.Uses[e].(*types.Func); ok && s.Own(fn.Pkg()) && !isAbstract(fn) {
			return e, idOf(decl.Name(fn))
		} else if ok {
			return e, 0
		}
	}
	return nil, 0
}

// A value is about to be assigned. It has no expression if it is part of a tuple.
type value struct {
	expr ast.Expr
	typ  types.Type
}

func (s *scanner) valueOf(e ast.Expr) value { return value{e, s.typeOf(e)} }

// eachValue calls f for the first n values of a list, which may be one call of
// many results.
func (s *scanner) eachValue(list []ast.Expr, n int, f func(int, value)) {
	for i, e := range list[:min(n, len(list))] {
		v := s.valueOf(e)
		tuple, ok := v.typ.(*types.Tuple)
		if !ok {
			f(i, v)
		}
		for j := range min(n, tuple.Len()) {
			f(j, value{typ: tuple.At(j).Type()})
		}
	}
}

// assign records that v goes to a place of the given type. The place is a
// dependency's unless how is called.
func (s *scanner) assign(to types.Type, v value, how use) {
	s.flow.matters = s.flow.matters || carries(to)
	if types.IsInterface(to) && !types.IsInterface(v.typ) {
		parts := partsOf(v.typ, s.Own)
		if how == called {
			s.out.Converted = append(s.out.Converted, parts...)
		}
		for i := 0; i < len(parts) && how != called; i++ {
			s.addSite(site{Use: how, Value: parts[i], Shows: methodsOf(to)})
		}
		// Only reflection or a dependency's method, as in http.HandlerFunc,
		// calls a function while it is in an interface.
		if asFunc(v.typ) != nil && parts == nil && v.expr != nil {
			how = max(how, kept)
		}
	}
	if how == called {
		return
	}
	inner, _ := contents(v.typ)
	if inner == nil {
		return
	}
	if name, fn := s.function(v.expr); fn != 0 {
		s.direct[name] = how
		s.addSite(site{Use: how, Value: fn})
		if how == lent {
			s.Runs = append(s.Runs, fn)
		}
	} else if sig := asFunc(inner); sig != nil {
		s.addSite(site{Use: how, Sig: signatureOf("", sig)})
	} else if shown, _ := contents(to); shown != nil {
		s.addSite(site{Use: how, Needs: methodsOf(inner), Shows: methodsOf(shown)})
	}
}

// useOfPlace is kept if e is a dependency's variable or field, or an element of one.
func (s *scanner) useOfPlace(e ast.Expr) use {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		return s.useOfPlace(e.X)
	case *ast.SelectorExpr:
		return s.useOfPlace(e.Sel)
	case *ast.Ident:
		return s.useOfVar(s.Info.Uses[e])
	}
	return called
}

func (s *scanner) useOfVar(obj types.Object) use {
	if obj != nil && !s.Own(obj.Pkg()) {
		return kept
	}
	return called
}

func (s *scanner) typeOf(e ast.Expr) types.Type {
	return cmp.Or[types.Type](s.Info.TypeOf(e), types.Typ[types.Invalid])
}

// partsOf returns the workspace's own types among the [decl.Parts] of t.
func partsOf(t types.Type, own func(*types.Package) bool) (parts []id) {
	decl.Parts(t, func(part *types.Named) {
		if own(part.Obj().Pkg()) && !types.IsInterface(part) {
			parts = append(parts, namedID(part))
		}
	})
	return parts
}

// elem returns the type of t's elements, or t if it has none.
func elem(t types.Type) types.Type {
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return container.Elem()
	}
	return t
}

func isAbstract(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type())
}

func sortedSet[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}

func contains(set []id, x id) bool {
	_, ok := slices.BinarySearch(set, x)
	return ok
}
