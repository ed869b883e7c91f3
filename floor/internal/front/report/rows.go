package report

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A row sums up the decisions of one rule that ended alike for a like reason.
type row struct {
	rowKey
	decisions []*verdict.Decision
	files     int
	blast     floor.Blast
}

type rowKey struct {
	status     verdict.Status
	derivation string
	reason     string // its kind, not its wording
	sweep      string
}

var statusOrder = []verdict.Status{verdict.Applied, verdict.Queued, verdict.Awaiting, verdict.Failed, verdict.Skipped}

func rowsOf(r *verdict.Report) []*row {
	var rows []*row
	index := make(map[rowKey]*row)
	for i := range r.Decisions {
		d := &r.Decisions[i]
		key := rowKey{d.Status, derivation(d), reasonKind(d), d.Sweep}
		if index[key] == nil {
			index[key] = &row{rowKey: key}
			rows = append(rows, index[key])
		}
		index[key].decisions = append(index[key].decisions, d)
	}
	for _, row := range rows {
		row.measure()
	}
	slices.SortStableFunc(rows, func(a, b *row) int {
		return cmp.Or(
			cmp.Compare(slices.Index(statusOrder, a.status), slices.Index(statusOrder, b.status)),
			cmp.Compare(strings.ToLower(a.decisions[0].Rule), strings.ToLower(b.decisions[0].Rule)),
			cmp.Compare(b.decisions[0].Confidence, a.decisions[0].Confidence),
			cmp.Compare(b.blast.Score(), a.blast.Score()),
		)
	})
	return rows
}

// derivation returns "rule(any)", or as much of it as d has.
func derivation(d *verdict.Decision) string {
	if d.Derivation.Kind == "" {
		return d.Rule
	}
	return floor.Derivation{Kind: d.Derivation.Kind, ID: cmp.Or(d.Derivation.ID, d.Rule)}.String()
}

// reasonKind drops what is particular to one site from d's reason. Reasons are
// written "kind: detail", or begin with a word that tells their kind, except
// for a high blast, which is explained by naming what is reached.
func reasonKind(d *verdict.Decision) string {
	switch {
	case d.Status == verdict.Applied || d.Status == verdict.Queued:
		return ""
	case strings.HasPrefix(d.Why, editsCheck):
		return plainReason(d, editsCheck)
	case d.Why != "" && d.Why == d.Blast.Why:
		return "blast"
	}
	word, _, _ := strings.Cut(d.Why, " ")
	if word = strings.TrimSuffix(word, ":"); strings.ContainsAny(word, "./0123456789") {
		return "" // a position or a count
	}
	return word
}

// measure scores the row as the greater of its widest fix and the spread of
// all its fixes together.
func (r *row) measure() {
	files, folders := make(map[string]bool), make(map[string]bool)
	for _, d := range r.decisions {
		for _, file := range filesOf(d) {
			files[file], folders[path.Dir(file)] = true, true
		}
	}
	r.files, r.blast = len(files), r.widest().Blast.Blast
	spread := floor.Blast{Files: len(files), Packages: len(folders)}
	if len(r.decisions) > 1 && spread.Score() > r.blast.Score() {
		r.blast = spread
	}
}

func (r *row) widest() *verdict.Decision {
	return slices.MaxFunc(r.decisions, func(a, b *verdict.Decision) int { return cmp.Compare(a.Blast.Score(), b.Blast.Score()) })
}

func (r *row) act() string { return act(r.decisions[0]) }

// passed reports whether the row's fixes are above the floor.
func (r *row) passed() bool { return r.status == verdict.Applied || r.status == verdict.Queued }

// why returns what the row's reasons have in common, or else one of them.
func (r *row) why() string {
	if r.passed() {
		return statusText(r.status)
	}
	widest := r.widest()
	why := widest.Why
	kind, _, _ := strings.Cut(why, ": ")
	switch {
	case !slices.ContainsFunc(r.decisions, func(d *verdict.Decision) bool { return d.Why != why }):
		return plainReason(widest, why)
	case !slices.ContainsFunc(r.decisions, func(d *verdict.Decision) bool { return d.Why != kind && !strings.HasPrefix(d.Why, kind+": ") }):
		return plainReason(widest, kind)
	}
	return plainReason(widest, why) + ", and the like"
}

// id returns what to type to act on the whole row, if there is such an ID.
func (r *row) id() string {
	switch {
	case len(r.decisions) == 1 && !r.passed():
		return r.decisions[0].ID
	case r.status == verdict.Awaiting:
		return r.sweep
	}
	return ""
}

// what counts the row's decisions and says what its rule does:
// "3 fixes: replace interface{} with any".
func (r *row) what(o Options) string {
	noun := "fix"
	if judgesDiffs(o.Command) {
		noun = "diff"
	} else if r.status == verdict.Skipped {
		noun = "finding" // which may have no fix
	}
	text := display.Count(len(r.decisions), noun)
	if summary := o.Rules[r.decisions[0].Rule]; summary != "" {
		text += ": " + summary
	}
	return text
}
