package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// flatten gives each statement one job, and one of its several spellings.
func (v *version) flatten() {
	v.dropLastReturn()
	v.returnNew()
	v.eachList(v.dropCancels)
	v.eachList(v.dropReturnAfterSkip)
	v.eachList(v.returnConditions)
	v.plainAtomics()
	v.plainBuilders()
	v.eachList(v.joinStart)
	v.eachStatement(v.flat)
	v.eachList(v.pointToValues)
	v.Forget()
	for start := range astutil.Find[*ast.GoStmt](v.Node) {
		v.captureArguments(start)
	}
	v.eachList(v.joinGoroutines)
	v.eachList(v.assertErrorTypes)
	for closure := range astutil.Find[*ast.FuncLit](v.Node) {
		v.plainParameters(closure)
	}
	v.Settle()
}

// dropLastReturn takes away a bare return with which a test ends.
func (v *version) dropLastReturn() {
	if ret, ok := astpart.Last(v.Statements()).(*ast.ReturnStmt); ok && len(ret.Results) == 0 && v.Func.Type.Results == nil {
		v.Func.Body.List = v.Func.Body.List[:len(v.Func.Body.List)-1]
	}
}

// returnNew has a helper that only points to its parameter do so in the newer way:
//
//	func ptr(x T) *T { return &x }   =>   func ptr(x T) *T { return new(x) }
func (v *version) returnNew() {
	if list := v.Statements(); len(list) == 1 {
		if address, ok := program.Returned(list[0]).(*ast.UnaryExpr); ok && address.Op == token.AND && v.Local(address.X) != nil {
			list[0].(*ast.ReturnStmt).Results[0] = v.newOf(address.X, address)
		}
	}
}

// dropReturnAfterSkip drops the return that linters like to see after t.Skip, which never gets there.
func (v *version) dropReturnAfterSkip(list []ast.Stmt) []ast.Stmt {
	if last := len(list) - 1; last > 0 && astutil.Is[*ast.ReturnStmt](list[last]) && len(list[last].(*ast.ReturnStmt).Results) == 0 {
		if call := program.CallOf(list[last-1]); call != nil && v.Role(call) == program.Skip && v.Callee(call).Path == "testing" {
			return list[:last]
		}
	}
	return list
}

// plainParameters gives each parameter of a closure a field and a name, so that it makes no difference
// whether one that is not used is called _.
func (v *version) plainParameters(closure *ast.FuncLit) {
	var fields []*ast.Field
	for _, field := range closure.Type.Params.List {
		for i := range max(len(field.Names), 1) {
			one := &ast.Field{Type: field.Type}
			if i > 0 {
				one.Type = v.Copy(field.Type).(ast.Expr)
			}
			if field.Names == nil || field.Names[i].Name == "_" {
				one.Names = []*ast.Ident{v.ident(v.NewLocal("unused", v.Info.TypeOf(field.Type)), field.Type, v.Info.Defs)}
			} else {
				one.Names = field.Names[i : i+1]
			}
			v.Made(one, field)
			fields = append(fields, one)
		}
	}
	closure.Type.Params.List = fields
}

// dropUnusedParameters takes from closures the parameters that they do not look at, and reports whether there were
// any. Such a closure does the same when its caller comes to pass more. One that tells two of a type apart stays.
func (v *version) dropUnusedParameters() (found bool) {
	for closure := range astutil.Find[*ast.FuncLit](v.Node) {
		needed := make(map[string]bool) // the types of the later parameters that stay
		list := closure.Type.Params.List
		for i, param := range slices.Backward(list) {
			if text := types.ExprString(param.Type); needed[text] || v.IsTesting(param.Type) || text == "*http.Request" || v.Uses(closure.Body, v.Local(param.Names[0])) {
				needed[text] = true
			} else {
				list, found = slices.Concat(list[:i], list[i+1:]), true
			}
		}
		closure.Type.Params.List = list
	}
	return found
}

