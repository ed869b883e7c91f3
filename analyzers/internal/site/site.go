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

	"github.com/fixfloor/fixfloor/analyzers/internal/startup"
	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
)

// Requires lists the analyzers whose results a [Checker] reads.
var Requires = []*analysis.Analyzer{inspect.Analyzer, fact.Builds, startup.Analyzer}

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

	sources map[*token.File][]byte
	uses    map[inspector.Cursor]map[types.Object][]inspector.Cursor // by the syntax searched
	others  *otherBuilds
}

// NewChecker returns a checker for pass, whose analyzer must require [Requires].
func NewChecker(pass *analysis.Pass) *Checker {
	return &Checker{
		Pass: pass, Info: pass.TypesInfo,
		sources: map[*token.File][]byte{}, uses: map[inspector.Cursor]map[types.Object][]inspector.Cursor{},
	}
}

// A Site is one fix in its surroundings.
type Site struct {
	*Checker
	Diagnostic analysis.Diagnostic
	Fix        analysis.SuggestedFix

	at       inspector.Cursor // the innermost node around the diagnostic, if any
	expected bool             // the edits have been compared with an expectation
}

// Check returns the first assertion of p that fails for fix, or nil.
func (c *Checker) Check(d analysis.Diagnostic, fix analysis.SuggestedFix, p Precondition) (failure *Failure) {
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
	s := &Site{Checker: c, Diagnostic: d, Fix: fix}
	s.at, _ = c.root().FindByPos(d.Pos, max(d.Pos+1, d.End))
	p(s)
	s.Shape(s.expected)
	s.keepsImports()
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

func (c *Checker) root() inspector.Cursor {
	return c.Pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root()
}

// Cursor returns the place of n in its file.
func (s *Site) Cursor(n ast.Node) inspector.Cursor {
	for c := range s.at.Enclosing() { // n is nearly always close by
		if astutil.Within(n, c.Node()) {
			if found, ok := c.FindNode(n); ok {
				return found
			}
		}
	}
	found, ok := s.root().FindNode(n)
	s.Shape(ok)
	return found
}

// Parent returns the node that holds n, looking through parentheses.
func (s *Site) Parent(n ast.Node) ast.Node { return s.Cursor(n).UnparenEnclosing().Parent().Node() }

// Prev returns the statement before stmt in its block, or nil.
func (s *Site) Prev(stmt ast.Stmt) ast.Stmt { return s.sibling(stmt, -1) }

// Next returns the statement after stmt in its block, or nil.
func (s *Site) Next(stmt ast.Stmt) ast.Stmt { return s.sibling(stmt, +1) }

func (s *Site) sibling(stmt ast.Stmt, step int) ast.Stmt {
	list := statements(s.Parent(stmt))
	if i := slices.Index(list, stmt); i >= 0 && i+step >= 0 && i+step < len(list) {
		return list[i+step]
	}
	return nil
}

func statements(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

// function returns the body of the innermost function around c, or nil.
func function(c inspector.Cursor) *ast.BlockStmt {
	_, body := astutil.EnclosingFunc(c)
	return body
}

// declaration returns the top-level declaration around c.
func declaration(c inspector.Cursor) inspector.Cursor {
	for !Is[*ast.File](c.Parent().Node()) {
		c = c.Parent()
	}
	return c
}
