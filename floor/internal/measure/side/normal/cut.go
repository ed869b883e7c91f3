package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// asCut writes a search for a separator as a cut, if the index serves only to tell whether there is one, and to slice at it:
//
//	i := strings.Index(s, sep); i >= 0; s[:i]; s[i+len(sep):]   =>   before, after, ok := strings.Cut(s, sep); ok; before; after
func (v *version) asCut(s ast.Stmt) []ast.Stmt {
	outputs, value := Outputs(v.File, s)
	search := program.CallOf(value)
	if search == nil || v.Callee(search).String() != "strings.Index" || len(outputs) != 1 || len(search.Args) != 2 || astutil.Has(s, v.mayChange) || !v.Computes(search) {
		return []ast.Stmt{s}
	}
	index := v.Local(outputs[0])
	uses := astutil.Filter(v.Node, func(id *ast.Ident) bool { return v.Info.Uses[id] == index })
	parts := astutil.Filter(v.Node, func(e ast.Expr) bool { return v.partOfCut(e, index, search) != "" })
	if index == nil || len(parts) != len(uses) {
		return []ast.Stmt{s}
	}
	results := []string{"before", "after", "ok"}
	targets := []ast.Expr{v.blank(s), v.blank(s), v.blank(s)}
	replace(v.Node, nil, func(e ast.Expr) ast.Expr {
		name, negated := strings.CutPrefix(v.partOfCut(e, index, search), "!")
		at := slices.Index(results, name)
		if at < 0 {
			return nil
		}
		if program.IsBlank(targets[at]) {
			targets[at] = v.ident(v.NewLocal(name, types.Default(v.Info.TypeOf(e))), s, v.Info.Defs)
		}
		result := v.ident(v.Local(targets[at]), e, v.Info.Uses)
		if negated {
			return v.not(result, e)
		}
		return result
	})
	search.Fun = v.standard("strings", "Cut", new(types.Signature), search.Fun)
	s.(*ast.AssignStmt).Lhs = targets
	return []ast.Stmt{s}
}

// cutFirstPart writes the first part of a split as a cut:
//
//	x := strings.Split(s, ".")[0]   =>   x, _, _ := strings.Cut(s, ".")
func (v *version) cutFirstPart(s ast.Stmt) []ast.Stmt {
	outputs, value := Outputs(v.File, s)
	first, ok := value.(*ast.IndexExpr)
	if !ok || len(outputs) != 1 || !astutil.Is[*ast.AssignStmt](s) || !v.IsZero(first.Index) {
		return []ast.Stmt{s}
	}
	split := program.CallOf(first.X)
	if split == nil || len(split.Args) < 2 || v.IsZero(split.Args[1]) || v.Info.Types[split.Args[1]].Value == nil {
		return []ast.Stmt{s}
	}
	if name := v.Callee(split).String(); name == "strings.Split" || name == "strings.SplitN" && types.ExprString(astpart.Last(split.Args)) == "2" {
		split.Fun, split.Args = v.standard("strings", "Cut", new(types.Signature), split.Fun), split.Args[:2]
		assign := s.(*ast.AssignStmt)
		assign.Lhs, assign.Rhs[0] = append(assign.Lhs, v.blank(s), v.blank(s)), split
	}
	return []ast.Stmt{s}
}

// partOfCut returns "before", "after", "ok" or "!ok" for what an expression makes of the index that a search gave, or "".
func (v *version) partOfCut(e ast.Expr, index types.Object, search *ast.CallExpr) string {
	text := types.ExprString
	switch e := e.(type) {
	case *ast.BinaryExpr:
		if limit := v.Info.Types[e.Y].Value; limit != nil && v.Local(e.X) == index {
			if found, known := isFound[e.Op.String()+limit.ExactString()]; known {
				return map[bool]string{true: "ok", false: "!ok"}[found]
			}
		}
	case *ast.SliceExpr:
		if text(e.X) != text(search.Args[0]) || v.Local(v.Root(e.X)) != v.Local(v.Root(search.Args[0])) {
			break
		}
		if e.Low == nil && v.Local(e.High) == index {
			return "before"
		}
		sep, isConstant := v.StringValue(search.Args[1])
		if past, ok := e.Low.(*ast.BinaryExpr); ok && e.High == nil && past.Op == token.ADD && v.Local(past.X) == index &&
			(text(past.Y) == "len("+text(search.Args[1])+")" || isConstant && text(past.Y) == strconv.Itoa(len(sep))) {
			return "after"
		}
	}
	return ""
}