func (v *version) flat(s ast.Stmt) []ast.Stmt {
	switch s := s.(type) {
	case *ast.EmptyStmt:
		return nil
	case *ast.BlockStmt: // its locals are told apart without it
		return v.flatAll(s.List)
	case *ast.DeclStmt:
		return v.flatDeclaration(s)
	case *ast.AssignStmt:
		if step := v.asIncrement(s); step != nil {
			return []ast.Stmt{step}
		} else if decl := v.asDeclaration(s); decl != nil {
			return []ast.Stmt{decl}
		}
		return v.flatDefinition(s)
	case *ast.RangeStmt:
		v.plainRange(s)
	case *ast.SelectStmt:
		for clause := range astutil.Find[*ast.CommClause](s) { // case _ = <-done:
			if receive, ok := clause.Comm.(*ast.AssignStmt); ok && len(receive.Lhs) == 1 && program.IsBlank(receive.Lhs[0]) {
				clause.Comm = &ast.ExprStmt{X: receive.Rhs[0]}
				v.Respell(clause.Comm, receive)
			}
		}
	case *ast.GoStmt:
		v.startClosure(s)
	case *ast.ExprStmt:
		if loop := v.copyLoop(s); loop != nil {
			return []ast.Stmt{loop}
		}
	case *ast.IfStmt:
		if set := v.asBound(s); set != nil {
			return []ast.Stmt{set}
		}
		return v.flatIf(s)
	case *ast.ForStmt:
		return []ast.Stmt{v.asRange(s)}
	case *ast.LabeledStmt:
		if loop, ok := s.Stmt.(*ast.ForStmt); ok {
			s.Stmt = v.asRange(loop)
		} else if loop, ok := s.Stmt.(*ast.RangeStmt); ok {
			v.plainRange(loop)
		}
	}
	return append(v.hoistSteps(s), s)
}

func (v *version) flatAll(list []ast.Stmt) (all []ast.Stmt) {
	for _, s := range list {
		all = append(all, v.flat(s)...)
	}
	return all
}

// hoistSteps leaves only computation in an assertion:
//
//	require.NoError(t, f())   =>   result := f(); require.NoError(t, result)
func (v *version) hoistSteps(s ast.Stmt) []ast.Stmt {
	claims := Claims(v.File, s)
	if len(claims) == 0 {
		return nil
	}
	return hoist(v, s, func(e ast.Expr) bool {
		return v.isStep(e) && slices.ContainsFunc(claims, func(claim Claim) bool { return claim.looksAt(e) })
	})
}

// isStep reports whether e is a call or a receive that does more than compute.
func (v *version) isStep(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return astutil.Is[*ast.UnaryExpr](e) && e.(*ast.UnaryExpr).Op == token.ARROW
	}
	name := v.Callee(call).String()
	return (!v.IsPure(call) || name == "errors.As") && name != "time.Now" && v.Idiom(call) != "slices.Equal" && v.Role(call) == program.Other && !v.IsTesting(call)
}

