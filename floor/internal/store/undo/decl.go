package undo

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// A span is where a declaration stands in its file.
type span struct{ start, end int }

// An outline has the declarations of a Go file that have a name of their own, by that name.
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
		found[name] = span{tokens.Offset(decl.Pos()), tokens.Offset(decl.End())}
		count[name]++
	}
	maps.DeleteFunc(found, func(name string, _ span) bool { return name == "" || count[name] > 1 })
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
