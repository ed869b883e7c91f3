package fact

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/astutil"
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
	Names []string // its exported names that vary, sorted; a method is "T.M", and a field ".F"
}

func (*varying) AFact() {}

// Each importer decodes the fact, and gob's own encoding would be most of its work.
func (v *varying) MarshalBinary() ([]byte, error) { return []byte(strings.Join(v.Names, " ")), nil }

func (v *varying) UnmarshalBinary(data []byte) error {
	v.Names = strings.Fields(string(data))
	return nil
}

// A Variance tells what, in one package and those that it imports directly, may
// mean something else under another GOOS, GOARCH or tag. A constant that is
// marked //fixfloor:sync varies too: it has whatever value its source has.
//
// An analyzer sees one build. A fix that relies on a constant being zero, or on
// a type being an integer, is wrong if another build declares the name
// differently, and the result often compiles there all the same.
//
// Where a method takes a file, it asks about the builds that include that file:
// a file that is part of them all does not vary. With nil it asks about all
// builds. The methods are safe for concurrent use.
type Variance struct {
	pkg         *types.Package
	info        *types.Info
	conditions  map[*ast.File]condition // of the files that some build leaves out
	synced      []types.Object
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
		conditions:  make(map[*ast.File]condition),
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
		if c := conditionOf(pass.Fset, file); c != nil {
			v.conditions[file] = c
		}
		for n := range ast.Preorder(file) {
			v.define(n)
		}
	}

	var exported []string
	search := v.search(nil)
	for _, obj := range exports(pass) {
		if search.object(obj) {
			exported = append(exported, keyOf(obj))
		}
	}
	slices.Sort(exported)
	if split || len(v.conditions) > 0 || len(exported) > 0 {
		pass.ExportPackageFact(&varying{slices.Compact(exported)})
	} else {
		pass.ExportPackageFact(new(uniform))
	}
	return v, nil
}

// exports returns the names, methods and fields that importers can refer to,
// apart from those that are known not to vary.
func exports(pass *analysis.Pass) (list []types.Object) {
	portable := isPortable(pass)
	for _, obj := range pass.TypesInfo.Defs {
		if obj == nil || !obj.Exported() || keyOf(obj) == "" {
			continue
		}
		if !portable || astutil.Is[*types.Const](obj) || astutil.Is[*types.TypeName](obj) {
			list = append(list, obj)
		}
	}
	return list
}

// isPortable reports whether the package's functions and variables have the same
// types on every platform. The standard library promises that, but for syscall.
func isPortable(pass *analysis.Pass) bool {
	inModule := pass.Module != nil && pass.Module.Path != "" && pass.Module.Path != "std"
	return !inModule && astpart.IsStandard(pass.Pkg.Path()) && !strings.HasPrefix(pass.Pkg.Path()+"/", "syscall/")
}

// keyOf returns the name of obj in a [varying] fact, or "" if it is local. A
// field does not know its struct, so it shares its key with its namesakes.
func keyOf(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok {
		_, name := nameOf(fn)
		return name
	}
	if v, ok := obj.(*types.Var); ok && v.IsField() {
		return "." + v.Name()
	}
	if obj.Pkg().Scope().Lookup(obj.Name()) == obj {
		return obj.Name()
	}
	return ""
}
