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

type key struct{ name, meaning string }

type keyList []key

// keys returns the answers that make sense for q, which is the first of rest
// questions about its rule.
func (s *session) keys(q question, rest int) keyList {
	var keys keyList
	choosing := len(q) == 1 && len(q[0].Decision.Alternatives) > 0
	if choosing {
		for i := range choices(q[0]) {
			keys = append(keys, key{strconv.Itoa(i + 1), fmt.Sprintf("accept choice %d", i+1)})
		}
	} else {
		keys = append(keys, key{"y", "accept"})
	}
	keys = append(keys, key{"n", "reject, with a reason; it will not be proposed again"}, key{"s", "skip; it stays a proposal"})
	if rest > 1 {
		others := fmt.Sprintf(" this and the rest of %s (%d in all)", display.Line(q.rule()), len(slices.Concat(s.todo[:rest]...)))
		if !choosing {
			keys = append(keys, key{"a", "accept" + others})
		}
		keys = append(keys, key{"r", "reject" + others}, key{"d", "skip" + others})
	}
	if len(q) > 1 {
		keys = append(keys, key{"x", "split the sweep, and ask about each fix"})
	}
	if len(s.before) > 0 {
		keys = append(keys, key{"k", "go back, and take back the last answer"})
	}
	return append(keys, key{"v", "view it in full"}, key{"q", "stop, and carry out the answers so far (Ctrl-C drops them)"}, key{"?", "this help"})
}

func (keys keyList) has(name string) bool {
	return slices.ContainsFunc(keys, func(k key) bool { return k.name == name })
}

func (keys keyList) String() string {
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	return strings.Join(names, ",")
}

func (keys keyList) help() string {
	var b strings.Builder
	for _, k := range keys {
		fmt.Fprintf(&b, "%s - %s\n", k.name, k.meaning)
	}
	return b.String()
}

// Show writes all that is known of p.
func Show(w io.Writer, p *record.Proposal, o report.Options) error {
	d := p.Decision
	d.Evidence = slices.Clone(d.Evidence)
	if p.Source != "" {
		d.Evidence = append(d.Evidence, "reported by "+p.Source)
	}
	if p.Reason != "" {
		d.Evidence = append(d.Evidence, "stated reason: "+p.Reason)
	}
	return report.Detail(w, &d, o)
}
