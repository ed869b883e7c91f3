package graph

import "slices"

// Callers returns the declarations that may call the named one in any way, or
// hand it to a dependency, tests included.
func (g *Graph) Callers(name string) []*Node {
	p := g.all()
	i, ok := p.find(name)
	if !ok {
		return nil
	}
	callers := p.vertices[i].callers
	for _, code := range append([]int{i}, p.vertices[i].closures...) {
		callers = slices.Concat(callers, g.fullView().dynamicCallers(code).vertices)
	}
	return p.declarations(callers)
}
