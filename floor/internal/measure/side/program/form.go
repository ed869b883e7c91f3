package program

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Form is syntax with all taken out that cannot matter to a check: layout,
// comments, the names of locals, the spelling of constants, the wording of
// messages, and renames that the diff makes throughout.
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

// Form returns the form of a node of f, which may be on either side.
func (d *Diff) Form(f *File, n ast.Node, style Style) Form {
	p := printer{diff: d, File: f, Style: style}
	p.print(n)
	p.form.Text = p.text.String()
	return p.form
}

// Key returns the text of the whole of a node's form.
func (d *Diff) Key(f *File, n ast.Node) string { return d.Form(f, n, Style{}).Text }

type printer struct {
	*File
	Style
	diff *Diff
	row  ast.Node
	form Form
	text strings.Builder
}

func (p *printer) word(s string) {
	p.text.WriteString(s)
	p.text.WriteByte(' ')
}

func (p *printer) print(root ast.Node) {
	if root == nil {
		p.word("-")
		return
	}
	ast.Inspect(root, func(n ast.Node) bool {
		if n == nil {
			p.word(")")
			return false
		}
		if e, ok := n.(ast.Expr); ok && p.expr(e) || p.hole(n) {
			return false
		}
		var detail any
		switch n := n.(type) {
		case *ast.CommentGroup, *ast.EmptyStmt:
			return false
		case *ast.BinaryExpr:
			detail = n.Op
		case *ast.UnaryExpr:
			detail = n.Op
		case *ast.AssignStmt:
			detail = fmt.Sprint(n.Tok, len(n.Lhs))
		case *ast.IncDecStmt:
			detail = n.Tok
		case *ast.BranchStmt:
			detail = n.Tok
		case *ast.GenDecl:
			detail = n.Tok
		case *ast.ChanType:
			detail = n.Dir
		case *ast.TypeSpec:
			detail = n.Assign.IsValid()
		case *ast.ValueSpec:
			detail = fmt.Sprint(len(n.Names), n.Type != nil)
		case *ast.ForStmt:
			detail = fmt.Sprint(n.Init != nil, n.Post != nil)
		case *ast.RangeStmt:
			detail = n.Tok
		case *ast.SliceExpr:
			detail = fmt.Sprint(n.Low != nil, n.High != nil)
		}
		fmt.Fprintf(&p.text, "%T%v( ", n, detail)
		return true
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
	if !p.Shallow {
		return false
	}
	switch n := n.(type) {
	case *ast.BlockStmt:
		p.leave(n, nodes(n.List))
	case *ast.CaseClause:
		p.word("case")
		for _, e := range n.List {
			p.print(e)
		}
		p.leave(n, nodes(n.Body))
	case *ast.CommClause:
		p.print(n.Comm)
		p.leave(n, nodes(n.Body))
	case *ast.StructType:
		p.leave(n, nodes(n.Fields.List))
	default:
		return false
	}
	return true
}

func (p *printer) leave(owner ast.Node, items []ast.Node) {
	p.word("{}")
	p.form.Holes = append(p.form.Holes, Hole{owner, items})
}

// expr reports whether it has printed e.
func (p *printer) expr(e ast.Expr) bool {
	if v := p.Info.Types[e].Value; v != nil && v.Kind() != constant.Unknown && p.foldable(e) {
		p.constant(e, v)
		return true
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		p.print(e.X)
	case *ast.BasicLit:
		p.constant(e, constant.MakeFromLiteral(e.Value, e.Kind, 0))
	case *ast.InterfaceType:
		if len(e.Methods.List) > 0 {
			return false
		}
		p.word("any")
	case *ast.Ident:
		p.ident(e)
	case *ast.SelectorExpr:
		if p.imported(e.X) != "" {
			ref, _ := p.RefOf(e)
			p.word(p.diff.Current(p.File, ref).String())
		} else {
			p.word("dot(")
			p.print(e.X)
			p.member(p.Info.Uses[e.Sel], e.Sel.Name)
		}
	case *ast.CallExpr:
		p.call(e)
	case *ast.CompositeLit:
		p.literal(e, true)
	default:
		return false
	}
	return true
}

// foldable reports whether a constant expression may stand as its value. One
// that names a constant of the source may not: the name is what a test says.
func (p *printer) foldable(e ast.Expr) bool {
	return !Has(e, func(id *ast.Ident) bool {
		obj := p.Info.Uses[id]
		if _, isFunc := obj.(*types.Builtin); isFunc || p.Local(id) != nil {
			return true
		}
		ref, ok := p.refOf(obj)
		return ok && p.Own(ref) && !p.diff.steady(p.File, ref)
	})
}

func (p *printer) constant(e ast.Expr, v constant.Value) {
	if p.NoValues {
		p.word("#")
		return
	}
	// 1 and int64(1) and 1.0 are not equal where any type will do.
	if t := p.Info.TypeOf(e); t != nil {
		p.text.WriteString(types.Default(t).Underlying().String())
		if named, ok := types.Unalias(t).(*types.Named); ok {
			ref, _ := p.refOf(named.Obj())
			p.text.WriteString(p.diff.Current(p.File, ref).String())
		}
	}
	p.word("#" + v.ExactString())
}

func (p *printer) ident(id *ast.Ident) {
	obj := p.Info.ObjectOf(id)
	if local := p.Local(id); local != nil {
		i := slices.Index(p.form.Locals, local)
		if i < 0 {
			i, p.form.Locals = len(p.form.Locals), append(p.form.Locals, local)
		}
		p.word("$" + strconv.Itoa(i))
	} else if ref, ok := p.RefOf(id); ok && !strings.Contains(ref.Name, ".") {
		p.word(p.diff.Current(p.File, ref).String())
	} else {
		p.member(obj, id.Name)
	}
}

// member prints a field or a method by its name alone, so that its form does
// not change with the type that has it.
func (p *printer) member(obj types.Object, name string) {
	if field, ok := obj.(*types.Var); ok && field.Pkg() != nil {
		name = p.diff.Current(p.File, Ref{field.Pkg().Path(), "." + name}).Base()
	} else if ref, ok := p.refOf(obj); ok {
		name = p.diff.Current(p.File, ref).Base()
	}
	p.word(name)
}

func (p *printer) call(call *ast.CallExpr) {
	p.word("call(")
	callee, role := p.Callee(call), p.Role(call)
	sel, _ := call.Fun.(*ast.SelectorExpr)
	switch plain := strings.TrimSuffix(callee.Name, "f"); {
	case role == Fail && sel != nil && p.IsTesting(sel.X): // whether it goes on afterwards or not
		p.word("fail")
		p.print(sel.X)
	case role == Assert && testifyArity[plain] > 0 && strings.Contains(callee.Path, "stretchr/testify"):
		p.word("testify." + plain)
	default:
		p.print(call.Fun)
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
					p.print(inner)
				}
			}
		case p.Shallow && entry != nil && strings.HasSuffix(p.Callee(entry).Name, "Entry") && p.Role(entry) != Other:
			entries = append(entries, entry)
		default:
			p.print(arg)
		}
	}
	if p.Shallow && strings.Contains(callee.Name, "DescribeTable") {
		p.leave(call, entries)
	}
	if call.Ellipsis.IsValid() && len(messages) == 0 {
		p.word("...")
	}
	p.word(")")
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

