package decl

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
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
	Build      string
	Start, End int // its offsets, with its comments
	Test       bool
	API        bool
	Interface  bool
	Of         string // the type of a constant, if it is a named one

	Shape uint64 // its type or signature
	Value uint64 // its value or initialiser
	Body  uint64 // its statements, and the comments that tools obey
	Tags  uint64 // its struct tags; zero if it has none
	Note  uint64 // the comment after a constant, which stringer may read
	// Exact covers the whole syntax, and tells a named constant from its
	// value, as the other hashes do not.
	Exact uint64
}

// Prints returns the fingerprints of the named file's declarations, in order,
// and last that of the file itself. It is nil if c lacks the file. Functions for
// which skip, if it is not nil, returns true are left out.
func Prints(c *workspace.Checked, name string, skip func(name string) bool) []Print {
	i := slices.IndexFunc(c.Unit.Files, func(f *workspace.File) bool { return f.Name == name })
	if i < 0 {
		return nil
	}
	p := &printer{c: c, file: c.Files[i], src: c.Unit.Files[i], api: APIOf(c)}
	p.root = inspector.New(c.Files[i : i+1]).Root()
	p.cursors = make(map[ast.Node]inspector.Cursor)
	p.root.Inspect([]ast.Node{(*ast.FuncDecl)(nil), (*ast.ValueSpec)(nil), (*ast.TypeSpec)(nil)}, func(cur inspector.Cursor) bool {
		p.cursors[cur.Node()] = cur
		return false
	})
	p.obeyed = obeyedComments(p.file)
	var prints []Print
	for d := range In(c, i) {
		if d.Kind == Func && skip != nil && skip(d.Name) {
			p.directives(d, p.cursors[d.Node]) // they are not the file's
		} else {
			prints = append(prints, p.declaration(d))
		}
	}
	return append(prints, p.rest())
}

type printer struct {
	c       *workspace.Checked
	file    *ast.File
	src     *workspace.File
	api     API
	root    inspector.Cursor
	cursors map[ast.Node]inspector.Cursor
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
	_, out.Start = p.c.Locate(d.Pos)
	_, out.End = p.c.Locate(d.End)
	out.API = p.api.Has(d)

	cur := p.cursors[d.Node]
	exact, loose := NewCanon(p.c), NewCanon(p.c)
	loose.fold = true
	syntax, directives := loose.Form(cur), p.directives(d, cur)
	out.Exact, out.Body = hash(exact.Form(cur), directives), hash(directives)
	if len(exact.tags) > 0 {
		slices.Sort(exact.tags)
		out.Tags = hash(slices.Compact(exact.tags)...)
	}
	if d.Object == nil {
		out.Shape = out.Exact
		return out
	}
	typ := loose.TypeForm(d.Object.Type())
	switch node := d.Node.(type) {
	case *ast.FuncDecl:
		if recv := d.Object.(*types.Func).Signature().Recv(); recv != nil {
			typ += loose.TypeForm(recv.Type())
		}
		out.Shape, out.Body = hash(typ), hash(syntax, directives)
		if node.Recv == nil && node.Name.Name == "init" {
			p.ordered = append(p.ordered, strconv.Itoa(len(p.ordered)))
			out.Body = hash(syntax, directives, strconv.Itoa(len(p.ordered)))
			out.Exact ^= out.Body
		}
	case *ast.TypeSpec:
		out.Shape, out.Interface = hash(syntax), types.IsInterface(d.Object.Type())
	case *ast.ValueSpec:
		out.Shape = hash(typ)
		p.value(&out, d, cur, loose, directives)
	}
	return out
}

func (p *printer) value(out *Print, d Decl, cur inspector.Cursor, loose *Canon, directives string) {
	spec := d.Node.(*ast.ValueSpec)
	var values []string
	// With a value each, the names of one line are apart.
	at := slices.IndexFunc(spec.Names, func(id *ast.Ident) bool { return id.Pos() == d.Object.Pos() })
	for i := range spec.Values {
		if i == at || len(spec.Values) != len(spec.Names) {
			values = append(values, loose.Form(cur.ChildAt(edge.ValueSpec_Values, i)))
		}
	}
	if k, ok := d.Object.(*types.Const); ok {
		if !slices.ContainsFunc(spec.Values, func(e ast.Expr) bool { return !loose.foldable(e) }) {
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
	for range cur.Preorder((*ast.CallExpr)(nil)) {
		p.ordered = append(p.ordered, d.Name)
		break
	}
}

// directives returns the comments in d that tools obey, each with the place of
// the code that it applies to.
func (p *printer) directives(d Decl, cur inspector.Cursor) string {
	var out strings.Builder
	lineOf := func(pos token.Pos) int { return p.c.Fset.PositionFor(pos, false).Line }
	for _, comment := range p.obeyed {
		if comment.Pos() < d.Pos || comment.Pos() >= d.End && lineOf(comment.Pos()) != lineOf(d.End) {
			continue
		}
		before := 0
		for n := range cur.Preorder() {
			switch n.Node().(type) {
			case ast.Stmt, *ast.Field:
				if n.Node().Pos() < comment.Pos() {
					before++
				}
			}
		}
		out.WriteString(strconv.Itoa(before) + strings.TrimSpace(comment.Text) + "\n")
		if p.claimed == nil {
			p.claimed = make(map[*ast.Comment]bool)
		}
		p.claimed[comment] = true
	}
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
	for cur := range p.root.Preorder((*ast.ImportSpec)(nil)) {
		if spec := cur.Node().(*ast.ImportSpec); spec.Path.Value == `"C"` {
			if preamble := cmp.Or(spec.Doc, cur.Parent().Node().(*ast.GenDecl).Doc); preamble != nil {
				for _, comment := range preamble.List {
					parts = append(parts, comment.Text)
				}
			}
		}
	}
	for _, comment := range p.obeyed {
		if !p.claimed[comment] {
			parts = append(parts, strings.TrimSpace(comment.Text))
		}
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

var (
	// obeyed matches the comments that a compiler, generator or linter acts on.
	obeyed = regexp.MustCompile(`^(//|/\*)(line |export |extern |sys(nb)?\s|[a-z0-9]+:[a-z0-9]|\s*\+[a-z]|` +
		`\s*(?i:nolint|lint:|noinspection|nosonar|nosemgrep|revive:|coverage[:-]))|#nosec|//\s*nolint`)
	exampleOutput = regexp.MustCompile(`(?i)^(//|/\*)\s*(unordered )?output:`)
)

func obeyedComments(file *ast.File) (comments []*ast.Comment) {
	for _, group := range file.Comments {
		output := false
		for _, comment := range group.List {
			if output = output || exampleOutput.MatchString(comment.Text); output || obeyed.MatchString(comment.Text) {
				comments = append(comments, comment)
			}
		}
	}
	return comments
}
