package astpart

import (
	"go/ast"
	"go/token"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

var (
	// Opposites has, for each comparison, the one that holds where it does not, NaN aside.
	Opposites = map[token.Token]token.Token{
		token.EQL: token.NEQ, token.NEQ: token.EQL,
		token.LSS: token.GEQ, token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR,
	}
	// Duals has && for ||, and the reverse.
	Duals = map[token.Token]token.Token{token.LAND: token.LOR, token.LOR: token.LAND}
)

// Evaluate returns the value of a condition, as far as those of its terms settle it.
func Evaluate(cond ast.Expr, term func(ast.Expr) (value, known bool)) (value, known bool) {
	switch cond := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if cond.Op == token.NOT {
			value, known = Evaluate(cond.X, term)
			return !value, known
		}
	case *ast.BinaryExpr:
		if cond.Op == token.LAND || cond.Op == token.LOR {
			x, knownX := Evaluate(cond.X, term)
			y, knownY := Evaluate(cond.Y, term)
			if settles := cond.Op == token.LOR; knownX && x == settles || knownY && y == settles {
				return settles, true
			}
			return x, knownX && knownY
		}
	}
	return term(ast.Unparen(cond))
}

// IsJump reports whether s, which may be nil, is a return, break, continue or goto.
func IsJump(s ast.Stmt) bool { return astutil.Is[*ast.ReturnStmt](s) || astutil.Is[*ast.BranchStmt](s) }
