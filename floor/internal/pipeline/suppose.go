package pipeline

import (
	"fmt"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
)

// Suppose returns the decision on a rule's change to n, a node of the session's
// graph, with the given effect. The default effect, "", is the usual one for n's
// kind: that on a function's body, a constant's or variable's value, or a type's shape.
// Unless exact is set, the blast is the upper bound, which is quick to find.
func (s *Session) Suppose(n *graph.Node, effect verdict.Effect, exact bool) verdict.Decision {
	if effect == "" {
		effect = map[decl.Kind]verdict.Effect{decl.Func: verdict.Body, decl.Var: verdict.Value, decl.Const: verdict.Value, decl.Type: verdict.Shape}[n.Kind]
	}
	claim := candidate.Claim{
		Finding: verdict.Finding{
			ID: candidate.ShortID(cache.NewHash("blast").String(n.Name, string(effect))), Rule: "blast",
			Message: fmt.Sprintf("a change to the %s of %s", effect, n.Name), File: n.File, Line: n.Line, Decl: n.Name,
		},
		Derivation: floor.Derivation{Kind: floor.Rule, ID: "blast"},
	}
	a := &Assessment{policy: s.Policy}
	a.Candidate = candidate.FromDiff(claim, []edit.Change{{File: n.File}})
	a.Decls, a.Effect, a.Side = []decl.Delta{n.Delta(effect)}, effect, floor.Source
	if n.Test {
		a.Side = floor.Signal
	}
	opts := s.blastOptions(a, true)
	if !exact {
		opts.Passes = nil
	}
	a.Blast = measure.Blast(s.Snapshot, &a.Measured, opts)
	a.add()
	return a.Decision()
}
