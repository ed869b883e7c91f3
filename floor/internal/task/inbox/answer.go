package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/learn"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// An Answer is a person's word on one proposal.
type Answer struct {
	Proposal *record.Proposal
	Accept   bool
	// Choice is the ID of the fix to apply: the proposal's own, or that of
	// one of its alternatives.
	Choice string
	Reason string
	// Batch is shared by the answers that were given with one key.
	Batch string
}

// Carry carries out answers and records them. Accepted fixes are derived again,
// verified and handed to write. What is returned with an error was done.
func (in *Inbox) Carry(ctx context.Context, store *record.Store, answers []Answer, write func(context.Context, *pipeline.Plan) error) (*Outcome, error) {
	var (
		out      = new(Outcome)
		words    []record.Event // answers that change no code
		picks    []Pick
		byChoice = make(map[string]Answer)
		ids      []string
	)
	for _, a := range answers {
		p := a.Proposal
		if a.Accept && p.Origin != record.Gate {
			picks, byChoice[a.Choice], ids = append(picks, Pick{p, a.Choice}), a, append(ids, a.Choice)
			continue
		}
		d, e := p.Decision, record.Event{Kind: record.Accepted, Batch: a.Batch, Finding: p.Finding(), Reason: a.Reason}
		d.Act, d.Status, d.Why = floor.Apply, verdict.Applied, approved
		if !a.Accept {
			d.Act, d.Status, d.Why, e.Kind = floor.Skip, verdict.Skipped, rejected, record.Rejected
		}
		if p.Origin == record.Gate {
			e = answerTo(p, e)
		}
		words, ids, out.Decisions = append(words, e), append(ids, d.ID), append(out.Decisions, d)
	}
	if err := store.NoteEvents(words); err != nil {
		return new(Outcome), err
	}
	var err error
	for _, g := range groups(picks) {
		if err = in.accept(ctx, store, g, byChoice, write, out); err != nil {
			break
		}
	}
	// Rejections must reach the learned entries even if a fix has failed.
	entries, learnErr := store.Entries()
	if learnErr == nil {
		out.Learned = learn.NewHistory(store.Log.Events).Answer(entries, ids, time.Now())
		learnErr = Keep(store, out.Learned)
	}
	return out, errors.Join(err, learnErr)
}

func (in *Inbox) accept(ctx context.Context, store *record.Store, g group, answers map[string]Answer, write func(context.Context, *pipeline.Plan) error, out *Outcome) error {
	now, err := in.derive(ctx, g, true)
	if err != nil {
		return err
	}
	for _, pick := range g {
		// The code may have made it signal since it was proposed.
		if d := now.decisions[pick.Choice]; d.Status == verdict.Queued && d.NeedsReason() && answers[pick.Choice].Reason == "" {
			return NeedsReason(pick.Choice)
		}
	}
	now.plan.Lost = nil // a person vouches for them
	if err := write(ctx, now.plan); err != nil {
		return err
	}
	var events []record.Event
	for _, pick := range g {
		d, a := now.decisions[pick.Choice], answers[pick.Choice]
		e := record.Event{Kind: record.Accepted, Batch: a.Batch, Finding: pick.Proposal.Finding(), Reason: a.Reason}
		e.Evidence = d.Evidence
		switch {
		case d.Status == verdict.Queued:
			d.Status, d.Edits = verdict.Applied, nil
			for _, s := range gate.Identify(now.plan.Changes, d.Signals) { // so that the gate does not ask again
				e.Edits = append(e.Edits, s.ID)
			}
			if pick.Choice != e.ID {
				closed := e
				closed.Kind, closed.Why = record.Closed, "its alternative "+pick.Choice+" was accepted"
				events, e.ID = append(events, closed), pick.Choice
			}
			events = append(events, e)
		case d.Status != verdict.Awaiting && !now.blocked[pick.Choice]: // or else it can be accepted later
			e.Kind, e.Why = record.Failed, d.Why
			events = append(events, e)
		}
		out.Decisions = append(out.Decisions, d)
	}
	return store.NoteEvents(events)
}

// NeedsReason returns the error for accepting an edit to a check without one.
func NeedsReason(id string) error {
	return fmt.Errorf("%s edits a check, so accepting it needs a reason: --reason TEXT", id)
}

// Keep writes the learned entries if r changed them, and records the changes.
func Keep(store *record.Store, r *learn.Result) error {
	var events []record.Event
	for i, c := range slices.Concat(r.Removed, r.Added) {
		e := record.Event{Kind: record.Learned, Finding: record.Finding{Rule: c.Entry.Rule, Message: c.Entry.String(), Why: c.Why}}
		if i < len(r.Removed) {
			e.Kind = record.Unlearned
		}
		events = append(events, e)
	}
	if len(events) == 0 {
		return nil
	}
	if err := store.SetEntries(r.Entries); err != nil {
		return err
	}
	return store.NoteEvents(events)
}

// An Outcome is what came of some answers.
type Outcome struct {
	// Decisions has one for each answer that was carried out.
	Decisions []verdict.Decision
	// Learned is how the answers changed the learned entries.
	Learned *learn.Result
}

// What can come of an answer. The two that change no code are also the Why of
// their decisions.
const (
	applied  = "applied"
	approved = "approved"
	rejected = "rejected"
	unmet    = "failed"
)

func result(d *verdict.Decision) string {
	switch {
	case d.Why == approved || d.Why == rejected:
		return d.Why
	case d.Status == verdict.Applied:
		return applied
	}
	return unmet
}

// Unmet returns the decisions on accepted fixes that could not be applied.
func (o *Outcome) Unmet() []verdict.Decision {
	return slices.DeleteFunc(slices.Clone(o.Decisions), func(d verdict.Decision) bool { return result(&d) != unmet })
}

// many is the most like answers that get a line each.
const many = 10

// Text returns a line for each answer, or for many like ones, and then the
// counts. Every failure has its own line.
func (o *Outcome) Text() string {
	type kind struct{ result, rule string }
	alike, totals := make(map[kind]int), make(map[string]int)
	for i := range o.Decisions {
		d := &o.Decisions[i]
		alike[kind{result(d), d.Rule}]++
		totals[result(d)]++
	}
	var b strings.Builder
	for i := range o.Decisions {
		d := &o.Decisions[i]
		k, line := kind{result(d), d.Rule}, d.ID+"  "+d.Rule+"  "+display.Place(d.File, d.Line)
		switch n := alike[k]; {
		case k.result == unmet:
			line += "  " + d.Why
		case n > many:
			line, alike[k] = fmt.Sprintf("%d fixes of %s", n, d.Rule), 0
		case n == 0:
			continue
		}
		fmt.Fprintf(&b, "%-8s  %s\n", k.result, display.Line(line))
	}
	var counts []string
	for _, result := range []string{applied, approved, rejected, unmet} {
		if totals[result] > 0 {
			counts = append(counts, fmt.Sprintf("%s %d", result, totals[result]))
		}
	}
	fmt.Fprintf(&b, "\n%s\n", strings.Join(counts, " · "))
	if o.Learned != nil && len(o.Learned.Added)+len(o.Learned.Removed) > 0 {
		dropped := learn.Result{Removed: o.Learned.Removed} // what was added is the rejections above
		fmt.Fprintf(&b, "%s%s has changed; commit it, so that the answers hold everywhere\n", dropped.Text(), policy.LearnedFile)
	}
	return b.String()
}
