package resolve

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/intake/findings"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// classify gives every item a class. It returns the pipeline's plan for the
// obvious ones, or nil if that must be made again.
func (r *run) classify(ctx context.Context) (*pipeline.Plan, error) {
	var live []*item
	for _, it := range r.items {
		if it.pending() {
			r.examine(it)
		}
		if it.pending() {
			live = append(live, it)
		}
		for _, duplicate := range it.duplicates {
			duplicate.d.Why = "duplicate of " + it.d.ID
		}
	}
	r.findRivals(live)
	untroubled := func() []*item {
		return slices.DeleteFunc(slices.Clone(live), func(it *item) bool { return len(it.concerns) > 0 })
	}
	if err := r.checkNeighbours(ctx, untroubled()); err != nil {
		return nil, err
	}

	// What is left is obvious if it passes together: sweeps, verification and
	// the evidence rule are the pipeline's.
	candidates := untroubled()
	for _, it := range candidates {
		it.chosen = it.fixes[0]
	}
	plan, err := r.planFor(ctx, candidates)
	if err != nil {
		return nil, err
	}
	for _, it := range candidates {
		if it.d.Status != verdict.Awaiting {
			it.d.Class = verdict.Obvious
			continue
		}
		why := it.d.Why
		it.sweep = it.d.Sweep
		if it.sweep != "" {
			why += fmt.Sprintf("; --answer %s=1 takes the whole sweep, as --wide would", it.d.Sweep)
		}
		it.chosen, it.concerns, plan = nil, append(it.concerns, belowFloor.because(why)), nil
	}
	for _, it := range live {
		if it.pending() {
			r.ask(it)
		}
	}
	return plan, nil
}

// planFor plans the chosen fixes of items, and gives them the pipeline's decisions.
func (r *run) planFor(ctx context.Context, items []*item) (*pipeline.Plan, error) {
	candidates := make([]*candidate.Candidate, len(items))
	for i, it := range items {
		c := *it.chosen.Candidate
		c.Accepted = it.d.Answer != ""
		candidates[i] = &c
	}
	plan, err := r.session.PlanFor(ctx, candidates, r.Options)
	if err != nil {
		return nil, err
	}
	for i, it := range items {
		it.take(plan.Report.Decisions[i])
	}
	return plan, nil
}

// examine gathers an item's concerns, and keeps only the fixes that a person
// could choose. It settles the item if the pipeline or the policy skips it.
func (r *run) examine(it *item) {
	if len(it.fixes) > 0 && !slices.ContainsFunc(it.fixes, func(f *fix) bool { return f.Verdict.Status != verdict.Skipped }) {
		it.settle(it.fixes[0].Verdict.Why)
		return
	}
	for _, m := range it.all() {
		it.concerns = append(it.concerns, sourceConcerns(m.Finding)...)
	}
	if len(it.fixes) > 1 {
		it.concerns = append(it.concerns, several.because(fmt.Sprintf("%d are offered", len(it.fixes))))
	}
	if len(it.fixes) == 0 && it.Stale == "" {
		it.concerns = append(it.concerns, unproven.because("it comes with no fix"))
	}
	it.fixes = slices.DeleteFunc(it.fixes, func(f *fix) bool {
		if !f.usable() {
			it.concerns = append(it.concerns, unproven.because("its fix is of no use: "+f.Verdict.Why))
		} else if file := r.outOfBounds(it, f); file != "" {
			it.concerns = append(it.concerns, unbounded.because(fmt.Sprintf("its fix edits %s, which needs a --scope that includes it", file)))
		} else {
			return false
		}
		return true
	})

	// An answer is given to what was shown, so the ID covers the fixes.
	id := []string{it.d.ID}
	for _, f := range it.fixes {
		for line := range strings.Lines(f.Diff) {
			if line[0] == '+' || line[0] == '-' {
				id = append(id, squeeze(line))
			}
		}
	}
	it.d.ID = digest(id...)[:8]
	var aliases []string
	for _, m := range it.all() {
		for _, name := range m.Names() {
			if key := r.session.Policy.Spelling(name); key != "" {
				aliases = append(aliases, key)
			}
		}
	}
	for _, f := range it.fixes {
		f.Assessment = f.Renamed(it.d.ID, it.d.Rule, aliases)
		it.concerns = append(it.concerns, r.fixConcerns(it, f)...)
	}
	// As under fix, words are no reason to hold what is shown to keep behaviour.
	if r.Partial && len(it.fixes) == 1 && slices.Contains([]verdict.Proof{verdict.Precondition, verdict.SameCode}, it.fixes[0].Verdict.Proof) {
		it.concerns = slices.DeleteFunc(it.concerns, func(c concern) bool { return c.byWords && !it.Opinion })
	}
	if len(it.fixes) > 0 {
		it.take(it.fixes[0].Decision())
	}
	// Even a finding with no fix can have been dismissed.
	if ruling, dismissed := r.session.Policy.Dismissal(it.d.ID, it.d.Rule); dismissed {
		it.settle(ruling.Why)
		it.d.Policy = ruling.Cause
	}
}

