package site

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// Matches yields the code in files that t can rewrite.
func (c *Checker) Matches(t *Template, files []*ast.File) iter.Seq[*Match] {
	return func(yield func(*Match) bool) {
		for n := range t.names(t.before) {
			if n.path != "" && !c.mentions(n.path, n.text) {
				return
			}
		}
		sorts, targets := []ast.Node{t.Root()}, c.targetsOf(t)
		if Is[*ast.SelectorExpr](t.Root()) {
			sorts = append(sorts, (*ast.Ident)(nil))
		}
		for file := range c.root().Children() {
			if !slices.Contains(files, file.Node().(*ast.File)) {
				continue
			}
			for at := range file.Preorder(sorts...) {
				nodes := []ast.Node{at.Node()}
				if list := statements(at.Parent().Node()); Is[ast.Stmt](at.Node()) && list != nil && len(t.before.nodes) > 1 {
					for _, next := range list[at.ParentEdgeIndex()+1:][:min(len(t.before.nodes), len(list)-at.ParentEdgeIndex())-1] {
						nodes = append(nodes, next)
					}
				}
				if !canBeRewritten(at) || targets[declaration(at).Node()] {
					continue
				}
				if m := c.Match(t, nodes...); m != nil && !yield(m) {
					return
				}
			}
		}
	}
}

// mentions reports whether the pass's code uses an object of that name in a package. Most
// packages use none that a template has, and need not be searched.
func (c *Checker) mentions(path, name string) bool {
	if c.mentioned == nil {
		c.mentioned = make(map[[2]string]bool)
		for _, obj := range c.Info.Uses {
			if pkg := obj.Pkg(); pkg != nil && obj.Parent() == pkg.Scope() {
				c.mentioned[[2]string{pkg.Path(), obj.Name()}] = true
			}
		}
	}
	return c.mentioned[[2]string{path, name}]
}

// canBeRewritten reports whether another value, or other statements, could stand at c.
func canBeRewritten(c inspector.Cursor) bool {
	if Is[ast.Stmt](c.Node()) {
		kind := c.ParentEdgeKind()
		return kind == edge.BlockStmt_List || kind == edge.CaseClause_Body || kind == edge.CommClause_Body
	}
	c = c.UnparenEnclosing()
	if address, ok := c.Parent().Node().(*ast.UnaryExpr); ok && address.Op == token.AND {
		return Is[*ast.CompositeLit](c.Node())
	}
	return !slices.Contains([]edge.Kind{edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.SelectorExpr_Sel, edge.RangeStmt_Key, edge.RangeStmt_Value}, c.ParentEdgeKind())
}

// targetsOf returns the package's declarations that the rewritten code would run. To
// rewrite one of those would have it call itself.
func (c *Checker) targetsOf(t *Template) map[ast.Node]bool {
	wanted := make(map[string]bool)
	for n := range t.names(t.after) {
		wanted[n.text] = wanted[n.text] || n.path == c.Pass.Pkg.Path()
	}
	for sel := range astutil.Find[*ast.SelectorExpr](t.after.body) { // a method may be this package's
		if path, _ := t.qualified(t.after, sel); path == "" && slices.Contains(slices.Collect(maps.Values(t.imports)), c.Pass.Pkg.Path()) {
			wanted[sel.Sel.Name] = true
		}
	}
	maps.DeleteFunc(wanted, func(_ string, is bool) bool { return !is })
	targets := make(map[ast.Node]bool)
	for found := -1; len(wanted) > 0 && found != len(targets); {
		found = len(targets)
		for _, file := range c.Pass.Files {
			for _, decl := range file.Decls {
				if targets[decl] || !c.declaresAny(decl, wanted) {
					continue
				}
				targets[decl] = true
				for id := range astutil.Find[*ast.Ident](decl) {
					if fn, ok := c.Info.Uses[id].(*types.Func); ok && fn.Pkg() == c.Pass.Pkg {
						wanted[id.Name] = true
					}
				}
			}
		}
	}
	return targets
}

func (c *Checker) declaresAny(decl ast.Decl, names map[string]bool) bool {
	if fn, ok := decl.(*ast.FuncDecl); ok {
		return names[fn.Name.Name]
	}
	return astutil.Has(decl, func(id *ast.Ident) bool { return names[id.Name] && c.Info.Defs[id] != nil })
}
