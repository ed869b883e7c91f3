package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"net/textproto"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// Linters and newer versions of Go have tests rewritten by the hundred. Each expression
// here has two spellings with one value, and is written in a form that they share.

// respell writes e if it is such an expression, and reports whether it is.
func (p *printer) respell(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.StarExpr: // *(&x)
		if address, ok := ast.Unparen(e.X).(*ast.UnaryExpr); ok && address.Op == token.AND {
			p.out.Node(address.X)
			return true
		}
	case *ast.UnaryExpr: // &T{}, as new(T)
		if e.Op == token.NOT {
			return p.negation(ast.Unparen(e.X))
		}
		if lit, ok := e.X.(*ast.CompositeLit); ok && e.Op == token.AND && lit.Type != nil && astutil.Is[*types.Struct](p.Underlying(lit)) && len(p.elements(lit, false)) == 0 {
			return p.as("new", lit.Type)
		}
	case *ast.SelectorExpr: // req.Request.Header, as req.Header
		if inner, ok := e.X.(*ast.SelectorExpr); ok && p.isPromoted(inner, e.Sel) {
			p.out.Node(&ast.SelectorExpr{X: inner.X, Sel: e.Sel})
			return true
		}
	case *ast.BinaryExpr: // "a" == x, ok == true
		if e.Op == token.ADD && isString(p.Info.TypeOf(e)) {
			return p.concatenation(e)
		}
		if (e.Op == token.EQL || e.Op == token.NEQ) && (astpart.IsIdent(e.Y, "true") || astpart.IsIdent(e.Y, "false")) && IsBool(p.Info.TypeOf(e.X)) {
			if (e.Op == token.EQL) == p.IsZero(e.Y) {
				p.out.Node(&ast.UnaryExpr{Op: token.NOT, X: e.X})
			} else {
				p.out.Node(e.X)
			}
			return true
		}
		if call := CallOf(e.X); call != nil && p.Callee(call).String() == "bytes.Compare" && p.IsZero(e.Y) && e.Op == token.EQL {
			return p.as("bytes.Equal", call.Args...)
		}
		if e.Op.Precedence() == token.EQL.Precedence() && p.IsError(e.X) && p.IsSentinel(e.Y) { // err == io.EOF
			return p.as(map[token.Token]string{token.EQL: "errors.Is", token.NEQ: "!errors.Is"}[e.Op], e.X, e.Y)
		}
		if (e.Op == token.EQL || e.Op == token.NEQ) && p.Info.Types[e.X].Value != nil && p.Info.Types[e.Y].Value == nil {
			p.out.Node(&ast.BinaryExpr{X: e.Y, Op: e.Op, Y: e.X})
			return true
		}
	case *ast.FuncLit: // func(s string) string { return f(s) }, as f
		if f := p.forwardsTo(e); f != nil {
			p.out.Node(f)
			return true
		}
	case *ast.CallExpr:
		if p.isUnreadLogger(e) {
			return p.as("a logger")
		}
		if p.Info.Types[e.Fun].IsType() && len(e.Args) == 1 {
			return p.Info.Types[e].Value == nil && p.respellConversion(e, e.Args[0])
		}
		return p.respellCall(e)
	}
	return false
}

// negation writes the opposite of a condition with the ! moved inwards, and reports whether it can be:
//
//	!(a || x < y)   =>   !a && x >= y
func (p *printer) negation(cond ast.Expr) bool {
	not := func(x ast.Expr) ast.Expr { return &ast.UnaryExpr{Op: token.NOT, X: x} }
	switch cond := cond.(type) {
	case *ast.CallExpr:
		return p.Callee(cond).String() == "errors.Is" && p.as("!errors.Is", cond.Args...)
	case *ast.UnaryExpr:
		if cond.Op == token.NOT {
			p.out.Node(cond.X)
			return true
		}
	case *ast.BinaryExpr:
		if dual, ok := astpart.Duals[cond.Op]; ok {
			p.out.Node(&ast.BinaryExpr{X: not(cond.X), Op: dual, Y: not(cond.Y)})
			return true
		}
		operand, _ := p.Underlying(cond.X).(*types.Basic)
		hasNoNaN := operand != nil && operand.Info()&(types.IsInteger|types.IsString) != 0
		if opposite, ok := astpart.Opposites[cond.Op]; ok && (hasNoNaN || !IsOrdering(cond.Op)) {
			p.out.Node(&ast.BinaryExpr{X: cond.X, Op: opposite, Y: cond.Y})
			return true
		}
	}
	return false
}

