package hosted

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A Finding is a decision, in the terms that hosts have.
type Finding struct {
	File       string
	Start, End int // offsets
	Rule       string
	Message    string
	Act        floor.Act
	Verdict    string // "apply: rule any, blast 0.03"
	// Offers are the finding's fixes, for a person to choose from.
	Offers []Offer
	// EditSet is what may be applied unattended. It is nil for a proposal.
	EditSet *EditSet
}

// An Offer is one fix alone. It has no edits if it only exists once another
// has been applied.
type Offer struct {
	Title  string
	Tagged string // "[rule:any] Replace interface{} by any"
	Edits  []edit.Edit
	Deep   bool // importers can see it
}

// An EditSet is the edits of one or more fixes, which may be applied with or
// without those of any other edit set.
type EditSet struct {
	ID    int // the same for all findings that share it
	Edits []edit.Edit
}

// Text returns the message with the verdict at its end.
func (f *Finding) Text() string { return display.Line(f.Message + " (" + f.Verdict + ")") }

// Withhold takes away a fix that is above the floor but that the host cannot be
// trusted with, and says so.
func (f *Finding) Withhold(why string) {
	f.EditSet, f.Verdict = nil, f.Verdict+"; left to fixfloor fix, as "+why
}

// shown reports whether people should hear of d. Of the skipped findings, that
// is only those that nobody asked to skip.
func shown(d *verdict.Decision) bool {
	return d.Status != verdict.Skipped || strings.HasPrefix(d.Why, noFix)
}

const noFix = "no fix is offered"

func newFinding(d *verdict.Decision, data []byte) Finding {
	f := Finding{File: d.File, Rule: d.Rule, Message: d.Message, Act: d.Act, Verdict: Verdict(d)}
	f.Start = offset(data, d.Line, d.Column)
	f.End = max(f.Start, offset(data, d.EndLine, d.EndColumn))
	if d.Act == floor.Skip {
		return f
	}
	offer := func(title string, edits []edit.Edit) {
		tagged := floor.Tag(analysis.SuggestedFix{Message: title}, floor.Derivation{Kind: d.Derivation.Kind, ID: d.Derivation.ID})
		f.Offers = append(f.Offers, Offer{title, tagged.Message, edits, deep(d) || len(d.Alternatives) > 0})
	}
	offer(d.Fix, d.Edits)
	for _, other := range d.Alternatives {
		offer(other.Fix, other.Edits)
	}
	return f
}

func deep(d *verdict.Decision) bool { return d.Effect == verdict.Value || d.Effect == verdict.Shape }

// Verdict returns d in a phrase.
func Verdict(d *verdict.Decision) string {
	switch {
	case d.Status == verdict.Failed:
		return fmt.Sprintf("failed: %s %s, %s", d.Derivation.Kind, d.Derivation.ID, d.Why)
	case d.Act == floor.Skip:
		return fmt.Sprintf("skip: %s, %s", d.Rule, noFix)
	case d.Act == floor.Apply:
		return fmt.Sprintf("apply: %s %s, blast %s", d.Derivation.Kind, d.Derivation.ID, d.Blast.Blast)
	}
	return fmt.Sprintf("propose: %s %s, %s", d.Derivation.Kind, d.Derivation.ID, d.Why)
}

// offset returns the offset of a line and column, or of the end of that line: a
// finding that a later round made is only placed roughly.
func offset(data []byte, line, column int) (at int) {
	for text := range bytes.Lines(data) {
		line--
		if line <= 0 {
			return at + min(max(column-1, 0), len(bytes.TrimRight(text, "\r\n")))
		}
		at += len(text)
	}
	return at
}
