package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// writeTriage is the text report of resolve: the open questions, and then a
// line for every other finding, since each has a source that wants an answer.
func writeTriage(w io.Writer, r *verdict.Report, o Options) {
	t := terminal{w, o.Color}
	var questions []*verdict.Decision
	brief := len(r.Decisions) > manyFindings && !o.Explain && !o.Diff
	if brief {
		questions = t.briefQuestions(r.Decisions)
	} else {
		questions = Questions(w, r.Decisions, o.Color)
	}
	open, counts := len(r.Decisions), make(map[verdict.Status]int)
	for _, status := range statusOrder {
		byRule := make(map[string]int)
		for i := range r.Decisions {
			d := &r.Decisions[i]
			if d.Status != status || isOpen(d) {
				continue
			}
			open--
			counts[status]++
			if brief && status != verdict.Failed {
				byRule[d.Rule]++
			} else {
				t.outcome(d, o)
			}
		}
		for _, rule := range slices.Sorted(maps.Keys(byRule)) {
			t.printf("%s  %s of %s\n", t.paint(statusStyles[status], statusText(status)), display.Count(byRule[rule], "finding"), display.Line(rule))
		}
	}
	if open < len(r.Decisions) {
		t.printf("\n")
	}
	line := fmt.Sprintf("applied %d · failed %d · skipped %d", counts[verdict.Applied], counts[verdict.Failed], counts[verdict.Skipped])
	if n := counts[verdict.Queued]; n > 0 {
		line += fmt.Sprintf(" · would apply %d", n)
	}
	if n := counts[verdict.Awaiting]; n > 0 {
		line += fmt.Sprintf(" · left to you %d", n)
	}
	if open > 0 {
		line += " · " + display.Count(open, "open question")
	}
	t.printf("%s\n", t.paint(bold, line))
	t.capabilities(r.Capabilities)
	switch {
	case open > 0:
		t.printf("\nNothing is edited until every question is answered. Run the command again with\n")
		t.printf("  --answer %s=%s    for each, or --answers FILE with one a line\n", AnswerID(questions[0]), questions[0].Question.Recommend)
		if brief {
			t.printf("  --explain              to see each question with its code and its fixes\n")
			t.printf("  --partial              to apply what is obvious now, and answer the rest with \"fixfloor review\"\n")
		}
	case counts[verdict.Failed] > 0 && counts[verdict.Queued] > 0:
		t.printf("\nStopped at the failure, with nothing edited; --keep-going applies the rest.\n")
	}
}

// manyFindings is the most that each get their own lines, unless asked.
const manyFindings = 20

// AnswerID returns the ID that answers d and the questions that are asked with it.
func AnswerID(d *verdict.Decision) string { return cmp.Or(d.Sweep, d.Question.Group, d.ID) }

// briefQuestions is like [Questions], in two lines for each.
func (t terminal) briefQuestions(decisions []verdict.Decision) (questions []*verdict.Decision) {
	counts := make(map[string]int)
	for i := range decisions {
		if d := &decisions[i]; isOpen(d) {
			counts[AnswerID(d)]++
			if counts[AnswerID(d)] == 1 {
				questions = append(questions, d)
			}
		}
	}
	for _, d := range questions {
		option := d.Options[slices.IndexFunc(d.Options, func(o verdict.Option) bool { return o.Answer == d.Question.Recommend })]
		t.printf("%s  %s  %s of %s; recommend %s: %s\n", t.paint(cyan, AnswerID(d)), t.paint(severityStyles[d.Severity], string(d.Severity)),
			display.Count(counts[AnswerID(d)], "finding"), display.Line(d.Rule), option.Answer, display.Line(option.Text))
		t.printf("          %s\n", t.paint(faint, display.Line(cmp.Or(display.Place(d.File, d.Line), "(no file)")+": "+d.Message+" ("+ambiguities(d)[0]+")")))
	}
	if len(questions) > 0 {
		t.printf("\n")
	}
	return questions
}

func isOpen(d *verdict.Decision) bool {
	return d.Question != nil && d.Status == verdict.Awaiting && d.Answer == ""
}

// Questions writes the open questions among decisions. A sweep or a group is one
// question for all its fixes, so only the first is shown in full, and returned.
func Questions(w io.Writer, decisions []verdict.Decision, color bool) (questions []*verdict.Decision) {
	t, alike := terminal{w, color}, make(map[string][]*verdict.Decision)
	for i := range decisions {
		if d := &decisions[i]; isOpen(d) {
			if alike[AnswerID(d)] == nil {
				questions = append(questions, d)
			}
			alike[AnswerID(d)] = append(alike[AnswerID(d)], d)
		}
	}
	for _, d := range questions {
		t.question(d)
		for _, like := range alike[AnswerID(d)][1:] {
			t.field("likewise", like.ID+"  "+display.Line(display.Place(like.File, like.Line)+"  "+like.Message))
		}
		if d.Sweep == "" && d.Question.Group != "" {
			t.field("all of them", d.Question.Group)
		}
		t.printf("\n")
	}
	return questions
}

