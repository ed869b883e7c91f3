package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
)

var (
	// comparing matches the calls by which tests look at a value, beyond those
	// that package fact vouches for. What errors.As writes to is made for it.
	comparing = regexp.MustCompile(`^(errors\.As|reflect\.TypeFor|.*google/go-cmp/[^.]*\.\w+)$`)
	getter    = regexp.MustCompile(`\.(String|Error|Len|Name)$|^(Value|Type)\.Num[A-Z]\w*$|^Buffer\.Bytes$`)
	// mocking matches the calls that tell a mock what to expect and to answer.
	mocking = regexp.MustCompile(`^(EXPECT|On|Return|AnyTimes|Maybe|Do|DoAndReturn)$`)
)

// IsPure reports whether a call is taken to change nothing, itself. It goes by
// name, so it needs no types.
func (f *File) IsPure(call *ast.CallExpr) bool {
	callee := f.Callee(call)
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && f.IsError(method.X) { // its one method is of no package
		return method.Sel.Name == "Error"
	}
	return f.Info.Types[call.Fun].IsType() || comparing.MatchString(callee.String()) ||
		f.appendsToNil(call) || len(call.Args) == 0 && getter.MatchString(callee.Name) ||
		fact.EffectOfFunc(callee.Path, callee.Name) <= fact.Delegates && callee != Ref{Name: "panic"}
}

// Computes reports whether evaluating e changes nothing, and does not read the clock.
func (f *File) Computes(e ast.Expr) bool {
	return !astutil.HasOutside(e, astutil.IsFuncLit, func(e ast.Expr) bool {
		switch e := e.(type) {
		case *ast.UnaryExpr:
			return e.Op == token.ARROW
		case *ast.CallExpr:
			switch f.Idiom(e) {
			case "time.Now", "time.Since", "time.Until", "errors.As":
				return true
			case ".append", "context.Background()":
				return false
			}
			return !f.IsPure(e)
		}
		return false
	})
}

// OnlyObserves reports whether all that the statement n of a check does is
// compute and assert.
func (f *File) OnlyObserves(n ast.Node) bool { return purity.Writes(f.checkCode(n)) == "" }

// checkCode returns n as part of a check, where an assertion is no write.
func (f *File) checkCode(n ast.Node) *purity.Code {
	override := func(inner ast.Node) (writes, settled bool) {
		switch inner := inner.(type) {
		case *ast.DeferStmt: // it runs after the assertions that follow
			return true, true
		case *ast.UnaryExpr: // an assertion may write through a pointer
			return inner.Op == token.AND && !strings.Contains(f.Text(n), "As("), false
		case *ast.CallExpr:
			role := f.Role(inner)
			if role == Assert {
				return mocking.MatchString(f.Callee(inner).Base()), true
			}
			return false, role == Fail || role == Log || f.IsPure(inner)
		}
		return false, false
	}
	return &purity.Code{Node: n, Info: f.Info, Override: override, Callee: func(call *ast.CallExpr) *purity.Code {
		callee := f.Resolve(f.Callee(call))
		switch {
		case callee == nil || callee.Func == nil || callee.Func.Body == nil:
			return nil
		case f.Helper(call) != nil:
			return callee.checkCode(callee.Func)
		}
		return callee.accessorCode()
	}}
}

// accessorCode returns a function of the source. What it calls in turn is not
// followed, since each step may cost the type-checking of a package.
func (d *Decl) accessorCode() *purity.Code {
	return &purity.Code{
		Node: d.Func, Info: d.Info,
		Override: func(n ast.Node) (writes, settled bool) {
			call, ok := n.(*ast.CallExpr)
			return false, ok && d.IsPure(call)
		},
	}
}

// IsMocking reports whether a method of this name tells a mock what to expect or to answer.
func IsMocking(method string) bool { return mocking.MatchString(method) }

var locking = regexp.MustCompile(`^sync\.(RW)?Mutex\.R?(Lock|Unlock)$`)

// LockCall returns the call by which a step takes or gives up a mutex, now or later, or nil.
func (f *File) LockCall(n ast.Node) *ast.CallExpr {
	call := CallOf(n)
	if later, ok := n.(*ast.DeferStmt); ok {
		call = later.Call
	}
	if call == nil || !locking.MatchString(f.Callee(call).String()) {
		return nil
	}
	return call
}

// isUnreadLogger reports whether e makes a library's logger whose output the test has no means to read:
//
//	zap.NewNop()    log.New(io.Discard, "", 0)    zaptest.NewLogger(t)
func (f *File) isUnreadLogger(e ast.Expr) bool {
	logger, ok := canon.Deref(f.Info.TypeOf(e)).(*types.Named)
	if !ok || logger.Obj().Name() != "Logger" || !astutil.Is[*ast.CallExpr](e) {
		return false
	}
	path := logger.Obj().Pkg().Path()
	return purity.IsLogger(path) && !f.Own(Ref{Path: path}) && !astutil.Has(e, func(e ast.Expr) bool {
		ref, global := f.RefOf(e)
		return global && f.Own(ref) || f.Local(e) != nil && !f.IsTesting(e) && !IsImmutable(f.Info.TypeOf(e))
	})
}
