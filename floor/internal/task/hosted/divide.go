package hosted

import (
	"maps"
	"slices"
	"sort"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// A batch is an edit set, with what is needed to tell whether it may be handed over.
type batch struct {
	EditSet
	files       []string // those of the findings and of the edits, sorted
	first, last int      // the rounds of its fixes
	deep        bool     // it changes what other declarations can see
	follows     []*batch // the deep ones that it waits for
	withheld    string   // why it is not handed over
}

// divide cuts the outcome of all of a plan's rounds into batches. Regions share
// a batch if one fix edits them, or if they depend on each other through imports.
// It also returns the batch of each fix, by ID.
func divide(ws *workspace.Workspace, plan *pipeline.Plan) ([]*batch, map[string]*batch) {
	regions := make(map[string][]*region)
	groups := make(partition)
	for _, c := range plan.Changes {
		all := regionsOf(c, ws.PackageName)
		regions[c.File] = all
		groups.join(slices.DeleteFunc(slices.Clone(all), func(r *region) bool { return !r.imports }))
	}
	queued := make(map[string]*verdict.Decision)
	for i := range plan.Report.Decisions {
		if d := &plan.Report.Decisions[i]; d.Status == verdict.Queued {
			queued[d.ID] = d
		}
	}

	homes := make([]*region, len(plan.Fixes))
	for i, fix := range plan.Fixes {
		var touched []*region
		for _, e := range queued[fix.ID].Edits {
			all := regions[e.File]
			from := sort.Search(len(all), func(i int) bool { return all[i].start > e.Start })
			to := sort.Search(len(all), func(i int) bool { return all[i].start >= e.End })
			touched = append(touched, all[max(from-1, 0):max(from, to)]...)
		}
		if len(touched) == 0 { // it arose from another fix, so it may be anywhere in its files
			for _, p := range fix.Patches {
				touched = append(touched, regions[p.File]...)
			}
		}
		groups.join(touched)
		if len(touched) > 0 {
			homes[i] = touched[0]
		}
	}
	// An edit that no fix accounts for, as when gofmt realigns a neighbour,
	// could belong to any in its file.
	owned := make(map[*region]bool)
	for _, home := range homes {
		owned[groups.find(home)] = true
	}
	var unclear [][]*region
	for _, all := range regions {
		if slices.ContainsFunc(all, func(r *region) bool { return len(r.edits) > 0 && !owned[groups.find(r)] }) {
			unclear = append(unclear, all)
		}
	}
	for _, all := range unclear {
		groups.join(all)
	}

	var batches []*batch
	batchOf, byFix := make(map[*region]*batch), make(map[string]*batch)
	for i, fix := range plan.Fixes { // in the order of their rounds
		group, d := groups.find(homes[i]), queued[fix.ID]
		if batchOf[group] == nil {
			batchOf[group] = &batch{EditSet: EditSet{ID: len(batches)}, first: fix.Round}
			batches = append(batches, batchOf[group])
		}
		b := batchOf[group]
		byFix[fix.ID] = b
		b.files = append(b.files, d.File)
		b.last = fix.Round
		b.deep = b.deep || deep(d)
	}
	for _, name := range slices.Sorted(maps.Keys(regions)) {
		for _, r := range regions[name] {
			if b := batchOf[groups.find(r)]; b != nil && len(r.edits) > 0 {
				b.Edits = append(b.Edits, r.edits...)
				b.files = append(b.files, name)
				b.deep = b.deep || r.added
			}
		}
	}
	for _, b := range batches {
		slices.Sort(b.files)
		b.files = slices.Compact(b.files)
	}
	return batches, byFix
}

// A partition is a union-find forest: it maps a region to its parent.
type partition map[*region]*region

func (p partition) find(r *region) *region {
	if parent, ok := p[r]; ok {
		p[r] = p.find(parent)
		return p[r]
	}
	return r
}

func (p partition) join(regions []*region) {
	for _, r := range regions {
		if a, b := p.find(regions[0]), p.find(r); a != b {
			p[b] = a
		}
	}
}
