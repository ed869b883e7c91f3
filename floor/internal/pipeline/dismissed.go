package pipeline

import (
	"bytes"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// dismissal returns the ruling on c if a person rejected its edit, and the ID under which they did.
func dismissal(c *candidate.Candidate, p *policy.Policy) (id string, r policy.Ruling, ok bool) {
	if r, ok := p.Dismissal(c.ID, c.Rule); ok {
		return c.ID, r, true
	}
	for _, twin := range c.Twins {
		if r, ok := p.Dismissal(twin.ID, twin.Rule); ok {
			return twin.ID, r, true
		}
	}
	if r, ok := p.Dismissal(c.SharedID, c.Rule); ok && p.DismissedIn(c.SharedID) == c.File {
		return c.SharedID, r, true
	}
	return "", r, false
}

// Dismissed reports whether a person rejected c's edit.
func (s *Session) Dismissed(c *candidate.Candidate) bool {
	_, _, ok := dismissal(c, s.Policy)
	return ok
}

// keepDismissals holds the fixes that would give a rejected one another ID, under which it would be
// applied after all. An ID covers the text of the lines that its fix edits, and its order among like fixes.
func (r *round) keepDismissals(all []*Assessment) {
	met := make(map[string]bool)
	for i, rejected := range all {
		id, _, ok := dismissal(rejected.Candidate, r.Policy)
		met[id] = true
		if !ok || rejected.Accepted {
			continue
		}
		lines := r.linesOf(rejected.Suggested())
		var earlier []edit.Edit // the lines of like fixes before it
		for _, a := range all[:i] {
			if a.Likeness != 0 && a.Likeness == rejected.Likeness {
				earlier = append(earlier, r.linesOf(a.Suggested())...)
			}
		}
		for _, a := range all {
			switch {
			case !a.queued() || a.Accepted:
			case edit.Touch(a.Suggested(), lines):
				a.hold(editsRejected(id))
			case edit.Touch(a.Suggested(), earlier):
				a.hold("only their order tells its line from that of " + id + ", which was rejected")
			}
		}
	}
	unmet := slices.DeleteFunc(r.Policy.Dismissals(), func(e policy.Entry) bool { return met[e.ID] })
	if len(unmet) > 0 && r.opts.Accept == nil {
		r.awaitDismissals(all, unmet)
	}
}

func editsRejected(id string) string {
	return "it edits a line of " + id + ", which was rejected and would come back under another ID"
}

// awaitDismissals holds each fix that a later round would report under a rejected ID, and lets
// only those others on its lines go that lead there. An ID is stored as the round that reported
// it gave it, and how many fixes go in one round is no promise. By then the line may read
// otherwise, and another rule may make the edit, as inline does for newexpr.
func (r *round) awaitDismissals(all []*Assessment, unmet []policy.Entry) {
	byFile := make(map[string][]policy.Entry)
	for _, e := range unmet {
		byFile[e.File] = append(byFile[e.File], e)
	}
	neighbours, patcher := r.neighbours(all), candidate.NewPatcher(r.snap.Workspace())
	find := func(a *Assessment, others []*Assessment) (id string, first []*Assessment) {
		for _, first := range r.mayPrecede(a, others) {
			ids := make(map[string][]string) // by rule
			for _, e := range byFile[a.File] {
				if ids[e.Rule] == nil {
					ids[e.Rule] = patcher.IDsAfter(a.Candidate, e.Rule, first.edits)
				}
				if slices.Contains(ids[e.Rule], e.ID) {
					return e.ID, first.fixes
				}
			}
		}
		return "", nil
	}
	for _, a := range all {
		if a.Refusal != "" || byFile[a.File] == nil {
			continue
		}
		others := neighbours(a)
		if id, first := find(a, others); id != "" {
			a.hold("the same edit was rejected as " + id)
			for _, other := range others {
				if !slices.Contains(first, other) {
					other.hold(editsRejected(id))
				}
			}
		}
	}
}

// A prelude is some fixes, and their edits to the lines of one that follows them.
type prelude struct {
	fixes []*Assessment
	edits []edit.Edit
}

// mayPrecede returns the sets of a's neighbours that may have been made when a was reported.
// Those whose effect is none go first, and the rest from the last. A proposal is reported
// after all of them, and what is proposed now may have been applied then.
func (r *round) mayPrecede(a *Assessment, neighbours []*Assessment) []prelude {
	data, own := r.snap.Read(a.File), edit.ByFile(a.Suggested())[a.File]
	all, lines := []prelude{{}}, r.linesOf(own)
	for _, takes := range []func(*Assessment) bool{(*Assessment).queued, (*Assessment).Viable} {
		for _, proposed := range []bool{false, true} {
			var p prelude
			for _, other := range slices.Backward(neighbours) {
				later := other.Line > a.Line || other.Line == a.Line && other.Column > a.Column
				if !takes(other) || !proposed && !later && other.Effect != verdict.None {
					continue
				}
				var edits []edit.Edit
				for _, e := range other.Edits {
					if edit.Touch([]edit.Edit{e}, lines) {
						edits = append(edits, e.Split(data)...) // a's may lie between its changes
					}
				}
				if _, err := edit.Apply(data, slices.Concat(own, p.edits, edits)); err == nil {
					p = prelude{append(p.fixes, other), append(p.edits, edits...)}
				}
			}
			if !slices.ContainsFunc(all, func(known prelude) bool { return slices.Equal(known.fixes, p.fixes) }) {
				all = append(all, p)
			}
		}
	}
	return all
}

// neighbours returns a function that finds, in order, the others of all that have an edit
// which starts or ends on a line where one of a's does.
func (r *round) neighbours(all []*Assessment) func(a *Assessment) []*Assessment {
	type line struct {
		file  string
		start int
	}
	linesOf := func(a *Assessment) (lines []line) {
		for _, e := range a.Suggested() {
			data := r.snap.Read(e.File)
			lines = append(lines, line{e.File, lineStart(data, e.Start)}, line{e.File, lineStart(data, e.End)})
		}
		return lines
	}
	on := make(map[line][]int)
	for i, a := range all {
		for _, l := range linesOf(a) {
			on[l] = append(on[l], i)
		}
	}
	return func(a *Assessment) (others []*Assessment) {
		var found []int
		for _, l := range linesOf(a) {
			found = append(found, on[l]...)
		}
		slices.Sort(found)
		for _, i := range slices.Compact(found) {
			if all[i] != a {
				others = append(others, all[i])
			}
		}
		return others
	}
}

// linesOf widens edits to the text of their lines.
func (r *round) linesOf(edits []edit.Edit) []edit.Edit {
	edits = slices.Clone(edits)
	for i, e := range edits {
		data := r.snap.Read(e.File)
		rest, _, _ := bytes.Cut(data[e.End:], []byte("\n"))
		edits[i].Start, edits[i].End = lineStart(data, e.Start), e.End+len(rest)
	}
	return edits
}

func lineStart(data []byte, offset int) int { return bytes.LastIndexByte(data[:offset], '\n') + 1 }
