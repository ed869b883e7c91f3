package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/task/upgrade"
)

// Options say what the caller states about a diff, and wants to know.
type Options struct {
	// Derivation says how the diff was made. If it is set the whole floor
	// applies, and otherwise only the side counts.
	Derivation floor.Kind
	Reason     string // the argument for its edits to checks
	// Approved has IDs that a person has approved. With Recorded, so have those
	// that were accepted in this repository.
	Approved []string
	Recorded bool
	// SideOnly leaves the blast at its spread, which spares the call graph.
	SideOnly bool
	// Run, if not zero, is how long the repository's tests may be run for evidence.
	Run      time.Duration
	Progress func(stage string, done, total int) // may be nil
}

// Decide returns the one decision on a diff. To the pipeline it is one candidate,
// for which none of the repository's code is run unless opts ask for it.
func (g *Gate) Decide(ctx context.Context, diff *Diff, opts Options) (d verdict.Decision, err error) {
	base := diff.base.Before(diff.Changes)
	claim := candidate.Claim{
		Finding:    verdict.Finding{Rule: Rule},
		Derivation: floor.Derivation{Kind: cmp.Or(opts.Derivation, floor.Inferred), ID: Rule},
	}
	c := candidate.FromDiff(claim, diff.Changes)
	rules := diff.Policy.ForGate(g.Stop)
	config := pipeline.Config{Policy: rules.ForSideOnly(), Cache: g.Config.Cache, Suite: g.Suite, Progress: opts.Progress}
	if opts.Derivation != "" && len(diff.Changes) > 0 {
		c = candidate.FromStatedDiff(base.Workspace(), claim, diff.Changes)
		config.Policy = rules
		if config.Suite, err = pipeline.WithRewrites(g.Suite, diff.Policy); err != nil {
			return d, fmt.Errorf("in the base of the diff: %w", err)
		}
		if config.Enabled, err = (pipeline.Selection{}).Choose(config.Suite, diff.Policy); err != nil {
			return d, err
		}
	}
	session := pipeline.On(base, config)
	assessed, err := session.Assess(ctx, []*candidate.Candidate{c},
		pipeline.Options{Names: true, NeverRun: true, Recent: diff.recent, SideOnly: opts.SideOnly || len(diff.Changes) == 0})
	if err != nil {
		return d, err
	}

	a := assessed[0]
	if opts.Run > 0 && len(diff.Changes) > 0 {
		if err := session.Try(ctx, a, opts.Run); err != nil {
			return d, err
		}
	}
	signals := Identify(diff.Changes, a.Verdict.Signals)
	own, err := g.withoutOthers(ctx, diff, signals)
	if err != nil {
		return d, err
	}
	undone, err := g.undone(ctx, diff, signals)
	if err != nil {
		return d, err
	}
	if len(signals)+len(undone) > 0 {
		a = a.Only(slices.DeleteFunc(slices.Concat(own, undone), func(s verdict.Signal) bool {
			return slices.Contains(diff.Spared, s.File) || takesBack(s, diff.Unapproved)
		}))
	}
	d = a.Decision()
	if others := len(signals) - len(own); others > 0 {
		d.Evidence = append(d.Evidence, "left out, as the other branch's: "+verdict.EditsToChecks(others))
	}
	d.ID, d.Message = fingerprint(diff.Changes, d.Signals), describe(diff.Changes, &d)
	if len(d.Signals) > 0 {
		d.File, d.Line = d.Signals[0].File, d.Signals[0].Line
	} else if len(diff.Changes) > 0 {
		d.File, d.Line = diff.Changes[0].File, 1
	}
	if len(diff.Changes) == 0 {
		d.Effect = verdict.None
	} else if slices.ContainsFunc(c.Files(), func(name string) bool { return !strings.HasSuffix(name, ".go") }) {
		d.Effect = "" // a diff's effect is given only if it is all Go
	}
	if d.Diff == "" && !opts.SideOnly {
		d.Diff = edit.Unified(diff.Changes)
	}
	if !opts.SideOnly {
		loops, err := upgrade.ChangedLoops(ctx, base, diff.Changes)
		if err != nil {
			return d, err
		}
		d.Evidence = append(d.Evidence, loops...)
	}
	d.StateReason(opts.Reason)
	if d.Act != floor.Apply {
		if err := g.approve(ctx, diff, a, &d, opts); err != nil {
			return d, err
		}
	}
	d.Status = verdict.Applied
	if d.Act != floor.Apply { // the diff is made already, so there is no skipping it
		d.Act, d.Status = floor.Propose, verdict.Awaiting
	}
	return d, nil
}

func describe(changes []edit.Change, d *verdict.Decision) string {
	switch {
	case len(changes)+len(d.Signals) == 0:
		return "no changes"
	case d.Side == floor.Source:
		return "no check is edited"
	case d.Side == floor.Neutral:
		return "checks are touched, and none is weaker for it"
	}
	return verdict.EditsToChecks(len(d.Signals))
}
