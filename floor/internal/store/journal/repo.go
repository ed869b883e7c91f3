// Package journal is the only code that writes to a user's source files.
//
// A batch of changes is written whole or not at all. Its journal reaches the
// disk first, then every new content as a temporary file beside its target,
// and only then are the targets replaced, each by one rename. So each file is
// whole at every instant, and the journal tells the next run how to roll back
// a batch that a kill cut short. The journals of finished batches are the
// history that undo reads.
package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Repo is a repository whose lock is held.
type Repo struct {
	root string // absolute, without symbolic links
	dir  string // holds the journals
	lock *flock.Flock
	// holds last from each write until Close, so that the record of it is written too.
	holds []func()

	// rename is os.Rename, except in tests that make it fail.
	rename func(from, to string) error
}

const (
	lockName    = "lock"
	journalsDir = "journal"
)

// StatePath returns the place of a file in the [StateDir].
func StatePath(root string, name ...string) string {
	return filepath.Join(append([]string{root, ".fixfloor", "state"}, name...)...)
}

// StateDir returns the folder for state that belongs to this checkout alone,
// and creates it if need be. Git ignores it.
func StateDir(root string) (string, error) {
	dir := StatePath(root)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	ignore := filepath.Join(dir, ".gitignore")
	if info, err := os.Stat(ignore); err == nil && info.Size() > 0 {
		return dir, nil
	}
	return dir, os.WriteFile(ignore, []byte("*\n"), 0o666)
}

// Open waits for the lock of the repository at root, and rolls back a batch
// that an earlier run left half made. It tells notify, which may be nil, when
// it does either. The operating system frees the lock if the process dies.
func Open(ctx context.Context, root string, notify func(string)) (*Repo, error) {
	if notify == nil {
		notify = func(string) {}
	}
	root, err := disk.RealPath(root)
	if err != nil {
		return nil, err
	}
	state, err := StateDir(root)
	if err != nil {
		return nil, err
	}
	r := &Repo{
		root:   root,
		dir:    filepath.Join(state, journalsDir),
		lock:   flock.New(filepath.Join(state, lockName), flock.SetPermissions(0o666)),
		rename: os.Rename,
	}
	locked, err := r.lock.TryLock()
	if err == nil && !locked {
		notify("waiting for another fixfloor run in " + root)
		_, err = r.lock.TryLockContext(ctx, 25*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", root, err)
	}
	if err = os.MkdirAll(r.dir, 0o777); err == nil {
		err = r.recover(notify)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close frees the lock. It may be called more than once.
func (r *Repo) Close() error {
	for _, release := range r.holds {
		release()
	}
	return r.lock.Close()
}

// Interrupted reports whether a run died while it wrote to the repository at
// root, so that the next [Open] will roll files back. It writes nothing.
func Interrupted(root string) bool {
	if _, err := os.Stat(StatePath(root, journalsDir, pendingName)); err != nil {
		return false
	}
	// The journal is also pending while a live run writes.
	lock := flock.New(StatePath(root, lockName), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close() // nothing was written
	return free || err != nil
}

// recover rolls back the pending batch, if there is one.
func (r *Repo) recover(notify func(string)) error {
	pending := filepath.Join(r.dir, pendingName)
	if err := remove(tempName(pending)); err != nil {
		return err
	}
	e, err := readEntry(pending)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("an interrupted run cannot be rolled back: %w; look over your files, then delete that one", err)
	}
	restored, kept, err := r.rollBack(e, e.Files)
	if err != nil {
		return fmt.Errorf("rolling back an interrupted run: %w", err)
	}
	if restored > 0 {
		notify(fmt.Sprintf("rolled back an interrupted run, which had written %d of %d files", restored, len(e.Files)))
	}
	for _, name := range kept {
		notify(name + " was edited after a run was interrupted, and is left as it is")
	}
	return nil
}

// rollBack abandons the pending batch e, of which the files in written may
// have been replaced. It keeps those that somebody has edited since.
func (r *Repo) rollBack(e *entry, written []file) (restored int, kept []string, err error) {
	for _, f := range e.Files {
		if path, err := r.resolve(f.Name); err == nil {
			// A stray file that cannot be removed must not hold up the rest.
			_ = remove(tempName(path))
		}
	}
	for _, f := range written {
		path, err := r.resolve(f.Name)
		if err != nil {
			kept = append(kept, f.Name)
			continue
		}
		switch now, err := disk.Read(path); {
		case err != nil:
			return 0, nil, err
		case edit.Same(now, f.Before):
		case !edit.Same(now, f.After):
			kept = append(kept, f.Name)
		default:
			if err := Put(path, f.Before, f.Mode); err != nil {
				return 0, nil, fmt.Errorf("%s: %w", f.Name, err)
			}
			restored++
		}
	}
	r.removeEmpty(e.Dirs)
	return restored, kept, remove(filepath.Join(r.dir, pendingName))
}

// removeEmpty removes those of dirs, which lists children first, that are
// empty.
func (r *Repo) removeEmpty(dirs []string) {
	for _, dir := range dirs {
		if path, err := r.resolve(dir); err == nil {
			if info, err := os.Lstat(path); err == nil && info.IsDir() {
				_ = os.Remove(path) // fails if somebody has put a file there
			}
		}
	}
}
