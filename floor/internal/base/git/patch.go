package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Patch returns what a patch, in git's or the plain unified format, would
// change. It is tried on the work tree, then on HEAD, which covers a patch
// that has been applied already. base is the tree to which it applied.
func (r *Repo) Patch(ctx context.Context, patch []byte) (changes []edit.Change, base string, err error) {
	patch = disk.Decode(patch)
	if base, err = r.Snapshot(ctx); err != nil || len(bytes.TrimSpace(patch)) == 0 {
		return nil, base, err
	}
	after, refused := r.apply(ctx, base, patch)
	if refused != nil {
		if base, err = r.Head(ctx); err != nil {
			return nil, "", err
		}
		if after, err = r.apply(ctx, base, patch); err != nil {
			return nil, "", fmt.Errorf("the patch applies neither to the work tree nor to HEAD: %w", refused)
		}
	}
	changes, err = r.Between(ctx, base, after)
	return changes, base, err
}

// apply returns the tree that a patch makes of base. Git does the work, in an
// index of its own, so that we judge just what git apply would write: moved
// hunks, renames, binary files and series of commits included.
func (r *Repo) apply(ctx context.Context, base string, patch []byte) (tree string, err error) {
	dir, err := os.MkdirTemp("", "fixfloor-index")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")}
	if _, err := r.RunWith(ctx, nil, env, "read-tree", base); err != nil {
		return "", err
	}
	args := []string{"apply", "--cached", "--whitespace=nowarn"}
	if _, err := r.RunWith(ctx, bytes.NewReader(patch), env, args...); err != nil {
		// Plain diffs often name their files with no a/ and b/.
		if _, again := r.RunWith(ctx, bytes.NewReader(patch), env, append(args, "-p0")...); again != nil {
			return "", err
		}
	}
	out, err := r.RunWith(ctx, nil, env, "write-tree")
	return strings.TrimSpace(string(out)), err
}
