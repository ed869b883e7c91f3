package hook

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// A stash keeps what it takes out of the work tree. So the person's work in it is not lost,
// and the agent's is not thrown away: it may come back in a later turn, which will take it for older work.

const latestStash = "refs/stash"

// stashed returns the work that has been put in the stash during the turn, and is still there.
func (t *turn) stashed(ctx context.Context) (spans []gate.Span, err error) {
	if !t.Home || t.Began.IsZero() { // all work trees have the one stash
		return nil, nil
	}
	log, _ := t.gate.Repo.Line(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%ct %H %P", latestStash, "--") // there may be none
	for line := range strings.Lines(log) {
		f := strings.Fields(line) // the time, the stash, then HEAD, the index and perhaps the untracked files
		if made, _ := strconv.ParseInt(f[0], 10, 64); len(f) < 4 || f[1] == t.Tips[latestStash] || made < t.Began.Unix() {
			break
		}
		spans = append(spans, gate.Span{From: f[2], To: f[1]})
		if len(f) > 4 {
			nothing, err := t.gate.Repo.EmptyTree(ctx)
			if err != nil {
				return nil, err
			}
			spans = append(spans, gate.Span{From: nothing, To: f[4]})
		}
	}
	return spans, nil
}

// withStashed adds a piece for each span of the stash, and spares the first piece what those took away.
func (t *turn) withStashed(ctx context.Context, pieces []piece) ([]piece, error) {
	spans, err := t.stashed(ctx)
	for _, span := range spans {
		pieces[0].brought = append(pieces[0].brought, gate.Span{From: span.To, To: span.From})
		pieces = append(pieces, piece{Span: span, commit: pieces[0].commit, brought: t.uncommitted()})
	}
	return pieces, err
}

// stashedChecks returns the checks' files in which the turn found uncommitted work, and has left that in the stash.
func (t *turn) stashedChecks(ctx context.Context) (names []string) {
	spans, _ := t.stashed(ctx) // judging the turn has said what is wrong
	if len(spans) == 0 || t.Head == "" {
		return nil
	}
	filesOf := func(spans []gate.Span) (names []string) {
		for _, span := range spans {
			changes, _ := t.gate.Repo.Between(ctx, span.From, span.To)
			for _, c := range changes {
				names = append(names, c.File)
			}
		}
		return names
	}
	inStash := filesOf(spans)
	return slices.DeleteFunc(filesOf(t.uncommitted()), func(name string) bool { return !side.IsCheckPath(name) || !slices.Contains(inStash, name) })
}
