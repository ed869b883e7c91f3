package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/interrupt"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

// A Batch is all that one run writes.
type Batch struct {
	Changes []edit.Change
	// Fixes are what the changes are made of, so that one can be undone.
	Fixes []patch.Fix
	// Undoes is set if the batch takes back fixes of an earlier one.
	Undoes *Undoing
	// Modes gives the permissions of files that the batch creates. Other new
	// files get the user's default.
	Modes map[string]fs.FileMode
}

// An Undoing names the fixes that a batch takes back.
type Undoing struct {
	Run int      `json:"run"` // see [Run.Number]
	IDs []string `json:"ids"`
	All bool     `json:"all"` // nothing of the run remains
}

// ErrStale reports a file that is no longer as it was read.
var ErrStale = errors.New("changed since it was read")

// Write makes all of b's changes or, if it returns an error, none. It heeds
// ctx until the first file is replaced; from there the end is nearer than the
// start.
func (r *Repo) Write(ctx context.Context, b Batch) error {
	e, paths, err := r.plan(b)
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		return unchanged(err)
	}
	if len(e.Files) == 0 && b.Undoes == nil {
		return nil
	}
	r.holds = append(r.holds, interrupt.Hold(ctx))
	if err := e.write(filepath.Join(r.dir, pendingName)); err != nil {
		return unchanged(fmt.Errorf("writing the undo journal: %w", err))
	}
	written := 0
	if err = stageAll(ctx, e.Files, paths); err == nil {
		written, err = r.replaceAll(e.Files, paths)
	}
	if err == nil {
		err = r.commit()
	}
	if err == nil {
		return nil
	}
	if _, _, failed := r.rollBack(e, e.Files[:written]); failed != nil {
		return fmt.Errorf("%w; the next run will finish rolling back, which failed too: %w", err, failed)
	}
	return unchanged(err)
}

func unchanged(err error) error { return fmt.Errorf("nothing was changed: %w", err) }

// plan checks that b can be written, and returns its journal entry with the
// real path of each file in it.
func (r *Repo) plan(b Batch) (*entry, []string, error) {
	e := &entry{Version: version, Time: time.Now(), Fixes: encodeFixes(b.Fixes), Undoes: b.Undoes}
	var paths []string
	index := make(map[string]int)
	for _, c := range b.Changes {
		if edit.Same(c.Before, c.After) {
			continue
		}
		path, err := r.resolve(c.File)
		if err != nil {
			return nil, nil, err
		}
		f := file{Name: c.File, Before: c.Before, After: c.After, Mode: b.Modes[c.File]}
		if err := r.check(&f, path); err != nil {
			return nil, nil, err
		}
		// Through links, two packages may share a file and both fix it.
		if i, ok := index[path]; ok {
			if first := e.Files[i]; !edit.Same(first.After, f.After) {
				return nil, nil, fmt.Errorf("%s and %s are one file, but their fixes differ", first.Name, f.Name)
			}
			continue
		}
		index[path] = len(paths)
		e.Files = append(e.Files, f)
		paths = append(paths, path)
		if f.Before == nil {
			e.Dirs = append(e.Dirs, r.missingDirs(path)...)
		}
	}
	slices.Sort(e.Dirs)
	e.Dirs = slices.Compact(e.Dirs)
	slices.Reverse(e.Dirs)
	return e, paths, nil
}

// check refuses a change that must not be made, and notes the file's mode.
func (r *Repo) check(f *file, path string) error {
	if info, err := os.Lstat(path); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", f.Name)
		}
		// A rename would succeed, but somebody meant the file to stay as it is.
		if info.Mode().Perm()&0o200 == 0 {
			return fmt.Errorf("%s is read-only; make it writable, or leave its package out", f.Name)
		}
		f.Mode = info.Mode() & modeBits
	}
	if f.After == nil {
		if _, err := os.Readlink(filepath.Join(r.root, filepath.FromSlash(f.Name))); err == nil {
			return fmt.Errorf("%s is a symbolic link, which undo could not bring back; delete it yourself", f.Name)
		}
	}
	return f.fresh(path)
}

func (f *file) fresh(path string) error {
	now, err := disk.Read(path)
	if err == nil && !edit.Same(now, f.Before) {
		return fmt.Errorf("%s: %w", f.Name, ErrStale)
	}
	return err
}

// stageAll writes each new content beside its target. Whatever needs room on
// the disk fails here, while there is nothing to take back.
func stageAll(ctx context.Context, files []file, paths []string) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(16) // the time goes in waiting for the disk
	for i, f := range files {
		if f.After == nil {
			continue
		}
		group.Go(func() error {
			if err := running.Err(); err != nil {
				return err
			}
			if err := stage(paths[i], f.After, f.Mode); err != nil {
				return fmt.Errorf("writing %s: %w", f.Name, cause(err))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// replaceAll moves the staged files into place, and returns how many it moved.
func (r *Repo) replaceAll(files []file, paths []string) (int, error) {
	dirs := make(map[string]bool)
	for i, f := range files {
		// Editors do not take our lock, so look again at the last moment.
		err := f.fresh(paths[i])
		if err != nil {
			return i, err
		}
		if f.After == nil {
			err = os.Remove(paths[i])
		} else {
			err = r.rename(tempName(paths[i]), paths[i])
		}
		if err != nil {
			return i, fmt.Errorf("replacing %s: %w", f.Name, cause(err))
		}
		dirs[filepath.Dir(paths[i])] = true
	}
	for dir := range dirs {
		syncDir(dir)
	}
	return len(files), nil
}

// cause strips the name of a temporary file, which means nothing to a user.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
