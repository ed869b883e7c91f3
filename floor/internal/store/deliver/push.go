package deliver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// findRemote chooses the remote as git push does. The branch there has the
// current branch's name, whatever its upstream is: a topic branch often tracks
// main.
func (c *Client) findRemote(ctx context.Context) error {
	ref, err := c.repo.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return errors.New("HEAD is on no branch")
	}
	c.branch, c.remote = strings.TrimPrefix(ref, "refs/heads/"), "origin"
	for _, key := range []string{"branch." + c.branch + ".pushRemote", "remote.pushDefault", "branch." + c.branch + ".remote"} {
		if remote, err := c.repo.Line(ctx, "config", "--get", key); err == nil && remote != "" && remote != "." {
			c.remote = remote
			return nil
		}
	}
	if _, err := c.repo.Line(ctx, "remote", "get-url", "origin"); err != nil {
		return fmt.Errorf("branch %s has no remote, and there is none called origin", c.branch)
	}
	return nil
}

// push names its one ref in full, so that no setting can force it or add others.
func (c *Client) push(ctx context.Context, capability *verdict.Capability) error {
	if _, err := c.repo.Run(ctx, "push", "--no-follow-tags", "--recurse-submodules=no", "--", c.remote, "HEAD:refs/heads/"+c.branch); err != nil {
		return fmt.Errorf("the commits stay local, since a push is never forced: %w", err)
	}
	capability.Used = true
	note(capability, "%s to %s", c.branch, c.remote)
	return nil
}
