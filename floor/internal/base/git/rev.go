package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

// missing returns the error for history that is not there.
func (r *Repo) missing(ctx context.Context, format string, args ...any) error {
	if r.Shallow(ctx) {
		// Such a clone is most often of one branch too.
		remotes, _ := r.Line(ctx, "remote")
		remote, _, _ := strings.Cut(cmp.Or(remotes, "origin"), "\n")
		format += "; this is a shallow clone: run `git fetch --unshallow %s '+refs/heads/*:refs/remotes/%s/*'`, or check out with fetch-depth: 0"
		args = append(args, remote, remote)
	}
	return fmt.Errorf(format, args...)
}

// Resolve returns the ID of the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	id, err := r.Line(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev+"^{commit}")
	if Exited(err, 1) {
		return "", r.missing(ctx, "no commit is named %q", rev)
	}
	return id, err
}

// Head returns the ID of the current commit. On a branch with no commit yet
// it returns that of the empty tree, which every diff accepts as its base.
func (r *Repo) Head(ctx context.Context) (string, error) {
	id, err := r.Line(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if Exited(err, 1) {
		return r.EmptyTree(ctx)
	}
	return id, err
}

// Branch returns the full name of the current branch, or "" if there is none.
func (r *Repo) Branch(ctx context.Context) string {
	name, _ := r.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	return name
}

// EmptyTree returns the ID of the tree with no files.
func (r *Repo) EmptyTree(ctx context.Context) (string, error) {
	return r.Line(ctx, "hash-object", "-t", "tree", "--stdin")
}

// MergeBase returns the commit at which the revision head left rev. With "" for
// head it is that of the current branch, and of any merge into it that is under way.
func (r *Repo) MergeBase(ctx context.Context, rev, head string) (string, error) {
	id, err := r.Resolve(ctx, rev)
	if err != nil {
		return "", err
	}
	var merging []string
	if head == "" {
		head = "HEAD"
		if merging, err = r.Merging(ctx); err != nil {
			return "", err
		}
	}
	tip, err := r.Resolve(ctx, head)
	if err != nil {
		return "", fmt.Errorf("the current branch has no commit, so it has no base in common with %s", rev)
	}
	base, err := r.Fork(ctx, id, append(merging, tip)...)
	if Exited(err, 1) {
		return "", r.missing(ctx, "%s and %s have no commit in common", rev, head)
	}
	return base, err
}

// Shallow reports whether the clone lacks older history.
func (r *Repo) Shallow(ctx context.Context) bool {
	out, err := r.Line(ctx, "rev-parse", "--is-shallow-repository")
	return err == nil && out == "true"
}

// A Commit is one entry of the history.
type Commit struct {
	ID      string
	Parents []string // none for a first commit, or the oldest of a shallow clone
	Time    time.Time
	Subject string
}

// Log returns the commits that git log lists for args, newest first.
func (r *Repo) Log(ctx context.Context, args ...string) ([]Commit, error) {
	out, err := r.Run(ctx, append([]string{"log", "-z", "--no-show-signature", "--format=%H%n%P%n%cI%n%s"}, args...)...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for _, entry := range fields(out) {
		f := strings.SplitN(entry, "\n", 4)
		if len(f) < 4 {
			return nil, fmt.Errorf("git log: unexpected entry %q", entry)
		}
		when, _ := time.Parse(time.RFC3339, f[2]) // a commit may carry any date; zero will do
		commits = append(commits, Commit{ID: f[0], Parents: strings.Fields(f[1]), Time: when, Subject: f[3]})
	}
	return commits, nil
}

// Fork returns the commit at which head left base. With more heads, it is that of
// their merge.
func (r *Repo) Fork(ctx context.Context, base string, heads ...string) (string, error) {
	return r.Line(ctx, append([]string{"merge-base", base}, heads...)...)
}

// Merging returns the commits of a merge into HEAD that is under way.
func (r *Repo) Merging(ctx context.Context) ([]string, error) {
	path, err := r.GitPath(ctx, "MERGE_HEAD")
	if err != nil {
		return nil, err
	}
	data, err := disk.Read(path)
	return strings.Fields(string(data)), err
}

// Rebasing returns the commit that HEAD was at when a rebase that is under way began, or "".
func (r *Repo) Rebasing(ctx context.Context) (string, error) {
	dir, err := r.Line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	byMerge, errMerge := disk.Read(filepath.Join(dir, "rebase-merge", "orig-head"))
	byApply, errApply := disk.Read(filepath.Join(dir, "rebase-apply", "orig-head"))
	return strings.TrimSpace(string(byMerge) + string(byApply)), cmp.Or(errMerge, errApply)
}
