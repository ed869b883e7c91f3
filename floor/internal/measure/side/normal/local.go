package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// dropCounters takes from loops the keys that at most a message uses.
func (v *version) dropCounters() {
	for loop := range astutil.Find[*ast.RangeStmt](v.Node) {
		if key := v.Local(loop.Key); key != nil && loop.Value != nil && loop.Tok == token.DEFINE && len(v.uses(loop.Body.List, key)) == 0 {
			blank := &ast.Ident{NamePos: loop.Pos(), Name: "_"}
			v.Made(blank, loop.Key)
			loop.Key = blank
		}
	}
}

// splitLocals gives each value that a list assigns to one of its own locals a new
// local, so that it makes no difference whether err is used again.
func (v *version) splitLocals(list []ast.Stmt) []ast.Stmt {
	free := make(map[types.Object]bool) // declared here, and out of reach of any closure or pointer
	for i, s := range list {
		for local := range v.Escaping(s) {
			delete(free, local)
		}
		if astutil.Is[*ast.LabeledStmt](s) {
			clear(free)
		}
		outputs, value := Outputs(v.File, s)
		if call, ok := value.(*ast.CallExpr); ok && call.Ellipsis.IsValid() && v.Callee(call).String() == ".append" { // a list that grows is one list
			outputs = nil
		}
		for _, output := range outputs {
			if old := v.Local(output); free[old] && !v.declares(output) {
				local, id := v.NewLocal(old.Name(), old.Type()), output.(*ast.Ident)
				delete(v.Info.Uses, id)
				v.Info.Defs[id] = local
				v.rename(list[i+1:], old, local)
			}
		}
		for _, id := range v.declared(s) {
			free[v.Info.Defs[id]] = true
		}
	}
	return list
}

// declared returns the variables that a statement declares for those after it.
func (v *version) declared(s ast.Stmt) (names []*ast.Ident) {
	outputs, _ := Outputs(v.File, s)
	for _, output := range outputs {
		if v.declares(output) && !program.IsBlank(output) {
			names = append(names, output.(*ast.Ident))
		}
	}
	if astutil.Is[*ast.DeclStmt](s) {
		for spec := range astutil.FindOutside[*ast.ValueSpec](s, astutil.IsFuncLit) {
			names = append(names, spec.Names...)
		}
	}
	return names
}

func (v *version) rename(list []ast.Stmt, from, to types.Object) {
	for _, s := range list {
		for id := range astutil.Find[*ast.Ident](s) {
			if v.Info.Uses[id] == from {
				v.Info.Uses[id] = to
			}
		}
	}
}

// localNames returns those of a declaration, which may be nil.
func localNames(d *program.Decl) map[string]bool {
	if d == nil {
		return nil
	}
	names := make(map[string]bool)
	for id := range astutil.Find[*ast.Ident](d.Node) {
		names[id.Name] = names[id.Name] || d.Info.Defs[id] != nil && d.Local(id) != nil
	}
	return names
}

// substitute drops the definitions that nothing uses, and puts their values for
// aliases, for the locals that rewrites have made, and for those with the chosen names.
// It reports whether there were any.
func (v *version) substitute(chosen func(name string) bool) (changed bool) {
	for ; ; changed = true {
		again := false
		v.eachList(func(list []ast.Stmt) []ast.Stmt {
			for i := len(list) - 1; i >= 0; i-- {
				if v.isDead(list[i], list[i+1:]) || v.propagate(list[i], list[:i], list[i+1:], chosen) {
					list, again = slices.Concat(list[:i], list[i+1:]), true // the syntax still holds the old list
				}
			}
			return list
		})
		if !again {
			return changed
		}
		v.Settle()
	}
}

// isDead reports whether a statement only logs, or computes what at most a message uses.
func (v *version) isDead(s ast.Stmt, rest []ast.Stmt) bool {
	if call := program.CallOf(s); call != nil && (v.Role(call) == program.Log || v.tunesBenchmark(call)) {
		return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !v.OnlyObserves(arg) })
	}
	if branch, ok := s.(*ast.IfStmt); ok { // flatIf has left it no initialiser, and a block for else
		other, _ := branch.Else.(*ast.BlockStmt)
		return other != nil && v.Computes(branch.Cond) && !mayPanic(branch.Cond) && v.allDead(branch.Body.List) && v.allDead(other.List)
	}
	outputs, value := Outputs(v.File, s)
	if decl, ok := s.(*ast.DeclStmt); ok { // var x T, but not var _ T = y, which the compiler checks
		if astutil.Has(decl, hasValue) || len(v.declared(s)) == 0 {
			return false
		}
	} else if value == nil || !v.Computes(value) || len(outputs) < 2 && mayPanic(value) {
		return false
	}
	assignsOld := func(output ast.Expr) bool { return !v.declares(output) && !program.IsBlank(output) }
	isUsed := func(id *ast.Ident) bool { return len(v.uses(rest, v.Info.Defs[id])) > 0 }
	return !slices.ContainsFunc(outputs, assignsOld) && !slices.ContainsFunc(v.declared(s), isUsed)
}

