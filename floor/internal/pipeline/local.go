package pipeline

import (
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// VerifyLocal is [Session.Verify] for changes whose effect is none or body,
// which no importer can see.
func (s *Session) VerifyLocal(ws *workspace.Workspace, changes []edit.Change) error {
	return s.verify(ws, changes, false)
}
