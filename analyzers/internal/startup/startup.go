// Package startup finds the packages that do something merely by being imported.
//
// A fix that takes away the last use of a package takes away its import too, and
// the program may then start without a driver, a flag or a codec.
package startup

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// Analyzer runs on every dependency, so it reads no function body and requires
// no other analyzer.
var Analyzer = &analysis.Analyzer{
	Name:             "startup",
	Doc:              "find imports that have an effect when the program starts",
	Run:              run,
	RunDespiteErrors: true,
	FactTypes:        []analysis.Fact{new(acts)},
	ResultType:       reflect.TypeFor[Result](),
}

// acts is the fact of a package whose initialization, or that of one of its
// dependencies, may be seen by code that never uses it.
type acts struct{}

func (*acts) AFact() {}

func (*acts) String() string { return "acts" }

// A Result holds the paths of the direct imports that act on start.
type Result map[string]bool

func run(pass *analysis.Pass) (any, error) {
	r := Result{}
	if standard(pass) { // nearly all have an init, for their own tables
		return r, nil
	}
	for _, imp := range pass.Pkg.Imports() {
		if pass.ImportPackageFact(imp, new(acts)) {
			r[imp.Path()] = true
		}
	}
	if len(r) > 0 || slices.ContainsFunc(pass.Files, func(f *ast.File) bool { return fileActs(pass.TypesInfo, f) }) {
		pass.ExportPackageFact(new(acts))
	}
	return r, nil
}

func standard(pass *analysis.Pass) bool {
	first, _, _ := strings.Cut(pass.Pkg.Path(), "/")
	return !strings.Contains(first, ".") && (pass.Module == nil || pass.Module.Path == "" || pass.Module.Path == "std")
}

func fileActs(info *types.Info, file *ast.File) (found bool) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			found = found || n.Recv == nil && n.Name.Name == "init"
			return false
		case *ast.FuncLit:
			return false
		case *ast.GenDecl:
			return n.Tok == token.IMPORT || n.Tok == token.VAR
		case *ast.ImportSpec:
			found = found || n.Name != nil && n.Name.Name == "_" && n.Path.Value != `"embed"` && n.Path.Value != `"unsafe"`
		case *ast.CallExpr:
			found = found || !onlyBuilds(info, n)
		}
		return !found
	})
	return found
}

// builders are the packages whose functions make the usual values of variables.
var builders = strings.Fields("errors fmt math math/big reflect regexp strings sync time")

// onlyBuilds reports whether call makes a value and registers it nowhere.
func onlyBuilds(info *types.Info, call *ast.CallExpr) bool {
	if tv := info.Types[call.Fun]; tv.IsType() || tv.IsBuiltin() {
		return true
	}
	fn := typeutil.Callee(info, call)
	return fn != nil && fn.Pkg() != nil && slices.Contains(builders, fn.Pkg().Path())
}
