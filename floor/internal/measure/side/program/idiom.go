package program

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// idioms gives one name to calls that do the same for a test. The arguments of
// those that end in "()" make no difference.
var idioms = map[string]string{
	"io/ioutil.ReadAll": "io.ReadAll", "io/ioutil.NopCloser": "io.NopCloser", "io/ioutil.ReadFile": "os.ReadFile",
	"io/ioutil.WriteFile": "os.WriteFile", "io/ioutil.ReadDir": "os.ReadDir", "io/ioutil.TempFile": "os.CreateTemp",
	"io/ioutil.TempDir": "os.MkdirTemp()", "os.MkdirTemp": "os.MkdirTemp()", "testing.TempDir": "os.MkdirTemp()",
	"context.TODO": "context.Background()", "context.Background": "context.Background()", "testing.Context": "context.Background()",
	"strings.SplitSeq": "strings.Split", "strings.FieldsSeq": "strings.Fields", "bytes.SplitSeq": "bytes.Split", "bytes.FieldsSeq": "bytes.Fields",
	"reflect.PtrTo": "reflect.PointerTo",
	"sort.Strings":  "slices.Sort", "sort.Ints": "slices.Sort",
	"testing.Setenv": "os.Setenv", "testing.Chdir": "os.Chdir",
}

var usualNames = func() map[string]bool {
	names := make(map[string]bool)
	for _, name := range idioms {
		names[name] = true
	}
	return names
}()

// Idiom returns the usual name for what a call does, such as "os.Setenv" for t.Setenv.
func (f *File) Idiom(call *ast.CallExpr) string {
	name := f.Callee(call).String()
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && f.IsTesting(method.X) {
		name = "testing." + method.Sel.Name
	}
	if len(call.Args) == 2 && f.Test && astutil.Is[*ast.Ident](call.Fun) && f.Local(call.Fun) == nil && f.HelperNamed(f.Callee(call)).ComparesSlices() {
		return "slices.Equal"
	}
	return cmp.Or(idioms[name], name)
}

// idiom writes a call of the standard library by its usual name, and reports whether it is one.
func (p *printer) idiom(call *ast.CallExpr) bool {
	name := p.Idiom(call)
	if !usualNames[name] || name == "slices.Sort" { // which has a form in common with other sorts
		return false
	}
	p.out.Word(name, "(")
	for _, arg := range call.Args {
		if !strings.HasSuffix(name, "()") {
			p.out.Node(arg)
		}
	}
	p.out.Word(")")
	return true
}

var atomicOperation = regexp.MustCompile(`^(?:(?:Int|Uint)(?:32|64)\.|Bool\.)?(Add|Store|Load|Swap|CompareAndSwap)(?:(?:Int|Uint)(?:32|64))?$`)

// AtomicCall takes apart a call of package atomic on a number or a bool. For any other, or nil, the variable is nil.
//
//	n.Add(1)    atomic.AddInt32(&n, 1)
func (f *File) AtomicCall(call *ast.CallExpr) (operation string, variable ast.Expr, args []ast.Expr) {
	if call == nil || f.Callee(call).Path != "sync/atomic" {
		return "", nil, nil
	}
	name := f.Callee(call).Name
	switch found := atomicOperation.FindStringSubmatch(name); {
	case found == nil:
	case strings.Contains(name, "."):
		return found[1], receiverOf(call), call.Args
	case len(call.Args) > 0 && astutil.Is[*ast.UnaryExpr](call.Args[0]):
		return found[1], call.Args[0].(*ast.UnaryExpr).X, call.Args[1:]
	}
	return "", nil, nil
}

