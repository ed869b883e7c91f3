package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// An EntryKind is one of the four things that can be learned.
type EntryKind string

const (
	// Dismiss skips one finding, which a person rejected.
	Dismiss EntryKind = "dismiss"
	// Hold proposes all fixes of a rule.
	Hold EntryKind = "hold"
	// Promote releases a rule's pattern fixes that failed one named
	// precondition, where a test covers them.
	Promote EntryKind = "promote"
	// Widen raises a rule's blast ceiling, to [MaxWiden] at most.
	Widen EntryKind = "widen"
)

// MaxWiden is the highest blast that a learned entry can allow. It is below
// the score of a change whose reach is unknown or off the scale.
const MaxWiden = 0.65

// An Entry is one thing learned from people's answers.
type Entry struct {
	Kind         EntryKind `toml:"kind" json:"kind"`
	Rule         string    `toml:"rule" json:"rule"`
	ID           string    `toml:"id,omitempty" json:"id,omitempty"`                     // dismiss: the finding
	File         string    `toml:"file,omitempty" json:"file,omitempty"`                 // dismiss: where it was
	Precondition string    `toml:"precondition,omitempty" json:"precondition,omitempty"` // promote
	Blast        float64   `toml:"blast,omitempty" json:"blast,omitempty"`               // widen
	// Evidence says in a phrase what the entry was learned from.
	Evidence string `toml:"evidence,omitempty" json:"evidence,omitempty"`
	// Date is the day on which it was learned, in UTC, as 2006-01-02.
	Date string `toml:"date,omitempty" json:"date,omitempty"`
	// By is "agent" for an entry that an outside command suggested.
	By string `toml:"by,omitempty" json:"by,omitempty"`
}

// String names the entry, as in "promote minmax (pure)".
func (e Entry) String() string {
	name := fmt.Sprintf("%s %s", e.Kind, e.Rule)
	switch e.Kind {
	case Dismiss:
		return name + " " + e.ID
	case Promote:
		return fmt.Sprintf("%s (%s)", name, e.Precondition)
	case Widen:
		return fmt.Sprintf("%s to %v", name, e.Blast)
	}
	return name
}

// Compare orders entries by what they are about. Two that compare equal are
// versions of the same entry.
func (e Entry) Compare(f Entry) int {
	return cmp.Or(cmp.Compare(e.Rule, f.Rule), cmp.Compare(e.Kind, f.Kind), cmp.Compare(e.ID, f.ID), cmp.Compare(e.Precondition, f.Precondition))
}

// Validate reports why e is not an entry of the closed set.
func (e Entry) Validate() error {
	switch {
	case !slices.Contains([]EntryKind{Dismiss, Hold, Promote, Widen}, e.Kind):
		return fmt.Errorf("kind %q is not one of dismiss, hold, promote and widen", e.Kind)
	case e.Rule == "":
		return errors.New("the entry names no rule")
	case (e.Kind == Dismiss) != (e.ID != ""):
		return errors.New("a dismiss entry, and no other, must have an id")
	case (e.Kind == Promote) != (e.Precondition != ""):
		return errors.New("a promote entry, and no other, must name a precondition")
	case (e.Kind == Widen) != (e.Blast != 0):
		return errors.New("a widen entry, and no other, must have a blast")
	case !(e.Blast >= 0 && e.Blast <= MaxWiden):
		return fmt.Errorf("blast %v is outside 0 to %v", e.Blast, MaxWiden)
	}
	return nil
}

// ParseLearned reads the content of [LearnedFile].
func ParseLearned(data []byte) ([]Entry, error) {
	_, entries, err := parseLearned(data)
	return Normalize(entries), err
}

// parseLearned returns the entries in the order in which they were written.
func parseLearned(data []byte) (table, []Entry, error) {
	top, err := parse(LearnedFile, data)
	if err != nil {
		return top, nil, err
	}
	top.checkVersion()
	top.allow("version", "entries")
	var entries []Entry
	for _, t := range top.tables("entries") {
		t.allow("kind", "rule", "id", "file", "precondition", "blast", "evidence", "date", "by")
		e := Entry{
			Kind: EntryKind(t.oneOf("kind", string(Dismiss), string(Hold), string(Promote), string(Widen))),
			Rule: t.text("rule"), ID: t.text("id"), File: t.text("file"), Precondition: t.text("precondition"),
			Blast: or(t.number("blast", MaxWiden), 0), Evidence: t.text("evidence"), Date: t.text("date"), By: t.text("by"),
		}
		if err := e.Validate(); err != nil {
			t.fail("kind", "%v", err)
		}
		entries = append(entries, e)
	}
	if top.doc.err != nil {
		return top, nil, top.doc.err
	}
	return top, entries, nil
}

// Normalize returns entries sorted, with one version of each. A merge can leave
// two; of two ceilings the lower is kept, and otherwise the first.
func Normalize(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(a.Compare(b), cmp.Compare(a.Blast, b.Blast)) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Compare(b) == 0 })
}

// FormatLearned returns the content of a [LearnedFile] that holds entries, and the
// comments of old, its content so far. It is nil if there is nothing to keep. Each
// entry is one whole line, so that any union of two such files' lines is valid.
func FormatLearned(old []byte, entries []Entry) ([]byte, error) {
	top, oldEntries, err := parseLearned(old)
	if err != nil {
		return nil, err
	}
	c := commentsOf(top, oldEntries)
	if len(entries) == 0 && !c.byPeople() {
		return nil, nil
	}
	if c.head == nil {
		c.head = header
	}
	var list []string
	for _, e := range Normalize(entries) {
		line, err := e.inline()
		if err != nil {
			return nil, fmt.Errorf("%v: %w", e, err)
		}
		above, beside := c.takeUpTo(&e)
		list = append(append(list, above...), strings.TrimSpace(line+", "+beside))
	}
	rest, _ := c.takeUpTo(nil)

	out := fmt.Appendf(nil, "%s\nversion = %d\nentries = [\n", strings.Join(c.head, "\n"), version)
	for _, line := range slices.Concat(list, rest, c.tail) {
		out = fmt.Appendf(out, "  %s\n", line)
	}
	return append(out, "]\n"...), nil
}

// inline returns e as an inline table.
func (e Entry) inline() (string, error) {
	if err := e.Validate(); err != nil {
		return "", err
	}
	var line strings.Builder
	err := toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]Entry{"e": e})
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "e =")), err
}
