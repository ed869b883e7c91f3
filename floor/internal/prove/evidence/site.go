package evidence

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
)

// A site is what a fix changes, as far as evidence goes.
type site struct {
	// writes says how the changed code may write state, or is "" if it cannot.
	writes string
	// opaque names a changed file that coverage does not see into.
	opaque string
	// Some statements must run with the fix. Others, which it deletes or which
	// read what it changes, are looked for in the code without it.
	with, without []probe
}

// A probe is the start of a statement that a test must execute.
type probe struct {
	pkg, file    string
	line, column int
	first, last  int // the lines of the block that holds it
}

// A span is a range of bytes.
type span struct{ start, end int }

func locate(before, after *code, f Fix) site {
	var s site
	for _, c := range f.Files {
		if !strings.HasSuffix(c.File, ".go") {
			if !strings.HasSuffix(c.File, ".md") {
				s.opaque, s.writes = c.File, cmp.Or(s.writes, c.File+" is not Go")
			}
			continue
		}
		if strings.HasSuffix(c.File, "_test.go") {
			continue // the classifier has judged it, and it is no part of the program
		}
		var old, cut, fresh []span
		shift := 0
		for _, h := range udiff.Lines(string(c.Before), string(c.After)) {
			old = append(old, span{h.Start, h.End})
			fresh = append(fresh, span{h.Start + shift, h.Start + shift + len(h.New)})
			if len(codeLines([]byte(h.New), 0)) == 0 {
				cut = append(cut, span{h.Start, h.End})
			}
			shift += len(h.New) - (h.End - h.Start)
		}
		s.with = append(s.with, probes(after, c.File, fresh)...)
		s.without = append(s.without, probes(before, c.File, cut)...)
		s.writes = cmp.Or(s.writes, writesIn(after, c.File, fresh), writesIn(before, c.File, old))
	}
	seen := make(map[string]bool)
	for _, c := range f.Decls {
		if c.Kind != decl.Func && c.Kind != decl.File && (c.Effect == verdict.Value || c.Effect == verdict.Shape) {
			s.addReaders(before, c.Name, seen)
		}
		if c.Kind == decl.File && c.Effect != verdict.None {
			s.writes = cmp.Or(s.writes, c.File+" changes a directive or what is initialised")
		}
	}
	return s
}

// addReaders treats a change to the named constant, variable or type as an edit
// to each statement that uses it, directly or through other such declarations.
func (s *site) addReaders(c *code, name string, seen map[string]bool) {
	if seen[name] {
		return
	}
	seen[name] = true
	for _, user := range c.checks.Tree.Graph().Users(name) {
		if user.Test {
			continue
		} else if user.Kind != decl.Func {
			s.addReaders(c, user.Name, seen)
			continue
		}
		fn, ok := c.Function(c.ws.PackageOf(user.File), user.Name)
		if !ok {
			s.opaque, s.writes = user.File, cmp.Or(s.writes, user.File+" is for another build")
			continue
		}
		var uses []span
		for id := range astutil.Find[*ast.Ident](fn.FuncDecl) {
			if decl.Name(fn.Info.Uses[id]) == name {
				_, start := fn.Locate(id.Pos())
				uses = append(uses, span{start, start + len(id.Name)})
			}
		}
		file, start := fn.Locate(fn.Pos())
		if uses == nil { // it uses only a field
			uses = []span{{start, start + len("func")}}
		}
		s.without = append(s.without, probes(c, file, uses)...)
		s.writes = cmp.Or(s.writes, writesIn(c, file, uses))
	}
}

// codeLines returns the span of the code in each line of src that has more than
// comments and closing brackets, with base added.
func codeLines(src []byte, base int) (lines []span) {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(src))
	s.Init(file, src, nil, 0)
	for pos, tok, _ := s.Scan(); tok != token.EOF; pos, tok, _ = s.Scan() {
		start := file.Offset(pos)
		if n := len(lines); n > 0 && base+start < lines[n-1].end ||
			slices.Contains([]token.Token{token.RBRACE, token.RPAREN, token.RBRACK, token.SEMICOLON, token.COMMA}, tok) {
			continue
		}
		line, _, _ := bytes.Cut(src[start:], []byte("\n"))
		lines = append(lines, span{base + start, base + start + len(line)})
	}
	return lines
}

// probes returns the statements in the given lines of a file. For a line in
// which none starts, it is the statement that the line continues.
func probes(c *code, name string, spans []span) (list []probe) {
	u := c.ws.UnitOf(name)
	if u == nil || len(spans) == 0 {
		return nil
	}
	checked := c.checker.Check(u)
	file := checked.Syntax(name)
	tf := checked.Fset.File(file.FileStart)
	add := func(pos token.Pos) {
		at := tf.PositionFor(pos, false)
		p := probe{u.Package.Path, name, at.Line, at.Column, at.Line, at.Line}
		for n := range ast.Preorder(file) {
			if (astutil.Is[*ast.BlockStmt](n) || astutil.Is[*ast.CaseClause](n)) && n.Pos() < pos && pos < n.End() {
				p.first, p.last = tf.PositionFor(n.Pos(), false).Line, tf.PositionFor(n.End(), false).Line
			}
		}
		list = append(list, p)
	}
	for _, s := range spans {
		for _, line := range codeLines(c.ws.File(name).Data[s.start:s.end], s.start) {
			from, to := tf.Pos(line.start), tf.Pos(line.end)
			var around token.Pos
			found := len(list)
			ast.Inspect(file, func(n ast.Node) bool {
				if n == nil || n.End() <= from || n.Pos() >= to {
					return false
				}
				var pos token.Pos
				switch n := n.(type) {
				case *ast.CaseClause:
					pos = n.Colon + 1
				case *ast.CommClause:
					pos = n.Colon + 1
				case *ast.FuncDecl: // for its signature
					if n.Body != nil {
						pos = n.Body.Lbrace + 1
					}
				case *ast.BlockStmt, *ast.EmptyStmt:
				case ast.Stmt:
					pos = n.Pos()
				}
				if pos.IsValid() && n.Pos() >= from {
					add(pos)
				} else if pos.IsValid() {
					around = pos
				}
				return true
			})
			if len(list) == found && around.IsValid() {
				add(around)
			}
		}
	}
	return list
}

// writesIn says how a declaration that spans touch may write state. The whole
// of it counts, since a changed condition or return decides which writes happen.
func writesIn(c *code, name string, spans []span) string {
	u := c.ws.UnitOf(name)
	if u == nil {
		return ""
	}
	checked := c.checker.Check(u)
	for d := range decl.In(checked, slices.Index(checked.Files, checked.Syntax(name))) {
		_, start := checked.Locate(d.Node.Pos())
		_, end := checked.Locate(d.Node.End())
		if slices.ContainsFunc(spans, func(s span) bool { return s.start < end && s.end > start }) {
			if how := purity.Writes(c.Code(checked, d.Node, nil)); how != "" {
				return decl.Short(d.Name) + " " + how
			}
		}
	}
	return ""
}
