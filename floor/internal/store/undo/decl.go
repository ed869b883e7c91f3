package undo

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// A span is where a declaration stands in its file.
type span struct{ start, end int }

// An outline has the declarations of a Go file but its imports, by name. Those that share one, as init may, are numbered.
type outline map[string]span

// outlineOf returns an empty outline for any text that is not well-formed Go.
func outlineOf(text []byte) outline {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", string(text), parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	found, count := make(outline), make(map[string]int)
	for _, decl := range file.Decls {
		name, tokens := nameOf(decl), fset.File(file.FileStart)
		if count[name]++; name != "" {
			found[name+strings.Repeat("'", count[name]-1)] = span{tokens.Offset(decl.Pos()), tokens.Offset(decl.End())}
		}
	}
	return found
}

// nameOf returns the first name that decl declares, or "" for imports.
func nameOf(decl ast.Decl) string {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv.NumFields() > 0 {
			return "(" + types.ExprString(decl.Recv.List[0].Type) + ")." + decl.Name.Name
		}
		return decl.Name.Name
	case *ast.GenDecl:
		switch spec := astpart.Last(decl.Specs[:min(len(decl.Specs), 1)]).(type) {
		case *ast.ValueSpec:
			return spec.Names[0].Name
		case *ast.TypeSpec:
			return spec.Name.Name
		}
	}
	return ""
}

// text returns a declaration of the file that o was made of, or nil.
func (o outline) text(file []byte, name string) []byte {
	if s, ok := o[name]; ok {
		return file[s.start:s.end]
	}
	return nil
}

// following returns the outline of now, with each declaration of base, whose outline is was, under the name that it had there. One that
// reads as it did, but for its name, is the same one, whatever has taken that name since.
func following(was outline, base, now []byte) outline {
	is := outlineOf(now)
	bare := func(o outline, file []byte, name string) string {
		return strings.Replace(string(o.text(file, name)), strings.TrimRight(name[strings.LastIndexByte(name, '.')+1:], "'"), "", 1)
	}
	moved := make(map[string][]string) // the names in now, by bare text, of what differs from its namesake
	for name := range is {
		if !bytes.Equal(is.text(now, name), was.text(base, name)) {
			moved[bare(is, now, name)] = append(moved[bare(is, now, name)], name)
		}
	}
	found, heirs := maps.Clone(is), make(outline)
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if like := moved[bare(was, base, name)]; len(like) == 1 && !bytes.Equal(is.text(now, name), was.text(base, name)) {
			heirs[name] = is[like[0]]
			delete(found, like[0])
			delete(moved, bare(was, base, name))
		}
	}
	maps.Copy(found, heirs)
	return found
}

// renames returns the name in now for each declaration of base that [following] finds.
func renames(base, now []byte) map[string]string {
	names, byPlace := make(map[string]string), make(map[span]string)
	for name, at := range outlineOf(now) {
		byPlace[at] = name
	}
	for was, at := range following(outlineOf(base), base, now) {
		names[was] = byPlace[at]
	}
	return names
}

// touched returns the declarations that edits touch, sorted.
func (o outline) touched(edits []edit.Edit) (names []string) {
	for name, s := range o {
		if slices.ContainsFunc(edits, func(e edit.Edit) bool { return e.Start < s.end && s.start < max(e.End, e.Start+1) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
