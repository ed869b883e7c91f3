package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
	"golang.org/x/mod/modfile"
)

// Config says what to load.
type Config struct {
	Dir       string // any folder of the repository; "" is the current one
	Scope     Scope
	Tags      []string // build tags
	Cache     *cache.Cache
	Annotator Annotator // may be nil
	// ModFiles has contents, by name, that stand in for go.mod files on disk. The
	// go command does not see them, so they must select the same dependencies.
	ModFiles map[string][]byte
}

// A Workspace is a snapshot of some modules' packages, under one build.
// Its methods are safe for concurrent use.
type Workspace struct {
	*session
	build    Build
	deps     *listing
	platform *Workspace          // if not nil, it has only dependencies: see Exactly
	packages map[string]*Package // by folder
	overlay  map[string][]byte
	renamed  map[*Module]string // the paths that the overlay gives to modules

	// parent has the same libraries wherever this snapshot has the same
	// source, and tested names the package whose library includes its tests.
	parent *Workspace
	tested string

	derived   cache.Table[string, *Workspace] // the snapshots for other builds
	mu        sync.Mutex
	libraries map[string]*library // by import path; nil while being resolved
}

// A session is what all snapshots derived from one Load share.
type session struct {
	// Root is the repository's root: the nearest folder with a .git, or else
	// that of go.work or go.mod. File names are relative to it, with forward
	// slashes.
	Root    string
	Modules []*Module // the chosen ones first: see [Scope]
	// Files returns the names of the repository's files: see [ListFiles].
	Files func() []string
	Cache *cache.Cache
	Fset  *token.FileSet

	ctx           context.Context // ends runs of the go command, which start on demand
	dir           string
	goDir         string            // where the go command's settings were read
	modFiles      map[string][]byte // see [Config.ModFiles]
	all           bool              // see [Scope.All]
	omitted       []string          // the folders of the repository's modules that are not chosen
	importedUnder func() map[string][]*buildList
	shared        cache.Table[cache.Key, *library] // dependencies, by identity
	env           *goEnv
	first         *Workspace // what Load returned
	initial       Build      // the build that Load was asked for
	annotator     Annotator
	cpu           chan struct{}                   // bounds how many libraries hold syntax at once
	loads         cache.Table[cache.Key, *loaded] // by the identity of a library's API
	serial        atomic.Uint64                   // of the last library loaded
	listings      cache.Table[listingID, *listing]
	builds        cache.Table[[3]string, *Build] // see [Workspace.OtherBuilds]
	trimmed       sync.Map                       // import path -> the *Checked syntax of its last library: see [library.syntax]
	overlaid      sync.Map                       // name -> the last two *File that overlays made of it: a diff has two sides
}

// A Package is a folder of Go files.
type Package struct {
	Path   string // import path
	Dir    string
	Module *Module
	Files  []*File  // every Go file, whatever its build, by name
	Other  []string // the names of its assembly, C and like source files
}

