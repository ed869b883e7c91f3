package site

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// Frameless requires that body not care which stack frame it runs in. The body
// of a range over a function is itself compiled to a function.
func (s *Site) Frameless(body *ast.BlockStmt) {
	helper := s.isHelper(function(s.Cursor(body)))
	for n := range Own[ast.Expr](body) {
		if call, ok := n.(*ast.CallExpr); ok {
			s.AnyFrame(call)
		}
		if id, ok := n.(*ast.Ident); ok && helper && Is[*types.Var](s.Info.Uses[id]) {
			s.Require(!s.HasType(id, "*testing.T", "*testing.B", "*testing.F", "testing.TB"), Flow,
				"Helper would not cover the loop, so failures would name its line and not the caller's")
		}
	}
}

// AnyFrame requires that call not care which stack frame makes it.
func (s *Site) AnyFrame(call *ast.CallExpr) {
	s.Require(!s.Predeclared(call.Fun, "recover") && s.framesSeen(call) == 0, Flow, "%s may look at who calls it, which would change", call.Fun)
}

// AnyCaller requires that the function fun not care who calls it. A library is
// to do so, whose line a test's helper would then blame.
func (s *Site) AnyCaller(fun ast.Expr) {
	call := &ast.CallExpr{Fun: fun}
	s.AnyFrame(call)
	for _, f := range s.localFuncs().helpers {
		s.Require(!s.mayRun(call, f), Flow, "%s may be a test helper, whose failures name its caller", fun)
	}
}

// isHelper reports whether a function has test failures name its caller's line.
func (s *Site) isHelper(body *ast.BlockStmt) bool {
	return s.helpers.get(body, func() bool {
		return astutil.HasOutside(body, astutil.IsFuncLit, func(call *ast.CallExpr) bool {
			sel, ok := call.Fun.(*ast.SelectorExpr)
			return ok && sel.Sel.Name == "Helper"
		})
	})
}

// framesSeen returns how many stack frames call may look at, starting with the
// one that makes it.
func (s *Site) framesSeen(call *ast.CallExpr) int {
	seen := s.framesAsked(call)
	for _, f := range s.localFuncs().counting {
		if s.mayRun(call, f) {
			seen = max(seen, f.frames)
		}
	}
	return seen
}

// someFrames stands for a count that is not constant. Wrappers seldom nest deeper.
const someFrames = 5

var (
	frameCount = regexp.MustCompile(`(?i)^(call|caller|stack|frame)s?_?(depth|skip)|^(skip)?_?(frames|callers)$`)
	anyCount   = regexp.MustCompile(`^(depth|skip|)$`) // a tree has a depth too, and a query a skip
	frameFunc  = regexp.MustCompile(`(?i)caller|depth|frame|log|output|print|skip|stack`)
)

// framesAsked is [Site.framesSeen] as far as names tell. They are all there is to
// go by for a callee in another package, or behind an interface:
//
//	runtime.Caller(skip), logger.Output(calldepth, text), glog.InfoDepth(depth, args...)
func (s *Site) framesAsked(call *ast.CallExpr) int {
	fn := s.Callee(call)
	if fn == nil {
		return 0
	}
	for i, param := range slices.Collect(fn.Signature().Params().Variables()) {
		if param.Type() != types.Typ[types.Int] {
			continue
		}
		count, known := int64(0), false
		if i < len(call.Args) && s.IsConstant(call.Args[i]) {
			count, known = constant.Int64Val(constant.ToInt(s.Info.Types[call.Args[i]].Value))
		}
		few := known && 0 < count && count < someFrames
		likely := frameFunc.MatchString(fn.Name()) || few && param.Name() != ""
		if !frameCount.MatchString(param.Name()) && (!likely || !anyCount.MatchString(param.Name())) {
			continue
		}
		if known && fn.Name() != "Callers" {
			return max(0, int(count)) + 1
		}
		return someFrames
	}
	return 0
}

func isAbstract(fn *types.Func) bool {
	recv := fn.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type())
}

// A localFunc is a function, a method or a function literal of the package.
type localFunc struct {
	fn     *types.Func // nil for a literal
	sig    types.Type
	calls  []*ast.CallExpr
	frames int // how many of its callers it may look at
}

// mayRun reports whether call may run f: by name, through an interface, or as a
// function value.
func (s *Site) mayRun(call *ast.CallExpr, f *localFunc) bool {
	switch fn := typeutil.Callee(s.Info, call).(type) {
	case *types.Builtin:
		return false
	case *types.Func:
		isMethod := f.fn != nil && f.fn.Signature().Recv() != nil
		return fn.Origin() == f.fn || isAbstract(fn) && isMethod && f.fn.Name() == fn.Name()
	}
	return !s.Info.Types[call.Fun].IsType() && types.Identical(s.Underlying(call.Fun), f.sig)
}

// localFuncs holds the functions of the package that care who calls them.
type localFuncs struct{ counting, helpers []*localFunc }

func (s *Site) localFuncs() *localFuncs {
	if s.funcs != nil {
		return s.funcs
	}
	s.funcs = new(localFuncs)
	var all []*localFunc
	for c := range s.root().Preorder((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		body := function(c)
		if body == nil {
			continue
		}
		f := &localFunc{calls: slices.Collect(Own[*ast.CallExpr](body))}
		if decl, ok := c.Node().(*ast.FuncDecl); ok {
			f.fn = As[*types.Func](s.Info.Defs[decl.Name])
			f.sig = f.fn.Type()
		} else {
			f.sig = s.Info.TypeOf(c.Node().(*ast.FuncLit))
		}
		if s.isHelper(body) {
			s.funcs.helpers = append(s.funcs.helpers, f)
		}
		all = append(all, f)
	}
	for s.spreadFrames(all) {
	}
	return s.funcs
}

// spreadFrames passes on to each function what its callees see beyond it, and
// reports whether that was news.
func (s *Site) spreadFrames(all []*localFunc) (changed bool) {
	for _, f := range all {
		for _, call := range f.calls {
			beyond := s.framesSeen(call) - 1
			if beyond <= f.frames {
				continue
			}
			if f.frames == 0 {
				s.funcs.counting = append(s.funcs.counting, f)
			}
			f.frames, changed = beyond, true
		}
	}
	return changed
}
