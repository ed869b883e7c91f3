package patch

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Footprint is the code around a patch that the patch bears on.
type Footprint struct {
	hull     span     // from its first edit to its last
	mentions []string // the names on its lines, before and after
	// binds has the names that it declares or no longer declares, and scope is
	// where those can be seen.
	binds []string
	scope span
}

// Footprint returns the footprint of one of f's patches.
func (f *File) Footprint(p Patch) Footprint {
	if f.syntax == nil || len(p.Edits) == 0 {
		return Footprint{}
	}
	edits := f.plain(p.Edits)
	fp := Footprint{hull: span{edits[0].Start, edits[len(edits)-1].End}}
	lines := wholeLines(f.text, fp.hull)
	for i := range edits {
		edits[i].Start -= lines.start
		edits[i].End -= lines.start
	}
	old := f.text[lines.start:lines.end]
	text, _ := edit.Apply(old, edits) // it applied before
	balance := make(map[string]int)
	for sign, text := range map[int][]byte{-1: old, +1: text} {
		all, declared := names(text)
		fp.mentions = append(fp.mentions, all...)
		for _, name := range declared {
			balance[name] += sign
		}
	}
	adds := false
	for name, n := range balance {
		if n != 0 && name != "_" {
			fp.binds, adds = append(fp.binds, name), adds || n > 0
		}
	}
	if len(fp.binds) > 0 {
		fp.scope = f.scope(fp.hull, adds)
	}
	return fp
}

// scope returns the innermost scope around s. If the edit there adds a name, it may
// declare it before a statement that starts with s, and so outside that statement.
func (f *File) scope(s span, adds bool) span {
	path, _ := astutil.PathEnclosingInterval(f.syntax, f.tokens.Pos(s.start), f.tokens.Pos(min(s.end, f.tokens.Size())))
	for _, n := range path {
		switch n.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.ForStmt, *ast.RangeStmt, *ast.IfStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt:
			if !adds || f.span(n).start < s.start {
				return f.span(n)
			}
		}
	}
	return span{0, len(f.text)}
}

// names returns the names in a fragment of Go that are no selectors, and those of them
// that it declares:
//
//	a, b :=
//	var a, b
//	var (a; b)
func names(text []byte) (all, declared []string) {
	var (
		s               scanner.Scanner
		prev            token.Token
		list            []string // the names just before, with commas between them
		declares, group bool
		depth           int // of the parentheses in the group
	)
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	for _, tok, lit := s.Scan(); tok != token.EOF; _, tok, lit = s.Scan() {
		switch {
		case tok == token.IDENT && prev != token.PERIOD:
			all, list = append(all, lit), append(list, lit)
			if declares && prev != token.IDENT {
				declared = append(declared, lit)
			}
		case tok == token.COMMA:
		case tok == token.VAR, tok == token.CONST, tok == token.TYPE:
			declares, list = true, nil
		case tok == token.LPAREN && prev.IsKeyword() && declares:
			group = true
		default:
			if tok == token.DEFINE {
				declared = append(declared, list...)
			}
			if group && tok == token.LPAREN {
				depth++
			} else if group && tok == token.RPAREN {
				group, depth = depth > 0, max(depth-1, 0)
			}
			declares, list = group && tok == token.SEMICOLON, nil
		}
		prev = tok
	}
	return all, declared
}

// Nests reports whether one of two patches of a file lies between edits of the other.
func (a Footprint) Nests(b Footprint) bool {
	return a.hull.start < b.hull.end && b.hull.start < a.hull.end
}

// Rebinds reports whether one of two patches of a file declares, or no longer declares,
// a name that the other mentions where it could mean that declaration.
func (a Footprint) Rebinds(b Footprint) bool { return a.rebinds(b) || b.rebinds(a) }

func (a Footprint) rebinds(b Footprint) bool {
	return a.scope.start <= b.hull.end && b.hull.start <= a.scope.end &&
		slices.ContainsFunc(a.binds, func(name string) bool { return slices.Contains(b.mentions, name) })
}
