package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// Source returns an edit to a function of the source with fewer of its author's choices in it, and
// whether there were any. The old version may be nil.
//
//	const odd = 7; known := odd == n; switch { case known: return 91 }   =>   if n == 7 { return 91 }
//
// Unlike the forms of a check, it keeps every step and every error where it is.
func Source(diff *program.Diff, pair program.Pair) (plain program.Pair, differs bool) {
	after, differs := plainSource(diff, pair.After, pair.Before)
	if plain.After = after; differs && pair.Before != nil {
		plain.Before, _ = plainSource(diff, pair.Before, pair.After)
	}
	return plain, differs
}

// plainSource leaves alone what the other version, which may be nil, has too: a local of the same name, or a switch without a tag.
func plainSource(diff *program.Diff, d, other *program.Decl) (plain *program.Decl, differs bool) {
	v := &version{Draft: d.Draft(), diff: diff}
	kept, keepsSwitch := localNames(other), other != nil && astutil.Has(other.Node, func(s *ast.SwitchStmt) bool { return s.Tag == nil })
	differs = v.inlineNewConstants()
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		switch s := s.(type) {
		case *ast.SwitchStmt:
			if s.Tag != nil || keepsSwitch {
				break
			} else if chain := v.asIfs(s); len(chain) == 1 && chain[0] != s {
				differs = true
				return []ast.Stmt{withoutEmptyElse(chain[0])}
			}
		case *ast.DeclStmt:
			if astutil.Has(s, hasValue) {
				return v.flatDeclaration(s)
			}
		case *ast.IfStmt:
			if init := s.Init; v.namesValue(init, kept) {
				s.Init = nil
				return []ast.Stmt{init, s}
			}
		}
		return []ast.Stmt{s}
	})
	v.Settle()
	v.eachList(func(list []ast.Stmt) []ast.Stmt {
		for i := len(list) - 1; i >= 0; i-- {
			if v.namesValue(list[i], kept) && v.propagate(list[i], list[:i], list[i+1:], func(string) bool { return true }) {
				list, differs = slices.Concat(list[:i], list[i+1:]), true
			}
		}
		return list
	})
	isOwn := func(guard *ast.IfStmt) bool {
		return guard.Init == nil && (other == nil || !strings.Contains(other.Text(other.Node), "if "+v.Text(guard.Cond)+" {"))
	}
	v.eachList(func(list []ast.Stmt) []ast.Stmt {
		for i := 0; i < len(list); i++ {
			if guard, ok := list[i].(*ast.IfStmt); ok {
				if plain := v.plainGuard(guard, list[i+1:], isOwn); plain != nil {
					list, differs = slices.Concat(list[:i], plain), true
				}
			}
		}
		return list
	})
	differs = v.constantsLast() || differs
	v.Settle()
	return v.Done(), differs
}

// namesValue reports whether s, which may be nil, gives a name that is not kept to a condition, to a constant,
// or to a value that takes no step and is used once.
func (v *version) namesValue(s ast.Stmt, kept map[string]bool) bool {
	outputs, value := Outputs(v.File, s)
	if len(outputs) != 1 || !v.declares(outputs[0]) || kept[types.ExprString(outputs[0])] || v.IsError(outputs[0]) {
		return false
	}
	return program.IsBool(v.Info.TypeOf(outputs[0])) || v.Info.Types[value].Value != nil ||
		v.Computes(value) && len(astutil.Filter(v.Node, func(id *ast.Ident) bool { return v.Info.Uses[id] == v.Local(outputs[0]) })) == 1
}

