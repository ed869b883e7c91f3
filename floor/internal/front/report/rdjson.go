package report

import (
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

func writeRDJSON(w io.Writer, r *verdict.Report, o Options) error {
	result, files := rdResult{rdSource{"fixfloor", homePage}, []rdDiagnostic{}}, o.files()
	for _, n := range notesOf(r, o) {
		if !n.open(o) {
			continue
		}
		diagnostic := rdDiagnostic{Message: n.text, Location: rdLocation{n.file, rdRange{n.start, n.end}}, Severity: "WARNING", Code: rdCode{n.rule}}
		if n.decision.Status == verdict.Queued {
			diagnostic.Severity = "INFO"
		}
		if n.decision.Status != verdict.Failed && !judgesDiffs(o.Command) {
			diagnostic.Suggestions = suggest(n.file, files(n.file), n.decision.Edits)
		}
		result.Diagnostics = append(result.Diagnostics, diagnostic)
	}
	return display.JSON(w, result)
}

// suggest returns the fix as one suggestion, since a reviewer can take each
// suggestion alone and half a fix does not compile. A suggestion is confined to
// its diagnostic's file, so a fix that is not gets none.
func suggest(file string, src []byte, edits []edit.Edit) []rdSuggestion {
	if len(edits) == 0 || slices.ContainsFunc(edits, func(e edit.Edit) bool { return e.File != file || !fits(e, src) }) {
		return nil
	}
	fixed, err := edit.Apply(src, edits)
	if err != nil {
		return nil
	}
	start, end := len(src), 0
	for _, e := range edits {
		start, end = min(start, e.Start), max(end, e.End)
	}
	text := fixed[start : len(fixed)-(len(src)-end)]
	if !utf8.Valid(text) {
		return nil
	}
	return []rdSuggestion{{rdRange{positionAt(src, start), positionAt(src, end)}, string(text)}}
}
