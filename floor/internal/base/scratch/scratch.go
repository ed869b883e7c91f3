// Package scratch runs commands that fixfloor does not control, such as tests,
// generators and agents, away from the user's files. It makes a disposable copy
// of a repository, runs a command so that no process outlives it, and reports
// what changed in the copy.
//
// Processes and copies are cleaned up even if fixfloor is killed, because each
// is watched by a helper process: see helper.go.
//
// A copy guards against accidents. It is no sandbox: a command keeps all the
// user's rights.
package scratch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Copy is a disposable copy of a repository.
type Copy struct {
	// Dir is the copy's root. It has the same base name as the original.
	Dir string

	root    string // the original
	temp    string // holds Dir, and links to the modules beside it
	janitor *helper
	sealed  bool                         // see [NewSealed]
	ignored map[string]bool              // files and folders that git ignores; nil without git
	sums    map[string][sha256.Size]byte // regular files as they were copied
	overlay map[string][]byte            // those whose content is not the original's
}

// New copies the repository at root, as it is on disk but for the given
// changes, into a temporary folder. The caller must call [Copy.Remove].
//
// If root is a git work tree, the copy is one too, at the same commit and with
// no remote. Files that git ignores are copied, since builds often need them,
// except large ones and node_modules. Files keep their modification times.
func New(ctx context.Context, root string, changes ...edit.Change) (*Copy, error) {
	return clone(ctx, root, changes, false)
}

// NewSealed is like [New], for a command whose job is to write files. No link
// leads out of the copy: one to a file outside becomes a copy of that file, and
// any other is left out. Large ignored files are copied too, as one may be the
// command itself, and what cannot be read is passed over.
func NewSealed(ctx context.Context, root string) (*Copy, error) { return clone(ctx, root, nil, true) }

func clone(ctx context.Context, root string, changes []edit.Change, sealed bool) (_ *Copy, err error) {
	c := &Copy{sealed: sealed, sums: make(map[string][sha256.Size]byte), overlay: make(map[string][]byte)}
	if c.root, err = disk.RealPath(root); err != nil {
		return nil, err
	}
	temp, err := disk.RealPath(os.TempDir())
	if err != nil {
		return nil, err
	}
	if c.temp, err = os.MkdirTemp(temp, "fixfloor-scratch-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("making a scratch copy of %s: %w", root, err), c.Remove())
		}
	}()
	if c.janitor, err = startHelper(job{Remove: c.temp}, nil, nil); err != nil {
		return nil, err
	}
	// The copy lies as deep as the original, so that any path that leads out
	// of it by ".." still ends inside the temporary folder.
	depth := strings.Count(c.root, string(filepath.Separator))
	c.Dir = filepath.Join(c.temp, filepath.FromSlash(strings.Repeat("_/", max(depth-1, 0))), filepath.Base(c.root))
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return nil, err
	}
	if err := c.cloneGit(ctx); err != nil {
		return nil, err
	}
	if err := c.copyTree(ctx); err != nil {
		return nil, err
	}
	for _, change := range changes {
		if err := c.Write(change.File, change.After); err != nil {
			return nil, err
		}
	}
	if sealed {
		return c, nil
	}
	return c, c.linkNeighbours()
}

// Write replaces a file of the copy, or with nil deletes it. That does not count
// among its [Copy.Changes].
func (c *Copy) Write(file string, data []byte) error {
	dir, err := os.OpenRoot(c.Dir) // so that no link leads the write elsewhere
	if err != nil {
		return err
	}
	defer dir.Close() //nolint:errcheck // only a directory handle
	name := filepath.FromSlash(file)
	if data == nil {
		delete(c.sums, file)
		return dir.RemoveAll(name)
	}
	c.overlay[file], c.sums[file] = data, sha256.Sum256(data)
	if err := dir.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return dir.WriteFile(name, data, 0o666)
}

// TempDir makes a folder outside the copy's Dir, which is removed with it.
func (c *Copy) TempDir() (string, error) { return os.MkdirTemp(c.temp, "temp-") }

// Run runs cmd in the copy; cmd.Dir is relative to the copy's root. Paths of the
// copy in the output are turned back into those of the original.
func (c *Copy) Run(ctx context.Context, cmd Command) (Result, error) {
	cmd.Dir = filepath.Join(c.Dir, filepath.FromSlash(cmd.Dir))
	if work, err := disk.RealPath(os.Getenv("GOWORK")); err == nil && filepath.IsAbs(os.Getenv("GOWORK")) {
		cmd.Env = append([]string{"GOWORK=" + c.translate(work)}, cmd.Env...)
	}
	result, err := Run(ctx, cmd)
	result.Output = strings.ReplaceAll(result.Output, c.Dir, c.root)
	return result, err
}

// Changes returns the regular files that were edited, created or deleted since
// [New] returned, sorted by name. It leaves out what the original's git
// ignores, and cannot express a change of mode or to a symbolic link.
func (c *Copy) Changes(ctx context.Context) ([]edit.Change, error) {
	var changes []edit.Change
	note := func(name string, after []byte) error {
		before, err := c.before(name)
		changes = append(changes, edit.Change{File: name, Before: before, After: after})
		return err
	}
	gone := maps.Clone(c.sums)
	err := walk(ctx, c.Dir, func(name string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() || c.isIgnored(name) {
			return nil
		}
		delete(gone, name)
		after, err := os.ReadFile(filepath.Join(c.Dir, name))
		if err != nil || c.sums[name] == sha256.Sum256(after) {
			return err
		}
		return note(name, after)
	})
	for name := range gone {
		if err == nil && !c.isIgnored(name) {
			err = note(name, nil)
		}
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(changes, func(a, b edit.Change) int { return strings.Compare(a.File, b.File) })
	return c.dropIgnored(ctx, changes)
}

// before returns a file's content as it was when New returned.
func (c *Copy) before(name string) ([]byte, error) {
	sum, existed := c.sums[name]
	if !existed {
		return nil, nil
	}
	if content, ok := c.overlay[name]; ok {
		return content, nil
	}
	content, err := os.ReadFile(filepath.Join(c.root, name))
	if err != nil || sha256.Sum256(content) != sum {
		return nil, fmt.Errorf("%s changed in the repository while a command was editing its scratch copy", name)
	}
	return content, nil
}

// Remove deletes the copy. It may be called more than once.
func (c *Copy) Remove() error {
	err := removeAll(c.temp)
	if c.janitor != nil {
		c.janitor.release()
		_ = c.janitor.Wait() // its job is done
		c.janitor = nil
	}
	return err
}

// removeAll is os.RemoveAll for trees with read-only folders, such as a module
// cache.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // if this fails, so does RemoveAll
		}
		return nil
	})
	return os.RemoveAll(dir)
}
