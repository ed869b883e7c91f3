package pipeline

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
)

// A candidate is a fix before the floor in one round. The fix is its own copy,
// whose decision it completes.
type candidate struct {
	*fix
	outside  bool // another tool or an agent made it
	accepted bool // a person did
	need     evidence.Need
}

func newCandidate(f *fix) *candidate {
	own := *f
	return &candidate{fix: &own}
}

func (c *candidate) queued() bool { return c.Decision.Status == verdict.Queued }

func (c *candidate) propose(why string) {
	c.Decision.Act, c.Decision.Status, c.Decision.Why = floor.Propose, verdict.Awaiting, why
}

// A round is one state of the workspace, on which fixes are decided.
type round struct {
	*Session
	opts   Options
	number int // from 1
	ws     *workspace.Workspace
	graph  *graph.Graph
	checks func() *side.Index
}

func (s *Session) newRound(opts Options, number int, ws *workspace.Workspace) *round {
	checks := sync.OnceValue(func() *side.Index { return side.NewIndex(side.SnapshotOf(context.Background(), ws)) })
	return &round{Session: s, opts: opts, number: number, ws: ws, graph: s.Graph(ws), checks: checks}
}

// decideAll puts each candidate to the floor, alone.
func (r *round) decideAll(ctx context.Context, candidates []*candidate) error {
	return r.each(ctx, "deciding", len(candidates), func(i int) { r.decide(candidates[i]) })
}

func (r *round) decide(c *candidate) {
	d := &c.Decision
	d.Confidence = d.Derivation.Kind.Confidence()
	if !c.open() {
		d.Blast.Blast = blast.Spread(c.files())
		return
	}
	for _, other := range c.Others {
		if o := other.Decision; other.open() {
			d.Alternatives = append(d.Alternatives, verdict.Alternative{ID: o.ID, Fix: o.Fix, Diff: o.Diff, Edits: o.Edits})
		}
	}
	impact := blast.Impact{Decls: c.Changes}
	for _, name := range c.files() {
		impact.Files = append(impact.Files, edit.Change{File: name})
	}
	var changes []edit.Change
	if c.outside || c.deep() {
		changes, _ = r.merge(newPatcher(r.ws), []*fix{c.fix}) // it was prepared, so it applies
		impact.Files = changes
	}
	if d.Effect = decl.Effect(c.Changes); d.Effect == verdict.None && slices.ContainsFunc(c.files(), func(name string) bool { return r.ws.PackageOf(name) == nil || !isGo(name) }) {
		d.Effect = verdict.Value // data, whose meaning cannot be compared
	}
	d.Side, d.Signals = r.sideOf(c)
	d.Blast = blast.Measure(r.graph, impact, r.BlastOptions(*d, r.opts.Names))
	d.Blast.Regenerates = d.Blast.Regenerates || d.Derivation.Kind == floor.Codegen

	c.need = r.Policy.Decide(d)
	if c.accepted {
		d.Act, d.Why, c.need = floor.Apply, "accepted", evidence.NoEvidence
	}
	switch d.Act {
	case floor.Apply:
		d.Status = verdict.Queued
	case floor.Propose:
		d.Status = verdict.Awaiting
		// A trial checks only the edited unit. A fix that is applied gets
		// the full check when it is settled, and a proposal here.
		if changes != nil && (c.deep() || c.verbatim()) {
			if err := r.verify(r.ws, changes, c.deep()); err != nil {
				c.fail("does not compile: " + err.Error())
			}
		}
	case floor.Skip:
		d.Status = verdict.Skipped
	}
}

func isGo(name string) bool { return strings.HasSuffix(name, ".go") }

// sweeps scores the fixes of each rule together.
type sweeps struct {
	files map[string][]string // by rule: those that its fixes edit, in all rounds
	held  map[string]string   // by rule: why
}

// hold proposes the queued candidates whose rule's sweep is above the floor. It
// reports whether that sweep began in an earlier round, which must be redone.
func (w *sweeps) hold(r *round, candidates []*candidate) (late bool) {
	byRule := make(map[string][]*candidate)
	for _, c := range candidates {
		if c.queued() && !c.accepted {
			byRule[c.Decision.Rule] = append(byRule[c.Decision.Rule], c)
		}
	}
	for rule, members := range byRule {
		begun := len(w.files[rule]) > 0
		files := w.files[rule]
		for _, c := range members {
			files = append(files, c.files()...)
		}
		files = sortedUnique(files)
		if decision := r.Policy.DecideSweep(rule, blast.Spread(files)); w.held[rule] == "" && decision.Act == floor.Apply {
			w.files[rule] = files
			continue
		} else if w.held[rule] == "" {
			w.held[rule], late = decision.Why, late || begun
		}
		id := shortID(cache.NewHash("sweep").String(rule).String(files...))
		for _, c := range members {
			c.propose(w.held[rule])
			c.Decision.Sweep = id
		}
	}
	return late
}
