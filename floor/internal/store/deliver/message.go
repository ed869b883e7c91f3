package deliver

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

// Wording is what commit messages draw on besides the decisions.
type Wording struct {
	Summaries map[string]string   // the first line of each analyzer's Doc, by name
	Reasons   map[string]string   // why a person accepted a fix, by ID
	Accounts  map[string][]string // paragraphs that take the place of a rule's list of fixes
}

type messages struct {
	Wording
	decisions map[string]verdict.Decision
}

func newMessages(decisions []verdict.Decision, w Wording) *messages {
	m := &messages{w, make(map[string]verdict.Decision)}
	for _, d := range decisions {
		m.decisions[d.ID] = d
	}
	return m
}

// A message is that of a commit.
type message struct {
	subject              string
	paragraphs, trailers []string
}

func (m message) String() string {
	return strings.Join(slices.Concat([]string{m.subject}, m.paragraphs, []string{strings.Join(m.trailers, "\n")}), "\n\n") + "\n"
}

// The widths that git's tools expect of a subject, and of any line.
const (
	subjectWidth = 50
	lineWidth    = 72
)

// of returns the message of a commit of units.
func (ms *messages) of(units []unit) (m message) {
	byRule := groupBy(slices.Concat(units...), func(fix patch.Fix) string { return fix.Rule })
	var titles, riders []string
	for _, fixes := range byRule {
		if slices.ContainsFunc(units, func(u unit) bool { return u.rule() == fixes[0].Rule }) {
			titles = append(titles, ms.title(fixes))
			m.paragraphs = append(m.paragraphs, ms.account(fixes))
		} else {
			riders = append(riders, bullet(ms.title(fixes)+": "+tally(fixes)))
		}
	}
	m.subject = titles[0]
	if len(titles) > 1 {
		m.subject += ", and " + display.Count(len(titles)-1, "other change")
		for i, title := range titles {
			m.paragraphs[i] = display.Wrap(title+".", 0, lineWidth) + "\n" + m.paragraphs[i]
		}
	}
	if riders != nil {
		m.paragraphs = append(m.paragraphs, "On the same lines:\n"+strings.Join(riders, "\n"))
	}
	var reasons []string
	for _, fix := range slices.Concat(units...) {
		d := ms.decisions[fix.ID]
		m.trailers = append(m.trailers, "Fixfloor-Derivation: "+display.Line(d.Derivation.String()))
		if d.Answer != "" {
			m.trailers = append(m.trailers, "Fixfloor-Answer: "+display.Line(d.ID+"="+d.Answer))
		}
		if reason := ms.Reasons[fix.ID]; reason != "" {
			reasons = append(reasons, display.Wrap("Accepted because: "+display.Line(reason), 2, lineWidth))
		}
	}
	m.paragraphs, m.trailers = append(m.paragraphs, distinct(reasons)...), distinct(m.trailers)
	return m
}

