package startup

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A trait is what a package does on start, going by its own syntax.
type trait struct {
	Works bool // it runs code
	Acts  bool // and code that never uses the package may see what that does
	Main  bool
}

// traits finds the traits of packages on demand, since few are ever asked for.
type traits struct {
	cache *cache.Cache
	known cache.Table[workspace.Imported, trait]
}

// registrars are the standard packages that act. Most others have an init too, for
// their own tables.
var registrars = strings.Fields(`crypto/md5 crypto/sha1 crypto/sha256 crypto/sha3 crypto/sha512 crypto/tls/fipsonly
	expvar image/gif image/jpeg image/png net/http/pprof time/tzdata`)

func (t *traits) of(pkg workspace.Imported) trait {
	return t.known.Get(pkg, func() trait {
		found, _ := cache.Memo(t.cache, cache.NewHash("startup").Keys(pkg.Key()).Key(), func() (trait, error) { return read(pkg.Parse()), nil })
		if pkg.Standard() {
			found.Acts = slices.Contains(registrars, pkg.Path())
		}
		return found
	})
}

func read(files []*ast.File) (t trait) {
	callable := make(map[string]bool) // the other names that can be called are types and builtins
	for _, file := range files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil {
				callable[fn.Name.Name] = true
			}
		}
		for _, spec := range variables(file) {
			for _, name := range spec.Names {
				callable[name.Name] = true
			}
		}
	}
	t.Acts = callable["init"]
	for _, file := range files {
		t.Main = file.Name.Name == "main"
		for _, spec := range variables(file) {
			ast.Inspect(spec, func(n ast.Node) bool {
				switch n := n.(type) {
				case *ast.CallExpr:
					id, bare := ast.Unparen(astpart.Uninstantiated(n.Fun)).(*ast.Ident)
					t.Works = t.Works || bare && (id.Name == "make" || callable[id.Name])
					t.Acts = t.Acts || bare && callable[id.Name] || !bare && !onlyBuilds(file, n.Fun)
				case *ast.CompositeLit:
					t.Works = t.Works || astutil.Is[*ast.MapType](n.Type)
				}
				return !astutil.Is[*ast.FuncLit](n)
			})
		}
	}
	t.Works = t.Works || t.Acts
	return t
}

func variables(file *ast.File) (specs []*ast.ValueSpec) {
	for _, decl := range file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.VAR {
			for _, spec := range decl.Specs {
				specs = append(specs, spec.(*ast.ValueSpec))
			}
		}
	}
	return specs
}

// builders are the packages whose functions make the usual values of variables.
var builders = strings.Fields("bytes errors fmt math math/big reflect regexp strings sync time unsafe")

// onlyBuilds reports whether a call of fun makes a value and registers it nowhere:
//
//	[]byte("x")
//	(*T)(nil)
//	errors.New("x")
//	reflect.TypeOf(x).Elem()
func onlyBuilds(file *ast.File, fun ast.Expr) bool {
	switch fun := ast.Unparen(astpart.Uninstantiated(fun)).(type) {
	case *ast.FuncLit, *ast.CallExpr:
		return false
	case *ast.SelectorExpr:
		if call, ok := fun.X.(*ast.CallExpr); ok {
			return astutil.Is[*ast.SelectorExpr](astpart.Uninstantiated(call.Fun)) && onlyBuilds(file, call.Fun)
		}
		return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
			imported, _ := strconv.Unquote(spec.Path.Value) // "" if it did not parse
			return spec.Name == nil && slices.Contains(builders, imported) && astpart.IsIdent(fun.X, path.Base(imported))
		})
	}
	return true
}
