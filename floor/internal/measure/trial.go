package measure

import (
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
)

// trials learn the facts of candidates by making them and type-checking the
// result. Those in different declarations share a trial, so a package with
// hundreds takes only a few.
type trials struct {
	Options
	before  *snapshot.Snapshot
	checker *workspace.Checker
	patcher *candidate.Patcher // made on first use
}

// A group is fixes of one of our rules in the same declarations, or else one
// candidate. If together they change no more than a body and weaken no check, then
// so does each. Another tool's fixes are never grouped: they may be alternatives.
type group []*Measured

// admits reports whether m may join g.
func (g group) admits(m *Measured) bool {
	return m.Own && len(m.Holders) > 0 && g[0].Rule == m.Rule && slices.Equal(g[0].Holders, m.Holders) &&
		!slices.ContainsFunc(g, func(other *Measured) bool { return other.Overlaps(m.Candidate) })
}

// territory names what no other group in g's trial may edit. Edits outside all
// declarations, as to imports, are told apart by file.
func (g group) territory() []string {
	if len(g[0].Holders) == 0 {
		return g[0].Files()
	}
	return g[0].Holders
}

func (t *trials) run(all []*Measured) {
	var groups []group
	spans := make(map[string][]span)
	for _, m := range all {
		if m.Refusal != "" {
			continue
		}
		m.Holders = t.holders(m.Candidate, spans)
		if i := slices.IndexFunc(groups, func(g group) bool { return g.admits(m) }); i >= 0 {
			groups[i] = append(groups[i], m)
		} else {
			groups = append(groups, group{m})
		}
	}
	for len(groups) > 0 {
		var batch, later []group
		taken := make(map[string]bool)
		for _, g := range groups {
			if slices.ContainsFunc(g.territory(), func(name string) bool { return taken[name] }) {
				later = append(later, g)
				continue
			}
			for _, name := range g.territory() {
				taken[name] = true
			}
			batch = append(batch, g)
		}
		groups = append(later, t.try(batch)...)
	}
}

// A span is the bytes of a file that a declaration takes up.
type span struct {
	name       string
	start, end int
}

