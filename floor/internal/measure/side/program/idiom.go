package program

import (
	"cmp"
	"go/ast"
	"strings"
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
