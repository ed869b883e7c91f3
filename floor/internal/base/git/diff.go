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
// its target, and that of a submodule is a line that names its commit. A change
// of mode alone is left out.

// WorkTree returns how the files on disk differ from base, a commit or tree.
// New files count unless they are ignored.
func (r *Repo) WorkTree(ctx context.Context, base string) ([]edit.Change, error) {
	entries, err := r.raw(ctx, "diff-index", "--ignore-submodules=dirty", base, "--")
	if err != nil {
		return nil, err
	}
	out, err := r.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	at := make(map[string]int, len(entries))
	for i, e := range entries {
		at[e.name] = i
	}
	for _, name := range fields(out) {
		if i, ok := at[name]; ok { // in base and on disk, but not in the index
			entries[i].after = object{mode: regular}
		} else if !strings.HasSuffix(name, "/") { // else a repository of its own
			entries = append(entries, entry{name: name, before: object{mode: absent}, after: object{mode: regular}})
		}
	}
	if entries, err = r.dropUnchanged(ctx, entries); err != nil {
		return nil, err
	}
	return r.changes(ctx, entries)
}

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
	submodule = "160000"
)

// An object is one side of an entry. With no ID, it is the file on disk.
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

// dropUnchanged leaves out the files that were only touched. Git must hash
// them, since only it knows their line endings and filters.
func (r *Repo) dropUnchanged(ctx context.Context, entries []entry) ([]entry, error) {
	var names []string
	for _, e := range entries {
		if e.before.isFile() && e.after.isFile() && e.after.id == "" && !strings.ContainsAny(e.name, "\"\r\n") {
			if info, err := os.Lstat(r.Path(e.name)); err == nil && info.Mode().IsRegular() {
				names = append(names, e.name)
			}
		}
	}
	if len(names) == 0 {
		return entries, nil
	}
	out, err := r.RunWith(ctx, strings.Join(names, "\n")+"\n", "hash-object", "--stdin-paths")
	if err != nil {
		return nil, err
	}
	ids := make(map[string]string)
	for i, id := range strings.Fields(string(out)) {
		ids[names[i]] = id
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.before.id != "" && ids[e.name] == e.before.id }), nil
}

func (r *Repo) changes(ctx context.Context, entries []entry) ([]edit.Change, error) {
	if err := r.checkSizes(ctx, entries); err != nil {
		return nil, err
	}
	var ids []string
	for _, e := range entries {
		for _, o := range []object{e.before, e.after} {
			if o.id != "" && o.mode != submodule {
				ids = append(ids, o.id)
			}
		}
	}
	slices.Sort(ids)
	blobs, err := r.blobs(ctx, slices.Compact(ids))
	if err != nil {
		return nil, err
	}
	content := func(name string, o object) ([]byte, error) {
		switch {
		case o.mode == absent:
			return nil, nil
		case o.mode == submodule:
			return r.submoduleLine(ctx, name, o.id)
		case o.id == "":
			return r.ReadDisk(name)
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

func (r *Repo) submoduleLine(ctx context.Context, name, id string) (line []byte, err error) {
	if id == "" {
		id, err = (&Repo{Root: r.Path(name)}).Head(ctx)
	}
	return []byte("Subproject commit " + id + "\n"), err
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
