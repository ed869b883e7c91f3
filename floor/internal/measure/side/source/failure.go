package source

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

var (
	errorType = types.Universe.Lookup("error").Type()

	// asksKind matches the calls that tell whether an error is a particular one.
	asksKind   = regexp.MustCompile(`errors\.(Is|As)$|^os\.Is[A-Z]|^strings\.(Contains|HasPrefix|HasSuffix)$`)
	logName    = regexp.MustCompile(`(?i)^(f?print|log|debug|info|notice|warn|warning|err|error|trace)(f|ln|w|s|context|attrs)?$`)
	sendsEvent = regexp.MustCompile(`^(Msgf?|Send)$`)
	fatalName  = regexp.MustCompile(`^(Fatal|Panic)(f|ln)?$|^panic$`)
)

func returnsError(d *program.Decl, x ast.Expr) (known, returns bool) {
	t := d.Info.TypeOf(x)
	if t == nil || t == types.Typ[types.Invalid] {
		return false, false
	}
	if tuple, ok := t.(*types.Tuple); ok && tuple.Len() > 0 {
		t = tuple.At(tuple.Len() - 1).Type()
	}
	return true, types.Implements(t, errorType.Underlying().(*types.Interface))
}

// onlyWraps reports whether a call makes an error, or a value with one in it.
func onlyWraps(d *program.Decl, call *ast.CallExpr) bool {
	callee := d.Callee(call)
	return callee.String() == "fmt.Errorf" || callee.String() == ".append" || strings.HasSuffix(callee.Path, "errors") ||
		asksKind.MatchString(callee.String())
}

// isLog reports whether all that a call does is print, by whatever means. An
// answer to a request is no print.
func isLog(d *program.Decl, call *ast.CallExpr) bool {
	callee := d.Callee(call)
	switch name := callee.String(); {
	case len(call.Args) == 0, isFatal(d, call), onlyWraps(d, call), name == "net/http.Error", strings.HasSuffix(callee.Path, "/status"):
		return false
	case name == "net/http.Header.Set", name == "net/http.Header.Add": // only the status says that a request has failed
		return true
	case strings.HasPrefix(callee.Name, "Fprint"):
		return !isResponse(d, call.Args[0])
	case strings.HasPrefix(name, "strings.Builder.Write"): // as Fprint to one is
		return true
	case strings.HasPrefix(callee.Base(), "Write"):
		return d.Names(call, program.Ref{Path: "os", Name: "Stderr"}) || d.Names(call, program.Ref{Path: "os", Name: "Stdout"})
	}
	return callee.Path != d.Package.Path && purity.IsLogger(callee.Path) || logName.MatchString(calledName(call))
}

// isNamedAsLog reports whether all that callers expect of a function is that it prints.
func isNamedAsLog(d *program.Decl) bool {
	return d.Func != nil && d.Func.Type.Results == nil && logName.MatchString(d.Ident.Name)
}

// printsToWriter reports whether a print goes to a writer that the function is handed, which may be a file.
func printsToWriter(d *program.Decl, call *ast.CallExpr) bool {
	return strings.HasPrefix(d.Callee(call).Name, "Fprint") && d.Local(call.Args[0]) != nil && len(d.Definitions(d.Local(call.Args[0]))) == 0
}

// calledName returns the f of f(x) and of a.b.f(x), be it a function or a variable.
func calledName(call *ast.CallExpr) string {
	name := types.ExprString(call.Fun)
	return name[strings.LastIndexByte(name, '.')+1:]
}

func isResponse(d *program.Decl, x ast.Expr) bool {
	t := d.Info.TypeOf(x)
	return t != nil && t.String() == "net/http.ResponseWriter"
}

// isFatal reports whether a call panics or exits with a bad status, be it as the last
// thing that a helper of the package does.
func isFatal(d *program.Decl, call *ast.CallExpr) bool {
	if exits(d, call) {
		return true
	}
	owner, function := functionCalled(d, call)
	if owner == nil || function != owner.Node {
		return false
	}
	last := program.CallOf(astpart.Last(owner.Statements()))
	return last != nil && exits(owner, last) && !astutil.Contains[*ast.ReturnStmt](function)
}

func exits(d *program.Decl, call *ast.CallExpr) bool {
	callee := d.Callee(call)
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && sendsEvent.MatchString(method.Sel.Name) { // log.Fatal().Err(err).Msg("...")
		return astutil.Has(method.X, func(level *ast.CallExpr) bool {
			return len(level.Args) == 0 && fatalName.MatchString(calledName(level))
		})
	}
	return fatalName.MatchString(callee.Base()) || callee.String() == "os.Exit" && len(call.Args) == 1 && d.Text(call.Args[0]) != "0"
}