func distinct(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

func bullet(text string) string { return "- " + display.Wrap(text, 2, lineWidth) }

func tally(fixes unit) string {
	return fmt.Sprintf("%s from %s, in %s", display.Count(len(fixes), "fix"), display.Line(fixes[0].Rule), display.Count(len(fixes.files()), "file"))
}

// fewSites is the most fixes of one rule that a message lists. For more, the diff
// is the better list.
const fewSites = 10

// account returns a paragraph on the fixes of one rule.
func (ms *messages) account(fixes unit) string {
	if paragraphs := ms.Accounts[fixes[0].Rule]; paragraphs != nil {
		return strings.Join(paragraphs, "\n\n")
	}
	if len(fixes) > fewSites {
		return tally(fixes) + "."
	}
	decisions := make([]verdict.Decision, len(fixes))
	for i, fix := range fixes {
		decisions[i] = ms.decisions[fix.ID]
	}
	slices.SortStableFunc(decisions, func(a, b verdict.Decision) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	lines := []string{tally(fixes) + ":"}
	for _, d := range decisions {
		lines = append(lines, bullet(fmt.Sprintf("%s: %s (%s)", display.Line(display.Place(d.File, d.Line)), clip(d.Message, 120), display.Line(d.ID))))
	}
	return strings.Join(lines, "\n")
}

// imperative matches a phrase that tells of an edit, not of what is wrong: "Omit
// default slice index", but not "check for useless assignments", nor a bare "Remove".
var imperative = regexp.MustCompile(`(?i)^(add|apply|change|convert|delete|don't use|drop|expand|fix|format|inline|insert|lift|merge|move|omit|` +
	`raise|regenerate|remove|rename|reorder|replace|return|rewrite|separate|set|simplify|sort|swap|update|use|wrap) \S`)

// title says what the fixes of one rule change. Rules and tools word that in
// different places, so it is the first of their phrases that does.
func (ms *messages) title(fixes unit) string {
	var edits, findings []string
	for _, fix := range fixes {
		d := ms.decisions[fix.ID]
		if imperative.MatchString(d.Fix+" it") && !imperative.MatchString(d.Fix) { // "Remove", of "unreachable code"
			d.Fix += " " + d.Message
		}
		edits, findings = append(edits, d.Fix), append(findings, d.Message)
	}
	rule := fixes[0].Rule
	summary := ms.Summaries[path.Base(rule)]       // a linter puts its own name first
	if strings.HasPrefix(summary, "apply fixes") { // which is true of any rule
		summary = ""
	}
	for _, phrase := range []string{summary, shared(edits), shared(findings)} {
		if imperative.MatchString(phrase) {
			return headline(phrase)
		}
	}
	for _, phrases := range [][]string{edits, findings} {
		commonest := slices.MaxFunc(groupBy(phrases, strings.ToLower), func(a, b []string) int { return len(a) - len(b) })[0]
		if imperative.MatchString(commonest) {
			const more = ", and the like"
			return clip(headline(commonest), lineWidth-len(more)) + more
		}
	}
	if finding := shared(findings); finding != "" {
		return headline("Fix " + display.Line(rule) + ": " + finding)
	}
	return headline(fmt.Sprintf("Fix %s of %s", display.Count(len(fixes), "finding"), rule))
}

// shared returns the phrase that all of phrases are, or "".
func shared(phrases []string) string {
	if all := distinct(phrases); len(all) == 1 {
		return all[0]
	}
	return ""
}

// headline returns phrase, which starts with an ASCII letter, as a subject.
func headline(phrase string) string {
	phrase = strings.TrimSuffix(display.Line(phrase), ".")
	if len(phrase) > subjectWidth {
		phrase, _, _ = strings.Cut(phrase, " instead") // the diff shows of what
	}
	return clip(strings.ToUpper(phrase[:1])+phrase[1:], lineWidth)
}

func clip(text string, width int) string {
	runes := []rune(display.Line(text))
	if len(runes) > width {
		runes = append(runes[:width-1], '…')
	}
	return string(runes)
}

// leftovers are the fixes that went in no commit, and why.
type leftovers []leftover

type leftover struct {
	patch.Fix
	why string
}

func (l *leftovers) add(u unit, why error) {
	for _, fix := range u {
		*l = append(*l, leftover{fix, why.Error()})
	}
}

// notes returns a line for each rule and reason, which says that its fixes are in
// the given state.
func (l leftovers) notes(state string) (notes []string) {
	for _, alike := range groupBy(l, func(f leftover) [2]string { return [2]string{f.Rule, f.why} }) {
		f := alike[0]
		which := f.Rule + " " + f.ID + " is"
		if len(alike) > 1 {
			which = fmt.Sprintf("%d fixes of %s are", len(alike), f.Rule)
		}
		notes = append(notes, fmt.Sprintf("%s %s: %s", which, state, f.why))
	}
	return notes
}