func sourceConcerns(f *findings.Finding) []concern {
	var concerns []concern
	if f.Action == findings.AskUser {
		concerns = append(concerns, askUser.because(cmp.Or(f.Unclear, f.Tool+" leaves it to a person")))
	}
	if f.Security {
		concerns = append(concerns, security.because(f.Tool+" files it under security"))
	}
	if f.File == "" {
		concerns = append(concerns, unbounded.because("it names no file"))
	}
	if f.Stale != "" {
		concerns = append(concerns, unproven.because("it is stale, as "+f.Stale+"; run the tool again"))
	}
	return slices.Concat(concerns, wordingConcerns(f.Message), fileConcerns(f.File))
}

// outOfBounds returns a file that f edits and may not, or "".
func (r *run) outOfBounds(it *item, f *fix) string {
	for _, c := range f.changes {
		if len(r.Scope) > 0 && !r.Scope.Has(c.File) || len(r.Scope) == 0 && c.File != it.File && it.Format != findings.Diff {
			return c.File
		}
	}
	return ""
}

func (r *run) fixConcerns(it *item, f *fix) (concerns []concern) {
	d := f.Decision()
	switch {
	case d.Side == floor.Signal:
		var kinds []string
		for _, s := range d.Signals {
			kinds = append(kinds, fmt.Sprintf("%s at %s:%d", s.Kind, s.File, s.Line))
		}
		concerns = append(concerns, signal.because(strings.Join(kinds, ", ")))
	case d.Act == floor.Propose && !strings.HasPrefix(d.Why, "published"):
		why := d.Why
		if d.Policy != "" {
			why += " (" + d.Policy + ")"
		}
		concerns = append(concerns, belowFloor.because(why))
	}
	if d.Blast.Published {
		concerns = append(concerns, publicAPI.because(d.Blast.Why))
	}
	for _, c := range f.changes {
		concerns = append(concerns, changeConcerns(r.outline(c.File), c, d.Effect == verdict.None, r.isLocal)...)
	}
	if f.Verdict.Twin == nil && !f.byAgent && it.Format != findings.Diff {
		concerns = append(concerns, r.placeConcerns(it, f)...)
	}
	return concerns
}

func (r *run) isLocal(importPath string) bool {
	return astpart.IsStandard(importPath) || r.session.Workspace.Package(importPath) != nil
}

var quoted = regexp.MustCompile("`([^`]+)`|\"([^\"]+)\"")

// placeConcerns looks for signs that a fix's offsets were meant for other text.
// In a comment, a misplaced edit compiles and has no effect.
func (r *run) placeConcerns(it *item, f *fix) (concerns []concern) {
	if f.unclear != "" {
		concerns = append(concerns, unproven.because(f.unclear))
	}
	o := r.outline(it.File)
	near := span{0, len(o.content)}
	if it.Line > 0 {
		near, _ = o.around(o.lines(it.Line, it.EndLine))
		near = o.withBlankLines(near)
	}
	for _, e := range f.suggested {
		switch {
		case e.File != it.File:
		case !near.holds(e) && !o.header.holds(e) && len(r.Scope) == 0:
			concerns = append(concerns, unbounded.because("its fix reaches beyond the declaration that the finding is in"))
		case o.splitsWord(e.Start) || o.splitsWord(e.End):
			concerns = append(concerns, unproven.because("its fix starts or ends inside a word, so the file may have changed"))
		}
	}
	if quotes := quoted.FindAllStringSubmatch(it.Message, -1); quotes != nil && !it.Opinion && it.Line > 0 && f.Effect == verdict.None {
		lines := o.text(o.lines(it.Line, it.EndLine))
		// A quote of the replacement is no claim about the code as it is.
		quotes = slices.DeleteFunc(quotes, func(m []string) bool {
			return slices.ContainsFunc(f.suggested, func(e edit.Edit) bool { return strings.Contains(e.New, m[1]+m[2]) })
		})
		if len(quotes) > 0 && !slices.ContainsFunc(quotes, func(m []string) bool { return strings.Contains(lines, m[1]+m[2]) }) {
			concerns = append(concerns, unproven.because("the line does not have "+quotes[0][0]+", so the file may have changed"))
		}
	}
	return concerns
}
