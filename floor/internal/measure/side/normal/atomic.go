package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A test's counter counts the same whether it is atomic or not, and whichever size it has.

// plainAtomics writes the counters and flags that a check declares as plain ints and bools:
//
//	var n atomic.Int32; n.Add(1); n.Load()                      =>   n := 0; n++; n
//	var n int32; atomic.AddInt32(&n, 1); atomic.LoadInt32(&n)   =>   the same
func (v *version) plainAtomics() {
	found, counters := false, make(map[types.Object]bool) // the locals among them
	for call := range astutil.Find[*ast.CallExpr](v.Node) {
		_, variable, _ := v.atomicCall(call)
		found = found || variable != nil
		if local := v.Local(variable); local != nil {
			counters[local] = true
		}
	}
	if !found {
		return
	}
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		operation, variable, args := v.atomicCall(program.CallOf(s))
		if len(args) != 1 || operation != "Add" && operation != "Store" {
			return []ast.Stmt{s}
		}
		var plain ast.Stmt = &ast.AssignStmt{Lhs: []ast.Expr{variable}, TokPos: s.Pos(), Tok: token.ASSIGN, Rhs: args}
		if operation == "Add" && types.ExprString(args[0]) == "1" {
			plain = &ast.IncDecStmt{X: variable, TokPos: s.Pos(), Tok: token.INC}
		} else if operation == "Add" {
			plain.(*ast.AssignStmt).Tok = token.ADD_ASSIGN
		}
		v.Respell(plain, s)
		return []ast.Stmt{plain}
	})
	replace(v.Node, nil, func(e ast.Expr) ast.Expr {
		if operation, variable, _ := v.atomicCall(program.CallOf(e)); operation == "Load" {
			return variable
		}
		return nil
	})
	for s := range astutil.Find[*ast.AssignStmt](v.Node) { // got := n
		if len(s.Lhs) == 1 && counters[v.Local(s.Rhs[0])] && v.Local(s.Lhs[0]) != nil {
			counters[v.Local(s.Lhs[0])] = true
		}
	}
	for counter := range counters {
		v.asPlainType(counter)
	}
}

// atomicCall takes apart a call, which may be nil, of package atomic on a number or a bool in a local or a field.
func (v *version) atomicCall(call *ast.CallExpr) (operation string, variable ast.Expr, args []ast.Expr) {
	operation, variable, args = v.AtomicCall(call)
	if variable == nil || v.Local(variable) == nil && v.Field(variable) == nil || astutil.Is[*types.Pointer](v.Underlying(variable)) {
		return "", nil, nil
	}
	return operation, variable, args
}

// asPlainType makes an int or a bool of a counter, and of the constants in the statements that use it.
func (v *version) asPlainType(counter types.Object) {
	plain := types.Typ[types.Int]
	if strings.HasSuffix(strings.ToLower(counter.Type().String()), "bool") {
		plain = types.Typ[types.Bool]
	}
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		_, value := Outputs(v.File, s)
		isZero := astutil.Is[*ast.DeclStmt](s) && !astutil.Has(s, hasValue) || astutil.Is[*ast.CompositeLit](value) // atomic.Int32{}
		if names := v.declared(s); isZero && len(names) == 1 && v.Local(names[0]) == counter {
			definition := v.define(names[0], v.zero(plain, s), s)
			v.Respell(definition, s)
			return []ast.Stmt{definition}
		}
		return []ast.Stmt{s}
	})
	for n := range ast.Preorder(v.Node) {
		var operands []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			operands = []ast.Expr{n.Lhs[0], n.Rhs[0]}
		case *ast.BinaryExpr:
			operands = []ast.Expr{n.X, n.Y}
		case *ast.CallExpr:
			if v.Role(n) == program.Assert || (reader{v.File}).helperAssertion(n).t != nil {
				operands = n.Args
			}
		}
		v.retype(operands, counter, plain)
	}
}

// retype gives a type to a counter and to the numbers beside it, if it is among the operands.
func (v *version) retype(operands []ast.Expr, counter types.Object, t types.Type) {
	if !slices.ContainsFunc(operands, func(e ast.Expr) bool { return v.Local(e) == counter }) {
		return
	}
	for _, e := range operands {
		if tv := v.Info.Types[e]; v.Local(e) == counter || program.IsNumber(tv.Value) {
			tv.Type = t
			v.Info.Types[e] = tv
		}
	}
}

func hasValue(spec *ast.ValueSpec) bool { return len(spec.Values) > 0 }
