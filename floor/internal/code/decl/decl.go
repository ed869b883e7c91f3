// Package decl names a package's declarations, and tells what an edit did to
// each by comparing its type-checked syntax before and after.
package decl

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Kind is a kind of declaration.
type Kind uint8

// The kinds. File stands for what a file holds outside its declarations.
const (
	Func Kind = iota // or method
	Var
	Const
	Type
	File
)

// A Decl is a package-level declaration.
type Decl struct {
	// Name is the import path and the name, as in "m/store.DB.Flush". Test
	// variants and other builds have objects of their own, but the same names.
	Name   string
	Kind   Kind
	File   *workspace.File
	Object types.Object // nil if the declaration is too broken to have one
	Node   ast.Node     // an *ast.FuncDecl, *ast.ValueSpec or *ast.TypeSpec
	// Pos and End span the declaration with its comments.
	Pos, End token.Pos
}

// In yields the declarations of the i'th file of a unit, in order.
func In(c *workspace.Checked, i int) iter.Seq[Decl] {
	return func(yield func(Decl) bool) {
		emit := func(kind Kind, id *ast.Ident, node ast.Node, pos, end token.Pos) bool {
			d := Decl{Kind: kind, File: c.Unit.Files[i], Object: c.Info.Defs[id], Node: node, Pos: pos, End: end}
			if d.Name = Name(d.Object); d.Name == "" {
				d.Name = c.Types.Path() + "." + id.Name
			}
			return yield(d)
		}
		for _, decl := range c.Files[i].Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				pos, end := span(decl, decl.Doc, nil)
				if !emit(Func, decl.Name, decl, pos, end) {
					return
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					kind, names, pos, end := describeSpec(decl, spec)
					for _, id := range names {
						if !emit(kind, id, spec, pos, end) {
							return
						}
					}
				}
			}
		}
	}
}

func describeSpec(decl *ast.GenDecl, spec ast.Spec) (kind Kind, names []*ast.Ident, pos, end token.Pos) {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		kind, names = Type, []*ast.Ident{spec.Name}
		pos, end = span(spec, spec.Doc, spec.Comment)
	case *ast.ValueSpec:
		kind, names = Var, spec.Names
		if decl.Tok == token.CONST {
			kind = Const
		}
		pos, end = span(spec, spec.Doc, spec.Comment)
	}
	if !decl.Lparen.IsValid() {
		pos, _ = span(decl, decl.Doc, nil)
	}
	return kind, names, pos, end
}

// Repeated returns the spec that gives the constants of spec their values. That
// is spec itself, or if it has none, the last before it in its group that does.
func Repeated(file *ast.File, spec *ast.ValueSpec) *ast.ValueSpec {
	if len(spec.Values) > 0 {
		return spec
	}
	i := sort.Search(len(file.Decls), func(i int) bool { return file.Decls[i].End() >= spec.End() })
	specs := file.Decls[i].(*ast.GenDecl).Specs
	before := sort.Search(len(specs), func(i int) bool { return specs[i].Pos() >= spec.Pos() })
	for _, earlier := range slices.Backward(specs[:before]) {
		if earlier := earlier.(*ast.ValueSpec); len(earlier.Values) > 0 {
			return earlier
		}
	}
	return spec
}

func span(n ast.Node, doc, comment *ast.CommentGroup) (pos, end token.Pos) {
	pos, end = n.Pos(), n.End()
	if doc != nil {
		pos = doc.Pos()
	}
	if comment != nil {
		end = comment.End()
	}
	return pos, end
}

// Name returns the name of the declaration of a package-level object or a
// method, or "" for any other object.
func Name(obj types.Object) string {
	name := canon.DeclaredName(obj)
	if name == "" || name[0] == '.' {
		return ""
	}
	return obj.Pkg().Path() + "." + name
}

// Short returns a declaration's name without its import path: "DB.Flush".
func Short(name string) string {
	base := name[strings.LastIndexByte(name, '/')+1:]
	parts := strings.Split(base, ".")[1:]
	// The path's last element may have dots of its own, as in "yaml.v3".
	if len(parts) > 1 && len(parts[0]) > 1 && parts[0][0] == 'v' && strings.Trim(parts[0][1:], "0123456789") == "" {
		parts = parts[1:]
	}
	return strings.Join(parts[max(0, len(parts)-2):], ".")
}

// IsInit reports whether name is that of the init functions of a package.
func IsInit(name string) bool { return Short(name) == "init" }

// IsUnnamed reports whether name is one that no code can refer to, and that many
// declarations of a package may share.
func IsUnnamed(name string) bool {
	return strings.HasSuffix(name, ".init") && IsInit(name) || strings.HasSuffix(name, "._")
}

var testName = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)($|\P{Ll})`)

// IsTestName reports whether go test runs a test file's function of this name.
func IsTestName(name string) bool { return testName.MatchString(name) }

// Named returns the named type that t is or points to, or nil.
func Named(t types.Type) *types.Named {
	named, _ := canon.Deref(t).(*types.Named)
	return named
}

// Parts calls f for each named type whose values a value of type t shows to
// other packages and to reflection: t itself if it is named, or else its
// elements and its exported and embedded fields.
func Parts(t types.Type, f func(*types.Named)) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		f(t)
		for arg := range t.TypeArgs().Types() {
			Parts(arg, f)
		}
	case *types.Map:
		Parts(t.Key(), f)
		Parts(t.Elem(), f)
	case interface{ Elem() types.Type }:
		Parts(t.Elem(), f)
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				Parts(field.Type(), f)
			}
		}
	}
}

// FieldOwner returns the field that the first n steps of sel's path end in,
// and the struct type that declares it.
func FieldOwner(sel *types.Selection, n int) (owner types.Type, field *types.Var) {
	t := sel.Recv()
	for _, i := range sel.Index()[:n] {
		if p, ok := t.Underlying().(*types.Pointer); ok {
			t = p.Elem()
		}
		s, ok := t.Underlying().(*types.Struct)
		if !ok {
			return nil, nil
		}
		owner, field = t, s.Field(i)
		t = field.Type()
	}
	return owner, field
}
