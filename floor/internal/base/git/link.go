package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// maxLinks is how many symbolic links one path may lead through, as on Linux.
const maxLinks = 40

// Follow returns the file that name would open in a checkout of rev: through
// symbolic links and into submodules, and from the disk only if a link leads out
// of the repository. If there is none, the error is [fs.ErrNotExist].
//
// The route has each name of the repository on which the answer depends.
func (r *Repo) Follow(ctx context.Context, rev, name string) (data []byte, route []string, err error) {
	missing := &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	at, rest := ".", name
	for links := 0; links <= maxLinks; {
		var next string
		next, rest, _ = strings.Cut(rest, "/")
		at = path.Join(at, next)
		route = append(route, at)
		o, err := r.lookup(ctx, rev, at)
		switch {
		case err != nil:
			return nil, route, err
		case o.mode == symlink:
			target, err := r.ReadFile(ctx, rev, at)
			if err != nil {
				return nil, route, err
			}
			inside, outside := r.locate(path.Dir(at), string(target), rest)
			if inside == "" {
				data, err := limit.ReadFile(outside)
				return data, route, err
			}
			at, rest, links = ".", inside, links+1
		case o.isFile() && rest == "":
			data, err := r.ReadFile(ctx, rev, at)
			return data, route, err
		case o.mode == submodule && rest != "" && disk.Exists(r.Path(at+"/.git")):
			data, _, err := At(r.Path(at)).Follow(ctx, o.id, rest)
			return data, route, err
		case o.mode != folder || rest == "":
			return nil, append(route, path.Join(at, rest)), missing
		}
	}
	return nil, route, fmt.Errorf("%s: too many levels of symbolic links", name)
}

// locate returns where rest leads from the target of a link in dir: to a name of
// the repository, or else to a path outside it.
func (r *Repo) locate(dir, target, rest string) (inside, outside string) {
	if !filepath.IsAbs(target) {
		target = filepath.Join(r.Path(dir), target)
	}
	outside = filepath.Join(target, rest)
	back, _ := disk.RealPath(outside) // another link may lead back in
	for _, place := range []string{outside, back} {
		if rel, err := filepath.Rel(r.Root, place); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel), ""
		}
	}
	return "", outside
}

// lookup returns what has the given name in rev.
func (r *Repo) lookup(ctx context.Context, rev, name string) (object, error) {
	out, err := r.Line(ctx, "ls-tree", "-z", rev, "--", "./"+name)
	if f := strings.Fields(out); len(f) > 3 { // mode, type, ID and name
		return object{f[0], f[2]}, err
	}
	return object{mode: absent}, err
}

// IsTracked reports whether a repository has the file at path in its index, by
// whatever links path leads there, and in whatever case it is spelt.
func IsTracked(ctx context.Context, path string) bool {
	path, err := disk.RealPath(path)
	if err != nil {
		return false
	}
	root, err := At(filepath.Dir(path)).Line(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return false // it is in no work tree
	}
	name, _ := filepath.Rel(root, path) // root holds path
	out, err := At(root).Run(ctx, "ls-files", "--", ":(icase,literal)"+filepath.ToSlash(name))
	return err != nil || len(out) > 0
}

// ReadLinked reads a file of the work tree at root. Where git cannot make a symbolic link, as on
// Windows, it leaves a file with the target's path: that is followed too.
func ReadLinked(ctx context.Context, root, name string, read func(path string) ([]byte, error)) ([]byte, error) {
	for range maxLinks {
		data, err := read(filepath.Join(root, name))
		if err != nil || len(data) == 0 || bytes.ContainsAny(data, "\n=") { // which spares asking git
			return data, err
		}
		entry, _ := At(root).Line(ctx, "ls-files", "--stage", "--", ":(literal)"+name) // outside git it is no link
		if info, err := os.Lstat(filepath.Join(root, name)); err != nil || !info.Mode().IsRegular() || !strings.HasPrefix(entry, symlink) {
			return data, nil
		}
		name = path.Join(path.Dir(name), string(data))
	}
	return nil, fmt.Errorf("%s: too many levels of symbolic links", name)
}
