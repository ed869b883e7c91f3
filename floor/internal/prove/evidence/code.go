package evidence

import (
	"cmp"
	"go/ast"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// code gives the typed syntax of a snapshot's functions, and checks a package
// only when one is asked for.
type code struct {
	ws        *workspace.Workspace
	checks    *program.Program // the same code, as the classifier reads it
	checker   *workspace.Checker
	functions map[string]function // by name; see [decl.Decl]
	indexed   map[string]bool     // import paths
}

// A function is a declaration with the unit that gives it types.
type function struct {
	*ast.FuncDecl
	*workspace.Checked
}

func newCode(snap *snapshot.Snapshot) *code {
	checker := new(workspace.Checker)
	return &code{snap.Workspace(), program.New(snap, checker), checker, make(map[string]function), make(map[string]bool)}
}

// function returns a function or method of the workspace that has a body.
func (c *code) function(pkg *workspace.Package, name string) (function, bool) {
	if pkg != nil && !c.indexed[pkg.Path] {
		c.indexed[pkg.Path] = true
		for _, u := range c.ws.Units(pkg) {
			checked := c.checker.Check(u)
			for i := range checked.Files {
				for d := range decl.In(checked, i) {
					if fn, ok := d.Node.(*ast.FuncDecl); ok && fn.Body != nil {
						c.functions[d.Name] = function{fn, checked}
					}
				}
			}
		}
	}
	fn, ok := c.functions[name]
	return fn, ok
}

// withCallees returns a declaration of checked, ready for [purity.Writes].
func (c *code) withCallees(checked *workspace.Checked, n ast.Node) *purity.Code {
	return &purity.Code{Node: n, Info: checked.Info, Callee: func(call *ast.CallExpr) *purity.Code {
		callee := typeutil.StaticCallee(checked.Info, call)
		if callee == nil || callee.Pkg() == nil {
			return nil
		}
		importPath := callee.Pkg().Path()
		pkg := cmp.Or(c.ws.Package(importPath), c.ws.Package(strings.TrimSuffix(importPath, "_test")))
		if fn, ok := c.function(pkg, decl.Name(callee.Origin())); ok {
			return c.withCallees(fn.Checked, fn.FuncDecl)
		}
		return nil
	}}
}

// canFail reports whether a test has a way to fail.
func (c *code) canFail(test *graph.Node) bool {
	file := c.checks.Package(path.Dir(test.File)).File(test.File)
	return file != nil && slices.ContainsFunc(file.Decls, func(d *program.Decl) bool {
		return d.Name == decl.Short(test.Name) && d.CanFail()
	})
}
