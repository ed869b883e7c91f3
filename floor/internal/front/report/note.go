package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A note is a remark pinned to one place, as code-review tools want them.
type note struct {
	decision   *verdict.Decision
	rule       string
	file       string
	start, end position // zero where unknown
	text       string
	id         string         // unique within the report
	signal     verdict.Signal // if it is about one
}

// A position counts lines, and bytes within the line, from 1.
type position struct {
	Line   int `json:"line"`
	Column int `json:"column,omitempty"`
}

// notesOf returns one note for each decision, or for a whole diff one for each
// of its edits to a check.
func notesOf(r *verdict.Report, o Options) []note {
	var notes []note
	for i := range r.Decisions {
		d := &r.Decisions[i]
		if !judgesDiffs(o.Command) || len(d.Signals) == 0 {
			notes = append(notes, note{
				d, d.Rule, d.File, position{d.Line, d.Column}, position{d.EndLine, d.EndColumn},
				strings.TrimSpace(display.Line(d.Message) + " " + outcome(d, d.Why)), d.ID, verdict.Signal{},
			})
			continue
		}
		for j, s := range d.Signals {
			text := display.Line(cmp.Or(s.Why, s.Kind)) + " " + outcome(d, d.Why)
			for _, f := range []fact{{"before", s.Before}, {"after", s.After}, {"tests", strings.Join(s.Tests, ", ")}} {
				if f.Value != "" {
					text += "\n" + f.Label + ": " + display.Line(f.Value)
				}
			}
			notes = append(notes, note{d, s.Kind, s.File, position{Line: s.Line}, position{}, text, fmt.Sprintf("%s/%d", d.ID, j), s})
		}
	}
	return notes
}

// judgesDiffs reports whether command's decisions are on diffs that someone
// else has made, not on fixes of its own.
func judgesDiffs(command string) bool {
	return command == "gate" || command == "audit" || command == "hook"
}

// open reports whether n is about something that is still to be dealt with.
func (n *note) open(o Options) bool {
	s := n.decision.Status
	return s == verdict.Awaiting && !n.signal.Approved || s == verdict.Failed || s == verdict.Queued && !judgesDiffs(o.Command) && o.Command != "blast"
}

// isOnlyTold reports whether n is about an edit to a check that nobody has approved, and that stops nobody.
func (n *note) isOnlyTold() bool {
	return n.signal.Kind != "" && !n.signal.Approved && n.decision.Status == verdict.Applied
}

// byUrgency sorts open notes, for a host that shows only the first so many.
func byUrgency(notes []note) []note {
	order := []verdict.Status{verdict.Awaiting, verdict.Failed, verdict.Queued, verdict.Applied}
	slices.SortStableFunc(notes, func(a, b note) int {
		return cmp.Or(slices.Index(order, a.decision.Status)-slices.Index(order, b.decision.Status), rank(a.signal)-rank(b.signal))
	})
	return notes
}

// outcome returns the verdict in the form that other hosts give it.
func outcome(d *verdict.Decision, why string) string {
	var parts []string
	if d.Derivation.Kind != "" {
		parts = append(parts, fmt.Sprintf("%s %s", d.Derivation.Kind, cmp.Or(d.Derivation.ID, d.Rule)))
	}
	parts = append(parts, cmp.Or(why, "blast "+d.Blast.String()))
	if d.Status == verdict.Awaiting {
		parts = append(parts, "ID "+d.ID)
	}
	return display.Line(fmt.Sprintf("(%s: %s)", act(d), strings.Join(parts, ", ")))
}

// act is the word for what became of d. A fix that failed was not applied,
// whatever was decided for it.
func act(d *verdict.Decision) string {
	if d.Status == verdict.Failed {
		return "failed"
	}
	return string(d.Act)
}

// files returns a function that gives a file's content, or nil if it cannot be
// had. It reads each once, for the formats that place edits by line.
func (o Options) files() func(name string) []byte {
	known := make(map[string][]byte)
	return func(name string) []byte {
		if _, ok := known[name]; !ok && o.Read != nil {
			known[name], _ = o.Read(name) // without it, edits are left out
		}
		return known[name]
	}
}

func positionAt(src []byte, offset int) position {
	return position{edit.LineAt(src, offset), offset - bytes.LastIndexByte(src[:offset], '\n')}
}

// utf16Column returns p's column in UTF-16 code units, as editors and SARIF
// count, or 0 if p is not in src.
func utf16Column(src []byte, p position) int {
	if p.Line < 1 || p.Column < 1 || src == nil {
		return 0
	}
	for range p.Line - 1 {
		var ok bool
		if _, src, ok = bytes.Cut(src, []byte("\n")); !ok {
			return 0
		}
	}
	if line, _, _ := bytes.Cut(src, []byte("\n")); p.Column-1 > len(line) {
		return 0
	}
	before := bytes.TrimPrefix(src[:p.Column-1], []byte("\ufeff"))
	return len(utf16.Encode(bytes.Runes(before))) + 1
}
