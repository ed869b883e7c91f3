package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// A test that comes to look at a value twice gives it a name.

// nameAlike gives a local to each value that a new version keeps in one, and that an old version only hands on:
//
//	send(newRecord("a"))   =>   r := newRecord("a"); send(r)
func (v *version) nameAlike(now *version) {
	own, named := localNames(v.Decl), make(map[string]bool) // by the form of the value
	for s := range astutil.Find[*ast.AssignStmt](now.Node) {
		if outputs, value := Outputs(now.File, s); len(outputs) == 1 && now.declares(outputs[0]) && !now.IsMade(s) && mayBeNamed(value) && !own[types.ExprString(outputs[0])] {
			named[v.diff.Key(now.File, value)] = true
		}
	}
	if len(named) == 0 {
		return
	}
	forms, lost := v.nameless(), make(map[string]int)
	for _, form := range forms {
		lost[form]++
	}
	for _, form := range now.nameless() {
		lost[form]--
	}
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		return append(hoist(v, s, func(e ast.Expr) bool { return named[forms[e]] && lost[forms[e]] > 0 }), s)
	})
	v.Settle()
}

// nameless returns the forms of the values that no local keeps.
func (v *version) nameless() map[ast.Expr]string {
	forms, kept := make(map[ast.Expr]string), make(map[ast.Node]bool)
	for n := range ast.Preorder(v.Node) {
		if _, value := Outputs(v.File, n); value != nil {
			kept[value] = true
		} else if e, ok := n.(ast.Expr); ok && mayBeNamed(e) && !kept[e] {
			forms[e] = v.diff.Key(v.File, e)
		}
	}
	return forms
}

// mayBeNamed reports whether e, which may be nil, makes a value of its own.
func mayBeNamed(e ast.Expr) bool {
	switch e.(type) {
	case *ast.CallExpr, *ast.CompositeLit, *ast.UnaryExpr:
		return true
	}
	return false
}

// pointToValues writes a pointer to a local that has no other use as new does:
//
//	x := "a"; f(&x)   =>   f(new("a"))
func (v *version) pointToValues(list []ast.Stmt) []ast.Stmt {
	for i := len(list) - 1; i >= 0; i-- {
		outputs, value := Outputs(v.File, list[i])
		if len(outputs) != 1 || !v.declares(outputs[0]) {
			continue
		}
		local, rest := v.Local(outputs[0]), list[i+1:]
		at := slices.IndexFunc(rest, func(s ast.Stmt) bool { return v.Uses(s, local) })
		if at < 0 || at > 0 && v.Info.Types[value].Value == nil || !v.Computes(value) || len(v.uses(rest, local)) != 1 {
			continue
		}
		found := false
		replace(rest[at], v.outsideHead(rest[at]), func(e ast.Expr) ast.Expr {
			address, ok := e.(*ast.UnaryExpr)
			if !ok || address.Op != token.AND || v.Local(address.X) != local {
				return nil
			}
			found = true
			return v.newOf(v.CopyValue(value, list[i]), address)
		})
		if found {
			list = slices.Concat(list[:i], rest)
		}
	}
	return list
}

// newOf returns "new(value)", to stand for an address.
func (v *version) newOf(value ast.Expr, address *ast.UnaryExpr) *ast.CallExpr {
	call := &ast.CallExpr{Fun: v.ident(types.Universe.Lookup("new"), address, v.Info.Uses), Args: []ast.Expr{value}, Rparen: address.Pos()}
	v.Made(call, address)
	v.Info.Types[call] = v.Info.Types[address]
	return call
}
