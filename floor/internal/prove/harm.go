package prove

import (
	"fmt"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/startup"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A precondition looks at the site of one fix. The functions here look at what fixes
// come to together, whoever made them, for harm that compiles. A person may accept it.

// HarmToText says which comments changes would hurt, and which of their Go files are
// also data.
func HarmToText(ws *workspace.Workspace, changes []edit.Change) (harms []string) {
	for _, c := range changes {
		harms = append(harms, patch.HurtComments(c)...)
	}
	return append(harms, embedded(ws, changes)...)
}

func embedded(ws *workspace.Workspace, changes []edit.Change) (harms []string) {
	for _, c := range changes {
		if by := ws.Embedder(c.File); by != nil && ws.File(c.File) != nil {
			harms = append(harms, fmt.Sprintf("%s embeds %s, so its text is data too", by.Name, c.File))
		}
	}
	return harms
}

// HarmOnStart says how programs would start otherwise after changes.
func HarmOnStart(ws *workspace.Workspace, changes []edit.Change) []string {
	var files []string
	for _, c := range changes {
		files = append(files, c.File)
	}
	return startup.Compare(ws, ws.With(edit.Overlay(changes)), files)
}
