// Package loopvar finds the loops that can tell whether each iteration has its own
// variables, as it has since Go 1.22. Those are the loops in which a reference to
// one, be it a pointer or a closure, may outlive the iteration.
//
// It errs towards naming a loop: a reference is followed through local variables
// and the package's own functions, and any other that is given it may keep it.
package loopvar

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"
)

// PerIteration is the go line from which each iteration has its own variables.
const PerIteration = "1.22"

// A Loop is one that can tell.
type Loop struct {
	Pos token.Pos  // of the for keyword
	Use *ast.Ident // of its variable, where that escapes
	How string     // as in "is captured by a function that may run later"
}

// Find returns the loops that can tell in a package's files.
func Find(files []*ast.File, info *types.Info) (loops []Loop) {
	root := inspector.New(files).Root()
	t := newTracer(root, info)
	for file := range root.Children() {
		// A //go:build line that names a version of Go overrides the go line.
		if file.Node().(*ast.File).GoVersion != "" {
			continue
		}
		for stmt := range file.Preorder((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
			for _, id := range declared(stmt.Node()) {
				v, _ := info.Defs[id].(*types.Var)
				if use, how := t.outlives(v, stmt); use != nil {
					loops = append(loops, Loop{stmt.Node().Pos(), use, how})
					break
				}
			}
		}
	}
	return loops
}

// declared returns the variables that a loop declares:
//
//	for i, j := 0, n; ...
//	for k, v := range ...
func declared(stmt ast.Node) (ids []*ast.Ident) {
	var names []ast.Expr
	switch stmt := stmt.(type) {
	case *ast.ForStmt:
		if init, ok := stmt.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
			names = init.Lhs
		}
	case *ast.RangeStmt:
		if stmt.Tok == token.DEFINE {
			names = []ast.Expr{stmt.Key, stmt.Value}
		}
	}
	for _, name := range names {
		if id, ok := name.(*ast.Ident); ok {
			ids = append(ids, id)
		}
	}
	return ids
}
