package normal

import (
	"go/ast"
	"go/types"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// subtest takes apart t.Run(name, func(t *testing.T) {...}). For any other statement it returns nil.
func (v *version) subtest(s ast.Stmt) (parent types.Object, name ast.Expr, body *ast.FuncLit) {
	call := program.CallOf(s)
	if call == nil || len(call.Args) != 2 || v.Callee(call).String() != "testing.T.Run" || !astutil.Is[*ast.ExprStmt](s) {
		return nil, nil, nil
	}
	run, isMethod := call.Fun.(*ast.SelectorExpr)
	body, isClosure := call.Args[1].(*ast.FuncLit)
	if !isMethod || !isClosure || len(program.Params(body.Type)) != 1 || v.Local(run.X) == nil {
		return nil, nil, nil
	}
	return v.Local(run.X), call.Args[0], body
}

// subtestNames returns the forms of the names of v's subtests.
func (v *version) subtestNames() map[string]bool {
	names := make(map[string]bool)
	for s := range astutil.Find[ast.Stmt](v.Node) {
		if _, name, _ := v.subtest(s); name != nil {
			names[v.diff.Key(v.File, name)] = true
		}
	}
	return names
}

// openSubtests puts its statements for each subtest that is not kept, unless it runs
// late or may be skipped.
//
//	t.Run(tt.name, func(t *testing.T) { check(t, tt) })   =>   check(t, tt)
func (v *version) openSubtests(kept map[string]bool) {
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		parent, name, body := v.subtest(s)
		if body == nil || kept[v.diff.Key(v.File, name)] || v.Calls(body, "testing.T.Parallel") || v.Does(body, program.Skip) > 0 {
			return []ast.Stmt{s}
		}
		if t := program.Params(body.Type)[0]; t != nil {
			v.rename(body.Body.List, v.Local(t), parent)
		}
		return body.Body.List
	})
	v.Settle()
	v.flatten()
}
