// Package blast measures how much of a program a change can disturb.
package blast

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
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
)

// An Impact is a change, as much of it as its blast depends on.
type Impact struct {
	// Files are the edited files. Contents are needed only for those that are
	// created, or are not Go.
	Files []edit.Change
	// Decls is what became of their declarations: see [decl.Diff].
	Decls []decl.Delta
	// After returns the graph with the change made. Few changes need it.
	After func() *graph.Graph
}

// Options are the config's say in a blast, and how much to report.
type Options struct {
	NoAPI       bool                   // nothing imports the workspace
	IsPublished func(file string) bool // may be nil
	Names       bool                   // fill in Reached and Tests
	// Passes reports whether the change would be applied with a given blast. It
	// is nil if the verdict does not hang on the blast.
	Passes func(floor.Blast) bool
	// Earlier, if not nil, is the graph of a run's first round: see [graph.Graph.View].
	Earlier *graph.Graph
}

// fullReach is the reach past which no score changes.
const fullReach = 50

// Measure returns the blast of a change. The graph is that of the workspace
// before it. The blast is exact if opts ask for names and have a verdict hang on
// it. Otherwise it may be a bound, but one that gives the same verdict.
func Measure(g *graph.Graph, impact Impact, opts Options) verdict.Blast {
	with := func(p graph.Precision) verdict.Blast { return measure(g.View(p, opts.Earlier), impact, opts) }
	if opts.Passes != nil && opts.Names {
		return with(graph.Exact)
	}
	most := with(graph.AtMost)
	if opts.Passes == nil || opts.Passes(most.Blast) {
		return most
	}
	least := with(graph.AtLeast)
	switch {
	case opts.Passes(least.Blast):
		return with(graph.Exact)
	case least.Score() == most.Score() || most.Score() <= floor.Default().Blast:
		return most // it fails anyway, and this cannot be taken for the reason
	}
	return least
}

func measure(g *graph.Graph, impact Impact, opts Options) verdict.Blast {
	var b verdict.Blast
	files := make([]string, len(impact.Files))
	for i, f := range impact.Files {
		files[i] = f.File
	}
	b.Blast = Spread(files)
	if why := publishedFile(impact, opts); why != "" {
		b.Published, b.Why = true, why
	}
	if len(impact.Decls) == 0 && !slices.ContainsFunc(files, func(name string) bool { return g.Workspace().File(name) == nil || g.Workspace().File(name).Generated }) {
		return b // spares building the graph
	}

	limit := float64(fullReach)
	if opts.Names {
		limit = math.Inf(1)
	}
	r := newRipple(g, impact, files, limit)
	reach := r.reach
	for _, s := range reach.Steps {
		if s.Link == graph.Reads {
			files = append(files, s.Node.File)
		}
		if opts.Names && s.Node.HoldsCode() {
			b.Reached = append(b.Reached, verdict.Reached{Name: s.Node.Name, Distance: s.Distance, Via: s.Via.Name, File: s.Node.File, Line: s.Node.Line})
		}
	}
	for _, n := range reach.Derived {
		files = append(files, n.File)
	}
	spread := Spread(files)
	b.Files, b.Packages, b.Reach = spread.Files, spread.Packages, math.Round(reach.Sum*1000)/1000

	published, regenerates, unknown := published(g, r.changes, reach, opts), regenerates(g, impact), unknown(r, impact)
	if b.Published {
		published = b.Why
	}
	b.Published, b.Regenerates, b.Unknown = published != "", regenerates != "", unknown != ""
	b.Why = cmp.Or(published, regenerates, unknown, describe(reach, b.Blast), b.Why)
	if opts.Names {
		slices.SortFunc(b.Reached, func(a, b verdict.Reached) int { return cmp.Or(a.Distance-b.Distance, cmp.Compare(a.Name, b.Name)) })
		b.Tests = r.tests()
	}
	return b
}

// Spread returns the blast of edits to the named files that reach nothing.
func Spread(files []string) floor.Blast {
	distinct, packages := make(map[string]bool), make(map[string]bool)
	for _, name := range files {
		distinct[name] = true
		if strings.HasSuffix(name, ".go") {
			packages[path.Dir(name)] = true
		}
	}
	b := floor.Blast{Files: len(distinct), Packages: len(packages)}
	if b.Files > 1 {
		b.Why = fmt.Sprintf("edits %s in %s", display.Count(b.Files, "file"), display.Count(max(b.Packages, 1), "package"))
	}
	return b
}

