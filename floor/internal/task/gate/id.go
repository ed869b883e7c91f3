package gate

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// Users store these IDs, so what goes into them may not change.

// fingerprint covers the edits to checks and nothing else, not even their lines,
// so that an approval survives a rebase and further work on the source. For a
// diff without any it covers the whole.
func fingerprint(changes []edit.Change, signals []verdict.Signal) string {
	var parts []string
	for _, s := range signals {
		parts = append(parts, fmt.Sprintf("%q %q %q", s.File, s.Before, s.After))
	}
	if len(signals) == 0 {
		for _, c := range changes {
			parts = append(parts, fmt.Sprintf("%q %x %x", c.File, sha256.Sum256(c.Before), sha256.Sum256(c.After)))
		}
	}
	slices.Sort(parts)
	return shortSum(strings.Join(parts, "\n"))
}

func shortSum(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

// identify gives each signal an ID of its own. That covers the test that it is in,
// so that approving a skip in one does not approve the same line in another.
func identify(changes []edit.Change, signals []verdict.Signal) []verdict.Signal {
	type side struct {
		file string
		old  bool
	}
	after, before := edit.Overlay(changes), edit.Overlay(edit.Reverse(changes))
	outlines, alike := make(map[side][]scope), make(map[string]int)
	signals = slices.Clone(signals)
	for i := range signals {
		s := &signals[i]
		at, files := side{s.File, s.After == ""}, after
		if at.old { // what is only removed is placed where it was
			files = before
		}
		if _, ok := outlines[at]; !ok && strings.HasSuffix(s.File, ".go") {
			outlines[at] = outline(files[s.File])
		}
		for _, in := range outlines[at] {
			if in.first <= s.Line && s.Line <= in.last {
				s.In = strings.TrimPrefix(s.In+"/"+in.name, "/")
			}
		}
		first := editID(*s, 0)
		s.ID = editID(*s, alike[first])
		alike[first]++
	}
	return signals
}

// editID returns the ID of a signal that comes after so many just like it.
func editID(s verdict.Signal, alike int) string {
	return shortSum(fmt.Sprintf("%q %q %q %q%d", s.File, s.In, s.Before, s.After, alike))
}

// takesBack reports whether s is the reverse of an edit with one of the IDs.
func takesBack(s verdict.Signal, ids []string) bool {
	s.Before, s.After = s.After, s.Before
	return slices.Contains(ids, editID(s, 0))
}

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
		isMoved := s.In != "" && (path.Dir(other.File) == path.Dir(s.File) || path.Base(other.File) == path.Base(s.File))
		return other.In == s.In && (other.File == s.File || isMoved)
	})
}
