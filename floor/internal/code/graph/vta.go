package graph

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/ssa"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// flows are the facts that variable type analysis (VTA) found, as a sorted set.
// The nil flows rule nothing out.
type flows []id

// A relation is a kind of fact. The values of [use] are the others: the code
// hands that type to a dependency.
const (
	analysed    = reflected + 1 + iota // the code is in the SSA form
	untracked                          // code that is not names the value
	calls                              // the code calls the function, or hands it over
	unresolved                         // nothing flows to a call of that shape in the code
	fromOutside                        // what a dependency gave does
	givenAway                          // a dependency holds the value, and may give it back
)

func fact(relation use, subject, object id) id { return id(relation).with(subject).with(object) }

// allow reports whether an edge of the hierarchy is one of the graph of record.
func (f flows) allow(e edge) bool {
	holds := func(relation use, subject, object id) bool { return contains(f, fact(relation, subject, object)) }
	ofValue := func(relation use, subject id) bool {
		return slices.ContainsFunc(e.values, func(v id) bool { return holds(relation, subject, v) })
	}
	ofCall := func(relation use) bool {
		return e.Use == called && holds(relation, e.in, e.Sig.Shape) || holds(relation, e.in, e.shape)
	}
	switch {
	case !holds(analysed, e.in, 0), e.callee != 0 && !holds(analysed, e.callee, 0), ofValue(untracked, 0):
		return true
	case e.Sig.Shape == 0:
		return ofValue(e.Use, e.in) || e.Use.looksInside() && holds(e.Use, e.in, outside) && ofValue(givenAway, 0)
	}
	return holds(calls, e.in, e.callee) || ofCall(unresolved) || ofCall(fromOutside) && ofValue(givenAway, 0)
}

// An analysis is one run of VTA over the workspace's own code.
type analysis struct {
	*prober
	codes     map[ast.Node]id        // by their syntax
	variables map[*ssa.Function][]id // by the initialiser of their package
	facts     map[id]bool
}

// analyse runs VTA on what p was linked from.
func analyse(ws *workspace.Workspace, p *program, tests bool) (_ flows, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("in SSA or VTA: %v", cause)
		}
	}()
	a := &analysis{codes: make(map[ast.Node]id), variables: make(map[*ssa.Function][]id), facts: make(map[id]bool)}
	built := a.build(ws, ws.CheckTogether(tests))

	// Code that SSA lacks is like a dependency, of which more is known.
	lacking, entered := make(map[id]bool), make(map[id]bool)
	for _, s := range p.summaries {
		if len(s.Nodes) == 0 || built[s.Nodes[0].File] {
			continue
		}
		for c := range s.codes() {
			lacking[c.ID] = true
			for _, v := range slices.Concat(c.Uses, s.Converted) {
				a.facts[fact(untracked, 0, v)] = true
			}
			for _, fn := range c.Calls {
				entered[fn] = true
			}
		}
	}
	a.isOpaque = func(fn *ssa.Function) bool { return fn.Blocks == nil || lacking[a.codes[fn.Syntax()]] }
	a.isEntered = func(fn *ssa.Function) bool {
		code := a.codes[fn.Syntax()]
		return entered[code] || slices.ContainsFunc(p.hierarchy().edgesTo(code), func(e edge) bool { return e.Use != called })
	}
	a.addProbes()
	if err := ws.Err(); err != nil {
		return nil, err
	}

	instantiated := make(map[*ssa.Function]bool)
	for fn := range a.funcs {
		instantiated[fn.Origin()] = instantiated[fn.Origin()] || !isPartial(fn)
	}
	for fn, node := range vta.CallGraph(a.funcs, nil).Nodes {
		for fn.Parent() != nil && a.codes[fn.Syntax()] == 0 {
			fn = fn.Parent() // the body of a loop over a function
		}
		// The instances of generic code tell better what it calls.
		if fn.Blocks == nil || isWrapper(fn) || isPartial(fn) || instantiated[fn] {
			continue
		}
		for _, code := range append(a.variables[fn], a.codes[fn.Syntax()]) {
			if !lacking[code] {
				a.facts[fact(analysed, code, 0)] = true
			}
			a.record(code, node, false, make(map[*callgraph.Node]bool))
		}
	}
	return slices.Sorted(maps.Keys(a.facts)), nil
}

// build makes the SSA form of the packages that can have one, and returns the
// names of their files. All others are without bodies.
func (a *analysis) build(ws *workspace.Workspace, checked []*workspace.Checked) (built map[string]bool) {
	prog := ssa.NewProgram(ws.Fset, ssa.InstantiateGenerics)
	a.prober, built = newProber(prog), make(map[string]bool)
	var roots []*ssa.Function
	for _, c := range checked {
		defer c.Release()
		a.own[c.Types] = true
		if len(c.Errors) > 0 || c.Unit.UsesCgo() {
			continue
		}
		init := prog.CreatePackage(c.Types, c.Files, c.Info, true).Func("init")
		roots = append(roots, init)
		for i, f := range c.Unit.Files {
			built[f.Name] = true
			for d := range decl.In(c, i) {
				if fn, ok := d.Object.(*types.Func); ok {
					a.codes[d.Node] = declID(f.Name, d.Name)
					roots = append(roots, prog.FuncValue(fn))
				} else if d.Kind == decl.Var {
					a.variables[init] = append(a.variables[init], declID(f.Name, d.Name))
				}
				for lit, closure := range closureIDs(c.Info, d) {
					a.codes[lit] = closure
				}
			}
		}
	}
	for _, c := range checked {
		for _, imported := range c.Types.Imports() {
			if prog.Package(imported) == nil {
				prog.CreatePackage(imported, nil, nil, true)
			}
		}
	}
	// Program.Build would panic in goroutines of its own.
	for _, fn := range roots {
		if fn != nil && ws.Err() == nil {
			fn.Pkg.Build()
			a.include(fn)
		}
	}
	return built
}

// isPartial reports whether fn is an instance that only generic code calls.
func isPartial(fn *ssa.Function) bool {
	return strings.HasPrefix(fn.Synthetic, "instantiation wrapper")
}

// isWrapper reports whether SSA made fn for a promoted method or a method value.
func isWrapper(fn *ssa.Function) bool {
	return fn.Blocks != nil && fn.Syntax() == nil && fn.Object() != nil
}

// record adds the facts of node's edges to code, which is node's function or
// calls it through wrappers. If given is set, code gave that away.
func (a *analysis) record(code id, node *callgraph.Node, given bool, seen map[*callgraph.Node]bool) {
	resolved := make(map[ssa.Instruction]bool)
	for _, e := range node.Out {
		p, probed := e.Site.(*probe)
		gives := given || probed && p.use >= wrapped
		value, marked := a.marked[e.Callee.Func]
		switch {
		case marked && p.use == called && value == outside:
			a.facts[fact(fromOutside, code, p.shape)] = true
			resolved[p.Instruction] = true
		case marked:
			a.facts[fact(p.use, code, value)] = true
		case !isWrapper(e.Callee.Func):
			value = a.codes[e.Callee.Func.Syntax()]
			a.facts[fact(calls, code, value)] = true
		case !seen[e.Callee] || gives && !given:
			seen[e.Callee] = true
			a.record(code, e.Callee, gives, seen)
		}
		if gives {
			a.facts[fact(givenAway, 0, value)] = true
		}
		resolved[e.Site] = true
	}
	for _, p := range a.probes[node.Func] {
		if p.use == called && !p.generic && !resolved[p.Instruction] {
			a.facts[fact(unresolved, code, p.shape)] = true
		}
	}
}
