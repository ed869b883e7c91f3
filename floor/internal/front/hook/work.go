package hook

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// A piece is some of the agent's work, to be judged as one diff.
type piece struct {
	gate.Span
	commit               string      // that it starts from, which has its policy
	merged, brought, own []gate.Span // see [gate.Diff]
}

// work returns what was done in the turn, which has left the work tree as snapshot.
// A checkout, pull, merge or rebase changes files too, but with commits that are not
// the agent's.
func (t *turn) work(ctx context.Context, snapshot string) ([]piece, error) {
	repo := t.gate.Repo
	head, errHead := repo.Head(ctx)
	merging, errMerge := repo.Merging(ctx)
	rebasing, errRebase := repo.Rebasing(ctx)
	rewritten, errTips := t.rewritten(ctx)
	own, errOwn := t.ownCommits(ctx, len(rewritten) > 0)
	if err := cmp.Or(errHead, errMerge, errRebase, errTips, errOwn); err != nil {
		return nil, err
	}
	fork, merged := own.take(head)
	left, err := t.leftBehind(ctx, own, rewritten)
	if err == nil && fork == "" {
		fork, err = repo.EmptyTree(ctx)
	}
	if err != nil {
		return nil, err
	}

	// The person's uncommitted work may have come along to another branch, or been committed on one.
	branch := repo.Branch(ctx)
	hasMoved := branch != t.Branch && (fork != t.Head || rebasing != "" || rewritten[branch] != "")
	isBaseGone := t.Unsettled || hasMoved || slices.ContainsFunc(left, func(p piece) bool { return p.From == t.Head })
	p := piece{Span: gate.Span{From: t.Base, To: snapshot}, commit: fork}
	switch {
	case t.Base == "":
		p.From = fork
	case t.Head == "", fork == t.Head && !isBaseGone:
	case !isBaseGone:
		p.commit, merged = t.Head, append(merged, fork)
	case rewritten[branch] != "":
		p.From, p.commit, p.brought, merged = t.Tips[branch], t.Tips[branch], t.uncommitted(), append(merged, fork)
	default:
		p.From, p.brought = fork, t.uncommitted()
	}
	if _, err := repo.Resolve(ctx, p.commit); err == nil { // or it is the empty tree
		if p.merged, err = t.gate.Merged(ctx, p.commit, append(merged, merging...)...); err != nil {
			return nil, err
		}
	}
	pieces, err := t.withStashed(ctx, append([]piece{p}, left...))
	if err != nil {
		return nil, err
	}
	pieces[0].own = t.dropped(ctx)
	return pieces, t.bringOlder(ctx, pieces, rebasing)
}

// bringOlder tells the pieces of the branches that have been deleted or rewritten, or that a rebase is at
// work on, and of a stash that is gone. Their edits may turn up in any new commit, and are still not the agent's.
func (t *turn) bringOlder(ctx context.Context, pieces []piece, rebasing string) error {
	tips, err := tipsOf(ctx, t.gate.Repo)
	older := strings.Fields(rebasing)
	for _, branch := range slices.Sorted(maps.Keys(t.Tips)) {
		if tips[branch] == "" || t.isRewritten(ctx, branch, tips[branch]) {
			older = append(older, t.Tips[branch])
		}
	}
	for i, p := range pieces {
		spans, errMerged := t.gate.Merged(ctx, p.commit, older...)
		if !git.Exited(errMerged, 128) { // a branch with no commit has nothing in common with them
			pieces[i].brought, err = append(p.brought, spans...), cmp.Or(err, errMerged)
		}
	}
	return err
}

// uncommitted returns the work that the turn found in the work tree.
func (t *turn) uncommitted() []gate.Span {
	if t.Head == "" {
		return nil
	}
	return []gate.Span{{From: t.Head, To: t.Base}}
}

// leftBehind returns the commits that were made here and that HEAD no longer ends
// in, as on a branch that the agent has left. One that it has rewritten is compared with its old tip.
func (t *turn) leftBehind(ctx context.Context, own commits, rewritten map[string]string) (pieces []piece, err error) {
	maps.DeleteFunc(own, func(_ string, c commit) bool { return !c.madeHere })
	newestFirst := slices.SortedFunc(maps.Keys(own), func(a, b string) int { return own[a].order - own[b].order })
	for _, tip := range newestFirst {
		fork, merged := own.take(tip)
		if fork == tip || fork == "" {
			continue
		}
		for _, branch := range slices.Sorted(maps.Keys(rewritten)) {
			if rewritten[branch] == tip {
				fork, merged = t.Tips[branch], append(merged, fork)
				break
			}
		}
		spans, err := t.gate.Merged(ctx, fork, merged...)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece{Span: gate.Span{From: fork, To: tip}, commit: fork, merged: spans, brought: t.uncommitted()})
	}
	return pieces, nil
}

// uncovered returns the untracked files that are older than the turn, and new to it only since git no longer ignores them.
func (t *turn) uncovered(ctx context.Context, changes []edit.Change) (names []string) {
	repo := t.gate.Repo
	if rules, _ := repo.Line(ctx, "diff", "--name-only", cmp.Or(t.Head, "HEAD"), "--", ":(glob)**/.gitignore"); rules == "" { // or git cannot tell
		return nil
	}
	for _, c := range changes {
		if info, err := os.Lstat(repo.Path(c.File)); err == nil && c.Before == nil && info.ModTime().Before(t.Began) && !git.IsTracked(ctx, repo.Path(c.File)) {
			names = append(names, c.File)
		}
	}
	return names
}

// putBack returns the IDs of the edits to checks that a piece takes back, if earlier turns have left some for a person.
// It is empty if other work has come in, as with another branch.
func (t *turn) putBack(ctx context.Context, p piece) (ids []string, err error) {
	open, err := record.Proposals(t.gate.Repo.Root)
	isLeft := func(p record.Proposal) bool { return p.Origin == record.Gate && p.Source == "" }
	if err != nil || !slices.ContainsFunc(open, isLeft) || p.From != t.Base || len(p.merged)+len(p.brought) > 0 {
		return nil, nil // what cannot be read is not closed
	}
	reverse, err := t.gate.Between(ctx, p.commit, gate.Span{From: p.To, To: p.From})
	if err != nil {
		return nil, err
	}
	d, err := t.gate.Decide(ctx, reverse, gate.Options{SideOnly: true})
	return record.FindingOf(&d, record.Gate).Edits, err
}
