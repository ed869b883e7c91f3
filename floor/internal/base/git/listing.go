package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

// A Listing has the files of a commit or of the index, by name.
type Listing map[string]Blob

// A Blob is one file of a listing. The zero Blob is no file.
type Blob struct{ Mode, ID string }

// List returns the files of a commit, or of the index if rev is empty.
func (r *Repo) List(ctx context.Context, rev string) (Listing, error) {
	args, idField := []string{"ls-tree", "-r", "-z", rev}, 2 // MODE TYPE ID
	if rev == "" {
		args, idField = []string{"ls-files", "--stage", "-z"}, 1 // MODE ID STAGE
	}
	out, err := r.Run(ctx, args...)
	files := make(Listing)
	for _, line := range fields(out) {
		info, name, _ := strings.Cut(line, "\t")
		if f := strings.Fields(info); len(f) == 3 {
			files[name] = Blob{f[0], f[idField]}
		}
	}
	return files, err
}

// Submodule returns the submodule that holds the named file, or "".
func (l Listing) Submodule(name string) string {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if l[dir].Mode == submodule {
			return dir
		}
	}
	return ""
}

// Contents returns the content of the named files of l, or nil for those it lacks.
func (r *Repo) Contents(ctx context.Context, l Listing, names []string) (map[string][]byte, error) {
	var ids []string
	for _, name := range names {
		if id := l[name].ID; id != "" {
			ids = append(ids, id)
		}
	}
	blobs, err := r.blobs(ctx, ids)
	contents := make(map[string][]byte, len(names))
	for _, name := range names {
		contents[name] = blobs[l[name].ID]
	}
	return contents, err
}

// Stored returns what a commit, or the index if rev is empty, has for the files that match pathspecs and
// may be otherwise on disk. That is nil for a new file, unless git ignores it. With no pathspecs, a link has what
// its target has. Bulk and submodules are left out.
func (r *Repo) Stored(ctx context.Context, rev string, pathspecs ...string) (map[string][]byte, error) {
	args := []string{"diff-index", "-z", "--name-only", "--no-renames", rev, "--"}
	if rev == "" {
		args = []string{"ls-files", "-z", "--modified", "--"}
	}
	changed, changedErr := r.Run(ctx, append(args, pathspecs...)...)
	added, addedErr := r.Run(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, pathspecs...)...)
	flagged, flaggedErr := r.flagged(ctx, pathspecs...)
	names := slices.Concat(fields(changed), fields(added), flagged)
	if err := cmp.Or(changedErr, addedErr, flaggedErr); err != nil || len(names) == 0 {
		return nil, err
	}
	files, err := r.List(ctx, rev)
	if err != nil {
		return nil, err
	}
	contents, err := r.Contents(ctx, files, slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Lstat(r.Path(name))
		return files[name].Mode == symlink || files[name].Mode == submodule || err == nil && r.isBulk(name, info.Size())
	}))
	for name, data := range contents {
		if len(data) == 0 && path.Ext(name) == ".go" { // git add -N
			contents[name] = nil
		}
	}
	for name, file := range files {
		if file.Mode != symlink || len(pathspecs) > 0 {
			continue
		}
		target, _ := os.Readlink(r.Path(name)) // "" if it is no link on disk
		if data, differs := contents[path.Join(path.Dir(name), filepath.ToSlash(target))]; differs {
			contents[name] = data
		}
	}
	return contents, err
}

// Store returns the blob that takes the place of old with other content, which
// is stored as it is. Nil content is no file.
func (r *Repo) Store(ctx context.Context, old Blob, content []byte) (Blob, error) {
	if content == nil {
		return Blob{}, nil
	}
	if old.Mode == "" {
		old.Mode = regular
	}
	id, err := r.RunWith(ctx, string(content), "hash-object", "-w", "--stdin", "--no-filters")
	return Blob{old.Mode, strings.TrimSpace(string(id))}, err
}

// Clean returns content as git would store it under name, with its line ends
// converted for instance.
func (r *Repo) Clean(ctx context.Context, name string, content []byte) ([]byte, error) {
	if content == nil {
		return nil, nil
	}
	id, err := r.RunWith(ctx, string(content), "hash-object", "-w", "--stdin", "--path="+name)
	if err != nil {
		return nil, err
	}
	return disk.Optional(r.Run(ctx, "cat-file", "blob", strings.TrimSpace(string(id))))
}

// SetIndex puts files in the index, in one step. They keep their flags.
func (r *Repo) SetIndex(ctx context.Context, files Listing) error {
	if len(files) == 0 {
		return nil
	}
	args, rest, err := r.keepFlags(ctx, files)
	if err != nil {
		return err
	}
	none, err := r.EmptyTree(ctx) // with the mode 0, any ID will do
	if err != nil {
		return err
	}
	var lines strings.Builder
	for name, blob := range rest {
		if blob == (Blob{}) {
			blob = Blob{absent, none}
		}
		fmt.Fprintf(&lines, "%s %s\t%s\x00", blob.Mode, blob.ID, name)
	}
	return whileLocked(ctx, func() error {
		_, err := r.RunWith(ctx, lines.String(), slices.Concat([]string{"update-index"}, args, []string{"-z", "--index-info"})...)
		if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Stderr, ".lock': File exists") {
			return errLocked
		}
		return err
	})
}

// keepFlags returns the arguments by which update-index sets those of files that
// have flags, and the other files. A new entry has no flags, and git acts on its
// arguments in order:
//
//	--cacheinfo 100644,ID,a.go --skip-worktree ./a.go
func (r *Repo) keepFlags(ctx context.Context, files Listing) (args []string, rest Listing, err error) {
	out, err := r.Run(ctx, "ls-files", "-v", "-z")
	skipped, assumed := []string{"--skip-worktree"}, []string{"--assume-unchanged"}
	rest = maps.Clone(files)
	for _, line := range fields(out) {
		tag, name, _ := strings.Cut(line, " ")
		isSkipped, isAssumed := strings.EqualFold(tag, "S"), tag == strings.ToLower(tag)
		blob := files[name]
		if blob == (Blob{}) || !isSkipped && !isAssumed {
			continue
		}
		delete(rest, name)
		args = append(args, "--cacheinfo", blob.Mode+","+blob.ID+","+name)
		if isSkipped {
			skipped = append(skipped, "./"+name)
		}
		if isAssumed {
			assumed = append(assumed, "./"+name)
		}
	}
	return slices.Concat(args, skipped, assumed), rest, err
}

var errLocked = errors.New("git's index is locked; if no git command is running, delete index.lock in the git folder")

// AwaitIndex returns an error if the index is locked, and stays so.
func (r *Repo) AwaitIndex(ctx context.Context) error {
	index, err := r.GitPath(ctx, "index")
	if err != nil {
		return err
	}
	return whileLocked(ctx, func() error {
		if disk.Exists(index + ".lock") {
			return errLocked
		}
		return nil
	})
}

// whileLocked repeats try for as long as an editor's git status may hold the index.
func whileLocked(ctx context.Context, try func() error) error {
	const patience = 3 * time.Second
	for start := time.Now(); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if err := try(); !errors.Is(err, errLocked) || time.Since(start) > patience {
			return err
		}
	}
	return ctx.Err()
}
