package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"
	"golang.org/x/tools/go/packages"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
)

// A listing is what the go command has said of dependencies, under one build.
// It grows on demand, and is cached until the module files change, so a run
// that needs no new dependency never waits for "go list".
type listing struct {
	*session
	list  *buildList
	build Build
	// beside is set if its packages are imported beside those of another build:
	// see [Workspace.Exactly].
	beside bool
	key    cache.Key
	err    error // of the first run of the go command

	mu        sync.Mutex
	entries   map[string]*dependency // by package path
	libraries map[string]*library    // of those that import nothing of the workspace
}

// A dependency is a package from outside the workspace.
type dependency struct {
	Name    string
	Dir     string
	Files   []string          // base names
	Imports map[string]string // import path -> package path; they differ in std's vendor folder
	Module  Module
	Content cache.Key // stands for the files' bytes
	Mutable bool      // they can change in place
	Local   cache.Key // see [listing.localKey]
	Err     string
}

// A listingID tells listings apart.
type listingID struct {
	list   *buildList
	build  string
	beside bool
}

func (s *session) listingFor(list *buildList, b Build, beside bool) *listing {
	return s.listings.Get(listingID{list, b.String(), beside}, func() *listing {
		l := &listing{session: s, list: list, build: b, beside: beside, libraries: make(map[string]*library)}
		h := cache.NewHash("listing").Keys(list.key).String(b.String(), s.Root, s.env.GOROOT, s.env.GOMODCACHE)
		for _, m := range list.own {
			h.String(m.Dir)
		}
		l.key = h.Key()
		if l.entries, _ = cache.Get[map[string]*dependency](s.Cache, l.key); !l.current() {
			l.entries = make(map[string]*dependency)
		}
		if !beside {
			l.err = l.require(s.first.externalImports(list))
		}
		return l
	})
}

// current reports whether cached entries still describe the disk.
func (l *listing) current() bool {
	seen := make(map[string]bool)
	for _, d := range l.entries {
		if id := d.Module.Path; d.Dir != "" && !seen[id] {
			seen[id] = true
			if _, err := os.Stat(d.Dir); err != nil {
				return false // the module cache was cleaned
			}
		}
	}
	paths := slices.Collect(maps.Keys(l.entries))
	err := parallel.Each(l.ctx, len(paths), func(i int) error {
		if d := l.entries[paths[i]]; d.Local != l.localKey(paths[i], d) {
			return errOutdated
		}
		return nil
	})
	return err == nil && l.entries != nil
}

var errOutdated = errors.New("outdated")

// localKey hashes all on the disk that could change what is listed for path
// while the module files stay as they are.
func (l *listing) localKey(path string, d *dependency) cache.Key {
	if d.Mutable {
		return l.list.localKey(path, d.Dir)
	}
	return l.list.localKey(path)
}

// mutableKey hashes the dependencies that the module files do not pin.
func (l *listing) mutableKey() cache.Key {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := cache.NewHash("mutable")
	for _, path := range slices.Sorted(maps.Keys(l.entries)) {
		if d := l.entries[path]; d.Mutable || d.Err != "" {
			h.String(path, d.Err).Keys(d.Content)
		}
	}
	return h.Key()
}

