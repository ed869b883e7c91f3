package xtools

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
)

// A definition is the fact of a function or constant marked //go:fix inline.
//
// Only its own package can tell what it does: a user's package may not even
// have loaded the one that it forwards to.
type definition struct {
	Unfit  *site.Failure // why no use can be vouched for; nothing else is then set
	Varies bool          // some build may declare it otherwise

	// Format and Texts spell its one expression as a [site.Rewrite]. The holes
	// $n0, $n1 and so on are Names, $p0, $p1 are Params, and $t0, $t1 are type
	// parameters. $rest is a variadic parameter that is passed on.
	Format string
	Texts  []string
	Names  []qualifiedName
	Params []parameter // the receiver first

	Converts bool // the expression's type is not that of the result
	Call     bool // the expression is a call, and no conversion
	Flat     bool // nothing in it has an effect before that call, and nothing is skipped
	Plain    bool // and the call's operands are parameters, or cannot change or panic
}

func (*definition) AFact() {}

func (*definition) String() string { return "definition" }

type qualifiedName struct{ Path, Name string }

// A parameter says what a definition does with one of its parameters.
type parameter struct {
	Places   []int // of its uses, among those of all parameters
	Passed   bool  // it only goes where its own type is wanted, so any argument converts as it did
	Selected bool  // it is only the x of x.f
	Computed bool  // it is an operand of an operator
}

// withDefinitions returns a copy of the inliner that also exports definitions.
func withDefinitions(a *analysis.Analyzer) *analysis.Analyzer {
	inliner := *a
	inliner.FactTypes = append(slices.Clone(a.FactTypes), new(definition))
	inliner.Run = func(pass *analysis.Pass) (any, error) {
		checker := site.NewChecker(pass)
		for _, file := range pass.Files {
			for name, describe := range markedIn(file) {
				obj := pass.TypesInfo.Defs[name]
				if obj == nil {
					continue
				}
				def := &definition{Varies: pass.ResultOf[fact.Builds].(*fact.Variance).Object(obj, nil)}
				if failure := checker.Examine(name, func(s *site.Site) { describe(s, def) }); failure != nil {
					def = &definition{Unfit: failure}
				}
				pass.ExportObjectFact(obj, def)
			}
		}
		return a.Run(pass)
	}
	return &inliner
}

// markedIn yields the package's functions and constants that file marks for
// inlining, each with a way to fill in its definition.
func markedIn(file *ast.File) iter.Seq2[*ast.Ident, func(*site.Site, *definition)] {
	isMarked := func(doc *ast.CommentGroup) bool {
		return doc != nil && slices.ContainsFunc(doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:fix") })
	}
	found := map[*ast.Ident]func(*site.Site, *definition){}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if isMarked(decl.Doc) {
				found[decl.Name] = describeFunc
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.CONST && (isMarked(decl.Doc) || isMarked(spec.Doc)) {
					for _, name := range spec.Names {
						found[name] = describeConst
					}
				}
			}
		}
	}
	return maps.All(found)
}

// const Old = New
func describeConst(s *site.Site, def *definition) {
	name, spec := site.Around[*ast.Ident](s), site.Around[*ast.ValueSpec](s)
	value := site.At(spec.Values, slices.Index(spec.Names, name))
	target := site.As[*types.Const](s.Info.Uses[lastName(value)])
	// const Old T = New may give an untyped constant a type.
	s.Require(types.Identical(target.Type(), s.Info.TypeOf(name)), site.Law, "%s does not have the type of %s", value, name)
	def.spell(s, value, nil)
}

// func Old(a A, b B) R { return New(a, b, 0) }
func describeFunc(s *site.Site, def *definition) {
	decl := site.Around[*ast.FuncDecl](s)
	sig := site.As[*types.Signature](s.Info.TypeOf(decl.Name))
	body := soleExpression(s, decl)
	s.Invariant(body)
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.FuncLit:
			s.Require(false, site.Shape, "%s holds a function literal", decl.Name)
		case *ast.CallExpr:
			s.Invariant(n.Fun)
			s.AnyFrame(n)
		case *ast.BinaryExpr:
			// A constant operand would be rounded otherwise, and a product may be fused.
			basic, ok := s.Underlying(n).(*types.Basic)
			s.Require(!ok || basic.Info()&(types.IsFloat|types.IsComplex) == 0, site.Law, "%s may be rounded otherwise", n)
		}
	}

	var want types.Type = sig.Results()
	if sig.Results().Len() == 1 {
		want = sig.Results().At(0).Type()
	}
	def.Converts = sig.Results().Len() > 0 && !types.Identical(s.TypeAlone(body), want)
	s.Require(!s.IsConstant(body) && !s.Info.Types[body].IsNil(), site.Law, "a call of %s would become a constant", decl.Name)

	def.Params = make([]parameter, len(parametersOf(sig)))
	def.spell(s, body, sig)
	def.classify(s, body, sig)
}

// soleExpression returns e of a body that is "return e" or "e".
func soleExpression(s *site.Site, decl *ast.FuncDecl) ast.Expr {
	if decl.Body != nil && len(decl.Body.List) == 1 {
		switch stmt := decl.Body.List[0].(type) {
		case *ast.ExprStmt:
			return ast.Unparen(stmt.X)
		case *ast.ReturnStmt:
			if len(stmt.Results) == 1 {
				return ast.Unparen(stmt.Results[0])
			}
		}
	}
	s.Require(false, site.Shape, "%s is more than one expression", decl.Name)
	return nil
}

// parametersOf returns the receiver, if any, and the parameters.
func parametersOf(sig *types.Signature) []*types.Var {
	params := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		return slices.Insert(params, 0, sig.Recv())
	}
	return params
}