// holders returns the names of the declarations that c edits, sorted. The spans of
// each file are worked out once.
func (t *trials) holders(c *candidate.Candidate, spans map[string][]span) (names []string) {
	if c.Verbatim() {
		return nil
	}
	for _, e := range c.Suggested() {
		if _, ok := spans[e.File]; !ok {
			spans[e.File] = t.declarations(e.File)
		}
		for _, d := range spans[e.File] {
			if d.start < e.End && e.Start < d.end || e.Start == e.End && e.Start == d.end {
				names = append(names, d.name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (t *trials) declarations(name string) (spans []span) {
	u := t.before.Workspace().UnitOf(name)
	if u == nil {
		return nil
	}
	c := t.checker.Check(u)
	for d := range decl.In(c, slices.Index(c.Files, c.Syntax(name))) {
		_, start := c.Locate(d.Pos)
		spans = append(spans, span{d.Name, start, start + int(d.End-d.Pos)})
	}
	return spans
}

// try makes a batch at once, and halves it for as long as it is not clear which
// group did what. It returns those that must be tried again, each on its own.
func (t *trials) try(batch []group) (again []group) {
	if len(batch) == 1 && len(batch[0]) == 1 {
		t.tryAlone(batch[0][0])
		return nil
	}
	again, clear := t.tryTogether(batch)
	switch {
	case clear:
		return again
	case len(batch) == 1:
		return batch[0].members()
	}
	return append(t.try(batch[:len(batch)/2]), t.try(batch[len(batch)/2:])...)
}

func (g group) members() (groups []group) {
	for _, m := range g {
		groups = append(groups, group{m})
	}
	return groups
}

func (t *trials) tryAlone(m *Measured) {
	var ws *workspace.Workspace
	if len(m.Patches) > 0 { // a whole diff may need none
		ws = t.before.Workspace()
	}
	o := t.make(m.Changes(ws))
	defer o.checker.Release()
	if o.err != nil {
		if completed := t.patch().WithImport(m.Candidate, *o.err); completed != nil {
			m.Candidate = completed
			t.tryAlone(m)
			return
		}
		m.Error = o.err.Error()
		if !m.Verbatim() {
			return // nobody will hear more of it
		}
	}
	m.Decls, m.Result = o.decls, t.diff(o).Classify()
	if !t.SideOnly {
		m.noteEffect(t.before.Workspace(), o.after.Workspace())
	}
}

func (t *trials) tryTogether(batch []group) (again []group, clear bool) {
	var candidates []*candidate.Candidate
	parts := make([][]edit.Edit, len(batch))
	for i, g := range batch {
		for _, m := range g {
			candidates, parts[i] = append(candidates, m.Candidate), append(parts[i], m.Suggested()...)
		}
	}
	changes, err := t.patch().Apply(candidates...)
	if err != nil {
		return nil, false
	}
	o := t.make(changes)
	defer o.checker.Release()
	if o.err != nil {
		return nil, false
	}
	shares := make([][]decl.Delta, len(batch))
	for _, c := range o.decls {
		i := slices.IndexFunc(batch, func(g group) bool { return slices.Contains(g[0].Holders, c.Name) })
		if i < 0 {
			return nil, false
		}
		shares[i] = append(shares[i], c)
	}
	sides := t.diff(o).ClassifyParts(parts)
	if sides == nil {
		return nil, false
	}
	for i, g := range batch {
		effect := decl.Effect(shares[i])
		plain := (effect == verdict.None || effect == verdict.Body) && len(sides[i].Signals) == 0 &&
			!slices.ContainsFunc(shares[i], func(c decl.Delta) bool { return c.Format })
		if len(g) > 1 && !plain {
			again = append(again, g.members()...)
			continue
		}
		for _, m := range g {
			m.Decls, m.Result = shares[i], sides[i]
			m.noteEffect(t.before.Workspace(), o.after.Workspace())
			t.placeSignals(m, o)
		}
	}
	return again, true
}

// placeSignals gives m's signals the lines that they have without the rest of o.
func (t *trials) placeSignals(m *Measured, o *outcome) {
	if len(m.Signals) == 0 {
		return
	}
	alone := edit.Overlay(m.Changes(t.before.Workspace()))
	for i, s := range m.Signals {
		if s.After != "" && alone[s.File] != nil { // or else it is placed in the old file
			m.Signals[i].Line = edit.Change{Before: alone[s.File], After: o.after.Read(s.File)}.OldLine(s.Line)
		}
	}
}

func (t *trials) patch() *candidate.Patcher {
	if t.patcher == nil {
		t.patcher = candidate.NewPatcher(t.before.Workspace())
	}
	return t.patcher
}

// An outcome is the state of the code after some changes.
type outcome struct {
	changes []edit.Change
	after   *snapshot.Snapshot
	checker *workspace.Checker
	decls   []decl.Delta
	err     *workspace.Error // the first that is new in an edited unit
}

func (t *trials) make(changes []edit.Change) *outcome {
	o := &outcome{changes: changes, after: t.before.After(changes), checker: t.checker.Fork()}
	if t.SideOnly || t.before.Workspace() == nil {
		return o
	}
	before, after := t.before.Workspace(), o.after.Workspace()
	var files []string
	for _, c := range changes {
		files = append(files, c.File)
		if before.File(c.File) == nil {
			continue
		}
		for _, u := range t.before.Units(path.Dir(c.File)) {
			t.checker.Check(u) // for the next trial too
		}
		if old, now := before.UnitOf(c.File), after.UnitOf(c.File); old != nil && now != nil && o.err == nil {
			if errs := workspace.NewErrors(t.checker.Check(old).Errors, o.checker.Check(now).Errors); len(errs) > 0 {
				o.err = &errs[0]
			}
		}
	}
	o.decls = decl.Diff(before, after, files, o.checker)
	return o
}

func (t *trials) diff(o *outcome) *side.Diff {
	return side.NewDiff(t.before, o.after, o.changes, o.checker, t.Options.Options)
}
