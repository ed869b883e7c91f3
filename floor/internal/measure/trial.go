package measure

import (
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
)

// trials learn the facts of candidates by making them and type-checking the
// result. Those in different declarations share a trial, and so do the fixes of one of
// our rules, so a package with hundreds takes only a few.
type trials struct {
	Options
	before  *snapshot.Snapshot
	checker *workspace.Checker
	patcher *candidate.Patcher // made on first use
}

// A group is fixes of one of our rules in the same declarations, or else one
// candidate. Each is taken to do to those declarations what all do together. Another
// tool's fixes are never grouped: they may be alternatives.
type group []*Measured

// A batch is the groups of one trial.
type batch struct {
	groups  []group
	members candidate.Set
	owners  map[string]*Measured // of each declaration, the first that edits it
	index   map[string]int       // of the group for some holders
}

// add reports whether m could join b.
func (b *batch) add(m *Measured) bool {
	// Edits outside all declarations, as to imports, are told apart by file.
	territory := m.Holders
	if len(territory) == 0 {
		territory = m.Files()
	}
	if slices.ContainsFunc(territory, func(name string) bool {
		owner := b.owners[name]
		return owner != nil && (!owner.Own || !m.Own || owner.Rule != m.Rule || len(m.Holders) == 0)
	}) || b.members.Add(m.Candidate) != nil {
		return false
	}
	for _, name := range territory {
		b.owners[name] = m
	}
	key := strings.Join(territory, " ")
	if _, ok := b.index[key]; !ok {
		b.index[key], b.groups = len(b.groups), append(b.groups, nil)
	}
	b.groups[b.index[key]] = append(b.groups[b.index[key]], m)
	return true
}

func (t *trials) run(all []*Measured) {
	open := slices.DeleteFunc(slices.Clone(all), func(m *Measured) bool { return m.Refusal != "" })
	spans := make(map[string][]span)
	for _, m := range open {
		m.Holders = t.holders(m.Candidate, spans)
	}
	for len(open) > 0 {
		b := &batch{owners: make(map[string]*Measured), index: make(map[string]int)}
		open = slices.DeleteFunc(open, b.add)
		open = append(open, t.try(b.groups)...)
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
			spans[e.File] = declarations(t.before.Workspace(), t.checker, e.File)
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

func declarations(ws *workspace.Workspace, checker *workspace.Checker, name string) (spans []span) {
	u := ws.UnitOf(name)
	if u == nil {
		return nil
	}
	c := checker.Check(u)
	for d := range decl.In(c, slices.Index(c.Files, c.Syntax(name))) {
		_, start := c.Locate(d.Pos)
		spans = append(spans, span{d.Name, start, start + int(d.End-d.Pos)})
	}
	return spans
}

// try makes a batch at once, and splits it for as long as it is not clear which
// candidate did what. It returns those that must be tried again, which are not all.
func (t *trials) try(batch []group) (again []*Measured) {
	if len(batch) == 1 && len(batch[0]) == 1 {
		t.tryAlone(batch[0][0])
		return nil
	}
	again, broken, clear := t.tryTogether(batch)
	if clear {
		return again
	}
	if g := batch[0]; len(batch) == 1 {
		batch = []group{g[:len(g)/2], g[len(g)/2:]}
	}
	// A type error is most often due to those who edit its declaration.
	var some, rest []group
	for _, g := range batch {
		if slices.Contains(g[0].Holders, broken) {
			some = append(some, g)
		} else {
			rest = append(rest, g)
		}
	}
	if len(some) == 0 || len(rest) == 0 {
		some, rest = batch[:len(batch)/2], batch[len(batch)/2:]
	}
	return append(t.try(some), t.try(rest)...)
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
	m.Decls, m.Result = o.decls, t.diff(o).Classify(t.trusts(group{m}))
	if !t.SideOnly {
		m.noteEffect(t.before.Workspace(), o.after.Workspace())
	}
}

// tryTogether makes one trial. If that does not compile, broken is the declaration
// with the first error, if it is in one.
func (t *trials) tryTogether(batch []group) (again []*Measured, broken string, clear bool) {
	var candidates []*candidate.Candidate
	parts := make([]side.Part, len(batch))
	editors := make(map[string][]int) // the groups, by declaration
	for i, g := range batch {
		parts[i].Trusted = t.trusts(g)
		for _, m := range g {
			candidates, parts[i].Edits = append(candidates, m.Candidate), append(parts[i].Edits, m.Suggested()...)
		}
		for _, name := range g[0].Holders {
			editors[name] = append(editors[name], i)
		}
	}
	changes, err := t.patch().Apply(candidates...)
	if err != nil {
		return nil, "", false
	}
	o := t.make(changes)
	defer o.checker.Release()
	if o.err != nil {
		for _, d := range declarations(o.after.Workspace(), o.checker, o.err.File) {
			if d.start <= o.err.Offset && o.err.Offset < d.end {
				broken = d.name
			}
		}
		return nil, broken, false
	}
	shares := make([][]decl.Delta, len(batch))
	for _, d := range o.decls {
		groups := editors[d.Name]
		// Of several fixes in a function, some may change only its body.
		if len(groups) == 0 || d.Kind == decl.Func && d.Effect == verdict.Shape && (len(groups) > 1 || len(batch[groups[0]]) > 1) {
			return nil, "", false
		}
		for _, i := range groups {
			shares[i] = append(shares[i], d)
		}
	}
	sides := t.diff(o).ClassifyParts(parts)
	if sides == nil {
		return nil, "", false
	}
	places := newPlaces(changes)
	for i, g := range batch {
		shared := len(g) > 1 || slices.ContainsFunc(g[0].Holders, func(name string) bool { return len(editors[name]) > 1 })
		results := places.share(sides[i], g, shared)
		for j, m := range g {
			if results[j] == nil {
				again = append(again, m)
				continue
			}
			m.Decls, m.Result = shares[i], *results[j]
			m.noteEffect(t.before.Workspace(), o.after.Workspace())
		}
	}
	return again, "", len(again) < len(candidates)
}

func (t *trials) trusts(g group) bool {
	return t.TrustRules && !slices.ContainsFunc(g, func(m *Measured) bool { return !m.Own || m.Derivation.Kind != floor.Rule })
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
	o := &outcome{changes: changes, after: t.before.After(changes), checker: t.checker.Fork(t.before.Workspace())}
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
