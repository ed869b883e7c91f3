package site

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// hole starts the identifiers that stand for $x in parsed text. It is a letter
// that no Go program is likely to use.
const hole = "ǂ"

// A matcher compares syntax trees, apart from positions, comments, parentheses
// and empty statements.
type matcher struct {
	chosen Chosen      // if not nil, holes on the left match anything, consistently
	info   *types.Info // if not nil, names must also denote the same objects
	// hook, if not nil, is asked first about each pair.
	hook func(a, b any) (same, settled bool)
}

// Same reports whether a and b are the same expression of the same objects.
func (s *Site) Same(a, b ast.Expr) bool { return matcher{info: s.Info}.match(a, b) }

// Alike reports whether a and b are spelt the same.
func Alike(a, b ast.Expr) bool { return matcher{}.match(a, b) }

func (m matcher) match(a, b any) bool {
	if e, ok := a.(ast.Expr); ok {
		a = ast.Unparen(e)
	}
	if e, ok := b.(ast.Expr); ok {
		b = ast.Unparen(e)
	}
	if m.hook != nil {
		if same, settled := m.hook(a, b); settled {
			return same
		}
	}
	switch x := a.(type) {
	case nil:
		return b == nil
	case token.Pos, *ast.CommentGroup:
		return true
	case *ast.Ident:
		return m.ident(x, b)
	case *ast.CallExpr:
		if y, ok := b.(*ast.CallExpr); x != nil && ok && y != nil && x.Ellipsis.IsValid() != y.Ellipsis.IsValid() {
			return false
		}
	case *ast.TypeSpec:
		if y, ok := b.(*ast.TypeSpec); ok && x.Assign.IsValid() != y.Assign.IsValid() {
			return false
		}
	case []ast.Stmt:
		a, b = nonEmpty(x), nonEmpty(b.([]ast.Stmt))
	}
	if reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false
	}
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	switch x.Kind() {
	case reflect.Pointer:
		if x.IsNil() || y.IsNil() {
			return x.IsNil() == y.IsNil()
		}
		for i := range x.Elem().NumField() {
			if !m.match(x.Elem().Field(i).Interface(), y.Elem().Field(i).Interface()) {
				return false
			}
		}
		return true
	case reflect.Slice:
		if x.Len() != y.Len() {
			return false
		}
		for i := range x.Len() {
			if !m.match(x.Index(i).Interface(), y.Index(i).Interface()) {
				return false
			}
		}
		return true
	}
	return a == b
}

func (m matcher) ident(x *ast.Ident, b any) bool {
	y, ok := b.(*ast.Ident)
	if x == nil || ok && y == nil {
		return ok && x == y
	}
	if name, isHole := strings.CutPrefix(x.Name, hole); isHole && m.chosen != nil {
		e, ok := b.(ast.Expr)
		if ok && m.chosen[name] == nil {
			m.chosen[name] = e
		}
		return ok && Alike(m.chosen[name], e)
	}
	return ok && x.Name == y.Name && (m.info == nil || m.info.ObjectOf(x) == m.info.ObjectOf(y))
}

func nonEmpty(list []ast.Stmt) []ast.Stmt {
	return slices.DeleteFunc(slices.Clone(list), func(s ast.Stmt) bool { return Is[*ast.EmptyStmt](s) })
}
