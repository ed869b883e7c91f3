package scratch

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"golang.org/x/mod/modfile"
)

// A repository may build with modules that lie beside it.

// linkNeighbours links in the modules outside the repository that its go.mod
// and go.work files name by relative paths, as in "replace x => ../x".
func (c *Copy) linkNeighbours() error {
	outer, err := c.copyWorkspace()
	if err != nil {
		return err
	}
	for _, name := range slices.AppendSeq(outer, maps.Keys(c.sums)) {
		for _, dir := range c.moduleDirs(name) {
			rel := filepath.Join(filepath.Dir(name), dir)
			link := filepath.Join(c.Dir, rel)
			if inside, err := filepath.Rel(c.temp, link); err != nil || filepath.IsAbs(dir) || filepath.IsLocal(rel) || !filepath.IsLocal(inside) {
				continue
			}
			if disk.Exists(link) || c.throughLink(link) {
				continue
			}
			if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
				return err
			}
			if err := os.Symlink(filepath.Join(c.root, rel), link); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyWorkspace copies the go.work file that the go command finds above the repository to the same place above
// the copy. It returns the file's path from the copy's root, if there is one.
func (c *Copy) copyWorkspace() ([]string, error) {
	for up := ".."; filepath.Join(c.root, up) != filepath.Join(c.root, up, ".."); up = filepath.Join(up, "..") {
		if !disk.Exists(filepath.Join(c.root, up, "go.work")) {
			continue
		}
		for _, name := range []string{"go.work", "go.work.sum"} {
			data, err := disk.Optional(os.ReadFile(filepath.Join(c.root, up, name)))
			if err == nil && data != nil {
				err = os.WriteFile(filepath.Join(c.Dir, up, name), data, 0o666)
			}
			if err != nil {
				return nil, err
			}
		}
		return []string{filepath.ToSlash(filepath.Join(up, "go.work"))}, nil
	}
	return nil, nil
}

// throughLink reports whether a folder above file, in the temporary folder, is
// a link. Whatever were created there would be created among the user's files.
func (c *Copy) throughLink(file string) bool {
	for dir := filepath.Dir(file); len(dir) > len(c.temp); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// moduleDirs returns the folders that a go.mod or go.work file names. One that
// does not parse names none: the go command will say what is wrong with it.
func (c *Copy) moduleDirs(name string) (dirs []string) {
	base := path.Base(name)
	if base != "go.mod" && base != "go.work" {
		return nil
	}
	content, _ := os.ReadFile(filepath.Join(c.Dir, name)) // if unreadable, it names none
	var replaces []*modfile.Replace
	if mod, err := modfile.Parse(name, content, nil); err == nil {
		replaces = mod.Replace
	} else if work, err := modfile.ParseWork(name, content, nil); err == nil {
		replaces = work.Replace
		for _, use := range work.Use {
			dirs = append(dirs, use.Path)
		}
	}
	for _, r := range replaces {
		if modfile.IsDirectoryPath(r.New.Path) {
			dirs = append(dirs, r.New.Path)
		}
	}
	return dirs
}
