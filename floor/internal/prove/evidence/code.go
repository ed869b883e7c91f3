package evidence

import (
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// code is a snapshot's source, and the same as the classifier reads it.
type code struct {
	*purity.Source
	ws      *workspace.Workspace
	checks  *program.Program
	checker *workspace.Checker
}

func newCode(snap *snapshot.Snapshot) *code {
	checker := new(workspace.Checker)
	return &code{purity.NewSource(snap.Workspace(), checker), snap.Workspace(), program.New(snap, checker), checker}
}

// canFail reports whether a test has a way to fail.
func (c *code) canFail(test *graph.Node) bool {
	file := c.checks.Package(path.Dir(test.File)).File(test.File)
	return file != nil && slices.ContainsFunc(file.Decls, func(d *program.Decl) bool {
		return d.Name == decl.Short(test.Name) && d.CanFail()
	})
}
