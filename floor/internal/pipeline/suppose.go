package pipeline

import (
	"fmt"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
)

// Suppose returns the decision on a rule's change to n, a node of g, with the
// given effect. The default effect, "", is the usual one for n's kind: that on
// a function's body, a constant's or variable's value, or a type's shape.
func (s *Session) Suppose(g *graph.Graph, n *graph.Node, effect verdict.Effect) verdict.Decision {
	if effect == "" {
		effect = map[decl.Kind]verdict.Effect{decl.Func: verdict.Body, decl.Var: verdict.Value, decl.Const: verdict.Value, decl.Type: verdict.Shape}[n.Kind]
	}
	d := verdict.Decision{
		ID: shortID(cache.NewHash("blast").String(n.Name, string(effect))), Rule: "blast",
		Message: fmt.Sprintf("a change to the %s of %s", effect, n.Name),
		File:    n.File, Line: n.Line, Decl: n.Name, Effect: effect, Side: floor.Source,
		Derivation: floor.Derivation{Kind: floor.Rule, ID: "blast"},
	}
	if n.Test {
		d.Side = floor.Signal
	}
	impact := blast.Impact{Files: []edit.Change{{File: n.File}}, Decls: []decl.Change{n.Change(effect)}}
	d.Blast = blast.Measure(g, impact, s.BlastOptions(d, true))
	s.Policy.Decide(&d)
	if d.Status = verdict.Awaiting; d.Act == floor.Apply {
		d.Status = verdict.Queued
	}
	return d
}
