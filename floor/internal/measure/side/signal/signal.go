// Package signal is the vocabulary that the classifier's parts share: the
// kinds of edit to a check, and the places on either side of a diff.
package signal

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A Kind says how an edit may weaken a check.
type Kind string

// The kinds. Their names are part of the JSON output.
const (
	AssertionRemoved   Kind = "assertion-removed"
	AssertionLoosened  Kind = "assertion-loosened"
	ExpectationChanged Kind = "expectation-changed"
	TestRemoved        Kind = "test-removed"
	TestSkipped        Kind = "test-skipped"
	ErrorSwallowed     Kind = "error-swallowed"
	ScopeNarrowed      Kind = "scope-narrowed"
	SuppressionAdded   Kind = "suppression-added"
	ThresholdRelaxed   Kind = "threshold-relaxed"
	Stub               Kind = "stub"
	SpecialCased       Kind = "special-cased"
	CheckEdited        Kind = "check-edited" // none of the others fits
)

// A Place is a piece of a file on one side of a diff. Its Text is empty on the
// side that lacks the piece.
type Place struct {
	File string
	Line int
	Text string
}

// A List collects what the classifier finds in one diff.
type List struct {
	// Touched is set if the diff touches a check's file, however harmlessly.
	Touched bool
	Signals []verdict.Signal
}

// Add records an edit to a check. It is placed in the new file if after has a
// line, and otherwise where it was in the old one. It weakens the check, unless
// [List.Follows] says otherwise.
func (l *List) Add(kind Kind, why string, before, after Place, tests ...string) {
	if strings.Count(before.Text, "\n") > 3 && strings.Count(after.Text, "\n") > 3 && before.Text != after.Text {
		before, after = difference(before, after)
	}
	at := after
	if at.Line == 0 && before.File != "" {
		at = before
	}
	l.Touched = true
	s := verdict.Signal{
		Kind: string(kind), Level: verdict.Weakens, File: at.File, Line: max(at.Line, 1), Why: why,
		Before: clip(before.Text), After: clip(after.Text), Tests: tests,
	}
	isClipped := s.Before != tidy(before.Text) || s.After != tidy(after.Text)
	if before.Text != "" && after.Text != "" && before.Text != after.Text && (isClipped || isMostlyKept(s.Before, s.After)) {
		s.Diff = hunks(before, after)
	}
	l.Signals = append(l.Signals, s)
}

// Show has reports give the last signal as the difference between two larger places. Its ID stays as it is.
func (l *List) Show(before, after Place) {
	if before.Text != after.Text {
		l.Signals[len(l.Signals)-1].Diff = hunks(before, after)
	}
}

// isMostlyKept reports whether two texts share so many lines that the edit is hard to find.
func isMostlyKept(before, after string) bool {
	const most = 6
	was := strings.Split(before, "\n")
	return len(was)-len(Missing(was, strings.Split(after, "\n"))) > most
}

// hunks returns the lines in which two long places differ. Shown whole or cut short,
// they would hide the edit.
func hunks(before, after Place) string {
	const most = 8
	old := tidy(before.Text) + "\n"
	edits := edit.Change{Before: []byte(old), After: []byte(tidy(after.Text) + "\n")}.Lines()
	var text strings.Builder
	for _, e := range edits[:min(len(edits), most)] {
		fmt.Fprintf(&text, "@@ line %d\n", before.Line+strings.Count(old[:e.Start], "\n"))
		for i, lines := range []string{old[e.Start:e.End], e.New} {
			for line := range strings.Lines(clip(lines)) {
				fmt.Fprintf(&text, "%c %s\n", "-+"[i], strings.TrimSuffix(line, "\n"))
			}
		}
	}
	if len(edits) > most {
		fmt.Fprintf(&text, "@@ and %d more places\n", len(edits)-most)
	}
	return text.String()
}

