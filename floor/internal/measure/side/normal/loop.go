package normal

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// plainRange gives a range one of its several spellings.
func (v *version) plainRange(loop *ast.RangeStmt) {
	if program.IsBlank(loop.Value) { // for i, _ := range
		loop.Value = nil
	}
	if to, ok := loop.X.(*ast.CallExpr); ok && v.Info.Types[to.Fun].IsType() && v.Info.Types[to].Value != nil { // range int64(n)
		loop.X = to.Args[0]
	}
	v.overSlice(loop)
	v.overIndices(loop)
	v.overValues(loop)
	v.dropCopy(loop)
}

// dropCopy takes away the "row := row" that loops had before Go 1.22. Whether an older Go misses it is asked elsewhere.
func (v *version) dropCopy(loop *ast.RangeStmt) {
	if len(loop.Body.List) == 0 || v.Local(loop.Value) == nil || loop.Tok != token.DEFINE {
		return
	}
	outputs, value := Outputs(v.File, loop.Body.List[0])
	if len(outputs) == 1 && v.declares(outputs[0]) && v.Local(value) == v.Local(loop.Value) && astpart.IsIdent(outputs[0], v.Local(value).Name()) {
		loop.Body.List = loop.Body.List[1:]
		v.rename(loop.Body.List, v.Local(outputs[0]), v.Local(loop.Value))
		v.Forget()
	}
}

// asRange writes a counting loop as a range:
//
//	for i := 0; i < n; i++ {}   =>   for i := range n {}
//	for b.Loop() {}             =>   for range b.N {}
func (v *version) asRange(s *ast.ForStmt) ast.Stmt {
	loop := &ast.RangeStmt{For: s.For, Body: s.Body}
	if call, ok := s.Cond.(*ast.CallExpr); ok && s.Init == nil && s.Post == nil && v.Callee(call).String() == "testing.B.Loop" {
		loop.X = v.rounds(call)
	} else if counter, limit := v.counts(s); limit != nil {
		loop.X = limit
		if v.Uses(s.Body, v.Local(counter)) || !v.declares(counter) {
			loop.Key, loop.Tok, loop.TokPos = counter, s.Init.(*ast.AssignStmt).Tok, s.For
		}
	}
	if loop.X == nil {
		return s
	}
	v.Respell(loop, s)
	v.overIndices(loop)
	v.overValues(loop)
	return loop
}

// overIndices writes a range over the length of a slice as one over the slice:
//
//	for i := range len(s) {}   =>   for i := range s {}
func (v *version) overIndices(loop *ast.RangeStmt) {
	loop.X = cmp.Or(v.measured(loop.X), loop.X)
}

// overValues gives a range the element that its body starts by taking:
//
//	for i := range s { x := s[i]; ... }   =>   for i, x := range s { ... }
func (v *version) overValues(loop *ast.RangeStmt) {
	if loop.Value != nil || v.Local(loop.Key) == nil || len(loop.Body.List) == 0 || !astutil.Is[*types.Slice](v.Underlying(loop.X)) {
		return
	}
	isElement := func(e ast.Expr) bool {
		element, ok := e.(*ast.IndexExpr)
		return ok && v.Local(element.Index) == v.Local(loop.Key) && isPath(loop.X) && types.ExprString(element.X) == types.ExprString(loop.X)
	}
	// Before Go 1.22 the copy is what gives each turn its own.
	if outputs, value := Outputs(v.File, loop.Body.List[0]); isElement(value) && len(outputs) == 1 && v.declares(outputs[0]) && !v.SharesLoopVariables() {
		loop.Value, loop.Body.List = outputs[0], loop.Body.List[1:]
		return
	}
	guard, ok := loop.Body.List[0].(*ast.IfStmt)
	if !ok || len(loop.Body.List) > 1 || guard.Init != nil || loop.Tok != token.DEFINE || v.Asserts(guard) > 0 {
		return
	}
	// A search: for i := range s { if x == s[i] {...} }   =>   for _, e := range s { if e == x {...} }
	if cond, ok := guard.Cond.(*ast.BinaryExpr); ok && cond.Op == token.EQL && isElement(cond.X) != isElement(cond.Y) &&
		len(astutil.Filter(guard, func(id *ast.Ident) bool { return v.Local(id) == v.Local(loop.Key) })) == 1 {
		if isElement(cond.Y) {
			cond.X, cond.Y = cond.Y, cond.X
		}
		element := v.NewLocal("element", v.Info.TypeOf(cond.X))
		loop.Key, loop.Value, cond.X = v.blank(loop.Key), v.ident(element, cond.X, v.Info.Defs), v.ident(element, cond.X, v.Info.Uses)
	}
}

// measured returns the s of len(s), if that is a slice, or else nil.
func (v *version) measured(e ast.Expr) ast.Expr {
	if list := v.LenOperand(e); list != nil && astutil.Is[*types.Slice](v.Underlying(list)) {
		return list
	}
	return nil
}

// rounds returns b.N for b.Loop(), or nil.
func (v *version) rounds(call *ast.CallExpr) ast.Expr {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	field := &ast.SelectorExpr{X: method.X, Sel: &ast.Ident{NamePos: call.Pos(), Name: "N"}}
	v.Made(field, call)
	v.Made(field.Sel, call)
	return field
}

// counts returns the i and the n of "for i := 0; i < n; i++", if the loop's body
// assigns to neither.
func (v *version) counts(s *ast.ForStmt) (counter, limit ast.Expr) {
	outputs, start := Outputs(v.File, s.Init)
	cond, _ := s.Cond.(*ast.BinaryExpr)
	post, _ := s.Post.(*ast.IncDecStmt)
	if call, ok := s.Cond.(*ast.CallExpr); ok && len(outputs) == 1 && v.Callee(call).String() == "testing.B.Loop" && v.rounds(call) != nil {
		cond = &ast.BinaryExpr{X: outputs[0], Op: token.LSS, Y: v.rounds(call)}
	}
	if last, ok := v.lastCount(cond); ok { // i <= 9
		cond = &ast.BinaryExpr{X: cond.X, Op: token.LSS, Y: v.constant(last+1, cond.Y)}
	}
	if len(outputs) != 1 || !v.IsZero(start) || cond == nil || cond.Op != token.LSS || post == nil || post.Tok != token.INC {
		return nil, nil
	}
	i := v.Local(outputs[0])
	if i == nil || v.Local(cond.X) != i || v.Local(post.X) != i || v.Uses(cond.Y, i) || !v.Computes(cond.Y) {
		return nil, nil
	}
	for _, target := range v.Assigned(s.Body) {
		// To set an element, or a part of one, leaves the length as it is.
		if root := v.Local(v.Root(target)); v.Uses(cond, root) && (v.Local(target) != nil || root != v.Local(v.LenOperand(cond.Y)) || astutil.Is[*types.Map](v.Underlying(v.Root(target)))) {
			return nil, nil
		}
	}
	return outputs[0], cond.Y
}

// lastCount returns the n of a condition "i <= n", which may be nil, if that is spelt out.
func (v *version) lastCount(cond *ast.BinaryExpr) (int, bool) {
	if cond == nil || cond.Op != token.LEQ || v.valueOf(cond.Y) == nil || v.Info.TypeOf(cond.X) != types.Typ[types.Int] {
		return 0, false
	}
	last, exact := constant.Int64Val(constant.ToInt(v.valueOf(cond.Y)))
	return int(last), exact
}
