package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/findings"
)

// byHand is the reason of a finding that a person chose to deal with.
const byHand = "left for you to fix by hand"

var severities = []verdict.Severity{verdict.Critical, verdict.Major, verdict.Minor}

func rank(s verdict.Severity) int { return slices.Index(severities, s) }

// ask makes an item ambiguous, with its question and two or three options.
func (r *run) ask(it *item) {
	slices.SortStableFunc(it.concerns, func(a, b concern) int { return rank(a.topic.severity) - rank(b.topic.severity) })
	q := &verdict.Question{Code: r.excerpt(it), Matters: cmp.Or(it.concerns[0].topic.matters, stakes(it))}
	for _, c := range it.concerns {
		if !slices.Contains(q.Ambiguous, c.why) {
			q.Ambiguous = append(q.Ambiguous, c.why)
		}
	}
	d := &it.d
	d.Class, d.Severity, d.Question = verdict.Ambiguous, it.concerns[0].topic.severity, q
	d.Act, d.Status, d.Why = floor.Propose, verdict.Awaiting, q.Ambiguous[0]
	if d.Severity == verdict.Minor && slices.ContainsFunc(it.all(), func(m *item) bool { return m.Level == findings.Error }) {
		d.Severity = verdict.Major
	}
	for i, f := range it.fixes {
		if i < 2 {
			text := fmt.Sprintf("%s (%s, blast %s)", cmp.Or(f.Fix, "apply the fix"), f.Verdict.Derivation.Kind, f.Blast)
			d.Options = append(d.Options, verdict.Option{Answer: strconv.Itoa(i + 1), Text: text, Diff: f.Diff})
		}
		if i > 0 { // "fixfloor review" offers them all
			id := digest(d.ID, strconv.Itoa(i))[:8]
			d.Alternatives = append(d.Alternatives, verdict.Alternative{ID: id, Fix: f.Fix, Diff: f.Diff, Edits: f.Edits})
		}
	}
	if len(it.fixes) > 2 {
		q.Ambiguous = append(q.Ambiguous, fmt.Sprintf("two fixes are shown here, and all by \"fixfloor show %s\"", d.ID))
	}
	if len(d.Options) < 2 {
		d.Options = append(d.Options, verdict.Option{Answer: strconv.Itoa(len(d.Options) + 1), Text: "fix it by hand; it stays open in the record"})
	}
	d.Options = append(d.Options, verdict.Option{Answer: skip, Text: "leave the code as it is"})
	q.Recommend, q.Because = recommend(it)
}

// stakes says why a finding matters when no topic does.
func stakes(it *item) string {
	if len(it.fixes) == 0 {
		return fmt.Sprintf("if %s is right, the fault stays until someone fixes it", it.Tool)
	}
	d := it.fixes[0].Decision()
	if d.Effect == verdict.None {
		return "only to readers: the compiler sees the same program"
	}
	stakes := "the fix can change what the program does"
	if d.Derivation.Kind == floor.Rule {
		stakes = "the fix is a rule's, so the cost is mostly that of reviewing and merging it"
	}
	if d.Blast.Why != "" {
		stakes += "; " + d.Blast.Why
	}
	return stakes
}

func recommend(it *item) (answer, because string) {
	has := func(t *topic) bool {
		return slices.ContainsFunc(it.concerns, func(c concern) bool { return c.topic == t })
	}
	manual := strconv.Itoa(len(it.fixes) + 1)
	switch critical := it.d.Severity == verdict.Critical; {
	case it.Stale != "":
		return skip, "a fresh run of " + it.Tool + " will report it again if it still holds"
	case len(it.fixes) == 0 && has(hedged) && it.d.Severity == verdict.Minor:
		return skip, hedged.against + ", and offers no fix"
	case len(it.fixes) == 0:
		return manual, "there is no verified fix to apply, and skipping would close it unread"
	case critical && len(it.fixes) == 1 && it.fixes[0].Verdict.Derivation.Kind != floor.Rule:
		return manual, "nothing here shows that the fix is right, and too much is at stake to skip it"
	}
	for _, c := range it.concerns {
		if c.topic.against != "" && (c.topic != hedged || it.fixes[0].Effect != verdict.None) {
			return skip, c.topic.against
		}
	}
	best := it.fixes[0].Decision()
	switch {
	case has(unproven) && len(it.fixes) == 1:
		return manual, "the edit may not be the one that was meant"
	case best.Effect == verdict.None:
		return "1", "it cannot change what the program does"
	case best.Derivation.Kind == floor.Rule:
		return "1", "it is a rule's rewrite, and it type-checks"
	case len(it.fixes) > 1:
		return "1", "its source lists it first; both type-check, so choose by what the code is meant to do"
	}
	return "1", "it is the only fix and it type-checks, though nothing shows that it does what is meant"
}

// excerpt returns the first few lines that an item is about, numbered.
func (r *run) excerpt(it *item) string {
	const most = 6
	var b strings.Builder
	if o, n := r.outline(it.File), it.Line; n > 0 && it.Stale == "" {
		for line := range strings.Lines(o.text(o.lines(n, min(it.EndLine, n+most-1)))) {
			fmt.Fprintf(&b, "%d | %s\n", n, strings.TrimRight(line, "\r\n"))
			n++
		}
	}
	return b.String()
}
