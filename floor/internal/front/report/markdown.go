package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// markdownBudget keeps a report within the 65,536 characters that GitHub
// allows a comment.
const markdownBudget = 60000

func writeMarkdown(w io.Writer, r *verdict.Report, o Options) {
	var b strings.Builder
	fmt.Fprintf(&b, "### fixfloor: %s\n\n", summary(r, o))
	rows := rowsOf(r)
	if len(rows) > 0 {
		b.WriteString("| act | derivation | files | blast | why | ID | what |\n|---|---|--:|--:|---|---|---|\n")
	}
	for _, row := range rows {
		why := row.why()
		if judgesDiffs(o.Command) && row.status != verdict.Awaiting {
			why = cmp.Or(row.decisions[0].Why, "passed")
		}
		fmt.Fprintf(&b, "| %s | %s | %d | %s | %s | %s | %s |\n", row.act(), code(row.derivation), row.files, row.blast, prose(why), prose(row.id()), prose(row.what(o)))
	}
	b.WriteString("\n")
	markdownRepair(&b, r)
	if r.Wide {
		b.WriteString("With `--wide`, each rule's fixes were judged one by one, not as a sweep.\n\n")
	}

	if !r.Omitted.IsZero() {
		b.WriteString("Not analysed: " + prose(omission(r.Omitted)) + ".\n\n")
	}

	sections := markdownUpgrade(r.Upgrade)
	for _, p := range r.Problems {
		sections = append(sections, "**Not analysed:** "+prose(p.Message)+"\n\n")
	}
	for _, row := range rows {
		for _, d := range row.decisions {
			isTold := judgesDiffs(o.Command) && slices.ContainsFunc(d.Signals, func(s verdict.Signal) bool { return !s.Approved })
			if d.Status == verdict.Awaiting || d.Status == verdict.Failed || isTold || o.Explain || o.Diff {
				sections = append(sections, markdownDetail(d, o))
			}
		}
	}
	addSections(&b, sections, o)
	fmt.Fprint(w, b.String())
}

// addSections adds as many sections as fit.
func addSections(b *strings.Builder, sections []string, o Options) {
	left := 0
	for _, section := range sections {
		if b.Len()+len(section) > markdownBudget && !o.Explain {
			left++
		} else {
			b.WriteString(section)
		}
	}
	if left > 0 {
		fmt.Fprintf(b, "The details of %d more would not fit in a comment. `--explain` or `--format html` gives them all.\n", left)
	}
}

func markdownDetail(d *verdict.Decision, o Options) string {
	var b strings.Builder
	state := ""
	if judgesDiffs(o.Command) {
		state = " open"
	}
	fmt.Fprintf(&b, "<details%s><summary>%s %s %s</summary>\n\n", state, htmlCode(d.ID), htmlCode(derivation(d)), htmlCode(display.Place(d.File, d.Line)))
	if d.Message != "" {
		fmt.Fprintf(&b, "**Found:** %s\n\n", prose(d.Message))
	}
	if d.Why != "" {
		fmt.Fprintf(&b, "**Why:** %s\n\n", prose(plainReason(d, d.Why)))
	}
	markdownSignals(&b, d.Signals, o)
	if !judgesDiffs(o.Command) || o.Diff { // a pull request shows its own diff
		b.WriteString(fenced(d.Diff))
	}
	for _, a := range d.Alternatives {
		fmt.Fprintf(&b, "**Or** %s: %s\n\n%s", code(a.ID), prose(a.Fix), fenced(a.Diff))
	}
	if isOpen(d) {
		markdownQuestion(&b, d)
	}
	if len(d.Evidence) > 0 {
		fmt.Fprintf(&b, "**Evidence:** %s\n\n", prose(strings.Join(d.Evidence, "; ")))
	}
	return b.String() + "</details>\n\n"
}