// spell sets the format of e, the body of a function with this signature or the
// value of a constant, and notes what it does with each parameter.
func (def *definition) spell(s *site.Site, e ast.Expr, sig *types.Signature) {
	pos := e.Pos()
	replace := func(from, to token.Pos, hole string) {
		def.Format += "%s" + hole
		def.Texts = append(def.Texts, s.Text(pos, from))
		pos = to
	}
	uses := 0
	for id := range astutil.Find[*ast.Ident](e) {
		obj, whole := s.Info.Uses[id], ast.Expr(id)
		if sel, ok := s.Parent(id).(*ast.SelectorExpr); ok && s.Info.Selections[sel] == nil {
			whole = sel
		}
		switch {
		case obj == nil || obj.Parent() == nil || site.Is[*types.PkgName](obj): // a member, or a qualifier
		case obj.Parent() == types.Universe:
			replace(id.Pos(), id.End(), id.Name)
		case obj.Parent() == obj.Pkg().Scope():
			replace(whole.Pos(), whole.End(), "$n"+strconv.Itoa(len(def.Names)))
			def.Names = append(def.Names, qualifiedName{obj.Pkg().Path(), obj.Name()})
		case site.Is[*types.TypeName](obj):
			s.Shape(sig.Recv() == nil)
			replace(id.Pos(), id.End(), "$t"+strconv.Itoa(site.As[*types.TypeParam](obj.Type()).Index()))
		default:
			i := slices.Index(parametersOf(sig), s.Var(id))
			s.Shape(i >= 0)
			def.Params[i].note(s, id, uses)
			uses++
			if sig.Variadic() && i == len(def.Params)-1 {
				call := site.As[*ast.CallExpr](s.Parent(id))
				s.Shape(call.Ellipsis.IsValid() && site.Last(call.Args) == id && len(def.Params[i].Places) == 1)
				replace(id.Pos(), call.Rparen, "$rest")
			} else {
				replace(id.Pos(), id.End(), "$p"+strconv.Itoa(i))
			}
		}
	}
	replace(e.End(), e.End(), "")
}

// note records a use of the parameter.
func (p *parameter) note(s *site.Site, use *ast.Ident, place int) {
	s.OnlyRead(use)
	first, parent := p.Places == nil, s.Parent(use)
	p.Places = append(p.Places, place)
	p.Passed = (first || p.Passed) && isPassed(s, use)
	p.Selected = (first || p.Selected) && site.Is[*ast.SelectorExpr](parent)
	p.Computed = p.Computed || site.Is[*ast.BinaryExpr](parent) || site.Is[*ast.UnaryExpr](parent)
}

// isPassed reports whether e is the argument for a parameter, or the value for a
// named field, that is declared with e's very type.
func isPassed(s *site.Site, e ast.Expr) bool {
	var declared types.Type
	switch parent := s.Parent(e).(type) {
	case *ast.KeyValueExpr:
		key, _ := parent.Key.(*ast.Ident)
		if field, ok := s.Info.Uses[key].(*types.Var); ok && field.IsField() {
			declared = field.Type()
		}
	case *ast.CallExpr:
		fn, i := s.Callee(parent), slices.Index(parent.Args, e)
		if fn == nil || i < 0 || fn.Signature().TypeParams() != nil {
			return false
		}
		declared = argumentType(site.As[*types.Signature](s.Underlying(parent.Fun)), i, parent.Ellipsis.IsValid())
	}
	return declared != nil && types.Identical(declared, s.Info.TypeOf(e))
}

// argumentType returns the type that the i'th argument of a call is converted to.
func argumentType(sig *types.Signature, i int, spread bool) types.Type {
	last := sig.Params().Len() - 1
	t := sig.Params().At(min(i, last)).Type()
	if sig.Variadic() && i >= last && !spread {
		return site.As[*types.Slice](t).Elem()
	}
	return t
}

// classify notes what may happen in body before its parameters are all read.
func (def *definition) classify(s *site.Site, body ast.Expr, sig *types.Signature) {
	operands := []ast.Expr{body}
	if call, ok := body.(*ast.CallExpr); ok && !s.Info.Types[call.Fun].IsType() {
		def.Call = s.Builtin(call, "new") != nil || !s.Info.Types[call.Fun].IsBuiltin()
		operands = slices.Clone(call.Args)
		if s.Callee(call) == nil && !s.Info.Types[call.Fun].IsBuiltin() {
			operands = append(operands, call.Fun)
		} else if sel, ok := call.Fun.(*ast.SelectorExpr); ok && s.Info.Selections[sel] != nil {
			operands = append(operands, sel.X)
		}
	}
	skips := astutil.Has(body, func(e *ast.BinaryExpr) bool { return e.Op == token.LAND || e.Op == token.LOR })
	def.Flat = !skips && !slices.ContainsFunc(operands, func(e ast.Expr) bool { return !s.IsPure(e) })
	def.Plain = def.Call && def.Flat && !slices.ContainsFunc(operands, func(e ast.Expr) bool {
		id, _ := e.(*ast.Ident)
		v, _ := s.Info.Uses[id].(*types.Var)
		return !slices.Contains(parametersOf(sig), v) && !isFixed(s, e)
	})
}

// isFixed reports whether e is the same whenever it is evaluated, and cannot panic.
func isFixed(s *site.Site, e ast.Expr) bool {
	return s.IsTotal(e) && !astutil.Has(e, func(id *ast.Ident) bool {
		v, ok := s.Info.Uses[id].(*types.Var)
		return ok && !v.IsField()
	})
}

// lastName returns x of x or p.x.
func lastName(e ast.Expr) *ast.Ident { return site.NonNil(site.LastName(e)) }
