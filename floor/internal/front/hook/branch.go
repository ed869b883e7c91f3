package hook

import (
	"context"
	"maps"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

// tipsOf returns the commit of each local branch, and of the latest stash. Each stash is there under its own ID too.
func tipsOf(ctx context.Context, repo *git.Repo) (map[string]string, error) {
	tips := make(map[string]string)
	out, err := repo.Run(ctx, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", latestStash)
	for line := range strings.Lines(string(out)) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[name] = id
	}
	if tips[latestStash] != "" {
		all, _ := repo.Line(ctx, "rev-list", "--walk-reflogs", latestStash, "--") // the latest will do
		for id := range strings.FieldsSeq(all) {
			tips[id] = id
		}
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
