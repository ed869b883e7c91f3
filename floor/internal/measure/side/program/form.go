package program

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
)

// A Form is a canonical form with all else taken out that cannot matter to a
// check: the wording of messages, the order of a literal's fields, the names of
// the tests' own constants, and renames that the diff makes throughout.
type Form struct {
	Text   string
	Locals []types.Object // in the order of their first mention
	Holes  []Hole
	Masked []ast.Expr // see [Style.Mask]
}

// A Hole is a list that a shallow form leaves out, so that it can be compared
// item by item.
type Hole struct {
	Owner ast.Node // a block, a clause, a table's literal, DescribeTable or a struct type
	Items []ast.Node
}

// A Style says what else a form leaves out.
type Style struct {
	// IsTable, if not nil, makes the form shallow. That leaves holes for
	// statements, for the fields of structs and for the rows of tables.
	IsTable func(*ast.CompositeLit) bool
	// NoNumbers gives all numeric constants the same form.
	NoNumbers bool
	// Columns, if not nil, has the only fields of a row to look at.
	Columns []string
	// Mask, if not nil, chooses expressions that all get the same form, to be compared apart.
	Mask func(ast.Expr) bool
	// Omit, if not nil, chooses elements and arguments to leave out.
	Omit func(canon.Element) bool
}

func (s Style) shallow() bool { return s.IsTable != nil }

