package buildvary

import (
	"go/ast"
	"go/token"
	"strings"
)

// Definitions calls f for each name that decl declares, with the expressions
// that decide its type or, for a constant, its value.
func Definitions(decl ast.Decl, f func(name *ast.Ident, from []ast.Expr)) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			f(decl.Name, nil) // a varying result type is seen in the type of the call
		}
	case *ast.GenDecl:
		var last *ast.ValueSpec // a constant with no value repeats the one before
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				f(spec.Name, []ast.Expr{spec.Type})
			case *ast.ValueSpec:
				if last == nil || decl.Tok == token.VAR || len(spec.Values) > 0 {
					last = spec
				}
				var from []ast.Expr
				if last.Type != nil {
					from = append(from, last.Type)
				}
				if decl.Tok == token.CONST || last.Type == nil {
					from = append(from, last.Values...)
				}
				for _, name := range spec.Names {
					f(name, from)
				}
			}
		}
	}
}

// Mentions returns the first part of e that depends on the word size or on
// cgo, or is a name for which varies holds. It returns nil if there is none.
//
// It leaves out what cannot alter the kind of thing that e is: the members of
// struct, interface and function types, and the contents of literals.
func Mentions(e ast.Expr, varies func(*ast.Ident) bool) (part ast.Expr) {
	ast.Inspect(e, func(n ast.Node) bool {
		if part != nil {
			return false
		}
		switch n := n.(type) {
		case *ast.StructType, *ast.InterfaceType, *ast.FuncType, *ast.FuncLit:
			return false
		case *ast.CompositeLit:
			if n.Type != nil {
				part = Mentions(n.Type, varies)
			}
			return false
		case *ast.UnaryExpr: // ^uint(0)
			if conv, ok := ast.Unparen(n.X).(*ast.CallExpr); ok && n.Op == token.XOR && (named(conv.Fun, "uint") || named(conv.Fun, "uintptr")) {
				part = n
			}
		case *ast.SelectorExpr:
			if named(n.X, "C") || named(n.X, "unsafe") && strings.HasSuffix(n.Sel.Name, "of") {
				part = n
			}
		case *ast.Ident:
			if strings.HasPrefix(n.Name, "_C") || varies(n) { // _C is cgo's spelling of C.
				part = n
			}
		}
		return true
	})
	return part
}

func named(e ast.Expr, name string) bool {
	id, ok := e.(*ast.Ident)
	return ok && id.Name == name
}
