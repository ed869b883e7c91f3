// Package buildvary finds the package-level names whose meaning may differ
// from one build to another.
//
// An analyzer sees one build. A fix that relies on a constant being zero, or on
// a type being an integer, is wrong if another GOOS, GOARCH or tag declares the
// name differently, and the result often compiles there all the same.
package buildvary

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/token"
	"go/types"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Analyzer runs on every dependency, so it reads no function body, requires no
// other analyzer, and exports at most one fact for a package.
var Analyzer = &analysis.Analyzer{
	Name:             "buildvary",
	Doc:              "find names that are declared in, or derived from, a file with build constraints",
	Run:              run,
	RunDespiteErrors: true,
	FactTypes:        []analysis.Fact{new(varying)},
	ResultType:       reflect.TypeFor[*Result](),
}

// varying is the fact of a package that is not the same in every build.
type varying struct {
	Names []string // its exported names that vary, sorted
}

func (*varying) AFact() {}

func (v *varying) String() string { return "varying(" + strings.Join(v.Names, ", ") + ")" }

// A Result knows about one package and those that it imports directly.
type Result struct {
	pkg     *types.Package
	own     map[string]bool
	imports map[string]*varying // by path
}

// Varies reports whether obj is a package-level name that varies by build.
func (r *Result) Varies(obj types.Object) bool {
	if obj == nil || obj.Pkg() == nil || obj.Pkg().Scope().Lookup(obj.Name()) != obj {
		return false
	}
	if obj.Pkg() == r.pkg {
		return r.own[obj.Name()]
	}
	fact := r.imports[obj.Pkg().Path()]
	if fact == nil {
		return false
	}
	_, found := slices.BinarySearch(fact.Names, obj.Name())
	return found
}

// Uniform reports whether pkg is a direct import that all builds see alike.
func (r *Result) Uniform(pkg *types.Package) bool {
	fact, imported := r.imports[pkg.Path()]
	return imported && fact == nil
}

func run(pass *analysis.Pass) (any, error) {
	r := &Result{pkg: pass.Pkg, own: map[string]bool{}, imports: map[string]*varying{}}
	for _, imp := range pass.Pkg.Imports() {
		r.imports[imp.Path()] = nil
		if fact := new(varying); pass.ImportPackageFact(imp, fact) {
			r.imports[imp.Path()] = fact
		}
	}

	var found []string               // names known to vary
	derived := map[string][]string{} // from a name to those whose declarations mention it
	split := slices.ContainsFunc(pass.IgnoredFiles, func(name string) bool { return strings.HasSuffix(name, ".go") })
	for _, file := range pass.Files {
		constrained := Constrained(pass.Fset, file)
		split = split || constrained
		for _, decl := range file.Decls {
			Definitions(decl, func(name *ast.Ident, from []ast.Expr) {
				if constrained {
					found = append(found, name.Name)
					return
				}
				for _, e := range from {
					if Mentions(e, func(id *ast.Ident) bool {
						obj := pass.TypesInfo.Uses[id]
						if obj == nil || obj.Pkg() == pass.Pkg {
							derived[id.Name] = append(derived[id.Name], name.Name)
							return false
						}
						return r.Varies(obj)
					}) != nil {
						found = append(found, name.Name)
					}
				}
			})
		}
	}

	var exported []string
	for i := 0; i < len(found); i++ {
		if name := found[i]; !r.own[name] && name != "_" {
			r.own[name] = true
			found = append(found, derived[name]...)
			if token.IsExported(name) {
				exported = append(exported, name)
			}
		}
	}
	if split || len(exported) > 0 {
		slices.Sort(exported)
		pass.ExportPackageFact(&varying{exported})
	}
	return r, nil
}

// Constrained reports whether some build leaves file out, by its name or by a
// build line.
func Constrained(fset *token.FileSet, file *ast.File) bool {
	for _, group := range file.Comments {
		if group.Pos() > file.Package {
			break
		}
		for _, c := range group.List {
			if constraint.IsGoBuild(c.Text) || constraint.IsPlusBuild(c.Text) {
				return true
			}
		}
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
