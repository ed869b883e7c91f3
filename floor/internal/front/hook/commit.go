package hook

import (
	"cmp"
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

// ownCommits returns the commits of the local branches that the agent made in the
// turn. Those are new, and did not come from a remote. rewrites says whether any branch is rewritten.
func (t *turn) ownCommits(ctx context.Context, rewrites bool) (commits, error) {
	repo, own := t.gate.Repo, make(commits)
	if t.Began.IsZero() {
		return own, nil
	}
	list := func(without ...string) ([]string, error) {
		args := []string{"rev-list", "--ignore-missing", "--topo-order", "--parents", "--stdin", fmt.Sprint("--max-age=", t.Began.Unix()), "--branches", "--remotes", "HEAD"}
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

// fetched returns the commits at which remote branches have been, other than by a push from here.
func fetched(ctx context.Context, repo *git.Repo) []string {
	tips, _ := repo.Line(ctx, "rev-parse", "--remotes") // with neither, nothing came from a remote
	log, _ := repo.Line(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=200", "--format=%H %gs", "--remotes", "--")
	ids, pushed := strings.Fields(tips), make(map[string]bool)
	for line := range strings.Lines(log) {
		id, action, _ := strings.Cut(strings.TrimSpace(line), " ")
		ids, pushed[id] = append(ids, id), pushed[id] || action == "update by push"
	}
	return slices.DeleteFunc(ids, func(id string) bool { return pushed[id] })
}

// madeElsewhere returns the commits that the other work trees have made. They are judged there.
func (t *turn) madeElsewhere(ctx context.Context) (map[string]bool, error) {
	made := make(map[string]bool)
	roots, err := t.gate.Repo.WorkTrees(ctx)
	for _, root := range slices.DeleteFunc(roots, func(root string) bool { return root == t.gate.Repo.Root }) {
		for id := range readReflog(ctx, git.At(root), "HEAD") {
			made[id] = true
		}
	}
	return made, err
}

// tipsOf returns the commit of each local branch, and of the latest stash.
func tipsOf(ctx context.Context, repo *git.Repo) (map[string]string, error) {
	tips := make(map[string]string)
	out, err := repo.Run(ctx, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/stash")
	for line := range strings.Lines(string(out)) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = id
	}
	return tips, err
}

// rewritten returns the branches whose history no longer has their old tips, as after a rebase, each with its new tip.
func (t *turn) rewritten(ctx context.Context) (map[string]string, error) {
	tips, err := tipsOf(ctx, t.gate.Repo)
	maps.DeleteFunc(tips, func(branch, tip string) bool { return !t.isRewritten(ctx, branch, tip) })
	return tips, err
}

func (t *turn) isRewritten(ctx context.Context, branch, tip string) bool {
	if t.Tips[branch] == "" || t.Tips[branch] == tip {
		return false
	}
	_, err := t.gate.Repo.Run(ctx, "merge-base", "--is-ancestor", t.Tips[branch], tip)
	return git.Exited(err, 1)
}

// dropped returns the commits that the agent has made here, and that no ref has any more. The
// forge may have squashed them, and sent their edits back as its own.
func (t *turn) dropped(ctx context.Context) (spans []gate.Span) {
	for id, how := range readReflog(ctx, t.gate.Repo, "HEAD") {
		if t.Began.IsZero() || how.action != "commit" && how.action != "commit (amend)" || how.written < t.Began.Unix() || slices.Contains(t.Known, id) {
			continue
		}
		parent, errParent := t.gate.Repo.Resolve(ctx, id+"^")
		if ref, err := t.gate.Repo.Line(ctx, "for-each-ref", "--count=1", "--contains", id); cmp.Or(errParent, err) == nil && ref == "" {
			spans = append(spans, gate.Span{From: parent, To: id})
		}
	}
	return spans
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