// ComparesSlices reports whether d, which may be nil, is slices.Equal by another name:
//
//	if len(a) != len(b) { return false }
//	for i := range a { if a[i] != b[i] { return false } }
//	return true
func (d *Decl) ComparesSlices() bool {
	if d == nil || len(d.Statements()) == 0 || d.Receiver() != "" || d.Func.Type.Params.NumFields() != 2 || slices.Contains(Params(d.Func.Type), nil) {
		return false
	}
	if d.CallsOnly("slices.Equal") {
		return true
	}
	list, x, y := d.Statements(), Params(d.Func.Type)[0].Name, Params(d.Func.Type)[1].Name
	if len(list) != 3 || !astpart.IsIdent(Returned(list[2]), "true") || !deniesIfUnequal(list[0], "len("+x+")", "len("+y+")") {
		return false
	}
	loop, ok := list[1].(*ast.RangeStmt)
	if !ok || loop.Key == nil || len(loop.Body.List) != 1 || !astpart.IsIdent(loop.X, x) {
		return false
	}
	index := "[" + types.ExprString(loop.Key) + "]"
	return deniesIfUnequal(loop.Body.List[0], x+index, y+index) || loop.Value != nil && deniesIfUnequal(loop.Body.List[0], types.ExprString(loop.Value), y+index)
}

func deniesIfUnequal(s ast.Stmt, x, y string) bool { return returnsIf(s, "false", x, token.NEQ, y) }

// returnsIf reports whether s is "if x op y { return result }", either way round.
func returnsIf(s ast.Stmt, result, x string, op token.Token, y string) bool {
	guard, ok := s.(*ast.IfStmt)
	return ok && guard.Init == nil && guard.Else == nil && len(guard.Body.List) == 1 && astpart.IsIdent(Returned(guard.Body.List[0]), result) &&
		slices.Contains([]string{fmt.Sprintf("%s %s %s", x, op, y), fmt.Sprintf("%s %s %s", y, op, x)}, types.ExprString(guard.Cond))
}

// SearchesList reports whether d, which may be nil, is slices.Contains by another name:
//
//	for _, x := range list { if x == want { return true } }
//	return false
func (d *Decl) SearchesList() bool {
	if d == nil || !d.Test || d.Receiver() != "" || len(d.Statements()) != 2 || d.Func.Type.Params.NumFields() != 2 || slices.Contains(Params(d.Func.Type), nil) {
		return false
	}
	list, want := Params(d.Func.Type)[0], Params(d.Func.Type)[1].Name
	loop, ok := d.Statements()[0].(*ast.RangeStmt)
	if !ok || loop.Value == nil || len(loop.Body.List) != 1 || !astpart.IsIdent(loop.X, list.Name) || !astutil.Is[*types.Slice](d.Underlying(loop.X)) {
		return false
	}
	return returnsIf(loop.Body.List[0], "true", types.ExprString(loop.Value), token.EQL, want) && astpart.IsIdent(Returned(d.Statements()[1]), "false")
}

// SearchesText reports whether d, which may be nil, looks like strings.Contains written out. It only measures,
// cuts and compares its two strings, and somewhere it has
//
//	s[i:i+len(part)] == part
//
// That is no proof, so it speaks only for putting the library in its place, and never the other way round.
func (d *Decl) SearchesText() bool {
	if d == nil || !d.Test || d.Func == nil || d.Receiver() != "" || !strings.Contains(strings.ToLower(d.Name), "contain") || d.Func.Type.Params.NumFields() != 2 {
		return false
	}
	parts := WithHelpers(d)
	comparesWindow := func(part *Decl) bool {
		return astutil.Has(part.Node, func(x *ast.BinaryExpr) bool {
			window, ok := x.X.(*ast.SliceExpr)
			return ok && x.Op == token.EQL && window.Low != nil && window.High != nil && isString(part.Info.TypeOf(window))
		})
	}
	doesMore := func(part *Decl) bool {
		return astutil.Has(part.Node, func(e ast.Expr) bool {
			call, isCall := e.(*ast.CallExpr)
			lit, isLiteral := e.(*ast.BasicLit)
			return isCall && part.Callee(call).String() != ".len" && part.Helper(call) == nil || isLiteral && !slices.Contains([]string{"0", "1", `""`}, lit.Value) ||
				astutil.Is[*ast.IndexExpr](e)
		})
	}
	return slices.ContainsFunc(parts, comparesWindow) && !slices.ContainsFunc(parts, doesMore)
}

// CallsOnly reports whether all that d does is hand its parameters to the named function, such as "strings.Contains".
func (d *Decl) CallsOnly(name string) bool {
	if d.Func == nil {
		return false
	}
	call := d.forwardedCall(d.Func.Type, d.Func.Body)
	return call != nil && d.Callee(call).String() == name
}
