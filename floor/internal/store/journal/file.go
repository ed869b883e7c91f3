package journal

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

// modeBits are the parts of a file's mode that a replacement keeps.
const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// resolve returns the path at which the named file, which need not exist, is
// really stored. It refuses one outside the repository or in git's own folder.
func (r *Repo) resolve(name string) (string, error) {
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", fmt.Errorf("%s is outside the repository", name)
	}
	existing, rest := filepath.Join(r.root, filepath.FromSlash(name)), ""
	for !disk.Exists(existing) && existing != r.root {
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
	}
	path, err := filepath.EvalSymlinks(existing)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	path = filepath.Join(path, rest)
	rel, err := filepath.Rel(r.root, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is a link to %s, outside the repository", name, path)
	}
	for part := range strings.SplitSeq(rel, string(filepath.Separator)) {
		if strings.EqualFold(part, ".git") {
			return "", fmt.Errorf("%s belongs to git", name)
		}
	}
	return path, nil
}

// missingDirs names the folders that must be made before path can be.
func (r *Repo) missingDirs(path string) []string {
	var dirs []string
	for dir := filepath.Dir(path); !disk.Exists(dir) && dir != r.root; dir = filepath.Dir(dir) {
		if rel, err := filepath.Rel(r.root, dir); err == nil {
			dirs = append(dirs, filepath.ToSlash(rel))
		}
	}
	return dirs
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// tempName names path's temporary file. The go command ignores it for its
// leading dot, recovery can compute it, and it is short whatever path is.
func tempName(path string) string {
	dir, base := filepath.Split(path)
	sum := sha256.Sum256([]byte(base))
	return filepath.Join(dir, fmt.Sprintf(".fixfloor-%x.tmp", sum[:8]))
}

// stage writes data to path's temporary file, and waits until the disk has it.
// A mode of 0 stands for the user's default.
func stage(path string, data []byte, mode fs.FileMode) (err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := tempName(path)
	if err := remove(temp); err != nil {
		return err
	}
	initial := fs.FileMode(0o666)
	if mode != 0 {
		initial = 0o600 // a private file's content is never open to others
	}
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, initial)
	if err != nil {
		return err
	}
	defer func() {
		err = cmp.Or(err, f.Close())
		if err != nil {
			_ = os.Remove(temp) // the first error is the one to report
		}
	}()
	if _, err := f.Write(data); err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		keepOwner(f, old)
	}
	if mode != 0 {
		if err := f.Chmod(mode); err != nil {
			return err
		}
	}
	return f.Sync()
}

// Put replaces path's content atomically, or removes it if data is nil.
// The caller must hold the repository's lock.
func Put(path string, data []byte, mode fs.FileMode) error {
	if data == nil {
		return remove(path)
	}
	if err := stage(path, data, mode); err != nil {
		return cause(err)
	}
	if err := os.Rename(tempName(path), path); err != nil {
		return errors.Join(err, remove(tempName(path)))
	}
	syncDir(filepath.Dir(path))
	return nil
}

// syncDir makes renames in dir outlast a power cut, on the systems that can.
func syncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}
