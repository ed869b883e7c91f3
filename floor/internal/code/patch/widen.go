package patch

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Widenings returns, for each piece of syntax around p's edits up to their statement, the one
// edit of all of it that does what p does.
func (f *File) Widenings(p Patch) (wider []edit.Edit) {
	if f.syntax == nil || len(p.Edits) == 0 {
		return nil
	}
	plain := f.plain(p.Edits)
	path, _ := astutil.PathEnclosingInterval(f.syntax, f.tokens.Pos(plain[0].Start), f.tokens.Pos(min(plain[len(plain)-1].End, f.tokens.Size())))
	for _, n := range path {
		end := f.dataLength(f.span(n).end)
		start := min(f.dataLength(f.span(n).start+1)-1, end)
		inner := slices.Clone(p.Edits)
		for i := range inner {
			inner[i].Start -= start
			inner[i].End -= start
		}
		if text, err := edit.Apply(f.data[start:end], inner); err == nil {
			wider = append(wider, edit.Edit{File: f.name, Start: start, End: end, New: string(text)})
		}
		switch n.(type) {
		case ast.Stmt, ast.Decl:
			return wider
		}
	}
	return wider
}