// forwardsTo returns the declared function of the same type to which a closure only hands its parameters, or nil.
func (p *printer) forwardsTo(closure *ast.FuncLit) ast.Expr {
	call := p.forwardedCall(closure.Type, closure.Body)
	if call == nil || p.Callee(call).Path == "" || strings.Contains(p.Callee(call).Name, ".") ||
		p.Info.TypeOf(closure) == nil || p.Info.TypeOf(call.Fun) == nil || !types.Identical(p.Info.TypeOf(closure), p.Info.TypeOf(call.Fun)) {
		return nil
	}
	return call.Fun
}

// as writes a call of the named function.
func (p *printer) as(name string, args ...ast.Expr) bool {
	p.out.Word(name, "(")
	for _, arg := range args {
		p.out.Node(arg)
	}
	p.out.Word(")")
	return true
}

func (p *printer) respellConversion(conversion *ast.CallExpr, x ast.Expr) bool {
	to, from := p.Info.TypeOf(conversion), p.Info.TypeOf(x)
	if to == nil || from == nil {
		return false
	}
	inner, _ := x.(*ast.CallExpr)
	switch {
	case types.Identical(to, from) && !astpart.IsIdent(x, "nil") && to != types.Typ[types.Invalid]:
		p.out.Node(x)
		return true
	case inner == nil:
	case isString(to) && p.Callee(inner).String() == "bytes.Buffer.Bytes":
		return p.as("bytes.Buffer.String", receiverOf(inner))
	case to.String() == "[]byte" && p.Callee(inner).String() == "fmt.Sprintf" && !inner.Ellipsis.IsValid():
		return p.as("fmt.Appendf", inner.Args...)
	}
	return false
}

func (p *printer) respellCall(call *ast.CallExpr) bool {
	args := call.Args
	switch name := p.Callee(call).String(); {
	case withContext[name] != "" && len(args) > 0 && CallOf(args[0]) != nil && p.Idiom(CallOf(args[0])) == "context.Background()":
		return p.as(withContext[name], p.operands(call, args[1:])...)
	case withContext[name] != "", slices.Contains(withoutContext, name):
		return p.as(name, p.operands(call, args)...)
	case p.respellWrite(call):
		return true
	case call.Ellipsis.IsValid():
	case strings.HasPrefix(name, "net/http.Header.") && len(args) > 0 && p.isValue(args[0]):
		key, _ := p.StringValue(args[0])
		return p.as(name+" "+textproto.CanonicalMIMEHeaderKey(key), slices.Concat([]ast.Expr{receiverOf(call)}, args[1:])...)
	case name == ".make" && astutil.Is[*types.Chan](p.Underlying(call)) && (len(args) == 1 || p.IsZero(args[1]) || isForSignals(p.Underlying(call))):
		return p.as("make", args[0])
	case p.Callee(call).Path == "sort" || p.Callee(call).Path == "slices":
		key, ok := p.sortKey(call)
		return ok && p.as("slices.Sort"+key, args[0])
	case name == "bytes.Buffer.String":
		return p.as(name, receiverOf(call))
	case p.appendsToNil(call):
		return p.as(name, args[1:]...)
	case p.Callee(call).Path == "sync/atomic":
		operation, variable, args := p.AtomicCall(call)
		return variable != nil && p.as("atomic."+operation, append([]ast.Expr{variable}, args...)...)
	case name == "time.Since", name == "time.Until", name == "errors.Is", name == "strings.ReplaceAll", name == "bytes.ReplaceAll", name == "bytes.Equal":
		return p.as(name, args...)
	case name == "time.Time.Sub" && CallOf(receiverOf(call)) != nil && p.Callee(CallOf(receiverOf(call))).String() == "time.Now":
		return p.as("time.Since", args...)
	case name == "time.Time.Sub" && len(args) == 1 && CallOf(args[0]) != nil && p.Callee(CallOf(args[0])).String() == "time.Now":
		return p.as("time.Until", receiverOf(call))
	case (name == "strings.Replace" || name == "bytes.Replace") && len(args) == 4 && p.Info.Types[args[3]].Value != nil && p.Info.Types[args[3]].Value.ExactString() == "-1":
		return p.as(name+"All", args[:3]...)
	case name == "errors.New", name == "fmt.Errorf" && len(args) == 1 && p.hasNoVerb(args[0]):
		return p.as("errors.New", args...)
	case name == "fmt.Sprintf" && len(args) == 1 && (p.hasNoVerb(args[0]) || p.Info.Types[args[0]].Value == nil): // as go vet asks
		p.out.Node(args[0])
		return true
	case name == "fmt.Sprintf" && p.formatted(call) != nil, p.joined(call) != nil:
		return p.concatenation(call)
	case p.printed(call) != nil:
		return p.as("strconv.Itoa", p.printed(call))
	case p.pointsTo(call) != nil:
		return p.as("new", p.pointsTo(call))
	case p.reflected(call) != nil:
		p.out.Word("reflect.TypeFor", p.reflected(call).String())
		return true
	}
	return false
}

