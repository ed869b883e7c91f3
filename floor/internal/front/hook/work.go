package hook

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// A piece is some of the agent's work, to be judged as one diff.
type piece struct {
	gate.Span
	commit          string      // that it starts from, which has its policy
	merged, brought []gate.Span // see [gate.Diff]
}

// work returns what was done in the turn, which has left the work tree as snapshot.
// A checkout, pull, merge or rebase changes files too, but with commits that are not
// the agent's.
func (t *turn) work(ctx context.Context, snapshot string) ([]piece, error) {
	repo := t.gate.Repo
	head, err := repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	own, err := t.ownCommits(ctx)
	if err != nil {
		return nil, err
	}
	isReplaying := slices.ContainsFunc(slices.Collect(maps.Values(own)), func(c commit) bool { return c.replayed })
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

	p := piece{Span: gate.Span{From: t.Base, To: snapshot}, commit: fork}
	switch {
	case t.Base == "":
		p.From = fork
	case t.Head == "" || fork == t.Head && !t.Merging:
	case t.Merging || branchOf(ctx, repo) != t.Branch:
		// The person's uncommitted work may have come along.
		p.From, p.brought = fork, []gate.Span{{From: t.Head, To: t.Base}}
	default:
		p.commit, merged = t.Head, append(merged, fork)
	}
	if _, err := repo.Resolve(ctx, p.commit); err == nil { // or it is the empty tree
		if p.merged, err = t.gate.Merged(ctx, p.commit, append(merged, merging...)...); err != nil {
			return nil, err
		}
	}
	left, err := t.leftBehind(ctx, own)
	if err != nil {
		return nil, err
	}
	return t.withReplayed(ctx, append([]piece{p}, left...), isReplaying)
}

// withReplayed tells each piece of the older commits that a rebase has stopped at or made anew.
// What it leaves of those is no work of the agent's.
func (t *turn) withReplayed(ctx context.Context, pieces []piece, wentOn bool) ([]piece, error) {
	rebasing, err := t.gate.Repo.Rebasing(ctx)
	older := cmp.Or(t.Rebasing, t.Head)
	if err != nil || older == "" || rebasing == "" && !wentOn {
		return pieces, err
	}
	for i, p := range pieces {
		spans, err := t.gate.Merged(ctx, p.commit, older)
		if err != nil {
			return nil, err
		}
		pieces[i].brought = append(p.brought, spans...)
	}
	return pieces, nil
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
		spans, err := t.gate.Merged(ctx, fork, merged...)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece{Span: gate.Span{From: fork, To: tip}, commit: fork, merged: spans})
	}
	return pieces, nil
}