func (v *version) allDead(list []ast.Stmt) bool {
	for i, s := range list {
		if !v.isDead(s, list[i+1:]) {
			return false
		}
	}
	return true
}

func (v *version) tunesBenchmark(call *ast.CallExpr) bool {
	name := v.Callee(call).String()
	return name == "testing.B.ResetTimer" || name == "testing.B.ReportAllocs"
}

// mayPanic reports whether to compute e is an assertion of sorts.
func mayPanic(e ast.Expr) bool {
	return astutil.HasOutside(e, astutil.IsFuncLit, func(e ast.Expr) bool {
		return astutil.Is[*ast.TypeAssertExpr](e) || astutil.Is[*ast.IndexExpr](e) || astutil.Is[*ast.StarExpr](e)
	})
}

// uses returns the mentions of a local in a list, but for those that come to nothing.
func (v *version) uses(list []ast.Stmt, local types.Object) (found []*ast.Ident) {
	mentions := func(id *ast.Ident) bool { return v.Info.Uses[id] == local }
	for _, s := range list {
		if !v.Uses(s, local) {
			continue
		}
		messages := v.MessagesIn(s)
		idle := func(n ast.Node) bool {
			if guard, ok := n.(*ast.IfStmt); ok && failure(v.File, guard.Body) != nil {
				messages[guard.Body] = true
				// It still matters who is told of the failure.
				found = append(found, astutil.Filter(failure(v.File, guard.Body), mentions)...)
			}
			return messages[n] && (astutil.Is[*ast.BlockStmt](n) || v.Computes(n.(ast.Expr)))
		}
		for id := range astutil.FindOutside[*ast.Ident](s, idle) {
			if mentions(id) {
				found = append(found, id)
			}
		}
	}
	return found
}

// propagate puts the value of "x := value" for each x in the rest of its list, if
// that means the same, and reports whether it did.
func (v *version) propagate(s ast.Stmt, earlier, rest []ast.Stmt, chosen func(name string) bool) bool {
	outputs, value := Outputs(v.File, s)
	if len(outputs) != 1 || !v.declares(outputs[0]) || v.Local(outputs[0]) == nil {
		return false
	}
	local := v.Local(outputs[0])
	if other := v.Local(value); other != nil && v.isAlias(local, other, earlier, rest) {
		v.rename(rest, local, other)
		v.Forget()
		return true
	}
	if address, ok := value.(*ast.UnaryExpr); ok && address.Op == token.AND && v.Local(address.X) != nil && v.IsFixed(local) && v.onlySelects(local, rest) {
		v.rename(rest, local, v.Local(address.X)) // p := &x; p.f   =>   x.f
		v.Forget()
		return true
	}
	if !v.IsMade(s) && !chosen(local.Name()) && !isDiff(v.File, value) || !v.IsFixed(local) {
		return false
	}
	v.forwardFields(local, value, rest)
	if !v.canMove(value, v.uses(rest, local), rest) {
		return false
	}
	for _, later := range rest {
		replace(later, nil, func(e ast.Expr) ast.Expr {
			if id, ok := e.(*ast.Ident); !ok || v.Info.Uses[id] != local {
				return nil
			}
			copied := v.CopyValue(value, s)
			if tv := v.Info.Types[e]; tv.Value != nil { // an untyped constant has its type where it is used
				v.Info.Types[copied] = tv
			}
			return copied
		})
	}
	return true
}

// onlySelects reports whether all that a list does with a local is name its fields.
func (v *version) onlySelects(local types.Object, list []ast.Stmt) bool {
	return !slices.ContainsFunc(list, func(s ast.Stmt) bool {
		isField := func(n ast.Node) bool {
			field, ok := n.(*ast.SelectorExpr)
			return ok && v.Local(field.X) == local && v.Field(field) != nil
		}
		return astutil.HasOutside(s, isField, func(id *ast.Ident) bool { return v.Local(id) == local })
	})
}

// isAlias reports whether, after "local := other", the two may share one name.
func (v *version) isAlias(local, other types.Object, earlier, rest []ast.Stmt) bool {
	if astutil.Is[*types.Const](other) {
		return false
	}
	if v.IsFixed(local) && v.IsFixed(other) {
		return true
	}
	// Or other, such as the result of a helper, has had its day.
	declaredHere := false
	for _, s := range earlier {
		if v.Escaping(s)[other] {
			return false
		}
		declaredHere = declaredHere || slices.ContainsFunc(v.declared(s), func(id *ast.Ident) bool { return v.Info.Defs[id] == other })
	}
	return declaredHere && len(v.uses(rest, other)) == 0
}

