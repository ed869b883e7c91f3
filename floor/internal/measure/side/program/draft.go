package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A Draft is a copy of a declaration that may be rewritten. Its nodes have types,
// and each knows the text that it came from. Their positions only give their
// order, and after a rewrite not even that until [Draft.Settle].
type Draft struct {
	*Decl
	next token.Pos
}

// An origin is the text behind a node of a draft.
type origin struct {
	file *File
	node ast.Node
	// made is set if a rewrite made the draft's node, to stand for this one.
	made bool
	// call is the statement in whose place a helper's node stands. With quote,
	// the helper's text is shown too, as no other signal would cover it.
	call  *origin
	quote bool
	// definition is the statement that gave this value to a local which is gone.
	definition *origin
}

// Draft returns a copy of d.
func (d *Decl) Draft() *Draft {
	file, size := *d.File, int(d.Node.End()-d.Node.Pos())
	file.Info, file.roles, file.origins = workspace.NewInfo(size), make(map[*ast.CallExpr]Role), make(map[ast.Node]origin, size/4)
	file.canon = d.Canon().Copy(file.Info, func(e ast.Expr) (*canon.File, ast.Expr) {
		from := file.origins[e]
		if from.file == nil {
			return nil, nil
		}
		written, _ := from.node.(ast.Expr)
		return from.file.Canon(), written
	})
	draft := &Draft{next: token.Pos(d.unit.Fset.Base())}
	draft.take(d, &file, false)
	return draft
}

// Settle puts the positions of d's nodes in order again.
func (d *Draft) Settle() { d.take(d.Decl, d.File, true) }

// Done returns the declaration that d has become. It lasts until d is rewritten again.
func (d *Draft) Done() *Decl {
	done := *d.Decl
	done.isOpen, done.definitions = false, nil
	return &done
}

// Forget drops what was worked out about d's locals.
func (d *Draft) Forget() { d.unfixed = nil }

// take makes d of a declaration's nodes if it may move them, and else of their copies.
func (d *Draft) take(from *Decl, file *File, moves bool) {
	d.Decl = &Decl{File: file, Name: from.Name, Kind: from.Kind, Ident: from.Ident, Doc: from.Doc, check: new(from.IsCheck()), isOpen: true}
	_, values := astpart.Assignment(from.Node)
	at, c := slices.Index(values, from.Value), d.copier(from.File)
	if moves {
		c.movable = d.next
	}
	d.Node = c.node(from.Node)
	d.Func, _ = d.Node.(*ast.FuncDecl)
	if _, values = astpart.Assignment(d.Node); at >= 0 {
		d.Value = values[at]
	} else if from.Value == from.Node { // a part of a value
		d.Value = d.Node.(ast.Expr)
	}
}

// Copy returns a copy of a node of d. The locals that it declares are new ones.
func (d *Draft) Copy(n ast.Node) ast.Node { return d.copier(d.File).node(n) }

// CopyValue returns a copy of the value that a statement gives to a local.
func (d *Draft) CopyValue(value ast.Expr, definition ast.Stmt) ast.Expr {
	value = d.Copy(value).(ast.Expr)
	if from, def := d.origins[value], d.origins[definition]; !def.made && def.call == nil {
		from.definition = &def
		d.origins[value] = from
	}
	return value
}

// Adopt returns a copy of a helper, to take the place of a statement that calls it.
// If quote is set, the places of its nodes show its text after the statement's.
func (d *Draft) Adopt(helper *Decl, call ast.Stmt, quote bool) ast.Node {
	c := d.copier(helper.File)
	c.call, c.quote = new(d.origins[call]), quote
	if c.call.call != nil {
		c.call = c.call.call
	}
	return c.node(helper.Node)
}

// AdoptValue returns a copy of the value of a variable of the package.
func (d *Draft) AdoptValue(global *Decl) ast.Expr {
	value := d.copier(global.File).node(global.Value)
	d.origins[value] = origin{file: global.File, node: global.Value, definition: &origin{file: global.File, node: global.Node}}
	return value.(ast.Expr)
}

// Respell notes that n is another spelling of a node of d.
func (d *Draft) Respell(n, from ast.Node) { d.origins[n] = d.origins[from] }

// Made notes that a rewrite made n, to stand for a node of d.
func (d *Draft) Made(n, from ast.Node) {
	o := d.origins[from]
	o.made = true
	d.origins[n] = o
}

// IsMade reports whether a rewrite made n, or the node that n is a copy of.
func (f *File) IsMade(n ast.Node) bool { return f.origins[n].made }

// NewLocal returns a local variable that no syntax declares yet.
func (d *Draft) NewLocal(name string, t types.Type) types.Object {
	if t == nil {
		t = types.Typ[types.Invalid]
	}
	return scoped(types.NewVar(d.advance(1), d.unit.Types, name, t))
}

