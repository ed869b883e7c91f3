package normal

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// Once a row's values stand in a loop's body, most of its branches are decided.

// fold puts for each if whose condition is known the branch that it takes, and drops each loop over nil.
func (v *version) fold() {
	var taken func(s ast.Stmt) []ast.Stmt
	taken = func(s ast.Stmt) (list []ast.Stmt) {
		if loop, ok := s.(*ast.RangeStmt); ok && astpart.IsIdent(loop.X, "nil") {
			return nil
		}
		branch, ok := s.(*ast.IfStmt)
		if !ok {
			return []ast.Stmt{s}
		}
		branch.Cond = v.reduced(branch.Cond)
		holds, known := v.truth(branch.Cond)
		if !known {
			return []ast.Stmt{s}
		}
		arm := branch.Body
		if !holds {
			arm, _ = branch.Else.(*ast.BlockStmt)
		}
		for i := 0; arm != nil && i < len(arm.List); i++ {
			list = append(list, taken(arm.List[i])...)
		}
		return list
	}
	v.eachStatement(taken)
	replace(v.Node, nil, func(e ast.Expr) ast.Expr { // append(s, nil...)
		if call := program.CallOf(e); call != nil && v.Callee(call).String() == ".append" && call.Ellipsis.IsValid() && astpart.IsIdent(astpart.Last(call.Args), "nil") {
			return call.Args[0]
		}
		return nil
	})
	v.Settle()
}

// reduced returns a condition without the operands of && and || that have no say.
func (v *version) reduced(cond ast.Expr) ast.Expr {
	e, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok || e.Op != token.LAND && e.Op != token.LOR {
		return cond
	}
	e.X, e.Y = v.reduced(e.X), v.reduced(e.Y)
	for _, operands := range [][2]ast.Expr{{e.X, e.Y}, {e.Y, e.X}} {
		if holds, known := v.truth(operands[0]); known && holds == (e.Op == token.LAND) {
			return operands[1]
		} else if known && v.Computes(e.X) {
			return operands[0]
		}
	}
	return cond
}

// truth returns the value of a condition, if its text settles that.
func (v *version) truth(cond ast.Expr) (holds, known bool) {
	if !v.Computes(cond) {
		return false, false
	}
	return astpart.Evaluate(cond, func(term ast.Expr) (holds, known bool) {
		if value := v.valueOf(term); value != nil && value.Kind() == constant.Bool {
			return constant.BoolVal(value), true
		}
		e, ok := term.(*ast.BinaryExpr)
		if !ok {
			return false, false
		}
		if x, y := v.valueOf(e.X), v.valueOf(e.Y); x != nil && y != nil && x.Kind() == y.Kind() && e.Op.Precedence() == token.EQL.Precedence() {
			return constant.Compare(x, e.Op, y), true
		}
		isNil := astpart.IsIdent(e.X, "nil")
		return isNil == (e.Op == token.EQL), astpart.IsIdent(e.Y, "nil") && (isNil || v.isNeverNil(e.X))
	})
}

// valueOf returns a constant that the test spells out, or the length of a literal. One that
// has a name may be another in another build.
func (v *version) valueOf(e ast.Expr) constant.Value {
	if list := v.LenOperand(e); list != nil {
		if lit, ok := v.definition(list).(*ast.CompositeLit); ok && astutil.Is[*types.Slice](v.Underlying(lit)) && !v.placesRows(lit) {
			return constant.MakeInt64(int64(len(lit.Elts)))
		} else if astpart.IsIdent(list, "nil") {
			return constant.MakeInt64(0)
		}
	}
	if astutil.Has(e, func(id *ast.Ident) bool { return v.Info.Uses[id] == nil || v.Info.Uses[id].Pkg() != nil }) {
		return nil
	}
	return v.Info.Types[e].Value
}

// isNeverNil reports whether e is a literal, an address, a new error or a package's sentinel.
func (v *version) isNeverNil(e ast.Expr) bool {
	switch e := v.definition(e).(type) {
	case *ast.CompositeLit, *ast.FuncLit:
		return true
	case *ast.UnaryExpr:
		return e.Op == token.AND
	case *ast.CallExpr:
		return v.Callee(e).String() == "errors.New" || v.Callee(e).String() == "fmt.Errorf"
	default:
		if !v.isSentinel(e) {
			return false
		}
		ref, _ := v.RefOf(e)
		sentinel := v.Resolve(ref)
		return !v.Own(ref) || sentinel != nil && sentinel.Value != nil && !astpart.IsIdent(sentinel.Value, "nil")
	}
}

// isSentinel reports whether e names an error that a package declares, as io.EOF.
func (v *version) isSentinel(e ast.Expr) bool {
	ref, isGlobal := v.RefOf(e)
	return isGlobal && v.Field(e) == nil && v.IsError(e) && sentinelName.MatchString(ref.Name)
}

var sentinelName = regexp.MustCompile(`^[eE]rr[A-Z]|^(EOF|Canceled|DeadlineExceeded)$`)

// definition returns the one value that a local has, or else e.
func (v *version) definition(e ast.Expr) ast.Expr {
	if local := v.Local(e); local != nil && v.IsFixed(local) && len(v.Definitions(local)) == 1 {
		return v.Definitions(local)[0]
	}
	return e
}

// zero returns the zero value of a type, to stand for from.
func (v *version) zero(t types.Type, from ast.Node) ast.Expr {
	text := "nil"
	switch u := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		lit := &ast.CompositeLit{Lbrace: from.Pos(), Rbrace: from.Pos()}
		v.Info.Types[lit] = types.TypeAndValue{Type: t}
		v.Made(lit, from)
		return lit
	case *types.Basic:
		switch {
		case u.Info()&types.IsBoolean != 0:
			text = "false"
		case u.Info()&types.IsString != 0:
			text = `""`
		case u.Info()&types.IsNumeric != 0:
			text = "0"
		}
	}
	return v.spell(text, t, from)
}

// constant returns the number i, to stand for from.
func (v *version) constant(i int, from ast.Node) ast.Expr {
	return v.spell(fmt.Sprint(i), types.Typ[types.Int], from)
}

// spell returns a literal, or one of Go's own names, as a value of type t.
func (v *version) spell(text string, t types.Type, from ast.Node) ast.Expr {
	value, _ := types.Eval(token.NewFileSet(), nil, token.NoPos, text) // the text is valid
	var e ast.Expr = &ast.BasicLit{ValuePos: from.Pos(), Kind: token.INT, Value: text}
	if obj := types.Universe.Lookup(text); obj != nil {
		e = v.ident(obj, from, v.Info.Uses)
	} else if text[0] == '"' {
		e.(*ast.BasicLit).Kind = token.STRING
	}
	if !value.IsNil() {
		value.Type = t
	}
	v.Info.Types[e] = value
	v.Made(e, from)
	return e
}
