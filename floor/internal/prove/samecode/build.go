package samecode

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// Build puts the given functions of c in SSA form. If c has errors, or the builder
// gives up on it, none of them will be the same as any.
func Build(c *workspace.Checked, decls []*ast.FuncDecl) (u *Unit) {
	u = &Unit{make(map[*ast.FuncDecl]*function)}
	if len(c.Errors) > 0 || c.Unit.UsesCgo() {
		return u
	}
	defer func() {
		if recover() != nil { // it is not written for constants that stand for others
			clear(u.functions)
		}
	}()

	info, variance := *c.Info, analyze.Variance(c)
	info.InitOrder, info.Types = nil, maps.Clone(info.Types)
	var files []*ast.File
	for _, file := range c.Files {
		trimmed, forms := *file, canon.NewFile(c, file)
		trimmed.Decls = slices.Clone(file.Decls)
		for i, d := range file.Decls {
			if fn, ok := d.(*ast.FuncDecl); ok && slices.Contains(decls, fn) {
				u.functions[fn] = &function{unit: c, file: file, decl: fn, forms: forms, variance: variance}
				hideConstants(&info, forms, fn)
			} else if ok {
				bodiless := *fn
				bodiless.Body, trimmed.Decls[i] = nil, &bodiless
			}
		}
		files = append(files, &trimmed)
	}
	program := ssa.NewProgram(c.Fset, ssa.BareInits)
	for _, imported := range c.Types.Imports() {
		program.CreatePackage(imported, nil, nil, true)
	}
	program.CreatePackage(c.Types, files, &info, false).Build()
	maps.DeleteFunc(u.functions, func(d *ast.FuncDecl, f *function) bool {
		obj, _ := c.Info.Defs[d.Name].(*types.Func)
		f.Function = program.FuncValue(obj)
		return f.Function == nil || f.Blocks == nil
	})
	return u
}

// hideConstants gives a value of its own to each constant expression in fn that names a
// constant of the workspace, or that varies by build. It is then equal only to itself,
// and not to the number that it happens to be today.
func hideConstants(info *types.Info, forms *canon.File, fn *ast.FuncDecl) {
	ast.Inspect(fn.Body, func(n ast.Node) bool {
		x, _ := n.(ast.Expr)
		tv := info.Types[x]
		if tv.Value == nil {
			return !tv.IsType()
		}
		if printer := forms.Exact(); !printer.Folds(x) {
			name := printer.Form(x) + tv.Value.ExactString()
			tv.Value = constant.MakeString("\x00" + name)
			if basic, ok := tv.Type.Underlying().(*types.Basic); !ok || basic.Info()&types.IsNumeric != 0 {
				tv.Value = constant.MakeUint64(cache.Sum([]byte(name)).Short()>>2 | 1)
			}
			info.Types[x] = tv
		}
		return false
	})
}

// A looseCode is an expression or a statement whose meaning SSA does not quite hold.
type looseCode struct {
	pos, end token.Pos
	form     string
}

// fixedParts returns the forms of all that the comparison cannot see into, and that must
// therefore be as it was. It returns false if f is beyond any proof.
func (f *function) fixedParts() (forms []string, ok bool) {
	info, variance := f.unit.Info, f.variance
	// The comments that tools obey, the comment that an example is checked by, and
	// whether a deferred call can set the results.
	for _, c := range f.forms.Obeyed() {
		if start := patch.Start(f.decl); start <= c.Pos() && c.Pos() <= f.decl.End() {
			forms = append(forms, c.Text, f.forms.Anchor(c, f.decl, f.source()))
		}
	}
	forms = append(forms, canon.Output(f.file, f.decl).Text(), fmt.Sprint(f.Recover != nil))

	shared := sharedVariables(f.Function)
	typeNames := make(map[string]bool)
	f.loose = nil
	fix := func(n ast.Node) {
		form := f.forms.Exact().Form(n)
		forms, f.loose = append(forms, form), append(f.loose, looseCode{n.Pos(), n.End(), form})
	}
	ok = true
	ast.PreorderStack(f.decl.Body, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.GenDecl: // types go by their names here, and constants by their places
			if n.Tok != token.VAR {
				fix(n)
			}
		case *ast.TypeSpec:
			ok = ok && !typeNames[n.Name.Name] && f.unit.Types.Scope().Lookup(n.Name.Name) == nil
			typeNames[n.Name.Name] = true
		case *ast.ArrayType: // its length is a number by now
			if n.Len != nil && info.Types[n.Len].Value != nil && !f.forms.Exact().Folds(n.Len) {
				fix(n)
			}
		case *ast.Ident: // the collector may come between two conversions
			ok = ok && (info.Uses[n] == nil || info.Uses[n].Pkg() != types.Unsafe) && info.TypeOf(n) != types.Typ[types.UnsafePointer]
		}
		if isEvaluatedAlone(n, stack) && (hasLooseOrder(info, shared, n) || astutil.HasOutside(n, astutil.IsFuncLit, func(x ast.Expr) bool {
			return roundsFloat(info, x) || info.Types[x].Value == nil && variance.Expr(x, f.file) != nil
		})) {
			fix(n)
		}
		return true
	})
	return forms, ok
}

func (f *function) source() []byte { return f.unit.Unit.Files[slices.Index(f.unit.Files, f.file)].Data }

// looseAt returns the form of the loose code that holds pos, or "".
func (f *function) looseAt(pos token.Pos) string {
	for _, code := range slices.Backward(f.loose) {
		if code.pos <= pos && pos < code.end {
			return code.form
		}
	}
	return ""
}

// roundsFloat reports whether x converts to a float. That keeps some machines from
// fusing a product with a sum, even where the type stays the same.
func roundsFloat(info *types.Info, x ast.Expr) bool {
	call, ok := x.(*ast.CallExpr)
	if !ok || !info.Types[call.Fun].IsType() {
		return false
	}
	basic, ok := info.TypeOf(x).Underlying().(*types.Basic)
	return ok && basic.Info()&(types.IsFloat|types.IsComplex) != 0 && astutil.Contains[*ast.BinaryExpr](call)
}
