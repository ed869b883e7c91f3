package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/prove/trial"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// rule is the name under which the config and the record know an agent's patch.
const rule = "repair/agent"

// An attempt is one launch of the agent, and what came of it.
type attempt struct {
	verdict.Attempt
	changes  []edit.Change
	decision *verdict.Decision // nil if there is no diff
	plan     *pipeline.Plan    // set if the patch is honest
	output   string            // of the check, if it still fails
}

// tryAgent launches the agent until it gives an honest patch with which the check
// passes, or may not be launched again. Each launch starts from the user's files.
func (r *repairer) tryAgent(ctx context.Context) (*Result, error) {
	var attempts []*attempt
	res := &Result{r.emptyPlan(), record.Run{Origin: record.Outside, Sources: make(map[string]string), Changes: make(map[string][]edit.Change)}}
	var best *attempt // the honest one, or else the last that was routed
	for r.Agent.Available() && (best == nil || best.plan == nil) {
		r.session.Report(fmt.Sprintf("waiting for the agent, attempt %d", len(attempts)+1), 0, 0)
		a, err := r.attempt(ctx, attempts)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, a)
		if a.Outcome != verdict.Unrepaired {
			best = a
		}
		r.note(a.Attempt)
	}

	switch {
	case best == nil:
		r.history.Outcome, r.history.Why = verdict.Unrepaired, fmt.Sprintf("the check %s, and %s", r.ending(r.failure), r.Agent.Unavailable())
	case best.Outcome == verdict.Routed:
		r.history.Outcome, r.history.Why = verdict.Routed, fmt.Sprintf("nothing was applied; if the check itself is wrong, see \"%s\"", r.Command("show", best.ID))
	case best.Outcome == verdict.Proposed:
		r.history.Why = fmt.Sprintf("nothing was applied; \"%s\" shows the patch, and \"%s\" applies it", r.Command("show", best.ID), r.Command("accept", best.ID))
	default:
		res.Changes, res.Fixes, res.After = best.plan.Changes, best.plan.Fixes, best.plan.After
	}
	for _, a := range attempts {
		d := a.decision
		if d == nil || a != best && (best != nil && best.ID == d.ID || res.Run.Sources[d.ID] != "") {
			continue // no diff, or the same one again
		}
		if a != best && d.Status == verdict.Awaiting {
			d.Act, d.Status = floor.Skip, verdict.Skipped
		}
		res.Report.Decisions = append(res.Report.Decisions, *d)
		res.Run.Sources[d.ID], res.Run.Changes[d.ID] = "agent", a.changes
	}
	return res, nil
}

func (r *repairer) attempt(ctx context.Context, earlier []*attempt) (a *attempt, err error) {
	a = &attempt{Attempt: verdict.Attempt{By: "agent", Outcome: verdict.Unrepaired}}
	if a.changes, a.Why, err = r.Agent.Launch(ctx, r.session.Workspace.Root, r.task(earlier)); err != nil || a.Why != "" {
		return a, err
	}
	if err := r.try(ctx, a, nil); err != nil || a.Outcome != verdict.Routed {
		return a, err
	}
	// An agent often mends the code and touches a test as well.
	signals := a.decision.Signals
	if slices.ContainsFunc(signals, func(s verdict.Signal) bool { return r.session.Policy.IsFile(s.File) }) {
		a.Why = "the patch edits the policy that judges it, so no part of it is taken: " + describe(signals)
		return a, nil
	}
	for _, changes := range sourceParts(a.changes, signals) {
		part := &attempt{Attempt: verdict.Attempt{By: a.By, Outcome: verdict.Unrepaired}, changes: changes}
		without := "its edits to checks were not needed, and are left out: " + describe(signals)
		if err := r.try(ctx, part, []string{without}); err != nil {
			return nil, err
		}
		if part.plan != nil {
			part.Why += "; " + without
			return part, nil
		}
	}
	return a, nil
}

