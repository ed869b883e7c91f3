package checks

import (
	"go/ast"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// Some steps have no form in common, and still do the same for their test.

// isVariant reports whether two steps differ in no way that a check can see.
func (c *comparison) isVariant(b, a ast.Node, ctx context) bool {
	return c.preallocates(b, a) || c.rewordsError(b, a) || c.keepsOwnersRights(b, a) || c.movesToTempDir(b, a) || ctx.inTest && c.cleansUpAlike(b, a)
}

var makesFile = []string{"os.WriteFile", "os.Mkdir", "os.MkdirAll", "os.OpenFile"}

// keepsOwnersRights reports whether a file is made with other rights for others than its owner, in
// a package that never looks at them. Scanners for security ask for that:
//
//	os.WriteFile(name, data, 0o644)   =>   os.WriteFile(name, data, 0o600)
func (c *comparison) keepsOwnersRights(b, a ast.Node) bool {
	const owner = 0o700
	mode := func(d *program.Decl, step ast.Node) (arg ast.Expr, rights uint64) {
		call := program.CallOf(valueOf(d, step))
		if call == nil || !slices.Contains(makesFile, d.Callee(call).String()) || !astutil.Is[*ast.BasicLit](astpart.Last(call.Args)) {
			return nil, 0
		}
		rights, _ = strconv.ParseUint(d.Text(astpart.Last(call.Args)), 0, 32)
		return astpart.Last(call.Args), rights
	}
	was, old := mode(c.Before, b)
	now, rights := mode(c.After, a)
	if was == nil || now == nil || old&owner != rights&owner {
		return false
	}
	return !slices.ContainsFunc(c.After.Package.Files, func(f *program.File) bool {
		return program.ContainsAny(f.Data, ".Perm()", ".Mode()&", ".Mode() ", "ModePerm")
	}) &&
		c.sameBut(b, a, was, now)
}

// movesToTempDir reports whether a test makes a file in a temporary folder of its own that it made in the repository, or in the system's:
//
//	"out.bin"   =>   filepath.Join(t.TempDir(), "out.bin")        os.CreateTemp(".", "x")   =>   os.CreateTemp(t.TempDir(), "x")
func (c *comparison) movesToTempDir(b, a ast.Node) bool {
	before, after := c.Before, c.After
	was, now := program.CallOf(valueOf(before, b)), program.CallOf(valueOf(after, a))
	if was != nil && now != nil && before.Idiom(was) == "os.CreateTemp" && len(was.Args) == 2 && len(now.Args) == 2 {
		return isText(before, was.Args[0]) && inTempDir(after, now.Args[0]) && c.sameBut(b, a, was.Args[0], now.Args[0])
	}
	for shared := range astutil.Find[*ast.CallExpr](b) {
		if before.Callee(shared).String() == "os.TempDir" && astutil.Has(a, func(own *ast.CallExpr) bool { return isTempDir(after, own) && c.sameBut(b, a, shared, own) }) {
			return c.bindOutputs(b, a)
		}
	}
	return astutil.Has(a, func(join *ast.CallExpr) bool {
		return joinsPath(after, join) && len(join.Args) == 2 && isTempDir(after, join.Args[0]) && astutil.Has(b, func(old *ast.BasicLit) bool {
			name, _ := before.StringValue(old)
			base, isText := after.StringValue(join.Args[1])
			isTracked := slices.ContainsFunc(c.diff.Before.Tree.Files(), func(file string) bool { return strings.HasPrefix(file+"/", path.Join(before.Package.Dir, name)+"/") })
			return isText && path.Base(name) == base && !isTracked && c.sameBut(b, a, old, join) && c.bindOutputs(b, a)
		})
	})
}

// sameBut reports whether two steps are the same but for one expression of each.
func (c *comparison) sameBut(b, a ast.Node, was, now ast.Expr) bool {
	style := program.Style{Mask: func(e ast.Expr) bool { return e == was || e == now }}
	x, y := c.diff.Form(c.Before.File, b, style), c.diff.Form(c.After.File, a, style)
	return x.Text == y.Text && c.unify(x.Locals, y.Locals, b, a)
}

// cleansUpAlike reports whether a test's clean-up runs the closure that it used to defer:
//
//	defer func() {...}()   =>   t.Cleanup(func() {...})
func (c *comparison) cleansUpAlike(b, a ast.Node) bool {
	later, _ := b.(*ast.DeferStmt)
	call := program.CallOf(a)
	return later != nil && astutil.IsFuncLit(later.Call.Fun) && !c.Before.Calls(b, ".recover") &&
		call != nil && len(call.Args) == 1 && c.After.Idiom(call) == "testing.Cleanup" && c.identical(later.Call.Fun, call.Args[0])
}

// preallocates reports whether an empty slice or map that is about to be filled now has room for that:
//
//	var names []string   =>   names := make([]string, 0, len(items))
func (c *comparison) preallocates(b, a ast.Node) bool {
	outputs, value := normal.Outputs(c.After.File, a)
	call := program.CallOf(value)
	if len(outputs) != 1 || call == nil || c.After.Callee(call).String() != ".make" || !isEmptyMake(c.After, call) {
		return false
	}
	local := c.After.Local(outputs[0])
	isFilled := astutil.Has(c.After.Node, func(s *ast.AssignStmt) bool {
		return s != a && c.After.Local(c.After.Root(s.Lhs[0])) == local
	})
	old := emptyLocal(c.Before, b)
	return old != nil && local != nil && isFilled && types.TypeString(old.Type(), nil) == types.TypeString(local.Type(), nil) && c.bind(old, local)
}

func isEmptyMake(d *program.Decl, call *ast.CallExpr) bool {
	return d.Computes(call) && (astutil.Is[*types.Map](d.Underlying(call)) || astutil.Is[*types.Slice](d.Underlying(call)) && len(call.Args) > 1 && d.IsZero(call.Args[1]))
}

// emptyLocal returns the local that a statement declares with no value or with no elements, or nil.
func emptyLocal(d *program.Decl, n ast.Node) types.Object {
	if decl, ok := n.(*ast.DeclStmt); ok {
		n = decl.Decl.(*ast.GenDecl).Specs[0]
	}
	targets, values := astpart.Assignment(n)
	if len(targets) != 1 {
		return nil
	}
	lit, isLiteral := astpart.Last(values).(*ast.CompositeLit)
	call, isCall := astpart.Last(values).(*ast.CallExpr)
	if len(values) == 0 || isLiteral && len(lit.Elts) == 0 || isCall && d.Callee(call).String() == ".make" && isEmptyMake(d, call) {
		return d.Local(targets[0])
	}
	return nil
}

// rewordsError reports whether a fake or a helper hands back the same error in other words, and no
// string of the package is a part of just one of the two:
//
//	return errors.New("Disk full!")   =>   return errors.New("disk full")
func (c *comparison) rewordsError(b, a ast.Node) bool {
	was, now := errorText(c.Before, b), errorText(c.After, a)
	if was == nil || now == nil {
		return false
	}
	old, _ := c.Before.StringValue(was)
	text, _ := c.After.StringValue(now)
	if strings.Count(old, "%w") != strings.Count(text, "%w") || text == "" {
		return false
	}
	tellsApart := func(other string) bool {
		const shortest = 4 // anything shorter is found by chance
		return len(other) >= shortest && (strings.Contains(old, other) != strings.Contains(text, other) || strings.Contains(other, old) || strings.Contains(other, text))
	}
	return !astutil.Has(c.After.Node, func(lit *ast.BasicLit) bool {
		other, _ := c.After.StringValue(lit)
		return lit != now && tellsApart(other)
	}) && !slices.ContainsFunc(c.After.Package.Decls, func(d *program.Decl) bool {
		return d.Name != c.After.Name && slices.ContainsFunc(slices.Collect(maps.Keys(d.Strings())), tellsApart)
	}) && c.sameBut(b, a, was, now)
}

// errorText returns the literal of the error that a statement makes and returns or sends, or nil.
func errorText(d *program.Decl, n ast.Node) ast.Expr {
	var made ast.Expr
	switch n := n.(type) {
	case *ast.ReturnStmt:
		made = astpart.Last(n.Results)
	case *ast.SendStmt:
		made = n.Value
	}
	call := program.CallOf(made)
	if call == nil || len(call.Args) == 0 || !astutil.Is[*ast.BasicLit](call.Args[0]) || !d.Calls(call, "errors.New", "fmt.Errorf") {
		return nil
	}
	return call.Args[0]
}
