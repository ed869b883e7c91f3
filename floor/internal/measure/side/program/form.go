package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Form is a canonical form with all else taken out that cannot matter to a
// check: the wording of messages, the order of a literal's fields, the names of
// the tests' own constants, and renames that the diff makes throughout.
type Form struct {
	Text   string
	Locals []types.Object // in the order of their first mention
	Holes  []Hole
}

// A Hole is a list that a shallow form leaves out, so that it can be compared
// item by item.
type Hole struct {
	Owner ast.Node // a block, a clause, a table's literal, DescribeTable or a struct type
	Items []ast.Node
}

// A Style says what else a form leaves out.
type Style struct {
	// Shallow leaves holes for statements, for the fields of structs and for
	// the rows of the literals for which IsTable is true.
	Shallow bool
	IsTable func(*ast.CompositeLit) bool
	// NoValues gives all constants the same form.
	NoValues bool
	// Columns, if not nil, has the only fields of a row to look at.
	Columns map[string]bool
}

// Canon returns f as package canon sees it.
func (f *File) Canon() *canon.File {
	if f.canon == nil {
		i := slices.IndexFunc(f.Package.units, func(c *workspace.Checked) bool { return slices.Contains(c.Files, f.Syntax) })
		f.canon = canon.NewFile(f.Package.units[i], f.Syntax)
	}
	return f.canon
}

// ExactForm returns the form of d from which nothing more is taken out.
func (d *Decl) ExactForm() string { return d.Canon().Exact().Form(d.Node) }

// Form returns the form of a node of f, which may be on either side.
func (d *Diff) Form(f *File, n ast.Node, style Style) Form {
	p := d.printer(f, style)
	p.out.Node(n)
	return p.form()
}

// Row is like [Diff.Form] for an element of a table.
func (d *Diff) Row(f *File, row ast.Node, style Style) Form {
	p := d.printer(f, style)
	p.row = row.(ast.Expr)
	if pair, ok := row.(*ast.KeyValueExpr); ok {
		p.out.Node(pair.Key)
		p.row = pair.Value
	}
	p.out.Element(p.row)
	return p.form()
}

// Key returns the text of the whole of a node's form.
func (d *Diff) Key(f *File, n ast.Node) string { return d.Form(f, n, Style{}).Text }

// A printer holds the hooks that make a canonical form a [Form].
type printer struct {
	*File
	Style
	diff  *Diff
	out   *canon.Printer
	row   ast.Expr
	holes []Hole
}

func (d *Diff) printer(f *File, style Style) *printer {
	p := &printer{File: f, Style: style, diff: d}
	p.out = f.Canon().Printer(canon.Hooks{
		Fold: p.fold, KeepAlias: p.keepAlias, Name: p.name, Visit: p.visit, Elements: p.elements,
		WalkMembers: style.Shallow, NumberTypes: true,
	})
	return p
}

func (p *printer) form() Form { return Form{p.out.Flush(), p.out.Locals, p.holes} }

// fold reports whether a constant may stand as its value. One of the source may
// not: the name is what a test says.
func (p *printer) fold(k *types.Const) bool {
	ref, global := p.refOf(k)
	return global && (!p.Own(ref) || p.diff.steady(p.File, ref))
}

// keepAlias keeps the name of an alias that the diff points elsewhere. That edit
// is judged where it is made, and not again at each use.
func (p *printer) keepAlias(alias *types.TypeName) bool {
	ref, global := p.refOf(alias)
	return global && p.diff.retyped[ref]
}

// name follows renames. It gives a field or a method its name alone, so that its
// form does not change with the type that has it.
func (p *printer) name(path, name string) string {
	ref := p.diff.Current(p.File, p.ref(path, name))
	if strings.Contains(name, ".") {
		return ref.Base()
	}
	return ref.String()
}

func (p *printer) visit(n ast.Node) bool {
	e, _ := n.(ast.Expr)
	if p.NoValues && p.isValue(e) {
		p.out.Word("#")
		return true
	}
	if call, ok := n.(*ast.CallExpr); ok && p.Info.Types[call].Value == nil {
		p.call(call)
		return true
	}
	return p.Shallow && p.hole(n)
}

// isValue reports whether e is a constant that names nothing of the source.
func (p *printer) isValue(e ast.Expr) bool {
	_, isLiteral := e.(*ast.BasicLit)
	return isLiteral || p.Info.Types[e].Value != nil && !Has(e, func(id *ast.Ident) bool {
		obj := p.Info.Uses[id]
		if k, ok := obj.(*types.Const); ok {
			return k.Pkg() != nil && !p.fold(k)
		}
		ref, global := p.refOf(obj)
		_, isBuiltin := obj.(*types.Builtin)
		return isBuiltin || global && p.Own(ref) || p.Local(id) != nil
	})
}

