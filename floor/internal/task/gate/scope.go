package gate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
)

// scopesOf returns a function that names what holds a line of a file: a declaration and its subtests, a job or a target.
func scopesOf(file string, data []byte) func(line int) string {
	if !strings.HasSuffix(file, ".go") {
		return ci.Scopes(file, data)
	}
	scopes := outline(data)
	return func(line int) string {
		var names []string
		for _, in := range scopes {
			if in.first <= line && line <= in.last {
				names = append(names, in.name)
			}
		}
		return strings.Join(names, "/")
	}
}

// isInDeclaration reports whether s is in Go code, which stays the same check if it moves to another file.
func isInDeclaration(s verdict.Signal) bool { return s.In != "" && strings.HasSuffix(s.File, ".go") }

// A scope is the lines of a declaration or of a subtest.
type scope struct {
	name        string
	first, last int
}

// outline returns the scopes of a Go file, each before those that it holds.
func outline(src []byte) (scopes []scope) {
	if src == nil {
		return nil
	}
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", src, parser.SkipObjectResolution) // as far as it parses
	add := func(name string, n ast.Node) {
		scopes = append(scopes, scope{name, fset.PositionFor(n.Pos(), false).Line, fset.PositionFor(n.End(), false).Line})
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			name := n.Name.Name
			if n.Recv.NumFields() > 0 {
				name = strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*") + "." + name
			}
			add(name, n)
		case *ast.ValueSpec:
			add(n.Names[0].Name, n)
		case *ast.TypeSpec:
			add(n.Name.Name, n)
		case *ast.CallExpr: // t.Run("name", func(...) {...})
			if len(n.Args) < 2 {
				continue
			}
			name, ok := n.Args[0].(*ast.BasicLit)
			if _, runs := n.Args[len(n.Args)-1].(*ast.FuncLit); ok && runs && name.Kind == token.STRING {
				add(name.Value[1:max(1, len(name.Value)-1)], n)
			}
		}
	}
	return scopes
}

// anyAbout reports whether any of signals is about the same check as s, whatever the edit. A
// declaration stays the same one if its file is renamed, or its folder.
func anyAbout(signals []verdict.Signal, s verdict.Signal) bool {
	return slices.ContainsFunc(signals, func(other verdict.Signal) bool {
		isMoved := isInDeclaration(s) && (path.Dir(other.File) == path.Dir(s.File) || path.Base(other.File) == path.Base(s.File))
		return other.In == s.In && (other.File == s.File || isMoved)
	})
}
