package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// Options say what the caller states about a diff, and wants to know.
type Options struct {
	// Derivation says how the diff was made. If it is set the whole floor
	// applies, and otherwise only the side counts.
	Derivation floor.Kind
	Reason     string // the argument for its edits to checks
	// Approved reports whether a person has accepted an ID. It may be nil.
	Approved func(id string) bool
	// SideOnly leaves the blast at its spread, which spares the call graph.
	SideOnly bool
}

// Decide returns the one decision on a diff. To the pipeline it is one candidate,
// for which none of the repository's code may be run.
func (g *Gate) Decide(ctx context.Context, diff *Diff, opts Options) (d verdict.Decision, err error) {
	base := diff.base.Before(diff.Changes)
	claim := candidate.Claim{
		Finding:    verdict.Finding{Rule: Rule},
		Derivation: floor.Derivation{Kind: cmp.Or(opts.Derivation, floor.Inferred), ID: Rule},
	}
	c := candidate.FromDiff(claim, diff.Changes)
	rules := diff.Policy.ForGate(g.Stop)
	config := pipeline.Config{Policy: rules.ForSideOnly(), Cache: g.Config.Cache, Suite: g.Suite}
	if opts.Derivation != "" && len(diff.Changes) > 0 {
		c = candidate.FromStatedDiff(base.Workspace(), claim, diff.Changes)
		config.Policy = rules
		if config.Enabled, err = (pipeline.Selection{}).Choose(g.Suite, diff.Policy); err != nil {
			return d, err
		}
	}
	assessed, err := pipeline.On(base, config).Assess(ctx, []*candidate.Candidate{c},
		pipeline.Options{Names: true, NeverRun: true, Recent: diff.recent, SideOnly: opts.SideOnly || len(diff.Changes) == 0})
	if err != nil {
		return d, err
	}

	d = assessed[0].Decision()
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
	if opts.Reason != "" {
		d.Evidence = append(d.Evidence, verdict.ReasonLabel+opts.Reason)
	}
	switch {
	case d.Act == floor.Apply:
		d.Status = verdict.Applied
	case opts.Approved != nil && opts.Approved(d.ID):
		d.Act, d.Status, d.Why = floor.Apply, verdict.Applied, "approved by a person"
	default: // the diff is made already, so there is no skipping it
		d.Act, d.Status = floor.Propose, verdict.Awaiting
	}
	return d, nil
}

// fingerprint covers the edits to checks and nothing else, not even their lines,
// so that an approval survives a rebase and further work on the source. For a
// diff without any it covers the whole.
func fingerprint(changes []edit.Change, signals []verdict.Signal) string {
	var parts []string
	for _, s := range signals {
		parts = append(parts, fmt.Sprintf("%q %q %q", s.File, s.Before, s.After))
	}
	if len(signals) == 0 {
		for _, c := range changes {
			parts = append(parts, fmt.Sprintf("%q %x %x", c.File, sha256.Sum256(c.Before), sha256.Sum256(c.After)))
		}
	}
	slices.Sort(parts)
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

func describe(changes []edit.Change, d *verdict.Decision) string {
	switch {
	case len(changes) == 0:
		return "no changes"
	case d.Side == floor.Source:
		return "no check is edited"
	case d.Side == floor.Neutral:
		return "checks are touched, and none is weaker for it"
	case len(d.Signals) == 1:
		return "1 edit to a check"
	}
	return fmt.Sprintf("%d edits to checks", len(d.Signals))
}
