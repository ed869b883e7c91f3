package decl

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Print is the fingerprint of a declaration: hashes that change when, and as
// far as can be only when, the part of it that they stand for does.
type Print struct {
	Name string
	Kind Kind
	File string
	// Build says which builds have the declaration; others may have another
	// of the same name.
	Build     string
	Test      bool
	API       bool
	Interface bool
	Method    bool
	Of        string // the type of a constant, if it is a named one

	Text  uint64 // its source
	Shape uint64 // its type or signature
	Value uint64 // its value or initialiser
	Body  uint64 // its statements, and the comments that tools obey
	Tags  uint64 // its struct tags; zero if it has none
	Note  uint64 // the comment after a constant, which stringer may read
	// Wiring covers the functions and variables of the workspace that it names,
	// and those that it stores to.
	Wiring uint64
	// Exact covers the whole syntax in its exact form: see [canon.File.Exact].
	// The other hashes take any constant for its value.
	Exact uint64
}

// prints returns the fingerprints of the declarations of the i'th file of a unit,
// in order, and last that of the file itself.
func prints(c *workspace.Checked, i int) (all []Print) {
	p := &printer{c: c, file: c.Files[i], src: c.Unit.Files[i], api: APIOf(c), canon: canon.NewFile(c, c.Files[i])}
	p.obeyed = p.canon.Obeyed()
	p.claimed = make(map[*ast.Comment]bool)
	for d := range In(c, i) {
		all = append(all, p.declaration(d))
	}
	return append(all, p.rest())
}

type printer struct {
	c       *workspace.Checked
	file    *ast.File
	src     *workspace.File
	api     API
	canon   *canon.File
	obeyed  []*ast.Comment
	claimed map[*ast.Comment]bool // those inside a declaration
	ordered []string              // what runs at start-up, in order
}

func hash(parts ...string) uint64 { return cache.NewHash("").String(parts...).Key().Short() }

func (p *printer) start(name string, kind Kind) Print {
	return Print{Name: name, Kind: kind, File: p.src.Name, Test: p.src.Test, Build: p.src.Constraint() + " " + strconv.FormatBool(p.src.Test)}
}

func (p *printer) declaration(d Decl) Print {
	out := p.start(d.Name, d.Kind)
	_, start := p.c.Locate(d.Pos)
	_, end := p.c.Locate(d.End)
	out.Text = cache.Sum(p.src.Data[start:max(start, end)]).Short()
	out.API = p.api.Has(d)

	exact, loose := p.canon.Exact(), p.canon.Loose()
	syntax, directives := exact.Form(d.Node), p.directives(d)
	out.Exact, out.Body = hash(syntax, directives), hash(directives)
	if exact.Refused { // or else the loose form is the same
		syntax = p.canon.Loose().Form(d.Node)
	}
	if len(exact.Tags) > 0 {
		slices.Sort(exact.Tags)
		out.Tags = hash(slices.Compact(exact.Tags)...)
	}
	if d.Object == nil {
		out.Shape = out.Exact
		return out
	}
	if d.Kind == Func || d.Kind == Var {
		out.Wiring = wiring(p.c, d.Node)
	}
	switch node := d.Node.(type) {
	case *ast.FuncDecl:
		typ := loose.TypeForm(d.Object.Type(), node.Type)
		if recv := d.Object.(*types.Func).Signature().Recv(); recv != nil {
			typ += loose.TypeForm(recv.Type(), nil)
		}
		out.Shape, out.Body, out.Method = hash(typ), hash(syntax, directives), node.Recv != nil
		if node.Recv == nil && node.Name.Name == "init" {
			p.ordered = append(p.ordered, strconv.Itoa(len(p.ordered)))
			out.Body = hash(syntax, directives, strconv.Itoa(len(p.ordered)))
			out.Exact ^= out.Body
		}
	case *ast.TypeSpec:
		out.Shape, out.Interface = hash(syntax), types.IsInterface(d.Object.Type())
	case *ast.ValueSpec:
		out.Shape = hash(loose.TypeForm(d.Object.Type(), node.Type))
		p.value(&out, d, loose, directives)
	}
	return out
}

