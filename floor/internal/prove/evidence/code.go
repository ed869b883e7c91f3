package evidence

import (
	"go/ast"
	"go/types"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// code gives the typed syntax of a snapshot's functions, and checks a package
// only when one is asked for.
type code struct {
	ws        *workspace.Workspace
	checked   map[string]*workspace.Checked // by unit path and build
	functions map[string]function           // by name; see [decl.Decl]
	indexed   map[string]bool               // import paths
}

// A function is a declaration with the unit that gives it types.
type function struct {
	*ast.FuncDecl
	*workspace.Checked
	test bool
}

func newCode(ws *workspace.Workspace) *code {
	return &code{ws, make(map[string]*workspace.Checked), make(map[string]function), make(map[string]bool)}
}

func (c *code) check(u *workspace.Unit) *workspace.Checked {
	key := u.Path + " " + u.Workspace.Build().String()
	if c.checked[key] == nil {
		c.checked[key] = u.Check()
	}
	return c.checked[key]
}

// function returns a function or method of the workspace that has a body.
func (c *code) function(pkg *workspace.Package, name string) (function, bool) {
	if pkg != nil && !c.indexed[pkg.Path] {
		c.indexed[pkg.Path] = true
		for _, u := range c.ws.Units(pkg) {
			checked := c.check(u)
			for i := range checked.Files {
				for d := range decl.In(checked, i) {
					if fn, ok := d.Node.(*ast.FuncDecl); ok && fn.Body != nil {
						c.functions[d.Name] = function{fn, checked, d.File.Test}
					}
				}
			}
		}
	}
	fn, ok := c.functions[name]
	return fn, ok
}

// packageOf returns the workspace's package that declares obj, or nil.
func (c *code) packageOf(obj types.Object) *workspace.Package {
	if obj.Pkg() == nil {
		return nil
	}
	if pkg := c.ws.Package(obj.Pkg().Path()); pkg != nil {
		return pkg
	}
	return c.ws.Package(strings.TrimSuffix(obj.Pkg().Path(), "_test"))
}

// declaration returns the source of fn, if the workspace has it.
func (c *code) declaration(fn *types.Func) (function, bool) {
	return c.function(c.packageOf(fn), decl.Name(fn.Origin()))
}
