package deliver

import (
	"cmp"
	"context"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/store/undo"
)

// advanceIndex makes in the user's index the changes that lead from one commit's
// files to the next's. It returns the entries that it replaced.
//
// This comes before the branch moves. Whatever happens in between, the worst that
// the index then holds is the fix, staged. The other way round, it would hold a
// revert of the commit, which the user's next commit would record.
func advanceIndex(ctx context.Context, repo *git.Repo, from, to git.Listing) (replaced git.Listing, err error) {
	index, err := repo.List(ctx, "")
	if err != nil {
		return nil, err
	}
	replaced, next := make(git.Listing), make(git.Listing)
	for _, files := range []git.Listing{from, to} {
		for name := range files {
			if from[name] != to[name] && index[name] != to[name] {
				replaced[name], next[name] = index[name], to[name]
			}
		}
	}
	for name := range next {
		if index[name] == from[name] {
			continue
		}
		if next[name], err = mergeStaged(ctx, repo, from[name], to[name], index[name]); err != nil {
			return nil, err
		}
	}
	return replaced, repo.SetIndex(ctx, next)
}

// mergeStaged returns a file that the user has staged, with a commit's change made.
func mergeStaged(ctx context.Context, repo *git.Repo, from, to, theirs git.Blob) (git.Blob, error) {
	text, err := repo.Contents(ctx, git.Listing{"from": from, "to": to, "theirs": theirs}, []string{"from", "to", "theirs"})
	if err != nil {
		return git.Blob{}, err
	}
	merged, conflict := undo.Merge(text["from"], text["to"], text["theirs"])
	if conflict > 0 {
		// Our own edits were seen to merge, so this is a hook's. What the user
		// staged may be nowhere else.
		return theirs, nil
	}
	return repo.Store(ctx, cmp.Or(theirs, to), merged)
}
