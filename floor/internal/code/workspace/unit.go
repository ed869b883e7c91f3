package workspace

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// A Unit is a set of files that are type-checked together: a package with its
// own tests, or the package's external tests.
type Unit struct {
	Workspace *Workspace
	Package   *Package
	Path      string // the package's, with "_test" added for external tests
	Files     []*File
	// Added is set for a unit of another build. It names the files that the
	// package's earlier units lack: see [Workspace.AllUnits].
	Added []string

	// Key hashes all that can be learnt by checking the unit. The results of
	// analysing it may be cached under keys derived from it.
	Key func() cache.Key
	// SourceKey is Key without the package's files that are not in the unit,
	// which only analyzers look at.
	SourceKey func() cache.Key

	source func() *source
}

// Units returns the units of pkg in the snapshot's build: none, one or two.
func (ws *Workspace) Units(pkg *Package) []*Unit {
	ws = ws.under(pkg.Module.list)
	code, tests, external := ws.split(pkg)
	var units []*Unit
	if len(code)+len(tests) > 0 {
		units = append(units, ws.newUnit(pkg, pkg.Path, append(code, tests...), ws))
	}
	if len(external) > 0 {
		importer := ws
		if len(tests) > 0 { // they may export more
			importer = ws.derive()
			importer.tested = pkg.Path
		}
		units = append(units, ws.newUnit(pkg, pkg.Path+"_test", external, importer))
	}
	return units
}

// AllUnits returns the units of pkg in the snapshot's build, and then in
// enough other builds for each file to be in one. Each has a file that those
// before it lack.
func (ws *Workspace) AllUnits(pkg *Package) []*Unit {
	units := ws.Units(pkg)
	for _, b := range ws.OtherBuilds(pkg, nil) {
		for _, u := range ws.For(b).Units(pkg) {
			for _, f := range u.Files {
				if unitWith(units, f) == nil {
					u.Added = append(u.Added, f.Name)
				}
			}
			if u.Added != nil {
				units = append(units, u)
			}
		}
	}
	return units
}

// Forms yields a unit of another build, and then the same with more and more of
// that build's dependencies. Each costs more to check than the last.
func (u *Unit) Forms() iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		ws := u.Workspace
		views := []func(Build) *Workspace{ws.For, ws.Exactly, ws.wholly}
		if ws.build.GOOS == ws.initial.GOOS && ws.build.GOARCH == ws.initial.GOARCH {
			views = slices.Delete(views, 1, 2) // it would be For again
		}
		for _, view := range views {
			form := unitWith(view(ws.build).Units(u.Package), ws.File(u.Added[0]))
			form.Added = u.Added
			if !yield(form) {
				return
			}
		}
	}
}

// UnitOf returns a unit that holds the named file, in the snapshot's build if
// possible. It is nil if no build has the file.
func (ws *Workspace) UnitOf(name string) *Unit {
	f := ws.File(name)
	if f == nil {
		return nil
	}
	if u := unitWith(ws.Units(ws.PackageOf(name)), f); u != nil {
		return u
	}
	return unitWith(ws.AllUnits(ws.PackageOf(name)), f)
}

func unitWith(units []*Unit, f *File) *Unit {
	for _, u := range units {
		if slices.Contains(u.Files, f) {
			return u
		}
	}
	return nil
}

func (ws *Workspace) newUnit(pkg *Package, path string, files []*File, importer *Workspace) *Unit {
	u := &Unit{Workspace: ws, Package: pkg, Path: path, Files: files}
	u.source = sync.OnceValue(func() *source {
		importer.mu.Lock()
		defer importer.mu.Unlock()
		src := importer.newSource(path, pkg, files)
		leadsBack := make(map[*library]bool)
		for importPath, lib := range src.imports {
			if path == pkg.Path && lib.leadsTo(path, leadsBack) {
				src.imports[importPath] = brokenLibrary(lib.path, errCycle)
			} else if !mayImport(pkg.Path, importPath) {
				src.imports[importPath] = brokenLibrary(lib.path, errors.New("use of internal package not allowed"))
			}
		}
		return src
	})
	u.SourceKey = sync.OnceValue(func() cache.Key { return u.source().hash("unit").Key() })
	u.Key = sync.OnceValue(func() cache.Key {
		h := cache.NewHash("unit").Keys(u.SourceKey()).String(pkg.Other...)
		for _, f := range u.Ignored() {
			h.String(f.Name).Keys(f.Hash)
		}
		return h.Key()
	})
	return u
}

// Ignored returns the package's files that the unit's build leaves out.
func (u *Unit) Ignored() []*File {
	return slices.DeleteFunc(slices.Clone(u.Package.Files), u.Workspace.Includes)
}

// UsesCgo reports whether a file of the unit imports "C". Cgo is not run, so the
// unit may then have type errors that are none of its own.
func (u *Unit) UsesCgo() bool {
	return slices.ContainsFunc(u.Files, func(f *File) bool { return f.Cgo })
}

// externalTest reports whether the test file f is in pkg's _test package.
func (f *File) externalTest(pkg *Package) bool {
	return strings.HasSuffix(f.Package, "_test") &&
		!slices.ContainsFunc(pkg.Files, func(g *File) bool { return !g.Test && g.Package == f.Package })
}

// mayImport applies the go command's rule for internal packages.
func mayImport(from, to string) bool {
	at := strings.LastIndex(to+"/", "/internal/")
	return at < 0 || strings.HasPrefix(from+"/", to[:at+1])
}

// leadsTo reports whether lib is, or imports, the workspace's package path.
func (lib *library) leadsTo(path string, memo map[*library]bool) bool {
	found, ok := memo[lib]
	if !ok && !lib.shared {
		found = lib.path == path
		for _, imported := range lib.imports {
			found = found || imported.leadsTo(path, memo)
		}
		memo[lib] = found
	}
	return found
}
