package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A Range chooses a diff. The zero Range is the work tree against HEAD.
type Range struct {
	// Base, if set, starts the diff where its branch left this revision.
	Base string
	// The diff ends at the revision To, or else in the index or the work tree.
	To     string
	Staged bool
}

// Range returns the diff that r chooses.
func (g *Gate) Range(ctx context.Context, r Range) (diff *Diff, err error) {
	head, err := g.Repo.Head(ctx)
	if err != nil {
		return nil, err
	}
	from := head
	if r.To != "" {
		if head, err = g.Repo.Resolve(ctx, r.To); err != nil {
			return nil, fmt.Errorf("--to: %w", err)
		}
	}
	if r.Base != "" {
		if from, err = g.Repo.MergeBase(ctx, r.Base, r.To); err != nil {
			return nil, fmt.Errorf("--base: %w", err)
		}
	}
	switch {
	case r.To != "":
		diff, err = g.Between(ctx, from, Span{from, head})
	case r.Staged:
		diff, err = g.staged(ctx, from)
	default:
		diff, err = g.workTree(ctx, from)
		conflicted, _ := g.Repo.Conflicted(ctx) // the diff has failed too
		for _, name := range conflicted {
			g.Problems = append(g.Problems, verdict.Problem{Message: name + " has a merge conflict, and is judged as it stands: resolve it and stage the file"})
		}
	}
	if err != nil {
		return nil, err
	}
	diff.head = head
	if r.To == "" {
		diff.merging, err = g.Repo.Merging(ctx)
	}
	if err == nil && r.Base == "" {
		diff.Merged, err = g.Merged(ctx, head, diff.merging...)
	}
	return diff, err
}

// A Span is the work between two commits or trees.
type Span struct{ From, To string }

// sideOf judges other work of the same repository under diff's policy, and shares
// its loaded code. A span with no end goes to the end of diff.
func (g *Gate) sideOf(ctx context.Context, diff *Diff, span Span, merged []Span) (verdict.Decision, error) {
	repo := g.repoUnder(diff.Policy)
	drift, err := repo.Between(ctx, span.From, diff.from)
	if err != nil {
		return verdict.Decision{}, err
	}
	other := &Diff{Policy: diff.Policy, Merged: merged, from: span.From, base: diff.base.Before(drift)}
	if span.To == "" {
		other.Changes = compose(drift, diff.Changes)
	} else if other.Changes, err = repo.Between(ctx, span.From, span.To); err != nil {
		return verdict.Decision{}, err
	}
	return g.Decide(ctx, other, Options{SideOnly: true})
}

// compose returns the changes that first and then second make together.
func compose(first, second []edit.Change) (changes []edit.Change) {
	byFile := make(map[string]edit.Change)
	for _, c := range slices.Concat(first, second) {
		if earlier, ok := byFile[c.File]; ok {
			c.Before = earlier.Before
		}
		byFile[c.File] = c
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		if c := byFile[name]; !edit.Same(c.Before, c.After) {
			changes = append(changes, c)
		}
	}
	return changes
}
