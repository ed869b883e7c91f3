// Package samecode proves that two versions of a function do the same, with no
// knowledge of how one came from the other.
//
// Both are put in SSA form and run side by side on symbols. They are the same if, on
// every path, they make the same calls and stores with the same operands, in the same
// order, and panic between the same two of those. Conditions, arithmetic and loads may
// be named, moved, turned round and shared.
//
// The proof holds in every build, since nothing in it depends on a size or a system,
// and for every instance of a generic function. Like a compiler, it assumes that there
// is no data race. The message of a panic and the lines in a stack trace may differ.
package samecode

import (
	"go/ast"
	"slices"

	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"golang.org/x/tools/go/ssa"
)

// A Unit is a type-checked package, ready to have some of its functions compared.
type Unit struct {
	functions map[*ast.FuncDecl]*function
}

// Same reports whether two functions with one signature, each of those that its unit
// was built with, are proved to do the same.
func Same(old *Unit, before *ast.FuncDecl, fresh *Unit, after *ast.FuncDecl) bool {
	a, b := old.functions[before], fresh.functions[after]
	if a == nil || b == nil {
		return false
	}
	was, ok1 := a.fixedParts()
	is, ok2 := b.fixedParts()
	return ok1 && ok2 && slices.Equal(was, is) && compare(a, b, a.Function, b.Function)
}

// A function is a declaration in SSA form.
type function struct {
	*ssa.Function
	unit     *workspace.Checked
	file     *ast.File
	decl     *ast.FuncDecl
	forms    *canon.File
	variance *fact.Variance
	loose    []looseCode // see [function.fixedParts]
}
