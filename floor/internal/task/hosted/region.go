package hosted

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strconv"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A region is one top-level declaration of a file, with the space after it. The
// first of a file has its package clause and imports.
type region struct {
	start int         // its offset before the change
	edits []edit.Edit // what the plan does to it
	// imports is set if it is the first, or if the plan changes which imports
	// it uses. An import must go with its last use, so these depend on each other.
	imports bool
	added   bool // the file gains or loses a declaration
}

// regionsOf cuts a change into regions. It is all one if the declarations before
// and after cannot be paired.
func regionsOf(c edit.Change, nameOf func(importPath string) string) []*region {
	before, after := outline(c.Before, nameOf), outline(c.After, nameOf)
	if before == nil || !slices.EqualFunc(before, after, func(a, b part) bool { return a.name == b.name }) {
		return []*region{{edits: shifted(c, 0), added: true}}
	}
	regions := make([]*region, len(before))
	for i, was := range before {
		r := &region{start: was.start, imports: i == 0}
		if now := after[i]; !bytes.Equal(was.text, now.text) {
			r.edits = shifted(edit.Change{File: c.File, Before: was.text, After: now.text}, was.start)
			r.imports = r.imports || was.uses["."] > 0 || !maps.Equal(was.uses, now.uses)
		}
		regions[i] = r
	}
	return regions
}

// shifted returns the edits of c, moved by offset. No two touch, since hosts
// disagree on the order of those that do.
func shifted(c edit.Change, offset int) (edits []edit.Edit) {
	for _, e := range c.Edits() {
		e.Start, e.End = e.Start+offset, e.End+offset
		if last := len(edits) - 1; last >= 0 && edits[last].End == e.Start {
			edits[last].End, edits[last].New = e.End, edits[last].New+e.New
		} else {
			edits = append(edits, e)
		}
	}
	return edits
}

// A part is a region of one version of a file.
type part struct {
	name  string // the first that it declares
	start int
	text  []byte
	// uses counts the names of imports before a dot. A local of the same name
	// may be among them, so that only equal counts prove anything. A dot
	// import counts as used everywhere.
	uses map[string]int
}

// outline returns the parts of a Go file, or nil if it is none.
func outline(data []byte, nameOf func(importPath string) string) []part {
	if len(data) == 0 {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", data, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	imported := make(map[string]bool)
	for _, spec := range file.Imports {
		if spec.Name != nil {
			imported[spec.Name.Name] = true
		} else if path, err := strconv.Unquote(spec.Path.Value); err == nil {
			imported[nameOf(path)] = true
		}
	}
	parts := []part{{}}
	for _, decl := range file.Decls {
		if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.IMPORT {
			continue
		}
		p, start := part{uses: make(map[string]int)}, decl.Pos()
		if imported["."] {
			p.uses["."] = 1
		}
		for n := range ast.Preorder(decl) {
			switch n := n.(type) {
			case *ast.CommentGroup:
				start = min(start, n.Pos())
			case *ast.Ident:
				if p.name == "" {
					p.name = n.Name
				}
			case *ast.SelectorExpr:
				if x, ok := n.X.(*ast.Ident); ok && imported[x.Name] {
					p.uses[x.Name]++
				}
			}
		}
		p.start = int(start - file.FileStart)
		parts = append(parts, p)
	}
	end := len(data)
	for i := len(parts) - 1; i >= 0; i-- {
		parts[i].text, end = data[parts[i].start:end], parts[i].start
	}
	return parts
}
