package engine

import (
	"context"

	"github.com/fixfloor/fixfloor/floor/internal/policy"
)

// prove proposes the candidates that lack the evidence that they need.
func (r *round) prove(ctx context.Context, candidates []*candidate) error {
	for _, c := range candidates {
		if c.need != policy.NoEvidence {
			c.propose("it needs the evidence of a passing test")
		}
	}
	return ctx.Err()
}
