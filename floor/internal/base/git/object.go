package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// ReadFile returns a file as it is in a commit or tree, or in the index if rev
// is empty. If it is not there, the error is [fs.ErrNotExist].
func (r *Repo) ReadFile(ctx context.Context, rev, name string) ([]byte, error) {
	blobs, err := r.blobs(ctx, []string{rev + ":" + name})
	if err != nil {
		return nil, err
	}
	if blobs[0] == nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	return blobs[0], nil
}

// blobs reads objects with one process. The entry for an object that is
// missing, or is not a file, is nil.
func (r *Repo) blobs(ctx context.Context, names []string) ([][]byte, error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := r.RunWith(ctx, strings.NewReader(strings.Join(names, "\n")+"\n"), nil, "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	blobs := make([][]byte, len(names))
	for i := range names {
		var header []byte
		header, out, _ = bytes.Cut(out, []byte("\n"))
		if bytes.HasSuffix(header, []byte(" missing")) {
			continue
		}
		f := strings.Fields(string(header))
		if len(f) != 3 {
			return nil, fmt.Errorf("git cat-file: unexpected answer %q for %s", header, names[i])
		}
		size, err := strconv.Atoi(f[2])
		if err != nil || size >= len(out) {
			return nil, fmt.Errorf("git cat-file: %s is cut short", names[i])
		}
		if f[1] == "blob" {
			blobs[i] = out[:size:size]
		}
		out = out[size+1:]
	}
	return blobs, nil
}

// Snapshot stores the work tree as it is now, new files included, and returns
// the ID of its tree, for use as the base of a later diff. It goes through an
// index of its own. Nothing refers to the tree, so git collects it in time.
func (r *Repo) Snapshot(ctx context.Context) (tree string, err error) {
	dir, err := os.MkdirTemp("", "fixfloor-index")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	index := filepath.Join(dir, "index")
	if err := r.copyIndex(ctx, index); err != nil {
		return "", err
	}
	env := []string{"GIT_INDEX_FILE=" + index}
	// Status 1 is for what cannot be added, such as a nested repository with
	// no commit. The rest is in the index.
	if _, err := r.RunWith(ctx, nil, env, "add", "--all", "--ignore-errors"); err != nil && !exited(err, 1) {
		return "", err
	}
	out, err := r.RunWith(ctx, nil, env, "write-tree")
	return strings.TrimSpace(string(out)), err
}

// copyIndex keeps the index's time too, by which git tells the entries that it
// can trust without reading their files.
func (r *Repo) copyIndex(ctx context.Context, to string) error {
	from, err := r.GitPath(ctx, "index")
	if err != nil {
		return err
	}
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
