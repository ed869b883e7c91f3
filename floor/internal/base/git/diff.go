package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// In every diff, changes are sorted by name, and a renamed file is one deleted
// and one created. As in git's own patches, the content of a symbolic link is
// its target, and that of a submodule is a line that names its commit. That of bulk
// is a line that names its object. A change of mode alone is left out.

// Staged returns how the index differs from base.
func (r *Repo) Staged(ctx context.Context, base string) ([]edit.Change, error) {
	entries, err := r.raw(ctx, "diff-index", "--cached", "--ita-invisible-in-index", base, "--")
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.unmerged {
			return nil, fmt.Errorf("%s has a merge conflict: resolve it and stage the file", e.name)
		}
	}
	return r.changes(ctx, entries)
}

// Between returns how one commit or tree differs from another.
func (r *Repo) Between(ctx context.Context, from, to string) ([]edit.Change, error) {
	entries, err := r.raw(ctx, "diff-tree", "-r", from, to, "--")
	if err != nil {
		return nil, err
	}
	return r.changes(ctx, entries)
}

// Unstaged lists the tracked files whose content on disk is not the index's.
func (r *Repo) Unstaged(ctx context.Context) ([]string, error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--modified", "--deduplicate")
	return fields(out), err
}

// The modes of git's raw diff format that matter here.
const (
	absent    = "000000"
	regular   = "100644"
	symlink   = "120000"
	submodule = "160000"
	folder    = "040000"
)

// An object is one side of an entry.
type object struct{ mode, id string }

func (o object) isFile() bool { return strings.HasPrefix(o.mode, "100") }

type entry struct {
	name          string
	before, after object
	unmerged      bool
}

// raw runs one of git's plumbing diffs. Unlike git diff, they never write the
// index and read none of the user's display settings.
func (r *Repo) raw(ctx context.Context, command string, args ...string) ([]entry, error) {
	out, err := r.Run(ctx, append([]string{command, "--raw", "-z", "--no-abbrev", "--no-renames"}, args...)...)
	if err != nil {
		return nil, err
	}
	side := func(mode, id string) object {
		if strings.Trim(id, "0") == "" {
			id = ""
		}
		return object{mode, id}
	}
	var entries []entry
	for pair := range slices.Chunk(fields(out), 2) {
		f := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		if len(pair) != 2 || len(f) != 5 {
			return nil, fmt.Errorf("git %s: unexpected entry %q", command, pair)
		}
		entries = append(entries, entry{pair[1], side(f[0], f[2]), side(f[1], f[3]), f[4] == "U"})
	}
	return entries, nil
}

func (r *Repo) changes(ctx context.Context, entries []entry) ([]edit.Change, error) {
	ids, err := r.toRead(ctx, entries)
	if err != nil {
		return nil, err
	}
	blobs, err := r.blobs(ctx, ids)
	if err != nil {
		return nil, err
	}
	content := func(name string, o object) ([]byte, error) {
		switch {
		case o.mode == absent:
			return nil, nil
		case o.mode == submodule:
			return []byte("Subproject commit " + o.id + "\n"), nil
		case o.mode == bulk:
			return []byte("Large file " + o.id + "\n"), nil
		case blobs[o.id] == nil:
			return nil, fmt.Errorf("%s: the repository lacks its object %s", name, o.id)
		}
		return blobs[o.id], nil
	}
	var changes []edit.Change
	for _, e := range entries {
		c := edit.Change{File: e.name}
		if c.Before, err = content(e.name, e.before); err != nil {
			return nil, err
		}
		if c.After, err = content(e.name, e.after); err != nil {
			return nil, err
		}
		if !edit.Same(c.Before, c.After) {
			changes = append(changes, c)
		}
	}
	slices.SortFunc(changes, func(a, b edit.Change) int { return strings.Compare(a.File, b.File) })
	return changes, nil
}

// ReadDisk returns a file of the work tree as git would store it, without
// following a link. It returns nil if there is no such file.
func (r *Repo) ReadDisk(name string) ([]byte, error) {
	path := r.Path(name)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return []byte(target), err
	case !info.Mode().IsRegular():
		return nil, nil
	}
	return limit.ReadFile(path)
}

// Conflicted lists the files that a merge or the like has left unresolved.
func (r *Repo) Conflicted(ctx context.Context) (names []string, err error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--unmerged")
	for _, entry := range fields(out) {
		_, name, _ := strings.Cut(entry, "\t")
		names = append(names, name)
	}
	return slices.Compact(names), err
}
