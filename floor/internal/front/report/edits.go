package report

import (
	"io"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Changes writes changes that belong to no decision, as a unified diff.
func Changes(w io.Writer, changes []edit.Change, color bool) {
	terminal{w: w, color: color}.diff(edit.Unified(changes))
}
