package blast

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A generator is a command line that makes code.
type generator graph.Generator

// namesPath reports whether g names the given file or folder.
func (g generator) namesPath(name string) bool {
	return slices.ContainsFunc(g.Words, func(word string) bool {
		ok, _ := path.Match(path.Join(g.Dir, word), name)
		return ok && word[0] != '-'
	})
}

// namesType reports whether g names the type with the given name, in pkg.
func (g generator) namesType(pkg *workspace.Package, name string) bool {
	inPackage := g.Package == pkg.Path || slices.Contains(g.Words, pkg.Path) || g.namesPath(pkg.Dir)
	return name != "" && (inPackage && slices.Contains(g.Words, decl.Short(name)) || slices.Contains(g.Words, name))
}

// runs reports whether g is "go run" of the program in pkg.
func (g generator) runs(pkg *workspace.Package) bool {
	return slices.Contains(g.Words, "run") && pkg.Files[0].Package == "main" && pkg.Dir != g.Dir &&
		(slices.Contains(g.Words, pkg.Path) || g.namesPath(pkg.Dir))
}

// reads reports whether c changes what g would write.
func (g generator) reads(pkg *workspace.Package, c decl.Delta) bool {
	if c.Effect == verdict.None {
		return slices.Contains(g.Words, "-linecomment") && g.namesType(pkg, c.Of)
	}
	switch c.Kind {
	case decl.Const:
		return g.namesType(pkg, c.Of) || g.namesPath(c.File) && !strings.Contains(g.Tool, "mock") || g.runs(pkg)
	case decl.Type:
		return g.namesType(pkg, c.Name) || g.namesPath(c.File) && (c.Interface || !strings.Contains(g.Tool, "mock")) || g.runs(pkg)
	}
	return g.runs(pkg) || g.Tool == path.Base(c.File) && g.namesPath(c.File)
}

// schemas are the kinds of file that exist to be generated from.
var schemas = []string{".proto", ".thrift", ".y", ".fbs", ".capnp", ".rl", ".peg", ".templ"}

// regenerates returns which generator's input or output a change edits, if any.
func regenerates(g *graph.Graph, impact Impact) string {
	generators := g.Generators()
	input := func(what string, gen graph.Generator) string {
		return fmt.Sprintf("%s is an input of %s", what, gen.Tool)
	}
	for _, c := range impact.Decls {
		pkg, f := g.Workspace().PackageOf(c.File), g.Workspace().File(c.File)
		if pkg == nil || f != nil && f.Generated {
			continue
		}
		if i := slices.IndexFunc(generators, func(gen graph.Generator) bool { return generator(gen).reads(pkg, c) }); i >= 0 {
			return input(cmp.Or(decl.Short(c.Of), decl.Short(c.Name), c.File), generators[i])
		}
	}
	for _, edited := range impact.Files {
		name := edited.File
		if isGenerated(g.Workspace(), edited) {
			return name + " is generated"
		} else if slices.Contains(schemas, path.Ext(name)) {
			return "code is generated from " + name
		} else if i := slices.IndexFunc(generators, func(gen graph.Generator) bool { return generator(gen).namesPath(name) }); i >= 0 && path.Ext(name) != ".go" {
			return input(name, generators[i])
		}
	}
	return ""
}

// isGenerated reports whether c edits a generated Go file, or creates one.
func isGenerated(ws *workspace.Workspace, c edit.Change) bool {
	f := ws.File(c.File)
	if f == nil && c.After != nil && path.Ext(c.File) == ".go" {
		f = ws.With(map[string][]byte{c.File: c.After}).File(c.File)
	}
	return f != nil && f.Generated
}