// forwardFields puts y for x.f after "x := &fixture{f: y}", where the fixture is a
// struct of the checks whose field nothing assigns to.
func (v *version) forwardFields(local types.Object, value ast.Expr, rest []ast.Stmt) {
	if pointer, ok := value.(*ast.UnaryExpr); ok && pointer.Op == token.AND {
		value = pointer.X
	}
	lit, ok := value.(*ast.CompositeLit)
	named, isNamed := canon.Deref(local.Type()).(*types.Named)
	if !ok || !isNamed || named.Obj().Pkg() == nil {
		return
	}
	owner := v.Resolve(program.Ref{Path: strings.TrimSuffix(named.Obj().Pkg().Path(), "_test"), Name: named.Obj().Name()})
	if owner == nil || !owner.IsCheck() {
		return
	}
	var selected []string // a value that is no local can move only to its one use
	for _, s := range rest {
		for field := range astutil.Find[*ast.SelectorExpr](s) {
			if v.Local(field.X) == local && v.Field(field) != nil {
				selected = append(selected, field.Sel.Name)
			}
		}
	}
	isWhole := len(selected) < len(v.uses(rest, local))
	for _, element := range v.Elements(lit) {
		if element.Field == nil {
			continue
		}
		first := slices.Index(selected, element.Field.Name())
		isShared := isWhole || slices.Contains(selected[first+1:], element.Field.Name())
		if !v.isSteady(element.Value) || v.Local(element.Value) == nil && isShared || isAssigned(element.Field, v.Decl, owner.Package.Decls) {
			continue
		}
		for _, s := range rest {
			replace(s, nil, func(e ast.Expr) ast.Expr {
				if field, ok := e.(*ast.SelectorExpr); ok && v.Local(field.X) == local && field.Sel.Name == element.Field.Name() {
					return v.Copy(element.Value).(ast.Expr)
				}
				return nil
			})
		}
	}
}

func isAssigned(field *types.Var, check *program.Decl, others []*program.Decl) bool {
	assigns := func(d *program.Decl) bool {
		return program.ContainsAny(d.Data, "."+field.Name()+" =") && astutil.Has(d.Node, func(s *ast.AssignStmt) bool {
			return slices.ContainsFunc(s.Lhs, func(target ast.Expr) bool {
				return d.Field(target) != nil && d.Field(target).Name() == field.Name()
			})
		})
	}
	return assigns(check) || slices.ContainsFunc(others, func(d *program.Decl) bool { return d.Receiver() != "" && assigns(d) })
}

// canMove reports whether a value is the same if it is computed at each of its uses.
func (v *version) canMove(value ast.Expr, uses []*ast.Ident, rest []ast.Stmt) bool {
	shareable := program.IsImmutable(v.Info.TypeOf(value)) || isPath(value)
	switch {
	case len(uses) == 0:
		return false
	case v.Info.Types[value].Value != nil, astpart.IsIdent(value, "nil"), v.isSentinel(value), isAsserter(v.File, value):
		return true
	case len(uses) > 1 && !shareable:
		return false
	case v.Computes(value) && v.isSteady(value):
		return true
	case !v.Computes(value): // a step, which must not get into an assertion
		return len(uses) == 1 && len(Claims(v.File, rest[0])) == 0 && v.inHead(rest[0], uses[0])
	}
	// It reads state, so nothing may write before its last use.
	for _, s := range rest {
		uses = slices.DeleteFunc(uses, func(id *ast.Ident) bool { return v.inHead(s, id) })
		if _, computed := Outputs(v.File, s); len(Claims(v.File, s)) == 0 && (len(v.declared(s)) == 0 || computed == nil || !v.Computes(computed)) {
			break
		}
	}
	return len(uses) == 0
}

func (v *version) inHead(s ast.Stmt, id *ast.Ident) bool {
	return astutil.HasOutside(s, v.outsideHead(s), func(other *ast.Ident) bool { return other == id })
}

func isPath(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return isPath(e.X)
	case *ast.IndexExpr:
		return isPath(e.X)
	}
	return astutil.Is[*ast.Ident](e)
}

// isSteady reports whether a computation has the same result at any later time. It
// may hold a fixed local, but look into only those that are immutable.
func (v *version) isSteady(value ast.Expr) bool {
	switch e := ast.Unparen(value).(type) {
	case *ast.FuncLit:
		return true
	case *ast.SelectorExpr: // server.Close    row.name
		if member := v.Info.Selections[e]; member != nil && v.Local(e.X) != nil && v.IsFixed(v.Local(e.X)) {
			if member.Kind() == types.MethodVal {
				return astutil.Is[*types.Pointer](v.Underlying(e.X))
			}
			return !member.Indirect() && program.IsImmutable(member.Type())
		}
	case *ast.KeyValueExpr:
		return (v.Field(e.Key) != nil || v.isSteady(e.Key)) && v.isSteady(e.Value)
	case *ast.CompositeLit:
		return !slices.ContainsFunc(e.Elts, func(elt ast.Expr) bool { return !v.isSteady(elt) })
	case *ast.UnaryExpr:
		return v.isSteady(e.X)
	case *ast.CallExpr:
		if v.Info.Types[e.Fun].IsType() && len(e.Args) == 1 && astutil.IsFuncLit(e.Args[0]) {
			return true
		}
	case *ast.Ident:
		if local := v.Local(e); local != nil {
			return v.IsFixed(local)
		}
	}
	return !astutil.Has(value, func(id *ast.Ident) bool {
		variable, ok := v.Info.Uses[id].(*types.Var)
		return ok && (v.Local(id) == nil || !v.IsFixed(variable) || !program.IsImmutable(variable.Type()))
	})
}
