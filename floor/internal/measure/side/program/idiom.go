package program

import (
	"cmp"
	"go/ast"
	"regexp"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// idioms gives one name to calls that do the same for a test. The arguments of
// those that end in "()" make no difference.
var idioms = map[string]string{
	"io/ioutil.ReadAll": "io.ReadAll", "io/ioutil.NopCloser": "io.NopCloser", "io/ioutil.ReadFile": "os.ReadFile",
	"io/ioutil.WriteFile": "os.WriteFile", "io/ioutil.TempFile": "os.CreateTemp",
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
	return cmp.Or(idioms[name], name)
}

// idiom writes a call of the standard library by its usual name, and reports whether it is one.
func (p *printer) idiom(call *ast.CallExpr) bool {
	name := p.Idiom(call)
	if !usualNames[name] {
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
