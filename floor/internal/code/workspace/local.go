package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// A localTree is a folder that supplies dependencies and that no checksum pins:
// a module's replacement, or vendor. Only its content says what it holds.
type localTree struct {
	prefix string // of the import paths that it may supply; "" is all
	dir    string
}

// localTrees returns the folders among the replacements of the module file in dir:
//
//	replace example.com/dep => ../dep
func localTrees(dir string, replacements []*modfile.Replace) (trees []localTree) {
	for _, r := range replacements {
		if r.New.Version == "" {
			trees = append(trees, localTree{r.Old.Path + "/", absolute(dir, r.New.Path)})
		}
	}
	return trees
}

// absolute returns the place of a name that may be relative to dir.
func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// localKey hashes every local folder in which the go command might find a
// package, whether it did or not, and dirs too. It is zero if there is none.
func (l *buildList) localKey(importPath string, dirs ...string) cache.Key {
	h := cache.NewHash("local")
	for _, tree := range l.local {
		rest, ok := strings.CutPrefix(importPath+"/", tree.prefix)
		if !ok || rest != "" && !filepath.IsLocal(rest) {
			continue
		}
		dir := filepath.Clean(tree.dir)
		for name := range strings.SplitSeq(rest, "/") {
			// A go.mod on the way takes the package out of the module.
			dir = filepath.Join(dir, name)
			h.Bool(disk.Exists(filepath.Join(dir, "go.mod")))
		}
		dirs = append(dirs, dir)
	}
	if len(dirs) == 0 {
		return cache.Key{}
	}
	for _, dir := range slices.Compact(dirs) {
		hashFolder(h, dir)
	}
	return h.Key()
}

// hashFolder covers the files that the build leaves out too, as an edit may
// bring them in.
func hashFolder(h *cache.Hash, dir string) {
	entries, _ := os.ReadDir(dir) // it may come to exist
	for _, e := range entries {
		if isGoFile(e.Name()) && !strings.HasSuffix(e.Name(), "_test.go") {
			data, _ := limit.ReadFile(filepath.Join(dir, e.Name())) // what cannot be read is not parsed either
			h.String(e.Name()).Keys(cache.Sum(data))
		}
	}
	h.String("")
}
