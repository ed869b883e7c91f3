package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// ReadFile returns a file as it is in a commit or tree, or in the index if rev
// is empty. If it is not there, the error is [fs.ErrNotExist].
func (r *Repo) ReadFile(ctx context.Context, rev, name string) ([]byte, error) {
	object := rev + ":" + name
	sizes, err := r.sizes(ctx, []string{object})
	if err := cmp.Or(err, limit.For(name).Check(name, sizes[object])); err != nil {
		return nil, err
	}
	blobs, err := r.blobs(ctx, []string{object})
	if err == nil && blobs[object] == nil {
		err = &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	return blobs[object], err
}

// blobs reads objects with one process. The entry for an object that is
// missing, or is not a file, is nil.
func (r *Repo) blobs(ctx context.Context, names []string) (map[string][]byte, error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := r.RunWith(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	blobs := make(map[string][]byte)
	for _, name := range names {
		var header []byte
		header, out, _ = bytes.Cut(out, []byte("\n"))
		if bytes.HasSuffix(header, []byte(" missing")) {
			continue
		}
		f := strings.Fields(string(header))
		if len(f) != 3 {
			return nil, fmt.Errorf("git cat-file: unexpected answer %q for %s", header, name)
		}
		size, err := strconv.Atoi(f[2])
		if err != nil || size >= len(out) {
			return nil, fmt.Errorf("git cat-file: %s is cut short", name)
		}
		if f[1] == "blob" {
			blobs[name] = out[:size:size]
		}
		out = out[size+1:]
	}
	return blobs, nil
}

// WithIndex calls use with the repository as seen through a new, empty index.
func (r *Repo) WithIndex(use func(own *Repo) error) error {
	dir, err := os.MkdirTemp("", "fixfloor-index")
	if err != nil {
		return err
	}
	index := filepath.Join(dir, "index")
	own := *r
	if own.Env == nil {
		own.Env = os.Environ()
	}
	own.index, own.Env = index, append(slices.Clip(own.Env), "GIT_INDEX_FILE="+index)
	// Nothing is checked out from this index, and none of it may be left behind.
	own.config = []string{"-c", "core.safecrlf=false", "-c", "core.splitIndex=false"}
	err = use(&own)
	return errors.Join(err, os.RemoveAll(dir))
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
	return cmp.Or(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