// scoped gives a new object the parent by which it is known for a local.
func scoped(local types.Object) types.Object {
	types.NewScope(nil, token.NoPos, token.NoPos, "").Insert(local)
	return local
}

func (d *Draft) advance(size int) token.Pos {
	d.next += token.Pos(size)
	return d.next - token.Pos(size)
}

// draftPlace returns the text that a node of a draft stands for.
func (f *File) draftPlace(n ast.Node) signal.Place {
	from, ok := f.origins[n]
	if !ok {
		return signal.Place{File: f.Name, Line: 1}
	}
	place := from.file.Place(from.node)
	if from.call != nil {
		quoted := place.Text
		place = from.call.file.Place(from.call.node)
		if from.quote {
			place.Text += "\n" + quoted
		}
	}
	for inner := range ast.Preorder(n) {
		if def := f.origins[inner].definition; def != nil && !strings.Contains(place.Text, def.file.Text(def.node)) {
			place.Text = def.file.Text(def.node) + "\n" + place.Text
		}
	}
	return place
}

// A copier copies nodes of one file into a draft.
type copier struct {
	*Draft
	from   *File
	locals map[types.Object]types.Object
	call   *origin
	quote  bool
	// A node before this position is moved, which is much quicker. One that a rewrite has put
	// in two places is past it by the second, and is copied.
	movable token.Pos
}

func (d *Draft) copier(from *File) *copier {
	return &copier{Draft: d, from: from, locals: make(map[types.Object]types.Object)}
}

func (c *copier) node(n ast.Node) ast.Node {
	from := reflect.ValueOf(n).Elem()
	to, moves := from, c.movable.IsValid() && n.Pos() < c.movable
	if !moves {
		to = reflect.New(from.Type()).Elem()
	}
	for i := range from.NumField() {
		c.field(to.Field(i), from.Field(i))
	}
	copied := to.Addr().Interface().(ast.Node)
	if !moves {
		c.annotate(copied, n)
	}
	if id, ok := n.(*ast.Ident); ok {
		c.resolve(copied.(*ast.Ident), id)
	}
	return copied
}

func (c *copier) field(to, from reflect.Value) {
	const longestToken = len("fallthrough")
	switch {
	case from.IsZero(), from.Type() == reflect.TypeFor[*ast.CommentGroup]():
	case from.Type() == reflect.TypeFor[token.Pos]():
		to.SetInt(int64(c.advance(longestToken + 1)))
	case from.Kind() == reflect.String:
		c.advance(from.Len())
		to.Set(from)
	case from.Kind() == reflect.Slice:
		items := reflect.MakeSlice(from.Type(), from.Len(), from.Len())
		for i := range from.Len() {
			c.field(items.Index(i), from.Index(i))
		}
		to.Set(items)
	case from.Kind() == reflect.Interface, from.Kind() == reflect.Pointer: // nothing is parsed with objects or scopes
		to.Set(reflect.ValueOf(c.node(from.Interface().(ast.Node))))
	default:
		to.Set(from)
	}
}

// annotate gives a copy the origin and the type of its original.
func (c *copier) annotate(copied, n ast.Node) {
	from, ok := c.from.origins[n]
	if !ok {
		from = origin{file: c.from, node: n, call: c.call, quote: c.quote}
	}
	c.origins[copied] = from

	if e, ok := n.(ast.Expr); ok {
		if tv, ok := c.from.Info.Types[e]; ok {
			if tv.Value != nil { // the argument of a library that is absent has not been given a type
				tv.Type = types.Default(tv.Type)
			}
			c.Info.Types[copied.(ast.Expr)] = tv
		}
	}
	if selector, ok := n.(*ast.SelectorExpr); ok && c.from.Info.Selections[selector] != nil {
		c.Info.Selections[copied.(*ast.SelectorExpr)] = c.from.Info.Selections[selector]
	}
}

// resolve gives the copy of an identifier its object.
func (c *copier) resolve(copied, id *ast.Ident) {
	used := c.from.Info.Uses[id]
	if obj, ok := c.from.Info.Defs[id]; ok {
		c.Info.Defs[copied] = c.redeclare(id, copied, obj)
	}
	if local := c.locals[used]; local != nil {
		c.Info.Uses[copied] = local
	} else if used != nil && copied != id {
		c.Info.Uses[copied] = used
	}
}

// redeclare returns the object that the copy of a declaring identifier declares.
func (c *copier) redeclare(id, copied *ast.Ident, obj types.Object) types.Object {
	if c.from.Local(id) == nil {
		return obj
	}
	switch obj := obj.(type) {
	case *types.Var:
		c.locals[obj] = scoped(types.NewVar(copied.Pos(), obj.Pkg(), obj.Name(), obj.Type()))
	case *types.Const:
		c.locals[obj] = scoped(types.NewConst(copied.Pos(), obj.Pkg(), obj.Name(), obj.Type(), obj.Val()))
	default:
		return obj
	}
	return c.locals[obj]
}
