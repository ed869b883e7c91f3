package typecheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// The go command refuses some code that go/types takes.

// needsTests returns an error for each use that c's code makes of its tests'
// declarations. They are checked together, but the code must also build alone.
func needsTests(c *workspace.Checked) (errs []workspace.Error) {
	inTest := func(pos token.Pos) bool {
		file := c.Fset.File(pos)
		return file != nil && strings.HasSuffix(file.Name(), "_test.go")
	}
	for i, file := range c.Files {
		if c.Unit.Files[i].Test || !c.Unit.Files[len(c.Files)-1].Test { // tests come last
			break
		}
		for id := range astutil.Find[*ast.Ident](file) {
			if obj := c.Info.Uses[id]; obj != nil && obj.Pkg() == c.Types && (obj.Pos() < file.FileStart || obj.Pos() > file.FileEnd) && inTest(obj.Pos()) {
				at := c.Fset.PositionFor(id.Pos(), false)
				errs = append(errs, workspace.Error{
					File: c.Unit.Files[i].Name, Offset: at.Offset, Line: at.Line, Column: at.Column, Message: id.Name + " is declared only in a test",
				})
			}
		}
	}
	return errs
}

// needsImports returns an error for each file that lacks the import which one of its directives
// needs. The compiler refuses that, but go/types reads no comment.
func needsImports(c *workspace.Checked) (errs []workspace.Error) {
	for _, f := range c.Unit.Files {
		for _, path := range []string{"embed", "unsafe"} {
			if imports(f, path) {
				continue
			}
			if at := astpart.NeedsImport(f.Data, path); at >= 0 {
				errs = append(errs, workspace.Error{
					File: f.Name, Offset: at, Line: edit.LineAt(f.Data, at), Column: 1,
					Message: fmt.Sprintf("this directive needs the import of %q", path),
				})
			}
		}
	}
	return errs
}