// Load reads the workspace that holds cfg.Dir. Faults in single packages are
// not errors here: they are reported by [Unit.Check].
func Load(ctx context.Context, cfg Config) (*Workspace, error) {
	s := &session{
		Cache: cfg.Cache, Fset: token.NewFileSet(), ctx: ctx, annotator: cfg.Annotator, all: cfg.Scope.All,
		modFiles: cfg.ModFiles, cpu: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	var err error
	if s.dir, err = disk.RealPath(cfg.Dir); err != nil {
		return nil, err
	}
	if s.Root, err = FindRoot(s.dir); err != nil {
		return nil, err
	}
	s.Files = sync.OnceValue(func() []string { return ListFiles(ctx, s.Root) })
	var listed sync.WaitGroup
	defer listed.Wait()
	listed.Go(func() { s.Files() }) // while the go command runs
	if s.goDir, err = goDir(s.Root, s.dir, s.Files); err != nil {
		return nil, err
	}
	if s.env, err = readGoEnv(ctx, s.goDir, s.Cache); err != nil {
		return nil, err
	}
	if err := s.findModules(cfg.Scope); err != nil {
		return nil, err
	}
	s.initial = s.env.build(cfg.Tags)
	ws := &Workspace{session: s, build: s.initial, libraries: make(map[string]*library)}
	s.first, s.importedUnder = ws, sync.OnceValue(ws.findImports)
	if ws.packages, err = s.readPackages(); err != nil {
		return nil, err
	}
	ws.deps = s.listingFor(s.Modules[0].list, ws.build, false)
	// Among several, a list that fails is a fault in its own packages.
	alone := !slices.ContainsFunc(s.Modules, func(m *Module) bool { return m.Chosen && m.list != ws.deps.list })
	if ws.deps.err != nil && alone {
		return nil, cmp.Or(ws.CheckVersion(), ws.deps.err)
	}
	return ws, nil
}

// FindRoot returns the root of the repository that holds dir, without loading
// it: see [Workspace.Root].
func FindRoot(dir string) (string, error) {
	dir, err := disk.RealPath(dir)
	if err != nil {
		return "", err
	}
	if root := nearest(dir, ".git", "go.work", "go.mod"); root != "" {
		return root, nil
	}
	return "", noModule(dir)
}

// CheckModule returns the error that Load would if there is no module for dir, for
// a command that would otherwise first leave its lock there.
func CheckModule(ctx context.Context, dir string) error {
	dir, err := disk.RealPath(dir)
	if err != nil {
		return err
	}
	root := cmp.Or(nearest(dir, ".git"), dir)
	_, err = goDir(root, dir, func() []string { return ListFiles(ctx, root) })
	return err
}

// nearest returns the folder, at or above dir, that has the first of the named
// files that any has, or "".
func nearest(dir string, names ...string) string {
	for _, name := range names {
		for d := dir; ; d = filepath.Dir(d) {
			if _, err := os.Stat(filepath.Join(d, name)); err == nil {
				return d
			}
			if d == filepath.Dir(d) {
				break
			}
		}
	}
	return ""
}

func noModule(dir string) error {
	return fmt.Errorf("no go.mod in %s or any folder above it; run fixfloor inside a Go module, or name one with -C", dir)
}

// Abs returns the absolute path of a file of the repository.
func (s *session) Abs(name string) string { return filepath.Join(s.Root, filepath.FromSlash(name)) }

// Rel is the inverse of Abs. The name of a file outside the repository starts
// with "../".
func (s *session) Rel(abs string) string {
	rel, err := filepath.Rel(s.Root, abs)
	if err != nil {
		return filepath.ToSlash(abs)
	}
	return filepath.ToSlash(rel)
}

func (ws *Workspace) derive() *Workspace {
	return &Workspace{
		session: ws.session, build: ws.build, deps: ws.deps, platform: ws.platform, packages: ws.packages, overlay: ws.overlay,
		renamed: ws.renamed, parent: ws, libraries: make(map[string]*library),
	}
}

// With returns a snapshot in which the named files have other contents; nil
// deletes a file. The modules and their dependencies stay as they were loaded, but a
// module's packages get the path that its go.mod now gives.
func (ws *Workspace) With(overlay map[string][]byte) *Workspace {
	if len(overlay) == 0 {
		return ws
	}
	next := ws.derive()
	next.packages = maps.Clone(ws.packages)
	next.overlay = make(map[string][]byte, len(ws.overlay)+len(overlay))
	maps.Copy(next.overlay, ws.overlay)
	maps.Copy(next.overlay, overlay)
	for name, data := range overlay {
		if !isGoFile(path.Base(name)) {
			continue
		}
		pkg := next.packages[path.Dir(name)]
		if pkg == nil {
			if pkg = ws.newPackage(path.Dir(name)); pkg == nil {
				continue
			}
		}
		changed := *pkg
		changed.Files = slices.DeleteFunc(slices.Clone(pkg.Files), func(f *File) bool { return f.Name == name })
		if data != nil {
			changed.Files = append(changed.Files, ws.OverlayFile(name, data))
			slices.SortFunc(changed.Files, func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
		}
		if next.packages[pkg.Dir] = &changed; len(changed.Files) == 0 {
			delete(next.packages, pkg.Dir)
		}
	}
	next.renameModules(overlay)
	return next
}

// OverlayFile is NewFile, but scans a fix's result only once on its way through
// verification and into the next round.
func (s *session) OverlayFile(name string, data []byte) *File {
	stored, _ := s.overlaid.Load(name)
	last, _ := stored.([2]*File)
	if i := slices.IndexFunc(last[:], func(f *File) bool { return f != nil && bytes.Equal(f.Data, data) }); i >= 0 {
		return last[i]
	}
	f := NewFile(name, data)
	s.overlaid.Store(name, [2]*File{f, last[0]})
	return f
}

// ReadFile returns the snapshot's content of any file of the repository.
// Callers must not modify it.
func (ws *Workspace) ReadFile(name string) ([]byte, error) {
	if data, ok := ws.overlay[name]; ok {
		if data == nil {
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		return data, nil
	}
	if f := ws.File(name); f != nil && f.Data != nil {
		return f.Data, nil
	}
	return ws.readDisk(name)
}

// readDisk reads a file of the repository. An error calls it by that name.
func (s *session) readDisk(name string) ([]byte, error) {
	data, err := limit.ReadFile(s.Abs(name))
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		pathErr.Path = name
	}
	return data, err
}

// Since returns how ws differs from a snapshot that it was derived from, or with nil
// from the one that was loaded.
func (ws *Workspace) Since(base *Workspace) (changes []edit.Change) {
	for _, name := range slices.Sorted(maps.Keys(ws.overlay)) {
		before, _ := cmp.Or(base, ws.first).ReadFile(name) // nil if there is no such file
		if !edit.Same(before, ws.overlay[name]) {
			changes = append(changes, edit.Change{File: name, Before: before, After: ws.overlay[name]})
		}
	}
	return changes
}

// Packages returns all packages, by import path.
func (ws *Workspace) Packages() []*Package {
	return slices.SortedFunc(maps.Values(ws.packages), func(a, b *Package) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Dir, b.Dir))
	})
}

