package resolve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// answer acts on this run's answers and on those that were given earlier.
func (r *run) answer() error {
	earlier, unknown := r.memory.answers(), maps.Clone(r.Answers)
	for _, it := range r.items {
		d := &it.d
		delete(unknown, d.ID)
		delete(unknown, d.Sweep)
		answer := cmp.Or(r.Answers[d.ID], r.Answers[d.Sweep])
		if d.Question != nil {
			delete(unknown, d.Question.Group)
			answer = cmp.Or(answer, r.Answers[d.Question.Group])
		}
		if e := r.latest[d.ID]; answer == "" && e != nil && e.Kind == record.Rejected {
			answer = skip // perhaps through "fixfloor reject"
		}
		answer = cmp.Or(answer, earlier[d.ID])
		n, _ := strconv.Atoi(answer)
		switch {
		case answer == "" || d.Status == verdict.Skipped || it.recalled:
			continue
		case answer == skip:
			it.skip("you answered skip")
		case d.Class != verdict.Ambiguous:
			continue
		case !slices.ContainsFunc(d.Options, func(o verdict.Option) bool { return o.Answer == answer }):
			return fmt.Errorf("%s has no option %s; its options are %s", d.ID, answer, OptionNames(d.Options))
		case n > len(it.fixes):
			d.Why = byHand
		default:
			it.chosen = it.fixes[n-1]
			it.take(it.chosen.Decision())
			d.Act, d.Status = floor.Apply, verdict.Queued
		}
		d.Answer = answer
	}
	if len(unknown) > 0 {
		return fmt.Errorf("no question has the ID %s; an ID changes with the finding, its code and its fixes, so run the command without answers to see them",
			strings.Join(slices.Sorted(maps.Keys(unknown)), ", "))
	}
	return nil
}

// OptionNames lists the answers that a question takes.
func OptionNames(options []verdict.Option) string {
	names := make([]string, len(options))
	for i, o := range options {
		names[i] = o.Answer
	}
	return strings.Join(names, ", ")
}

// plan makes the obvious and the chosen fixes in one pass, unless something
// stops it. obvious, if not nil, is the plan for the former.
func (r *run) plan(ctx context.Context, obvious *pipeline.Plan) (*Result, error) {
	res := &Result{run: r}
	var chosen, rest []*item
	for _, it := range r.items {
		switch d := &it.d; {
		case d.Status == verdict.Awaiting && d.Answer == "" && !r.Partial:
			res.Open++
		case d.Status == verdict.Queued && d.Answer != "":
			chosen = append(chosen, it)
		case d.Status == verdict.Queued:
			rest = append(rest, it)
		}
	}
	res.Plan = obvious
	if res.Open == 0 && (obvious == nil || len(chosen) > 0 || len(rest) != len(obvious.Fixes)) {
		// Of two that overlap the later gives way, so a person's choices go first.
		items := append(chosen, rest...)
		var err error
		if res.Plan, err = r.planFor(ctx, items); err != nil {
			return nil, err
		}
		for _, it := range items {
			if it.d.Status == verdict.Awaiting && (!r.Partial || it.d.Answer != "") {
				it.fail(it.d.Why)
			}
		}
	}

	pause := ""
	if res.Open > 0 {
		pause = "waits until every question is answered"
	} else if !r.KeepGoing && !r.Partial && slices.ContainsFunc(r.items, func(it *item) bool { return it.d.Status == verdict.Failed }) {
		pause = "not applied, since another fix failed"
	}
	if pause != "" {
		res.Plan = &pipeline.Plan{After: r.session.Workspace}
	} else if r.Partial {
		r.leave(res.Plan)
	}
	// Questions come first, the gravest at the top.
	slices.SortStableFunc(r.items, func(a, b *item) int {
		return cmp.Compare(uint(rank(a.d.Severity)), uint(rank(b.d.Severity)))
	})
	res.Report = &verdict.Report{Floor: r.session.Policy.Floor, Wide: r.Options.Wide, Paused: pause != ""}
	for _, it := range r.items {
		if it.d.Status == verdict.Queued {
			it.d.Why = pause
			if pause == "" && it.d.Answer != "" {
				it.d.Why = "you answered " + it.d.Answer
			}
		}
		res.Report.Decisions = append(res.Report.Decisions, it.d)
	}
	return res, nil
}
