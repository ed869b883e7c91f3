package candidate

import (
	"cmp"
	"slices"
)

// A Set holds candidates of which none overlap. The zero Set is empty.
type Set struct {
	files map[string]*claims
}

// claims are the candidates of a set that edit one file.
type claims struct {
	all      []*Candidate
	verbatim bool    // one of them is a finished text
	edits    []claim // in order
}

type claim struct {
	start, end int
	by         *Candidate
}

func (a claim) compare(b claim) int { return cmp.Or(a.start-b.start, a.end-b.end) }

// Add adds c, or else returns a member that it overlaps.
func (s *Set) Add(c *Candidate) (rival *Candidate) {
	for _, p := range c.Patches {
		file := s.files[p.File]
		if file == nil {
			continue
		}
		near := file.all
		if !file.verbatim && !c.Verbatim() { // then only neighbours can overlap
			near = nil
			for _, e := range p.Edits {
				i, _ := slices.BinarySearchFunc(file.edits, claim{start: e.Start}, claim.compare)
				for _, other := range file.edits[max(i-1, 0):min(i+1, len(file.edits))] {
					near = append(near, other.by)
				}
			}
		}
		if i := slices.IndexFunc(near, c.Overlaps); i >= 0 {
			return near[i]
		}
	}
	if s.files == nil {
		s.files = make(map[string]*claims)
	}
	for _, p := range c.Patches {
		file := cmp.Or(s.files[p.File], new(claims))
		file.all, file.verbatim = append(file.all, c), file.verbatim || c.Verbatim()
		for _, e := range p.Edits {
			i, _ := slices.BinarySearchFunc(file.edits, claim{e.Start, e.End, c}, claim.compare)
			file.edits = slices.Insert(file.edits, i, claim{e.Start, e.End, c})
		}
		s.files[p.File] = file
	}
	return nil
}