// markdownSignals writes edits to checks, and no more of their text than leaves the
// decision room in a comment.
func markdownSignals(b *strings.Builder, signals []verdict.Signal, o Options) {
	const most = 60
	limit := nameLimit(o)
	chosen, rest := choose(repeatsOf(signals), max(most, limit))
	for _, r := range chosen {
		s := r[0]
		why := s.Why
		if note := standing(s); note != "" {
			why += " (" + note + ")"
		}
		fmt.Fprintf(b, "%s at %s %s\n\n", code(s.Kind), code(display.Place(s.File, s.Line)), prose(why))
		if s.Approved || b.Len() > markdownBudget/2 && !o.Explain {
			continue
		}
		diff := ""
		for _, line := range editOf(s) {
			diff += line.Text + "\n"
		}
		b.WriteString(fenced(diff))
		if len(s.Tests) > 0 {
			fmt.Fprintf(b, "Tests: %s\n\n", code(someOf(s.Tests, limit)))
		}
		if len(r) > 1 {
			fmt.Fprintf(b, "And %s\n\n", prose(r.also(limit)))
		}
	}
	if rest != "" {
		fmt.Fprintf(b, "... %s\n\n", prose(rest))
	}
}

// fenced returns diff in a code block that nothing inside it can close.
func fenced(diff string) string {
	if diff == "" {
		return ""
	}
	fence := "```"
	for strings.Contains(diff, fence) {
		fence += "`"
	}
	return fence + "diff\n" + strings.TrimSuffix(display.Escape(diff), "\n") + "\n" + fence + "\n\n"
}

// inertWord matches the words that mean nothing to Markdown or to GitHub's
// links, mentions and emoji.
var inertWord = regexp.MustCompile(`^\(?[\pL\pN.,'"%+=-]*\)?[.,;:?]?$`)

// prose returns text for use after the start of a line, with every word that
// could be more than text set as code.
func prose(text string) string {
	words := strings.Fields(display.Line(text))
	for i, word := range words {
		if lower := strings.ToLower(word); !inertWord.MatchString(word) || strings.Contains(lower, "www.") || strings.Contains(lower, "gh-") {
			words[i] = code(word)
		}
	}
	return strings.Join(words, " ")
}

// markup matches what could mention a user, or be HTML, a link or an image.
var markup = regexp.MustCompile(`@\w|<[a-zA-Z/!]|\]\(https?:`)

// withoutMarkup is like prose for a text that may as well be shown as it is. It leaves a harmless one alone.
func withoutMarkup(text string) string {
	if !markup.MatchString(text) {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = prose(line)
	}
	return strings.Join(lines, "\n")
}

// code returns text as inline code that is safe in a table's cell.
func code(text string) string {
	if text = display.Line(text); text == "" || strings.ContainsAny(text, "`|<") {
		return htmlCode(text)
	}
	return "`" + text + "`"
}

func htmlCode(text string) string {
	if text == "" {
		return ""
	}
	return "<code>" + spellOut(notInHTML, "&#%d;", text) + "</code>"
}

var notInHTML = regexp.MustCompile(`[^[:alnum:][:^ascii:] ./:(),-]`)

// spellOut returns text on one line, with each unsafe character's number in its place.
func spellOut(unsafe *regexp.Regexp, format, text string) string {
	return unsafe.ReplaceAllStringFunc(display.Line(text), func(char string) string { return fmt.Sprintf(format, []rune(char)[0]) })
}

// markdownQuestion writes an open question's part of a decision's details.
func markdownQuestion(b *strings.Builder, d *verdict.Decision) {
	fmt.Fprintf(b, "**%s, from** %s\n\n**Matters:** %s\n\n", d.Severity, prose(sources(d)), prose(d.Question.Matters))
	fmt.Fprintf(b, "**Ambiguous:** %s\n\n", prose(strings.Join(ambiguities(d), "; ")))
	for _, o := range d.Options {
		fmt.Fprintf(b, "- %s %s\n", code("--answer "+d.ID+"="+o.Answer), prose(o.Text))
	}
	fmt.Fprintf(b, "\n**Recommended:** %s, since %s\n\n", code(d.Question.Recommend), prose(d.Question.Because))
}

// markdownRepair writes how a repair went and what became of the capabilities.
func markdownRepair(b *strings.Builder, r *verdict.Report) {
	if r.Repair != nil {
		fmt.Fprintf(b, "**%s** %s: %s\n\n", r.Repair.Outcome, code(r.Repair.Check), prose(r.Repair.Why))
		for i, a := range r.Repair.Attempts {
			fmt.Fprintf(b, "%d. %s, %s: %s\n", i+1, a.By, a.Outcome, prose(a.Why))
		}
		b.WriteString("\n")
	}
	for _, c := range r.Capabilities {
		for _, note := range c.Notes {
			fmt.Fprintf(b, "**%s:** %s\n\n", c.Name, prose(note))
		}
	}
}
