package hook

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

// turns returns the session's turn in each work tree that it can reach from homes:
// theirs first, then the other work trees and nested repositories of each. An agent
// moves between those, and its subagents get work trees of their own.
//
// One that cannot be read costs none of the others.
func (h Hook) turns(ctx context.Context, homes []string, session string) (turns []*turn, err error) {
	roots := slices.Clone(homes)
	add := func(more []string, failure error) {
		err = errors.Join(err, failure)
		for _, root := range more {
			if !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	for i := 0; i < len(roots); i++ {
		g := h.Gate.In(roots[i])
		t, failure := readTurn(ctx, g, session)
		if failure != nil {
			if i < len(homes) { // others may be left over from a repository that is gone
				add(nil, failure)
			}
			continue
		}
		t.Home = t.Home && t.Open || i == len(homes)-1
		turns = append(turns, t)
		add(g.Repo.Nested(ctx))
		if i < len(homes) {
			add(g.Repo.WorkTrees(ctx))
			add(h.enclosing(ctx, roots[i], session), nil)
		}
	}
	return turns, err
}

// enclosing returns the root of the repository around root, if the session has come
// from there.
func (h Hook) enclosing(ctx context.Context, root, session string) []string {
	outer, err := git.Open(ctx, filepath.Dir(root))
	if err != nil {
		return nil
	}
	if t, err := readTurn(ctx, h.Gate.In(outer.Root), session); err != nil || t.Base == "" {
		return nil
	}
	return []string{outer.Root}
}

// keeper returns the work tree whose record is to have what waits in t's. That is the person's own
// if it is of the same repository, since the others come and go.
func (h Hook) keeper(ctx context.Context, t *turn) string {
	if roots, _ := t.gate.Repo.WorkTrees(ctx); slices.Contains(roots, h.Homes[0]) { // or else its own will do
		return h.Homes[0]
	}
	return t.gate.Repo.Root
}
