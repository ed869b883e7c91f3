package evidence

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// canFail reports whether a test has a way to fail, other than a crash in the
// code that it runs.
func (j *Judge) canFail(test *graph.Node) bool {
	can, known := j.teeth[test.Name]
	if !known {
		fn, ok := j.code.function(j.Workspace.PackageOf(test.File), test.Name)
		can = ok && (comparesOutput(fn) || j.code.asserts(fn, make(map[*ast.FuncDecl]bool)))
		j.teeth[test.Name] = can
	}
	return can
}

var outputComment = regexp.MustCompile(`(?i)^\s*(unordered )?output:`)

// comparesOutput reports whether fn is an example that go test checks.
func comparesOutput(fn function) bool {
	name, _ := fn.Locate(fn.Pos())
	return strings.HasPrefix(fn.Name.Name, "Example") && slices.ContainsFunc(fn.Syntax(name).Comments, func(c *ast.CommentGroup) bool {
		return fn.Pos() < c.Pos() && c.Pos() < fn.End() && outputComment.MatchString(c.Text())
	})
}

// asserts reports whether fn, or a helper that it uses, can report a failure.
func (c *code) asserts(fn function, visited map[*ast.FuncDecl]bool) (found bool) {
	if visited[fn.FuncDecl] {
		return false
	}
	visited[fn.FuncDecl] = true
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IfStmt:
			if v := fn.Info.Types[n.Cond].Value; v != nil && !constant.BoolVal(v) {
				if n.Else != nil {
					ast.Inspect(n.Else, visit)
				}
				return false
			}
		case *ast.BlockStmt:
			for _, stmt := range n.List {
				ast.Inspect(stmt, visit)
				if _, returns := stmt.(*ast.ReturnStmt); returns {
					break
				}
			}
			return false
		case *ast.CallExpr:
			found = found || c.fails(fn, n)
		case *ast.Ident:
			if used, ok := fn.Info.Uses[n].(*types.Func); ok && !found && servesTests(c.packageOf(used)) {
				helper, ok := c.declaration(used)
				found = ok && c.asserts(helper, visited)
			}
		}
		return !found
	}
	ast.Inspect(fn.Body, visit)
	return found
}

func servesTests(pkg *workspace.Package) bool {
	return pkg != nil && slices.ContainsFunc(pkg.Files, func(f *workspace.File) bool {
		return slices.ContainsFunc(f.Imports, func(i workspace.Import) bool { return i.Path == "testing" })
	})
}

var (
	failing = regexp.MustCompile(`^(Errorf?|Fatalf?|Fail|FailNow)$`)
	exiting = regexp.MustCompile(`^(log\.(Fatal|Panic)\w*|os\.Exit)$`)
)

// fails reports whether a call in fn can make a test fail.
func (c *code) fails(fn function, call *ast.CallExpr) bool {
	switch callee := typeutil.Callee(fn.Info, call).(type) {
	case *types.Builtin:
		return fn.test && callee.Name() == "panic"
	case *types.Func:
		if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && isT(fn.Info.TypeOf(sel.X)) {
			return failing.MatchString(callee.Name())
		}
		if callee.Pkg() == nil || c.packageOf(callee) != nil {
			return false
		}
		// A library that is handed the test is there to assert.
		first, _, _ := strings.Cut(callee.Pkg().Path(), "/")
		return fn.test && exiting.MatchString(callee.FullName()) || strings.Contains(first, ".") &&
			slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return isT(fn.Info.TypeOf(arg)) })
	}
	return false
}

// isT reports whether t is testing.T or the like, or stands in for it.
func isT(t types.Type) bool {
	if t == nil {
		return false
	}
	if named := decl.Named(t); named != nil && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "testing" {
		return true
	}
	return slices.ContainsFunc([]string{"Helper", "FailNow"}, func(name string) bool {
		method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		return method != nil
	})
}
