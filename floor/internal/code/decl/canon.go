package decl

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Canon writes typed syntax in a form that leaves out all that the compiler
// does not care about: comments, layout, parentheses, the names of locals and
// imports, the spelling of types and of literals. Two pieces of code with the
// same form mean the same. Where types are missing, it falls back on the text.
type Canon struct {
	c *workspace.Checked
	// fold also replaces named constants by their values, unless they may
	// differ between builds.
	fold   bool
	locals map[token.Pos]int // by the place that declares them
	tags   []string          // the struct tags met so far
	buf    []byte
}

// NewCanon returns a Canon that tells a named constant from its value. It
// numbers locals in the order in which it meets them, over all calls.
func NewCanon(c *workspace.Checked) *Canon {
	return &Canon{c: c, locals: make(map[token.Pos]int)}
}

// Form returns the canonical form of the syntax at cur.
func (w *Canon) Form(cur inspector.Cursor) string {
	w.buf = w.buf[:0]
	w.node(cur)
	return string(w.buf)
}

// TypeForm returns a form that identical types share, whatever their spelling.
func (w *Canon) TypeForm(t types.Type) string {
	w.buf = w.buf[:0]
	w.typ(t)
	return string(w.buf)
}

func (w *Canon) put(words ...string) {
	for _, word := range words {
		w.buf = append(append(w.buf, word...), ' ')
	}
}

func (w *Canon) node(cur inspector.Cursor) {
	n := cur.Node()
	if e, ok := n.(ast.Expr); ok && w.wholeExpr(cur, e) {
		return
	}
	w.put(reflect.TypeOf(n).Elem().Name(), detail(n), "(")
	lit, _ := n.(*ast.CompositeLit)
	if lit != nil && w.literal(cur, lit) {
		return
	}
	for child := range cur.Children() {
		switch child.Node().(type) {
		case *ast.CommentGroup, *ast.EmptyStmt:
			continue
		}
		// The edge tells s[i:] from s[:i].
		kind, _ := child.ParentEdge()
		w.put(kind.FieldName())
		w.node(child)
	}
	w.put(")")
}

// detail returns what n says besides its children.
func detail(n ast.Node) string {
	switch n := n.(type) {
	case *ast.BasicLit:
		return n.Value
	case *ast.UnaryExpr:
		return n.Op.String()
	case *ast.BinaryExpr:
		return n.Op.String()
	case *ast.AssignStmt:
		return n.Tok.String()
	case *ast.IncDecStmt:
		return n.Tok.String()
	case *ast.BranchStmt:
		return n.Tok.String()
	case *ast.RangeStmt:
		return n.Tok.String()
	case *ast.GenDecl:
		return n.Tok.String()
	case *ast.CallExpr:
		return strconv.FormatBool(n.Ellipsis.IsValid())
	case *ast.TypeSpec:
		return strconv.FormatBool(n.Assign.IsValid())
	case *ast.ChanType:
		return strconv.Itoa(int(n.Dir))
	}
	return ""
}

// wholeExpr writes e if it can be written without regard to its structure.
func (w *Canon) wholeExpr(cur inspector.Cursor, e ast.Expr) bool {
	tv := w.c.Info.Types[e]
	if tv.Value != nil && tv.Value.Kind() != constant.Unknown && w.foldable(e) && !w.counts(e) {
		w.put("const", tv.Value.ExactString())
		w.typ(tv.Type)
		return true
	}
	// A function's own type declares its parameters, so it is walked.
	if _, declares := e.(*ast.FuncType); tv.IsType() && !declares {
		if mark := len(w.buf); w.typ(tv.Type) {
			return true
		} else {
			w.buf = w.buf[:mark]
		}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		inner, _ := cur.FirstChild()
		w.node(inner)
	case *ast.Ident:
		w.ident(e)
	case *ast.SelectorExpr:
		x, _ := e.X.(*ast.Ident)
		pkg, ok := w.c.Info.Uses[x].(*types.PkgName)
		if !ok {
			return false
		}
		w.put(pkg.Imported().Path() + "." + e.Sel.Name)
	default:
		return false
	}
	return true
}

// literal writes the rest of a composite literal, whether or not it spells out
// its type and its fields' names.
func (w *Canon) literal(cur inspector.Cursor, lit *ast.CompositeLit) bool {
	t, mark := w.c.Info.TypeOf(lit), len(w.buf)
	if t == nil || !w.typ(t) {
		w.buf = w.buf[:mark]
		return false
	}
	fields, _ := t.Underlying().(*types.Struct)
	for child := range cur.Children() {
		if _, i := child.ParentEdge(); i >= 0 { // an element
			if pair, ok := child.Node().(*ast.KeyValueExpr); fields != nil && ok {
				w.put(types.ExprString(pair.Key))
				child, _ = child.LastChild()
			} else if fields != nil && i < fields.NumFields() {
				w.put(fields.Field(i).Name())
			}
			w.node(child)
		}
	}
	w.put(")")
	return true
}

