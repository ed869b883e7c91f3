package linters

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/analyzers/internal/xtools"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

// for i := range len(xs) {...}  =>  for i := range xs {...}, or else as rangeint does
func intRange(s *site.Site) {
	loop, ok := site.Around[ast.Stmt](s).(*ast.RangeStmt)
	if !ok {
		xtools.RangeInt(s)
		return
	}
	xs := site.NonNil(s.Builtin(loop.X, "len")).Args[0]
	s.Require(site.Is[*types.Slice](s.Underlying(xs)) || site.Is[*types.Array](s.Underlying(xs)), site.Law, "%s is not plainly a slice or an array", xs)
	s.Indexed(xs)
	s.Shape(loop.Tok != token.ASSIGN)
	if !s.Try(site.Replace(loop.X, "%s", xs)) {
		s.Shape(site.IsBlank(loop.Key))
		s.Expect(site.Span(loop.For, loop.X.End(), "for range %s", xs))
	}
}

// return  =>  return n, err
func nakedReturn(s *site.Site) {
	stmt := site.Around[*ast.ReturnStmt](s)
	signature, _ := astutil.EnclosingFunc(s.Cursor(stmt))
	var names []string
	for _, field := range site.NonNil(signature.Results).List {
		for _, id := range field.Names {
			s.Require(s.Lookup(id.Name, stmt.Pos()) == s.Info.Defs[id], site.Names, "%s is not the result here", id)
			names = append(names, id.Name)
		}
	}
	s.Shape(stmt.Results == nil)
	s.Expect(site.Replace(stmt, "return %s", strings.Join(names, ", ")))
}

// "GET"  =>  http.MethodGet
func standardConstant(s *site.Site) {
	lit := site.Around[*ast.BasicLit](s)
	pkg, name, _ := strings.Cut(string(site.Last(s.Fix.TextEdits).NewText), ".")
	s.Require(token.IsIdentifier(name), site.Shape, "a constant would become a call")
	path := site.StandardImports[pkg]
	named := site.As[*types.Const](site.NonNil(s.Package(path)).Scope().Lookup(name))
	actual := s.Info.Types[lit]
	s.Require(constant.Compare(named.Val(), token.EQL, actual.Value), site.Law, "%s has another value than %s", name, lit)
	s.Require(types.Identical(types.Default(named.Type()), s.TypeAlone(lit)) || types.Identical(named.Type(), actual.Type), site.Law, "%s has another type than %s", name, lit)
	s.Require(path != "os", site.Build, "%s differs from system to system", name)
	s.Expect(site.Replace(lit, "@"+pkg+".%s", name))
}

// unchangedSinceExp has what has done the same in every version of golang.org/x/exp as
// in the standard library. Delete and Compact once left the end of the slice as it was,
// and the functions that take a comparison once took a less.
var unchangedSinceExp = strings.Fields("BinarySearch Clip Compare Contains ContainsFunc Copy DeleteFunc Equal EqualFunc Index IndexFunc Max Min Reverse")

// import "golang.org/x/exp/slices"  =>  import "slices"
func expToStd(s *site.Site) {
	spec := site.Around[*ast.ImportSpec](s)
	imported := site.NonNil(s.Info.PkgNameOf(spec))
	name, ok := strings.CutPrefix(imported.Imported().Path(), "golang.org/x/exp/")
	s.Shape(ok && (name == "slices" || name == "maps") && imported.Name() != ".")
	for sel := range astutil.Find[*ast.SelectorExpr](site.Around[*ast.File](s)) {
		if id, ok := sel.X.(*ast.Ident); ok && s.Info.Uses[id] == imported {
			known := slices.Contains(unchangedSinceExp, sel.Sel.Name) && (name == "maps" || sel.Sel.Name != "DeleteFunc")
			if call, ok := s.Parent(sel).(*ast.CallExpr); ok && sel.Sel.Name == "Sort" { // NaN once had no place
				known = site.IsDiscrete(site.As[*types.Slice](s.Underlying(call.Args[0])).Elem())
			}
			s.Require(known, site.Law, "%s may differ from that of the standard library", sel)
		}
	}
	s.ExpectText(spec.Path.Pos(), spec.Path.End(), strconv.Quote(name))
}
