package hook

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

type commit struct {
	parents  []string
	order    int  // children come before their parents
	madeHere bool // in this work tree, or in one that is gone
	replayed bool // by a rebase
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

// ownCommits returns the commits of the local branches that the agent made in the
// turn. Those are new, and did not come from a remote.
func (t *turn) ownCommits(ctx context.Context) (commits, error) {
	repo, own := t.gate.Repo, make(commits)
	if t.Began.IsZero() {
		return own, nil
	}
	var known strings.Builder
	for _, id := range t.Known {
		known.WriteString("^" + id + "\n")
	}
	list := func(more ...string) ([]string, error) {
		args := []string{"rev-list", "--ignore-missing", "--topo-order", "--parents", "--stdin", fmt.Sprint("--max-age=", t.Began.Unix()), "--branches", "HEAD"}
		out, err := repo.RunWith(ctx, known.String(), append(append(args, more...), "--")...)
		return slices.Collect(strings.Lines(string(out))), err
	}
	fresh, err := list()
	if err != nil || len(fresh) == 0 {
		return own, err
	}
	local, err := list("--not", "--remotes")
	if err != nil {
		return nil, err
	}
	made := readReflog(ctx, repo, "HEAD")
	orphans, err := t.orphans(ctx)
	for i, line := range fresh {
		ids := strings.Fields(line)
		how, isMade := made[ids[0]]
		isPicked := strings.HasSuffix(how.action, "(pick)")
		isMoved := isPicked && how.written < t.Began.Unix()
		if isMade = isMade || orphans[ids[0]] != (making{}); !isMoved && (isMade || slices.Contains(local, line)) {
			own[ids[0]] = commit{ids[1:], i, isMade, isPicked || strings.HasSuffix(how.action, "(continue)")}
		}
	}
	return own, err
}

// orphans returns the commits that were made in work trees which are gone, as a subagent's is
// once it has finished. They fall to the one in which the session works.
func (t *turn) orphans(ctx context.Context) (map[string]making, error) {
	if !t.Home {
		return nil, nil
	}
	made := readReflog(ctx, t.gate.Repo, "--branches")
	roots, err := t.gate.Repo.WorkTrees(ctx)
	for _, root := range roots {
		for id := range readReflog(ctx, git.At(root), "HEAD") {
			delete(made, id)
		}
	}
	return made, err
}

// A making is how a commit came to be.
type making struct {
	action  string // as the reflog has it, such as "rebase (pick)"
	written int64  // its author's date
}

var makesCommit = regexp.MustCompile(`^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|squash|fixup|reword|continue)\):|: Merge made by`)

// readReflog returns the commits that were made at some refs.
func readReflog(ctx context.Context, repo *git.Repo, refs string) map[string]making {
	made := make(map[string]making)
	// Without a reflog, only the commits that were pushed are missed.
	out, _ := repo.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "--format=%H %at %gs", refs, "--")
	for line := range strings.Lines(string(out)) {
		if f := strings.SplitN(line, " ", 3); len(f) == 3 && makesCommit.MatchString(f[2]) {
			written, _ := strconv.ParseInt(f[1], 10, 64) // a commit may carry any date
			action, _, _ := strings.Cut(f[2], ":")
			made[f[0]] = making{action, written}
		}
	}
	return made
}

// branchOf returns the current branch, or "" if there is none.
func branchOf(ctx context.Context, repo *git.Repo) string {
	name, _ := repo.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	return name
}
