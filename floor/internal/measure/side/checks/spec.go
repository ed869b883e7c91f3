package checks

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// Ginkgo's specs and testify's suites share variables, which hooks set up anew for each test.

// hookOf returns the closure of a step that calls one of the named hooks of Ginkgo, or nil.
func hookOf(d *program.Decl, n ast.Node, names ...string) *ast.FuncLit {
	call := program.CallOf(n)
	if call == nil || len(call.Args) != 1 || !d.Imports("/ginkgo") || !slices.Contains(names, d.Callee(call).Base()) {
		return nil
	}
	closure, _ := call.Args[0].(*ast.FuncLit)
	return closure
}

// setsOnlyWhatIsReset reports whether all that a new spec or container assigns to is given a new value
// before each other spec. The container itself runs before any of them, and must assign nothing.
func setsOnlyWhatIsReset(d *program.Decl, n ast.Node) bool {
	var reset []ast.Expr
	for _, outer := range pathTo(d.Node, n) {
		if block, ok := outer.(*ast.BlockStmt); ok {
			for _, s := range block.List {
				if hook := hookOf(d, s, "BeforeEach", "JustBeforeEach"); hook != nil {
					reset = append(reset, d.Assigned(hook)...)
				}
			}
		}
	}
	return len(reset) > 0 && !slices.ContainsFunc(d.Assigned(n), func(target ast.Expr) bool {
		root := d.Local(d.Root(target))
		return root == nil || !runsWithSpec(d, n, target) || !slices.ContainsFunc(reset, func(e ast.Expr) bool { return d.Local(e) == root })
	})
}

// runsWithSpec reports whether a part of n is in a spec, or in a hook that runs for each.
func runsWithSpec(d *program.Decl, n, part ast.Node) bool {
	return slices.ContainsFunc(pathTo(n, part), func(outer ast.Node) bool {
		call, ok := outer.(*ast.CallExpr)
		return ok && slices.Contains([]string{"It", "Specify", "BeforeEach", "JustBeforeEach"}, d.Callee(call).Base())
	})
}

// checksAfterEach reports whether a step adds a hook that only asserts once a spec is over.
func checksAfterEach(d *program.Decl, n ast.Node) bool {
	hook := hookOf(d, n, "AfterEach", "JustAfterEach", "AfterAll")
	return hook != nil && onlyWatches(d, hook.Body)
}

// isWatchingHook reports whether a method is a hook of a suite that only logs and asserts.
func isWatchingHook(d *program.Decl) bool {
	isHook := slices.ContainsFunc([]string{"Setup", "TearDown", "Before", "After"}, func(prefix string) bool { return strings.HasPrefix(d.Ident.Name, prefix) })
	return isHook && d.Imports("/testify/suite") && d.Statements() != nil && onlyWatches(d, d.Func.Body)
}

func onlyWatches(d *program.Decl, body *ast.BlockStmt) bool {
	return d.Does(body, program.Skip) == 0 && len(d.Assigned(body)) == 0 && !astutil.Has(body, func(call *ast.CallExpr) bool {
		return d.Role(call) == program.Other && !d.IsTesting(call) && !d.IsPure(call) && !isQuery(d, call)
	})
}
