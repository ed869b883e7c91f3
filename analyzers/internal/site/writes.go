package site

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/fact"
)

// writes returns the places that n itself assigns, or reports that it runs, or
// waits for, code that we cannot see.
func (s *Site) writes(n ast.Node) (places []place, anything bool) {
	var targets []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		targets = n.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{n.X}
	case *ast.RangeStmt:
		targets = []ast.Expr{n.Key, n.Value}
		t := s.Underlying(n.X)
		anything = Is[*types.Signature](t) || Is[*types.Chan](t) || Is[*types.Interface](t)
	case *ast.SendStmt, *ast.SelectStmt:
		anything = true
	case *ast.UnaryExpr:
		anything = n.Op == token.ARROW
	case *ast.CallExpr:
		return s.callWrites(n)
	}
	for _, e := range targets {
		// The x of x := y.(type) has no place: it is a variable for each clause.
		if p, _ := s.placeOf(e); p != nil && !IsBlank(e) {
			places = append(places, *p)
		}
	}
	return places, anything
}

// callWrites is [Site.writes] for a call.
func (s *Site) callWrites(call *ast.CallExpr) (places []place, anything bool) {
	effect := fact.EffectOf(s.Info, call)
	if s.IsConstant(call) || effect <= fact.Observes {
		return nil, false
	}
	if buffer := s.bufferWritten(call); buffer != nil {
		places = []place{s.pointee(buffer)}
		if s.HasType(buffer, "bytes.Buffer", "*bytes.Buffer") { // unlike a Builder, it lends out its bytes
			places = append(places, place{typ: types.Typ[types.Byte], kind: element})
		}
		return places, false
	}
	// Any method of an operand may be called, unless by a built-in function.
	inert := s.Info.Types[call.Fun].IsBuiltin() || s.areInert(call.Args) && !s.isMethodCall(call)
	switch {
	case inert && effect == fact.Delegates:
		return nil, false
	case inert && effect == fact.Updates:
		return s.elements(call.Args[0]), false
	}
	return nil, true
}

// bufferWritten returns the strings.Builder or bytes.Buffer, or the pointer to
// one, that is all that call changes, or else nil.
func (s *Site) bufferWritten(call *ast.CallExpr) (buffer ast.Expr) {
	switch {
	case s.IsCall(call, "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln") && s.areInert(call.Args[1:]):
		buffer = call.Args[0]
	case s.isMethodCall(call) && fact.EffectOf(s.Info, call) == fact.Updates:
		buffer = Receiver(call)
	}
	if buffer != nil && s.HasType(buffer, "strings.Builder", "*strings.Builder", "bytes.Buffer", "*bytes.Buffer") {
		return buffer
	}
	return nil
}

// areInert reports whether the operands are basic values or slices of them,
// which bring no code with them for a library to call.
func (s *Site) areInert(operands []ast.Expr) bool {
	return !slices.ContainsFunc(operands, func(e ast.Expr) bool {
		t := types.Unalias(s.Info.TypeOf(e))
		if slice, ok := t.(*types.Slice); ok {
			t = types.Unalias(slice.Elem())
		}
		return !Is[*types.Basic](t)
	})
}
