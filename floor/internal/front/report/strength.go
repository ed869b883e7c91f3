package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// WriteStrength writes which faults the tests would miss.
func WriteStrength(w io.Writer, s *verdict.Strength, o Options) error {
	out := bufio.NewWriter(w) // keeps the first write error for Flush
	var err error
	switch o.Format {
	case "json":
		whole := *s
		whole.Mutants, whole.Tests = append([]verdict.Mutant{}, s.Mutants...), append([]verdict.TestStrength{}, s.Tests...)
		err = display.JSON(out, struct {
			Version int `json:"version"`
			verdict.Strength
			Summary verdict.Tally `json:"summary"`
		}{jsonVersion, whole, verdict.Count(s.Mutants)})
	case "sarif":
		err = writeSARIF(out, mutantNotes(s, o), s.Problems, o)
	case "rdjson":
		err = writeRDJSON(out, mutantNotes(s, o), o)
	case "github":
		writeGitHub(out, mutantNotes(s, o), s.Problems, o)
		fmt.Fprintln(out, strengthSummary(s))
	case "markdown":
		markdownStrength(out, s, o)
	case "html":
		err = htmlStrength(out, s, o)
	default:
		textStrength(terminal{out, o.Color}, s, o)
	}
	return cmp.Or(err, out.Flush())
}

func strengthSummary(s *verdict.Strength) string {
	t := verdict.Count(s.Mutants)
	text := "no mutants"
	if viable := len(s.Mutants) - t.NotViable; viable > 0 {
		text = fmt.Sprintf("caught %g%% of %s: killed %d, timeout %d, survived %d, not covered %d",
			t.Score, display.Count(viable, "mutant"), t.Killed, t.Timeout, t.Survived, t.NotCovered)
	}
	if t.NotViable > 0 {
		text += fmt.Sprintf("; not viable %d", t.NotViable)
	}
	if s.Shard.Count > 0 {
		text = fmt.Sprintf("shard %d/%d: %s", s.Shard.Index, s.Shard.Count, text)
	}
	return text
}

// A weakSpot is a function with mutants that the tests miss.
type weakSpot struct {
	verdict.Tally
	Name, File string
	Line       int
	Survivors  []verdict.Mutant
	Uncovered  []verdict.Mutant
	broken     bool // its package's tests could not be run
}

func weakSpots(s *verdict.Strength) (spots []weakSpot) {
	for rest := s.Mutants; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Decl == rest[0].Decl && rest[n].File == rest[0].File {
			n++
		}
		spot := weakSpot{Tally: verdict.Count(rest[:n]), Name: decl.Short(rest[0].Decl), File: rest[0].File}
		spot.broken = slices.ContainsFunc(s.Problems, func(p verdict.Problem) bool { return strings.HasPrefix(rest[0].Decl, p.Package+".") })
		for _, m := range rest[:n] {
			if m.Status.Missed() {
				spot.Line = cmp.Or(spot.Line, m.Line)
			}
			switch m.Status {
			case verdict.Survived:
				spot.Survivors = append(spot.Survivors, m)
			case verdict.NotCovered:
				spot.Uncovered = append(spot.Uncovered, m)
			}
		}
		rest = rest[n:]
		if spot.Line > 0 {
			spots = append(spots, spot)
		}
	}
	return spots
}

// counts says what the tests miss of the function.
func (w weakSpot) counts() string {
	switch ran := w.Killed+w.Timeout+w.Survived > 0; {
	case !ran && w.broken:
		return "its package's tests could not be run"
	case !ran:
		return "no test runs it"
	}
	text := fmt.Sprintf("caught %d of %d", w.Killed+w.Timeout, w.Killed+w.Timeout+w.Survived+w.NotCovered)
	var lines []string
	for _, m := range w.Uncovered {
		lines = append(lines, fmt.Sprint(m.Line))
	}
	lines = slices.Compact(lines)
	if len(lines) == 1 {
		text += "; no test runs all of line " + lines[0]
	} else if len(lines) > 1 {
		text += "; no test runs all of lines " + strings.Join(lines, ", ")
	}
	return text
}

// diff returns the survivors as hunks, and with all the other missed mutants too.
func (w weakSpot) diff(files func(string) []byte, all bool) (lines []diffLine) {
	mutants := w.Survivors
	if all {
		mutants = slices.Concat(w.Survivors, w.Uncovered)
		slices.SortStableFunc(mutants, func(a, b verdict.Mutant) int { return a.Compare(&b) })
	}
	for _, m := range mutants {
		header := fmt.Sprintf("@@ %s:%d:%d %s, %s @@", m.File, m.Line, m.Column, m.Operator, m.Status)
		lines = append(append(lines, diffLine{hunkLine, display.Line(header)}), excerpt(mutatedLines(files(m.File), m))...)
	}
	return lines
}