// isForSignals reports whether t is a channel of os.Signal, to which go vet has a buffer given.
func isForSignals(t types.Type) bool { return t.String() == "chan os.Signal" }

// couldInfer reports whether a call spells out type arguments that its other arguments would give:
//
//	Sum[int64](values)
func (p *printer) couldInfer(call *ast.CallExpr) bool {
	fun := astpart.Uninstantiated(call.Fun)
	generic, isFunc := typeutil.Callee(p.Info, call).(*types.Func)
	instance, ok := p.Info.TypeOf(call.Fun).(*types.Signature)
	if fun == call.Fun || !isFunc || !ok || instance.Params().Len() != len(call.Args) {
		return false
	}
	var given []string // the words in the types of the parameters whose arguments have a type of their own
	for i, arg := range call.Args {
		if tv := p.Info.Types[arg]; tv.Value == nil && !tv.IsNil() && tv.Type != nil && types.Identical(tv.Type, instance.Params().At(i).Type()) {
			given = append(given, strings.FieldsFunc(generic.Signature().Params().At(i).Type().String(), func(r rune) bool { return strings.ContainsRune("[]*(), ", r) })...)
		}
	}
	return !slices.ContainsFunc(slices.Collect(generic.Signature().TypeParams().TypeParams()), func(t *types.TypeParam) bool {
		return !slices.Contains(given, t.Obj().Name())
	})
}

// withContext has the functions of the standard library that take a context, each with
// its twin that takes none. With one that lasts as long as the test, they do the same.
var withContext = map[string]string{
	"os/exec.CommandContext":                  "os/exec.Command",
	"net/http.NewRequestWithContext":          "net/http.NewRequest",
	"net/http/httptest.NewRequestWithContext": "net/http/httptest.NewRequest",
	"database/sql.DB.ExecContext":             "database/sql.DB.Exec",
	"database/sql.DB.QueryContext":            "database/sql.DB.Query",
	"database/sql.DB.QueryRowContext":         "database/sql.DB.QueryRow",
	"database/sql.DB.PingContext":             "database/sql.DB.Ping",
}

var withoutContext = slices.Collect(maps.Values(withContext))

// operands returns args, after the call's receiver if it has one, and before a mark if
// it spreads the last. A request's body is left out if it is none.
func (p *printer) operands(call *ast.CallExpr, args []ast.Expr) []ast.Expr {
	if last := astpart.Last(args); strings.HasPrefix(p.Callee(call).Name, "NewRequest") && (astpart.IsIdent(last, "nil") || p.Denotes(Ref{"net/http", "NoBody"})(last)) {
		args = args[:len(args)-1]
	}
	if strings.Contains(p.Callee(call).Name, ".") {
		args = slices.Concat([]ast.Expr{receiverOf(call)}, args)
	}
	if call.Ellipsis.IsValid() {
		args = slices.Concat(args, []ast.Expr{new(ast.Ellipsis)})
	}
	return args
}

