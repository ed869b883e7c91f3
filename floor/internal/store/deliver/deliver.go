// Package deliver takes fixes beyond the work tree: into commits, to a remote
// and into a pull request's comment. Each is a capability that the user grants
// by its own flag. None implies another.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// Grants are the capabilities that the user has granted.
type Grants struct {
	Commit, Push, Comment bool
	// PullRequest is a number or an address. If it is empty, the comment goes
	// to the pull request of the CI run or of the current branch.
	PullRequest string
}

// Any reports whether anything beyond editing is granted.
func (g Grants) Any() bool { return g.Commit || g.Push || g.Comment }

// A Client uses the granted capabilities in one repository.
type Client struct {
	grants         Grants
	repo           *git.Repo
	remote, branch string // where to push
}

// New checks that the grants can be used in the repository at root, so that a
// command can fail before it edits anything.
func New(ctx context.Context, root string, g Grants) (_ *Client, err error) {
	c := &Client{grants: g}
	if g.PullRequest != "" && !g.Comment {
		return nil, errors.New("--pr needs --comment")
	}
	if !g.Any() {
		return c, nil
	}
	if c.repo, err = git.Open(ctx, root); err != nil {
		return nil, fmt.Errorf("--commit, --push and --comment need git: %w", err)
	}
	for _, check := range []struct {
		granted bool
		flag    string
		run     func(context.Context) error
	}{{g.Commit, "commit", c.canCommit}, {g.Push, "push", c.findRemote}, {g.Comment, "comment", canComment}} {
		if !check.granted {
			continue
		}
		if err := check.run(ctx); err != nil {
			return nil, fmt.Errorf("--%s: %w", check.flag, err)
		}
	}
	return c, nil
}

// Written is what a command has written.
type Written struct {
	Plans []*pipeline.Plan // in that order
	Wording
}

// Deliver commits what was written, pushes, and comments, as far as
// each is granted, and notes the outcome in r.Capabilities even if it returns
// an error. It calls markdown, for the comment's text, after the push.
//
// The caller must not hold the repository's lock: a git hook may run fixfloor.
func (c *Client) Deliver(ctx context.Context, w Written, r *verdict.Report, markdown func() (string, error)) error {
	r.Capabilities = []verdict.Capability{
		{Name: "edit", Granted: true, Used: slices.ContainsFunc(w.Plans, func(p *pipeline.Plan) bool { return len(p.Changes) > 0 })},
		{Name: "commit", Granted: c.grants.Commit},
		{Name: "push", Granted: c.grants.Push},
		{Name: "comment", Granted: c.grants.Comment},
	}
	commit, push, comment := &r.Capabilities[1], &r.Capabilities[2], &r.Capabilities[3]
	var errs []error
	use := func(capability *verdict.Capability, run func() error) {
		if !capability.Granted {
			return
		}
		if err := run(); err != nil {
			note(capability, "failed: %v", err)
			errs = append(errs, fmt.Errorf("--%s: %w", capability.Name, err))
		}
	}
	use(commit, func() error { return c.commit(ctx, w, r, commit) })
	use(push, func() error {
		switch {
		case len(errs) > 0:
			note(push, "not every fix was committed")
		case !commit.Used:
			note(push, "this run made no commit")
		default:
			return c.push(ctx, push)
		}
		return nil
	})
	use(comment, func() error { return c.comment(ctx, markdown, len(r.Decisions) > 0, comment) })
	return errors.Join(errs...)
}

func note(c *verdict.Capability, format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// findRemote chooses the remote as git push does. The branch there has the
// current branch's name, whatever its upstream is: a topic branch often tracks
// main.
func (c *Client) findRemote(ctx context.Context) error {
	ref := c.repo.Branch(ctx)
	if ref == "" {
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