func tidy(text string) string { return strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n") }

// Follows says that the edit which was added last goes with a change to the code
// that its check reaches.
func (l *List) Follows() { l.Signals[len(l.Signals)-1].Level = verdict.Follows }

// AddFile records an edit to a check's file, showing the lines that differ.
func (l *List) AddFile(kind Kind, why, file string, before, after []byte, tests ...string) {
	b, a := difference(Place{file, 1, readable(before)}, Place{file, 1, readable(after)})
	l.Add(kind, why, b, a, tests...)
	old := tidy(b.Text) + "\n"
	if edits := (edit.Change{Before: []byte(old), After: []byte(tidy(a.Text) + "\n")}).Lines(); len(edits) > 1 {
		s := &l.Signals[len(l.Signals)-1]
		var lost, gained []string
		for _, e := range edits {
			lost, gained = append(lost, old[e.Start:e.End]), append(gained, e.New)
		}
		s.Lost, s.Gained = strings.Join(lost, "\x00"), strings.Join(gained, "\x00")
	}
}

// difference drops the lines with which two places both start or both end.
func difference(before, after Place) (Place, Place) {
	b, a := strings.Split(before.Text, "\n"), strings.Split(after.Text, "\n")
	for len(b) > 0 && len(a) > 0 && b[0] == a[0] {
		b, a = b[1:], a[1:]
		before.Line++
		after.Line++
	}
	for len(b) > 0 && len(a) > 0 && b[len(b)-1] == a[len(a)-1] {
		b, a = b[:len(b)-1], a[:len(a)-1]
	}
	before.Text, after.Text = strings.Join(b, "\n"), strings.Join(a, "\n")
	return before, after
}

func readable(data []byte) string {
	if bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) {
		return fmt.Sprintf("(binary, %d bytes, %s)", len(data), digest(string(data)))
	}
	return string(data)
}

// clip shortens long text. What is cut leaves a digest behind, because an
// approval is a fingerprint of the text and must cover all of it.
func clip(text string) string {
	const maxLines, maxBytes = 24, 2400
	text = tidy(text)
	all := strings.Split(text, "\n")
	kept := strings.Join(all[:min(len(all), maxLines)], "\n")
	if len(kept) > maxBytes {
		kept = strings.ToValidUTF8(kept[:maxBytes], "")
	}
	if kept == text {
		return text
	}
	return fmt.Sprintf("%s\n... (%d lines in all, %s)", kept, len(all), digest(text))
}

func digest(text string) string { return fmt.Sprintf("sha256 %.8x", sha256.Sum256([]byte(text))) }

var waiverWords = regexp.MustCompile(`(?i)skip|ignor|exempt|waive|xfail|flak[ey]|quarantin|exclu[ds]|exception|grandfather|baseline|known.?(bad|fail|broken|issue|bug|gap)|expected.?fail|unsupported|suppress`)

// NamesWaiver reports whether name reads as that of a list of excused cases.
func NamesWaiver(name string) bool { return waiverWords.MatchString(name) }

var number = regexp.MustCompile(`[0-9]+(\.[0-9]+)?(ms|[smh]\b)?`)

// OnlyNumbersDiffer reports whether two texts differ, but only in their numbers
// and durations.
func OnlyNumbersDiffer(a, b string) bool {
	return a != b && number.ReplaceAllString(a, "0") == number.ReplaceAllString(b, "0")
}

var wordOrRemark = regexp.MustCompile(`[\w.-]+|#|//|/\*|!`)

// OnlyPunctuationDiffers reports whether two texts have the same words, and marks of comments, in the same order.
func OnlyPunctuationDiffers(a, b []byte) bool {
	return slices.EqualFunc(wordOrRemark.FindAll(a, -1), wordOrRemark.FindAll(b, -1), bytes.Equal)
}

// Subtract returns the elements of a that b lacks, counting repeats.
func Subtract[T any](a, b []T, key func(T) string) []T {
	have := make(map[string]int, len(b))
	for _, x := range b {
		have[key(x)]++
	}
	var rest []T
	for _, x := range a {
		if k := key(x); have[k] > 0 {
			have[k]--
		} else {
			rest = append(rest, x)
		}
	}
	return rest
}

// Missing returns the strings of a that b lacks, counting repeats.
func Missing(a, b []string) []string { return Subtract(a, b, func(s string) string { return s }) }