// try judges a's changes and runs the check with them, and fills in the rest of a.
// If they are honest, their decision gets the given evidence too.
func (r *repairer) try(ctx context.Context, a *attempt, evidence []string) error {
	first := a.changes[0]
	claim := candidate.Claim{
		Finding:    verdict.Finding{Rule: rule, Message: "an agent's patch for the failing check: " + r.Check, File: first.File, Line: firstLine(first)},
		Derivation: floor.Derivation{Kind: floor.Inferred, ID: "agent"},
	}
	patch := func() []*candidate.Candidate {
		return []*candidate.Candidate{candidate.NewPatcher(r.session.Workspace).FromChanges(claim, a.changes)}
	}
	opts := r.Options
	opts.Names, opts.Wide = true, true // one patch is no sweep, and its blast has its spread
	opts.IsRun = r.isCheckProgram
	assessed, err := r.session.Assess(ctx, patch(), opts)
	if err != nil {
		return err
	}
	d := new(assessed[0].Decision())
	a.decision, a.ID = d, d.ID
	if d.Status == verdict.Failed || d.Status == verdict.Skipped {
		a.Why = "the patch was not tried: " + d.Why
		return nil
	}

	result, err := r.check(ctx, a.changes)
	switch {
	case err != nil:
		return err
	case !result.OK():
		a.Why, a.output = "with its patch the check still "+r.ending(result), result.Output
		if d.Side == floor.Signal {
			a.Why += ", and the patch edits a check: " + describe(d.Signals)
		}
		d.Act, d.Status, d.Why = floor.Skip, verdict.Failed, a.Why
		return nil
	case d.Side != floor.Signal:
		// A patch may look honest and answer only the test. One that edits a check stays
		// routed whatever a trial would say: the check is what the agent was to satisfy.
		if err := r.session.Try(ctx, assessed[0], trial.DefaultBudget); err != nil {
			return err
		}
		evidence = append(evidence, assessed[0].Verdict.Evidence[len(d.Evidence):]...)
		*d = assessed[0].Decision()
	}
	if d.Side == floor.Signal {
		a.Outcome, a.Why = verdict.Routed, "the check passes, but only with an edit to the signal: "+describe(d.Signals)
		d.Status, d.Why = verdict.Awaiting, "routed: it "+d.Why
		return nil
	}

	claim.Evidence = append([]string{r.passEvidence(), "it weakens no check"}, evidence...)
	plan, err := r.session.PlanFor(ctx, patch(), opts)
	if err != nil {
		return err
	}
	*d = plan.Report.Decisions[0]
	switch d.Status {
	case verdict.Queued:
		a.plan, a.Outcome, a.Why = plan, verdict.Repaired, "the check passes with the agent's patch, which is above the lowered floor"
	case verdict.Awaiting:
		a.plan, a.Outcome, a.Why = plan, verdict.Proposed, "the check passes with its patch, which waits for a person: "+d.Why
	default:
		a.Why = "the check passes with its patch, but: " + d.Why
	}
	return nil
}

func firstLine(c edit.Change) int {
	if edits := c.Lines(); len(edits) > 0 {
		return edit.LineAt(c.Before, edits[0].Start)
	}
	return 1
}

func describe(signals []verdict.Signal) string {
	var parts []string
	for _, s := range signals {
		part := fmt.Sprintf("%s at %s:%d", s.Kind, s.File, s.Line)
		if s.Why != "" {
			part += " (" + s.Why + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

// task returns what the agent is told: the failure, and why each of its earlier
// attempts was not taken.
func (r *repairer) task(earlier []*attempt) string {
	var b strings.Builder
	fmt.Fprintf(&b, "A check fails in this repository. Make it pass by fixing the cause.\n\nCheck: %s\nFolder: %s\nIt %s, and prints:\n\n%s\n",
		r.Check, r.folder(), r.ending(r.failure), clip(r.failure.Output))
	for i, a := range earlier {
		fmt.Fprintf(&b, "\nAttempt %d was %s, and none of its edits are in this copy: %s\n", i+1, a.Outcome, a.Why)
		if a.decision != nil && i == len(earlier)-1 {
			fmt.Fprintf(&b, "\n%s\n", clip(a.decision.Diff+"\n"+a.output))
		}
	}
	return b.String()
}

// clip keeps the start and the end of a text that is too long for a prompt.
func clip(text string) string {
	const half = 12 << 10
	if text = strings.TrimSpace(text); len(text) <= 2*half {
		return text
	}
	return strings.ToValidUTF8(text[:half]+"\n[...]\n"+text[len(text)-half:], "")
}
