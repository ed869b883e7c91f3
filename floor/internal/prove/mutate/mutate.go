// Package mutate finds the small faults that could be put into a package, and
// rewrites its files so that one build holds them all, each behind a switch.
package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// The operators. Their names are part of the JSON output.
const (
	Boundary   = "boundary"   // < for <=
	Negation   = "negation"   // == for !=, or a condition for its opposite
	Arithmetic = "arithmetic" // + for -, and the like
	Logic      = "logic"      // && for ||
	Return     = "return"     // another value is returned
	Error      = "error"      // nil is returned for an error, or an error for nil
	Statement  = "statement"  // a statement is removed

	// Only a fine search has these. Many of them no test should be asked to kill,
	// but one that was killed and now survives shows a loss all the same.
	Constant  = "constant"  // the next number, or another string
	Condition = "condition" // a condition is always true, or always false
)

// A Mutant is one fault, with the way to switch it on.
type Mutant struct {
	verdict.Mutant
	Wrap Wrap
}

// A File is what there is to instrument in one Go file.
type File struct {
	Name    string
	Package int // the offset of the end of its package clause
	Mutants []Mutant
	Steps   []int // the offsets at which to count a step
}

// Find returns the mutants of a package's source files in the snapshot's build, in
// order of position. Generated files and those that use cgo have none. The error is the
// first in those files, if they do not compile.
func Find(ws *workspace.Workspace, pkg *workspace.Package, fine bool, c *cache.Cache) ([]File, error) {
	units := ws.Units(pkg)
	if len(units) == 0 {
		return nil, nil
	}
	u := units[0]
	return cache.Memo(c, cache.NewHash("mutants").Keys(u.SourceKey()).Bool(fine).Key(), func() (files []File, _ error) {
		checked := u.Check()
		defer checked.Release()
		for _, e := range checked.Errors {
			if f := ws.File(e.File); f != nil && !f.Test && (e.Syntax || !u.UsesCgo()) {
				return nil, e
			}
		}
		for i, file := range u.Files {
			if !file.Test && !file.Generated && !file.Cgo {
				files = append(files, findIn(checked, i, fine))
			}
		}
		return files, nil
	})
}

// A finder collects the mutants of one file.
type finder struct {
	File
	info  *types.Info
	pkg   *types.Package
	sizes types.Sizes
	file  *token.File
	src   []byte
	fine  bool
	decl  string         // the declaration that is being searched
	seen  map[string]int // how many mutants had each description
}

func findIn(c *workspace.Checked, i int, fine bool) File {
	syntax, file := c.Files[i], c.Unit.Files[i]
	f := &finder{info: c.Info, pkg: c.Types, sizes: c.Sizes, file: c.Fset.File(syntax.FileStart), src: file.Data, fine: fine, seen: make(map[string]int)}
	f.Name, f.Package = file.Name, f.offset(syntax.Name.End())
	var last ast.Node
	for d := range decl.In(c, i) {
		if (d.Kind == decl.Func || d.Kind == decl.Var) && d.Node != last { // var a, b = ...
			f.decl, last = d.Name, d.Node
			ast.PreorderStack(d.Node, nil, f.visit)
		}
	}
	slices.SortStableFunc(f.Mutants, func(a, b Mutant) int { return a.Compare(&b.Mutant) })
	return f.File
}

func (f *finder) visit(n ast.Node, stack []ast.Node) bool {
	if f.isIdle(n, stack) {
		return false
	}
	switch n := n.(type) {
	case *ast.FuncDecl:
		f.count(n.Body)
	case *ast.FuncLit:
		f.count(n.Body)
	case *ast.RangeStmt:
		f.count(n.Body)
	case *ast.ForStmt:
		f.count(n.Body)
	case *ast.IfStmt:
		f.condition(n.Cond)
	case *ast.ReturnStmt:
		f.results(n, stack)
	case *ast.BranchStmt:
		if n.Tok == token.GOTO {
			f.Steps = append(f.Steps, f.offset(n.Pos()))
		}
	case ast.Expr:
		if f.info.Types[n].Value != nil {
			f.constant(n)
			return false
		}
		f.expression(n, stack[len(stack)-1])
	}
	if s, ok := n.(ast.Stmt); ok {
		f.statement(s, stack)
	}
	return true
}

func (f *finder) count(body *ast.BlockStmt) {
	if body != nil {
		f.Steps = append(f.Steps, f.offset(body.Lbrace)+1)
	}
}

func (f *finder) offset(pos token.Pos) int { return f.file.Offset(pos) }

func (f *finder) between(start, end token.Pos) string {
	return string(f.src[f.offset(start):f.offset(end)])
}

func (f *finder) text(n ast.Node) string { return f.between(n.Pos(), n.End()) }

// around returns a wrap of n.
func (f *finder) around(n ast.Node, open, closing string) Wrap {
	return Wrap{Start: f.offset(n.Pos()), End: f.offset(n.End()), Open: open, Close: closing}
}

// add records the mutant that puts after for the text from start to end. Its ID
// leaves out the position, so that it outlasts edits elsewhere.
func (f *finder) add(operator string, start, end token.Pos, after string, w Wrap) {
	at, before := f.file.PositionFor(start, false), f.between(start, end)
	description := fmt.Sprintf("%q %q %q %q %q", f.Name, f.decl, operator, before, after)
	f.seen[description]++
	f.Mutants = append(f.Mutants, Mutant{verdict.Mutant{
		ID:   fmt.Sprintf("%.4x", [32]byte(cache.Sum(fmt.Append(nil, description, f.seen[description])))),
		File: f.Name, Line: at.Line, Column: at.Column, Decl: f.decl, Operator: operator, Before: before, After: after,
	}, w})
}
