// Package startup compares what two states of a workspace do before main runs.
//
// An edit that takes away the last use of a package takes away its import too, and
// the program may then start without a driver, a flag or a codec. One that adds or
// removes an import may also make its package start later or sooner than another.
package startup

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// Compare says how programs would start otherwise after edits to the named files. It
// returns nothing if every package that acts on start is still there, in its turn.
//
// A blank import has no use but to start a package, so an edit to one is no side effect.
// It is left to the blast, which follows what that package does.
func Compare(before, after *workspace.Workspace, files []string) (differences []string) {
	traits := &traits{cache: before.Cache}
	shifted := false // some package now waits for others than it did
	for _, name := range files {
		old, now := before.File(name), after.File(name)
		pkg := after.PackageOf(name)
		if pkg == nil || old != nil && now != nil && slices.Equal(used(old), used(now)) {
			continue
		}
		test := old != nil && old.Test || now != nil && now.Test
		was, is := linked(before, pkg.Path, test), linked(after, pkg.Path, test)
		differences = append(differences, traits.lost(was, is, pkg.Path)...)
		shifted = shifted || !test && (len(was) != len(is) || len(missing(was, is)) > 0)
		// The import that stays may be in a file that some build leaves out.
		for _, b := range after.OtherBuilds(pkg, now) {
			differences = append(differences, traits.lost(linked(before.For(b), pkg.Path, test), linked(after.For(b), pkg.Path, test), pkg.Path)...)
		}
	}
	if len(differences) == 0 && shifted {
		differences = traits.reordered(before, after)
	}
	slices.Sort(differences)
	return slices.Compact(differences)
}

// used returns the imports of f that are not blank.
func used(f *workspace.File) []workspace.Import {
	return slices.DeleteFunc(slices.Clone(f.Imports), func(imp workspace.Import) bool { return imp.Name == "_" })
}

// A program is a set of packages with all that they import, by path.
type program map[string]workspace.Imported

func (p program) add(pkg workspace.Imported) {
	if _, ok := p[pkg.Path()]; !ok {
		p[pkg.Path()] = pkg
		for _, imported := range pkg.Imports() {
			p.add(imported)
		}
	}
}

// addTests adds what pkg's tests import.
func (p program) addTests(ws *workspace.Workspace, pkg *workspace.Package) {
	for _, f := range pkg.Files {
		for _, imp := range f.Imports {
			if f.Test && ws.Includes(f) && imp.Path != "unsafe" {
				p.add(ws.Import(imp.Path))
			}
		}
	}
}

// linked returns the least program that has the workspace's package with the given
// path, or that has its tests.
func linked(ws *workspace.Workspace, path string, tests bool) program {
	p := make(program)
	if pkg := ws.Package(path); pkg != nil {
		p.add(ws.Import(path))
		if tests {
			p.addTests(ws, pkg)
		}
	}
	return p
}

// missing returns the paths of a that b lacks.
func missing(a, b program) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(a)), func(path string) bool {
		_, ok := b[path]
		return ok
	})
}

func (t *traits) lost(was, is program, importer string) (differences []string) {
	for _, path := range missing(was, is) {
		if t.of(was[path]).Acts {
			differences = append(differences, fmt.Sprintf("%s would no longer import %s, which acts on start", importer, path))
		}
	}
	return differences
}
