package purity

import (
	"cmp"
	"go/ast"
	"go/types"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"golang.org/x/tools/go/types/typeutil"
)

// A Source gives the typed syntax of a workspace's functions, and checks a package
// only when one is asked for.
type Source struct {
	ws        *workspace.Workspace
	checker   *workspace.Checker
	functions map[string]Function // by name; see [decl.Decl]
	indexed   map[string]bool     // import paths
}

// A Function is a declaration with the unit that gives it types.
type Function struct {
	*ast.FuncDecl
	*workspace.Checked
}

// NewSource returns the source of ws.
func NewSource(ws *workspace.Workspace, checker *workspace.Checker) *Source {
	return &Source{ws, checker, make(map[string]Function), make(map[string]bool)}
}

// Function returns a function or method of the workspace that has a body.
func (s *Source) Function(pkg *workspace.Package, name string) (Function, bool) {
	if pkg != nil && !s.indexed[pkg.Path] {
		s.indexed[pkg.Path] = true
		for _, u := range s.ws.Units(pkg) {
			checked := s.checker.Check(u)
			for i := range checked.Files {
				for d := range decl.In(checked, i) {
					if fn, ok := d.Node.(*ast.FuncDecl); ok && fn.Body != nil {
						s.functions[d.Name] = Function{fn, checked}
					}
				}
			}
		}
	}
	fn, ok := s.functions[name]
	return fn, ok
}

// Code returns a declaration of checked, ready for [Writes]. If override is not nil,
// it is the [Code.Override] there and in all that is called.
func (s *Source) Code(checked *workspace.Checked, n ast.Node, override func(*types.Info, ast.Node) (writes, settled bool)) *Code {
	code := &Code{Node: n, Info: checked.Info, Callee: func(call *ast.CallExpr) *Code {
		callee := typeutil.StaticCallee(checked.Info, call)
		if callee == nil || callee.Pkg() == nil {
			return nil
		}
		importPath := callee.Pkg().Path()
		pkg := cmp.Or(s.ws.Package(importPath), s.ws.Package(strings.TrimSuffix(importPath, "_test")))
		if fn, ok := s.Function(pkg, decl.Name(callee.Origin())); ok {
			return s.Code(fn.Checked, fn.FuncDecl, override)
		}
		return nil
	}}
	if override != nil {
		code.Override = func(n ast.Node) (bool, bool) { return override(checked.Info, n) }
	}
	return code
}
