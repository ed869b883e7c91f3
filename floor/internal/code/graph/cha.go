package graph

import (
	"slices"
)

// A hierarchy bounds the dynamic calls from above, as class hierarchy analysis
// (CHA) does: a call may reach whatever fits its signature.
type hierarchy struct {
	bySig     map[id][]placedSite // by shape
	byValue   map[id][]placedSite
	others    []placedSite // they hand over an interface value
	inquiries []placedSite // those of others that see what a dependency was given
	funcs     map[id][]funcValue
	methods   map[id][]method
	declared  map[id][]id // the methods of each type
	types     map[id]methodSet
	tagged    map[id]bool // the types of fields that have tags
	wholes    map[id][]id // the types that a type is a part of
	converted map[id]bool
	reflected methodSet
}

// A placedSite is a site with the code that holds it.
type placedSite struct {
	*site
	in id
}

// An edge says that a site may run a function, or show a type to an encoder.
type edge struct {
	placedSite
	callee  id   // zero for a type
	shape   id   // that of the callee, if it is a method
	values  []id // one of these functions or types must flow to the site
	certain bool // it takes no analysis of flows to tell
}

func (e edge) equal(other edge) bool {
	return e.in == other.in && *e.site == *other.site && e.shape == other.shape && slices.Equal(e.values, other.values)
}

func newHierarchy(summaries []*summary) *hierarchy {
	h := &hierarchy{
		bySig: make(map[id][]placedSite), byValue: make(map[id][]placedSite), funcs: make(map[id][]funcValue),
		methods: make(map[id][]method), types: make(map[id]methodSet), wholes: make(map[id][]id), converted: make(map[id]bool),
		declared: make(map[id][]id), tagged: make(map[id]bool),
	}
	for _, s := range summaries {
		for c := range s.codes() {
			for i := range c.Sites {
				switch at := (placedSite{&c.Sites[i], c.ID}); {
				case at.Value != 0:
					h.byValue[at.Value] = append(h.byValue[at.Value], at)
				case at.Sig.Shape != 0:
					h.bySig[at.Sig.Shape] = append(h.bySig[at.Sig.Shape], at)
				default:
					h.others = append(h.others, at)
					if at.Use.looksInside() {
						h.inquiries = append(h.inquiries, at)
					}
				}
			}
		}
		for _, f := range s.Funcs {
			h.funcs[f.ID] = append(h.funcs[f.ID], f)
		}
		for _, m := range s.Methods {
			h.methods[m.ID] = append(h.methods[m.ID], m)
			h.declared[m.Recv] = append(h.declared[m.Recv], m.ID)
		}
		for _, t := range s.Types {
			h.types[t.ID] += t.Methods
			for _, part := range t.Parts {
				h.wholes[part] = append(h.wholes[part], t.ID)
			}
			for _, part := range t.Tagged {
				h.tagged[part] = true
			}
		}
		for _, t := range s.Converted {
			h.converted[t] = true
		}
		h.reflected += s.Reflected
	}
	return h
}

// edgesTo returns all the ways in which fn may run without being called by name.
func (h *hierarchy) edgesTo(fn id) (edges []edge) {
	asValue := func(value, shape id, recvs []id) {
		values := append([]id{fn}, recvs...)
		for _, f := range h.funcs[value] {
			for _, at := range h.bySig[f.Sig.Shape] {
				if at.Sig.matches(f.Sig) && (at.Use == called || f.Free) {
					edges = append(edges, edge{placedSite: at, callee: fn, shape: shape, values: values})
				}
			}
		}
	}
	asValue(fn, 0, nil)
	for _, at := range h.byValue[fn] {
		edges = append(edges, edge{placedSite: at, callee: fn, certain: true})
	}
	for _, m := range h.methods[fn] {
		recvs := h.withWholes(m.Recv)
		// A struct that embeds a method may add those that its own type lacks.
		holders := slices.Concat(recvs, h.withWholes(idOf(m.Name)))
		asValue(m.Sig.Shape, m.Sig.Shape, recvs)
		for _, at := range h.bySig[m.Sig.Shape] {
			if at.Sig.matches(m.Sig) && slices.ContainsFunc(holders, func(t id) bool { return at.Needs.within(h.types[t]) }) {
				edges = append(edges, edge{placedSite: at, callee: fn, values: recvs})
			}
		}
		var sought [len(soughtMethods)]bool
		for how := lent; how <= reflected; how++ {
			sought[how] = soughtMethods[how].MatchString(m.Name)
		}
		sought[inspected] = sought[inspected] || sought[reflected] && (h.reflected.has(m.Name) || h.reflected.has(anyMethod))
		edges = append(edges, h.handings(fn, recvs, func(at *site, recv id) bool {
			asked := sought[at.Use] || at.Use != asserted && at.Shows.has(m.Name)
			// What takes any value looks inside it too.
			return asked && (at.Shows == "" || h.types[recv].has(m.Name))
		})...)
	}
	return edges
}

// questions returns the sites that act on whether a value has the method fn,
// even if they never call it.
func (h *hierarchy) questions(fn id) (edges []edge) {
	for _, m := range h.methods[fn] {
		isOptional := optional.MatchString(m.Name)
		edges = append(edges, h.handings(fn, h.withWholes(m.Recv), func(at *site, recv id) bool {
			if at.Use == asserted {
				return at.Shows.has(m.Name) && at.Shows.within(h.types[recv])
			}
			return isOptional && at.Use >= kept && at.Shows != "" && h.types[recv].has(m.Name)
		})...)
	}
	return edges
}

// encodings returns the ways in which a value of type t may reach an encoder.
func (h *hierarchy) encodings(t id) []edge {
	edges := h.handings(0, h.withWholes(t), func(at *site, _ id) bool { return at.Use == encoded })
	if i := slices.IndexFunc(edges, func(e edge) bool { return e.certain }); i >= 0 {
		return edges[i : i+1] // the others need not be asked about
	}
	return edges
}

// handings returns an edge to callee from each wanted site that may hand one
// of the given types to a dependency.
func (h *hierarchy) handings(callee id, typs []id, wanted func(at *site, typ id) bool) (edges []edge) {
	for i, t := range typs {
		for _, at := range h.byValue[t] {
			if wanted(at.site, t) {
				edges = append(edges, edge{placedSite: at, callee: callee, certain: true})
			}
		}
		sites := h.inquiries
		if h.converted[t] {
			sites = h.others
		}
		for _, at := range sites {
			if wanted(at.site, t) && at.Needs.within(h.types[t]) {
				edges = append(edges, edge{placedSite: at, callee: callee, values: typs[i : i+1]})
			}
		}
	}
	return edges
}

// withWholes returns t and the types that hold it, at any depth.
func (h *hierarchy) withWholes(t id) []id {
	all := []id{t}
	for i := 0; i < len(all); i++ {
		for _, whole := range h.wholes[all[i]] {
			if !slices.Contains(all, whole) {
				all = append(all, whole)
			}
		}
	}
	return all
}
