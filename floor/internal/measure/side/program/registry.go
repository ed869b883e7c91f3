package program

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// A test may get to code that it does not name, through a variable that is filled as the program starts:
//
//	func init() { formats["html"] = newHTML() }    var _ = Register("html", newHTML())

// fillers returns that code for each variable of pkg.
func (pkg *Package) fillers() map[Ref][]*Decl {
	if pkg.filled != nil {
		return pkg.filled
	}
	pkg.filled = make(map[Ref][]*Decl)
	inPackage := func(ref Ref) *Decl {
		if ref.Path != pkg.Path {
			return nil
		}
		return pkg.Lookup(ref.Name)
	}
	for _, d := range pkg.Decls {
		if d.Name == "init" || d.Kind == token.VAR && !d.Test && CallOf(d.Value) != nil {
			for _, ref := range d.fills(inPackage) {
				pkg.filled[ref] = append(pkg.filled[ref], d)
			}
		}
	}
	return pkg.filled
}

// fills returns what d may put something in: all that an init names, and what the functions that d
// names assign to or call a method of. It finds those by resolve.
func (d *Decl) fills(resolve func(Ref) *Decl) (all []Ref) {
	for ref := range d.Refs() {
		if d.Name == "init" {
			all = append(all, ref)
		}
		fn := resolve(ref)
		if fn == nil || fn.Func == nil {
			continue
		}
		targets := fn.Assigned(fn.Node)
		for s := range astutil.Find[*ast.ExprStmt](fn.Node) {
			if call := CallOf(s); call != nil {
				targets = append(targets, receiverOf(call))
			}
		}
		for _, target := range targets {
			if ref, global := fn.RefOf(fn.Root(target)); global && !slices.Contains(all, ref) {
				all = append(all, ref)
			}
		}
	}
	return all
}
