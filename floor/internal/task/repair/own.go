package repair

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// narrowings bounds the runs of the check that go into leaving fixes out.
const narrowings = 6

// A group is the fixes of one rule in one file.
type group struct{ rule, file string }

// tryOwnFixes returns a plan of our fixes above the floor with which the check
// passes, or nil. A repair is no licence for a clean-up, so it looks for a small
// one.
func (r *repairer) tryOwnFixes(ctx context.Context) (*pipeline.Plan, error) {
	opts := r.Options
	opts.Wide, opts.RunTests = true, false // only to learn what there is
	all, err := r.session.Plan(ctx, opts)
	if err != nil {
		return nil, err
	}
	var groups, named []group
	for _, d := range all.Report.Decisions {
		if g := (group{d.Rule, d.File}); d.Status == verdict.Queued && !slices.Contains(groups, g) {
			groups = append(groups, g)
			if strings.Contains(r.failure.Output, path.Base(d.File)) {
				named = append(named, g)
			}
		}
	}
	if len(groups) == 0 {
		r.note(verdict.Attempt{By: "fixfloor", Outcome: verdict.Unrepaired, Why: "no fix of ours is above the floor"})
		return nil, nil
	}

	plan, err := r.passesWith(ctx, named)
	if plan != nil {
		groups = named
	} else if err == nil && len(named) < len(groups) {
		plan, err = r.passesWith(ctx, groups)
	}
	if plan == nil {
		r.note(verdict.Attempt{By: "fixfloor", Outcome: verdict.Unrepaired, Why: "the check still fails with our fixes above the floor, so none is applied"})
		return nil, err
	}
	if plan, err = r.narrow(ctx, plan, groups); err != nil {
		return nil, err
	}
	for i := range plan.Report.Decisions {
		if d := &plan.Report.Decisions[i]; d.Status == verdict.Queued {
			d.Evidence = append(d.Evidence, r.passEvidence())
		}
	}
	r.note(verdict.Attempt{By: "fixfloor", Outcome: verdict.Repaired, Why: "the check passes with " + display.Count(len(plan.Fixes), "fix") + " of ours"})
	return plan, nil
}

func (r *repairer) passEvidence() string {
	return fmt.Sprintf("the check failed, and now passes: %s", r.Check)
}

// narrow leaves out ever smaller runs of groups for as long as the check passes.
func (r *repairer) narrow(ctx context.Context, plan *pipeline.Plan, groups []group) (*pipeline.Plan, error) {
	slices.SortStableFunc(groups, func(a, b group) int { return strings.Compare(a.rule, b.rule) })
	size, at := (len(groups)+1)/2, 0
	for runs := 0; runs < narrowings && len(groups) > 1; runs++ {
		rest := slices.Concat(groups[:at], groups[min(at+size, len(groups)):])
		smaller, err := r.passesWith(ctx, rest)
		if err != nil {
			return nil, err
		}
		if smaller != nil {
			plan, groups, size, at = smaller, rest, min(size, (len(rest)+1)/2), 0
			continue
		}
		at += size
		if at >= len(groups) && size == 1 {
			break
		} else if at >= len(groups) {
			size, at = (size+1)/2, 0
		}
	}
	return plan, nil
}

// passesWith returns the plan for some groups if the check passes with it.
func (r *repairer) passesWith(ctx context.Context, groups []group) (*pipeline.Plan, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	opts := r.Options
	opts.Write = true
	opts.Only = func(d verdict.Finding, files []string) bool {
		return slices.Contains(groups, group{d.Rule, d.File}) && (r.Options.Only == nil || r.Options.Only(d, files))
	}
	plan, err := r.session.Plan(ctx, opts)
	if err != nil || len(plan.Changes) == 0 {
		return nil, err
	}
	if result, err := r.check(ctx, plan.Changes); err != nil || !result.OK() {
		return nil, err
	}
	return plan, nil
}
