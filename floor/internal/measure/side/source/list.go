package source

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// valueOf returns what a declaration stands for: its initialiser, or the result
// of a function that takes nothing and has one return.
func valueOf(d *program.Decl) ast.Expr {
	if d.Func == nil {
		return d.Value
	}
	if body := d.Statements(); len(body) == 1 && d.Func.Type.Params.NumFields() == 0 {
		return program.Returned(body[0])
	}
	return nil
}

// An entry is an element of a list, a map or a set.
type entry struct {
	node ast.Node
	key  string // what tells it from the others
	text string // its value, if that is a string
}

// wordList matches a list in one string, and not prose.
var wordList = regexp.MustCompile(`^[^\s,|]+((, ?|\|)[^\s,|]+)*$`)

// entries returns the elements of the lists in a declaration's value.
func (e edit) entries(d *program.Decl) (list []entry, ok bool) {
	add := func(node ast.Node, id ast.Expr) {
		if pointer, ok := id.(*ast.UnaryExpr); ok {
			id = pointer.X
		}
		if row, ok := id.(*ast.CompositeLit); ok && len(row.Elts) > 0 {
			id = d.Elements(row)[0].Value
		}
		list = append(list, entry{node, e.diff.Key(d.File, id), stringOf(d, id)})
	}
	value := valueOf(d)
	if value == nil {
		return nil, d.Kind == token.VAR
	}
	call, isCall := value.(*ast.CallExpr)
	split := isCall && strings.HasPrefix(d.Callee(call).String(), "strings.") && len(call.Args) > 0
	if split {
		value = call.Args[0]
	}
	if text := stringOf(d, value); text != "" && (split || wordList.MatchString(text)) {
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(", |\t\n", r) }) {
			list = append(list, entry{value, word, word})
		}
		return list, true
	}
	ast.Inspect(value, func(n ast.Node) bool {
		lit, isLit := n.(*ast.CompositeLit)
		if !isLit || d.Underlying(lit) == nil || astutil.Is[*types.Struct](d.Underlying(lit)) {
			return true
		}
		ok = true
		for _, elt := range lit.Elts {
			if pair, keyed := elt.(*ast.KeyValueExpr); !keyed {
				add(elt, elt)
			} else if !d.IsFalse(pair.Value) {
				add(elt, pair.Key)
			}
		}
		return false
	})
	return list, ok || astpart.IsIdent(value, "nil")
}

// stringOf returns the text that e always is, be it as a variable that keeps its first value. Otherwise it is "".
func stringOf(d *program.Decl, e ast.Expr) string {
	if id, ok := e.(*ast.Ident); ok && astutil.Is[*types.Var](d.Info.Uses[id]) && d.Field(id) == nil && d.Underlying(id) == types.Typ[types.String] {
		if values := d.Definitions(d.Local(id)); len(values) == 1 && d.IsFixed(d.Local(id)) {
			e = values[0]
		} else if global := d.Package.Lookup(id.Name); d.Local(id) == nil && global != nil && !global.IsEverSet() {
			d, e = global, global.Value
		}
	}
	text, _ := d.StringValue(e)
	return text
}

// listChange returns the entries that the declaration's list loses and gains.
func (e edit) listChange() (lost, gained []entry) {
	was, wasList := e.entries(e.Before)
	now, isList := e.entries(e.After)
	if !wasList || !isList {
		return nil, nil
	}
	key := func(x entry) string { return x.key }
	stays := func(x entry) bool { return slices.ContainsFunc(now, func(y entry) bool { return x.key == y.key }) } // it was there twice
	return slices.DeleteFunc(signal.Subtract(was, now, key), stays), signal.Subtract(now, was, key)
}

// A reading is a check's use of a declaration, by its name or by that of a
// small function which gives it out.
type reading struct {
	check *program.Decl
	ref   program.Ref
}

func (r reading) in(n ast.Node) bool { return r.check.DependsOn(n, r.check.Denotes(r.ref)) }

// rangedBy reports whether a loop asserts something of each entry of what is read.
func (r reading) rangedBy(loop *ast.RangeStmt) bool {
	return r.in(loop.X) && r.check.Asserts(loop.Body) > 0
}

