package pipeline

import (
	"math"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// trials learn each fix's effect, and whether it compiles, by making it and
// type-checking the result. Fixes in different declarations share a trial, so a
// package with hundreds takes only a few.
type trials struct {
	*patcher
	base   *workspace.Checked // the unit that most fixes are in; may be nil
	before map[cache.Key]*workspace.Checked
}

func newTrials(p *patcher, base *workspace.Checked) *trials {
	t := &trials{patcher: p, base: base, before: make(map[cache.Key]*workspace.Checked)}
	if base != nil {
		t.before[base.Unit.Key()] = base
	}
	return t
}

// A team is the fixes of one rule in the same declarations. If together they
// change no more than a body, then that is the effect of each.
type team []*fix

func (t team) holders() []string { return t[0].Holders }

func (t team) overlaps(f *fix) bool { return slices.ContainsFunc(t, f.overlaps) }

// run tries the fixes that are still open.
func (t *trials) run(fixes []*fix) {
	var teams []team
	for _, f := range fixes {
		if !f.open() {
			continue
		}
		i := slices.IndexFunc(teams, func(other team) bool {
			return len(f.Holders) > 0 && other[0].Decision.Rule == f.Decision.Rule && slices.Equal(other.holders(), f.Holders) && !other.overlaps(f)
		})
		if i < 0 {
			i, teams = len(teams), append(teams, nil)
		}
		teams[i] = append(teams[i], f)
	}
	for len(teams) > 0 {
		var batch, later []team
		taken := make(map[string]bool)
		for _, next := range teams {
			// Edits outside all declarations, as to imports, are told apart by file.
			claims := next.holders()
			if len(claims) == 0 {
				claims = next[0].files()
			}
			if slices.ContainsFunc(claims, func(name string) bool { return taken[name] }) {
				later = append(later, next)
				continue
			}
			for _, name := range claims {
				taken[name] = true
			}
			batch = append(batch, next)
		}
		t.try(batch)
		teams = later
	}
}

// try makes a batch of fixes at once, and halves it for as long as it is not
// clear which of them did what.
func (t *trials) try(batch []team) {
	fixes := slices.Concat(batch...)
	changes, failure := t.outcome(fixes)
	if len(fixes) == 1 {
		if t.addMissingImport(fixes[0], failure) {
			t.try(batch)
		} else if fixes[0].Changes = changes; failure != "" {
			fixes[0].fail("does not compile: " + failure)
		}
		return
	}
	shares, clear := make([][]decl.Change, len(batch)), failure == ""
	for _, c := range changes {
		i := slices.IndexFunc(batch, func(t team) bool { return slices.Contains(t.holders(), c.Name) })
		if clear = clear && i >= 0; clear {
			shares[i] = append(shares[i], c)
		}
	}
	if !clear && len(batch) > 1 {
		t.try(batch[:len(batch)/2])
		t.try(batch[len(batch)/2:])
		return
	}
	for i, members := range batch {
		effect := decl.Effect(shares[i])
		shared := len(members) == 1 || (effect == verdict.None || effect == verdict.Body) &&
			!slices.ContainsFunc(shares[i], func(c decl.Change) bool { return c.Format })
		for _, f := range members {
			if clear && shared {
				f.Changes = shares[i]
			} else {
				t.try([]team{{f}})
			}
		}
	}
}

// standard has the packages that fixes often use without importing them, and
// whose names can mean no other.
var standard = map[string]string{
	"bytes": "bytes", "context": "context", "errors": "errors", "filepath": "path/filepath", "fmt": "fmt",
	"http": "net/http", "io": "io", "maps": "maps", "math": "math", "net": "net", "os": "os", "slices": "slices",
	"sort": "sort", "strconv": "strconv", "strings": "strings", "time": "time",
}

var undefined = regexp.MustCompile(`^(.*):\d+:\d+: undefined: (\w+)$`)

// addMissingImport mends a fix that failed for want of a standard import, and
// reports whether it did. Some tools leave those to goimports.
func (t *trials) addMissingImport(f *fix, failure string) bool {
	m := undefined.FindStringSubmatch(failure)
	if m == nil || standard[m[2]] == "" {
		return false
	}
	missing := patch.Import{Path: standard[m[2]]}
	i := slices.IndexFunc(f.Patches, func(p patch.Patch) bool { return p.File == m[1] && !p.Verbatim && !slices.Contains(p.Imports, missing) })
	if i < 0 {
		return false
	}
	f.Patches[i].Imports = append(f.Patches[i].Imports, missing)
	t.describe(f)
	return true
}

// outcome returns what fixes do together, and the first error that they cause
// in the units of the files that they edit.
func (t *trials) outcome(fixes []*fix) (changes []decl.Change, failure string) {
	edited, err := t.apply(fixes)
	if err != nil {
		return nil, err.Error()
	}
	after := t.ws.With(overlayOf(edited))
	checked := make(map[cache.Key]*workspace.Checked)
	defer func() {
		for _, c := range checked {
			c.Release()
		}
	}()
	var was, now []decl.Print
	for _, change := range edited {
		name := change.File
		var (
			old  *workspace.Checked
			skip func(string) bool
		)
		if u := t.ws.UnitOf(name); u != nil {
			old = t.check(u, t.before)
			skip = bystanders(old, name, fixes)
			was = append(was, decl.Prints(old, name, skip)...)
		} else {
			was = append(was, decl.Unbuilt(t.ws, name)...)
		}
		if u := after.UnitOf(name); u != nil {
			c := t.check(u, checked)
			now = append(now, decl.Prints(c, name, skip)...)
			if fresh := newErrors(errorsOf(old), c.Errors); failure == "" && len(fresh) > 0 && old != nil {
				failure = fresh[0].Error()
			}
		} else {
			now = append(now, decl.Unbuilt(after, name)...)
		}
	}
	return decl.Compare(was, now), failure
}

// bystanders returns a test for the functions of a file that fixes cannot have
// changed, or nil if they may have changed any, by way of its imports.
func bystanders(c *workspace.Checked, name string, fixes []*fix) func(string) bool {
	var edits []edit.Edit
	for _, f := range fixes {
		for _, p := range f.Patches {
			if p.File == name {
				edits = append(edits, p.Edits...)
			}
		}
	}
	untouched, first := make(map[string]bool), math.MaxInt
	for d := range decl.In(c, slices.Index(c.Files, c.Syntax(name))) {
		_, start := c.Locate(d.Pos)
		_, end := c.Locate(d.End)
		_, repeated := untouched[d.Name]
		untouched[d.Name] = !repeated && decl.Short(d.Name) != "init" && !(doubts{{File: name, Start: start, End: end}}).touch(edits)
		first = min(first, start)
	}
	if len(edits) == 0 || slices.ContainsFunc(edits, func(e edit.Edit) bool { return e.Start < first }) {
		return nil
	}
	return func(name string) bool { return untouched[name] }
}

func (t *trials) check(u *workspace.Unit, memo map[cache.Key]*workspace.Checked) *workspace.Checked {
	if memo[u.Key()] == nil {
		memo[u.Key()] = u.Recheck(t.base)
	}
	return memo[u.Key()]
}

func errorsOf(c *workspace.Checked) []workspace.Error {
	if c == nil {
		return nil
	}
	return c.Errors
}
