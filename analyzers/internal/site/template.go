package site

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"path"
	"slices"
	"strings"
)

// A Template is a declared rewrite: code that has the form of one function's body
// becomes that of another's. A parameter stands for any expression of its type, a last
// one with ... for the rest of a call's arguments, and a local for any name.
type Template struct {
	before, after *form
	params        []ast.Expr          // their types
	typeParams    map[string]ast.Expr // their constraints
	imports       map[string]string   // paths, by name
	variadic      bool
}

// A form is one side of a template.
type form struct {
	nodes  []ast.Node // one expression, or statements
	body   *ast.BlockStmt
	text   func(pos, end token.Pos) string
	params map[string]int
	locals map[string]bool
}

// NewTemplate returns the template of two functions with one signature. Their file has
// the given text and imports. If each body is one return of one value, or one call,
// it rewrites expressions. Otherwise it rewrites runs of statements.
func NewTemplate(file *ast.File, src []byte, imports map[string]string, before, after *ast.FuncDecl) *Template {
	t := &Template{imports: imports, typeParams: make(map[string]ast.Expr)}
	for _, field := range cmp.Or(before.Type.TypeParams, new(ast.FieldList)).List {
		for _, name := range field.Names {
			t.typeParams[name.Name] = field.Type
		}
	}
	for _, field := range before.Type.Params.List {
		typ := field.Type
		if rest, ok := typ.(*ast.Ellipsis); ok {
			typ, t.variadic = rest.Elt, true
		}
		t.params = append(t.params, slices.Repeat([]ast.Expr{typ}, max(len(field.Names), 1))...)
	}
	text := func(pos, end token.Pos) string { return string(src[pos-file.FileStart : end-file.FileStart]) }
	t.before, t.after = newForm(before, text), newForm(after, text)
	if a, b := soleResult(before), soleResult(after); a != nil && b != nil {
		t.before.nodes, t.after.nodes = []ast.Node{a}, []ast.Node{b}
	}
	return t
}

func newForm(fn *ast.FuncDecl, text func(pos, end token.Pos) string) *form {
	f := &form{body: fn.Body, text: text, params: make(map[string]int), locals: make(map[string]bool)}
	i := 0
	for _, field := range fn.Type.Params.List {
		for j, name := range field.Names {
			f.params[name.Name] = i + j
		}
		i += max(len(field.Names), 1)
	}
	delete(f.params, "_")
	for _, stmt := range fn.Body.List {
		f.nodes = append(f.nodes, stmt)
	}
	declare := func(names ...ast.Expr) {
		for _, name := range names {
			if id, ok := name.(*ast.Ident); ok && id.Name != "_" {
				f.locals[id.Name] = true
			}
		}
	}
	for n := range ast.Preorder(fn.Body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE {
				declare(n.Lhs...)
			}
		case *ast.RangeStmt:
			if n.Tok == token.DEFINE {
				declare(n.Key, n.Value)
			}
		case *ast.ValueSpec:
			for _, id := range n.Names {
				declare(id)
			}
		case *ast.FuncType:
			for _, field := range n.Params.List {
				for _, id := range field.Names {
					declare(id)
				}
			}
		}
	}
	return f
}

func soleResult(fn *ast.FuncDecl) ast.Expr {
	if len(fn.Body.List) == 1 {
		if ret, ok := fn.Body.List[0].(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
			return ast.Unparen(ret.Results[0])
		}
	}
	return nil
}

// Swap returns the template that puts one expression for another. They may use the
// usual standard packages, and params is a signature without its func:
//
//	Swap("(x int)", `fmt.Sprint(x)`, `strconv.Itoa(x)`)
func Swap(params, before, after string) *Template {
	src := fmt.Appendf(nil, "package p\nfunc _%s { return %s }\nfunc _%[1]s { return %[3]s }\n", params, before, after)
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	if err != nil {
		panic(fmt.Sprintf("the swap of %s: %v", before, err))
	}
	return NewTemplate(file, src, StandardImports, file.Decls[0].(*ast.FuncDecl), file.Decls[1].(*ast.FuncDecl))
}

