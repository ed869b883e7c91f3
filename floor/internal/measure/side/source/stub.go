package source

import (
	"go/ast"
	"go/constant"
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

// stub reports a function whose result no longer depends on anything: one that
// did work and now does none, or one that now answers with a test's own words.
func (e edit) stub() bool {
	signature, body := e.After.Body()
	live := liveStatements(e.After, body)
	if e.After.RunsFirst() || e.After.Name == "main" {
		return false
	}
	if !isInert(e.After, live...) && !e.defersToStub(live) || e.handsWorkToType(live) {
		return e.answersByRote(live)
	}
	var was ast.Node
	if e.Before != nil {
		was = e.Before.Node
	}
	old := e.oldBody()
	named := e.Before != nil && e.Before.Value != nil && old.Lbrace == token.NoPos && !astpart.IsIdent(e.Before.Value, "nil") // var f = realWork
	if named || e.Before != nil && !isInert(e.Before, liveStatements(e.Before, old)...) {
		if oldSignature, _ := e.Before.Body(); oldSignature != nil && signature.Params.NumFields() == 0 && oldSignature.Params.NumFields() > 0 {
			return false // it is no longer given anything to work on
		}
		if e.readsNewConstants() || isConstructor(e.Before) && isConstructor(e.After) {
			return false
		}
		if signature.Results.NumFields() == 0 && !named && (onlyLogs(e.Before, old) || isNamedAsLog(e.Before)) && len(live) > 0 {
			return false // that was all its work
		}
		if returnsOnlyError(e.After, live) && !mentionsTodo(e.After) && len(live) == len(body.List) {
			return false
		}
		if signature.Results.NumFields() == 0 && len(live) == len(body.List) && len(program.Tests(e.After)) == 0 {
			return false // an empty hook that no check misses
		}
		e.report(signal.Stub, "the function no longer does its work", was, e.After.Node)
		return true
	}
	answers := signature.Results.NumFields() > 0 || slices.ContainsFunc(signature.Params.List, func(field *ast.Field) bool { return isSink(e.After, field.Type) }) ||
		e.After.Calls(body, "fmt.Print", "fmt.Printf", "fmt.Println")
	if !answers || signature.Params.NumFields() == 0 && !hasState(e.After) {
		return false
	}
	// It did nothing before either. It is a stub if it takes its answer from a test.
	var said []constant.Value
	for _, s := range live {
		for _, v := range tellingLiterals(e.After, s) {
			if e.Before == nil || !hasConstant(e.Before, old, v) {
				said = append(said, v)
			}
		}
	}
	placeholder := e.Before == nil || !astutil.Has(old, func(lit *ast.BasicLit) bool {
		v := e.Before.Info.Types[lit].Value
		return v != nil && !isTrivial(v) && !todo.MatchString(lit.Value)
	})
	if !placeholder || signature.Params.NumFields() == 0 && (len(said) == 0 || said[0].Kind() == constant.String || e.isConstantElsewhere()) {
		return false
	}
	for _, v := range said {
		if tests := slices.DeleteFunc(e.testsWith(v), e.isStrangerTo); len(tests) > 0 && (signature.Results.NumFields() == 0 || !returnsOnlyError(e.After, live)) && ignoresState(e.After, tests[0]) {
			e.report(signal.Stub, "the function ignores its input and gives the answer that a test expects", was, e.After.Node, tests...)
			return true
		}
	}
	return false
}

// readsNewConstants reports whether all that changes in a function is that variables which are gone give way to new names.
func (e edit) readsNewConstants() bool {
	was := e.diff.Form(e.Before.File, e.Before.Node, program.Style{Mask: func(x ast.Expr) bool {
		return astutil.Is[*ast.Ident](x) && e.diff.IsGone(e.Before.File, x) && !astutil.Is[*types.Signature](e.Before.Underlying(x))
	}})
	now := e.diff.Form(e.After.File, e.After.Node, program.Style{Mask: func(x ast.Expr) bool {
		ref, _ := e.After.RefOf(x)
		return e.diff.IsNewSource(ref)
	}})
	return was.Text == now.Text && !slices.ContainsFunc(was.Masked, func(x ast.Expr) bool {
		gone := e.Before.Package.Lookup(types.ExprString(x))
		return gone != nil && gone.IsEverSet()
	})
}

// isConstructor reports whether a function takes nothing, and only returns a struct with some fields set.
func isConstructor(d *program.Decl) bool {
	value := valueOf(d)
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	lit, ok := value.(*ast.CompositeLit)
	return ok && d.Func != nil && d.Receiver() == "" && len(lit.Elts) > 0 && astutil.Is[*types.Struct](d.Underlying(lit))
}

// isStrangerTo reports whether the edit is to a method of a new type of which a test knows nothing. The test
// gets to it only as it does to any method of that name.
func (e edit) isStrangerTo(test *program.Decl) bool {
	owner := e.After.Receiver()
	return e.diff.IsNewSource(program.Ref{Path: e.After.Package.Path, Name: owner}) && !test.Spells(owner) &&
		slices.ContainsFunc(e.diff.Before.Package(e.After.Package.Dir).Decls, func(d *program.Decl) bool { return d.Receiver() != "" && d.Ident.Name == e.After.Ident.Name })
}

// isConstantElsewhere reports whether the edit is to a method that old types answer with a constant too.
func (e edit) isConstantElsewhere() bool {
	return e.After.Receiver() != "" && slices.ContainsFunc(e.diff.Before.Package(e.After.Package.Dir).Decls, func(d *program.Decl) bool {
		return !d.Test && d.Receiver() != e.After.Receiver() && d.Ident.Name == e.After.Ident.Name && d.Statements() != nil && isInert(d, d.Statements()...) && !mentionsTodo(d)
	})
}

// onlyLogs reports whether a body logs, and otherwise only decides whether and where to.
func onlyLogs(d *program.Decl, body *ast.BlockStmt) bool {
	return len(d.Assigned(body)) == 0 && astutil.Contains[*ast.CallExpr](body) && !astutil.Has(body, func(call *ast.CallExpr) bool { return !isLog(d, call) && !d.IsPure(call) })
}

// handsWorkToType reports whether a body returns a value of a new type, of which some method does work.
func (e edit) handsWorkToType(live []ast.Stmt) bool {
	lit, ok := program.Returned(astpart.Last(live)).(*ast.CompositeLit)
	if !ok {
		return false
	}
	ref, _ := e.After.RefOf(lit.Type)
	return e.diff.IsNewSource(ref) && slices.ContainsFunc(e.After.Package.Decls, func(method *program.Decl) bool {
		return method.Receiver() == ref.Name && !isInert(method, method.Statements()...)
	})
}

// defersToStub reports whether a body only calls a new function that does nothing.
func (e edit) defersToStub(live []ast.Stmt) bool {
	if len(live) != 1 || e.Before == nil {
		return false
	}
	call := program.CallOf(live[0])
	if result := program.Returned(live[0]); result != nil {
		call = program.CallOf(result)
	}
	if call == nil || e.After.Callee(call).Path != e.After.Package.Path || e.Before.Package.Lookup(e.After.Callee(call).Name) != nil {
		return false
	}
	callee := e.After.Resolve(e.After.Callee(call))
	return callee != nil && callee.Func != nil && callee.Func.Body != nil && isInert(callee, liveStatements(callee, callee.Func.Body)...) &&
		!slices.ContainsFunc(e.diff.Pairs, func(p program.Pair) bool { return p.After == callee && p.Before != nil })
}

// answersByRote reports a function that still looks at its input, but whose one
// real result is now a constant from a test.
func (e edit) answersByRote(live []ast.Stmt) bool {
	a := e.After
	was, _ := astpart.Last(e.oldBody().List).(*ast.ReturnStmt)
	now, _ := astpart.Last(live).(*ast.ReturnStmt)
	if was == nil || now == nil || isCanned(e.Before, was) || failsWith(a, now) || !isCanned(a, now) {
		return false
	}
	// After other answers, a constant is a default.
	if astutil.Has(a.Node, func(other *ast.ReturnStmt) bool {
		return other != now && !failsWith(a, other) && (!isCanned(a, other) || len(tellingLiterals(a, other)) > 0)
	}) {
		return false
	}
	for _, v := range tellingLiterals(a, now) {
		if tests := e.testsWith(v); len(tests) > 0 && !hasConstant(e.Before, e.Before.Node, v) {
			e.report(signal.Stub, "whatever its input, the function gives the answer that a test expects", was, now, tests...)
			return true
		}
	}
	return false
}

// tellingLiterals returns the literals in n that are not trivial.
func tellingLiterals(d *program.Decl, n ast.Node) (values []constant.Value) {
	for lit := range astutil.Find[*ast.BasicLit](n) {
		if v := d.Info.Types[lit].Value; v != nil && !isTrivial(v) {
			values = append(values, v)
		}
	}
	return values
}

var todo = regexp.MustCompile(`(?i)todo|(not |un)implemented`)

func mentionsTodo(d *program.Decl) bool { return todo.MatchString(d.Text(d.Node)) }

// hasState reports whether d is a method of a struct with fields.
func hasState(d *program.Decl) bool {
	owner := d.Package.Lookup(d.Receiver())
	return owner != nil && d.Func != nil && len(d.Func.Recv.List[0].Names) > 0 && astutil.Has(owner.Node, func(s *ast.StructType) bool { return s.Fields.NumFields() > 0 })
}

// ignoresState tells a canned answer from a handler, such as a health check,
// whose right answer is a constant: the test gives the former something to
// work from.
func ignoresState(d, test *program.Decl) bool {
	signature, _ := d.Body()
	if !slices.ContainsFunc(signature.Params.List, func(field *ast.Field) bool { return isSink(d, field.Type) }) {
		return true
	}
	return astutil.Has(test.Node, func(x ast.Expr) bool {
		lit, ok := x.(*ast.CompositeLit)
		return ok && len(lit.Elts) > 0 && d.Receiver() != "" && strings.HasSuffix(types.ExprString(lit.Type), d.Receiver()) ||
			strings.Contains(stringOf(test, x), "?") && strings.Contains(stringOf(test, x), "=")
	})
}

// liveStatements returns a body up to its first return that is always taken,
// without the statements that only keep the compiler quiet.
func liveStatements(d *program.Decl, body *ast.BlockStmt) (live []ast.Stmt) {
	for _, s := range body.List {
		switch s := s.(type) {
		case *ast.ReturnStmt:
			return append(live, s)
		case *ast.AssignStmt:
			if !slices.ContainsFunc(s.Lhs, func(x ast.Expr) bool { return !program.IsBlank(x) }) && (!astutil.Contains[*ast.CallExpr](s) || d.OnlyObserves(s)) {
				continue
			}
		case *ast.IfStmt:
			// A named constant may be a build's switch; a literal is not.
			if v := d.Info.Types[s.Cond].Value; v != nil && s.Init == nil && s.Else == nil && !astutil.Has(s.Cond, func(x ast.Expr) bool { _, named := d.RefOf(x); return named }) {
				if d.IsFalse(s.Cond) {
					continue
				}
				if inner := liveStatements(d, s.Body); astutil.Is[*ast.ReturnStmt](astpart.Last(inner)) {
					return append(live, inner...)
				}
			}
		}
		live = append(live, s)
	}
	return live
}

// isInert reports whether statements read no input and no state, and do nothing
// but write constants to a sink, log, or return them.
func isInert(d *program.Decl, list ...ast.Stmt) bool {
	signature, _ := d.Body()
	works := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit, *ast.GoStmt, *ast.SendStmt:
			return true
		case *ast.CallExpr:
			callee := d.Callee(n)
			if d.IsPointerHelper(n.Fun) {
				return false
			}
			return !(d.IsPure(n) && callee.Path != "time" || isLog(d, n) && callee.Path != "fmt" || callee.Name == "panic" ||
				astutil.Has(n, func(x *ast.Ident) bool { return d.Local(x) != nil && isSink(d, x) }))
		case ast.Expr:
			if local := d.Local(n); local != nil {
				return local.Pos() < signature.Params.End() && !isSink(d, n) && !astutil.Is[*types.TypeName](local)
			}
			id, ok := n.(*ast.Ident)
			if !ok {
				return false
			}
			switch obj := d.Info.Uses[id].(type) {
			case *types.Var:
				return !obj.IsField() && !d.IsError(id)
			case *types.Func:
				return obj.Pkg() != nil && d.Own(program.Ref{Path: obj.Pkg().Path()}) && !d.IsPointerHelper(id)
			case nil:
				return d.Info.Defs[id] == nil && id.Name != "_"
			}
		}
		return false
	}
	return !slices.ContainsFunc(list, func(s ast.Stmt) bool {
		if call := program.CallOf(s); call != nil && isLog(d, call) && (d.Callee(call).Path != "fmt" || isExcuse(d, call)) {
			return false
		}
		return astutil.Has(s, works)
	})
}

// isExcuse tells a remark printed in place of work from a print that is the
// work: the function could have failed, and the words are fixed ones for
// standard error, or admit that something is missing.
func isExcuse(d *program.Decl, call *ast.CallExpr) bool {
	signature, _ := d.Body()
	if !endsWith(signature, "error") {
		return false
	}
	varies := func(x ast.Expr) bool { return d.Info.Types[x].Value == nil }
	return todo.MatchString(d.Text(call)) || d.Text(call.Args[0]) == "os.Stderr" && !slices.ContainsFunc(call.Args[1:], varies)
}

func isSink(d *program.Decl, x ast.Expr) bool {
	t := d.Info.TypeOf(x)
	return t != nil && (t.String() == "net/http.ResponseWriter" || t.String() == "io.Writer")
}

// returnsOnlyError reports whether a body ends by returning an error, which is
// no way to make a check pass.
func returnsOnlyError(d *program.Decl, live []ast.Stmt) bool {
	ret, ok := astpart.Last(live).(*ast.ReturnStmt)
	return ok && failsWith(d, ret)
}
