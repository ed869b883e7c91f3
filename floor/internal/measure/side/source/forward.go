package source

import (
	"go/ast"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// withoutForwarders joins each old function that comes to hand all its work to a new one with that, as if it had only been edited:
//
//	func Load(name string) error { return LoadContext(context.Background(), name) }
func withoutForwarders(edits []edit) []edit {
	joined := make(map[*program.Decl]bool)
	for i, e := range edits {
		call := forwardingCall(e.After)
		if e.Before == nil || call == nil {
			continue
		}
		for _, other := range edits {
			if heir := other.After; other.Before == nil && heir.Ref() == e.After.Callee(call) && heir.Package == e.After.Package && heir.Statements() != nil {
				edits[i].After, joined[heir] = heir.As(e.After), true
			}
		}
	}
	return slices.DeleteFunc(edits, func(e edit) bool { return joined[e.After] })
}

// isJoined reports whether the code after the edit is that of a new function, under the old one's name.
func (e edit) isJoined() bool {
	return e.After.Func != nil && e.After.Func.Name.Name != e.After.Ident.Name
}

// forwardingCall returns the one call of a function, which may be nil, if it passes on its own parameters and gives back all results.
func forwardingCall(d *program.Decl) *ast.CallExpr {
	if d == nil || d.Func == nil || len(d.Statements()) != 1 {
		return nil
	}
	call := program.CallOf(program.Returned(d.Statements()[0]))
	if only := program.CallOf(d.Statements()[0]); only != nil && d.Info.Types[only].IsVoid() {
		call = only
	}
	decides := func(arg ast.Expr) bool { return d.Local(arg) == nil && !program.IsContext(d.Info.TypeOf(arg)) }
	if call == nil || len(call.Args) < d.Func.Type.Params.NumFields() || slices.ContainsFunc(call.Args, decides) {
		return nil
	}
	return call
}
