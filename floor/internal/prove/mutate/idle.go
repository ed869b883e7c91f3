package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
)

// isIdle reports whether n holds no mutant worth a run. It is no code, or has to stay
// constant, or a fault in it is not one that tests are for.
func (f *finder) isIdle(n ast.Node, stack []ast.Node) bool {
	switch n := n.(type) {
	case *ast.FuncDecl: // its stack may not grow, and so it may not call
		return n.Doc != nil && slices.ContainsFunc(n.Doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:nosplit") })
	case *ast.GenDecl:
		return n.Tok != token.VAR
	case *ast.IfStmt: // if verbose { log.Print(x) }
		return n.Init == nil && n.Else == nil && len(n.Body.List) > 0 && !astutil.Has(n.Cond, f.mayWrite) &&
			!slices.ContainsFunc(n.Body.List, func(s ast.Stmt) bool { return !f.onlyObserves(s) })
	case ast.Stmt:
		return f.onlyObserves(n)
	case ast.Expr:
		tv := f.info.Types[n]
		if tv.IsType() {
			return true
		}
		switch parent := stack[len(stack)-1].(type) {
		case *ast.KeyValueExpr:
			return n == parent.Key && tv.Value != nil
		case *ast.CallExpr: // a capacity, or the size of a map
			if typeutil.Callee(f.info, parent) != types.Universe.Lookup("make") {
				return false
			}
			made := f.info.TypeOf(parent)
			return made == nil || slices.Index(parent.Args, n) == 2 || astutil.Is[*types.Map](made.Underlying())
		}
	}
	return false
}

func (f *finder) mayWrite(call *ast.CallExpr) bool {
	return fact.EffectOf(f.info, call) > fact.Delegates && !f.isTelemetry(call)
}

// onlyObserves reports whether s is a call that logs, counts or traces.
func (f *finder) onlyObserves(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.ExprStmt:
		call, ok := s.X.(*ast.CallExpr)
		return ok && f.isTelemetry(call)
	case *ast.DeferStmt:
		return f.isTelemetry(s.Call)
	}
	return false
}

var (
	metricsPackage = regexp.MustCompile(`^(expvar|runtime/(trace|pprof)|go\.opentelemetry\.io/.*|github\.com/prometheus/client_golang/.*)$`)
	loggingName    = regexp.MustCompile(`(?i)^(log|debug|trace|warn)(f|ln)$`)
	endsProgram    = regexp.MustCompile(`^(Fatal|Panic|Exit)`)
)

func (f *finder) isTelemetry(call *ast.CallExpr) bool {
	callee := typeutil.Callee(f.info, call)
	if callee == nil || endsProgram.MatchString(callee.Name()) {
		return false
	}
	if callee.Pkg() == nil {
		return callee.Name() == "print" || callee.Name() == "println"
	}
	if path := callee.Pkg().Path(); callee.Pkg() != f.pkg && (purity.IsLogger(path) || metricsPackage.MatchString(path)) || loggingName.MatchString(callee.Name()) {
		return true
	}
	// s.log.Info(x), on a type named Logger of whatever package
	sel, ok := astpart.Uninstantiated(call.Fun).(*ast.SelectorExpr)
	if !ok || f.info.Selections[sel] == nil {
		return false
	}
	named := decl.Named(f.info.TypeOf(sel.X))
	return named != nil && strings.HasSuffix(strings.ToLower(named.Obj().Name()), "logger") &&
		!strings.HasPrefix(decl.Short(f.decl), named.Obj().Name()+".")
}
