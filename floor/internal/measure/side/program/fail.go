package program

import (
	"go/ast"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
)

// CanFail reports whether the test d has a way to fail, other than a crash in
// the code that it runs. Unlike [File.Asserts] it leaves out dead code.
func (d *Decl) CanFail() bool {
	return canon.Output(d.Syntax, d.Func) != nil || d.canFail(d.Node, map[*Decl]bool{d: true})
}

func (f *File) canFail(root ast.Node, visited map[*Decl]bool) (found bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		if found {
			return false
		}
		switch n := n.(type) {
		case *ast.IfStmt:
			if f.IsFalse(n.Cond) {
				found = n.Else != nil && f.canFail(n.Else, visited)
				return false
			}
		case *ast.BlockStmt:
			for _, stmt := range n.List {
				found = found || f.canFail(stmt, visited)
				if _, returns := stmt.(*ast.ReturnStmt); returns {
					break
				}
			}
			return false
		case *ast.CallExpr:
			found = f.fails(n)
		case *ast.Ident: // a helper, which may be called elsewhere: t.Run("", sub)
			if helper := f.namedCheck(n); helper != nil && !visited[helper] {
				visited[helper] = true
				found = helper.canFail(helper.Node, visited)
			}
		}
		return true
	})
	return found
}

var exiting = regexp.MustCompile(`^(\.panic|log\.(Fatal|Panic)\w*|os\.Exit)$`)

// fails reports whether a call can fail a test by itself.
func (f *File) fails(call *ast.CallExpr) bool {
	callee, role := f.Callee(call), f.Role(call)
	if role != Other {
		return role == Fail || role == Assert
	}
	// A library that is handed the test is there to assert.
	return f.Test && exiting.MatchString(callee.String()) ||
		f.isDependency(callee.Path) && slices.ContainsFunc(call.Args, f.IsTesting)
}

// namedCheck returns the function or variable that id uses, if it serves only checks.
func (f *File) namedCheck(id *ast.Ident) *Decl {
	ref, global := f.refOf(f.Info.Uses[id])
	dir, own := f.Package.dirOf(ref.Path)
	if !global || !own || dir != f.Package.Dir && !f.Package.Program.MayServeChecks(dir) {
		return nil
	}
	return f.resolveCheck(ref)
}

var badStatus, goodStatus = regexp.MustCompile(`^[45]\d\d$`), regexp.MustCompile(`^2\d\d$`)

// IsBadStatus reports whether e is a constant that HTTP has for a failure.
func (f *File) IsBadStatus(e ast.Expr) bool { return f.isStatus(e, badStatus) }

// IsGoodStatus reports whether e is a constant that HTTP has for success.
func (f *File) IsGoodStatus(e ast.Expr) bool { return f.isStatus(e, goodStatus) }

func (f *File) isStatus(e ast.Expr, class *regexp.Regexp) bool {
	v := f.Info.Types[e].Value
	return v != nil && class.MatchString(v.ExactString())
}
