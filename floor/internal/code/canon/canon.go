// Package canon writes syntax in a form that leaves out all that the compiler
// does not care about: comments, layout, parentheses, the names of locals and
// imports, the spelling of types and of literals.
//
// Two pieces of code with the same form mean the same in every build that has
// their file, so nothing that varies by build is folded or resolved. Where types
// are missing, the form falls back on the text.
package canon

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"strconv"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A File is one file of a type-checked unit.
type File struct {
	unit    *workspace.Checked
	syntax  *ast.File
	info    *types.Info
	anchors map[ast.Node][]token.Pos // see starts
	// original is set for a file of copies: see [File.Copy].
	original func(ast.Expr) (*File, ast.Expr)
}

// NewFile returns the file of c that has the given syntax.
func NewFile(c *workspace.Checked, syntax *ast.File) *File {
	return &File{c, syntax, c.Info, make(map[ast.Node][]token.Pos), nil}
}

// Copy returns a file like f for copies of syntax, whose types are in info. Given
// a copied expression, original returns the one that was written, and its file.
func (f *File) Copy(info *types.Info, original func(ast.Expr) (*File, ast.Expr)) *File {
	return &File{f.unit, f.syntax, info, f.anchors, original}
}

func (f *File) builds() *fact.Variance {
	type varianceKey struct{}
	return workspace.Derive(f.unit, varianceKey{}, func() *fact.Variance { return analyze.Variance(f.unit) })
}

// varies reports whether a constant expression has another value in another build.
func (f *File) varies(e ast.Expr) bool {
	if f.original != nil {
		f, e = f.original(e)
	}
	return e == nil || astutil.Contains[*ast.Ident](e) && f.builds().Expr(e, f.syntax) != nil
}

// Exact returns a printer for the strictest form. It gives 200 and http.StatusOK
// one form, but tells a constant of the workspace from its value: the two part
// as soon as someone edits the constant.
func (f *File) Exact() *Printer {
	return f.Printer(Hooks{Fold: func(k *types.Const) bool { return k.Pkg() != f.unit.Types && !f.unit.Own(k.Pkg()) }})
}

// Loose returns a printer that gives any constant the form of its value.
func (f *File) Loose() *Printer {
	return f.Printer(Hooks{Fold: func(*types.Const) bool { return true }})
}

// Hooks adapt a form to a purpose. All but Fold may be nil.
type Hooks struct {
	// Fold reports whether a named constant may be written as its value.
	Fold func(*types.Const) bool
	// KeepAlias reports whether an alias must be written by its own name.
	KeepAlias func(*types.TypeName) bool
	// Interchangeable chooses types that all get the same form.
	Interchangeable func(types.Type) bool
	// Name returns the word for a declaration of the package at path. A method's
	// name is "T.M", and a field's is ".f".
	Name func(path, name string) string
	// Visit is offered each node first, and reports whether it has written it.
	Visit func(ast.Node) bool
	// Elements chooses the elements of a literal to write, and their order.
	// Nested is true of a literal that is itself an element.
	Elements func(lit *ast.CompositeLit, nested bool) []Element
	// WalkMembers writes struct and interface types as syntax, so that Visit
	// sees them and their members keep their order.
	WalkMembers bool
	// NumberTypes treats local types like other locals, although reflection
	// shows their names.
	NumberTypes bool
}

// A Printer writes forms. It numbers locals in the order in which it meets them,
// over all calls.
type Printer struct {
	// Locals has the locals met so far. The x of "x := y.(type)" is nil.
	Locals []types.Object
	// Tags has the struct tags met so far, each with the name of its field.
	Tags []string
	// Refused is set once the Fold hook has said no.
	Refused bool

	*File
	hooks   Hooks
	numbers map[token.Pos]int // of locals, by the place that declares them
	buf     []byte
}

// Printer returns a printer for the syntax of f.
func (f *File) Printer(hooks Hooks) *Printer {
	return &Printer{File: f, hooks: hooks, numbers: make(map[token.Pos]int)}
}

// Form returns the form of n.
func (p *Printer) Form(n ast.Node) string {
	p.Node(n)
	return p.Flush()
}

// Flush returns what has been written since it was last called.
func (p *Printer) Flush() string {
	text := string(p.buf)
	p.buf = p.buf[:0]
	return text
}

// Word writes words as they are.
func (p *Printer) Word(words ...string) {
	for _, word := range words {
		p.buf = append(append(p.buf, word...), ' ')
	}
}

// Node writes n, which may be nil.
func (p *Printer) Node(n ast.Node) {
	if n == nil {
		p.Word("-")
		return
	}
	ast.Walk((*visitor)(p), n)
}

