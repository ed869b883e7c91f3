package program

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// moduleFiles returns a go.mod on both sides of the diff. Both are nil unless both parse.
func (d *Diff) moduleFiles(name string) (was, now *modfile.File) {
	if path.Base(name) != "go.mod" {
		return nil, nil
	}
	was, _ = modfile.ParseLax(name, d.Before.Tree.Read(name), nil)
	now, _ = modfile.ParseLax(name, d.After.Tree.Read(name), nil)
	if was == nil || now == nil || was.Module == nil || now.Module == nil {
		return nil, nil
	}
	return was, now
}

// movedModules returns the modules that a go.mod requires at another version than it did,
// or no longer.
func (d *Diff) movedModules(name string) (paths []string) {
	was, now := d.moduleFiles(name)
	if was == nil {
		return nil
	}
	for _, old := range was.Require {
		if !slices.ContainsFunc(now.Require, func(r *modfile.Require) bool { return r.Mod == old.Mod }) {
			paths = append(paths, old.Mod.Path)
		}
	}
	return paths
}

// Upgrades reports whether the diff requires another version of a package's module.
func (d *Diff) Upgrades(importPath string) bool {
	return slices.ContainsFunc(d.Others, func(name string) bool {
		return slices.ContainsFunc(d.movedModules(name), func(module string) bool { return isIn(importPath, module) })
	})
}

func isIn(importPath, module string) bool { return strings.HasPrefix(importPath+"/", module+"/") }

// findModules notes the modules that get another path: the repository's own, and a
// dependency that goes to its next major version or to a new home.
func (d *Diff) findModules() {
	for _, name := range d.Others {
		was, now := d.moduleFiles(name)
		if was == nil {
			continue
		}
		if was.Module.Mod.Path != now.Module.Mod.Path {
			d.Before.rehomed = append(d.Before.rehomed, [2]string{was.Module.Mod.Path, now.Module.Mod.Path})
		}
		requires := func(f *modfile.File, module string) bool {
			return slices.ContainsFunc(f.Require, func(r *modfile.Require) bool { return r.Mod.Path == module && !r.Indirect })
		}
		for _, old := range was.Require {
			i := slices.IndexFunc(now.Require, func(r *modfile.Require) bool {
				return mayBecome(old.Mod.Path, r.Mod.Path) && !r.Indirect && !requires(was, r.Mod.Path)
			})
			if i >= 0 && !old.Indirect && !requires(now, old.Mod.Path) {
				d.Before.rehomed = append(d.Before.rehomed, [2]string{old.Mod.Path, now.Require[i].Mod.Path})
			}
		}
	}
}

// findImports notes the same of a library that the source comes to import by another path, whatever go.mod says.
func (d *Diff) findImports() {
	paths := func(f *File) (all []string) {
		for _, spec := range f.Syntax.Imports {
			all = append(all, strings.Trim(spec.Path.Value, `"`))
		}
		return all
	}
	for _, b := range d.Old {
		a := d.After.Package(b.Package.Dir).File(b.Name)
		if b.Test || a == nil {
			continue
		}
		gained := signal.Missing(paths(a), paths(b))
		for _, was := range signal.Missing(paths(b), paths(a)) {
			if i := slices.IndexFunc(gained, func(now string) bool { return mayBecome(was, now) }); i >= 0 && b.isDependency(was) {
				d.Before.rehomed = append(d.Before.rehomed, [2]string{was, gained[i]})
			}
		}
	}
}

// mayBecome reports whether one path may be another's next major version, or its new home. A library
// of assertions may have only the former, since another author's could assert anything.
func mayBecome(was, now string) bool {
	b, a := majorVersion.ReplaceAllString(was, "$2"), majorVersion.ReplaceAllString(now, "$2")
	return b == a || path.Base(b) == path.Base(a) && !IsTestLibrary(b)
}

var majorVersion = regexp.MustCompile(`([/.]v\d+)(/|$)`)

// currentPath returns what an import path has become, if its module has moved.
func (p *Program) currentPath(importPath string) string {
	for _, module := range p.rehomed {
		if rest, ok := strings.CutPrefix(importPath, module[0]); ok && (rest == "" || rest[0] == '/' || rest == "_test") {
			return module[1] + rest
		}
	}
	return importPath
}