// literal prints a composite literal the same whether or not it names its
// fields, or the types of its elements.
func (p *printer) literal(lit *ast.CompositeLit, typed bool) {
	p.word("literal(")
	if typed && lit.Type != nil {
		p.print(lit.Type)
	}
	if p.Shallow && p.IsTable != nil && p.IsTable(lit) {
		p.leave(lit, nodes(lit.Elts))
		return
	}
	t := p.Info.TypeOf(lit)
	for _, elt := range p.Elements(lit) {
		if elt.Field != nil {
			if p.Columns != nil && lit == p.row && !p.Columns[elt.Field.Name()] || !typed && isString(elt.Field.Type()) && labelName.MatchString(elt.Field.Name()) && p.Test && p.Package.IsLabel(elt.Field) {
				continue
			}
			p.member(elt.Field, elt.Field.Name())
		} else if elt.Key != nil {
			p.print(elt.Key)
		}
		if inner, ok := elt.Value.(*ast.CompositeLit); ok && elt.Field == nil && t != nil {
			container, ok := t.Underlying().(interface{ Elem() types.Type })
			p.literal(inner, !ok || types.IsInterface(container.Elem()))
		} else {
			p.print(elt.Value)
		}
	}
	p.word(")")
}

// Row is like [Diff.Form] for an element of a table.
func (d *Diff) Row(f *File, row ast.Node, style Style) Form {
	p := printer{diff: d, File: f, Style: style}
	if pair, ok := row.(*ast.KeyValueExpr); ok {
		p.print(pair.Key)
		row = pair.Value
	}
	if lit, ok := row.(*ast.CompositeLit); ok {
		p.row = lit
		p.literal(lit, false)
	} else {
		p.print(row)
	}
	p.form.Text = p.text.String()
	return p.form
}

// An Element is part of a composite literal.
type Element struct {
	Field      *types.Var // in a struct whose type is known
	Key, Value ast.Expr
}

// Elements returns the parts of a literal, with a struct's in their own order.
func (f *File) Elements(lit *ast.CompositeLit) []Element {
	var fields []*types.Var
	if t := f.Info.TypeOf(lit); t != nil {
		if s, ok := Deref(t).Underlying().(*types.Struct); ok {
			fields = slices.Collect(s.Fields())
		}
	}
	elements := make([]Element, len(lit.Elts))
	for i, elt := range lit.Elts {
		e := Element{Value: elt}
		if pair, ok := elt.(*ast.KeyValueExpr); ok {
			e.Key, e.Value = pair.Key, pair.Value
			if at := slices.IndexFunc(fields, func(field *types.Var) bool { return IsIdent(pair.Key, field.Name()) }); at >= 0 {
				e.Field = fields[at]
			}
		} else if i < len(fields) {
			e.Field = fields[i]
		}
		elements[i] = e
	}
	slices.SortStableFunc(elements, func(a, b Element) int { return slices.Index(fields, a.Field) - slices.Index(fields, b.Field) })
	return elements
}

// IsOrdering reports whether op is one of < <= > >=.
func IsOrdering(op token.Token) bool {
	return op == token.LSS || op == token.LEQ || op == token.GTR || op == token.GEQ
}
