// Package typecheck finds the type errors that changes would cause, and the warnings
// of vet.
package typecheck

import (
	"cmp"
	"context"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Verifier remembers the errors of each unit that it has checked. The zero
// Verifier is ready for use, by many goroutines.
type Verifier struct {
	results cache.Table[cache.Key, *result]
}

// Verify returns the first type error that changes would cause in a workspace, or
// nil. It checks their packages with their tests, in each build that could tell.
// Errors that the workspace has already do not count.
//
// Importers are checked too if deep is set, or a file comes to import a package of the
// workspace. None can see another change whose effect is none or body.
func (v *Verifier) Verify(before *workspace.Workspace, changes []edit.Change, deep bool) error {
	_, err := v.Vet(before, changes, deep)
	return err
}

// Vet is Verify, and also returns the warnings that changes would give rise to: of a
// standard symbol that is newer than the code's Go version, and of vet's main checks.
func (v *Verifier) Vet(before *workspace.Workspace, changes []edit.Change, deep bool) (warnings []string, err error) {
	after := before.With(edit.Overlay(changes))
	var (
		packages []*workspace.Package
		edited   = make(map[*workspace.Package][]*workspace.File)
		gone     []*workspace.Package
	)
	for _, c := range changes {
		if !strings.HasSuffix(c.File, ".go") {
			continue
		}
		pkg := after.PackageOf(c.File)
		if pkg == nil {
			if old := before.PackageOf(c.File); old != nil {
				gone = append(gone, old)
			}
			continue
		}
		if !slices.Contains(packages, pkg) {
			packages = append(packages, pkg)
		}
		if f := after.File(c.File); f != nil {
			edited[pkg] = append(edited[pkg], f)
			// A new import can close a cycle through the tests of an importer.
			deep = deep || !f.Test && slices.ContainsFunc(f.Imports, func(imp workspace.Import) bool {
				return after.Package(imp.Path) != nil && !imports(before.File(c.File), imp.Path)
			})
		}
	}
	if deep {
		packages = append(packages, after.Importers(append(gone, packages...)...)...)
	}
	found, errs := make([][]string, len(packages)), make([]error, len(packages))
	err = parallel.Each(context.Background(), len(packages), func(i int) error {
		found[i], errs[i] = v.vetPackage(before, after, packages[i], edited[packages[i]], changes, deep)
		return nil // the first error is that of the first package, whichever ends first
	})
	if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// vetPackage is Vet for one package, which has the edited files.
func (v *Verifier) vetPackage(before, after *workspace.Workspace, pkg *workspace.Package, edited []*workspace.File, changes []edit.Change, deep bool) ([]string, error) {
	files := edited
	if deep {
		files = nil
	}
	warnings, err := v.verifyIn(before, after, pkg, files)
	if err != nil {
		return nil, err
	}
	for _, b := range otherBuilds(after, pkg, edited) {
		old, now := before.For(b), after.For(b)
		if slices.EqualFunc(now.Units(pkg), after.Units(pkg), func(a, b *workspace.Unit) bool { return a.SourceKey() == b.SourceKey() }) {
			continue // it uses nothing that differs there
		}
		if v.needsPlatform(now, pkg, changes) {
			old, now = before.Exactly(b), after.Exactly(b)
		}
		found, err := v.verifyIn(old, now, pkg, files)
		if err != nil {
			return nil, fmt.Errorf("with %s: %w", b, err)
		}
		warnings = append(warnings, found...)
	}
	return warnings, nil
}

// Compare returns the first type error of after that before lacks, in any package
// and build. It is for a change that all of them can see, such as a go line's.
func (v *Verifier) Compare(before, after *workspace.Workspace) error {
	for _, pkg := range after.Packages() {
		if _, err := v.verifyIn(before, after, pkg, nil); err != nil {
			return err
		}
		for _, b := range after.OtherBuilds(pkg, nil) {
			if _, err := v.verifyIn(before.For(b), after.For(b), pkg, nil); err != nil {
				return fmt.Errorf("with %s: %w", b, err)
			}
		}
	}
	return nil
}

// otherBuilds returns the builds in which each file of pkg stands beside each
// edited one, and each variant of the workspace's packages that those import.
func otherBuilds(ws *workspace.Workspace, pkg *workspace.Package, edited []*workspace.File) []workspace.Build {
	builds := ws.OtherBuilds(pkg, nil)
	for _, f := range edited {
		builds = append(builds, ws.OtherBuilds(pkg, f)...)
		for _, imp := range f.Imports {
			if imported := ws.Package(imp.Path); imported != nil {
				builds = append(builds, ws.OtherBuilds(imported, f)...)
			}
		}
	}
	slices.SortFunc(builds, func(a, b workspace.Build) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(builds, func(a, b workspace.Build) bool { return a.String() == b.String() })
}

// needsPlatform reports whether checking changes in ws, which has this machine's
// dependencies, could miss an error that its own platform's would show.
func (v *Verifier) needsPlatform(ws *workspace.Workspace, pkg *workspace.Package, changes []edit.Change) bool {
	for _, u := range ws.Units(pkg) {
		for _, c := range changes {
			if slices.Contains(u.Files, ws.File(c.File)) && edit.Touch(v.check(u).Unchecked, edit.Change{File: c.File, Before: c.After, After: c.Before}.Lines()) {
				return true
			}
		}
	}
	return false
}

// verifyIn compares the errors of pkg's units that hold one of files, or of all
// if there are none.
func (v *Verifier) verifyIn(before, after *workspace.Workspace, pkg *workspace.Package, files []*workspace.File) (warnings []string, err error) {
	for _, u := range after.Units(pkg) {
		if len(files) > 0 && !slices.ContainsFunc(files, func(f *workspace.File) bool { return slices.Contains(u.Files, f) }) {
			continue
		}
		var old *workspace.Unit
		if was := before.PackageOf(pkg.Files[0].Name); was != nil {
			for _, candidate := range before.Units(was) {
				if candidate.Path == u.Path {
					old = candidate
				}
			}
		}
		if old != nil && old.Key() == u.Key() {
			continue
		}
		was, now := new(result), v.check(u)
		if old != nil && len(now.Errors)+len(now.Warnings) > 0 {
			was = v.check(old)
		}
		if errs := workspace.NewErrors(was.Errors, now.Errors); len(errs) > 0 {
			return nil, errs[0]
		}
		if len(was.Errors) == 0 { // or else vet had no say before
			warnings = append(warnings, newWarnings(was.Warnings, now.Warnings)...)
		}
	}
	return warnings, nil
}

// A result is the outcome of type-checking a unit.
type result struct {
	Errors    []workspace.Error
	Warnings  []warning   // none if there are errors
	Unchecked []edit.Edit // see [decl.Unchecked]
}

func (v *Verifier) check(u *workspace.Unit) *result {
	key := cache.NewHash("errors").Keys(u.SourceKey()).Key()
	return v.results.Get(key, func() *result {
		r, _ := cache.Memo(u.Workspace.Cache, key, func() (*result, error) {
			c := u.Check()
			defer c.Release()
			r := &result{Errors: slices.Concat(c.Errors, needsTests(c), needsImports(c)), Unchecked: decl.Unchecked(c, isPlatformAPI)}
			if len(r.Errors) == 0 {
				r.Warnings = vet(c)
			}
			return r, nil
		})
		return r
	})
}

// imports reports whether f, which may be nil, imports path.
func imports(f *workspace.File, path string) bool {
	return f != nil && slices.ContainsFunc(f.Imports, func(imp workspace.Import) bool { return imp.Path == path })
}

func isPlatformAPI(obj types.Object) bool {
	return obj.Pkg() != nil && workspace.IsPlatformAPI(obj.Pkg().Path())
}
