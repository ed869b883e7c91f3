package site

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A Rewrite is part of what a precondition expects a fix to do.
//
// Its text is a format. Nodes among the arguments stand for their own source.
// In the format itself, $x stands for any expression or name that the fix chose,
// and @p for the name under which standard package p is or will be imported.
// Predeclared names in it must mean what they usually do.
type Rewrite struct {
	pos, end token.Pos
	format   string
	args     []any
}

// Replace expects n to become the given text. If n is an expression, the text
// must bind as one operand of whatever surrounds it.
func Replace(n ast.Node, format string, args ...any) Rewrite {
	if Is[ast.Expr](n) {
		format = "(" + format + ")"
	}
	return Span(n.Pos(), n.End(), format, args...)
}

// Span expects the source from pos to end to become the given text.
func Span(pos, end token.Pos, format string, args ...any) Rewrite {
	return Rewrite{pos, end, format, args}
}

// Delete expects n to go.
func Delete(n ast.Node) Rewrite { return Span(n.Pos(), n.End(), "") }

// Args stands for the arguments of call in a [Rewrite], with any "...".
func (s *Site) Args(call *ast.CallExpr) string { return s.Text(call.Lparen+1, call.Rparen) }

// Chosen holds what a fix wrote in place of each $x.
type Chosen map[string]ast.Expr

// Name returns the identifier that was chosen for $x.
func (c Chosen) Name(x string) string { return As[*ast.Ident](c[x]).Name }

// Expect requires that the fix make these changes and no others, apart from
// imports, comments, layout and parentheses that make no difference.
//
// It compares the syntax trees around each edit, so a fix that upsets precedence
// or drops a "..." fails without anyone having foreseen it.
func (s *Site) Expect(changes ...Rewrite) Chosen {
	chosen, ok := s.compare(changes)
	s.Require(ok, Shape, "the edit is not the rewrite known to be equivalent")
	return chosen
}

// Try is [Site.Expect] for an analyzer that has several ways to rewrite.
func (s *Site) Try(changes ...Rewrite) bool {
	_, ok := s.compare(changes)
	return ok
}

func (s *Site) compare(changes []Rewrite) (Chosen, bool) {
	var excerpts []*excerpt
	for _, c := range changes {
		x := s.excerptAround(c.pos, c.end)
		s.Shape(x != nil)
		x.want = []analysis.TextEdit{{Pos: c.pos, End: c.end, NewText: []byte(s.render(c))}}
		excerpts = append(excerpts, x)
	}
	for _, e := range s.Fix.TextEdits {
		e.End = max(e.Pos, e.End)
		if s.editsImports(e) {
			continue
		}
		x := s.excerptAround(e.Pos, e.End)
		if x == nil {
			return nil, false
		}
		x.got = []analysis.TextEdit{e}
		excerpts = append(excerpts, x)
	}
	m := matcher{chosen: Chosen{}}
	for _, x := range joined(excerpts) {
		want, got := s.parseEdited(x, x.want), s.parseEdited(x, x.got)
		if want == nil || got == nil || !m.match(want.Decls, got.Decls) {
			return nil, false
		}
	}
	for _, c := range changes {
		for _, word := range words.FindAllString(c.format, -1) {
			if word[0] == '@' {
				s.requireImport(m.chosen.Name("_"+word[1:]), word[1:], c.pos)
			} else if types.Universe.Lookup(word) != nil {
				s.requirePredeclared(word, c.pos)
			}
		}
	}
	s.expected = true
	return m.chosen, true
}

// ExpectText requires that the fix's one edit put text in place of the source
// from pos to end. It parses nothing, so it suits comments and frequent fixes.
func (s *Site) ExpectText(pos, end token.Pos, text string) {
	s.ExpectEdits(analysis.TextEdit{Pos: pos, End: end, NewText: []byte(text)})
	if types.Universe.Lookup(text) != nil {
		s.requirePredeclared(text, pos)
	}
}

// ExpectEdits requires that the fix have exactly these edits.
func (s *Site) ExpectEdits(edits ...analysis.TextEdit) {
	s.Shape(slices.EqualFunc(s.Fix.TextEdits, edits, func(a, b analysis.TextEdit) bool {
		return a.Pos == b.Pos && a.End == b.End && string(a.NewText) == string(b.NewText)
	}))
	s.expected = true
}

// Edits reports whether one of the fix's edits covers all of n.
func (s *Site) Edits(n ast.Node) bool {
	return slices.ContainsFunc(s.Fix.TextEdits, func(e analysis.TextEdit) bool { return e.Pos <= n.Pos() && n.End() <= e.End })
}

var (
	words = regexp.MustCompile(`[$@%.]?\w+`)
	holes = strings.NewReplacer("$", hole, "@", hole+"_")
)

func (s *Site) render(c Rewrite) string {
	args := slices.Clone(c.args)
	for i, arg := range args {
		switch n := arg.(type) {
		case *ast.Ident:
			args[i] = n.Name
		case ast.Expr:
			args[i] = "(" + s.Source(n) + ")"
		case ast.Node:
			args[i] = s.Source(n)
		}
	}
	return fmt.Sprintf(holes.Replace(c.format), args...)
}

// Start returns where decl begins, its doc comment included.
func Start(decl ast.Node) token.Pos {
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil {
		return fn.Doc.Pos()
	}
	return decl.Pos()
}

func (s *Site) fileAt(pos token.Pos) *ast.File {
	i := slices.IndexFunc(s.Pass.Files, func(f *ast.File) bool { return f.FileStart <= pos && pos <= f.FileEnd })
	s.Shape(i >= 0)
	return s.Pass.Files[i]
}

// editsImports reports whether e ends before the first declaration that is not
// an import, or puts an import just before it.
func (s *Site) editsImports(e analysis.TextEdit) bool {
	for _, decl := range s.fileAt(e.Pos).Decls {
		gen, ok := decl.(*ast.GenDecl)
		if !ok || gen.Tok != token.IMPORT {
			return e.End < Start(decl) || e.End == Start(decl) && strings.HasPrefix(string(e.NewText), "import ")
		}
	}
	return true
}

// Source returns the text of n.
func (s *Site) Source(n ast.Node) string { return s.Text(n.Pos(), n.End()) }

// Text returns the source from pos to end.
func (s *Site) Text(pos, end token.Pos) string {
	file := s.Pass.Fset.File(pos)
	src := s.sources.get(file, func() []byte {
		src, _ := s.Pass.ReadFile(file.Name()) // an error shows as the wrong size
		return src
	})
	s.Require(len(src) == file.Size(), Shape, "the file cannot be read as it was analysed")
	return string(src[file.Offset(pos):file.Offset(end)])
}