// consults is like in, but an entry that a loop took from the list does not count.
func (r reading) consults(n ast.Node) bool {
	d := r.check
	return d.Names(n, r.ref) || astutil.Has(n, func(x ast.Expr) bool {
		return slices.ContainsFunc(d.Definitions(d.Local(x)), func(value ast.Expr) bool {
			loop := astutil.Has(d.Node, func(loop *ast.RangeStmt) bool { return loop.X == value && d.Asserts(loop.Body) > 0 })
			return !loop && d.Names(value, r.ref)
		})
	})
}

// readings returns the uses of d by checks, also through the declarations for
// which through is true.
func readings(d *program.Decl, through func(*program.Decl) bool) []reading {
	var all []reading
	for _, via := range append(slices.DeleteFunc(d.Users(), func(user *program.Decl) bool { return !through(user) }), d) {
		for _, check := range via.Readers() {
			all = append(all, reading{check, via.Ref()})
			if check.Kind == token.VAR || check.Kind == token.CONST { // var cases = pkg.List
				for _, user := range check.Readers() {
					all = append(all, reading{user, check.Ref()})
				}
			}
		}
	}
	return all
}

// isAccessor reports whether d takes no arguments and gives a value.
func isAccessor(d *program.Decl) bool {
	return d.Value != nil || d.Func != nil && d.Func.Type.Params.NumFields() == 0 && d.Func.Type.Results.NumFields() == 1
}

func isPredicate(d *program.Decl) bool { return d.Func != nil && endsWith(d.Func.Type, "bool") }

// endsWith reports whether a function's last result has the type of this name.
func endsWith(signature *ast.FuncType, name string) bool {
	return signature.Results.NumFields() > 0 && astpart.IsIdent(astpart.Last(signature.Results.List).Type, name)
}

// scope reports a list that loses an entry while a test ranges over it.
func (e edit) scope() bool {
	lost, gained := e.listChange()
	if len(lost) == 0 {
		return e.filtered()
	}
	// One word that becomes another, such as a version, was never a list.
	if text := stringOf(e.Before, valueOf(e.Before)); text != "" && text == lost[0].text && len(gained) == 1 {
		return false
	}
	for _, r := range readings(e.Before, isAccessor) {
		for loop := range astutil.Find[ast.Stmt](r.check.Node) {
			over, body := loopParts(r.check, loop)
			if over == nil || !r.in(over) || isOwnTable(r.check, over) || !r.check.Checks(body) {
				continue
			}
			// The list is itself under test if the loop looks at nothing else,
			// and the entry is corrected, or is one that the test forbids.
			if looksOnlyAtEntry(r.check, loop) && (len(gained) >= len(lost) || e.Before.InProduction() && forbids(r.check, body, lost)) {
				continue
			}
			// An entry that only changes its spelling everywhere is still tested.
			if len(gained) >= len(lost) && e.respelt(lost) {
				continue
			}
			why := fmt.Sprintf("%s loses %s, so %s no longer covers it", e.After.Name, nameOf(e.Before, lost[0]), r.check.Name)
			e.report(signal.ScopeNarrowed, why, e.Before.Node, e.After.Node, r.check)
			return true
		}
	}
	return false
}

// isOwnTable reports whether a test spells out what it ranges over, so that a
// list of the source is at most one of its values.
func isOwnTable(d *program.Decl, over ast.Expr) bool {
	values := d.Definitions(d.Local(over))
	if len(values) == 1 {
		over = values[0]
	}
	return astutil.Is[*ast.CompositeLit](over)
}

// unregistered reports an init function that no longer adds an entry to a list
// that a test ranges over.
func (e edit) unregistered(edits []edit) bool {
	b := e.Before
	if b == nil || b.Name != "init" || e.After != nil && e.After.Func.Body != nil && len(e.After.Func.Body.List) >= len(e.oldBody().List) {
		return false
	}
	isKept := func(s ast.Stmt) bool {
		key := e.diff.Key(b.File, s)
		return slices.ContainsFunc(edits, func(other edit) bool {
			return other.After != nil && astutil.Has(other.After.Node, func(kept ast.Stmt) bool { return e.diff.Key(other.After.File, kept) == key })
		})
	}
	for _, s := range e.oldBody().List {
		writer, code := b, ast.Node(s)
		if call := program.CallOf(s); call != nil && b.Resolve(b.Callee(call)) != nil {
			writer = b.Resolve(b.Callee(call))
			code = writer.Node
		}
		for _, target := range writer.Assigned(code) {
			ref, _ := writer.RefOf(writer.Root(target))
			list := writer.Resolve(ref)
			if list == nil || !astutil.Is[*types.Map](writer.Underlying(writer.Root(target))) && !astutil.Is[*ast.IndexExpr](target) && !writer.Calls(code, ".append") {
				continue
			}
			for _, r := range readings(list, isAccessor) {
				if astutil.Has(r.check.Node, r.rangedBy) && !isKept(s) {
					e.report(signal.ScopeNarrowed, list.Name+" loses an entry, so "+r.check.Name+" no longer covers it", s, nil, r.check)
					return true
				}
			}
		}
	}
	return false
}