// flatIf moves out the initialiser of an if, and the branch of an assertion that
// does not fail. Any other if gets an else block, so that one may be filled.
//
//	if x := f(); bad { t.Fatal() } else { g() }   =>   x := f(); if bad { t.Fatal() }; g()
func (v *version) flatIf(s *ast.IfStmt) (list []ast.Stmt) {
	if s.Init != nil {
		v.Made(s.Init, s.Init)
		if outputs, value := Outputs(v.File, s.Init); len(outputs) == 1 && !v.isStep(value) && len(Claims(v.File, s)) > 0 { // n := len(f())
			list = hoist(v, s.Init, v.isStep)
		}
		list, s.Init = append(list, v.flat(s.Init)...), nil
	}
	other, isBlock := s.Else.(*ast.BlockStmt)
	if !isBlock {
		other = v.block(nil, s)
		if s.Else != nil {
			other.List = []ast.Stmt{s.Else}
		}
	}
	s.Else = other
	if assertion, holds := v.asserted(s); assertion != nil {
		return slices.Concat(list, v.flat(assertion), v.flatAll(holds.List))
	}
	if failure(v.File, other) != nil && failure(v.File, s.Body) == nil {
		s.Cond, s.Body, other = v.not(s.Cond, s.Cond), other, s.Body
	}
	if failure(v.File, s.Body) == nil {
		isWhole := func(call *ast.CallExpr) bool { return call == s.Cond && v.Callee(call).String() == "errors.As" }
		return slices.Concat(list, hoist(v, s, isWhole), []ast.Stmt{s})
	}
	s.Else = nil
	// A condition with a closure in it is no claim, until the call that takes that is a step.
	takesClosure := func(call *ast.CallExpr) bool { return v.CallsSubject(call) && astutil.Contains[*ast.FuncLit](call) }
	return slices.Concat(list, hoist(v, s, takesClosure), v.hoistSteps(s), []ast.Stmt{s}, v.flatAll(other.List))
}

// asserted takes apart an if whose condition is an assertion. What runs only after that
// has failed is of no interest.
//
//	if !assert.NoError(t, err) { return }   =>   assert.NoError(t, err)
func (v *version) asserted(s *ast.IfStmt) (assertion ast.Stmt, holds *ast.BlockStmt) {
	cond, holds := ast.Unparen(s.Cond), s.Body
	if not, ok := cond.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		cond, holds = not.X, s.Else.(*ast.BlockStmt)
	}
	assertion = &ast.ExprStmt{X: cond}
	if !astutil.Is[*ast.CallExpr](cond) || len(Claims(v.File, assertion)) == 0 {
		return nil, nil
	}
	v.Respell(assertion, s)
	return assertion, holds
}

// flatDeclaration gives each spec a statement, and writes "var x = y" as "x := y", and "var n int" as "n := 0".
func (v *version) flatDeclaration(s *ast.DeclStmt) (list []ast.Stmt) {
	decl, ok := s.Decl.(*ast.GenDecl)
	if !ok || astpart.UsesIota(s) {
		return []ast.Stmt{s}
	}
	for _, spec := range v.oneNameEach(decl.Specs) {
		alone := &ast.GenDecl{TokPos: s.Pos(), Tok: decl.Tok, Specs: []ast.Spec{spec}}
		var one ast.Stmt = &ast.DeclStmt{Decl: alone}
		if value, ok := spec.(*ast.ValueSpec); ok && len(value.Values) > 0 && !v.typeMatters(value) {
			names, values := astpart.Assignment(value)
			one = &ast.AssignStmt{Lhs: names, TokPos: s.Pos(), Tok: token.DEFINE, Rhs: values}
		} else if ok && len(value.Values) == 0 && hasLiteralZero(v.Info.TypeOf(value.Type)) {
			one = v.define(value.Names[0], v.zero(v.Info.TypeOf(value.Type), spec), s)
		}
		var from ast.Node = spec
		if len(decl.Specs) == 1 {
			from = s
		}
		v.Made(alone, from)
		v.Respell(one, from)
		if definition, ok := one.(*ast.AssignStmt); ok {
			list = append(list, v.flatDefinition(definition)...)
		} else {
			list = append(list, one)
		}
	}
	return list
}

// hasLiteralZero reports whether "var x T" is also written x := T(0), x := "" or x := false.
func hasLiteralZero(t types.Type) bool {
	basic, ok := t.(*types.Basic)
	return ok && basic.Info()&types.IsConstType != 0
}

// oneNameEach writes "var a, b T" as two specs.
func (v *version) oneNameEach(specs []ast.Spec) (all []ast.Spec) {
	for _, spec := range specs {
		several, ok := spec.(*ast.ValueSpec)
		if !ok || len(several.Names) == 1 || len(several.Values) > 0 || several.Type == nil {
			all = append(all, spec)
			continue
		}
		for _, name := range several.Names {
			one := &ast.ValueSpec{Names: []*ast.Ident{name}, Type: v.Copy(several.Type).(ast.Expr)}
			v.Respell(one, spec)
			all = append(all, one)
		}
	}
	return all
}

