package checks

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// mendsNames reports whether a check did not compile for names that were undefined, and differs only
// in naming source that has them, be it in another package or another case:
//
//	centerText(s, 10)   =>   layout.CenterText(s, 10)
func (c *comparison) mendsNames() bool {
	b, a := c.Before, c.After
	if !astutil.Has(b.Node, func(e ast.Expr) bool { return undefinedName(b, e) != "" }) {
		return false
	}
	undefined := make(map[string]bool)
	was := withBareNames(b, func(e ast.Expr) string {
		name := undefinedName(b, e)
		undefined[strings.ToLower(name)] = true
		return name
	})
	delete(undefined, "")
	return was == withBareNames(a, func(e ast.Expr) string {
		if ref, _ := a.RefOf(e); undefined[strings.ToLower(ref.Name)] && a.Resolve(ref) != nil && !a.Resolve(ref).IsCheck() && !c.diff.IsNew(a.File, ref) {
			return ref.Name
		}
		return ""
	})
}

// mendsCalls reports whether a check did not compile, as it gave the source too few arguments or too many, and no longer does so.
// It then follows a change that came before the diff.
func (c *comparison) mendsCalls() bool {
	miscounts := func(d *program.Decl) bool {
		return astutil.Has(d.Node, func(call *ast.CallExpr) bool {
			signature, ok := d.Info.TypeOf(call.Fun).(*types.Signature)
			spreads := len(call.Args) == 1 && astutil.Is[*ast.CallExpr](call.Args[0])
			return ok && !signature.Variadic() && !spreads && d.CallsSubject(call) && signature.Params().Len() != len(call.Args)
		})
	}
	return c.Before != nil && c.After != nil && miscounts(c.Before) && !miscounts(c.After)
}

// withBareNames returns the text of d with the expressions that have a name in lower case, and without their package.
// Its canonical form will not do, as that depends on types which one version lacks.
func withBareNames(d *program.Decl, nameOf func(ast.Expr) string) string {
	var out strings.Builder
	text := func(from, to token.Pos) []byte { return d.Data[from-d.Syntax.FileStart : to-d.Syntax.FileStart] }
	done := d.Node.Pos()
	ast.Inspect(d.Node, func(n ast.Node) bool {
		e, ok := n.(ast.Expr)
		if !ok || nameOf(e) == "" {
			return true
		}
		fmt.Fprintf(&out, "%s·%s", text(done, e.Pos()), strings.ToLower(nameOf(e)))
		done = e.End()
		return false
	})
	return out.String() + string(text(done, d.Node.End()))
}

// undefinedName returns the name in "name" or "pkg.Name" if nothing declares the first word, and else "".
// A library that is missing has its import all the same.
func undefinedName(d *program.Decl, e ast.Expr) string {
	first, last := e, e
	if sel, ok := e.(*ast.SelectorExpr); ok {
		first, last = sel.X, sel.Sel
	}
	id, ok := first.(*ast.Ident)
	if !ok || d.Info.ObjectOf(id) != nil || program.IsBlank(id) || !astutil.Is[*types.Func](d.Info.Defs[d.Ident]) || !isOperand(d, e) {
		return ""
	}
	return last.(*ast.Ident).Name
}

// isOperand reports whether e is neither a member's name nor a key, which lack an object too if a type is unknown.
func isOperand(d *program.Decl, e ast.Expr) bool {
	switch parent := parentOf(d, e).(type) {
	case *ast.SelectorExpr:
		return parent.X == e
	case *ast.KeyValueExpr:
		return parent.Value == e
	}
	return true
}
