package normal

import (
	"go/ast"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// subtest takes apart t.Run(name, func(t *testing.T) {...}). For any other statement it returns nil.
func (v *version) subtest(s ast.Stmt) (*ast.CallExpr, *ast.FuncLit) {
	call := program.CallOf(s)
	if call == nil || len(call.Args) != 2 || v.Callee(call).String() != "testing.T.Run" || !astutil.Is[*ast.ExprStmt](s) {
		return nil, nil
	}
	body, ok := call.Args[1].(*ast.FuncLit)
	if !ok || len(program.Params(body.Type)) != 1 || !astutil.Is[*ast.SelectorExpr](call.Fun) || v.Local(call.Fun.(*ast.SelectorExpr).X) == nil {
		return nil, nil
	}
	return call, body
}

// subtestNames returns the forms of the names of v's subtests.
func (v *version) subtestNames() map[string]bool {
	names := make(map[string]bool)
	for s := range astutil.Find[ast.Stmt](v.Node) {
		if call, _ := v.subtest(s); call != nil {
			names[v.diff.Key(v.File, call.Args[0])] = true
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
		call, body := v.subtest(s)
		if call == nil || kept[v.diff.Key(v.File, call.Args[0])] || v.Calls(body, "testing.T.Parallel") || v.Does(body, program.Skip) > 0 {
			return []ast.Stmt{s}
		}
		if t := program.Params(body.Type)[0]; t != nil {
			v.rename(body.Body.List, v.Local(t), v.Local(call.Fun.(*ast.SelectorExpr).X))
		}
		return body.Body.List
	})
	v.Settle()
	v.flatten()
}
