package site

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/startup"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

// keepsImports requires that the fix, even with others like it, leave the file
// a use of each import that acts when the program starts.
func (s *Site) keepsImports() {
	acting := s.Pass.ResultOf[startup.Analyzer].(startup.Result)
	if len(acting) == 0 {
		return
	}
	for _, e := range s.Fix.TextEdits {
		around, ok := s.root().FindByPos(e.Pos, e.End)
		if !ok || e.End <= e.Pos {
			continue
		}
		for c := range around.Preorder((*ast.Ident)(nil)) {
			id := c.Node().(*ast.Ident)
			if pkg, ok := s.Info.Uses[id].(*types.PkgName); ok && acting[pkg.Imported().Path()] && touches(e, id) {
				s.Require(s.staysImported(c.Parent().Node().(*ast.SelectorExpr)), Pure,
					"the import of %s may go, and with it what that package does on start", id)
			}
		}
	}
}

func touches(e analysis.TextEdit, n ast.Node) bool { return e.Pos < n.End() && n.Pos() < e.End }

// staysImported reports whether the package of p.x, which the fix overwrites, is
// sure to be part of the program afterwards.
func (s *Site) staysImported(dropped *ast.SelectorExpr) bool {
	edits, qualifier := s.Fix.TextEdits, dropped.X.(*ast.Ident)
	if s.sortOf(dropped) == definedType || // a value still has that type
		slices.ContainsFunc(edits, func(e analysis.TextEdit) bool { return strings.Contains(string(e.NewText), qualifier.Name+".") }) {
		return true
	}
	// Unless the name is what is reported, the fix may merely drop a repetition.
	var stmt ast.Node
	for c := range s.at.Enclosing() {
		if stmt == nil && Is[ast.Stmt](c.Node()) && dropped.Pos() != s.Diagnostic.Pos {
			stmt = c.Node()
		}
	}
	for _, use := range s.UsesIn(s.fileAt(dropped.Pos()), s.Info.Uses[qualifier]) {
		edited := slices.ContainsFunc(edits, func(e analysis.TextEdit) bool { return touches(e, use) })
		if !edited && (stmt != nil && astutil.Within(use, stmt) || s.sortOf(s.Parent(use).(*ast.SelectorExpr)) != s.sortOf(dropped)) {
			return true
		}
	}
	return false
}

// A nameSort groups the imported names that the fixes of one analyzer may drop
// all together, each of them leaving the others' uses.
type nameSort int

const (
	inlinable nameSort = iota // a function, a constant or an alias
	pointerHelper
	packageVariable
	definedType
)

func (s *Site) sortOf(qualified *ast.SelectorExpr) nameSort {
	switch obj := s.Info.Uses[qualified.Sel].(type) {
	case *types.Var:
		return packageVariable
	case *types.TypeName:
		if !obj.IsAlias() {
			return definedType
		}
	case *types.Func:
		if sig := obj.Signature(); sig.Params().Len() == 1 && sig.Results().Len() == 1 &&
			types.Identical(types.NewPointer(sig.Params().At(0).Type()), sig.Results().At(0).Type()) {
			return pointerHelper
		}
	}
	return inlinable
}