// describe names the changed declaration with the most direct readers or
// callers, unless the edits' own spread weighs more than they do.
func describe(reach graph.Reach, b floor.Blast) string {
	direct := make(map[*graph.Node][]graph.Step)
	var top *graph.Node
	for _, s := range reach.Steps {
		if s.Distance == 1 && s.Node.HoldsCode() {
			if direct[s.Via] = append(direct[s.Via], s); top == nil || len(direct[s.Via]) > len(direct[top]) {
				top = s.Via
			}
		}
	}
	if top == nil || direct[top][0].Link != graph.Reads && (floor.Blast{Reach: b.Reach}).Score()*2 < b.Score() {
		return ""
	}
	noun := "function"
	var packages []string
	for _, s := range direct[top] {
		n := s.Node
		if packages = append(packages, path.Dir(n.File)); n.Kind != decl.Func {
			noun = "declaration"
		}
	}
	slices.Sort(packages)
	packages = slices.Compact(packages)
	bound := map[graph.Precision]string{graph.AtLeast: "at least ", graph.AtMost: "at most "}[reach.Precision]
	why := fmt.Sprintf("%s by %s%s in %s", relation(direct[top][0]), bound, display.Count(len(direct[top]), noun), display.Count(len(packages), "package"))
	if direct[top][0].Link == graph.Reads && len(packages) > 1 && len(packages) <= 6 && packages[0] != "." {
		for i, dir := range packages {
			packages[i] = path.Base(dir)
		}
		why += " (" + strings.Join(packages, ", ") + ")"
	}
	// Few direct callers can still be a hub's.
	switch further := len(reach.Steps) - len(direct[top]); {
	case further > 0 && reach.Partial && reach.Precision == graph.AtMost:
		why += fmt.Sprintf(", and may reach %d more or beyond", further)
	case further > 0 && reach.Partial:
		why += fmt.Sprintf(", and reaches at least %d more", further)
	case float64(len(direct[top])) < b.Reach/2:
		why += fmt.Sprintf(", and reaches %s%d more", bound, further)
	}
	return why
}

// relation says how a step depends on the one before: "Max is read".
func relation(s graph.Step) string {
	name := decl.Short(s.Via.Name)
	switch {
	case s.Link == graph.Follows:
		return "what " + path.Base(s.Via.Name) + " writes is read"
	case s.Link == graph.Asks:
		return name + " is looked for"
	case s.Via.Kind == decl.Func:
		return name + " is called"
	case s.Via.Kind == decl.Type:
		return name + " is used"
	}
	return name + " is read"
}

// unknown returns why the reach of a change cannot be computed, if so.
func unknown(r *ripple, impact Impact) string {
	if imported := r.obscureImport(); imported != "" {
		return "what " + imported + " does at start-up cannot be followed"
	}
	g := r.before
	for _, f := range impact.Files {
		if pkg := g.Workspace().PackageOf(f.File); pkg != nil && slices.Contains(pkg.Other, f.File) {
			return f.File + " is not Go"
		}
	}
	for _, c := range impact.Decls {
		pkg, name := g.Workspace().PackageOf(c.File), decl.Short(c.Name)
		if c.Effect == verdict.None || c.Added || c.Test || c.Kind == decl.File || pkg == nil {
			continue
		}
		if g.Linked(c.Name) {
			return name + " is named by //go:linkname or //export"
		}
		for _, other := range pkg.Other {
			if data, _ := g.Workspace().ReadFile(other); strings.EqualFold(path.Ext(other), ".s") && assemblyUses(string(data), name) {
				return name + " is named in " + other
			}
		}
		for _, broken := range g.Broken() {
			// A module apart, such as one of examples, often lacks a download or a
			// checksum. What it names of the workspace is known all the same.
			if broken == pkg || broken.Module.BuiltWith(pkg.Module) && slices.Contains(g.Workspace().Importers(pkg), broken) {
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