// externalImports returns the packages to list at the start: those that the main
// modules import, be it through the repository's others, and those that fixes often add.
func (ws *Workspace) externalImports(list *buildList) []string {
	paths := set("bytes cmp context errors fmt maps reflect slices strings sync/atomic")
	seen := make(map[*Package]bool)
	var add func(pkg *Package)
	add = func(pkg *Package) {
		if seen[pkg] {
			return
		}
		seen[pkg] = true
		for _, f := range pkg.Files {
			for _, imp := range f.Imports {
				if paths[imp.Path] || f.Test && pkg.Module.list != list {
					continue
				} else if own := ws.packageAmong(list.own, imp.Path); own != nil {
					add(own)
				} else if ws.Includes(f) || imp.Name != "_" && !f.standalone(pkg) {
					paths[imp.Path] = true
				}
			}
		}
	}
	for _, pkg := range ws.packages {
		if pkg.Module.list == list {
			add(pkg)
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// require lists those of paths that are not yet known, with their dependencies.
func (l *listing) require(paths []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var missing []string
	for _, path := range paths {
		if l.entries[path] != nil || path == "C" || path == "unsafe" {
			continue
		}
		// The go command would take some strings for patterns or flags.
		if err := module.CheckImportPath(path); err != nil || reserved[path] || strings.Contains(path, "...") {
			l.entries[path] = &dependency{Err: "malformed import path"}
			continue
		}
		missing = append(missing, path)
	}
	if len(missing) == 0 {
		return nil
	}
	roots, err := packages.Load(l.config(), missing...)
	if err != nil {
		err = goListError(cmp.Or(l.ctx.Err(), err))
	}
	for pkg := range packages.Postorder(roots) {
		if !l.isOwn(pkg) && l.entries[pkg.ID] == nil {
			l.entries[pkg.ID] = l.newDependency(pkg)
		}
	}
	for _, path := range missing {
		if l.entries[path] == nil {
			l.entries[path] = &dependency{Err: cmp.Or(err, errors.New("no such package")).Error()}
		}
	}
	l.save()
	return err
}

// isOwn reports whether the workspace has the source of pkg.
func (l *listing) isOwn(pkg *packages.Package) bool {
	return len(pkg.GoFiles) > 0 && l.first.packageAmong(l.list.own, pkg.ID) != nil
}

var reserved = set("all cmd main std tool work")

func (l *listing) config() *packages.Config {
	cgo := "0"
	if l.build.Cgo {
		cgo = "1"
	}
	tags := slices.DeleteFunc(slices.Clone(l.build.Tags), func(tag string) bool { return strings.HasPrefix(tag, "!") })
	cfg := &packages.Config{
		Context: l.ctx,
		Dir:     l.list.dir,
		// No mode here makes the go command compile anything, or run cgo.
		Mode:       packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule,
		Env:        append(os.Environ(), "GOPACKAGESDRIVER=off", "GOOS="+l.build.GOOS, "GOARCH="+l.build.GOARCH, "CGO_ENABLED="+cgo),
		BuildFlags: append(l.env.readOnly(), "-tags="+strings.Join(tags, ",")),
	}
	cfg.Env = append(cfg.Env, "GOWORK="+cmp.Or(l.list.work, "off"))
	if l.build.String() != l.initial.String() {
		cfg.BuildFlags = append(cfg.BuildFlags, "-race=false", "-msan=false", "-asan=false") // not every build allows them
	}
	return cfg
}

// goListError keeps what the go command said, without go/packages' wrapping.
func goListError(err error) error {
	if _, stderr, ok := strings.Cut(err.Error(), "stderr: "); ok {
		return errors.New(strings.TrimSpace(stderr))
	}
	return err
}

func (l *listing) newDependency(pkg *packages.Package) *dependency {
	d := &dependency{Name: pkg.Name, Dir: pkg.Dir, Imports: make(map[string]string)}
	if len(pkg.GoFiles) == 0 {
		d.Err = "no Go files"
		if len(pkg.Errors) > 0 {
			d.Err = strings.Join(strings.Fields(pkg.Errors[0].Msg), " ")
		}
		d.Local = l.localKey(pkg.ID, d)
		return d
	}
	for path, imported := range pkg.Imports {
		d.Imports[path] = imported.ID
	}
	h := cache.NewHash("dependency")
	pinned := !strings.HasPrefix(l.env.GOVERSION, "devel")
	if m := pkg.Module; m == nil {
		h.String(l.env.GOVERSION, l.env.GOEXPERIMENT)
		if !isWithin(l.env.GOROOT, pkg.Dir) {
			h.String(pkg.Dir) // this module has the go command run another toolchain
		}
	} else {
		d.Module = Module{Path: m.Path, Version: m.Version, GoVersion: defaultGoVersion}
		if m.GoVersion != "" {
			d.Module.GoVersion = "go" + m.GoVersion
		}
		// A folder of the module cache is named after its version.
		rel, err := filepath.Rel(l.env.GOMODCACHE, pkg.Dir)
		if pinned = err == nil && filepath.IsLocal(rel) && m.Dir != "" && !m.Main; pinned {
			h.String(filepath.ToSlash(rel))
		}
	}
	d.Mutable = !pinned
	d.Local = l.localKey(pkg.ID, d)
	if d.Mutable {
		h.Keys(d.Local)
	}
	for _, name := range pkg.GoFiles {
		d.Files = append(d.Files, filepath.Base(name))
	}
	d.Content = h.String(d.Files...).Key()
	return d
}

// lasting matches the errors that only a change to the module files, or to a
// [localTree], can cure.
var lasting = regexp.MustCompile(`build constraints exclude all|missing go.sum entry|is not in std`)

// save caches the entries, but for those that a download or a new folder might
// mend and those that import them, so that the next run asks again.
func (l *listing) save() {
	keep := make(map[string]bool)
	var sound func(path string) bool
	sound = func(path string) bool {
		ok, seen := keep[path]
		if d := l.entries[path]; !seen {
			keep[path] = true // in case of a cycle
			ok = d == nil || d.Err == "" || lasting.MatchString(d.Err)
			if d != nil {
				for _, imported := range d.Imports {
					ok = sound(imported) && ok
				}
			}
			keep[path] = ok
		}
		return ok
	}
	entries := maps.Clone(l.entries)
	maps.DeleteFunc(entries, func(path string, _ *dependency) bool { return !sound(path) })
	cache.Put(l.Cache, l.key, entries)
}

// lookup returns a dependency, listing it if need be.
func (l *listing) lookup(path string) (*dependency, *library) {
	_ = l.require([]string{path}) // the entry holds the error
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries[path], l.libraries[path]
}

// share returns the one library of a dependency that all snapshots use, and all
// listings in which it and its imports are the same.
func (l *listing) share(path string, lib *library) *library {
	h := cache.NewHash("shared").String(lib.path, fmt.Sprint(lib.err))
	if d := lib.dep; d != nil {
		h.Keys(d.Content).String(d.Dir, d.Module.GoVersion).Uint(uint64(wordSize(lib.arch)))
		for _, imported := range slices.Sorted(maps.Keys(lib.imports)) {
			h.Keys(lib.imports[imported].identity)
		}
	}
	lib.identity = h.Key()
	lib = l.shared.Get(lib.identity, func() *library { return lib })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.libraries[path] = lib
	return lib
}

// dependency returns a package as the snapshot's build list has it or, failing
// that, as does the list of a module that imports it.
func (ws *Workspace) dependency(path string) *dependency {
	deps := ws.deps
	if lists := ws.importedUnder()[path]; len(lists) > 0 && !slices.Contains(lists, deps.list) {
		deps = ws.listingFor(lists[0], deps.build, false)
	}
	d, _ := deps.lookup(path)
	return d
}

// findImports returns the build lists of the packages that import each path.
func (ws *Workspace) findImports() map[string][]*buildList {
	lists := make(map[string][]*buildList)
	for _, pkg := range ws.Packages() {
		for _, f := range pkg.Files {
			for _, imp := range f.Imports {
				if !slices.Contains(lists[imp.Path], pkg.Module.list) {
					lists[imp.Path] = append(lists[imp.Path], pkg.Module.list)
				}
			}
		}
	}
	return lists
}

// DependencyFiles returns the absolute names of a dependency's Go files.
func (ws *Workspace) DependencyFiles(path string) (names []string) {
	if ws.Package(path) != nil {
		return nil
	}
	if d := ws.dependency(path); d != nil {
		for _, base := range d.Files {
			names = append(names, filepath.Join(d.Dir, base))
		}
	}
	return names
}

// PackageName returns the name that importing path declares, or "" if it cannot
// be imported.
func (ws *Workspace) PackageName(path string) string {
	if pkg := ws.Package(path); pkg != nil {
		for _, f := range pkg.Files {
			if !f.Test && !f.standalone(pkg) {
				return f.Package
			}
		}
		return ""
	}
	if d := ws.dependency(path); d != nil {
		return d.Name
	}
	return path // "unsafe" or "C"
}
