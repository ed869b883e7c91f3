package workspace

import (
	"go/ast"
	"go/parser"
	"go/token"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// An Imported is a package as a program has it: one of the workspace without its
// tests, or a dependency. Nothing is read or type-checked to make one.
type Imported struct{ lib *library }

// Import returns the package with the given import path. One that does not load has
// no imports and no files.
func (ws *Workspace) Import(path string) Imported {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return Imported{ws.resolve(path)}
}

// Path returns p's package path.
func (p Imported) Path() string { return p.lib.path }

// Standard reports whether p is in the standard library.
func (p Imported) Standard() bool { return p.lib.dep != nil && p.lib.dep.Module.Path == "" }

// Imports returns what p imports directly, in no order.
func (p Imported) Imports() (imports []Imported) {
	for _, lib := range p.lib.imports {
		imports = append(imports, Imported{lib})
	}
	return imports
}

// Key hashes p's own files.
func (p Imported) Key() cache.Key {
	if p.lib.dep != nil {
		return p.lib.dep.Content
	}
	h := cache.NewHash("files")
	for _, f := range p.lib.files {
		h.Keys(f.Hash)
	}
	return h.Key()
}

// Parse returns the syntax of p's files, without comments or positions.
func (p Imported) Parse() (files []*ast.File) {
	c := &Checked{src: p.lib.source}
	for _, name := range p.lib.filenames() {
		if data, err := c.ReadFile(name); err == nil {
			file, _ := parser.ParseFile(token.NewFileSet(), name, data, parser.SkipObjectResolution) // as much as parses
			files = append(files, file)
		}
	}
	return files
}
