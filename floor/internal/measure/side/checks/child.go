package checks

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A test binary may run itself, to stand in for a tool. Code that runs only in such a
// child is a fake: it may exit and change globals as it likes.

// inChild reports whether code of d runs only in a child process that a test starts:
//
//	if os.Getenv("ACT_AS_TOOL") == "" { return }; code
//	if os.Getenv("ACT_AS_TOOL") == "1" { code }
func inChild(d *program.Decl, code ast.Node) bool {
	return isGuardedForChild(d, code) || servesChild(d, make(map[string]bool))
}

// servesChild reports whether d is a helper that only code in a child calls.
func servesChild(d *program.Decl, open map[string]bool) bool {
	if open[d.Name] {
		return true
	}
	open[d.Name] = true
	written := d.Package.Lookup(d.Name) // d may be a draft
	if written == nil || d.Func == nil || d.Receiver() != "" || d.IsTest() || d.RunsFirst() ||
		slices.ContainsFunc(d.Func.Type.Params.List, func(param *ast.Field) bool { return d.IsTesting(param.Type) }) {
		return false
	}
	users := written.Readers()
	return len(users) > 0 && !slices.ContainsFunc(users, func(user *program.Decl) bool {
		inParent := func(use ast.Expr) bool { return user.Denotes(d.Ref())(use) && !isGuardedForChild(user, use) }
		return astutil.Has(user.Node, inParent) && !servesChild(user, open)
	})
}

func isGuardedForChild(d *program.Decl, code ast.Node) bool {
	return astutil.Has(d.Node, func(guard *ast.IfStmt) bool {
		isAfter := guard.End() <= code.Pos() && slices.Contains(d.Statements(), ast.Stmt(guard)) &&
			(astutil.Is[*ast.ReturnStmt](astpart.Last(guard.Body.List)) || d.Does(guard.Body, program.Skip) > 0)
		if !isAfter && !astutil.Within(code, guard.Body) {
			return false
		}
		holds, known := withoutChildVariable(d, guard.Cond)
		return known && holds == isAfter
	})
}

// isForChild reports whether a statement does nothing outside a child process.
func isForChild(d *program.Decl, n ast.Node) bool {
	guard, ok := n.(*ast.IfStmt)
	if !ok || hasElse(guard) {
		return false
	}
	holds, known := withoutChildVariable(d, guard.Cond)
	return known && !holds
}

// withoutChildVariable returns the value that a condition has in the test binary itself,
// if it asks for a variable that the tests set only for their children.
func withoutChildVariable(d *program.Decl, cond ast.Expr) (holds, known bool) {
	comparison, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok || comparison.Op != token.EQL && comparison.Op != token.NEQ {
		return false, false
	}
	value := comparison.X
	other, isConstant := d.StringValue(comparison.Y)
	if !isConstant {
		return false, false
	}
	if definitions := d.Definitions(d.Local(value)); len(definitions) == 1 {
		value = definitions[0]
	}
	getenv, ok := value.(*ast.CallExpr)
	if !ok || d.Callee(getenv).String() != "os.Getenv" || len(getenv.Args) != 1 {
		return false, false
	}
	name, _ := d.StringValue(getenv.Args[0])
	spelt := d.Text(getenv.Args[0])
	setForChild := slices.ContainsFunc(d.Package.Files, func(f *program.File) bool {
		return f.Test && program.ContainsAny(f.Data, `"`+name+"=", `"`+name+`":`, spelt+`+"=`, spelt+` + "=`, "t.Setenv("+spelt)
	})
	return (other == "") == (comparison.Op == token.EQL), name != "" && name != "CI" && setForChild
}
