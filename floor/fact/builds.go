package fact

import (
	"go/ast"
	"go/build"
	"go/token"
	"go/types"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// Builds is the analyzer whose result is a package's [*Variance].
//
// It runs on every dependency, so it needs no function body, requires no other
// analyzer, and exports one fact for a package.
var Builds = &analysis.Analyzer{
	Name:             "buildvary",
	Doc:              "find names that are declared in, or derived from, a file with build constraints",
	Run:              findVariance,
	RunDespiteErrors: true,
	FactTypes:        []analysis.Fact{new(uniform), new(varying)},
	ResultType:       reflect.TypeFor[*Variance](),
}

// uniform is the fact of a package that is the same in every build. It tells
// such a package from one that was not analysed.
type uniform struct{}

func (*uniform) AFact() {}

// varying is the fact of any other package.
type varying struct {
	Names []string // its exported names that vary, sorted
}

func (*varying) AFact() {}

// Each importer decodes the fact, and gob's own encoding would be most of its work.
func (v *varying) MarshalBinary() ([]byte, error) { return []byte(strings.Join(v.Names, " ")), nil }

func (v *varying) UnmarshalBinary(data []byte) error {
	v.Names = strings.Fields(string(data))
	return nil
}

// A Variance tells what, in one package and those that it imports directly, may
// mean something else under another GOOS, GOARCH or tag.
//
// An analyzer sees one build. A fix that relies on a constant being zero, or on
// a type being an integer, is wrong if another build declares the name
// differently, and the result often compiles there all the same.
//
// Where a method takes a file, it asks about the builds that include that file:
// what the file itself declares comes and goes with it. With nil it asks about
// all builds. The methods are safe for concurrent use.
type Variance struct {
	pkg         *types.Package
	info        *types.Info
	constrained []*ast.File
	definitions map[types.Object][]ast.Expr      // what decides each name's type or value
	imports     map[*types.Package]analysis.Fact // nil for one that was not analysed
}

// Object reports whether obj may have another type or, if it is a constant,
// another value. The constants and aliases of an import that was not analysed
// are taken to vary.
func (v *Variance) Object(obj types.Object, file *ast.File) bool {
	return v.search(file).object(obj)
}

// Expr returns the first part of e that may give it another type or, if it is
// constant, another value. It returns nil if there is none.
//
// It leaves out what cannot alter the kind of thing that e is: the members of
// struct, interface and function types, and the contents of literals.
func (v *Variance) Expr(e ast.Expr, file *ast.File) ast.Expr {
	return v.search(file).expr(e)
}

// Type returns the name of t, or of its elements' type, if that name varies.
// Otherwise it returns nil. It does not look at fields or methods.
func (v *Variance) Type(t types.Type, file *ast.File) *types.TypeName {
	return v.search(file).typ(t)
}

// Package reports whether the imported package pkg may differ in any way, such
// as by a method. One that is not imported directly is taken to.
func (v *Variance) Package(pkg *types.Package) bool {
	_, same := v.imports[pkg].(*uniform)
	return !same
}

func findVariance(pass *analysis.Pass) (any, error) {
	v := &Variance{
		pkg: pass.Pkg, info: pass.TypesInfo,
		definitions: make(map[types.Object][]ast.Expr),
		imports:     make(map[*types.Package]analysis.Fact),
	}
	for _, imported := range pass.Pkg.Imports() {
		v.imports[imported] = nil
		for _, fact := range []analysis.Fact{new(uniform), new(varying)} {
			if pass.ImportPackageFact(imported, fact) {
				v.imports[imported] = fact
			}
		}
	}

	split := slices.ContainsFunc(pass.IgnoredFiles, func(name string) bool { return strings.HasSuffix(name, ".go") })
	for _, file := range pass.Files {
		if isConstrained(pass.Fset, file) {
			v.constrained = append(v.constrained, file)
		}
		for n := range ast.Preorder(file) {
			v.define(n)
		}
	}

	var exported []string
	search := v.search(nil)
	for _, name := range pass.Pkg.Scope().Names() {
		if token.IsExported(name) && search.object(pass.Pkg.Scope().Lookup(name)) {
			exported = append(exported, name)
		}
	}
	if split || len(v.constrained) > 0 || len(exported) > 0 {
		pass.ExportPackageFact(&varying{exported})
	} else {
		pass.ExportPackageFact(new(uniform))
	}
	return v, nil
}

// isConstrained reports whether some build leaves file out, by its name or by a
// build line.
func isConstrained(fset *token.FileSet, file *ast.File) bool {
	if len(astpart.Header(file, astpart.IsConstraint)) > 0 {
		return true
	}
	name := filepath.Base(fset.PositionFor(file.Package, false).Filename)
	if !strings.Contains(name, "_") || !strings.HasSuffix(name, ".go") {
		return false
	}
	matches, err := nowhere.MatchFile("", name)
	return err != nil || !matches
}

// nowhere is a platform that no file name selects. It spares us a list of
// operating systems and architectures.
var nowhere = build.Context{
	GOOS: "none", GOARCH: "none", Compiler: "gc",
	OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil },
}