// alwaysSucceeds reports whether a call is of a function in the package whose every return gives nil for its error.
func alwaysSucceeds(d *program.Decl, call *ast.CallExpr) bool {
	owner, function := functionCalled(d, call)
	if owner == nil || function != owner.Node {
		return false
	}
	returns := slices.Collect(astutil.FindOutside[*ast.ReturnStmt](owner.Func.Body, astutil.IsFuncLit))
	return len(returns) > 0 && !astutil.Contains[*ast.DeferStmt](function) &&
		!slices.ContainsFunc(returns, func(ret *ast.ReturnStmt) bool { return !astpart.IsIdent(astpart.Last(ret.Results), "nil") })
}

// failsWith reports whether a return gives an error that is not nil.
func failsWith(d *program.Decl, ret *ast.ReturnStmt) bool {
	last := astpart.Last(ret.Results)
	if ref, _ := d.RefOf(last); (ref.Path == "io/fs" || ref.Path == "path/filepath") && strings.HasPrefix(ref.Name, "Skip") { // a walk goes on
		return false
	}
	if call, ok := last.(*ast.CallExpr); ok {
		if known, returns := returnsError(d, call); returns || !known {
			return !alwaysSucceeds(d, call)
		}
	}
	t := d.Info.TypeOf(last)
	return !astpart.IsIdent(last, "nil") && (d.IsError(last) || t != nil && t != types.Typ[types.Invalid] && types.Implements(t, errorType.Underlying().(*types.Interface)))
}

// endsInFailure reports whether n can return an error, panic, exit with a bad
// status or answer a request with one.
func endsInFailure(d *program.Decl, n ast.Node) bool {
	return astutil.Has(n, func(n ast.Node) bool { return isFailure(d, n) })
}

func isFailure(d *program.Decl, n ast.Node) bool {
	switch n := n.(type) {
	case *ast.ReturnStmt:
		saysNo := func(x ast.Expr) bool { return astpart.IsIdent(x, "false") }
		return failsWith(d, n) || makesError(d, program.Returned(n)) || len(n.Results) > 1 && slices.ContainsFunc(n.Results[1:], saysNo)
	case *ast.CallExpr:
		return isFatal(d, n) || answersWithError(d, n)
	case *ast.AssignStmt:
		status, _ := d.RefOf(n.Rhs[0])
		return len(n.Lhs) == 1 && (d.IsError(n.Lhs[0]) && !astpart.IsIdent(n.Rhs[0], "nil") || status.Path == "net/http" && d.IsBadStatus(n.Rhs[0]))
	}
	return false
}

// answersWithSuccess reports whether a call gives a response a good status, whatever its body says.
func answersWithSuccess(d *program.Decl, call *ast.CallExpr) bool {
	return slices.ContainsFunc(call.Args, func(x ast.Expr) bool { return isResponse(d, x) }) &&
		slices.ContainsFunc(call.Args, func(x ast.Expr) bool { return d.IsGoodStatus(x) || defaultsToSuccess(d, x) })
}

// defaultsToSuccess reports whether x asks a function of the package for the status of an error, and that ends with a good one:
//
//	if errors.Is(err, ErrGone) { return 404 }; return 200
func defaultsToSuccess(d *program.Decl, x ast.Expr) bool {
	call := program.CallOf(x)
	if call == nil || !slices.ContainsFunc(call.Args, d.IsError) {
		return false
	}
	owner, function := functionCalled(d, call)
	if owner == nil || astutil.Has(function, func(id *ast.Ident) bool { return id.Name == "nil" }) { // it may be given no error
		return false
	}
	last := astpart.Last(slices.Collect(astutil.Find[*ast.ReturnStmt](function)))
	return last != nil && owner.IsGoodStatus(program.Returned(last))
}

// ignoresArgument reports whether a call is of a function of the package that makes no use of an argument.
func ignoresArgument(d *program.Decl, call *ast.CallExpr, i int) bool {
	owner, function := functionCalled(d, call)
	if owner == nil || function != owner.Node {
		return false
	}
	params := program.Params(owner.Func.Type)
	return i < len(params) && (params[i] == nil || !owner.Uses(owner.Func.Body, owner.Local(params[i])))
}

