package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// Given is what the command line said, for the commands that a report suggests
// to say again.
type Given struct {
	Dir      string   // the value of -C
	Flags    []string // those that choose the rules, the floor and the build
	Run      []string // the further flags that fix takes and show does not
	Patterns []string
	DryRun   bool
}

// command returns a command line that can be pasted into a shell.
func (g Given) command(words ...[]string) string {
	line := []string{"fixfloor"}
	if g.Dir != "" {
		line = append(line, "-C", quoted(g.Dir))
	}
	for _, word := range slices.Concat(words...) {
		line = append(line, quoted(word))
	}
	return display.Line(strings.Join(line, " "))
}

// fix returns the command that fixes what was just looked at, with more flags.
func (g Given) fix(more ...string) string {
	return g.command([]string{"fix"}, g.Flags, g.Run, more, g.Patterns)
}

var plainWord = regexp.MustCompile(`^[\w@+=:,./-]+$`)

func quoted(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// A step is something to type, and what it does.
type step struct{ command, purpose string }

// closing returns the lines that end a text report.
func closing(r *verdict.Report, o Options) (lines []string) {
	if r.Wide && r.Upgrade == nil {
		lines = append(lines, "--wide: each rule's fixes were judged one by one, not as a sweep")
	}
	if r.Upgrade != nil && len(r.Upgrade.Vet) > 0 {
		lines = append(lines, "go test fails under the new go line, on "+display.Count(len(r.Upgrade.Vet), "finding")+" of vet: see above")
	}
	if n := len(r.Problems); n > 0 {
		lines = append(lines, fmt.Sprintf("incomplete: %s kept some code from being analysed", display.Count(n, "problem")))
	}
	if !r.Omitted.IsZero() {
		lines = append(lines, "not analysed: "+display.Line(omission(r.Omitted)))
	}
	var steps []step
	switch o.Command {
	case "review":
		lines = append(lines, "fixfloor show ID prints one; accept ID or reject ID answers it")
	case "check":
		steps = afterCheck(r, o)
	case "fix":
		steps = afterFix(r, o)
	case "upgrade":
		steps = afterUpgrade(r, o)
	}
	if len(steps) > 0 {
		lines = append(lines, "", "next:")
	}
	width := len("fixfloor show ID    ")
	for _, s := range steps {
		// A command with many flags must not push every purpose off the screen.
		if n := utf8.RuneCountInString(s.command); n <= 60 {
			width = max(width, n)
		}
	}
	for _, s := range steps {
		lines = append(lines, fmt.Sprintf("  %-*s  %s", width, s.command, s.purpose))
	}
	return lines
}

func afterCheck(r *verdict.Report, o Options) (steps []step) {
	switch s := r.Summary(); {
	case s.Applied > 0:
		steps = append(steps, step{o.Given.fix(), "apply " + display.Count(s.Applied, "fix")})
	case s.Proposed > 0:
		steps = append(steps, step{o.Given.fix(), "save " + display.Count(s.Proposed, "proposal") + " for review"})
	}
	steps = append(steps, releasing(r, o)...)
	if r.OldGo != "" {
		steps = append(steps, step{o.Given.command([]string{"upgrade", r.NewGo, "--dry-run"}, o.Given.Flags), "the go line is " + r.OldGo + "; see what a newer one changes and allows"})
	}
	// These proposals are not saved, so show needs the flags to find them again.
	return append(steps, looking(r, o, o.Given.Flags)...)
}

func afterUpgrade(r *verdict.Report, o Options) (steps []step) {
	g := &o.Given
	g.Patterns = g.Patterns[1:] // after the version
	if !g.DryRun {
		if !slices.Contains(g.Flags, "--wide") {
			g.Flags = append([]string{"--wide"}, g.Flags...)
		}
		if len(r.Upgrade.Vet) > 0 && slices.ContainsFunc(r.Decisions, isFormatProposal) {
			steps = append(steps, step{g.command([]string{"accept", "--rule", "printf"}), "mend those of vet's findings that have a fix"})
		}
		return append(steps, afterFix(r, o)...)
	}
	// Until the go line has risen, no other command can find these fixes.
	again := func(more ...string) string {
		return g.command([]string{"upgrade", r.Upgrade.To}, g.Flags, g.Run, more, g.Patterns)
	}
	if s := r.Summary(); s.Applied+s.Proposed > 0 {
		steps = append(steps, step{again(), "do all this"})
	}
	if n := r.Releases.Tests; n > 0 {
		steps = append(steps, step{again("--tests"), "also apply " + display.Count(n, "rule fix") + " in tests"})
	}
	if len(steps) > 0 && !o.Diff {
		steps = append(steps, step{"--diff", "show the edits"})
	}
	return steps
}

func isFormatProposal(d verdict.Decision) bool {
	return d.Rule == "printf" && d.Status == verdict.Awaiting
}

func afterFix(r *verdict.Report, o Options) (steps []step) {
	s := r.Summary()
	if s.Applied > 0 {
		steps = append(steps, step{o.Given.command([]string{"undo"}), "take this run back"})
	}
	steps = append(steps, releasing(r, o)...)
	if s.Proposed > 0 {
		steps = append(steps, step{o.Given.command([]string{"review"}), "answer the proposals"})
	}
	return append(steps, looking(r, o, nil)...)
}

// releasing returns the commands that would spare a person some proposals.
func releasing(r *verdict.Report, o Options) (steps []step) {
	n := r.Releases
	if n.Wide > 0 {
		steps = append(steps, step{o.Given.fix("--wide"), "also apply " + display.Count(n.Wide, "fix") + " held only for spreading over many files"})
	}
	flags, purpose := []string{"--tests"}, "also apply "+display.Count(n.Tests, "rule fix")+" in tests"
	if n.TestsNeedWide {
		flags = []string{"--wide", "--tests"}
		if n.Wide > 0 {
			purpose = "those, and " + display.Count(n.Tests, "rule fix") + " in tests"
		}
	}
	if n.Tests > 0 {
		steps = append(steps, step{o.Given.fix(flags...), purpose})
	}
	return steps
}

// looking returns the ways to learn more of the proposals.
func looking(r *verdict.Report, o Options, flags []string) (steps []step) {
	if r.Summary().Proposed == 0 {
		return nil
	}
	steps = append(steps, step{o.Given.command([]string{"show", "ID"}, flags), "see one; accept ID or reject ID answers it"})
	if !o.Explain {
		steps = append(steps, step{"--explain", "list each site with its ID"})
	}
	return steps
}
