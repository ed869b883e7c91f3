package upgrade

import (
	"context"
	"fmt"
	"path"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// ChangedLoops returns a line for each loop whose meaning may change because a diff
// raises a go line. The loops are placed in the files as the diff leaves them.
func ChangedLoops(ctx context.Context, before *snapshot.Snapshot, changes []edit.Change) (notes []string, err error) {
	after := before.After(changes)
	for _, c := range changes {
		if path.Base(c.File) != "go.mod" || c.Before == nil || c.After == nil || workspace.IsForeign(c.File) {
			continue
		}
		was, errWas := readGoLine(before, c.File)
		now, errNow := readGoLine(after, c.File)
		if errWas != nil || errNow != nil || !changesLoops(was.from, now.from) {
			continue
		}
		ws := after.Workspace()
		if ws == nil {
			notes = append(notes, c.File+" passes Go 1.22, which changes loops, and its module was not loaded to say which")
			continue
		}
		loops, err := search{ws: ws, modFiles: []string{c.File}}.loops(ctx)
		if err != nil {
			return nil, err
		}
		for _, loop := range loops {
			notes = append(notes, fmt.Sprintf("with go %s the loop at %s has new variables in each iteration: %s", now.from, display.Place(loop.File, loop.Line), loop.Message))
		}
	}
	return notes, nil
}
