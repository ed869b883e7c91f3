package linters

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/analyzers/internal/xtools"
	"github.com/fixfloor/fixfloor/floor/astutil"
	"golang.org/x/tools/go/analysis"
)

// for i := range len(xs) {...}  =>  for i := range xs {...}, or else as rangeint does
func intRange(s *site.Site) {
	loop, ok := site.Around[ast.Stmt](s).(*ast.RangeStmt)
	if !ok {
		if !inclusiveBound(s) {
			xtools.RangeInt(s)
		}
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

// for i := 0; i <= 5; i++ {...}  =>  for i := range 6 {...}
func inclusiveBound(s *site.Site) bool {
	loop := site.Around[*ast.ForStmt](s)
	test := site.As[*ast.BinaryExpr](loop.Cond)
	if test.Op != token.LEQ {
		return false
	}
	index, from := s.Assignment(loop.Init, token.DEFINE)
	step := site.As[*ast.IncDecStmt](loop.Post)
	last, _ := s.Int(site.As[*ast.BasicLit](test.Y))
	s.IsInt(from, 0)
	s.Shape(s.HasType(index, "int") && s.Same(test.X, index) && step.Tok == token.INC && s.Same(step.X, index) && last < math.MaxInt32)
	s.OnlyReadIn(index, loop.Body)
	head := ""
	if s.UsesIn(loop.Body, s.Var(index)) != nil {
		head = s.Source(index) + " := "
	}
	s.Expect(site.Span(loop.Init.Pos(), loop.Post.End(), "%srange %d", head, last+1))
	return true
}

// for ... { text += x }  =>  var b strings.Builder; for ... { b.WriteString(x) }; text += b.String()
func builtString(s *site.Site) {
	start := s.Fix.TextEdits[slices.IndexFunc(s.Fix.TextEdits, func(e analysis.TextEdit) bool { return !bytes.HasPrefix(e.NewText, []byte("import ")) })].Pos
	loop := site.Around[ast.Stmt](s)
	for loop.Pos() != start || !site.Is[*ast.ForStmt](loop) && !site.Is[*ast.RangeStmt](loop) {
		loop = site.As[ast.Stmt](s.Parent(loop))
	}
	s.Shape(!site.Is[*ast.LabeledStmt](s.Parent(loop)))
	var text ast.Expr
	var changes []site.Rewrite
	for assign := range site.Own[*ast.AssignStmt](loop) {
		if s.Edits(assign.Lhs[0]) {
			lhs, piece := s.Assignment(assign, token.ADD_ASSIGN)
			text = cmp.Or(text, lhs)
			s.Shape(s.Same(lhs, text))
			changes = append(changes, site.Replace(assign, "$builder.WriteString(%s)", piece))
		}
	}
	// The string gets its pieces after the loop, so nothing may see it before then.
	s.Shape(text != nil && s.HasType(text, "string") && s.Var(text).Pos() < loop.Pos())
	s.Private(text)
	s.Require(s.Var(text).Kind() != types.ResultVar || !astutil.Contains[*ast.ReturnStmt](loop), site.Private, "%s is returned while it is being built", text)
	s.Require(len(s.UsesIn(loop, s.Var(text))) == len(changes), site.Private, "%s is used while it is being built", text)
	for branch := range site.Own[*ast.BranchStmt](loop) {
		s.Require(branch.Label == nil || astutil.Within(&ast.Ident{NamePos: s.Info.Uses[branch.Label].Pos()}, loop), site.Flow, "a %s would leave the pieces behind", branch.Tok)
	}
	changes = append(changes, site.Span(loop.Pos(), loop.Pos(), "var $builder @strings.Builder\n"), site.Span(loop.End(), loop.End(), "\n%s += $builder.String()", text))
	s.Declares(s.Expect(changes...).Name("builder"), loop.Pos(), s.Parent(loop))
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
var unchangedSinceExp = strings.Fields("Clip Contains ContainsFunc Copy DeleteFunc Equal EqualFunc Index IndexFunc Max Min Reverse")

// byOrder has what has done the same but for NaN, which once had no place in the order.
var byOrder = strings.Fields("BinarySearch Compare Sort")

// import "golang.org/x/exp/slices"  =>  import "slices"
func expToStd(s *site.Site) {
	spec := site.Around[*ast.ImportSpec](s)
	imported := site.NonNil(s.Info.PkgNameOf(spec))
	name, ok := strings.CutPrefix(imported.Imported().Path(), "golang.org/x/exp/")
	s.Shape(ok && (name == "slices" || name == "maps") && imported.Name() != ".")
	for sel := range astutil.Find[*ast.SelectorExpr](site.Around[*ast.File](s)) {
		if id, ok := sel.X.(*ast.Ident); ok && s.Info.Uses[id] == imported {
			known := slices.Contains(unchangedSinceExp, sel.Sel.Name) && (name == "maps" || sel.Sel.Name != "DeleteFunc")
			if call, ok := s.Parent(sel).(*ast.CallExpr); ok && slices.Contains(byOrder, sel.Sel.Name) {
				known = site.IsDiscrete(site.As[*types.Slice](s.Underlying(call.Args[0])).Elem())
			}
			s.Require(known, site.Law, "%s may differ from that of the standard library", sel)
		}
	}
	s.ExpectText(spec.Path.Pos(), spec.Path.End(), strconv.Quote(name))
}
