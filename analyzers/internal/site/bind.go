package site

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// A Match is code that has the form of a template's first function.
type Match struct {
	*Template
	Nodes []ast.Node // one expression, or statements

	checker *Checker
	args    map[int][]ast.Expr // for each parameter one, or for the rest any number
	spread  bool               // the rest ends in ...
	types   map[string]types.Type
	locals  map[string]*ast.Ident
}

// Pos and End make a match a node.
func (m *Match) Pos() token.Pos { return m.Nodes[0].Pos() }

// End returns where the matched code ends.
func (m *Match) End() token.Pos { return Last(m.Nodes).End() }

// Root returns a node of the type that a match of t starts with.
func (t *Template) Root() ast.Node { return t.before.nodes[0] }

// Match returns the match of t that starts with the first of nodes, or nil.
func (c *Checker) Match(t *Template, nodes ...ast.Node) *Match {
	if len(nodes) < len(t.before.nodes) {
		return nil
	}
	// pkg.Name is a plain name in its own package.
	if first := t.Root(); reflect.TypeOf(first) != reflect.TypeOf(nodes[0]) && (!Is[*ast.SelectorExpr](first) || !Is[*ast.Ident](nodes[0])) {
		return nil
	}
	m := &Match{Template: t, Nodes: nodes[:len(t.before.nodes)], checker: c, args: map[int][]ast.Expr{}, types: map[string]types.Type{}, locals: map[string]*ast.Ident{}}
	for i, n := range m.Nodes {
		if !m.match(t.before.nodes[i], n) {
			return nil
		}
	}
	// Types come last, since they take longest.
	for i, typ := range t.params {
		for _, arg := range m.args[i] {
			if actual := c.Info.TypeOf(arg); actual == nil || Is[*types.Tuple](actual) || (!m.spread || !t.isRest(i)) && !m.fits(typ, actual) {
				return nil
			}
		}
	}
	return m
}

func (m *Match) match(pattern, code any) bool { return matcher{hook: m.bind}.match(pattern, code) }

// bind compares the parts of a form that do not stand for their own spelling.
func (m *Match) bind(pattern, code any) (same, settled bool) {
	info := m.checker.Info
	if path, member := m.qualified(m.before, pattern); path != "" {
		if sel, ok := code.(*ast.SelectorExpr); ok && info.Selections[sel] == nil {
			code = sel.Sel
		}
		id, _ := code.(*ast.Ident)
		obj := info.Uses[id]
		return obj != nil && obj.Pkg() != nil && obj.Pkg().Path() == path && obj.Name() == member && obj.Parent() == obj.Pkg().Scope(), true
	}
	switch pattern := pattern.(type) {
	case *ast.Ident:
		if pattern != nil {
			return m.bindName(pattern.Name, code), true
		}
	case *ast.BasicLit:
		lit, ok := code.(*ast.BasicLit)
		if pattern != nil && ok && lit != nil && lit.Kind == pattern.Kind {
			return constant.Compare(constant.MakeFromLiteral(lit.Value, lit.Kind, 0), token.EQL, constant.MakeFromLiteral(pattern.Value, lit.Kind, 0)), true
		}
	case *ast.SelectorExpr:
		sel, ok := code.(*ast.SelectorExpr)
		return ok && sel.Sel.Name == pattern.Sel.Name && m.match(pattern.X, sel.X), true
	case *ast.KeyValueExpr:
		pair, _ := code.(*ast.KeyValueExpr)
		if key, ok := cmp.Or(pair, new(ast.KeyValueExpr)).Key.(*ast.Ident); ok && isField(info.Uses[key]) {
			return Alike(pattern.Key, key) && m.match(pattern.Value, pair.Value), true
		}
	case *ast.CallExpr:
		if call, ok := code.(*ast.CallExpr); ok && pattern.Ellipsis.IsValid() && m.isRestName(Last(pattern.Args)) {
			fixed := len(pattern.Args) - 1
			if len(call.Args) < fixed || len(call.Args) == fixed && call.Ellipsis.IsValid() {
				return false, true
			}
			m.args[len(m.params)-1], m.spread = call.Args[fixed:], call.Ellipsis.IsValid()
			return m.match(pattern.Fun, call.Fun) && m.match(pattern.Args[:fixed], call.Args[:fixed]), true
		}
	}
	return false, false
}

func isField(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.IsField()
}

func (m *Match) isRestName(e ast.Expr) bool {
	id, _ := e.(*ast.Ident)
	i, ok := m.before.params[cmp.Or(id, new(ast.Ident)).Name]
	return ok && m.isRest(i)
}

