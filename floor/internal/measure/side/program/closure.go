package program

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// Much code stands in no function, but in the value of a variable:
//
//	var serve = &cobra.Command{RunE: func(...) error {...}}

// Closures returns the changed function literals in the old value of a variable, each as a declaration, with
// what has taken its place: another literal, or a new function.
func (d *Diff) Closures(p Pair) (pairs []Pair) {
	if p.Before == nil || p.After == nil || p.Before.Value == nil || p.After.Value == nil {
		return nil
	}
	was, now := functionsIn(p.Before), functionsIn(p.After)
	for _, key := range slices.Sorted(maps.Keys(was)) {
		if len(was[key]) != len(now[key]) { // there is no telling which is which
			continue
		}
		for i, b := range was[key] {
			a := now[key][i]
			if !astutil.IsFuncLit(b) || p.Before.Text(b) == p.After.Text(a) {
				continue
			}
			if ref, _ := p.After.RefOf(a); astutil.IsFuncLit(a) {
				pairs = append(pairs, Pair{p.Before.part(b), p.After.part(a)})
			} else if fn := p.After.Resolve(ref); fn != nil && fn.Statements() != nil && d.IsNewSource(ref) {
				pairs = append(pairs, Pair{p.Before.part(b), fn})
			}
		}
	}
	return pairs
}

// functionsIn returns the functions that a variable's value spells out or names, by the keys that lead to them.
func functionsIn(d *Decl) map[string][]ast.Expr {
	found := make(map[string][]ast.Expr)
	ast.PreorderStack(d.Value, nil, func(n ast.Node, stack []ast.Node) bool {
		var key string
		for _, outer := range stack {
			if entry, ok := outer.(*ast.KeyValueExpr); ok {
				key += "/" + types.ExprString(entry.Key)
			}
		}
		id, _ := n.(*ast.Ident)
		_, isValue := astpart.Last(stack).(*ast.KeyValueExpr)
		if astutil.IsFuncLit(n) || isValue && astutil.Is[*types.Func](d.Info.Uses[id]) {
			found[key] = append(found[key], n.(ast.Expr))
		}
		return !astutil.IsFuncLit(n)
	})
	return found
}

// part returns the declaration that d would be with only a part of its value.
func (d *Decl) part(value ast.Expr) *Decl {
	return &Decl{File: d.File, Name: d.Name, Kind: d.Kind, Ident: d.Ident, Node: value, Value: value, Doc: d.Doc}
}