// sendsNoStatus reports whether a call is of a function of the package that only writes the headers and the body of a response.
// A status comes too late once the body has begun.
func sendsNoStatus(d *program.Decl, call *ast.CallExpr) bool {
	owner, function := functionCalled(d, call)
	if owner == nil {
		return false
	}
	isWriter := func(x ast.Expr) bool { return owner.Local(x) != nil && isResponse(owner, x) }
	uses := astutil.Filter(function, func(id *ast.Ident) bool { return owner.Info.Uses[id] != nil && isWriter(id) })
	idle, hasBody := 0, false
	for inner := range astutil.Find[*ast.CallExpr](function) {
		method, isMethod := inner.Fun.(*ast.SelectorExpr)
		switch callee := owner.Callee(inner); {
		case isMethod && isWriter(method.X) && (method.Sel.Name != "WriteHeader" || hasBody):
			idle++
		case slices.ContainsFunc(inner.Args, isWriter) && callee.Path != "" && callee.Path != "net/http" && astpart.IsStandard(callee.Path) && !owner.Own(callee):
			idle++
			// An encoder that is only made has written nothing yet.
			hasBody = hasBody || slices.ContainsFunc(owner.Statements(), func(s ast.Stmt) bool {
				targets, _ := astpart.Assignment(s)
				return astutil.Within(inner, s) && (program.CallOf(s) != nil || len(targets) > 0 && program.IsBlank(targets[0]))
			})
		}
	}
	return len(uses) > 0 && idle == len(uses)
}

// answersWithError reports whether a call gives a response a bad status.
func answersWithError(d *program.Decl, call *ast.CallExpr) bool {
	isOfHTTP := func(x ast.Expr) bool {
		ref, _ := d.RefOf(x)
		return isResponse(d, x) || ref.Path == "net/http" && d.IsBadStatus(x)
	}
	status := slices.IndexFunc(call.Args, d.IsBadStatus)
	return d.Callee(call).String() == "net/http.Error" && !answersWithSuccess(d, call) || status >= 0 && !isLog(d, call) && astutil.Has(call, isOfHTTP) && !ignoresArgument(d, call, status) && !sendsNoStatus(d, call)
}

// onlyGivesUp reports whether a block at most logs and leaves.
func onlyGivesUp(d *program.Decl, body *ast.BlockStmt) bool {
	return !slices.ContainsFunc(body.List, func(s ast.Stmt) bool {
		if guard, ok := s.(*ast.IfStmt); ok {
			return guard.Init != nil || guard.Else != nil || !onlyGivesUp(d, guard.Body)
		}
		return !astpart.IsJump(s) && (program.CallOf(s) == nil || !isLog(d, program.CallOf(s)))
	})
}

// functionAround returns the innermost function literal on a stack, or else d's node.
func functionAround(d *program.Decl, stack []ast.Node) ast.Node {
	for _, n := range slices.Backward(stack) {
		if astutil.IsFuncLit(n) {
			return n
		}
	}
	return d.Node
}

// cleanup matches the calls whose error says nothing of the work before them.
var cleanup = regexp.MustCompile(`\.(Rollback|Close|Unlock)$|^os\.Remove(All)?$|^context\.Context\.Err$`)

// exitsWith reports whether d hands os.Exit the result of a function.
func exitsWith(d *program.Decl, function program.Ref) bool {
	return astutil.Has(d.Node, func(exit *ast.CallExpr) bool {
		return d.Callee(exit).String() == "os.Exit" && d.DependsOn(exit, d.Denotes(function))
	})
}

// isNeverTold reports whether all that d's package does with an unexported error or list in a struct is set it, add to it, and ask if it is set.
func isNeverTold(d *program.Decl, field *types.Var) bool {
	if field.Exported() || !types.Identical(field.Type(), errorType) && !astutil.Is[*types.Slice](field.Type()) {
		return false
	}
	return !slices.ContainsFunc(d.Package.Decls, func(user *program.Decl) bool {
		if user.Test || !user.Spells("."+field.Name()) {
			return false
		}
		idle := user.Targets()
		for asked := range astutil.Find[*ast.BinaryExpr](user.Node) {
			idle = append(idle, asked.X)
		}
		for s := range astutil.Find[*ast.AssignStmt](user.Node) { // c.warnings = append(c.warnings, ...)
			if call := program.CallOf(s.Rhs[0]); call != nil && user.Callee(call).String() == ".append" && types.ExprString(call.Args[0]) == types.ExprString(s.Lhs[0]) {
				idle = append(idle, call.Args[0])
			}
		}
		return astutil.Has(user.Node, func(use *ast.SelectorExpr) bool {
			return use.Sel.Name == field.Name() && !slices.Contains(idle, ast.Expr(use))
		})
	})
}

// isNeverReceived reports whether a function makes a channel, and then only sends on it and closes it.
func isNeverReceived(d *program.Decl, channel ast.Expr) bool {
	local := d.Local(channel)
	if made := d.Definitions(local); len(made) != 1 || !d.Calls(made[0], ".make") {
		return false
	}
	idle := 0
	for n := range ast.Preorder(d.Node) {
		send, isSend := n.(*ast.SendStmt)
		call, isCall := n.(*ast.CallExpr)
		if isSend && d.Local(send.Chan) == local || isCall && d.Callee(call).String() == ".close" && d.Local(call.Args[0]) == local {
			idle++
		}
	}
	return idle == len(astutil.Filter(d.Node, func(id *ast.Ident) bool { return d.Info.Uses[id] == local }))
}
