package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/verdict"
)

// jsonVersion changes only if a field is renamed, removed or given a new meaning.
const jsonVersion = 1

func writeJSON(w io.Writer, r *verdict.Report) error {
	decisions := append([]verdict.Decision{}, r.Decisions...)
	for i := range decisions {
		if decisions[i].Signals == nil {
			decisions[i].Signals = []verdict.Signal{}
		}
	}
	return JSON(w, struct {
		Version   int                `json:"version"`
		Floor     floor.Floor        `json:"floor"`
		Wide      bool               `json:"wide,omitempty"`
		Decisions []verdict.Decision `json:"decisions"`
		Problems  []verdict.Problem  `json:"problems,omitempty"`
		Summary   verdict.Summary    `json:"summary"`

		Capabilities []verdict.Capability `json:"capabilities,omitempty"`
		Repair       *verdict.Repair      `json:"repair,omitempty"`
	}{jsonVersion, r.Floor, r.Wide, decisions, r.Problems, r.Summary(), r.Capabilities, r.Repair})
}

// JSON writes v as an indented document that is safe to print on a terminal.
func JSON(w io.Writer, v any) error {
	var doc bytes.Buffer
	enc := json.NewEncoder(&doc)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	// The encoder lets DEL, the C1 controls and direction overrides through.
	// They can only be inside strings, where an escape means the same.
	out := make([]byte, 0, doc.Len())
	for _, r := range doc.String() {
		if r == '\n' || !isControl(r) {
			out = append(out, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	_, err := w.Write(out)
	return err
}
