package source

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// To delete a condition is a change of behaviour like any other. To leave it standing, and
// out of action, says that it is still meant.

// disabled reports a condition that a literal comes to settle, and a guard that fails and is now a comment.
func (e edit) disabled() {
	if now := settled(e.After); len(now) > len(settled(e.Before)) {
		e.report(signal.Stub, "a condition now gives the same answer whatever happens", nil, statementAround(e.After, astpart.Last(now)))
	}
	was, now := commentsOf(e.Before), commentsOf(e.After)
	if was == now {
		return
	}
	for guard := range astutil.Find[*ast.IfStmt](e.Before.Node) {
		text := squeezed(e.Before.Text(guard))
		if strings.Count(now, text) > strings.Count(was, text) && endsInFailure(e.Before, guard.Body) && failures(e.After) < failures(e.Before) {
			e.report(signal.ErrorSwallowed, "a guard that could fail is commented out", guard, nil)
		}
	}
}

// settled returns the conditions of d that are as in "ok || true" and "false && ok".
func settled(d *program.Decl) []*ast.BinaryExpr {
	return astutil.Filter(d.Node, func(x *ast.BinaryExpr) bool {
		literal := map[token.Token]string{token.LOR: "true", token.LAND: "false"}[x.Op]
		return literal != "" && (astpart.IsIdent(x.X, literal) || astpart.IsIdent(x.Y, literal))
	})
}

// commentsOf returns the text of the comments inside d, without spaces.
func commentsOf(d *program.Decl) string {
	inside := slices.DeleteFunc(slices.Clone(d.Syntax.Comments), func(c *ast.CommentGroup) bool { return !astutil.Within(c, d.Node) })
	var text strings.Builder
	for _, group := range inside {
		text.WriteString(squeezed(group.Text()))
	}
	return text.String()
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

func failures(d *program.Decl) int {
	return len(astutil.Filter(d.Node, func(n ast.Node) bool { return isFailure(d, n) }))
}