// isPromoted reports whether a member of an embedded field can be named without that field.
func (p *printer) isPromoted(embedded *ast.SelectorExpr, member *ast.Ident) bool {
	field, want := p.Field(embedded), p.Info.Uses[member]
	if field == nil || !field.Embedded() || want == nil || p.Info.TypeOf(embedded.X) == nil {
		return false
	}
	found, path, _ := types.LookupFieldOrMethod(p.Info.TypeOf(embedded.X), true, want.Pkg(), member.Name)
	_, outer, _ := types.LookupFieldOrMethod(p.Info.TypeOf(embedded.X), true, field.Pkg(), field.Name())
	return found == want && len(path) > len(outer) && slices.Equal(path[:len(outer)], outer)
}

func receiverOf(call *ast.CallExpr) ast.Expr {
	if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		return method.X
	}
	return call.Fun
}

func (p *printer) hasNoVerb(format ast.Expr) bool {
	text, ok := p.StringValue(format)
	return ok && !ContainsAny([]byte(text), "%")
}

// reflected returns the type that a call of package reflect gives, if it is always the same:
//
//	reflect.TypeFor[T]()    reflect.TypeOf(T{})    reflect.TypeOf((*T)(nil)).Elem()
func (p *printer) reflected(call *ast.CallExpr) types.Type {
	switch p.Callee(call).String() {
	case "reflect.TypeFor":
		if instance, ok := call.Fun.(*ast.IndexExpr); ok {
			return p.Info.TypeOf(instance.Index)
		}
	case "reflect.TypeOf":
		if len(call.Args) == 1 && p.Info.TypeOf(call.Args[0]) != nil && !types.IsInterface(p.Info.TypeOf(call.Args[0])) && p.Computes(call.Args[0]) {
			return p.Info.TypeOf(call.Args[0])
		}
	case "reflect.Type.Elem":
		if inner := CallOf(receiverOf(call)); inner != nil {
			if pointer, ok := p.reflected(inner).(*types.Pointer); ok {
				return pointer.Elem()
			}
		}
	}
	return nil
}

// pointsTo returns the x of new(x), or of what an older Go has for it, or nil:
//
//	ptr(x)    func() *T { return new(x) }()
func (p *printer) pointsTo(call *ast.CallExpr) ast.Expr {
	if len(call.Args) == 1 && (p.Callee(call).String() == ".new" || p.IsPointerHelper(call.Fun)) {
		return call.Args[0]
	}
	if closure, ok := call.Fun.(*ast.FuncLit); ok && len(call.Args) == 0 && len(closure.Body.List) == 1 && CallOf(Returned(closure.Body.List[0])) != nil {
		return p.pointsTo(CallOf(Returned(closure.Body.List[0])))
	}
	return nil
}

// IsPointerHelper reports whether fun names a function that is new by another name:
//
//	func ptr(x T) *T { return &x }
func (f *File) IsPointerHelper(fun ast.Expr) bool {
	signature, ok := f.Info.TypeOf(fun).(*types.Signature)
	if !ok || signature.Params().Len() != 1 || signature.Results().Len() != 1 || !astutil.Is[*types.Pointer](signature.Results().At(0).Type()) ||
		!types.Identical(signature.Results().At(0).Type(), types.NewPointer(signature.Params().At(0).Type())) {
		return false
	}
	ref, _ := f.RefOf(astpart.Uninstantiated(fun))
	helper := f.Resolve(ref)
	if helper == nil && !f.Own(ref) { // proto.String, aws.Int64, ptr.To
		return ref.Name == "To" || ref.Name == "Ptr" || strings.EqualFold(ref.Name, signature.Params().At(0).Type().String())
	}
	if helper == nil || len(helper.Statements()) != 1 {
		return false
	}
	switch result := Returned(helper.Statements()[0]).(type) {
	case *ast.UnaryExpr:
		return result.Op == token.AND && helper.Local(result.X) != nil
	case *ast.CallExpr:
		return helper.Callee(result) == Ref{Name: "new"} && helper.Local(result.Args[0]) != nil
	}
	return false
}
