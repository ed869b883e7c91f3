package workspace

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

// readPackages reads the Go files of every module, by folder.
func (s *session) readPackages() (map[string]*Package, error) {
	packages := make(map[string]*Package)
	var readers errgroup.Group
	readers.SetLimit(2 * runtime.GOMAXPROCS(0))

	var walk func(m *Module, dir string) error
	walk = func(m *Module, dir string) error {
		entries, err := os.ReadDir(s.Abs(dir))
		if os.IsPermission(err) && dir != m.Dir {
			return nil // a database's volume, say
		} else if err != nil {
			return err
		}
		if dir != m.Dir && slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == "go.mod" }) {
			return nil
		}
		pkg := m.packageIn(dir)
		var names []string
		for _, e := range entries {
			switch name := path.Join(dir, e.Name()); {
			case e.IsDir():
				if !m.skips(name) {
					if err := walk(m, name); err != nil {
						return err
					}
				}
			case isGoFile(e.Name()):
				names = append(names, name)
			case otherSource[path.Ext(name)]:
				pkg.Other = append(pkg.Other, name)
			}
		}
		if len(names) > 0 {
			packages[dir] = pkg
			readers.Go(func() error {
				for _, name := range names {
					pkg.Files = append(pkg.Files, s.readFile(name))
				}
				return nil
			})
		}
		return nil
	}
	var err error
	for _, m := range s.Modules {
		if err == nil {
			err = walk(m, m.Dir)
		}
	}
	_ = readers.Wait() // a file keeps its own error
	return packages, err
}

var otherSource = map[string]bool{".s": true, ".S": true, ".c": true, ".h": true, ".cc": true, ".cpp": true, ".m": true}

func isGoFile(base string) bool {
	return strings.HasSuffix(base, ".go") && base[0] != '.' && base[0] != '_'
}

// within returns dir relative to m's folder, if it lies there.
func (m *Module) within(dir string) (rel string, ok bool) {
	rel, err := filepath.Rel(m.Dir, dir)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

func (m *Module) packageIn(dir string) *Package {
	rel, _ := m.within(dir)
	return &Package{Path: path.Join(m.Path, rel), Dir: dir, Module: m}
}

// PassesOver reports whether the go command's patterns leave out a path for a name in it.
func PassesOver(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part[0] == '.' || part[0] == '_' || part == "testdata" || part == "vendor"
	})
}

// skips reports whether "./..." passes over a folder of m.
func (m *Module) skips(dir string) bool {
	rel, _ := m.within(dir)
	if PassesOver(path.Base(rel)) {
		return true
	}
	return slices.ContainsFunc(m.ignore, func(ignore string) bool {
		if rooted, ok := strings.CutPrefix(ignore, "./"); ok {
			return rel == path.Clean(rooted)
		}
		return strings.HasSuffix("/"+rel, "/"+path.Clean(ignore))
	})
}

// newPackage returns an empty package for a folder that had no Go files, or
// nil if the folder is not one that readPackages would have read.
func (s *session) newPackage(dir string) *Package {
modules:
	for _, m := range s.Modules {
		if _, ok := m.within(dir); !ok {
			continue
		}
		for d := dir; d != m.Dir; d = path.Dir(d) {
			if _, err := os.Stat(s.Abs(path.Join(d, "go.mod"))); err == nil || m.skips(d) {
				continue modules
			}
		}
		return m.packageIn(dir)
	}
	return nil
}

// Match returns the packages of the chosen modules that the go command's patterns
// name, by import path. Folders are relative to [Config.Dir], and a file stands for
// its package. No pattern means "./...", or "all" if [Scope.All] is set. It is an
// error for one to match nothing.
func (ws *Workspace) Match(patterns []string) ([]*Package, error) {
	all := slices.DeleteFunc(ws.Packages(), func(pkg *Package) bool { return !pkg.Module.Chosen })
	matched := make(map[*Package]bool)
	for _, pattern := range ws.orDefault(patterns) {
		matches, found := ws.matcher(pattern), false
		for _, pkg := range all {
			if matches(pkg) {
				matched[pkg], found = true, true
			}
		}
		if !found {
			hint := ""
			if info, err := os.Stat(filepath.Join(ws.dir, strings.TrimSuffix(pattern, "..."))); err == nil && info.IsDir() && !isFolderPattern(pattern) {
				hint = fmt.Sprintf("; for the folder, write ./%s", pattern)
			} else if omitted := ws.OmittedModules([]string{pattern}); len(omitted) > 0 && !ws.all {
				hint = fmt.Sprintf("; --all includes other modules, such as that in %s", omitted[0])
			}
			return nil, fmt.Errorf("%s matches no Go package of %s%s", pattern, ws.Modules[0].Path, hint)
		}
	}
	return slices.DeleteFunc(all, func(pkg *Package) bool { return !matched[pkg] }), nil
}

func (s *session) orDefault(patterns []string) []string {
	switch {
	case len(patterns) > 0:
		return patterns
	case s.all:
		return []string{"all"}
	}
	return []string{"./..."}
}

func isFolderPattern(pattern string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(pattern), "/")
	return first == "." || first == ".." || filepath.IsAbs(pattern)
}

func (ws *Workspace) matcher(pattern string) func(*Package) bool {
	if pattern == "all" || pattern == "work" {
		return func(*Package) bool { return true }
	}
	abs := pattern
	if !filepath.IsAbs(abs) {
		abs = filepath.Join(ws.dir, abs)
	} else if dir, err := disk.RealPath(strings.TrimSuffix(abs, "...")); err == nil {
		if strings.HasSuffix(abs, "...") {
			dir = filepath.Join(dir, "...")
		}
		abs = dir
	}
	if ws.File(ws.Rel(abs)) != nil {
		return func(pkg *Package) bool { return pkg == ws.PackageOf(ws.Rel(abs)) }
	}
	if isFolderPattern(pattern) {
		re := wildcard(filepath.ToSlash(abs))
		return func(pkg *Package) bool { return re.MatchString(filepath.ToSlash(ws.Abs(pkg.Dir))) }
	}
	re := wildcard(strings.TrimSuffix(pattern, "/"))
	return func(pkg *Package) bool { return re.MatchString(pkg.Path) }
}

// wildcard compiles a pattern in which "..." is any text, and "x/..." matches
// x too.
func wildcard(pattern string) *regexp.Regexp {
	re := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD"))
	if stem, ok := strings.CutSuffix(re, `/\.\.\.`); ok {
		re = stem + `(/.*)?`
	}
	return regexp.MustCompile("^" + strings.ReplaceAll(re, `\.\.\.`, `.*`) + "$")
}