// mutatedLines returns the lines of src that m changes, before and after and without
// their indent. If src is not what m was found in, they are only its own texts.
func mutatedLines(src []byte, m verdict.Mutant) (before, after string) {
	lines := strings.SplitAfterN(string(src), "\n", max(m.Line, 1))
	rest := lines[len(lines)-1]
	if len(lines) != m.Line || m.Column < 1 || m.Column > len(rest) || !strings.HasPrefix(rest[m.Column-1:], m.Before) {
		return m.Before, m.After
	}
	head := rest[:m.Column-1]
	tail, _, _ := strings.Cut(rest[len(head)+len(m.Before):], "\n")
	indent := head[:len(head)-len(strings.TrimLeft(head, " \t"))]
	dedent := func(text string) string {
		return strings.TrimSpace(strings.ReplaceAll(head+text+tail, "\n"+indent, "\n"))
	}
	return dedent(m.Before), dedent(m.After)
}

// testsThat returns a line for each test with that status.
func testsThat(s *verdict.Strength, status verdict.TestStatus) (lines []string) {
	for _, t := range s.Tests {
		if t.Status == status {
			lines = append(lines, display.Line(strings.TrimSpace(t.Name+" "+t.Why)))
		}
	}
	return lines
}

// A testList is some tests under a heading.
type testList struct {
	Heading string
	Lines   []string
}

func testLists(s *verdict.Strength) []testList {
	lists := []testList{{"Tests set aside", testsThat(s, verdict.SetAside)}}
	if s.Shard.Count <= 1 { // another shard may have what a test kills
		lists = append(lists, testList{"Tests that kill nothing", testsThat(s, verdict.KillsNothing)})
	}
	return slices.DeleteFunc(lists, func(l testList) bool { return len(l.Lines) == 0 })
}

func textStrength(t terminal, s *verdict.Strength, o Options) {
	files := o.files()
	for _, spot := range weakSpots(s) {
		t.printf("%s %s: %s\n", display.Line(display.Place(spot.File, spot.Line)), t.paint(bold, display.Line(spot.Name)), spot.counts())
		lines := spot.diff(files, o.Explain)
		for _, line := range lines {
			t.printf("  %s\n", t.paint(diffStyles[line.Kind], line.Text))
		}
		if len(lines) > 0 {
			t.printf("\n")
		}
	}
	for _, list := range testLists(s) {
		t.printf("%s:\n  %s\n\n", t.paint(bold, list.Heading), strings.Join(list.Lines, "\n  "))
	}
	t.printf("%s\n", strengthSummary(s))
}

func markdownStrength(w io.Writer, s *verdict.Strength, o Options) {
	var b strings.Builder
	fmt.Fprintf(&b, "### fixfloor strength: %s\n\n", strengthSummary(s))
	var sections []string
	for _, p := range s.Problems {
		sections = append(sections, "**Not measured:** "+prose(p.Message)+"\n\n")
	}
	for _, list := range testLists(s) {
		section := "**" + list.Heading + "**\n\n"
		for _, line := range list.Lines {
			section += "- " + code(line) + "\n"
		}
		sections = append(sections, section+"\n")
	}
	files := o.files()
	for _, spot := range weakSpots(s) {
		section := fmt.Sprintf("%s at %s: %s\n\n", code(spot.Name), code(display.Place(spot.File, spot.Line)), spot.counts())
		if diff := joinLines(spot.diff(files, o.Explain)); diff != "" {
			section += fenced(diff) + "\n"
		}
		sections = append(sections, section)
	}
	addSections(&b, sections, o)
	fmt.Fprint(w, b.String())
}

func joinLines(lines []diffLine) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(line.Text + "\n")
	}
	return b.String()
}

// mutantNotes returns a note for each survivor, and one for what no test runs of
// each function.
func mutantNotes(s *verdict.Strength, o Options) (notes []note) {
	files := o.files()
	add := func(m verdict.Mutant, rule, text string, status verdict.Status) {
		notes = append(notes, note{
			decision: &verdict.Decision{Finding: verdict.Finding{ID: m.ID}, Status: status},
			rule:     rule, file: m.File, start: position{m.Line, m.Column}, text: text, id: m.ID,
		})
	}
	for _, spot := range weakSpots(s) {
		for _, m := range spot.Survivors {
			diff := joinLines(excerpt(mutatedLines(files(m.File), m)))
			add(m, "mutant/"+m.Operator, display.Line(spot.Name)+": the tests pass with this fault\n"+strings.TrimSuffix(diff, "\n"), verdict.Awaiting)
		}
		if len(spot.Uncovered) > 0 {
			add(spot.Uncovered[0], "mutant/not-covered", display.Line(spot.Name)+": "+spot.counts(), verdict.Queued)
		}
	}
	return notes
}
