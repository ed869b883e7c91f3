package analyze

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/gob"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/objectpath"

	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// Facts is the [workspace.Annotator] that computes analysis facts for every
// package that is imported.
type Facts struct {
	analyzers []*analysis.Analyzer // those that have facts, by name
}

// NewFacts returns the annotator for analyzers and all that they require. It
// always includes [fact.Builds], which [Variance] draws on.
func NewFacts(analyzers []*analysis.Analyzer) *Facts {
	f := new(Facts)
	seen := make(map[*analysis.Analyzer]bool)
	var visit func([]*analysis.Analyzer)
	visit = func(analyzers []*analysis.Analyzer) {
		for _, a := range analyzers {
			if !seen[a] {
				seen[a] = true
				visit(a.Requires)
				if len(a.FactTypes) > 0 {
					f.analyzers = append(f.analyzers, a)
				}
			}
		}
	}
	visit(analyzers)
	visit([]*analysis.Analyzer{fact.Builds})
	slices.SortStableFunc(f.analyzers, func(a, b *analysis.Analyzer) int { return cmp.Compare(a.Name, b.Name) })
	return f
}

// Variance returns what varies by build in c.
func Variance(c *workspace.Checked) *fact.Variance {
	pass := newRunner(c).newPass(fact.Builds)
	pass.Files = c.Typed()
	result, _ := fact.Builds.Run(pass) // it has no errors
	return result.(*fact.Variance)
}

// bodyFilters says, for the analyzers whose facts are understood, which
// function bodies can give rise to one. Checking the rest would double the cost
// of a cold run. Any other analyzer with facts gets all bodies.
var bodyFilters = map[string]func(*ast.FuncDecl) bool{
	"buildvary": func(*ast.FuncDecl) bool { return false },
	"inline": func(fn *ast.FuncDecl) bool {
		return fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:fix") })
	},
	"newexpr": func(fn *ast.FuncDecl) bool { // return &x
		if len(fn.Body.List) != 1 {
			return false
		}
		ret, ok := fn.Body.List[0].(*ast.ReturnStmt)
		if !ok || len(ret.Results) != 1 {
			return false
		}
		addr, ok := ret.Results[0].(*ast.UnaryExpr)
		if !ok || addr.Op != token.AND {
			return false
		}
		_, ok = addr.X.(*ast.Ident)
		return ok
	},
	"printf": func(fn *ast.FuncDecl) bool { // a wrapper is variadic
		params := fn.Type.Params.List
		if len(params) == 0 {
			return false
		}
		_, ok := params[len(params)-1].Type.(*ast.Ellipsis)
		return ok
	},
}

// ID implements [workspace.Annotator].
func (f *Facts) ID() string {
	var id strings.Builder
	for _, a := range f.analyzers {
		id.WriteString(a.Name + " ")
	}
	return id.String()
}

// NeedsAll implements [workspace.Annotator].
func (f *Facts) NeedsAll() bool {
	return slices.ContainsFunc(f.analyzers, func(a *analysis.Analyzer) bool { return bodyFilters[a.Name] == nil })
}

// NeedsBody implements [workspace.Annotator].
func (f *Facts) NeedsBody(fn *ast.FuncDecl) bool {
	return fn.Body != nil && slices.ContainsFunc(f.analyzers, func(a *analysis.Analyzer) bool { return bodyFilters[a.Name](fn) })
}

// Annotate implements [workspace.Annotator]. An analyzer that fails on a
// dependency leaves the facts that it had found by then.
func (f *Facts) Annotate(c *workspace.Checked) []workspace.Note {
	r := newRunner(c)
	for _, a := range f.analyzers {
		r.run(a)
	}
	var (
		notes []workspace.Note
		paths objectpath.Encoder
	)
	for key, fact := range r.facts.own {
		note := workspace.Note{Kind: factKind(key.typ)}
		var err error
		if key.obj != nil {
			if note.Object, err = paths.For(key.obj); err != nil {
				continue // no importer can refer to the object
			}
		}
		if note.Data, err = encode(fact); err == nil {
			notes = append(notes, note)
		}
	}
	slices.SortFunc(notes, func(a, b workspace.Note) int {
		return cmp.Or(cmp.Compare(a.Object, b.Object), cmp.Compare(a.Kind, b.Kind))
	})
	return notes
}

