package git

import (
	"bytes"
	"context"
	"fmt"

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
	err = r.WithIndex(func(own *Repo) error {
		if _, err := own.Run(ctx, "read-tree", base); err != nil {
			return err
		}
		args := []string{"apply", "--cached", "--whitespace=nowarn"}
		if _, err := own.RunWith(ctx, string(patch), args...); err != nil {
			// Plain diffs often name their files with no a/ and b/.
			if _, again := own.RunWith(ctx, string(patch), append(args, "-p0")...); again != nil {
				return err
			}
		}
		tree, err = own.Line(ctx, "write-tree")
		return err
	})
	return tree, err
}