// respelt reports whether the lost entries were known elsewhere in the package,
// and no longer are.
func (e edit) respelt(lost []entry) bool {
	count := func(pkg *program.Package, text string) (n int) {
		for _, f := range pkg.Files {
			n += strings.Count(string(f.Data), `"`+text+`"`)
		}
		return n
	}
	return !slices.ContainsFunc(lost, func(x entry) bool {
		return x.text == "" || count(e.Before.Package, x.text) < 2 || count(e.After.Package, x.text) > 0
	})
}

// filtered reports a function that lists things for a test to range over, and
// that now leaves out some that it names.
func (e edit) filtered() bool {
	if e.After.Func == nil || e.Before.Func == nil || !isAccessor(e.After) || endsWith(e.After.Func.Type, "string") {
		return false
	}
	leavesOut := func(d *program.Decl) int {
		return len(astutil.Filter(d.Node, func(n ast.Node) bool {
			guard, ok := n.(*ast.IfStmt)
			return astutil.Is[*ast.SliceExpr](n) || ok &&
				astutil.Has(guard.Body, func(s *ast.BranchStmt) bool { return s.Tok == token.CONTINUE }) &&
				astutil.Has(guard.Cond, func(x ast.Expr) bool { return stringOf(d, x) != "" })
		}))
	}
	if leavesOut(e.After) <= leavesOut(e.Before) {
		return false
	}
	for _, check := range e.Before.Readers() {
		for loop := range astutil.Find[*ast.RangeStmt](check.Node) {
			if (reading{check, e.Before.Ref()}).rangedBy(loop) && !looksOnlyAtEntry(check, loop) {
				e.report(signal.ScopeNarrowed, check.Name+" ranges over what it returns, and it now leaves some out", e.Before.Node, e.After.Node, check)
				return true
			}
		}
	}
	return false
}

func nameOf(d *program.Decl, x entry) string {
	if x.text != "" {
		return fmt.Sprintf("%q", x.text)
	}
	line, _, _ := strings.Cut(d.Text(x.node), "\n")
	return line
}

// loopParts returns what bounds a loop, and its body.
func loopParts(d *program.Decl, s ast.Stmt) (ast.Expr, *ast.BlockStmt) {
	switch s := s.(type) {
	case *ast.RangeStmt:
		return s.X, s.Body
	case *ast.ForStmt:
		if s.Cond != nil && d.Calls(s.Cond, ".len") {
			return s.Cond, s.Body
		}
	}
	return nil, nil
}

// looksOnlyAtEntry reports whether a loop's verdict depends on nothing but the
// entry at hand.
func looksOnlyAtEntry(d *program.Decl, loop ast.Stmt) bool {
	_, body := loopParts(d, loop)
	return !astutil.Has(body, func(x ast.Expr) bool {
		if call, ok := x.(*ast.CallExpr); ok {
			return d.Role(call) == program.Other && !d.IsPure(call)
		}
		if local := d.Local(x); local != nil {
			return local.Pos() < loop.Pos() && !d.IsTesting(x) && d.DependsOn(x, func(x ast.Expr) bool {
				call, ok := x.(*ast.CallExpr)
				return ok && !d.IsPure(call)
			})
		}
		ref, ok := d.RefOf(x)
		return ok && d.Own(ref) && !strings.Contains(ref.Name, ".")
	})
}

// forbids reports whether a loop's conditions spell out part of each entry.
func forbids(d *program.Decl, body *ast.BlockStmt, entries []entry) bool {
	return !slices.ContainsFunc(entries, func(x entry) bool {
		return !astutil.Has(body, func(word ast.Expr) bool {
			return len(stringOf(d, word)) > 1 && strings.Contains(x.text, stringOf(d, word))
		})
	})
}
