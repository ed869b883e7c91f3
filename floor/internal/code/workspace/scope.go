package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

// A Scope chooses modules, beside those that the go command sees from
// [Config.Dir]. If it sees none there, those below that folder are chosen.
//
// A workspace has the chosen modules, each module of the repository that uses one
// of them, and all that those use. One uses another through go.work or a replace
// directive. To require a published version is not to use the code at hand.
type Scope struct {
	All      bool     // every module of the repository
	Patterns []string // the module in which each starts: see [Workspace.Match]
	Files    []string // the module of each, relative to the root
}

// ListFiles returns the names of the files at and below root, but for those that
// git ignores.
func ListFiles(ctx context.Context, root string) []string {
	names, err := (&git.Repo{Root: root}).Files(ctx)
	if err == nil {
		return names
	}
	// It is not a git repository.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read tells nothing
		case !entry.IsDir():
			names = append(names, name)
		case entry.Name() == ".git" || entry.Name() == "node_modules":
			return fs.SkipDir
		}
		return nil
	})
	return names
}

// IsForeign reports whether the named file is test data, or a copy of others' code.
func IsForeign(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(elem string) bool {
		return elem == "testdata" || elem == "vendor" || elem == "node_modules"
	})
}

// moduleDirs returns the folders of the repository's own modules, sorted.
func moduleDirs(root string, files []string) (dirs []string) {
	for _, name := range files {
		if path.Base(name) == "go.mod" && !IsForeign(name) && disk.Exists(filepath.Join(root, name)) {
			dirs = append(dirs, path.Dir(name))
		}
	}
	slices.Sort(dirs)
	return dirs
}

// goDir returns dir if the go command finds a module there, or else the folder of
// the first module below it.
func goDir(root, dir string, files func() []string) (string, error) {
	if nearest(dir, "go.mod", "go.work") != "" || filepath.IsAbs(os.Getenv("GOWORK")) {
		return dir, nil
	}
	for _, name := range moduleDirs(root, files()) {
		if abs := filepath.Join(root, name); isWithin(dir, abs) {
			return abs, nil
		}
	}
	return "", noModule(dir)
}

// isWithin reports whether inner is the folder outer, or lies below it.
func isWithin(outer, inner string) bool {
	rel, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(rel)
}

// A census is all the modules of a repository.
type census struct {
	*session
	lists   []*buildList
	modules []*Module
	invalid []string // the folders of those whose go.mod cannot be read
}

// findModules sets s.Modules, the chosen ones first, and s.omitted.
func (s *session) findModules(scope Scope) error {
	c := &census{session: s}
	if err := c.addHome(); err != nil {
		return err
	}
	for _, dir := range moduleDirs(s.Root, s.Files()) {
		c.addModule(dir)
	}
	c.link()
	c.choose(scope)
	loaded := c.related()
	for _, chosen := range []bool{true, false} {
		for _, m := range c.modules {
			if loaded[m] && m.Chosen == chosen {
				s.Modules = append(s.Modules, m)
			}
		}
	}
	s.omitted = c.invalid
	for _, m := range c.modules {
		if !m.Chosen {
			s.omitted = append(s.omitted, m.Dir)
		}
	}
	slices.Sort(s.omitted)
	if len(s.Modules) == 0 {
		return noModule(s.dir)
	}
	return nil
}

// addHome adds and chooses what the go command sees. A fault there is the run's.
func (c *census) addHome() error {
	if c.env.GOWORK != "" {
		if err := c.add(c.env.GOWORK, true); err != nil {
			return err
		}
	}
	// A module that go.work leaves out is built alone.
	inWork := slices.ContainsFunc(c.modules, func(m *Module) bool {
		return c.Abs(m.Dir) == filepath.Dir(c.env.GOMOD) || isWithin(c.dir, c.Abs(m.Dir))
	})
	if !inWork && filepath.Base(c.env.GOMOD) == "go.mod" {
		c.lists, c.modules = nil, nil
		if err := c.add(c.env.GOMOD, false); err != nil {
			return err
		}
	}
	for _, m := range c.modules {
		m.Chosen = true
	}
	return nil
}

