package report

import (
	"fmt"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// markdownQuestion returns an open question's part of a decision's details.
func markdownQuestion(d *verdict.Decision) string {
	if !isOpen(d) {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "**%s, from** %s\n\n**Matters:** %s\n\n", d.Severity, prose(sources(d)), prose(d.Question.Matters))
	fmt.Fprintf(&b, "**Ambiguous:** %s\n\n", prose(strings.Join(ambiguities(d), "; ")))
	for _, o := range d.Options {
		fmt.Fprintf(&b, "- %s %s\n", code("--answer "+d.ID+"="+o.Answer), prose(o.Text))
	}
	fmt.Fprintf(&b, "\n**Recommended:** %s, since %s\n\n", code(d.Question.Recommend), prose(d.Question.Because))
	return b.String()
}

// markdownRepair returns how a repair went and what became of the capabilities.
func markdownRepair(r *verdict.Report) string {
	var b strings.Builder
	if r.Repair != nil {
		fmt.Fprintf(&b, "**%s** %s: %s\n\n", r.Repair.Outcome, code(r.Repair.Check), prose(r.Repair.Why))
		for i, a := range r.Repair.Attempts {
			fmt.Fprintf(&b, "%d. %s, %s: %s\n", i+1, a.By, a.Outcome, prose(a.Why))
		}
		b.WriteString("\n")
	}
	for _, c := range r.Capabilities {
		for _, note := range c.Notes {
			fmt.Fprintf(&b, "**%s:** %s\n\n", c.Name, prose(note))
		}
	}
	return b.String()
}
