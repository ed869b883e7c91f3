package git

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Patch returns what a patch, in git's or the plain unified format, would
// change. It is tried on the work tree, then on HEAD, which covers a patch
// that has been applied already, and then backwards, for one that is committed. base is the tree to which it applied.
func (r *Repo) Patch(ctx context.Context, patch []byte) (changes []edit.Change, base string, err error) {
	texts := PatchTexts(patch)
	head, err := r.Head(ctx)
	if err != nil {
		return nil, "", err
	}
	named := *r
	named.Matters = func(name string) bool { return r.matters(name) || strings.Contains(texts[0], name) }
	if base, err = named.Snapshot(ctx, head); err != nil || strings.TrimSpace(texts[0]) == "" {
		return nil, base, err
	}
	after, refused := r.applyAny(ctx, base, texts)
	if refused != nil {
		base = head
		after, err = r.applyAny(ctx, base, texts)
	}
	if err != nil {
		after = head
		if base, err = r.applyAny(ctx, head, texts, "--reverse"); err != nil {
			return nil, "", fmt.Errorf("the patch applies neither to the work tree nor to HEAD: %w", refused)
		}
	}
	changes, err = r.Between(ctx, base, after)
	return changes, base, err
}

var (
	coloredHunk = regexp.MustCompile(`(?m)^\x1b\[[0-9;]*m@@ `)
	color       = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	// No diff program ends this line with CR, whatever the files' lines end with.
	crlfHeader = regexp.MustCompile(`(?m)^(diff --git |\+\+\+ ).*\r\n`)
)

// PatchTexts returns what a saved patch may have been when it was made, the
// likeliest first. color.ui=always colours it. Windows ends all its lines with
// CRLF, after which there is no telling which had a CR before.
func PatchTexts(saved []byte) []string {
	text := string(disk.Decode(saved))
	if coloredHunk.MatchString(text) {
		text = color.ReplaceAllString(text, "")
	}
	if crlfHeader.MatchString(text) && strings.Count(text, "\r\n") == strings.Count(text, "\n") {
		return []string{strings.ReplaceAll(text, "\r\n", "\n"), text}
	}
	return []string{text}
}

// applyAny is [Repo.apply] for the first of texts that applies.
func (r *Repo) applyAny(ctx context.Context, base string, texts []string, flags ...string) (tree string, err error) {
	for _, text := range texts {
		if tree, err = r.apply(ctx, base, text, flags); err == nil {
			return tree, nil
		}
	}
	if len(texts) > 1 {
		err = fmt.Errorf("%w\nit was saved with CRLF line ends, and was tried with LF too; git diff --output=FILE keeps them as they are", err)
	}
	return "", err
}

// apply returns the tree that a patch makes of base. Git does the work, in an
// index of its own, so that we judge just what git apply would write: moved
// hunks, renames, binary files and series of commits included.
func (r *Repo) apply(ctx context.Context, base, patch string, flags []string) (tree string, err error) {
	err = r.WithIndex(func(own *Repo) error {
		if _, err := own.Run(ctx, "read-tree", base); err != nil {
			return err
		}
		args := append([]string{"apply", "--cached", "--whitespace=nowarn"}, flags...)
		if _, err := own.RunWith(ctx, patch, args...); err != nil {
			// Plain diffs often name their files with no a/ and b/.
			if _, again := own.RunWith(ctx, patch, append(args, "-p0")...); again != nil {
				return err
			}
		}
		tree, err = own.Line(ctx, "write-tree")
		return err
	})
	return tree, err
}
