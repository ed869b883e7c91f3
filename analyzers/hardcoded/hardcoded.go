package hardcoded

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/analyzers/internal/passdoc"
	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
)

//go:embed doc.go
var doc string

const name = "hardcoded"

// Analyzer reports literals that repeat a named constant of the workspace.
var Analyzer = &analysis.Analyzer{
	Name:     name,
	Doc:      passdoc.Extract(doc, name),
	Requires: []*analysis.Analyzer{inspect.Analyzer, fact.Builds},
	Run:      run,
}

func run(pass *analysis.Pass) (any, error) {
	index := newIndex(pass)
	for cursor := range pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root().Children() {
		file := cursor.Node().(*ast.File)
		if ast.IsGenerated(file) || strings.HasSuffix(project.FileName(pass, file.Pos()), "_test.go") {
			continue
		}
		c := checker{pass, index, file, importsOf(pass, file)}
		cursor.Inspect([]ast.Node{(*ast.GenDecl)(nil), (*ast.BasicLit)(nil)}, func(at inspector.Cursor) bool {
			if decl, ok := at.Node().(*ast.GenDecl); ok {
				return decl.Tok == token.VAR
			}
			c.check(at)
			return false
		})
	}
	return nil, nil
}

// A checker looks at the literals of one file.
type checker struct {
	pass    *analysis.Pass
	index   *index
	file    *ast.File
	imports []*types.PkgName
}

func importsOf(pass *analysis.Pass, file *ast.File) []*types.PkgName {
	var imports []*types.PkgName
	for _, spec := range file.Imports {
		if imported := pass.TypesInfo.PkgNameOf(spec); imported != nil && imported.Name() != "_" {
			imports = append(imports, imported)
		}
	}
	return imports
}

func (c *checker) check(at inspector.Cursor) {
	lit := at.Node().(*ast.BasicLit)
	at = c.widen(at)
	expr := at.Node().(ast.Expr)
	tv := c.pass.TypesInfo.Types[expr]
	if tv.Value == nil || trivial(tv.Value) || !standsAlone(at) {
		return
	}

	derivation := floor.Derivation{Kind: floor.Rule, ID: name}
	var matches []*types.Const
	switch t := types.Unalias(tv.Type).(type) {
	case *types.Named:
		matches = c.index.ofType(t, tv.Value)
	case *types.Basic:
		matches = c.plainMatches(at, lit, tv)
		derivation.Kind, derivation.Failed = floor.Pattern, "typed"
		derivation.Reason = "no named type ties the literal to the constant"
	}

	var names []string
	for _, match := range matches {
		if spelt, ok := c.spell(match, expr.Pos()); ok && c.index.dependable(match) {
			names = append(names, spelt)
		}
	}
	if len(names) == 0 {
		return
	}
	if len(matches) > 1 {
		derivation.Kind, derivation.Failed = floor.Pattern, "unique"
		derivation.Reason = fmt.Sprintf("%d constants have this value", len(matches))
	}
	d := analysis.Diagnostic{
		Pos:     expr.Pos(),
		End:     expr.End(),
		Message: fmt.Sprintf("%s repeats the constant %s", tv.Value, strings.Join(names, " or ")),
	}
	for _, spelt := range names {
		d.SuggestedFixes = append(d.SuggestedFixes, floor.Tag(analysis.SuggestedFix{
			Message:   "Use " + spelt,
			TextEdits: []analysis.TextEdit{{Pos: expr.Pos(), End: expr.End(), NewText: []byte(spelt)}},
		}, derivation))
	}
	c.pass.Report(d)
}

// widen returns all that a constant's name would replace: the literal with its
// sign and its conversion to a named type, as in Level(-2).
func (c *checker) widen(at inspector.Cursor) inspector.Cursor {
	if sign, ok := at.Parent().Node().(*ast.UnaryExpr); ok && sign.Op == token.SUB {
		at = at.Parent()
	}
	if call, ok := at.Parent().Node().(*ast.CallExpr); ok {
		tv := c.pass.TypesInfo.Types[call.Fun]
		if _, named := types.Unalias(tv.Type).(*types.Named); named && tv.IsType() {
			at = at.Parent()
		}
	}
	return at
}

// standsAlone reports whether the value is used as it is. An operand of
// arithmetic, a bound or an index is a quantity, whatever its type.
func standsAlone(at inspector.Cursor) bool {
	switch parent := at.Parent().Node().(type) {
	case *ast.ParenExpr:
		return standsAlone(at.Parent())
	case *ast.BinaryExpr:
		return parent.Op == token.EQL || parent.Op == token.NEQ
	case *ast.AssignStmt:
		return parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE
	case *ast.UnaryExpr, *ast.ArrayType, *ast.SliceExpr, *ast.RangeStmt:
		return false
	}
	return true
}

// plainMatches returns the constant that a literal of a basic type repeats. If
// several have its value, that shows the value to be a common one.
func (c *checker) plainMatches(at inspector.Cursor, lit *ast.BasicLit, tv types.TypeAndValue) []*types.Const {
	if !particular(lit, tv.Value) {
		return nil
	}
	matches := withValue(c.index.of(c.pass.Pkg), tv.Value)
	if lit.Kind == token.STRING {
		for _, imported := range c.imports {
			matches = append(matches, withValue(c.index.of(imported.Imported()), tv.Value)...)
		}
	} else if inTable(at) {
		return nil
	}
	matches = slices.DeleteFunc(matches, func(match *types.Const) bool {
		return !types.Identical(match.Type(), tv.Type) && match.Type() != untypedOf(lit)
	})
	if len(matches) != 1 {
		return nil
	}
	return matches
}

func untypedOf(lit *ast.BasicLit) types.Type {
	if lit.Kind == token.STRING {
		return types.Typ[types.UntypedString]
	}
	return types.Typ[types.UntypedInt]
}

// inTable reports whether the literal is data: an element, a key or a value
// of a composite literal, but not a named field.
func inTable(at inspector.Cursor) bool {
	switch parent := at.Parent().Node().(type) {
	case *ast.CompositeLit:
		return true
	case *ast.KeyValueExpr:
		return !astutil.Is[*ast.Ident](parent.Key)
	}
	return false
}

// spell returns how to name the constant at pos, if its package is imported
// and nothing shadows it.
func (c *checker) spell(match *types.Const, pos token.Pos) (string, bool) {
	scope := c.pass.TypesInfo.Scopes[c.file].Innermost(pos)
	if scope == nil {
		return "", false
	}
	if _, found := scope.LookupParent(match.Name(), pos); found == match {
		return match.Name(), true
	}
	for _, imported := range c.imports {
		if _, found := scope.LookupParent(imported.Name(), pos); found == imported && imported.Imported() == match.Pkg() {
			return imported.Name() + "." + match.Name(), true
		}
	}
	return "", false
}

// trivial reports whether v says too little to stand for any one constant.
func trivial(v constant.Value) bool {
	switch v.Kind() {
	case constant.String:
		return constant.StringVal(v) == ""
	case constant.Int:
		return constant.BitLen(v) <= 1
	}
	return true
}