func (p *printer) value(out *Print, d Decl, loose *canon.Printer, directives string) {
	spec := d.Node.(*ast.ValueSpec)
	exprs := spec.Values
	if d.Kind == Const {
		exprs = Repeated(p.file, spec).Values
	}
	var values []string
	// With a value each, the names of one line are apart.
	at := slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Pos() == d.Object.Pos() })
	for i, e := range exprs {
		if i == at || len(exprs) != len(spec.Names) {
			values = append(values, loose.Form(e))
		}
	}
	if k, ok := d.Object.(*types.Const); ok {
		if !slices.ContainsFunc(exprs, func(e ast.Expr) bool { return !loose.Folds(e) }) {
			values = nil
		}
		out.Value = hash(append(values, k.Val().ExactString())...)
		out.Exact ^= out.Value ^ out.Shape // iota changes them unseen
		out.Note = hash(spec.Comment.Text())
		if named := Named(k.Type()); named != nil {
			out.Of = Name(named.Obj())
		}
		return
	}
	if len(spec.Values) != len(spec.Names) {
		values = append(values, strconv.Itoa(at))
	}
	if strings.Contains(directives, "//go:embed") {
		values = append(values, directives)
	}
	out.Value = hash(values...)
	if astutil.Contains[*ast.CallExpr](spec) {
		p.ordered = append(p.ordered, d.Name)
	}
}

// directives claims the comments in d that tools obey, and returns their text,
// each with the place of the code that it applies to.
func (p *printer) directives(d Decl) string {
	var out strings.Builder
	lineOf := func(pos token.Pos) int { return p.c.Fset.PositionFor(pos, false).Line }
	for _, comment := range p.obeyed {
		if d.Pos <= comment.Pos() && (comment.Pos() < d.End || lineOf(comment.Pos()) == lineOf(d.End)) {
			p.claimed[comment] = true
			out.WriteString(p.canon.Anchor(comment, d.Node, p.src.Data) + strings.TrimSpace(comment.Text) + "\n")
		}
	}
	fn, _ := d.Node.(*ast.FuncDecl)
	out.WriteString(canon.Output(p.file, fn).Text())
	return out.String()
}

// rest fingerprints what the file holds outside its declarations. It is zero
// for most files, so that moving a declaration between them changes nothing.
func (p *printer) rest() Print {
	var parts []string
	for _, spec := range p.file.Imports {
		if spec.Name != nil && spec.Name.Name == "_" {
			parts = append(parts, spec.Path.Value)
		}
	}
	slices.Sort(parts) // packages start in the order of their paths, not of their imports
	parts = append(parts, cgoPreamble(p.file)...)
	for _, comment := range p.obeyed {
		if !p.claimed[comment] {
			parts = append(parts, strings.TrimSpace(comment.Text), p.following(comment))
		}
	}
	if slices.ContainsFunc(p.c.Errors, func(e workspace.Error) bool { return e.Syntax && e.File == p.src.Name }) {
		parts = append(parts, string(p.src.Data)) // the tree lacks some of it
	}
	if p.src.Generated {
		parts = append(parts, "generated")
	}
	if len(p.ordered) > 1 {
		parts = append(parts, p.ordered...)
	}
	out := p.start(p.c.Types.Path(), File)
	out.Shape = hash(p.file.Name.Name)
	if len(parts) > 0 {
		out.Body = hash(parts...)
	}
	out.Exact = out.Body
	return out
}

// following names the code that comes after a comment between declarations.
func (p *printer) following(comment *ast.Comment) string {
	if comment.Pos() < p.file.Package {
		return "package"
	}
	for d := range In(p.c, slices.Index(p.c.Files, p.file)) {
		if comment.Pos() < d.Pos {
			return d.Name
		}
	}
	return ""
}

// cgoPreamble returns the comments above import "C".
func cgoPreamble(file *ast.File) (lines []string) {
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.IMPORT {
			break
		}
		for _, spec := range decl.Specs {
			spec := spec.(*ast.ImportSpec)
			if doc := cmp.Or(spec.Doc, decl.Doc); spec.Path.Value == `"C"` && doc != nil {
				for _, comment := range doc.List {
					lines = append(lines, comment.Text)
				}
			}
		}
	}
	return lines
}