type visitor Printer

func (v *visitor) Visit(n ast.Node) ast.Visitor {
	p := (*Printer)(v)
	switch n := n.(type) {
	case nil:
		p.Word(")")
		return nil
	case *ast.CommentGroup, *ast.EmptyStmt:
		return nil
	case *ast.ParenExpr:
		p.Node(n.X)
		return nil
	}
	if p.hooks.Visit != nil && p.hooks.Visit(n) {
		return nil
	}
	if e, ok := n.(ast.Expr); ok {
		if tv := p.info.Types[e]; p.constant(e, tv) || p.typeExpr(e, tv) || p.expr(e) {
			return nil
		}
	}
	p.open(n)
	return v
}

// open writes what n says besides its children, and which children it has where
// their order does not tell: s[i:] is not s[:i].
func (p *Printer) open(n ast.Node) {
	p.Word(reflect.TypeOf(n).Elem().Name())
	switch n := n.(type) {
	case *ast.UnaryExpr:
		p.Word(n.Op.String())
	case *ast.BinaryExpr:
		p.Word(n.Op.String())
	case *ast.CallExpr:
		p.flags(n.Ellipsis.IsValid())
	case *ast.SliceExpr:
		p.flags(n.Low != nil, n.High != nil)
	case *ast.AssignStmt:
		p.Word(n.Tok.String(), strconv.Itoa(len(n.Lhs)))
	case *ast.IncDecStmt:
		p.Word(n.Tok.String())
	case *ast.BranchStmt:
		p.Word(n.Tok.String())
	case *ast.RangeStmt:
		p.Word(n.Tok.String())
	case *ast.ForStmt:
		p.flags(n.Init != nil, n.Post != nil)
	case *ast.CommClause:
		p.flags(n.Comm != nil)
	case *ast.GenDecl:
		p.Word(n.Tok.String())
	case *ast.ValueSpec:
		p.Word(strconv.Itoa(len(n.Names)))
		p.flags(n.Type != nil)
	case *ast.TypeSpec:
		p.flags(n.Assign.IsValid())
	case *ast.FuncType:
		p.flags(n.TypeParams != nil)
	case *ast.ChanType:
		p.Word(strconv.Itoa(int(n.Dir)))
	case *ast.StructType: // an embedded alias names its field
		if fields, ok := p.info.TypeOf(n).(*types.Struct); ok {
			for i := range fields.NumFields() {
				p.field(fields, i)
			}
		}
	}
	p.Word("(")
}

func (p *Printer) flags(flags ...bool) {
	for _, flag := range flags {
		p.Word(strconv.FormatBool(flag))
	}
}

// expr writes e, if it is one of the expressions that have several spellings.
func (p *Printer) expr(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.BasicLit: // a struct tag, or in code that was not checked
		p.Word(e.Kind.String(), constant.MakeFromLiteral(e.Value, e.Kind, 0).ExactString())
	case *ast.Ident:
		p.ident(e)
	case *ast.SelectorExpr:
		p.selector(e)
	case *ast.CompositeLit:
		p.literal(e, false)
	case *ast.FuncLit: // its type declares its parameters, so it is walked
		p.Word("func", "(")
		p.Node(e.Type.Params)
		if e.Type.Results != nil {
			p.Node(e.Type.Results)
		}
		p.Node(e.Body)
		p.Word(")")
	default:
		return false
	}
	return true
}

// constant writes e as its value, if it has one that may stand for it.
func (p *Printer) constant(e ast.Expr, tv types.TypeAndValue) bool {
	if tv.Value == nil || tv.Value.Kind() == constant.Unknown || !p.Folds(e) || astpart.UsesIota(e) {
		return false
	}
	p.Value(tv.Value, tv.Type)
	return true
}

// Value writes a constant with its type: 1 and int64(1) and 1.0 are not equal where any type will do.
func (p *Printer) Value(v constant.Value, t types.Type) {
	p.Word("const", v.ExactString())
	p.typ(t)
}

// Folds reports whether the constant expression e may stand as its value.
func (p *Printer) Folds(e ast.Expr) bool {
	if _, ok := e.(*ast.BasicLit); ok {
		return true
	}
	plain := true // it has only literals and Go's own names, which spares the analysis
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.Ident:
			obj := p.info.Uses[n]
			if obj == nil {
				return false
			}
			if k, ok := obj.(*types.Const); ok && k.Pkg() != nil && !p.hooks.Fold(k) {
				p.Refused = true
				return false
			}
			plain = plain && obj.Pkg() == nil
		case *ast.UnaryExpr:
			plain = plain && n.Op != token.XOR
		}
	}
	return plain || !p.varies(e)
}