func nodes[T ast.Node](list []T) []ast.Node {
	all := make([]ast.Node, len(list))
	for i, n := range list {
		all[i] = n
	}
	return all
}

// hole reports whether it has dealt with n by leaving a hole.
func (p *printer) hole(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.BlockStmt:
		p.leave(n, nodes(n.List))
	case *ast.CaseClause:
		p.out.Word("case")
		for _, e := range n.List {
			p.out.Node(e)
		}
		p.leave(n, nodes(n.Body))
	case *ast.CommClause:
		p.out.Node(n.Comm)
		p.leave(n, nodes(n.Body))
	case *ast.StructType:
		p.leave(n, nodes(n.Fields.List))
	default:
		return false
	}
	return true
}

func (p *printer) leave(owner ast.Node, items []ast.Node) {
	p.out.Word("{}")
	p.holes = append(p.holes, Hole{owner, items})
}

// call writes a call without its messages.
func (p *printer) call(call *ast.CallExpr) {
	p.out.Word("call(")
	callee, role := p.Callee(call), p.Role(call)
	sel, _ := call.Fun.(*ast.SelectorExpr)
	switch plain := strings.TrimSuffix(callee.Name, "f"); {
	case role == Fail && sel != nil && p.IsTesting(sel.X): // whether it goes on afterwards or not
		p.out.Word("fail")
		p.out.Node(sel.X)
	case role == Assert && testifyArity[plain] > 0 && strings.Contains(callee.Path, "stretchr/testify"):
		p.out.Word("testify." + plain)
	default:
		p.out.Node(call.Fun)
	}
	messages := p.Messages(call)
	var entries []ast.Node
	for i, arg := range call.Args {
		entry, _ := arg.(*ast.CallExpr)
		switch {
		case slices.Contains(messages, arg) || p.isLabelArgument(call, i):
			// What a message computes may have effects of its own.
			for inner := range Find[*ast.CallExpr](arg) {
				if !p.IsPure(inner) && p.worthKeeping(call, role) {
					p.out.Node(inner)
				}
			}
		case p.Shallow && entry != nil && strings.HasSuffix(p.Callee(entry).Name, "Entry") && p.Role(entry) != Other:
			entries = append(entries, entry)
		default:
			p.out.Node(arg)
		}
	}
	if p.Shallow && strings.Contains(callee.Name, "DescribeTable") {
		p.leave(call, entries)
	}
	if call.Ellipsis.IsValid() && len(messages) == 0 {
		p.out.Word("...")
	}
	p.out.Word(")")
}

// worthKeeping reports whether a call's message is evaluated in a test that
// has not failed yet.
func (p *printer) worthKeeping(call *ast.CallExpr, role Role) bool {
	return role != Fail && !strings.HasPrefix(p.Callee(call).Base(), "Skip")
}

func (p *printer) isLabelArgument(call *ast.CallExpr, i int) bool {
	signature, ok := p.Info.TypeOf(call.Fun).(*types.Signature)
	if !ok || signature.Params().Len() == 0 || !p.Test {
		return false
	}
	param := signature.Params().At(min(i, signature.Params().Len()-1))
	return isString(param.Type()) && p.Package.IsLabel(param)
}

func isString(t types.Type) bool { return t == types.Typ[types.String] }

var labelName = regexp.MustCompile(`(?i)^(test|case)?(name|desc|description|title|label|about|comment|msg|message|why|reason)$`)

// elements leaves out the rows of a table, and of a row what only labels it.
func (p *printer) elements(lit *ast.CompositeLit, nested bool) []canon.Element {
	if p.Shallow && p.IsTable != nil && p.IsTable(lit) {
		p.leave(lit, nodes(lit.Elts))
		return nil
	}
	return slices.DeleteFunc(p.Elements(lit), func(e canon.Element) bool {
		if e.Field == nil {
			return false
		}
		if p.Columns != nil && lit == p.row && !p.Columns[e.Field.Name()] {
			return true
		}
		return nested && p.Test && isString(e.Field.Type()) && labelName.MatchString(e.Field.Name()) && p.Package.IsLabel(e.Field)
	})
}

// Elements returns the parts of a literal, with a struct's in their own order.
func (f *File) Elements(lit *ast.CompositeLit) []canon.Element {
	elements := canon.Elements(f.Info, lit)
	slices.SortStableFunc(elements, func(a, b canon.Element) int { return a.Index - b.Index })
	return elements
}

// IsOrdering reports whether op is one of < <= > >=.
func IsOrdering(op token.Token) bool {
	return op == token.LSS || op == token.LEQ || op == token.GTR || op == token.GEQ
}
