package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// plainBuilders writes a builder that a check only adds strings to as a string:
//
//	var s strings.Builder; s.WriteString(x); use(s.String())   =>   s := ""; s += x; use(s)
//
// It does the same for "var s string".
func (v *version) plainBuilders() {
	texts := make(map[types.Object]bool)
	v.eachList(func(list []ast.Stmt) []ast.Stmt {
		for i, s := range list {
			if name := v.emptyText(s); name != nil {
				texts[v.Local(name)] = true
				list[i] = v.define(name, v.zero(types.Typ[types.String], s), s)
				v.Respell(list[i], s)
			}
		}
		return list
	})
	if len(texts) == 0 {
		return
	}
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		if call := program.CallOf(s); texts[v.Local(v.writtenBy(call))] {
			more := call.Args[0]
			if v.Callee(call).Path == "fmt" {
				more = v.standardCall("fmt", "Sprintf", call.Args[1:], types.String, call)
			}
			plain := &ast.AssignStmt{Lhs: []ast.Expr{v.asText(v.writtenBy(call))}, TokPos: s.Pos(), Tok: token.ADD_ASSIGN, Rhs: []ast.Expr{more}}
			v.Respell(plain, s)
			s = plain
		}
		return []ast.Stmt{s}
	})
	replace(v.Node, nil, func(e ast.Expr) ast.Expr {
		if text := v.builderOf(program.CallOf(e), "String"); text != nil && texts[v.Local(text)] {
			return v.asText(text)
		}
		return nil
	})
}

// emptyText returns the name that a statement declares as such a builder, or as a string that is added to, or nil.
func (v *version) emptyText(s ast.Stmt) *ast.Ident {
	names := v.declared(s)
	if !astutil.Is[*ast.DeclStmt](s) || len(names) != 1 || v.Local(names[0]) == nil || astutil.Has(s, hasValue) {
		return nil
	}
	local := v.Local(names[0])
	switch local.Type().String() {
	case "string":
		if astutil.Has(v.Node, func(s *ast.AssignStmt) bool { return s.Tok == token.ADD_ASSIGN && v.Local(s.Lhs[0]) == local }) {
			return names[0]
		}
	case "strings.Builder":
		plain := astutil.Filter(v.Node, func(n ast.Node) bool {
			return astutil.Is[*ast.ExprStmt](n) && v.Local(v.writtenBy(program.CallOf(n))) == local ||
				astutil.Is[*ast.CallExpr](n) && v.Local(v.builderOf(program.CallOf(n), "String")) == local
		})
		if len(plain) == len(astutil.Filter(v.Node, func(id *ast.Ident) bool { return v.Info.Uses[id] == local })) {
			return names[0]
		}
	}
	return nil
}

// writtenBy returns b for b.WriteString(s) and for fmt.Fprintf(&b, ...). For any other call, or nil, it returns nil.
func (v *version) writtenBy(call *ast.CallExpr) ast.Expr {
	if call == nil || len(call.Args) == 0 {
		return nil
	}
	if address, ok := call.Args[0].(*ast.UnaryExpr); ok && len(call.Args) > 1 && v.Callee(call).String() == "fmt.Fprintf" {
		return address.X
	}
	return v.builderOf(call, "WriteString")
}

// builderOf returns the receiver of a call, which may be nil, if it is of that method of strings.Builder.
func (v *version) builderOf(call *ast.CallExpr, method string) ast.Expr {
	if call == nil || v.Callee(call) != (program.Ref{Path: "strings", Name: "Builder." + method}) || !astutil.Is[*ast.SelectorExpr](call.Fun) {
		return nil
	}
	return call.Fun.(*ast.SelectorExpr).X
}

func (v *version) asText(e ast.Expr) ast.Expr {
	v.Info.Types[e] = types.TypeAndValue{Type: types.Typ[types.String]}
	return e
}

// joinStart gives an empty string the first piece that is added to it:
//
//	s := ""; s += x   =>   s := x
func (v *version) joinStart(list []ast.Stmt) []ast.Stmt {
	for i := 0; i+1 < len(list); i++ {
		outputs, value := Outputs(v.File, list[i])
		more, ok := list[i+1].(*ast.AssignStmt)
		if !ok || more.Tok != token.ADD_ASSIGN || len(outputs) != 1 || !v.declares(outputs[0]) || v.Local(more.Lhs[0]) != v.Local(outputs[0]) || v.Uses(more.Rhs[0], v.Local(outputs[0])) {
			continue
		}
		if text, isText := v.StringValue(value); isText && text == "" {
			list[i].(*ast.AssignStmt).Rhs = more.Rhs
			list = slices.Concat(list[:i+1], list[i+2:])
		}
	}
	return list
}
