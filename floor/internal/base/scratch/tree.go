package scratch

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

// maxIgnored is the size above which an ignored file is taken for a build's
// output, and not copied.
const maxIgnored = 4 << 20

// walk visits all that is below dir, by names relative to it with forward
// slashes. It leaves out git's own files and fixfloor's state.
func walk(ctx context.Context, dir string, visit func(name string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil && entry != nil && entry.IsDir() && errors.Is(err, fs.ErrPermission) {
			return fs.SkipDir // a container's volume, say, which no build can read either
		}
		if err != nil || file == dir {
			return err
		}
		name := filepath.ToSlash(file[len(dir)+1:])
		if entry.Name() != ".git" && name != ".fixfloor/state" {
			return visit(name, entry)
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

func (c *Copy) copyTree(ctx context.Context) error {
	return walk(ctx, c.root, func(name string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir():
			// The temporary folder can itself be inside the repository.
			if filepath.Join(c.root, name) == c.temp || entry.Name() == "node_modules" && c.isIgnored(name) {
				return fs.SkipDir
			}
			return os.Mkdir(filepath.Join(c.Dir, name), 0o777)
		case entry.Type()&fs.ModeSymlink != 0 && c.sealed:
			return c.sealLink(name)
		case entry.Type()&fs.ModeSymlink != 0:
			return c.copyLink(name)
		case !entry.Type().IsRegular():
			return nil
		}
		info, err := entry.Info()
		if err == nil && (info.Size() <= maxIgnored || c.sealed || !c.isIgnored(name)) {
			err = c.copyFile(name, info)
		}
		if (c.sealed || c.isIgnored(name)) && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			return nil // logs and caches come and go
		}
		return err
	})
}

// copyLink copies a symbolic link so that it cannot lead back into the original.
func (c *Copy) copyLink(name string) error {
	link := filepath.Join(c.root, name)
	target, err := os.Readlink(link)
	if err != nil {
		return err
	}
	if !filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) || filepath.IsAbs(target) {
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		if resolved, err := disk.RealPath(target); err == nil {
			target = resolved
		}
		target = c.translate(target)
	}
	return os.Symlink(target, filepath.Join(c.Dir, name))
}

// sealLink copies a symbolic link so that it cannot lead out of the copy.
func (c *Copy) sealLink(name string) error {
	target, err := disk.RealPath(filepath.Join(c.root, name))
	if err != nil {
		return nil // it dangles
	}
	if inside := c.translate(target); inside != target {
		return os.Symlink(inside, filepath.Join(c.Dir, name))
	}
	info, err := os.Stat(target)
	if err == nil && info.Mode().IsRegular() {
		err = c.copyFile(name, info)
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// translate returns the copy's path for an absolute path in the original, and
// any other path as it is.
func (c *Copy) translate(file string) string {
	if rel, err := filepath.Rel(c.root, file); err == nil && filepath.IsLocal(rel) {
		return filepath.Join(c.Dir, rel)
	}
	return file
}

// copyFile copies one regular file and notes its hash.
func (c *Copy) copyFile(name string, info fs.FileInfo) error {
	from, err := os.Open(filepath.Join(c.root, name))
	if err != nil {
		return err
	}
	defer from.Close() //nolint:errcheck // only read
	to, err := os.OpenFile(filepath.Join(c.Dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	hash := sha256.New()
	_, err = io.Copy(to, io.TeeReader(from, hash))
	c.sums[name] = [sha256.Size]byte(hash.Sum(nil))
	// Commands that go through make compare these times.
	return errors.Join(err, to.Close(), os.Chtimes(to.Name(), time.Time{}, info.ModTime()))
}