// typeMatters reports whether a variable would have another type without the one that it names.
func (v *version) typeMatters(spec *ast.ValueSpec) bool {
	if spec.Type == nil {
		return false
	}
	declared := v.Info.TypeOf(spec.Type)
	return declared == nil || slices.ContainsFunc(spec.Values, func(value ast.Expr) bool {
		if lit, ok := value.(*ast.BasicLit); ok { // an untyped constant is recorded with the type that it is given
			return declared != defaultTypes[lit.Kind]
		}
		given := v.Info.Types[value]
		if astpart.IsIdent(value, "true") || astpart.IsIdent(value, "false") {
			return declared != types.Typ[types.Bool]
		}
		return given.Value != nil || given.IsNil() || given.Type == nil || astutil.Is[*ast.BinaryExpr](value) || !types.Identical(given.Type, declared)
	})
}

var defaultTypes = map[token.Token]types.Type{
	token.STRING: types.Typ[types.String], token.INT: types.Typ[types.Int], token.FLOAT: types.Typ[types.Float64],
}

// asIncrement returns x++ for "x += 1" and x-- for "x -= 1", or else nil.
func (v *version) asIncrement(s *ast.AssignStmt) ast.Stmt {
	tok := map[token.Token]token.Token{token.ADD_ASSIGN: token.INC, token.SUB_ASSIGN: token.DEC}[s.Tok]
	if by, ok := s.Rhs[0].(*ast.BasicLit); !ok || by.Value != "1" || tok == token.ILLEGAL {
		return nil
	}
	step := &ast.IncDecStmt{X: s.Lhs[0], TokPos: s.TokPos, Tok: tok}
	v.Respell(step, s)
	return step
}

// asDeclaration returns "var x T" for "x := T{}", if T has no fields to set, as a WaitGroup has none, or else nil.
// Any other literal stays one, so that it can be compared with one that sets fields.
func (v *version) asDeclaration(s *ast.AssignStmt) ast.Stmt {
	lit, ok := s.Rhs[0].(*ast.CompositeLit)
	if !ok || len(s.Lhs) != 1 || !v.declares(s.Lhs[0]) || len(lit.Elts) > 0 {
		return nil
	}
	ref, _ := v.RefOf(lit.Type)
	if t, ok := v.Underlying(lit).(*types.Struct); !ok || ref.Path == "" || v.Own(ref) || slices.ContainsFunc(slices.Collect(t.Fields()), (*types.Var).Exported) {
		return nil
	}
	spec := &ast.ValueSpec{Names: []*ast.Ident{s.Lhs[0].(*ast.Ident)}, Type: lit.Type}
	alone := &ast.GenDecl{TokPos: s.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}
	decl := &ast.DeclStmt{Decl: alone}
	v.Made(spec, s)
	v.Made(alone, s)
	v.Respell(decl, s)
	return decl
}

// flatDefinition writes "a, b := x, y" as two statements, if both names are new.
func (v *version) flatDefinition(s *ast.AssignStmt) (list []ast.Stmt) {
	isOld := func(e ast.Expr) bool { return !v.declares(e) && !program.IsBlank(e) }
	if len(s.Lhs) == 1 || len(s.Lhs) != len(s.Rhs) || slices.ContainsFunc(s.Lhs, isOld) {
		return []ast.Stmt{s}
	}
	for i, target := range s.Lhs {
		one := v.define(target, s.Rhs[i], s)
		v.Respell(one, s)
		list = append(list, one)
	}
	return list
}

func (v *version) declares(e ast.Expr) bool {
	id, ok := e.(*ast.Ident)
	return ok && v.Info.Defs[id] != nil
}