func (w *Canon) ident(id *ast.Ident) {
	obj, defined := w.c.Info.Defs[id]
	if use := w.c.Info.Uses[id]; use != nil {
		obj = use
	}
	pos := id.Pos() // "x := y.(type)" defines no one object
	if obj != nil {
		pos = obj.Pos()
	}
	switch name := Name(obj); {
	case id.Name == "_" || obj == nil && !defined:
		w.put(id.Name)
	case obj == nil || name == "" && isLocal(obj):
		if _, ok := w.locals[pos]; !ok {
			w.locals[pos] = len(w.locals)
		}
		w.put("$" + strconv.Itoa(w.locals[pos]))
	default:
		w.put(name, id.Name)
	}
}

// isLocal reports whether the name of obj, which is not package-level, is of
// no consequence. That of a local type is: reflection shows it.
func isLocal(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Var:
		return !obj.IsField()
	case *types.Const:
		return obj.Pkg() != nil
	case *types.TypeName:
		_, ok := obj.Type().(*types.TypeParam)
		return ok
	}
	_, ok := obj.(*types.Label)
	return ok
}

// foldable reports whether the constant expression e may stand for its value.
func (w *Canon) foldable(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		id, _ := n.(*ast.Ident)
		switch obj := w.c.Info.Uses[id].(type) {
		case *types.Const:
			if obj.Pkg() != nil && (!w.fold || w.varies(obj)) {
				return false
			}
		case *types.Var: // as in unsafe.Sizeof(x)
			return false
		case *types.Builtin:
			if obj.Pkg() != nil {
				return false
			}
		}
	}
	return true
}

// counts reports whether e uses iota. It then has a value for each line that
// repeats it, and only the last is recorded.
func (w *Canon) counts(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if id, ok := n.(*ast.Ident); ok && w.c.Info.Uses[id] == types.Universe.Lookup("iota") {
			return true
		}
	}
	return false
}

// varies reports whether k is declared for each build, or each word size.
func (w *Canon) varies(k *types.Const) bool {
	switch path := k.Pkg().Path(); path {
	case "runtime", "syscall", "os", "path/filepath", "math", "math/bits", "strconv":
		return true
	default:
		name, _ := w.c.Locate(k.Pos())
		f := w.c.Unit.Workspace.File(name)
		return f != nil && f.Constrained() || strings.HasPrefix(path, "golang.org/x/sys/")
	}
}

// typ writes t, and reports whether all of it is valid.
func (w *Canon) typ(t types.Type) bool {
	valid := true
	each := func(t types.Type) { valid = w.typ(t) && valid }
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		w.put(types.Typ[t.Kind()].Name())
		return t.Kind() != types.Invalid
	case *types.Named:
		w.put(Name(t.Obj()), t.Obj().Name())
		for arg := range t.TypeArgs().Types() {
			each(arg)
		}
	case *types.TypeParam:
		w.put("$T" + strconv.Itoa(t.Index()))
	case *types.Array:
		w.put("array", strconv.FormatInt(t.Len(), 10))
		each(t.Elem())
	case *types.Chan:
		w.put("chan", strconv.Itoa(int(t.Dir())))
		each(t.Elem())
	case *types.Map:
		w.put("map")
		each(t.Key())
		each(t.Elem())
	case interface{ Elem() types.Type }: // a pointer or a slice
		w.put(reflect.TypeOf(t).Elem().Name())
		each(t.Elem())
	case *types.Tuple:
		w.put("tuple")
		for v := range t.Variables() {
			each(v.Type())
		}
	case *types.Signature:
		w.put("func", strconv.FormatBool(t.Variadic()))
		for p := range t.TypeParams().TypeParams() {
			each(p.Constraint())
		}
		each(t.Params())
		each(t.Results())
	case *types.Struct:
		w.put("struct")
		for i := range t.NumFields() {
			w.put(t.Field(i).Name(), strconv.FormatBool(t.Field(i).Embedded()), strconv.Quote(t.Tag(i)))
			each(t.Field(i).Type())
			if t.Tag(i) != "" {
				w.tags = append(w.tags, t.Field(i).Name()+" "+t.Tag(i))
			}
		}
	case *types.Interface:
		w.put("interface")
		for m := range t.ExplicitMethods() {
			w.put(m.Name())
			each(m.Type())
		}
		for embedded := range t.EmbeddedTypes() {
			each(embedded)
		}
	case *types.Union:
		for term := range t.Terms() {
			w.put("|", strconv.FormatBool(term.Tilde()))
			each(term.Type())
		}
	default:
		return false
	}
	w.put(";")
	return valid
}
