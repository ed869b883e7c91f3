package report

import (
	"cmp"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// These types are the part of reviewdog's diagnostic format that we write.
type (
	rdResult struct {
		Source      rdSource       `json:"source"`
		Diagnostics []rdDiagnostic `json:"diagnostics"`
	}
	rdSource struct {
		Name string `json:"name"`
		URL  string `json:"url"`
	}
	rdDiagnostic struct {
		Message     string         `json:"message"`
		Location    rdLocation     `json:"location"`
		Severity    string         `json:"severity"`
		Code        rdCode         `json:"code"`
		Suggestions []rdSuggestion `json:"suggestions,omitempty"`
	}
	rdCode struct {
		Value string `json:"value"`
	}
	rdLocation struct {
		Path  string  `json:"path"`
		Range rdRange `json:"range,omitzero"`
	}
	rdRange struct {
		Start position `json:"start"`
		End   position `json:"end,omitzero"`
	}
	rdSuggestion struct {
		Range rdRange `json:"range"`
		Text  string  `json:"text"`
	}
)

func writeRDJSON(w io.Writer, notes []note, o Options) error {
	result, files := rdResult{rdSource{"fixfloor", homePage}, []rdDiagnostic{}}, o.files()
	for _, n := range notes {
		if !n.open(o) {
			continue
		}
		diagnostic := rdDiagnostic{Message: withoutMarkup(n.text), Location: rdLocation{n.file, rdRange{n.start, n.end}}, Severity: "WARNING", Code: rdCode{n.rule}}
		if n.decision.Status == verdict.Queued {
			diagnostic.Severity = "INFO"
		}
		if d := n.decision; d.Status != verdict.Failed && !judgesDiffs(o.Command) && len(d.Edits) > 0 && !diagnostic.suggest(files(n.file), d.Edits) {
			diagnostic.Message += "\nThe fix does not fit in a suggestion here; `fixfloor show " + display.Line(d.ID) + "` prints it."
		}
		result.Diagnostics = append(result.Diagnostics, diagnostic)
	}
	return display.JSON(w, result)
}

// suggest adds the fix as one suggestion, since a reviewer can take each alone
// and half a fix does not compile. It reports whether that could be done.
//
// A suggestion is confined to its diagnostic's file. And reviewdog posts an error
// in its place if the diagnostic is in the pull request's diff and it is not, so
// the diagnostic is widened to hold it, though never as far as the imports.
func (d *rdDiagnostic) suggest(src []byte, edits []edit.Edit) bool {
	if slices.ContainsFunc(edits, func(e edit.Edit) bool { return e.File != d.Location.Path || !fits(e, src) }) {
		return false
	}
	fixed, err := edit.Apply(src, edits)
	if err != nil {
		return false
	}
	start, end := len(src), 0
	ranges := []rdRange{d.Location.Range}
	for _, e := range edits {
		start, end = min(start, e.Start), max(end, e.End)
		ranges = append(ranges, rdRange{positionAt(src, e.Start), positionAt(src, e.End)})
	}
	text := fixed[start : len(fixed)-(len(src)-end)]
	whole, ok := oneHunk(ranges)
	if !ok || !utf8.Valid(text) {
		return false
	}
	if at := d.Location.Range; whole.Start.Line != at.Start.Line || whole.End.Line != at.lastLine() {
		d.Location.Range = whole
	}
	d.Suggestions = []rdSuggestion{{rdRange{positionAt(src, start), positionAt(src, end)}, string(text)}}
	return true
}

// hunkGap is the most unchanged lines in a row that a hunk of a diff holds.
const hunkGap = 6

// oneHunk returns the range that holds all of ranges, if they lie so close that a
// diff would show them together.
func oneHunk(ranges []rdRange) (whole rdRange, ok bool) {
	slices.SortStableFunc(ranges, func(a, b rdRange) int { return cmp.Compare(a.Start.Line, b.Start.Line) })
	whole = ranges[0]
	for _, r := range ranges[1:] {
		if r.Start.Line-whole.lastLine()-1 > hunkGap {
			return whole, false
		}
		if r.End.Line >= whole.lastLine() {
			whole.End = r.End
		}
	}
	return whole, true
}

func (r rdRange) lastLine() int { return max(r.Start.Line, r.End.Line) }
