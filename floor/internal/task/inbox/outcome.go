package inbox

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/learn"
)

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
