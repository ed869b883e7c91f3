package gate

import (
	"context"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A merge answers for what it does to the checks of either branch, and not for what those branches did.

// Merged returns the work that merging other commits brings into head.
func (g *Gate) Merged(ctx context.Context, head string, others ...string) (spans []Span, err error) {
	for _, other := range others {
		fork, err := g.Repo.Fork(ctx, head, other)
		if git.Exited(err, 1) { // the histories are unrelated
			fork, err = g.Repo.EmptyTree(ctx)
		}
		if err != nil {
			return nil, err
		}
		if fork != other {
			spans = append(spans, Span{fork, other})
		}
	}
	return spans, nil
}

// withoutOthers returns the signals of diff that do not come with others' work.
func (g *Gate) withoutOthers(ctx context.Context, diff *Diff, all []verdict.Signal) ([]verdict.Signal, error) {
	signals := all
	for _, span := range slices.Concat(diff.Merged, diff.Brought) {
		if len(signals) == 0 {
			break
		}
		theirs, err := g.sideOf(ctx, diff, span, nil)
		if err != nil {
			return nil, err
		} else if len(theirs.Signals) == 0 {
			continue
		}
		since, err := g.sideOf(ctx, diff, Span{From: span.To}, nil)
		if err != nil {
			return nil, err
		}
		signals = without(signals, theirs.Signals, since.Signals)
	}
	for _, span := range diff.Own {
		if len(signals) == len(all) {
			break
		}
		made, err := g.sideOf(ctx, diff, span, nil)
		if err != nil {
			return nil, err
		}
		kept := slices.Concat(signals, made.Signals)
		signals = slices.DeleteFunc(slices.Clone(all), func(s verdict.Signal) bool { return !hasEdit(kept, s) })
	}
	return signals, nil
}

func hasEdit(signals []verdict.Signal, s verdict.Signal) bool {
	return slices.ContainsFunc(signals, func(other verdict.Signal) bool { return other.ID == s.ID })
}

// without drops the signals that a branch made, given what has been done since its tip. Where both
// sides edited a check, to take one's is another edit than it made. It is still that
// side's if the check ends as that side has it.
func without(signals, made, since []verdict.Signal) []verdict.Signal {
	return slices.DeleteFunc(slices.Clone(signals), func(s verdict.Signal) bool {
		return hasEdit(made, s) || anyAbout(made, s) && !anyAbout(since, s)
	})
}

// undone returns the edits that diff makes to the checks which it merges, as when a conflict is
// resolved by dropping their new test. Its own signals do not show those: its base never had them.
func (g *Gate) undone(ctx context.Context, diff *Diff, own []verdict.Signal) (found []verdict.Signal, err error) {
	for _, span := range diff.Merged {
		theirs, err := g.repoUnder(diff.Policy).Between(ctx, span.From, span.To)
		if err != nil {
			return nil, err
		}
		since, err := g.sideOf(ctx, diff, Span{From: span.To}, nil)
		if err != nil {
			return nil, err
		}
		lost := slices.DeleteFunc(since.Signals, func(s verdict.Signal) bool {
			return !slices.ContainsFunc(theirs, func(c edit.Change) bool { return c.File == s.File }) ||
				anyAbout(slices.Concat(own, found), s)
		})
		if len(lost) == 0 {
			continue
		}
		ours, err := g.sideOf(ctx, diff, Span{span.From, diff.from}, nil)
		if err != nil {
			return nil, err
		}
		found = append(found, without(lost, ours.Signals, own)...)
	}
	return found, nil
}
