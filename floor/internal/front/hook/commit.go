package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

type commit struct {
	parents  []string
	order    int  // children come before their parents
	madeHere bool // in this work tree, or in one that is gone
}

type commits map[string]commit

// take removes the commits that lead up to tip. It returns the first parent of the
// oldest, or tip if there is none, and the others that they merged.
func (own commits) take(tip string) (fork string, merged []string) {
	taken := make(map[string]bool)
	var walk func(id string) string
	walk = func(id string) (fork string) {
		c, ok := own[id]
		if !ok {
			return id
		}
		delete(own, id)
		taken[id] = true
		for i, parent := range c.parents {
			if end := walk(parent); i == 0 {
				fork = end
			} else if end != "" && !taken[end] {
				merged = append(merged, end)
			}
		}
		return fork
	}
	return walk(tip), merged
}

// ownCommits returns the commits that the agent made in the
// turn. Those are new, and did not come from a remote. rewrites says whether any branch is rewritten.
func (t *turn) ownCommits(ctx context.Context, rewrites bool) (commits, error) {
	repo, own := t.gate.Repo, make(commits)
	if t.Began.IsZero() {
		return own, nil
	}
	list := func(without ...string) ([]string, error) {
		args := []string{"rev-list", "--ignore-missing", "--topo-order", "--parents", "--stdin", fmt.Sprint("--max-age=", t.Began.Unix()), "--branches", "--remotes", "--tags", "HEAD"}
		var stdin strings.Builder
		for _, id := range slices.Concat(t.Known, without) {
			stdin.WriteString("^" + id + "\n")
		}
		out, err := repo.RunWith(ctx, stdin.String(), append(args, "--")...)
		return slices.Collect(strings.Lines(string(out))), err
	}
	fresh, err := list()
	if err != nil || len(fresh) == 0 {
		return own, err
	}
	local, err := list(fetched(ctx, repo)...)
	if err != nil {
		return nil, err
	}
	made := readReflog(ctx, repo, "HEAD")
	onBranches := readReflog(ctx, repo, "--branches")
	elsewhere, err := t.madeElsewhere(ctx)
	for i, line := range fresh {
		ids := strings.Fields(line)
		how, isMade := made[ids[0]]
		// Without the old tip of its branch to compare with, a commit that a rebase only moved is left alone.
		isMoved := !rewrites && strings.HasSuffix(how.action, "(pick)") && how.written < t.Began.Unix()
		// What no work tree made comes from one that is gone, as a subagent's is once it has finished.
		isOrphan := !isMade && !elsewhere[ids[0]] && (slices.Contains(local, line) || onBranches[ids[0]] != making{})
		if isMade && !isMoved || isOrphan {
			own[ids[0]] = commit{ids[1:], i, isMade || t.Home}
		}
	}
	return own, err
}
