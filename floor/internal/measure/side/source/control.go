package source

import (
	"go/ast"

	"golang.org/x/tools/go/cfg"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A controlFlow is what all errors of one function have in common. An interpreter's loop may have thousands.
type controlFlow struct {
	*program.Decl
	signature *ast.FuncType
	body      *ast.BlockStmt
	graph     *cfg.CFG
	loops     map[ast.Expr]*ast.RangeStmt // by what they range over
	tags      map[ast.Stmt]ast.Expr       // what each clause of a switch is compared with
}

func newControlFlow(d *program.Decl, function ast.Node) *controlFlow {
	c := &controlFlow{Decl: d, loops: make(map[ast.Expr]*ast.RangeStmt), tags: make(map[ast.Stmt]ast.Expr)}
	if lit, ok := function.(*ast.FuncLit); ok {
		c.signature, c.body = lit.Type, lit.Body
	} else {
		c.signature, c.body = d.Body()
	}
	c.graph = cfg.New(c.body, func(call *ast.CallExpr) bool { return !isFatal(d, call) })
	for n := range ast.Preorder(c.body) {
		switch n := n.(type) {
		case *ast.RangeStmt:
			c.loops[n.X] = n
		case *ast.SwitchStmt:
			for _, clause := range n.Body.List {
				c.tags[clause] = n.Tag
			}
		}
	}
	return c
}

func (c *controlFlow) newError() *errorFlow {
	return &errorFlow{controlFlow: c, seen: make(map[*cfg.Block]holders)}
}

// controlFlows keeps those of a declaration's functions.
type controlFlows map[ast.Node]*controlFlow

// newError starts an error in the innermost function of a stack of d's nodes.
func (all controlFlows) newError(d *program.Decl, stack []ast.Node) *errorFlow {
	function := functionAround(d, stack)
	if all[function] == nil {
		all[function] = newControlFlow(d, function)
	}
	return all[function].newError()
}
