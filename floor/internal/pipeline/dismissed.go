package pipeline

import (
	"bytes"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// keepDismissals holds the fixes that would give a rejected one another ID, under which it would be
// applied after all. An ID covers the text of the lines that its fix edits, and its order among like fixes.
func (r *round) keepDismissals(all []*Assessment) {
	for i, rejected := range all {
		if _, ok := r.Policy.Dismissal(rejected.ID, rejected.Rule); !ok || rejected.Accepted {
			continue
		}
		lines := r.linesOf(rejected.Suggested())
		var earlier []edit.Edit // the lines of like fixes before it
		for _, a := range all[:i] {
			if a.Likeness != 0 && a.Likeness == rejected.Likeness {
				earlier = append(earlier, r.linesOf(a.Suggested())...)
			}
		}
		for _, a := range all {
			switch {
			case !a.queued() || a.Accepted:
			case edit.Touch(a.Suggested(), lines):
				a.hold("it edits a line of " + rejected.ID + ", which was rejected and would come back under another ID")
			case edit.Touch(a.Suggested(), earlier):
				a.hold("only their order tells its line from that of " + rejected.ID + ", which was rejected")
			}
		}
	}
}

// linesOf widens edits to the text of their lines.
func (r *round) linesOf(edits []edit.Edit) []edit.Edit {
	edits = slices.Clone(edits)
	for i, e := range edits {
		data := r.snap.Read(e.File)
		rest, _, _ := bytes.Cut(data[e.End:], []byte("\n"))
		edits[i].Start, edits[i].End = bytes.LastIndexByte(data[:e.Start], '\n')+1, e.End+len(rest)
	}
	return edits
}
