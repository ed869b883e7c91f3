package workspace

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// A Module is a module that supplies packages.
type Module struct {
	Path      string
	Version   string // "" for the workspace's own
	GoVersion string // the language version, such as "go1.22"
	Dir       string // relative to the root; "" for a dependency
	// Chosen is set if it is in the [Scope]. Any other is loaded only for what it
	// shows of those that are.
	Chosen bool
	// Namesake is set if an earlier module of the repository has the same path.
	Namesake bool

	ignore  []string // the folders of its ignore directives
	replace []*modfile.Replace
	list    *buildList // the one that it is built under
}

// WorkFile returns the absolute name of the go.work that m is built under, or "" if it
// is built alone, whatever go.work lies above it.
func (m *Module) WorkFile() string { return m.list.work }

// A buildList is the modules that the go command builds together: those of a
// go.work, or else one, and all that they require. Two lists may have other versions
// of a dependency, so a package's imports are resolved anew under each that has it.
type buildList struct {
	dir   string // where the go command runs
	work  string // the go.work, or ""
	main  []*Module
	own   []*Module // main, and the repository's modules that replace a dependency
	local []localTree
	// key hashes the go command's settings, but for their paths, and the module
	// files: all that decides which version of a package an import gives.
	key cache.Key
}

// readBuildList reads a go.work or a go.mod, given its absolute name.
func (s *session) readBuildList(name string, isWork bool) (*buildList, error) {
	h := cache.NewHash("env").Keys(s.env.key())
	read := func(name string) ([]byte, error) {
		data, err := limit.ReadFile(name)
		if standIn := s.modFiles[s.Rel(name)]; standIn != nil {
			data = standIn
		}
		h.String(s.Rel(name)).Keys(cache.Sum(data))
		return data, err
	}
	l, dirs := &buildList{dir: filepath.Dir(name)}, []string{"."}
	if isWork {
		data, err := read(name)
		if err != nil {
			return nil, err
		}
		work, err := modfile.ParseWork(s.Rel(name), data, nil)
		if err != nil {
			return nil, err
		}
		l.work, l.local, dirs = name, localTrees(l.dir, work.Replace), nil
		for _, use := range work.Use {
			dirs = append(dirs, use.Path)
		}
	}
	for _, dir := range dirs {
		dir, err := disk.RealPath(absolute(l.dir, dir))
		if err != nil {
			return nil, err
		}
		data, err := read(filepath.Join(dir, "go.mod"))
		if err != nil {
			return nil, err
		}
		m, err := parseModule(s.Rel(dir), data)
		if err != nil {
			return nil, err
		}
		l.local = append(l.local, localTrees(dir, m.replace)...)
		l.main = append(l.main, m)
		_, _ = read(filepath.Join(dir, "go.sum")) // it may be absent, like those below
	}
	_, _ = read(filepath.Join(l.dir, "go.work.sum"))
	if other := s.env.flag("modfile"); other != "" && name == s.env.GOMOD {
		l.dir, other = s.dir, absolute(s.dir, other) // the flag may be relative
		data, _ := read(other)
		if m, err := parseModule(l.main[0].Dir, data); err == nil { // or else go list will say why not
			l.local = append(l.local, localTrees(filepath.Dir(name), m.replace)...)
		}
		_, _ = read(strings.TrimSuffix(other, ".mod") + ".sum")
	}
	for _, tree := range l.local {
		_, _ = read(filepath.Join(tree.dir, "go.mod"))
	}
	vendor := filepath.Join(filepath.Dir(name), "vendor")
	if _, err := read(filepath.Join(vendor, "modules.txt")); err == nil {
		l.local = append(l.local, localTree{dir: vendor})
	}
	l.key = h.Key()
	return l, nil
}

func parseModule(dir string, data []byte) (*Module, error) {
	name := path.Join(dir, "go.mod")
	file, err := modfile.Parse(name, data, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s: no module line", name)
	}
	m := &Module{Path: file.Module.Mod.Path, Dir: dir, GoVersion: defaultGoVersion, replace: file.Replace}
	if file.Go != nil {
		m.GoVersion = "go" + file.Go.Version
	}
	for _, ignore := range file.Ignore {
		m.ignore = append(m.ignore, ignore.Path)
	}
	return m, nil
}

// defaultGoVersion is the language of a module whose go.mod names none.
const defaultGoVersion = "go1.16"

// under returns the snapshot with its imports resolved by another build list.
func (ws *Workspace) under(list *buildList) *Workspace {
	if list == ws.deps.list {
		return ws
	}
	return ws.derived.Get("under "+list.dir+list.work, func() *Workspace {
		next := ws.derive()
		next.deps = ws.listingFor(list, ws.deps.build, false)
		if next.parent = ws.parent; ws.parent != nil {
			next.parent = ws.parent.under(list)
		}
		if ws.platform != nil {
			next.platform = ws.platformFor(list, ws.build)
		}
		return next
	})
}

// ModFile returns the name of the go.mod of one of the workspace's modules.
func (m *Module) ModFile() string { return path.Join(m.Dir, "go.mod") }

// BuiltWith reports whether the go command builds m and other with the same
// versions of their dependencies: they are one module, or in one go.work.
func (m *Module) BuiltWith(other *Module) bool { return m.list == other.list }

// renameModules gives each package the path that its module has under an overlay, so that
// the code of before or after a change of that path finds its own packages.
func (ws *Workspace) renameModules(overlay map[string][]byte) {
	renamed := make(map[*Module]string)
	maps.Copy(renamed, ws.renamed)
	for _, m := range ws.Modules {
		if name := modfile.ModulePath(overlay[m.ModFile()]); name != "" && (name != m.Path || renamed[m] != "") {
			renamed[m] = name
		}
	}
	if len(renamed) == 0 {
		return
	}
	ws.renamed = renamed
	for dir, pkg := range ws.packages {
		if name := renamed[pkg.Module]; name != "" {
			moved := *pkg
			if moved.Path = path.Join(name, strings.TrimPrefix(dir+"/", pkg.Module.Dir+"/")); moved.Path != pkg.Path {
				ws.packages[dir] = &moved
			}
		}
	}
}
