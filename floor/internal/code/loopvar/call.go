package loopvar

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
)

// receiver stands for the receiver among the indexes of a call's arguments.
const receiver = -1

// callKeeps reports whether a reference escapes by being the given argument of c.
func (t *tracer) callKeeps(c inspector.Cursor, arg int, scope inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	if runsLater(c, scope) {
		return true
	}
	if t.info.Types[call.Fun].IsType() { // a conversion
		return !is[*types.Basic](t.typeOf(c)) && t.escapes(c, scope) || isUnsafePointer(t.typeOf(c))
	}
	switch callee := typeutil.Callee(t.info, call).(type) {
	case *types.Builtin:
		// append(s, v[:]...) copies, and append(s, &v) keeps.
		return callee.Name() == "append" && (arg == 0 || !call.Ellipsis.IsValid()) || callee.Parent() != types.Universe
	case *types.Func:
		if decl, ok := t.funcs[callee.Origin()]; ok {
			v := parameter(callee.Origin().Signature(), arg)
			return v == nil || t.holderEscapes(v, decl)
		}
		return t.libraryKeeps(c, callee, scope)
	}
	return true
}

func isUnsafePointer(t types.Type) bool { return t.Underlying() == types.Typ[types.UnsafePointer] }

// parameter returns the variable that holds an argument alone, or nil.
func parameter(sig *types.Signature, arg int) *types.Var {
	switch n := sig.Params().Len(); {
	case arg == receiver:
		return sig.Recv()
	case arg >= n, sig.Variadic() && arg == n-1:
		return nil
	}
	return sig.Params().At(arg)
}

// borrowers start the names of the standard functions that are done with their
// operands when they return, beyond those that package fact knows.
var borrowers = []string{
	"fmt.", "log.", "sort.", "strings.", "bytes.Equal", "errors.As", "go/ast.Inspect", "io/fs.WalkDir", "path/filepath.Walk",
	"encoding/json.Marshal", "encoding/json.Unmarshal", "encoding/xml.Marshal", "encoding/xml.Unmarshal", "encoding/hex.Encode",
	"(*encoding/json.Encoder).Encode", "(*encoding/json.Decoder).Decode", "(*sync.Once).Do", "(*sync.Map).Range",
	"(*testing.common).Error", "(*testing.common).Fatal", "(*testing.common).Log", "(*testing.B).Run", "testing.AllocsPerRun",
}

// libraryKeeps is callKeeps for a function of another package.
func (t *tracer) libraryKeeps(c inspector.Cursor, fn *types.Func, scope inspector.Cursor) bool {
	call, name := c.Node().(*ast.CallExpr), fn.FullName()
	if name == "(*testing.T).Run" {
		return t.mayBeParallel(call.Args[len(call.Args)-1], make(map[*types.Func]bool))
	}
	borrows := fact.EffectOf(t.info, call) <= fact.Delegates || strings.HasPrefix(name, "slices.Sort") ||
		slices.ContainsFunc(borrowers, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	// What it returns may still hold the reference, as an iterator does.
	return !borrows || slices.ContainsFunc(slices.Collect(fn.Signature().Results().Variables()), mayRefer) && t.escapes(c, scope)
}

// mayRefer reports whether a borrower's result may refer to one of its operands.
// Errors and encodings are made afresh.
func mayRefer(result *types.Var) bool {
	name := result.Type().String()
	return !is[*types.Basic](result.Type()) && name != "error" && name != "[]byte"
}

// mayBeParallel reports whether a subtest may call t.Parallel, and so go on after
// t.Run has returned.
func (t *tracer) mayBeParallel(code ast.Node, seen map[*types.Func]bool) bool {
	if sel, ok := code.(*ast.SelectorExpr); ok { // t.Run(name, tc.test)
		code = sel.Sel
	}
	if id, ok := code.(*ast.Ident); ok {
		if fn, ok := t.info.Uses[id].(*types.Func); ok && t.funcs[fn] != (inspector.Cursor{}) {
			code = t.funcs[fn].Node()
		}
	}
	if !astutil.IsFuncLit(code) && !astutil.Is[*ast.FuncDecl](code) {
		return true // we cannot see it
	}
	return astutil.Has(code, func(call *ast.CallExpr) bool {
		fn := typeutil.StaticCallee(t.info, call)
		if fn != nil && fn.FullName() == "(*testing.T).Parallel" {
			return true
		}
		if sig, ok := t.info.TypeOf(call.Fun).(*types.Signature); !ok || !takesT(sig) || seen[fn] && fn != nil {
			return false
		}
		seen[fn] = true
		decl, ok := t.funcs[fn]
		return !ok || t.mayBeParallel(decl.Node(), seen)
	})
}

func takesT(sig *types.Signature) bool {
	return slices.ContainsFunc(slices.Collect(sig.Params().Variables()), func(v *types.Var) bool { return v.Type().String() == "*testing.T" })
}