// StandardImports has the paths of the standard packages that fixes name, by name.
var StandardImports = func() map[string]string {
	paths := make(map[string]string)
	for p := range strings.FieldsSeq(`bufio bytes cmp context crypto crypto/tls database/sql encoding/hex errors fmt go/constant go/types
		hash/maphash image io io/ioutil maps net/http net/http/httptest net/rpc os path/filepath reflect regexp slices sort strconv
		strings sync/atomic time unicode/utf8`) {
		paths[path.Base(p)] = p
	}
	return paths
}()

// A name is an identifier of a form, or pkg.Name, with what it stands for.
type name struct {
	ast.Expr
	parent ast.Node
	path   string // of its package, if it is qualified
	text   string // without that
}

// names yields those of f, in order. Fields and methods are not among them.
func (t *Template) names(f *form) iter.Seq[name] {
	return func(yield func(name) bool) {
		more := true
		for _, root := range f.nodes {
			ast.PreorderStack(root, []ast.Node{nil}, func(n ast.Node, stack []ast.Node) bool {
				parent := stack[len(stack)-1]
				if path, member := t.qualified(f, n); path != "" {
					more = more && yield(name{n.(ast.Expr), parent, path, member})
					return false
				}
				if id, ok := n.(*ast.Ident); ok && !isMember(id, stack) {
					more = more && yield(name{id, parent, "", id.Name})
				}
				return true
			})
		}
	}
}

// qualified returns the package and the member, if n is pkg.Name.
func (t *Template) qualified(f *form, n any) (path, member string) {
	sel, ok := n.(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	if id, ok := sel.X.(*ast.Ident); ok && !f.locals[id.Name] {
		if _, isParam := f.params[id.Name]; !isParam {
			return t.imports[id.Name], sel.Sel.Name
		}
	}
	return "", ""
}

// isMember reports whether id is the f of x.f, or of T{f: x} for a named type.
func isMember(id *ast.Ident, stack []ast.Node) bool {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.SelectorExpr:
		return id == parent.Sel
	case *ast.KeyValueExpr:
		lit, _ := stack[len(stack)-2].(*ast.CompositeLit)
		return id == parent.Key && !Is[*ast.MapType](lit.Type) && !Is[*ast.ArrayType](lit.Type)
	}
	return false
}

// Fault returns what keeps t from being used, and where, or "".
func (t *Template) Fault() (token.Pos, string) {
	if len(t.before.nodes) == 0 {
		return t.before.body.Pos(), "it has nothing to match"
	}
	bound := make(map[int]bool)
	for _, f := range []*form{t.before, t.after} {
		for n := range t.names(f) {
			i, isParam := f.params[n.text]
			call, _ := n.parent.(*ast.CallExpr)
			switch {
			case n.path != "", n.text == "_", t.typeParams[n.text] != nil:
			case isParam && f.locals[n.text]:
				return n.Pos(), n.text + " is both a parameter and a local"
			case isParam && n.parent == nil && f == t.before:
				return n.Pos(), "it would match every expression of its type"
			case isParam && t.isRest(i) && (call == nil || !call.Ellipsis.IsValid() || Last(call.Args) != n.Expr):
				return n.Pos(), n.text + " can only be passed on, as " + n.text + "..."
			case isParam && f == t.before:
				bound[i] = true
			case isParam && !bound[i]:
				return n.Pos(), n.text + " is not in the code to be matched"
			case !isParam && !f.locals[n.text] && types.Universe.Lookup(n.text) == nil:
				return n.Pos(), n.text + " is no parameter, local or imported name, so the rewritten code could not see it"
			}
		}
	}
	return token.NoPos, ""
}

func (t *Template) isRest(param int) bool { return t.variadic && param == len(t.params)-1 }
