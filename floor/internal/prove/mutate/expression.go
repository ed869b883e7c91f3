package mutate

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// A swap puts one operator for another, by a function of package switches.
type swap struct {
	to       token.Token
	function string
}

var (
	boundaries = map[token.Token]swap{
		token.LSS: {token.LEQ, "Less"}, token.LEQ: {token.LSS, "AtMost"},
		token.GTR: {token.GEQ, "Greater"}, token.GEQ: {token.GTR, "AtLeast"},
	}
	arithmetic = map[token.Token]swap{
		token.ADD: {token.SUB, "Add"}, token.SUB: {token.ADD, "Subtract"},
		token.MUL: {token.QUO, "Multiply"}, token.QUO: {token.MUL, "Divide"}, token.REM: {token.MUL, "Remainder"},
		token.AND: {token.OR, "And"}, token.OR: {token.AND, "Or"},
		token.SHL: {token.SHR, "ShiftLeft"}, token.SHR: {token.SHL, "ShiftRight"},
	}
)

var one = constant.MakeInt64(1)

func (f *finder) expression(x ast.Expr, parent ast.Node) {
	switch x := x.(type) {
	case *ast.BinaryExpr:
		f.binary(x, parent)
	case *ast.UnaryExpr:
		switch x.Op {
		case token.NOT:
			f.add(Negation, x.Pos(), x.End(), f.text(x.X), f.negated(x))
		case token.SUB:
			w := f.around(x, runtime+".Negate"+f.typeArgument(x)+"("+number+", ", ")")
			w.Operator, w.OperatorEnd = w.Start, w.Start+1
			f.add(Arithmetic, x.Pos(), x.End(), f.text(x.X), w)
		}
	}
}

// negated wraps a condition so that the switch turns it round.
func (f *finder) negated(x ast.Expr) Wrap { return f.around(x, "((", ") != "+on+")") }

func (f *finder) binary(x *ast.BinaryExpr, parent ast.Node) {
	split := func(open, middle, closing string) Wrap {
		w := f.around(x, open, closing)
		w.Operator, w.Middle = f.offset(x.OpPos), middle
		w.OperatorEnd = w.Operator + len(x.Op.String())
		return w
	}
	if s, ok := boundaries[x.Op]; ok { // the comparison keeps the result untyped
		f.addSwap(Boundary, x, parent, s.to, split("("+runtime+"."+s.function+"("+number+", ", ",", ") == true)"))
	}
	if to, ok := astpart.Opposites[x.Op]; ok {
		if x.Op != token.EQL && x.Op != token.NEQ && f.mayBe(x.X, types.IsFloat) { // NaN is neither less nor at least
			f.add(Negation, x.Pos(), x.End(), "!("+f.text(x)+")", f.negated(x))
		} else {
			f.addSwap(Negation, x, parent, to, f.negated(x))
		}
	}
	if s, ok := arithmetic[x.Op]; ok && f.canSwap(x.X, s.to, x.Y) {
		f.addSwap(Arithmetic, x, parent, s.to, split(runtime+"."+s.function+f.typeArgument(x)+"("+number+", ", ",", ")"))
	}
	if to, ok := astpart.Duals[x.Op]; ok { // a || b is !(!a && !b), and skips b as often
		f.addSwap(Logic, x, parent, to, split("((((", ") != "+on+") "+x.Op.String()+" ((", ") != "+on+")) != "+on+")"))
		f.force(x.X)
		f.force(x.Y)
	}
}

// canSwap reports whether x op y would compile, and could differ from the original.
func (f *finder) canSwap(x ast.Expr, op token.Token, y ast.Expr) bool {
	if f.mayBe(x, types.IsString) {
		return false
	}
	v := f.info.Types[y].Value
	if v == nil {
		return true
	}
	isOne := constant.Compare(v, token.EQL, one)
	return constant.Sign(v) != 0 && (!isOne || op != token.MUL && op != token.QUO)
}

// mayBe reports whether x's type is a basic one of that sort, or a type parameter
// that allows one.
func (f *finder) mayBe(x ast.Expr, sort types.BasicInfo) bool {
	t := f.info.TypeOf(x)
	if t == nil {
		return false
	}
	for _, basic := range types.Typ {
		if basic.Info()&sort == 0 {
			continue
		}
		if allowed, ok := t.Underlying().(*types.Interface); types.Identical(t.Underlying(), basic) || ok && types.Satisfies(basic, allowed) {
			return true
		}
	}
	return false
}

