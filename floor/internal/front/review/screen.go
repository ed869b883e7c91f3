package review

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// sample is how many of a sweep's fixes are shown unasked.
const sample = 2

func (s *session) show(q question, everything bool) error {
	fmt.Fprintf(s.out, "\n%s\n", strings.Repeat("─", 72))
	o := s.options
	o.Explain = o.Explain || everything
	if len(q) == 1 {
		err := Show(s.out, q[0], o)
		fmt.Fprintln(s.out)
		return err
	}
	var sweep []*verdict.Decision
	for _, p := range q {
		sweep = append(sweep, &p.Decision)
	}
	shown := min(sample, len(q))
	if everything {
		shown = len(q)
	}
	err := report.Sweep(s.out, sweep, shown, o)
	if shown < len(q) {
		fmt.Fprintf(s.out, "and %d more: v shows them, x asks about each\n", len(q)-shown)
	}
	fmt.Fprintln(s.out)
	return err
}

func verb(q question) string {
	switch {
	case len(q) > 1:
		return fmt.Sprintf("Accept these %d fixes", len(q))
	case q[0].Origin == record.Gate:
		return "Approve this edit to a check"
	case len(q[0].Decision.Alternatives) > 0:
		return "Accept which fix"
	}
	return "Accept this fix"
}

// A key is an answer that can be typed.
type key struct {
	name, meaning string
	do            func() // nil for those that leave the question on the screen
}

// keys returns the answers that make sense for q, the next question.
func (s *session) keys(q question) (keys []key) {
	add := func(name, meaning string, do func()) { keys = append(keys, key{name, meaning, do}) }
	d := &q[0].Decision
	choosing := len(q) == 1 && len(d.Alternatives) > 0
	if choosing {
		for i, choice := range append([]verdict.Alternative{{ID: d.ID}}, d.Alternatives...) {
			add(strconv.Itoa(i+1), fmt.Sprintf("accept choice %d", i+1), func() { s.accept(1, choice.ID) })
		}
	} else {
		add("y", "accept", func() { s.accept(1, d.ID) })
	}
	add("n", "reject, with a reason; it will not be proposed again", func() { s.reject(1) })
	add("s", "skip; it stays a proposal", func() { s.advance(1, nil, nil) })
	rest := 1 // the questions about q's rule
	for rest < len(s.todo) && s.todo[rest].rule() == q.rule() {
		rest++
	}
	if rest > 1 {
		others := fmt.Sprintf(" this and the rest of %s (%d in all)", display.Line(q.rule()), len(slices.Concat(s.todo[:rest]...)))
		if !choosing {
			add("a", "accept"+others, func() { s.accept(rest, "") })
		}
		add("r", "reject"+others, func() { s.reject(rest) })
		add("d", "skip"+others, func() { s.advance(rest, nil, nil) })
	}
	if len(q) > 1 {
		add("x", "split the sweep, and ask about each fix", s.split)
	}
	if len(s.before) > 0 {
		add("k", "go back, and take back the last answer", s.back)
	}
	add("v", "view it in full", nil)
	add("q", "stop, and carry out the answers so far (Ctrl-C drops them)", func() { s.err = errQuit })
	add("?", "this help", nil)
	return keys
}

// Show writes all that is known of p.
func Show(w io.Writer, p *record.Proposal, o report.Options) error {
	d := p.Decision
	d.Evidence = slices.Clone(d.Evidence)
	if p.Source != "" {
		d.Evidence = append(d.Evidence, "reported by "+p.Source)
	}
	if p.Reason != "" {
		d.Evidence = append(d.Evidence, verdict.ReasonLabel+p.Reason)
	}
	return report.Detail(w, &d, o)
}
