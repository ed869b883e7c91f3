package normal

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// runCall returns the call in t.Run(name, f), and the t. For any other statement it returns nil.
func (v *version) runCall(s ast.Stmt) (call *ast.CallExpr, parent types.Object) {
	call = program.CallOf(s)
	if call == nil || len(call.Args) != 2 || v.Callee(call).String() != "testing.T.Run" {
		return nil, nil
	}
	if run, ok := call.Fun.(*ast.SelectorExpr); ok && v.Local(run.X) != nil {
		return call, v.Local(run.X)
	}
	return nil, nil
}

// subtest returns the closure of t.Run(name, func(t *testing.T) {...}), unless its name is
// one of those kept. For any other statement it returns nil.
func (v *version) subtest(s ast.Stmt, kept map[string]bool) *ast.FuncLit {
	call, _ := v.runCall(s)
	if call == nil || kept[v.diff.Key(v.File, call.Args[0])] {
		return nil
	}
	if body, ok := call.Args[1].(*ast.FuncLit); ok && len(program.Params(body.Type)) == 1 {
		return body
	}
	return nil
}

// subtestNames returns the forms of the names of v's subtests.
func (v *version) subtestNames() map[string]bool {
	names := make(map[string]bool)
	for s := range astutil.Find[ast.Stmt](v.Node) {
		if call, _ := v.runCall(s); call != nil {
			names[v.diff.Key(v.File, call.Args[0])] = true
		}
	}
	return names
}

// spellSubtests puts its text for the function of each subtest that is not kept:
//
//	t.Run("load", testLoad)   =>   t.Run("load", func(t *testing.T) {...})
func (v *version) spellSubtests(kept map[string]bool) {
	for _, s := range slices.Collect(astutil.Find[ast.Stmt](v.Node)) {
		call, _ := v.runCall(s)
		if call == nil || kept[v.diff.Key(v.File, call.Args[0])] || !astutil.Is[*ast.Ident](call.Args[1]) {
			continue
		}
		ref, _ := v.RefOf(call.Args[1])
		if named := v.Resolve(ref); named != nil && named.Test && named.Statements() != nil && named.Err == nil {
			fn := v.Adopt(named, s, false).(*ast.FuncDecl)
			closure := &ast.FuncLit{Type: fn.Type, Body: fn.Body}
			v.Made(closure, call.Args[1])
			call.Args[1] = closure
		}
	}
	v.Settle()
	v.flatten()
}

// openSubtests puts its statements for each subtest that is not kept, unless it may be
// skipped, or runs late and shares state.
//
//	t.Run(tt.name, func(t *testing.T) { check(t, tt) })   =>   check(t, tt)
func (v *version) openSubtests(kept map[string]bool) {
	isParallel := func(s ast.Stmt) bool {
		return program.CallOf(s) != nil && v.Callee(program.CallOf(s)).String() == "testing.T.Parallel"
	}
	var open func(s ast.Stmt) []ast.Stmt
	open = func(s ast.Stmt) (list []ast.Stmt) {
		body := v.subtest(s, kept)
		if body == nil || v.Calls(body, "testing.T.Parallel") && !v.standsAlone(body) || v.Does(body, program.Skip) > 0 {
			return []ast.Stmt{s}
		}
		if _, parent := v.runCall(s); program.Params(body.Type)[0] != nil {
			v.rename(body.Body.List, v.Local(program.Params(body.Type)[0]), parent)
		}
		for _, inner := range body.Body.List {
			if !isParallel(inner) {
				list = append(list, open(inner)...)
			}
		}
		return list
	}
	v.eachStatement(open)
	v.Settle()
	v.flatten()
}

// standsAlone reports whether some code has no state in common with the rest of the check,
// apart from the given locals. It then does the same whatever runs before it, or beside it.
func (v *version) standsAlone(n ast.Node, own ...types.Object) bool {
	return len(v.Assigned(n)) == 0 && !astutil.Has(n, func(id *ast.Ident) bool {
		local := v.Local(id)
		if local == nil || n.Pos() <= local.Pos() && local.Pos() < n.End() || v.IsTesting(id) || slices.Contains(own, local) || astutil.Is[*types.TypeName](local) {
			return false
		}
		isValue := program.IsImmutable(local.Type()) && !v.DependsOn(id, func(e ast.Expr) bool { return !v.Computes(e) }) // and no folder
		return !isValue || !v.IsFixed(local)
	})
}

// keepLikest drops, from each list of subtests that are not kept, all that stand alone
// but the one most like some old code.
func (v *version) keepLikest(old program.Words, kept map[string]bool) {
	v.eachList(func(list []ast.Stmt) []ast.Stmt {
		isCase := func(s ast.Stmt) bool { return v.subtest(s, kept) != nil && v.standsAlone(s) }
		cases := slices.DeleteFunc(slices.Clone(list), func(s ast.Stmt) bool { return !isCase(s) })
		best := likest(v, cases, old)
		return slices.DeleteFunc(slices.Clone(list), func(s ast.Stmt) bool { return s != best && slices.Contains(cases, s) })
	})
	v.Settle()
}

// likest returns the first of the nodes that has most in common with some words, or nil.
func likest[N ast.Node](v *version, nodes []N, words program.Words) (best N) {
	most := -1.0
	for _, n := range nodes {
		if score := v.Words(n).Likeness(words); score > most {
			best, most = n, score
		}
	}
	return best
}