// Package returns the workspace's package with the given import path, or nil.
func (ws *Workspace) Package(importPath string) *Package {
	if pkg := ws.own(importPath); pkg != nil {
		return pkg
	}
	return ws.packageAmong(ws.Modules, importPath)
}

// own is like Package, for an import under the snapshot's build list. That may take
// a module of the repository for a dependency, in a published version.
func (ws *Workspace) own(importPath string) *Package {
	return ws.packageAmong(ws.deps.list.own, importPath)
}

func (ws *Workspace) packageAmong(modules []*Module, importPath string) *Package {
	for _, m := range modules {
		if rest, ok := strings.CutPrefix(importPath, cmp.Or(ws.renamed[m], m.Path)); ok && (rest == "" || rest[0] == '/') {
			if pkg := ws.packages[path.Join(m.Dir, rest)]; pkg != nil && pkg.Path == importPath {
				return pkg
			}
		}
	}
	return nil
}

// PackageOf returns the package in whose folder the named file lies, or nil.
func (ws *Workspace) PackageOf(name string) *Package { return ws.packages[path.Dir(name)] }

// File returns the named Go file, or nil if it is in no package.
func (ws *Workspace) File(name string) *File {
	if pkg := ws.PackageOf(name); pkg != nil {
		if i := slices.IndexFunc(pkg.Files, func(f *File) bool { return f.Name == name }); i >= 0 {
			return pkg.Files[i]
		}
	}
	return nil
}

// Importers returns the packages that import one of pkgs in any build, be it
// in tests only or through others. They do not include pkgs.
func (ws *Workspace) Importers(pkgs ...*Package) []*Package {
	reached := make(map[string]bool) // true if its own importers are reached too
	for _, pkg := range pkgs {
		reached[pkg.Path] = true
	}
	all := ws.Packages()
	for grew := true; grew; {
		grew = false
		for _, pkg := range all {
			for _, f := range pkg.Files {
				if !reached[pkg.Path] && slices.ContainsFunc(f.Imports, func(i Import) bool { return reached[i.Path] }) {
					reached[pkg.Path] = !f.Test
					grew = grew || !f.Test
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(pkg *Package) bool {
		_, ok := reached[pkg.Path]
		return !ok || slices.ContainsFunc(pkgs, func(p *Package) bool { return p.Path == pkg.Path })
	})
}

// Fingerprint hashes all the Go source that the snapshot has or imports, and
// its build.
func (ws *Workspace) Fingerprint() cache.Key {
	h := cache.NewHash("workspace").Keys(ws.Environment())
	for _, pkg := range ws.Packages() {
		h.String(pkg.Path).Bool(pkg.Module.Chosen).String(pkg.Other...)
		for _, f := range pkg.Files {
			h.String(f.Name).Keys(f.Hash).Bool(f.Symlink)
		}
	}
	return h.Key()
}

// Environment hashes the snapshot's build, its module files and all the source
// that it imports.
func (ws *Workspace) Environment() cache.Key {
	keys := make([]cache.Key, len(ws.Modules))
	_ = parallel.Each(context.Background(), len(keys), func(i int) error { // each may run the go command
		list := ws.Modules[i].list
		keys[i] = cache.NewHash("").Keys(list.key, ws.listingFor(list, ws.deps.build, false).mutableKey()).Key()
		return nil
	})
	return cache.NewHash("environment").Keys(keys...).String(ws.build.String()).Key()
}

// GoLine returns the version in a go.mod, or "". Loading it will report any fault.
func GoLine(data []byte) string {
	if file, err := modfile.ParseLax("go.mod", data, nil); err == nil && file.Go != nil {
		return file.Go.Version
	}
	return ""
}
