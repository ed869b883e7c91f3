package workspace

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// A source is all that one run of the type checker needs: files, and the
// libraries that their imports resolve to.
type source struct {
	*session
	path    string
	module  *Module
	arch    string
	files   []*File             // of a workspace package
	edited  bool                // they are those of an overlay
	dep     *dependency         // or else
	imports map[string]*library // by import path
}

// newSource resolves the imports of files. The caller holds ws.mu.
func (ws *Workspace) newSource(path string, pkg *Package, files []*File) *source {
	src := &source{session: ws.session, path: path, module: pkg.Module, arch: ws.build.GOARCH, files: files, edited: len(ws.overlay) > 0, imports: make(map[string]*library)}
	var external []string
	for _, f := range files {
		for _, imp := range f.Imports {
			// A blank import that only another build has is likely a tool
			// in a tools.go, which may not even have been downloaded.
			if _, ok := src.imports[imp.Path]; ok || imp.Path == "C" || imp.Path == "unsafe" || imp.Name == "_" && ws.foreign(f) {
				continue
			}
			if src.imports[imp.Path] = nil; ws.own(imp.Path) == nil {
				external = append(external, imp.Path)
			}
		}
	}
	_ = ws.deps.require(external) // all in one run; each entry holds its error
	for _, path := range slices.Sorted(maps.Keys(src.imports)) {
		src.imports[path] = ws.resolveImport(path)
	}
	return src
}

// resolveImport is resolve for an import in one of the workspace's own files.
func (ws *Workspace) resolveImport(path string) *library {
	lib := ws.resolve(path)
	if ws.platform == nil || !lib.shared || lib.err == nil && !IsPlatformAPI(path) {
		return lib
	}
	ws.platform.mu.Lock()
	defer ws.platform.mu.Unlock()
	return ws.platform.resolve(path)
}

// foreign reports whether f is outside the build that was loaded.
func (ws *Workspace) foreign(f *File) bool { return !ws.env.includes(ws.initial, f) }

// resolve returns the library with the given package path. It does no more
// than link sources to each other. The caller holds ws.mu.
func (ws *Workspace) resolve(path string) *library {
	if lib, ok := ws.libraries[path]; ok {
		if lib == nil {
			return brokenLibrary(path, errCycle)
		}
		return lib
	}
	ws.libraries[path] = nil
	var lib *library
	if pkg := ws.own(path); pkg != nil {
		lib = ws.resolveOwn(pkg)
	} else {
		lib = ws.resolveDependency(path)
	}
	ws.libraries[path] = lib
	return lib
}

func (ws *Workspace) resolveOwn(pkg *Package) *library {
	code, tests, _ := ws.split(pkg)
	if ws.tested == pkg.Path {
		code = append(code, tests...)
	}
	if len(code) == 0 {
		return brokenLibrary(pkg.Path, fmt.Errorf("build constraints exclude all Go files in %s", pkg.Dir))
	}
	if old := ws.inherited(pkg.Path); old != nil && slices.Equal(old.files, code) && ws.sameImports(old) {
		return old
	}
	return newLibrary(ws.newSource(pkg.Path, pkg, code))
}

func (ws *Workspace) resolveDependency(path string) *library {
	d, shared := ws.deps.lookup(path)
	switch {
	case shared != nil:
		return shared
	case d.Err != "":
		return ws.deps.share(path, brokenLibrary(path, errors.New(d.Err)))
	}
	src := &source{session: ws.session, path: path, module: &d.Module, arch: ws.deps.build.GOARCH, dep: d, imports: make(map[string]*library)}
	if ws.deps.beside {
		// Its types must not be taken for those of this machine's package.
		src.path = fmt.Sprintf("%s [%s/%s]", path, ws.deps.build.GOOS, ws.deps.build.GOARCH)
	}
	standalone := true
	for _, importPath := range slices.Sorted(maps.Keys(d.Imports)) {
		if importPath != "unsafe" && importPath != "C" {
			lib := ws.resolve(d.Imports[importPath])
			src.imports[importPath] = lib
			standalone = standalone && lib.shared
		}
	}
	lib := newLibrary(src)
	if lib.shared = standalone; standalone {
		return ws.deps.share(path, lib)
	}
	// Modules may depend on each other, so this one imports the workspace.
	if old := ws.inherited(path); old != nil && old.dep == d && ws.sameImports(old) {
		return old
	}
	return lib
}