var severityStyles = map[verdict.Severity]style{verdict.Critical: red, verdict.Major: yellow}

func (t terminal) question(d *verdict.Decision) {
	t.printf("%s  %s %s  %s  %s\n", t.paint(cyan, d.ID), d.Class, t.paint(severityStyles[d.Severity], string(d.Severity)),
		display.Line(cmp.Or(display.Place(d.File, d.Line), "(no file)")), display.Line(d.Rule))
	t.field("evidence", d.Message, d.Question.Code, "from "+sources(d))
	t.field("", d.Evidence...)
	t.field("matters", d.Question.Matters)
	t.field("ambiguous", ambiguities(d)...)
	for _, option := range d.Options {
		t.field("option "+option.Answer, option.Text)
		files := strings.Count("\n"+option.Diff, "\n+++ ")
		for line := range diffLines(display.Escape(option.Diff)) {
			if line.Kind != headerLine || files > 1 || !strings.Contains(option.Diff, "+++ b/"+d.File+"\n") {
				t.printf("%*s%s\n", labelWidth+4, "", t.paint(diffStyles[line.Kind], line.Text))
			}
		}
	}
	t.field("recommend", d.Question.Recommend+": "+d.Question.Because)
}

// ambiguities returns the reasons for which d is a question.
func ambiguities(d *verdict.Decision) (reasons []string) {
	for _, reason := range d.Question.Ambiguous {
		reasons = append(reasons, plainReason(d, reason))
	}
	return reasons
}

const labelWidth = len("option skip  ")

// field prints texts in a column, with label before the first line.
func (t terminal) field(label string, texts ...string) {
	for _, text := range texts {
		for line := range strings.Lines(display.Escape(text)) {
			t.printf("  %s%s%s\n", t.paint(faint, label), pad(label, labelWidth), strings.TrimRight(line, "\r\n"))
			label = ""
		}
	}
}

func (t terminal) outcome(d *verdict.Decision, o Options) {
	status := statusText(d.Status)
	if d.Status == verdict.Awaiting {
		status = "yours"
	}
	t.printf("%s%s  %s  %-9s  %s  %s  %s\n", t.paint(statusStyles[d.Status], status), pad(status, len("applied")),
		t.paint(cyan, d.ID), d.Class, display.Line(cmp.Or(display.Place(d.File, d.Line), "(no file)")), display.Line(derivation(d)), display.Line(cmp.Or(plainReason(d, d.Why), d.Message)))
	notes := []string{"from " + sources(d)}
	if d.Status != verdict.Skipped && d.Diff != "" {
		notes = append(append(notes, "blast "+d.Blast.String()), d.Evidence...)
	}
	if d.Policy != "" {
		notes = append(notes, d.Policy)
	}
	if d.Status != verdict.Skipped || o.Explain {
		t.printf("         %s\n", t.paint(faint, display.Line(strings.Join(notes, "; "))))
	}
	if o.Diff {
		t.diff(d.Diff)
	}
}

func sources(d *verdict.Decision) string {
	var names []string
	for _, s := range d.Source {
		if name := s.Tool + " in " + strings.TrimSpace(s.Input+" "+s.Ref); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// capabilities says what was done beyond editing, and what was left unused.
func (t terminal) capabilities(capabilities []verdict.Capability) {
	var unused []string
	for _, c := range capabilities {
		if c.Used {
			for _, note := range c.Notes {
				t.printf("%s: %s\n", c.Name, display.Line(note))
			}
		} else if !c.Granted {
			unused = append(unused, c.Name+" (off)")
		} else if len(c.Notes) > 0 {
			unused = append(unused, c.Name+" ("+display.Line(strings.Join(c.Notes, "; "))+")")
		} else {
			unused = append(unused, c.Name)
		}
	}
	if len(unused) > 0 {
		t.printf("capabilities unused: %s\n", strings.Join(unused, ", "))
	}
}

var outcomeStyles = map[verdict.Outcome]style{
	verdict.Passing: green, verdict.Repaired: green, verdict.Proposed: yellow, verdict.Routed: red, verdict.Unrepaired: red,
}

// repair follows the table of decisions with how the repair went.
func (t terminal) repair(r *verdict.Report) {
	if r.Repair == nil {
		return
	}
	t.printf("\n")
	for i, a := range r.Repair.Attempts {
		t.printf("attempt %d, %s: %s: %s\n", i+1, a.By, t.paint(outcomeStyles[a.Outcome], string(a.Outcome)), display.Line(a.Why))
	}
	for _, line := range marked(contextLine, "|", r.Repair.Output) {
		t.printf("      %s\n", t.paint(faint, line.Text))
	}
	t.printf("%s: %s\n", t.paint(outcomeStyles[r.Repair.Outcome], string(r.Repair.Outcome)), display.Line(r.Repair.Why))
}