// typeArgument returns "[T]" for the type of x, or "" if the file may lack a name for
// it. Inference would make an int of an operand such as 1<<n, whose type is its context's.
func (f *finder) typeArgument(x ast.Expr) string {
	switch t := types.Unalias(f.info.TypeOf(x)).(type) {
	case *types.Basic:
		if t.Info()&types.IsUntyped == 0 {
			return "[" + t.Name() + "]"
		}
	case *types.Named:
		if _, found := f.pkg.Scope().Innermost(x.Pos()).LookupParent(t.Obj().Name(), x.Pos()); found == t.Obj() && t.TypeArgs() == nil {
			return "[" + t.Obj().Name() + "]"
		}
	}
	return ""
}

// addSwap records the mutant that gives x another operator. Where the text would then
// group otherwise, it shows the whole of x with parentheses.
func (f *finder) addSwap(operator string, x *ast.BinaryExpr, parent ast.Node, to token.Token, w Wrap) {
	precedence := func(n ast.Node) int {
		if b, ok := n.(*ast.BinaryExpr); ok {
			return b.Op.Precedence()
		}
		return token.HighestPrec
	}
	group := func(text string, needed bool) string {
		if needed {
			return "(" + text + ")"
		}
		return text
	}
	p, outer := to.Precedence(), precedence(parent)
	left, right := precedence(x.X) < p, precedence(x.Y) <= p
	whole := outer != token.HighestPrec && (outer > p || outer == p && parent.End() == x.End())
	opEnd := x.OpPos + token.Pos(len(x.Op.String()))
	if !left && !right && !whole {
		f.add(operator, x.OpPos, opEnd, to.String(), w)
		return
	}
	middle := f.between(x.X.End(), x.OpPos) + to.String() + f.between(opEnd, x.Y.Pos())
	f.add(operator, x.Pos(), x.End(), group(group(f.text(x.X), left)+middle+group(f.text(x.Y), right), whole), w)
}

// condition mutates that of an if statement, unless its own operator is mutated.
func (f *finder) condition(x ast.Expr) {
	if f.info.Types[x].Value != nil {
		return
	}
	if x := ast.Unparen(x); !astutil.Is[*ast.BinaryExpr](x) && !astutil.Is[*ast.UnaryExpr](x) {
		f.add(Negation, x.Pos(), x.End(), "!"+f.text(x), f.negated(x))
	}
	f.force(x)
}

// force makes a condition true, and false.
func (f *finder) force(x ast.Expr) {
	if b, ok := ast.Unparen(x).(*ast.BinaryExpr); !f.fine || f.info.Types[x].Value != nil || ok && astpart.Duals[b.Op] != token.ILLEGAL {
		return
	}
	f.add(Condition, x.Pos(), x.End(), "true", f.around(x, "("+on+" || (", "))"))
	f.add(Condition, x.Pos(), x.End(), "false", f.around(x, "(!"+on+" && (", "))"))
}

// constant moves a number by one each way, and lengthens a string.
func (f *finder) constant(x ast.Expr) {
	t, ok := f.info.TypeOf(x).Underlying().(*types.Basic)
	if !f.fine || !ok || f.typeArgument(x) == "" {
		return
	}
	var others []string
	switch v := f.info.Types[x].Value; {
	case t.Info()&types.IsString != 0:
		others = []string{strconv.Quote(constant.StringVal(v) + "~")}
	case t.Info()&types.IsBoolean != 0:
		others = []string{strconv.FormatBool(!constant.BoolVal(v))}
	case t.Info()&types.IsFloat != 0:
		n, _ := constant.Float64Val(v)
		if other := n*0.999 - 0.001; other != n { // toward zero, which is in range
			others = []string{fmt.Sprint(other)}
		}
	case t.Info()&types.IsInteger != 0:
		bits := uint(8 * f.sizes.Sizeof(t))
		least, past := constant.MakeInt64(0), constant.Shift(one, token.SHL, bits)
		if t.Info()&types.IsUnsigned == 0 {
			past = constant.Shift(one, token.SHL, bits-1)
			least = constant.UnaryOp(token.SUB, past, 0)
		}
		for _, op := range []token.Token{token.ADD, token.SUB} {
			if n := constant.BinaryOp(constant.ToInt(v), op, one); constant.Compare(least, token.LEQ, n) && constant.Compare(n, token.LSS, past) {
				others = append(others, n.ExactString())
			}
		}
	}
	for _, other := range others {
		f.add(Constant, x.Pos(), x.End(), other, f.around(x, runtime+".Constant"+f.typeArgument(x)+"("+number+", ", ", "+other+")"))
	}
}