// Canon returns f as package canon sees it.
func (f *File) Canon() *canon.File {
	if f.canon == nil {
		f.canon = canon.NewFile(f.unit, f.Syntax)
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
	// A row need not name its type, but the rows of a list of interfaces differ in it.
	if named, ok := canon.Deref(p.Info.TypeOf(p.row)).(*types.Named); ok && astutil.Is[*types.Struct](named.Underlying()) {
		if ref, global := p.refOf(named.Obj()); global && !p.isRowType(ref) {
			p.out.Word(p.name(ref.Path, ref.Name), strconv.FormatBool(astutil.Is[*types.Pointer](p.Info.TypeOf(p.row))))
		}
	}
	p.out.Element(p.row)
	return p.form()
}

// isRowType reports whether a type is one of the tests' own that has no methods.
func (p *printer) isRowType(ref Ref) bool {
	own := p.Package.Lookup(ref.Name)
	return ref.Path == p.Package.Path && own != nil && own.Test &&
		!slices.ContainsFunc(p.Package.Decls, func(d *Decl) bool { return d.Receiver() == ref.Name })
}

// Key returns the text of the whole of a node's form.
func (d *Diff) Key(f *File, n ast.Node) string { return d.Form(f, n, Style{}).Text }

// A printer holds the hooks that make a canonical form a [Form].
type printer struct {
	*File
	Style
	diff   *Diff
	out    *canon.Printer
	row    ast.Expr
	holes  []Hole
	masked []ast.Expr
}

func (d *Diff) printer(f *File, style Style) *printer {
	p := &printer{File: f, Style: style, diff: d}
	p.out = f.Canon().Printer(canon.Hooks{
		Fold: p.fold, KeepAlias: p.keepAlias, Name: p.name, Visit: p.visit, Elements: p.elements, Interchangeable: p.isRetyped,
		WalkMembers: style.shallow(), NumberTypes: true,
	})
	return p
}

func (p *printer) form() Form { return Form{p.out.Flush(), p.out.Locals, p.holes, p.masked} }

// fold reports whether a constant may stand as its value. One of the source may
// not, since the name is what a test says, unless the other side of the diff lacks that name.
func (p *printer) fold(k *types.Const) bool {
	ref, global := p.refOf(k)
	return global && (!p.Own(ref) || p.diff.steady(p.File, ref) || p.isDraft() && p.diff.migration().constants[ref])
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
	if path == "io/ioutil" && name == "Discard" {
		path = "io"
	} else if path == "golang.org/x/net/context" {
		path = "context"
	}
	ref := p.diff.Current(p.File, p.ref(path, name))
	if strings.HasPrefix(name, ".") { // another struct may keep the name that one gives up
		ref = cmp.Or(p.diff.renamed[ref], ref)
	}
	if p.isDraft() {
		ref = cmp.Or(p.diff.migration().synonyms[ref], ref)
	}
	if strings.Contains(name, ".") {
		return ref.Base()
	}
	return ref.String()
}

func (p *printer) visit(n ast.Node) bool {
	e, _ := n.(ast.Expr)
	if e != nil && p.Mask != nil && p.Mask(e) {
		p.out.Word("?")
		p.masked = append(p.masked, e)
		return true
	}
	if p.NoNumbers && IsNumber(p.Info.Types[e].Value) && p.isValue(e) {
		p.out.Word("#")
		return true
	}
	if p.isDraft() && (p.migrate(e) || p.Info.Types[e].Value == nil && p.respell(e)) {
		return true
	}
	if call, ok := n.(*ast.CallExpr); ok && p.Info.Types[call].Value == nil {
		p.call(call)
		return true
	}
	return p.shallow() && p.hole(n)
}

// isValue reports whether e is a constant that names nothing of the source.
func (p *printer) isValue(e ast.Expr) bool {
	return astutil.Is[*ast.BasicLit](e) || p.Info.Types[e].Value != nil && !astutil.Has(e, func(id *ast.Ident) bool {
		obj := p.Info.Uses[id]
		if k, ok := obj.(*types.Const); ok {
			return k.Pkg() != nil && !p.fold(k)
		}
		ref, global := p.refOf(obj)
		return astutil.Is[*types.Builtin](obj) || global && p.Own(ref) || p.Local(id) != nil
	})
}

// Nodes returns a list of any one type as a list of nodes.
func Nodes[T ast.Node](list []T) (all []ast.Node) {
	for _, n := range list {
		all = append(all, n)
	}
	return all
}

// hole reports whether it has dealt with n by leaving a hole.
func (p *printer) hole(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.BlockStmt:
		p.leave(n, Nodes(n.List))
	case *ast.CaseClause:
		p.out.Word("case")
		for _, e := range n.List {
			p.out.Node(e)
		}
		p.leave(n, Nodes(n.Body))
	case *ast.CommClause:
		p.out.Node(n.Comm)
		p.leave(n, Nodes(n.Body))
	case *ast.StructType:
		p.leave(n, Nodes(n.Fields.List))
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
	if p.isDraft() && p.idiom(call) {
		return
	}
	p.out.Word("call(")
	callee, role := p.Callee(call), p.Role(call)
	sel, _ := call.Fun.(*ast.SelectorExpr)
	args, rebound := p.arguments(call)
	switch plain := strings.TrimSuffix(callee.Name, "f"); {
	case rebound:
		p.out.Word(p.diff.Current(p.File, callee).String())
	case role == Fail && sel != nil && p.IsTesting(sel.X): // whether it goes on afterwards or not
		p.out.Word("fail")
		p.out.Node(sel.X)
	case role == Skip && sel != nil && p.IsTesting(sel.X):
		p.out.Word("skip")
		p.out.Node(sel.X)
	case role == Assert && TestifyArity(callee.Name) > 0 && strings.Contains(callee.Path, "/testify/"):
		p.out.Word("testify." + plain)
	case p.isDraft() && p.couldInfer(call):
		p.out.Node(astpart.Uninstantiated(call.Fun))
	default:
		p.out.Node(call.Fun)
	}
	messages := p.Messages(call)
	var entries []ast.Node
	for _, arg := range args {
		entry, _ := arg.(*ast.CallExpr)
		switch {
		case p.Omit != nil && p.Omit(canon.Element{Value: arg}):
		case slices.Contains(messages, arg) || p.isLabelArgument(call, slices.Index(call.Args, arg)):
			// What a message computes may have effects of its own.
			for inner := range astutil.Find[*ast.CallExpr](arg) {
				if !p.IsPure(inner) && p.worthKeeping(call, role) {
					p.out.Node(inner)
				}
			}
		case p.shallow() && entry != nil && strings.HasSuffix(p.Callee(entry).Name, "Entry") && p.Role(entry) != Other:
			entries = append(entries, entry)
		default:
			p.out.Node(arg)
		}
	}
	if p.shallow() && strings.Contains(callee.Name, "DescribeTable") {
		p.leave(call, entries)
	}
	if call.Ellipsis.IsValid() && len(messages) == 0 {
		p.out.Word("...")
	}
	p.out.Word(")")
}

// isDraft reports whether f is of a check in normal form. Its forms then leave out
// what the check passes for inert parameters and fields, and know idioms.
func (f *File) isDraft() bool { return f.origins != nil }

// worthKeeping reports whether a call's message is evaluated in a test that
// has not failed yet.
func (p *printer) worthKeeping(call *ast.CallExpr, role Role) bool {
	return role != Fail && !strings.HasPrefix(p.Callee(call).Base(), "Skip")
}

func (p *printer) isLabelArgument(call *ast.CallExpr, i int) bool {
	signature, ok := p.Info.TypeOf(call.Fun).(*types.Signature)
	if !ok || i < 0 || signature.Params().Len() == 0 || !p.Test {
		return false
	}
	i = min(i, signature.Params().Len()-1)
	var param types.Object = signature.Params().At(i)
	if !isString(param.Type()) {
		return false
	}
	if callee := p.Callee(call); callee.Path == p.Package.Path { // its file may have another version of the parameter
		if own := p.Package.Lookup(callee.Name); own != nil && own.Func != nil && i < len(Params(own.Func.Type)) {
			param = own.Info.Defs[Params(own.Func.Type)[i]]
		}
	}
	return param != nil && p.Package.IsLabel(param)
}

func isString(t types.Type) bool { return t == types.Typ[types.String] }

var (
	rowName   = regexp.MustCompile(`(?i)^(test|case)?(name|desc|description|title|label)$`)
	labelName = regexp.MustCompile(rowName.String() + `|^(test|case)?(about|comment|doc|scenario|summary|msg|message|why|reason)$`)
)

// RowNames returns the strings that d's literals have in a column such as "name".
func (d *Decl) RowNames() (names []string) {
	for row := range astutil.Find[*ast.CompositeLit](d.Node) {
		for _, cell := range d.Elements(row) {
			if text, ok := d.StringValue(cell.Value); ok && cell.Field != nil && rowName.MatchString(cell.Field.Name()) {
				names = append(names, text)
			}
		}
	}
	return names
}

// elements leaves out the rows of a table, and of a row what only labels it.
func (p *printer) elements(lit *ast.CompositeLit, nested bool) []canon.Element {
	if p.shallow() && p.IsTable(lit) {
		p.leave(lit, Nodes(lit.Elts))
		return nil
	}
	elements := p.ungrouped(lit)
	if !slices.ContainsFunc(elements, func(e canon.Element) bool { return e.Field == nil || e.Field.Pkg() == nil }) {
		// The struct may have put its fields in another order.
		name := func(e canon.Element) string { return p.name(e.Field.Pkg().Path(), "."+e.Field.Name()) }
		slices.SortFunc(elements, func(a, b canon.Element) int { return strings.Compare(name(a), name(b)) })
	}
	return slices.DeleteFunc(elements, func(e canon.Element) bool {
		if e.Field == nil {
			return p.Omit != nil && p.Omit(e)
		}
		if p.isDraft() && (p.diff.IsInertField(p.File, e.Field, e.Value) || p.isDefault(e) || p.isUnreadLogger(e.Value)) {
			return true
		}
		if p.Columns != nil && lit == p.row && !slices.Contains(p.Columns, e.Field.Name()) {
			return true
		}
		return nested && p.Test && isString(e.Field.Type()) && labelName.MatchString(e.Field.Name()) && p.Package.IsLabel(e.Field)
	})
}

// isDefault reports whether a field is given the value that it would have anyway.
func (p *printer) isDefault(e canon.Element) bool {
	lit, isLiteral := e.Value.(*ast.CompositeLit)
	isEmpty := isLiteral && len(lit.Elts) == 0 && astutil.Is[*types.Struct](p.Underlying(lit))
	return astpart.IsIdent(e.Value, "nil") || (isEmpty || p.isValue(e.Value) && p.IsZero(e.Value)) && !types.IsInterface(e.Field.Type())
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

// IsNumber reports whether v, which may be nil, is an integer or a float.
func IsNumber(v constant.Value) bool {
	return v != nil && (v.Kind() == constant.Int || v.Kind() == constant.Float)
}
