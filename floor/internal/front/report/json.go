package report

import (
	"io"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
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
	return display.JSON(w, struct {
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
