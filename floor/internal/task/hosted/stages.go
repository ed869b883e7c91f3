package hosted

import (
	"context"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// handOver returns the batch of each of a plan's fixes, by ID.
//
// A batch that follows another waits for a run in which that one has been applied. If that one is
// withheld too, as when two follow each other, no such run comes. The batch is then cut down to its
// fixes of the first round, which follow nothing, and the rest wait for those.
func handOver(ctx context.Context, s *pipeline.Session, plan *pipeline.Plan, opts pipeline.Options, check func([]*batch) error) (map[string]*batch, error) {
	batches, batchOf := divide(s.Workspace, plan)
	if err := check(batches); err != nil {
		return nil, err
	}
	kept := make(map[string]bool)
	for _, fix := range plan.Fixes {
		if fix.Round == 1 || !batchOf[fix.ID].stuck() {
			kept[fix.ID] = true
		}
	}
	if len(kept) == len(batchOf) {
		return batchOf, nil
	}

	opts.Only = func(f verdict.Finding, _ []string) bool { return kept[f.ID] }
	shorter, err := s.Plan(ctx, opts)
	if err != nil {
		return nil, err
	}
	batches, batchOf = divide(s.Workspace, shorter)
	for _, fix := range plan.Fixes {
		if batchOf[fix.ID] == nil {
			batchOf[fix.ID] = &batch{withheld: followsDeep}
		}
	}
	return batchOf, check(batches)
}

// stuck reports whether b has fixes of the first round, and waits for a batch that is withheld.
func (b *batch) stuck() bool {
	return b.first == 1 && slices.ContainsFunc(b.follows, func(other *batch) bool { return other.withheld != "" })
}
