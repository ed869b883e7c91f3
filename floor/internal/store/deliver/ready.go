package deliver

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

func (c *Client) canCommit(ctx context.Context) error {
	if err := canDraft(ctx, c.repo); err != nil {
		return err
	}
	for _, state := range [][2]string{{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		file, err := c.repo.GitPath(ctx, state[0])
		if err != nil {
			return err
		}
		if disk.Exists(file) {
			return fmt.Errorf("a %s is in progress", state[1])
		}
	}
	return c.repo.AwaitIndex(ctx)
}

// canDraft reports what keeps any fix from being put on top of HEAD.
func canDraft(ctx context.Context, repo *git.Repo) error {
	if _, err := repo.Resolve(ctx, "HEAD"); err != nil {
		return errors.New("the branch has no commit to build on")
	}
	if unmerged, err := repo.Run(ctx, "ls-files", "--unmerged"); err != nil {
		return err
	} else if len(unmerged) > 0 {
		return errors.New("there are unresolved conflicts")
	}
	if _, err := repo.Line(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return errors.New("git does not know who commits; set user.name and user.email")
	}
	return checkGoLines(ctx, repo)
}

// checkGoLines returns an error if a module's go line is higher on disk than in
// HEAD. The fixes would use what it allows, and their commits would not build.
func checkGoLines(ctx context.Context, repo *git.Repo) error {
	out, err := repo.Run(ctx, "diff-index", "-z", "--name-only", "--diff-filter=M", "HEAD", "--", ":(glob)**/go.mod")
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(string(out), "\x00") {
		if name == "" {
			continue
		}
		old, _ := repo.ReadFile(ctx, "HEAD", name) // without it, any go line is a higher one
		data, _ := disk.Read(repo.Path(name))      // loading will report any fault
		was, now := workspace.GoLine(old), workspace.GoLine(data)
		if version.Compare(version.Lang("go"+was), version.Lang("go"+now)) < 0 {
			return fmt.Errorf("%s now says go %s, which is not committed; commit it first, or the fixes that need it would not build", name, now)
		}
	}
	return nil
}
