package mutate

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// statement swaps the operator of x += y or x++, and removes s.
func (f *finder) statement(s ast.Stmt, stack []ast.Node) {
	listed := false // or else it is in a header, as a loop's i++ is
	switch parent := stack[len(stack)-1].(type) {
	case *ast.BlockStmt, *ast.CaseClause, *ast.LabeledStmt:
		listed = true
	case *ast.CommClause:
		if listed = s != parent.Comm; !listed {
			return
		}
	}
	swap := func(pos token.Pos, from, to token.Token) {
		end := pos + token.Pos(len(from.String()))
		w := f.around(s, f.branch(s, f.between(s.Pos(), pos)+to.String()+f.between(end, s.End()))+" else { ", " }")
		if !listed {
			w.Open, w.Close = "func() { "+w.Open, w.Close+" }()"
		}
		f.add(Arithmetic, pos, end, to.String(), w)
	}

	removable := false
	switch s := s.(type) {
	case *ast.IncDecStmt:
		swap(s.TokPos, s.Tok, token.INC+token.DEC-s.Tok)
		removable = true
	case *ast.AssignStmt:
		const assigning = token.ADD_ASSIGN - token.ADD // the two sorts are in the same order
		if other, ok := arithmetic[s.Tok-assigning]; ok && f.canSwap(s.Lhs[0], other.to, s.Rhs[0]) {
			swap(s.TokPos, s.Tok, other.to+assigning)
		}
		removable = s.Tok != token.DEFINE && (astutil.Contains[*ast.CallExpr](s) ||
			slices.ContainsFunc(s.Lhs, func(x ast.Expr) bool { return !astpart.IsIdent(x, "_") }))
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		removable = !ok || typeutil.Callee(f.info, call) != types.Universe.Lookup("panic") // which may end a function
	case *ast.BranchStmt:
		removable = s.Tok == token.CONTINUE || s.Tok == token.BREAK && !endsCase(s, stack)
	case *ast.ReturnStmt:
		removable = enclosingType(stack).Results == nil
	case *ast.SendStmt, *ast.DeferStmt, *ast.GoStmt:
		removable = true
	}
	if removable && listed {
		f.add(Statement, s.Pos(), s.End(), "", f.around(s, "if !"+on+" { ", " }"))
	}
}

// endsCase reports whether a break is the last statement of a case, where it does nothing.
func endsCase(s *ast.BranchStmt, stack []ast.Node) bool {
	clause, ok := stack[len(stack)-1].(*ast.CaseClause)
	return ok && s.Label == nil && astpart.Last(clause.Body) == ast.Stmt(s)
}

// branch returns an if statement that runs other, to go in front of s. If that takes
// lines, a directive gives them back.
func (f *finder) branch(s ast.Stmt, other string) string {
	text := "if " + on + " { " + other + " }"
	if at := f.file.Position(s.Pos()); strings.Contains(other, "\n") {
		text += fmt.Sprintf("/*line :%d:%d*/", at.Line, max(at.Column, 1))
	}
	return text
}

func enclosingType(stack []ast.Node) *ast.FuncType {
	for _, n := range slices.Backward(stack) {
		switch n := n.(type) {
		case *ast.FuncLit:
			return n.Type
		case *ast.FuncDecl:
			return n.Type
		}
	}
	return nil
}

// results returns something else for each result of s in turn.
func (f *finder) results(s *ast.ReturnStmt, stack []ast.Node) {
	if len(s.Results) == 0 {
		return
	}
	var declared []ast.Expr
	for _, field := range enclosingType(stack).Results.List {
		declared = append(declared, slices.Repeat([]ast.Expr{field.Type}, max(len(field.Names), 1))...)
	}
	add := func(operator string, x ast.Expr, shown, compiled string) {
		other := f.between(s.Pos(), x.Pos()) + " " + compiled + f.between(x.End(), s.End())
		f.add(operator, x.Pos(), x.End(), shown, f.around(s, f.branch(s, other)+"; ", ""))
	}
	if len(s.Results) < len(declared) { // return f()
		var zeros []string
		for _, t := range declared {
			zeros = append(zeros, f.zero(t))
		}
		add(Return, s.Results[0], strings.Join(zeros, ", "), strings.Join(zeros, ", "))
		return
	}
	last := len(declared) - 1
	fails := f.isError(declared[last]) && !f.info.Types[s.Results[last]].IsNil()
	for i, x := range s.Results {
		switch tv := f.info.Types[x]; {
		case f.isError(declared[i]) && tv.IsNil():
			add(Error, x, `errors.New("mutant")`, runtime+".Error()")
		case f.isError(declared[i]):
			add(Error, x, "nil", "nil")
		case tv.IsNil(), fails && tv.Value != nil: // what goes with an error is seldom read
		default:
			for _, other := range f.others(x, declared[i]) {
				add(Return, x, other, other)
			}
		}
	}
}

func (f *finder) isError(typ ast.Expr) bool {
	return f.info.TypeOf(typ) == types.Universe.Lookup("error").Type()
}

// others returns values of the type typ that differ from x, at least sometimes.
func (f *finder) others(x, typ ast.Expr) []string {
	zero, v := f.zero(typ), f.info.Types[x].Value
	switch lit, _ := x.(*ast.CompositeLit); {
	case v == nil && zero == "false":
		return []string{"false", "true"}
	case lit != nil && len(lit.Elts) == 0:
		return nil
	case v == nil:
	case zero == "false" && !constant.BoolVal(v):
		return []string{"true"}
	case zero == "0" && constant.Sign(v) == 0:
		return []string{"1"}
	case zero == `""` && constant.StringVal(v) == "":
		return []string{`"mutant"`}
	}
	return []string{zero}
}

// zero returns the zero value of a type, as source.
func (f *finder) zero(typ ast.Expr) string {
	t := f.info.TypeOf(typ)
	if t == nil || astutil.Is[*types.TypeParam](types.Unalias(t)) {
		return "*new(" + f.text(typ) + ")"
	}
	switch t := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return f.text(typ) + "{}"
	case *types.Basic:
		switch {
		case t.Info()&types.IsBoolean != 0:
			return "false"
		case t.Info()&types.IsString != 0:
			return `""`
		case t.Info()&types.IsNumeric != 0:
			return "0"
		}
	}
	return "nil"
}
