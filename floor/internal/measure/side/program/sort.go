package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// sortKey returns the part of its elements by which a call sorts a slice upwards, which is "" for the whole:
//
//	sort.Slice(s, func(i, j int) bool { return s[i].id < s[j].id })
//	slices.SortFunc(s, func(a, b T) int { return cmp.Compare(a.id, b.id) })
//	slices.Sort(s)
func (f *File) sortKey(call *ast.CallExpr) (key string, ok bool) {
	if f.Idiom(call) == "slices.Sort" {
		return "", len(call.Args) == 1
	}
	order, ok := astpart.Last(call.Args).(*ast.FuncLit)
	if !ok || len(call.Args) != 2 || len(order.Body.List) != 1 || order.Type.Params.NumFields() != 2 || slices.Contains(Params(order.Type), nil) {
		return "", false
	}
	first, second := Params(order.Type)[0].Name, Params(order.Type)[1].Name
	var x, y ast.Expr
	switch result := Returned(order.Body.List[0]).(type) {
	case *ast.BinaryExpr:
		if list := types.ExprString(call.Args[0]); result.Op == token.LSS && f.Callee(call).String() == "sort.Slice" {
			x, y, first, second = result.X, result.Y, list+"["+first+"]", list+"["+second+"]"
		}
	case *ast.CallExpr:
		if name := f.Callee(result).String(); (name == "cmp.Compare" || name == "strings.Compare") && len(result.Args) == 2 && f.Callee(call).Name == "SortFunc" {
			x, y = result.Args[0], result.Args[1]
		}
	}
	if x == nil {
		return "", false
	}
	key, ok = strings.CutPrefix(types.ExprString(x), first)
	return key, ok && types.ExprString(y) == second+key && (key == "" || key[0] == '.')
}