// encode uses gob, as other drivers do, unless the fact is empty or encodes itself.
func encode(fact analysis.Fact) ([]byte, error) {
	if fact, ok := fact.(selfEncoding); ok {
		return fact.MarshalBinary()
	}
	if reflect.TypeOf(fact).Elem().Size() == 0 {
		return nil, nil
	}
	var buf bytes.Buffer
	err := gob.NewEncoder(&buf).Encode(fact)
	return buf.Bytes(), err
}

func decode(data []byte, fact analysis.Fact) error {
	if fact, ok := fact.(selfEncoding); ok {
		return fact.UnmarshalBinary(data)
	}
	if len(data) == 0 {
		return nil
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(fact)
}

type selfEncoding interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// A factSet holds the facts that passes export about one package, and decodes
// those of the others on demand.
type factSet struct {
	c   *workspace.Checked
	own map[factKey]analysis.Fact
}

type factKey struct {
	obj types.Object // nil for the package
	typ reflect.Type
}

func newFactSet(c *workspace.Checked) *factSet {
	return &factSet{c: c, own: make(map[factKey]analysis.Fact)}
}

func factKind(t reflect.Type) string { return t.Elem().PkgPath() + "." + t.Elem().Name() }

func (s *factSet) get(pkg *types.Package, obj types.Object, fact analysis.Fact) bool {
	typ := reflect.TypeOf(fact)
	if pkg == s.c.Types {
		own, ok := s.own[factKey{obj, typ}]
		if ok {
			reflect.ValueOf(fact).Elem().Set(reflect.ValueOf(own).Elem())
		}
		return ok
	}
	for _, note := range s.c.Notes(pkg, obj) {
		if note.Kind == factKind(typ) {
			reflect.ValueOf(fact).Elem().SetZero()
			return decode(note.Data, fact) == nil
		}
	}
	return false
}

// each calls f for every fact of a's types on objects, or else on packages.
func (s *factSet) each(a *analysis.Analyzer, objects bool, f func(*types.Package, types.Object, analysis.Fact)) {
	for _, prototype := range a.FactTypes {
		typ := reflect.TypeOf(prototype)
		for key, fact := range s.own {
			if key.typ == typ && (key.obj != nil) == objects {
				f(s.c.Types, key.obj, fact)
			}
		}
		for pkg, obj := range s.c.Annotated() {
			fact := reflect.New(typ.Elem()).Interface().(analysis.Fact)
			if (obj != nil) == objects && s.get(pkg, obj, fact) {
				f(pkg, obj, fact)
			}
		}
	}
}

func (s *factSet) attach(pass *analysis.Pass) {
	pass.ImportObjectFact = func(obj types.Object, fact analysis.Fact) bool { return s.get(obj.Pkg(), obj, fact) }
	pass.ImportPackageFact = func(pkg *types.Package, fact analysis.Fact) bool { return s.get(pkg, nil, fact) }
	pass.ExportPackageFact = func(fact analysis.Fact) { s.own[factKey{nil, reflect.TypeOf(fact)}] = fact }
	pass.ExportObjectFact = func(obj types.Object, fact analysis.Fact) {
		if obj.Pkg() != s.c.Types {
			panic(fmt.Sprintf("a fact about %s, which is in another package", obj))
		}
		s.own[factKey{obj, reflect.TypeOf(fact)}] = fact
	}
	pass.AllObjectFacts = func() (all []analysis.ObjectFact) {
		s.each(pass.Analyzer, true, func(_ *types.Package, obj types.Object, fact analysis.Fact) {
			all = append(all, analysis.ObjectFact{Object: obj, Fact: fact})
		})
		return all
	}
	pass.AllPackageFacts = func() (all []analysis.PackageFact) {
		s.each(pass.Analyzer, false, func(pkg *types.Package, _ types.Object, fact analysis.Fact) {
			all = append(all, analysis.PackageFact{Package: pkg, Fact: fact})
		})
		return all
	}
}