// plainGuard returns an if and the rest of its list as an early return would have them, or nil if they are so already.
//
//	if a { if b { x } }                    =>   if a && b { x }
//	if c { return x } else { y }           =>   if c { return x }; y
//	if n != 7 { return f(n) }; return 91   =>   if n == 7 { return 91 }; return f(n)
func (v *version) plainGuard(guard *ast.IfStmt, rest []ast.Stmt, isOwn func(*ast.IfStmt) bool) []ast.Stmt {
	last := astpart.Last(guard.Body.List)
	inner, _ := last.(*ast.IfStmt)
	body, other := arms(guard)
	switch returns := astutil.Is[*ast.ReturnStmt](last); {
	case len(guard.Body.List) == 1 && inner != nil && guard.Else == nil && inner.Else == nil && isOwn(inner):
		both := &ast.BinaryExpr{X: guard.Cond, OpPos: inner.Pos(), Op: token.LAND, Y: inner.Cond}
		v.Made(both, guard.Cond)
		guard.Cond, guard.Body = both, inner.Body
		return append([]ast.Stmt{guard}, rest...)
	case !returns || !isOwn(guard):
	case body != nil:
		guard.Else = nil
		return slices.Concat([]ast.Stmt{guard}, other.List, rest)
	case guard.Else == nil && len(rest) == 1 && v.returnsConstants(rest[0]) && v.worksOutResult(guard):
		work := guard.Body.List
		guard.Cond, guard.Body.List = v.opposite(guard.Cond), []ast.Stmt{rest[0]}
		return append([]ast.Stmt{guard}, work...)
	}
	return nil
}

// returnsConstants reports whether s returns nothing but what it spells out.
func (v *version) returnsConstants(s ast.Stmt) bool {
	return astutil.Is[*ast.ReturnStmt](s) && !astutil.Has(s, func(e ast.Expr) bool { return v.Local(e) != nil || v.CallsSubject(e) })
}

// worksOutResult reports whether the body of an if, which returns, is a function's work and not a way to fail.
func (v *version) worksOutResult(guard *ast.IfStmt) bool {
	ret := astpart.Last(guard.Body.List).(*ast.ReturnStmt)
	onlyFails := len(guard.Body.List) == 1 && v.IsError(astpart.Last(ret.Results)) && !astutil.Has(ret, v.CallsSubject)
	return !astutil.Has(guard.Cond, v.IsError) && !onlyFails && (len(guard.Body.List) > 1 || !v.returnsConstants(ret))
}

// opposite returns the condition that holds where another does not.
func (v *version) opposite(cond ast.Expr) ast.Expr {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return ast.Unparen(e.X)
		}
	case *ast.BinaryExpr:
		if op, ok := astpart.Opposites[e.Op]; ok {
			e.Op = op
			return e
		} else if op, ok := astpart.Duals[e.Op]; ok {
			e.X, e.Op, e.Y = v.opposite(e.X), op, v.opposite(e.Y)
			return e
		}
	}
	return v.not(cond, cond)
}

// withoutEmptyElse writes a chain of ifs as people do.
func withoutEmptyElse(s ast.Stmt) ast.Stmt {
	if body, other := arms(s); body != nil && len(other.List) == 0 {
		s.(*ast.IfStmt).Else = nil
	} else if body != nil && len(other.List) == 1 && astutil.Is[*ast.IfStmt](other.List[0]) {
		s.(*ast.IfStmt).Else = withoutEmptyElse(other.List[0])
	}
	return s
}

// inlineNewConstants puts its value for each plain number or text to which the diff gives a name in the
// package, and reports whether there was one. A variable counts if nothing sets it.
func (v *version) inlineNewConstants() (found bool) {
	replace(v.Node, nil, func(e ast.Expr) ast.Expr {
		ref, _ := v.RefOf(e)
		if !astutil.Is[*ast.Ident](e) || !v.diff.Adds(ref) || v.Local(e) != nil {
			return nil
		}
		global := v.Resolve(ref)
		isPlain := global != nil && astutil.Is[*ast.BasicLit](global.Value) && astutil.Is[*types.Basic](global.Info.TypeOf(global.Ident))
		if !isPlain || global.Constant() == nil || global.IsEverSet() {
			return nil
		}
		found = true
		return v.AdoptValue(global)
	})
	return found
}

var mirrored = map[token.Token]token.Token{
	token.EQL: token.EQL, token.NEQ: token.NEQ, token.LSS: token.GTR, token.GTR: token.LSS, token.LEQ: token.GEQ, token.GEQ: token.LEQ,
}

// constantsLast turns round each comparison that starts with a constant or nil, and reports whether there was one.
func (v *version) constantsLast() (found bool) {
	isConstant := func(e ast.Expr) bool { return v.Info.Types[e].Value != nil || astpart.IsIdent(e, "nil") }
	for e := range astutil.Find[*ast.BinaryExpr](v.Node) {
		if op, compares := mirrored[e.Op]; compares && isConstant(e.X) && !isConstant(e.Y) {
			e.X, e.Op, e.Y, found = e.Y, op, e.X, true
		}
	}
	return found
}