// inherited returns the parent snapshot's library, which may still be good.
func (ws *Workspace) inherited(path string) *library {
	parent := ws.parent
	if parent == nil || wordSize(parent.build.GOARCH) != wordSize(ws.build.GOARCH) || (parent.own(path) == nil) != (ws.own(path) == nil) {
		return nil
	}
	parent.mu.Lock()
	defer parent.mu.Unlock()
	return parent.resolve(path)
}

func (ws *Workspace) sameImports(old *library) bool {
	for path, lib := range old.imports {
		switch {
		case old.dep == nil && ws.platform != nil:
			if ws.resolveImport(path) != lib {
				return false
			}
		case (!lib.shared || lib.err != nil) && ws.resolve(lib.path) != lib:
			return false
		}
	}
	return true
}

func sizes(arch string) types.Sizes {
	if s := types.SizesFor("gc", arch); s != nil {
		return s
	}
	return types.SizesFor("gc", "amd64")
}

// wordSize is all that the type checker learns from GOARCH.
func wordSize(arch string) int64 { return sizes(arch).Sizeof(types.Typ[types.Uintptr]) }

// split returns pkg's files in the snapshot's build: its code, the tests in
// the same package, and those in the _test package.
func (ws *Workspace) split(pkg *Package) (code, tests, external []*File) {
	for _, f := range pkg.Files {
		switch {
		case !ws.Includes(f) || ws.foreign(f) && f.standalone(pkg):
		case !f.Test:
			code = append(code, f)
		case f.externalTest(pkg):
			external = append(external, f)
		default:
			tests = append(tests, f)
		}
	}
	return code, tests, external
}

// hash starts a key with all that the result of type-checking src depends on.
func (src *source) hash(kind string) *cache.Hash {
	src.eachImport(hashed, func(lib *library) { lib.surface() })
	h := cache.NewHash(kind).String(src.path, src.module.Path, src.module.GoVersion).Uint(uint64(wordSize(src.arch)))
	if src.annotator != nil {
		h.String(src.annotator.ID())
	}
	if src.dep != nil {
		h.Keys(src.dep.Content)
		for _, path := range slices.Sorted(maps.Keys(src.imports)) {
			h.String(path).Keys(src.imports[path].surface().All)
		}
	}
	for _, f := range src.files {
		h.String(f.Name).Keys(f.Hash).Bool(f.Symlink)
		for _, imp := range f.Imports {
			if lib := src.imports[imp.Path]; lib != nil {
				lib.surface().addUses(h, f, imp)
			}
		}
	}
	return h
}

// eachImport calls f at once for all of src's imports that have yet to reach a stage.
func (src *source) eachImport(stage uint32, f func(*library)) {
	var wg sync.WaitGroup
	for _, lib := range src.imports {
		if lib.stages.Load()&stage == 0 {
			wg.Go(func() {
				// The library panics again for the next caller, who is in
				// a goroutine that can report it.
				defer func() { _ = recover() }()
				f(lib)
			})
		}
	}
	wg.Wait()
}

// filenames returns the absolute names of src's files.
func (src *source) filenames() (names []string) {
	for _, f := range src.files {
		names = append(names, src.Abs(f.Name))
	}
	if src.dep != nil {
		for _, base := range src.dep.Files {
			names = append(names, filepath.Join(src.dep.Dir, base))
		}
	}
	return names
}
