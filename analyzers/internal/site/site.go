// Package site holds the predicates from which preconditions are built.
//
// A [Precondition] reads as a list of assertions about the code around one fix.
// The first that does not hold ends it, and becomes the [Failure] that a person
// sees. It must also say, through [Site.Expect], what the code is to become, so
// that it vouches only for the rewrite that it reasoned about.
//
// The predicates assume a program free of data races and of tricks with package
// unsafe. Code that panics must still panic, but the message may differ.
package site

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
)

// Requires lists the analyzers whose results a [Checker] reads.
var Requires = []*analysis.Analyzer{inspect.Analyzer, fact.Builds}

// A Predicate names a kind of assertion. Teams' learned policies refer to these
// names, so they must not change.
type Predicate string

const (
	Shape   Predicate = "shape"   // the code and the edit have a form known to be equivalent
	Pure    Predicate = "pure"    // an expression evaluated more or less often has no effect
	Total   Predicate = "total"   // an expression evaluated earlier, or no longer, cannot panic
	Steady  Predicate = "steady"  // an expression evaluated at another time has the same value then
	Private Predicate = "private" // nothing else can see a variable whose life changes
	Law     Predicate = "law"     // the operands obey the law that the rewrite relies on
	Build   Predicate = "build"   // what the rewrite relies on is the same in every build
	Names   Predicate = "names"   // every name still means what it did
	Flow    Predicate = "flow"    // control goes where it did
	Shared  Predicate = "shared"  // no more is written or read of memory that other goroutines may use
	Intent  Predicate = "intent"  // the fix does not take away the sign of a bug and leave the bug

	// Internal is no assertion: the precondition has a bug, and panicked.
	Internal Predicate = "internal"
)

// A Failure says why a fix is not known to keep behaviour.
type Failure struct {
	Predicate Predicate
	Reason    string
}

// A Precondition returns normally if the fix at s is known to keep behaviour.
//
// It takes the matched syntax apart with [As], [At] and [NonNil]. A plain type
// assertion or index is for what cannot fail; if it does, that is [Internal].
type Precondition func(s *Site)

// A Checker checks the fixes of one pass. It does no work until it is given one.
type Checker struct {
	Pass *analysis.Pass
	Info *types.Info

	// One declaration may hold thousands of fixes, so whatever takes a search of
	// it, or of the package, is found once.
	sources    memo[*token.File, []byte]
	children   memo[inspector.Cursor, []inspector.Cursor]
	uses       memo[inspector.Cursor, map[types.Object][]inspector.Cursor] // by the syntax searched
	usages     memo[*types.Var, usage]
	gotos      memo[inspector.Cursor, bool]
	helpers    memo[*ast.BlockStmt, bool]
	capacities memo[inspector.Cursor, []*ast.CallExpr]
	unshared   memo[*types.Var, bool]
	spelt      memo[spelling, types.Type]
	packages   map[string]*types.Package
	mentioned  map[[2]string]bool // by package and name
	funcs      *localFuncs
	others     *otherBuilds
}

// NewChecker returns a checker for pass, whose analyzer must require [Requires].
func NewChecker(pass *analysis.Pass) *Checker {
	return &Checker{Pass: pass, Info: pass.TypesInfo}
}

// A memo keeps the results of a function. Its zero value is ready to use.
type memo[K comparable, V any] map[K]V

func (m *memo[K, V]) get(key K, compute func() V) V {
	value, ok := (*m)[key]
	if !ok {
		value = compute()
		if *m == nil {
			*m = memo[K, V]{}
		}
		(*m)[key] = value
	}
	return value
}

// A Site is one fix in its surroundings.
type Site struct {
	*Checker
	Diagnostic analysis.Diagnostic
	Fix        analysis.SuggestedFix

	at       inspector.Cursor // the innermost node around the diagnostic
	expected bool             // the edits have been compared with an expectation
}

// Check returns the first assertion of p that fails for fix, or nil.
func (c *Checker) Check(d analysis.Diagnostic, fix analysis.SuggestedFix, p Precondition) *Failure {
	return (&Site{Checker: c, Diagnostic: d, Fix: fix}).run(func(s *Site) {
		p(s)
		s.Shape(s.expected)
	})
}

// Examine is like [Checker.Check] for code at n that a fix relies on, and does not edit.
func (c *Checker) Examine(n ast.Node, p Precondition) *Failure {
	return (&Site{Checker: c, Diagnostic: analysis.Diagnostic{Pos: n.Pos(), End: n.End()}}).run(p)
}

func (s *Site) run(p Precondition) (failure *Failure) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Failure:
			failure = r
		default:
			// One fix is in question, not the analyzer's other findings.
			failure = &Failure{Internal, fmt.Sprintf("internal error in fixfloor's precondition, please report it: %v", r)}
		}
	}()
	d := s.Diagnostic
	s.at = s.find(d.Pos, max(d.Pos+1, d.End))
	p(s)
	return nil
}

// Require ends the precondition unless ok. Expressions among args are printed
// as source.
func (s *Site) Require(ok bool, p Predicate, format string, args ...any) {
	if ok {
		return
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if e, ok := arg.(ast.Expr); ok {
			args[i] = brief(e)
		}
	}
	panic(&Failure{p, fmt.Sprintf(format, args...)})
}

func brief(e ast.Expr) string {
	const limit = 40
	text := []rune(types.ExprString(e))
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}

// Is reports whether x has type T.
func Is[T any](x any) bool { return astutil.Is[T](x) }
