package graph

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// Nothing calls the code that runs at start-up. It reaches the rest of the program
// through the variables that it writes, itself or in the functions that it runs.

// RunsAtStart reports whether n is an init function or a variable, whose
// initialiser runs before main.
func (n *Node) RunsAtStart() bool { return n.Kind == decl.Var || decl.IsInit(n.Name) }

// written returns the variables that the start-up code at root may write.
func (p *program) written(root int) []id {
	return p.writes.Get(root, func() []id {
		var stores, shares []id
		mutates := false
		for _, c := range p.running(root) {
			stores = append(stores, c.Stores...)
			shares = append(shares, c.Shares...)
			mutates = mutates || c.Mutates
		}
		if mutates {
			stores = append(stores, shares...)
		}
		return sortedSet(stores)
	})
}

// running returns the code that may run when root does. As in rapid type analysis,
// a dynamic call runs whatever fits it among the functions and types named so far.
func (p *program) running(root int) []*code {
	r := &rapid{program: p, runs: make(map[int]bool), named: make(map[int]bool)}
	r.run(root)
	for known := 0; known < len(r.codes) && len(r.calls) > 0; {
		known = len(r.codes)
		for _, i := range r.values {
			if !r.runs[i] && r.isCalled(p.vertices[i].id) {
				r.run(i)
			}
		}
	}
	return r.codes
}

// A rapid is the state of [program.running].
type rapid struct {
	*program
	runs, named map[int]bool
	codes       []*code     // of those that run
	values      []int       // the functions among the named
	calls       []signature // the dynamic calls in codes
}

func (r *rapid) run(i int) {
	if r.runs[i] {
		return
	}
	r.runs[i] = true
	r.codes = append(r.codes, r.vertices[i].codes...)
	r.nameAllIn(i)
	for _, c := range r.vertices[i].codes {
		r.each(c.Calls, r.run)
		r.each(c.Runs, r.run)
		for _, at := range c.Sites {
			if at.Use == called && !slices.Contains(r.calls, at.Sig) {
				r.calls = append(r.calls, at.Sig)
			}
		}
	}
}

func (r *rapid) nameAllIn(i int) {
	for _, closure := range r.vertices[i].closures {
		r.name(closure)
	}
	for _, c := range r.vertices[i].codes {
		r.each(c.Uses, r.name)
	}
}

func (r *rapid) name(i int) {
	if r.named[i] {
		return
	}
	r.named[i] = true
	switch v := &r.vertices[i]; {
	case v.node.Kind == decl.Func || v.outer >= 0:
		r.values = append(r.values, i)
	case v.node.Kind == decl.Type:
		r.each(r.hierarchy().declared[v.id], r.name)
	case v.node.Kind == decl.Var:
		r.nameAllIn(i)
	}
}

func (r *rapid) isCalled(fn id) bool {
	h := r.hierarchy()
	fits := func(sig signature) bool { return slices.ContainsFunc(r.calls, sig.matches) }
	return slices.ContainsFunc(h.funcs[fn], func(f funcValue) bool { return f.Free && fits(f.Sig) }) ||
		slices.ContainsFunc(h.methods[fn], func(m method) bool { return fits(m.Sig) })
}

// each calls f for the vertex of each id that has one.
func (p *program) each(ids []id, f func(int)) {
	for _, x := range ids {
		if i, ok := p.index[x]; ok {
			f(i)
		}
	}
}

// findReaders returns the vertices that read each variable.
func (p *program) findReaders() map[id][]int {
	readers := make(map[id][]int)
	for i, v := range p.vertices {
		for _, c := range v.codes {
			for _, variable := range c.Reads {
				readers[variable] = append(readers[variable], i)
			}
		}
	}
	return readers
}

// writtenByImport returns the variables that a package writes as it starts.
func (p *program) writtenByImport(path string) (variables []id) {
	pkg := p.ws.Package(path)
	if pkg == nil {
		registries, _ := Registries(p.ws, path)
		return idsOf(registries)
	}
	for i, v := range p.vertices {
		if v.top == i && v.node.RunsAtStart() && !v.node.Test && p.ws.PackageOf(v.node.File) == pkg {
			variables = append(variables, p.written(i)...)
		}
	}
	return sortedSet(variables)
}

// Registries returns the packages whose state the init functions of a dependency
// set, as that of "image/png" sets that of "image", and whether it has any.
func Registries(ws *workspace.Workspace, path string) (registries []string, hasInit bool) {
	for _, name := range ws.DependencyFiles(path) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		for _, d := range file.Decls {
			if fn, ok := d.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == "init" {
				hasInit = true
				registries = append(registries, setBy(ws, file, fn)...)
			}
		}
	}
	return sortedSet(registries), hasInit
}

// setBy returns the path of each pkg in the likes of pkg.Register in fn.
func setBy(ws *workspace.Workspace, file *ast.File, fn *ast.FuncDecl) (paths []string) {
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // it was parsed
		name := ws.PackageName(path)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if astutil.Has(fn, func(sel *ast.SelectorExpr) bool { return astpart.IsIdent(sel.X, name) && decl.IsSetter(sel.Sel.Name) }) {
			paths = append(paths, path)
		}
	}
	return paths
}
