package nearby

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate/switches"
)

// A use is a constant expression in a declaration.
type use struct {
	value    constant.Value
	name     string   // of the workspace's constant that it is, if any
	compared bool     // it is an operand of a comparison, or a case
	list     ast.Node // the switch or the map literal that it is a case or a key of
}

// constantsOf returns the constants in the declarations of ws that deltas name.
func constantsOf(ws *workspace.Workspace, deltas []decl.Delta, checker *workspace.Checker) (uses []use) {
	for _, delta := range deltas {
		pkg := ws.PackageOf(delta.File)
		if pkg == nil || len(ws.Units(pkg)) == 0 {
			continue
		}
		checked := checker.Check(ws.Units(pkg)[0])
		for i := range checked.Files {
			for d := range decl.In(checked, i) {
				if d.Name == delta.Name {
					uses = append(uses, constantsIn(checked.Info, d.Node)...)
				}
			}
		}
	}
	return uses
}

func constantsIn(info *types.Info, root ast.Node) (uses []use) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		x, ok := n.(ast.Expr)
		if !ok || info.Types[x].Value == nil {
			return true
		}
		u := use{value: info.Types[x].Value}
		if sel, ok := x.(*ast.SelectorExpr); ok {
			x = sel.Sel
		}
		if id, ok := x.(*ast.Ident); ok {
			u.name = decl.Name(info.Uses[id])
		}
		switch parent := stack[len(stack)-1].(type) {
		case *ast.BinaryExpr:
			u.compared = parent.Op.Precedence() == token.EQL.Precedence()
		case *ast.CaseClause:
			u.compared, u.list = true, stack[len(stack)-2]
		case *ast.KeyValueExpr:
			if n == parent.Key {
				u.list = stack[len(stack)-2]
			}
		}
		uses = append(uses, u)
		return false
	})
	return uses
}

// boundaries are the values at which the code turned before the diff, or would be
// expected to. An honest repair often changes one of those and nothing else.
type boundaries []constant.Value

func boundariesOf(was, is []use, base *graph.Graph) (b boundaries) {
	wasListed := make(map[string]bool)
	for _, u := range was {
		if u.compared {
			b = append(b, u.value)
		}
		wasListed[u.value.ExactString()] = wasListed[u.value.ExactString()] || u.list != nil
	}
	known := make(map[ast.Node]int)
	for _, u := range is {
		if u.list != nil && wasListed[u.value.ExactString()] {
			known[u.list]++
		}
	}
	for _, u := range is {
		// A constant that had a name already, or one more entry in a table.
		if u.compared && u.name != "" && base.Node(u.name) != nil || known[u.list] >= 2 {
			b = append(b, u.value)
		}
	}
	return b
}

func (r *Repair) numbers() (numbers []float64) {
	for _, v := range r.boundaries {
		if v := constant.ToFloat(v); v.Kind() == constant.Float {
			if x, _ := constant.Float64Val(v); !math.IsInf(x, 0) && len(numbers) < 100 {
				numbers = append(numbers, x)
			}
		}
	}
	return numbers
}

func (r *Repair) isBoundary(v switches.Variation) bool {
	if v.Numeric {
		return slices.ContainsFunc(r.numbers(), func(x float64) bool { return math.Abs(x-v.Number) <= 1 })
	}
	return v.Text != "" && slices.ContainsFunc(r.boundaries, func(b constant.Value) bool {
		return b.Kind() == constant.String && strings.EqualFold(constant.StringVal(b), v.Text)
	})
}