func (m *Match) bindName(name string, code any) bool {
	info := m.checker.Info
	e, ok := code.(ast.Expr)
	if !ok || reflect.ValueOf(e).IsNil() {
		return false
	}
	id, _ := e.(*ast.Ident)
	switch i, isParam := m.before.params[name]; {
	case isParam && m.args[i] != nil:
		return matcher{info: info}.match(m.args[i][0], e)
	case isParam:
		m.args[i] = []ast.Expr{e}
		return !IsBlank(e) && !info.Types[e].IsType() && !Is[*types.PkgName](info.Uses[id])
	case m.typeParams[name] != nil:
		return info.Types[e].IsType() && m.fits(ast.NewIdent(name), info.TypeOf(e))
	case id == nil:
		return false
	case m.before.locals[name]:
		m.locals[name] = cmp.Or(m.locals[name], id)
		return info.ObjectOf(m.locals[name]) == info.ObjectOf(id)
	}
	return id.Name == name && (types.Universe.Lookup(name) == nil || info.Uses[id] == types.Universe.Lookup(name))
}

// fits reports whether a value of type actual can be passed for a parameter of type
// typ, and notes what the type parameters in that are.
func (m *Match) fits(typ ast.Expr, actual types.Type) bool {
	if !astutil.Has(typ, func(id *ast.Ident) bool { return m.typeParams[id.Name] != nil }) {
		want := m.evaluate(typ)
		return want != nil && types.AssignableTo(actual, want)
	}
	actual = types.Default(actual)
	switch typ := ast.Unparen(typ).(type) {
	case *ast.Ident:
		if bound := m.types[typ.Name]; bound != nil {
			return types.Identical(bound, actual)
		}
		m.types[typ.Name] = actual
		return actual != types.Typ[types.UntypedNil] && m.satisfies(actual, m.typeParams[typ.Name])
	case *ast.StarExpr:
		pointer, ok := actual.Underlying().(*types.Pointer)
		return ok && m.fits(typ.X, pointer.Elem())
	case *ast.ArrayType:
		slice, ok := actual.Underlying().(*types.Slice)
		return ok && typ.Len == nil && m.fits(typ.Elt, slice.Elem())
	case *ast.MapType:
		table, ok := actual.Underlying().(*types.Map)
		return ok && m.fits(typ.Key, table.Key()) && m.fits(typ.Value, table.Elem())
	}
	return false
}

func (m *Match) satisfies(actual types.Type, constraint ast.Expr) bool {
	if tilde, ok := constraint.(*ast.UnaryExpr); ok { // S ~[]E
		return m.fits(tilde.X, actual.Underlying())
	}
	if path, member := m.qualified(m.before, constraint); path == "cmp" && member == "Ordered" { // which the code need not import
		basic, ok := actual.Underlying().(*types.Basic)
		return ok && basic.Info()&types.IsOrdered != 0
	}
	set := m.evaluate(&ast.InterfaceType{Methods: &ast.FieldList{List: []*ast.Field{{Type: constraint}}}})
	return set != nil && types.Satisfies(actual, set.Underlying().(*types.Interface))
}

// evaluate returns the type that the template spells typ, or nil if the package knows
// nothing of it, in which case none of its expressions has that type.
func (m *Match) evaluate(typ ast.Expr) types.Type {
	c, text := m.checker, types.ExprString(typ)
	return c.spelt.get(spelling{m.Template, text}, func() types.Type {
		scope := types.NewPackage("template", "template")
		for sel := range astutil.Find[*ast.SelectorExpr](typ) {
			if id, ok := sel.X.(*ast.Ident); ok {
				if pkg := c.Package(m.imports[id.Name]); pkg != nil {
					scope.Scope().Insert(types.NewPkgName(token.NoPos, scope, id.Name, pkg))
				}
			}
		}
		tv, err := types.Eval(token.NewFileSet(), scope, token.NoPos, text)
		if err != nil || !tv.IsType() {
			return nil
		}
		return tv.Type
	})
}

type spelling struct {
	template *Template
	text     string
}

// Package returns the pass's package with that path, or one that it depends on, or nil.
func (c *Checker) Package(path string) *types.Package {
	if c.packages == nil {
		c.packages = make(map[string]*types.Package)
		for queue := []*types.Package{c.Pass.Pkg}; len(queue) > 0; queue = queue[1:] {
			if pkg := queue[0]; c.packages[pkg.Path()] == nil {
				c.packages[pkg.Path()], queue = pkg, append(queue, pkg.Imports()...)
			}
		}
	}
	return c.packages[path]
}
