package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/deliver"
)

// Split derives the fixes of held sweeps again, and returns them as patches. It
// writes nothing, and they stay proposals.
func (in *Inbox) Split(ctx context.Context, picks []Pick, w deliver.Wording) (*deliver.Series, error) {
	for _, pick := range picks {
		if d := &pick.Proposal.Decision; d.Sweep == "" {
			return nil, fmt.Errorf("%s is in no held sweep, so no smaller patch would put it above the floor: %s", display.Line(d.ID), display.Line(d.Why))
		}
	}
	all := groups(picks)
	if len(all) != 1 {
		return nil, errors.New("those sweeps come from different tools or build tags; split one at a time")
	}
	now, err := in.derive(ctx, all[0], true)
	if err != nil {
		return nil, err
	}
	series, err := deliver.Split(ctx, now.session.Workspace.Root, now.plan, w, now.fits)
	if err != nil {
		return nil, err
	}
	for _, pick := range picks {
		if d := now.decisions[pick.Choice]; d.Status != verdict.Queued {
			series.Left = append(series.Left, fmt.Sprintf("%s %s is in no patch: %s", d.Rule, d.ID, d.Why))
		}
	}
	return series, nil
}

// fits scores changes as one edit, as the gate will when they come up for review.
func (d *derived) fits(ctx context.Context, rules []string, changes []edit.Change) (bool, error) {
	s := d.session
	claim := candidate.Claim{Finding: verdict.Finding{Rule: rules[0]}, Derivation: floor.Derivation{Kind: floor.Rule, ID: rules[0]}}
	assessed, err := s.Assess(ctx, []*candidate.Candidate{candidate.FromStatedDiff(s.Workspace, claim, changes)}, pipeline.Options{NeverRun: true})
	if err != nil {
		return false, err
	}
	holds := func(rule string) bool { return s.Policy.DecideSweep(rule, assessed[0].Blast.Blast).Act != floor.Apply }
	return !slices.ContainsFunc(rules, holds), nil
}
