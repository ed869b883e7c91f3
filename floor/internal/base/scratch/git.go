package scratch

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

// cloneGit gives the empty copy a repository of its own that borrows the
// original's objects, since checks and agents often ask git about the tree.
func (c *Copy) cloneGit(ctx context.Context) error {
	if !disk.Exists(filepath.Join(c.root, ".git")) {
		return nil
	}
	ignored, err := git.At(c.root).Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil && c.sealed {
		return nil // a generator can do without git
	}
	if err != nil {
		return err
	}
	c.ignored = make(map[string]bool)
	names := strings.Split(string(ignored), "\x00")
	for i, name := range names {
		// A new folder that holds only ignored files is listed just before
		// them, though it is not ignored itself.
		if !strings.HasSuffix(name, "/") || !strings.HasPrefix(names[i+1], name) {
			c.ignored[strings.TrimSuffix(name, "/")] = true
		}
	}
	// Those who forbid the file protocol fear an address that a repository
	// supplies, and this one is ours. The variable overrides every such setting.
	own := git.At(c.Dir)
	own.Env = append(own.Env, "GIT_ALLOW_PROTOCOL=file")
	for _, args := range [][]string{
		{"clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", c.root, "."},
		{"config", "--remove-section", "remote.origin"},
	} {
		if _, err := own.Run(ctx, args...); err != nil {
			return err
		}
	}
	// What is staged stays so, for a check such as "go generate ./... && git diff --exit-code".
	index, err := git.At(c.root).Run(ctx, "ls-files", "--stage", "-z")
	if err == nil {
		_, err = own.RunWith(ctx, string(index), "update-index", "-z", "--index-info")
	}
	return err
}

func (c *Copy) isIgnored(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if c.ignored[name] {
			return true
		}
	}
	return false
}

// dropIgnored leaves out the created files that git would ignore. The rules are
// the original's, so that a command cannot hide a file by editing them.
func (c *Copy) dropIgnored(ctx context.Context, changes []edit.Change) ([]edit.Change, error) {
	var created strings.Builder
	for _, change := range changes {
		if change.Before == nil {
			created.WriteString("./" + change.File + "\x00") // "./" keeps a leading colon literal
		}
	}
	if c.ignored == nil || created.Len() == 0 {
		return changes, nil
	}
	out, err := git.At(c.root).RunWith(ctx, created.String(), "check-ignore", "-z", "--stdin", "--no-index")
	if err != nil && !git.Exited(err, 1) {
		return nil, err // 1 means that none is ignored
	}
	ignored := make(map[string]bool)
	for name := range strings.SplitSeq(string(out), "\x00") {
		ignored[path.Clean(name)] = true
	}
	return slices.DeleteFunc(changes, func(c edit.Change) bool { return ignored[c.File] }), nil
}