// addModule adds the module in dir, with the others of its go.work if it has one.
func (c *census) addModule(dir string) {
	if c.moduleAt(dir) != nil {
		return
	}
	if top := nearest(c.Abs(dir), "go.work"); top != "" && os.Getenv("GOWORK") != "off" {
		work := filepath.Join(top, "go.work")
		if !slices.ContainsFunc(c.lists, func(l *buildList) bool { return l.work == work }) {
			_ = c.add(work, true) // the module may still build alone
		}
	}
	if c.moduleAt(dir) == nil && c.add(filepath.Join(c.Abs(dir), "go.mod"), false) != nil {
		c.invalid = append(c.invalid, dir)
	}
}

func (c *census) add(name string, isWork bool) error {
	list, err := c.readBuildList(name, isWork)
	if err != nil {
		return err
	}
	for i, m := range list.main {
		if known := c.moduleAt(m.Dir); known != nil {
			list.main[i] = known
		} else {
			m.list = list
			c.modules = append(c.modules, m)
		}
	}
	c.lists = append(c.lists, list)
	return nil
}

func (c *census) moduleAt(dir string) *Module {
	if i := slices.IndexFunc(c.modules, func(m *Module) bool { return m.Dir == dir }); i >= 0 {
		return c.modules[i]
	}
	return nil
}

// link finds the modules that each list takes from the repository.
func (c *census) link() {
	for _, list := range c.lists {
		list.own = slices.Clone(list.main)
		for _, tree := range list.local {
			dir, _ := disk.RealPath(tree.dir) // or else go list will miss it
			if m := c.moduleAt(c.Rel(dir)); m != nil && m.Path+"/" == tree.prefix && !slices.Contains(list.own, m) {
				list.own = append(list.own, m)
			}
		}
	}
	for _, m := range c.modules {
		m.Namesake = slices.ContainsFunc(c.modules, func(other *Module) bool { return other.Path == m.Path && other.Dir < m.Dir })
	}
}

func (c *census) choose(scope Scope) {
	inModule := c.goDir == c.dir
	for _, m := range c.modules {
		m.Chosen = m.Chosen || scope.All || !inModule && isWithin(c.dir, c.Abs(m.Dir))
	}
	for _, name := range scope.Files {
		c.chooseHolder(c.Rel(c.Abs(name)), func(m *Module) string { return m.Dir })
	}
	for _, pattern := range scope.Patterns {
		start, _, _ := strings.Cut(pattern, "...")
		if isFolderPattern(pattern) || strings.HasSuffix(pattern, ".go") {
			dir, _ := disk.RealPath(absolute(c.dir, start)) // Match will say that it is not there
			c.chooseHolder(c.Rel(dir), func(m *Module) string { return m.Dir })
		} else {
			c.chooseHolder(start, func(m *Module) string { return m.Path })
		}
	}
}

// chooseHolder chooses the innermost module that holds name, a file or a package.
func (c *census) chooseHolder(name string, top func(*Module) string) {
	var holder *Module
	for _, m := range c.modules {
		if isWithin(top(m), name) && (holder == nil || top(m) != top(holder) && isWithin(top(holder), top(m))) {
			holder = m
		}
	}
	if holder != nil {
		holder.Chosen = true
	}
}

// related returns the modules to load: see [Scope].
func (c *census) related() map[*Module]bool {
	loaded := make(map[*Module]bool)
	var load func(m *Module)
	load = func(m *Module) {
		if !loaded[m] {
			loaded[m] = true
			for _, used := range m.list.own {
				load(used)
			}
		}
	}
	for _, m := range c.modules {
		if slices.ContainsFunc(m.list.own, func(used *Module) bool { return used.Chosen }) {
			load(m)
		}
	}
	return loaded
}

// OmittedModules returns the folders of the modules that are not chosen, though
// the patterns name a folder that holds them.
func (ws *Workspace) OmittedModules(patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(ws.omitted), func(dir string) bool {
		return !slices.ContainsFunc(ws.orDefault(patterns), func(pattern string) bool { return ws.matcher(pattern)(&Package{Dir: dir}) })
	})
}
