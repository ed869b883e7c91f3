package hook

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// A piece is some of the agent's work, to be judged as one diff.
type piece struct {
	gate.Span
	brought []gate.Span
}

// work returns what was done in the turn, which has left the work tree as snapshot.
// A checkout, pull, merge or rebase changes files too, but with commits that are not
// the agent's.
func (t *turn) work(ctx context.Context, snapshot string, since start) ([]piece, error) {
	repo := t.gate.Repo
	head, err := repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	own, err := ownCommits(ctx, repo, since)
	if err != nil {
		return nil, err
	}
	fork, merged := own.take(head)
	if fork == "" {
		if fork, err = repo.EmptyTree(ctx); err != nil {
			return nil, err
		}
	}
	merging, err := repo.Merging(ctx)
	if err != nil {
		return nil, err
	}

	p, ours := piece{Span: gate.Span{From: t.Base, To: snapshot}}, t.Head
	switch {
	case t.Base == "":
		p.From, ours = fork, fork
	case t.Head == "" || fork == t.Head:
		ours = fork
	case branchOf(ctx, repo) != t.Branch:
		// The person's uncommitted work may have come along.
		p.From, ours, p.brought = fork, fork, []gate.Span{{From: t.Head, To: t.Base}}
	default:
		merged = append(merged, fork)
	}
	if _, err := repo.Resolve(ctx, ours); err == nil { // or it is the empty tree
		spans, err := t.gate.Merged(ctx, ours, append(merged, merging...)...)
		if err != nil {
			return nil, err
		}
		p.brought = append(p.brought, spans...)
	}
	left, err := t.leftBehind(ctx, own)
	return append([]piece{p}, left...), err
}

// leftBehind returns the commits that were made here and that HEAD no longer ends
// in, as on a branch that the agent has left.
func (t *turn) leftBehind(ctx context.Context, own commits) (pieces []piece, err error) {
	maps.DeleteFunc(own, func(_ string, c commit) bool { return !c.madeHere })
	newestFirst := slices.SortedFunc(maps.Keys(own), func(a, b string) int { return own[a].order - own[b].order })
	for _, tip := range newestFirst {
		fork, merged := own.take(tip)
		if fork == tip || fork == "" {
			continue
		}
		brought, err := t.gate.Merged(ctx, fork, merged...)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece{gate.Span{From: fork, To: tip}, brought})
	}
	return pieces, nil
}

type commit struct {
	parents  []string
	order    int  // children come before their parents
	madeHere bool // in this work tree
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

// ownCommits returns the commits of the local branches that the agent made since a
// start. Those are new, and did not come from a remote.
func ownCommits(ctx context.Context, repo *git.Repo, since start) (commits, error) {
	own := make(commits)
	if since.Began.IsZero() {
		return own, nil
	}
	var known strings.Builder
	for _, id := range since.Known {
		known.WriteString("^" + id + "\n")
	}
	list := func(more ...string) ([]string, error) {
		args := []string{"rev-list", "--ignore-missing", "--topo-order", "--parents", "--stdin", fmt.Sprint("--max-age=", since.Began.Unix()), "--branches", "HEAD"}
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
	made, moved := readReflog(ctx, repo, since)
	for i, line := range fresh {
		if ids := strings.Fields(line); !moved[ids[0]] && (made[ids[0]] || slices.Contains(local, line)) {
			own[ids[0]] = commit{ids[1:], i, made[ids[0]]}
		}
	}
	return own, nil
}

var (
	makesCommit = regexp.MustCompile(`^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|squash|fixup|reword|continue)\):|: Merge made by`)
	movesCommit = regexp.MustCompile(`^[^:]*\(pick\):`)
)

// readReflog returns the commits that were made in this work tree, and those of them
// that are older work which a rebase only moved.
func readReflog(ctx context.Context, repo *git.Repo, since start) (made, moved map[string]bool) {
	made, moved = make(map[string]bool), make(map[string]bool)
	// Without a reflog, only the commits that were pushed are missed.
	out, _ := repo.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "--format=%H %at %gs", "HEAD", "--")
	for line := range strings.Lines(string(out)) {
		if f := strings.SplitN(line, " ", 3); len(f) == 3 && makesCommit.MatchString(f[2]) {
			written, _ := strconv.ParseInt(f[1], 10, 64) // a commit may carry any date
			made[f[0]], moved[f[0]] = true, movesCommit.MatchString(f[2]) && written < since.Began.Unix()
		}
	}
	return made, moved
}

// branchOf returns the current branch, or "" if there is none.
func branchOf(ctx context.Context, repo *git.Repo) string {
	name, _ := repo.Line(ctx, "symbolic-ref", "--quiet", "HEAD")
	return name
}
