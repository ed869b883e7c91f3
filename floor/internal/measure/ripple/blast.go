package ripple

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// An Impact is a change, as much of it as its blast depends on.
type Impact struct {
	// Files are the edited files. Contents are only needed for go.mod.
	Files []edit.Change
	// Decls is what became of their declarations: see [decl.Diff].
	Decls []decl.Change
}

// Options are the config's say in a blast, and how much to report.
type Options struct {
	NoAPI       bool                   // nothing imports the workspace
	IsPublished func(file string) bool // may be nil
	Names       bool                   // fill in Reached and Tests
}

// Measure returns the blast of a change. The graph may be of the workspace
// before it or after.
func (g *Graph) Measure(impact Impact, opts Options) verdict.Blast {
	var b verdict.Blast
	files := make([]string, len(impact.Files))
	for i, f := range impact.Files {
		files[i] = f.File
	}
	b.Blast = g.Spread(files)
	if why := publishedFile(impact, opts); why != "" {
		b.Published, b.Why = true, why
	}
	if len(impact.Decls) == 0 && !slices.ContainsFunc(files, func(name string) bool { return g.ws.File(name) == nil || g.ws.File(name).Generated }) {
		return b // spares building the graph
	}

	w := g.code()
	changes := append(slices.Clip(impact.Decls), w.embedding(files)...)
	limit := float64(fullReach)
	if opts.Names {
		limit = math.Inf(1)
	}
	reach := w.spread(changes, limit)
	for _, s := range reach.steps {
		if s.reads {
			files = append(files, w.node(s.node).File)
		}
		if opts.Names && w.counts(s.node) {
			b.Reached = append(b.Reached, verdict.Reached{Name: w.node(s.node).Name, Distance: s.distance, Via: w.node(s.via).Name})
		}
	}
	for _, i := range reach.derived {
		files = append(files, w.node(i).File)
	}
	spread := g.Spread(files)
	b.Files, b.Packages, b.Reach = spread.Files, spread.Packages, math.Round(reach.reach*1000)/1000

	published, regenerates, unknown := w.published(changes, reach, opts), g.regenerates(impact), g.unknown(impact)
	if b.Published {
		published = b.Why
	}
	b.Published, b.Regenerates, b.Unknown = published != "", regenerates != "", unknown != ""
	b.Why = cmp.Or(published, regenerates, unknown, w.describe(reach, b.Blast), b.Why)
	if opts.Names {
		slices.SortFunc(b.Reached, func(a, b verdict.Reached) int { return cmp.Or(a.Distance-b.Distance, cmp.Compare(a.Name, b.Name)) })
		b.Tests = g.Tests(changes)
	}
	return b
}

// Spread returns the blast of edits to the named files that reach nothing.
func (g *Graph) Spread(files []string) floor.Blast {
	distinct, packages := make(map[string]bool), make(map[string]bool)
	for _, name := range files {
		if distinct[name] = true; strings.HasSuffix(name, ".go") {
			packages[path.Dir(name)] = true
		}
	}
	b := floor.Blast{Files: len(distinct), Packages: len(packages)}
	if b.Files > 1 {
		b.Why = fmt.Sprintf("edits %s in %s", display.Count(b.Files, "file"), display.Count(max(b.Packages, 1), "package"))
	}
	return b
}

// embedding returns a change of value for each variable that embeds one of files.
func (w *web) embedding(files []string) (changes []decl.Change) {
	files = slices.DeleteFunc(slices.Clone(files), func(name string) bool { return strings.HasSuffix(name, ".go") })
	for i := 0; i < len(w.nodes) && len(files) > 0; i++ {
		n := w.nodes[i]
		if slices.ContainsFunc(n.Embeds, func(pattern string) bool {
			return slices.ContainsFunc(files, func(name string) bool { return matchesOrUnder(pattern, name) })
		}) {
			changes = append(changes, n.Change(verdict.Value))
		}
	}
	return changes
}

func matchesOrUnder(pattern, name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if ok, _ := path.Match(pattern, name); ok {
			return true
		}
	}
	return false
}

// Change returns a supposed change to n, for asking what it would reach.
func (n *Node) Change(effect verdict.Effect) decl.Change {
	return decl.Change{Print: decl.Print{Name: n.Name, Kind: n.Kind, File: n.File, Test: n.Test, API: n.API}, Effect: effect, Respelt: true}
}

// describe names the changed declaration with the most direct readers or
// callers, unless the edits' own spread weighs more than they do.
func (w *web) describe(reach spread, b floor.Blast) string {
	direct := make(map[int][]step)
	top := -1
	for _, s := range reach.steps {
		if s.distance == 1 && w.counts(s.node) {
			if direct[s.via] = append(direct[s.via], s); top < 0 || len(direct[s.via]) > len(direct[top]) {
				top = s.via
			}
		}
	}
	if top < 0 || !direct[top][0].reads && (floor.Blast{Reach: b.Reach}).Score()*2 < b.Score() {
		return ""
	}
	verb, noun := "called", "function"
	switch w.node(top).Kind {
	case decl.Const, decl.Var:
		verb = "read"
	case decl.Type:
		verb = "used"
	}
	var packages []string
	for _, s := range direct[top] {
		n := w.node(s.node)
		if packages = append(packages, path.Dir(n.File)); n.Kind != decl.Func {
			noun = "declaration"
		}
	}
	slices.Sort(packages)
	packages = slices.Compact(packages)
	why := fmt.Sprintf("%s is %s by %s in %s", decl.Short(w.node(top).Name), verb, display.Count(len(direct[top]), noun), display.Count(len(packages), "package"))
	if direct[top][0].reads && len(packages) > 1 && len(packages) <= 6 && packages[0] != "." {
		for i, dir := range packages {
			packages[i] = path.Base(dir)
		}
		why += " (" + strings.Join(packages, ", ") + ")"
	}
	// Few direct callers can still be a hub's.
	if further := len(reach.steps) - len(direct[top]); further > 0 && reach.partial {
		why += fmt.Sprintf(", and reaches at least %d more", further)
	} else if float64(len(direct[top])) < b.Reach/2 {
		why += fmt.Sprintf(", and reaches %d more", further)
	}
	return why
}

// unknown returns why the reach of a change cannot be computed, if so.
func (g *Graph) unknown(impact Impact) string {
	w := g.code()
	for _, f := range impact.Files {
		if pkg := g.ws.PackageOf(f.File); pkg != nil && slices.Contains(pkg.Other, f.File) {
			return f.File + " is not Go"
		}
	}
	for _, c := range impact.Decls {
		pkg, name := g.ws.PackageOf(c.File), decl.Short(c.Name)
		if c.Effect == verdict.None || c.Added || c.Test || c.Kind == decl.File || pkg == nil {
			continue
		}
		if w.linked[c.Name] {
			return name + " is named by //go:linkname or //export"
		}
		for _, other := range pkg.Other {
			if data, _ := g.ws.ReadFile(other); strings.EqualFold(path.Ext(other), ".s") && assemblyUses(string(data), name) {
				return name + " is named in " + other
			}
		}
		for _, broken := range w.broken {
			if broken == pkg || slices.Contains(g.ws.Importers(pkg), broken) {
				return broken.Path + " does not load"
			}
		}
	}
	return ""
}

// assemblyUses reports whether assembly code names a symbol, or the constants
// that go_asm.h makes of a constant or a struct.
func assemblyUses(code, name string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(code, func(r rune) bool { return r != '·' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }),
		func(word string) bool {
			return strings.HasSuffix(word, "·"+name) || word == "const_"+name || strings.HasPrefix(word, name+"_")
		})
}
