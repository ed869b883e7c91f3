package pipeline

import (
	"bytes"
	"context"
	"go/parser"
	"go/token"
	goversion "go/version"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A site tells a fix from others, as its ID would not once the code around it differs.
type site struct {
	rule, file string
	line       int
	text       string // that the fix writes, without its layout
}

// sites returns that of each fix in a plan, by ID.
func (p *Plan) sites() map[string]site {
	texts, sites := make(map[string]string), make(map[string]site)
	for _, fix := range p.Fixes {
		texts[fix.ID] = ""
		for _, one := range fix.Patches {
			for _, e := range one.Edits {
				texts[fix.ID] += strings.Join(strings.Fields(e.New), "") + " "
			}
		}
	}
	for _, d := range p.Report.Decisions {
		if text, ok := texts[d.ID]; ok {
			sites[d.ID] = site{d.Rule, d.File, d.Line, text}
		}
	}
	return sites
}

// lost is [Plan.Lost]. A precondition was checked on the work tree, and a commit may lack
// what made it hold:
//
//	for i := 0; i < n; i++ {
//	-	n--          // deleted on disk, but not in the commit
//	}
func (s *Session) lost(ctx context.Context, opts Options, plan *Plan, overlay map[string][]byte) (map[string]bool, error) {
	if len(plan.Fixes) == 0 || len(overlay) == 0 {
		return nil, nil
	}
	sites := plan.sites()
	maps.DeleteFunc(sites, func(_ string, at site) bool { // generators see only the disk
		return slices.ContainsFunc(s.Enabled, func(a *analysis.Analyzer) bool { return a.Name == at.rule && generates(a) })
	})
	held, err := s.With(overlay).sitesLike(ctx, opts, sites)
	if err != nil {
		return nil, err
	}
	lost, otherDependencies := make(map[string]bool), s.changesDependencies(overlay)
	linesIn := make(map[string]func(int) []int) // by file
	for id, at := range sites {
		if linesIn[at.file] == nil {
			linesIn[at.file] = s.linesUnder(overlay, at.file)
		}
		lines := linesIn[at.file](at.line)
		// Such an analyzer may have read a dependency that the overlay cannot put back.
		readsOthers := otherDependencies && slices.ContainsFunc(s.Enabled, func(a *analysis.Analyzer) bool { return a.Name == at.rule && len(a.FactTypes) > 0 })
		if readsOthers || len(lines) == 0 || slices.ContainsFunc(lines, func(line int) bool { return !held[site{at.rule, at.file, line, at.text}] }) {
			lost[id] = true
		}
	}
	return lost, nil
}

// sitesLike returns where s would apply the rules of some sites, in their files.
func (s *Session) sitesLike(ctx context.Context, opts Options, sites map[string]site) (map[site]bool, error) {
	wanted, packages := make(map[site]bool), make(map[string]bool)
	for _, at := range sites {
		if pkg := s.Workspace.PackageOf(at.file); pkg != nil {
			wanted[site{rule: at.rule, file: at.file}], packages[pkg.Path] = true, true
		}
	}
	if len(packages) == 0 { // which would mean all
		return nil, nil
	}
	s.Enabled = slices.DeleteFunc(slices.Clone(s.Enabled), generates)
	plan, err := s.planOnce(ctx, Options{
		Patterns: slices.Sorted(maps.Keys(packages)), AllBuilds: opts.AllBuilds, Wide: true, NeverRun: opts.NeverRun,
		Only: func(f verdict.Finding, _ []string) bool { return wanted[site{rule: f.Rule, file: f.File}] },
	})
	if err != nil {
		return nil, err
	}
	held := make(map[site]bool)
	for _, at := range plan.sites() {
		held[at] = true
	}
	return held, nil
}

// linesUnder returns, for a line of the named file, those at which its fix must hold with an overlay. There
// are none if it cannot.
func (s *Session) linesUnder(overlay map[string][]byte, name string) func(line int) []int {
	if s.needsGoLine(name, overlay) {
		return func(int) []int { return nil }
	}
	if other, differs := overlay[name]; differs {
		return counterparts(edit.Change{Before: other, After: s.Snapshot.Read(name)})
	}
	return func(line int) []int { return []int{line} }
}

// counterparts returns, for a line of c.After, the lines of c.Before that it may stand for. A diff
// cannot tell apart those of one declaration that read alike.
func counterparts(c edit.Change) func(line int) []int {
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", string(c.Before), parser.SkipObjectResolution) // as much of it as parses
	was, now, oldLine := bytes.Split(c.Before, []byte("\n")), bytes.Split(c.After, []byte("\n")), c.OldLines()
	return func(line int) (lines []int) {
		nearest := oldLine(line)
		first, last := nearest, nearest
		for _, decl := range file.Decls {
			if from, to := fset.PositionFor(decl.Pos(), false).Line, fset.PositionFor(decl.End(), false).Line; from <= nearest && nearest <= to {
				first, last = from, to
			}
		}
		for i := max(first, 1); i <= min(last, len(was)) && line <= len(now); i++ {
			if bytes.Equal(bytes.TrimSpace(was[i-1]), bytes.TrimSpace(now[line-1])) {
				lines = append(lines, i)
			}
		}
		return lines
	}
}

// needsGoLine reports whether a file would be under an earlier Go with an overlay, which cannot load other modules.
func (s *Session) needsGoLine(name string, overlay map[string][]byte) bool {
	goOf := func(overlay map[string][]byte) string {
		for dir := name; dir != "."; {
			dir = path.Dir(dir)
			data, differs := overlay[path.Join(dir, "go.mod")]
			if !differs {
				data = s.Snapshot.Read(path.Join(dir, "go.mod"))
			}
			if data != nil {
				return goversion.Lang("go" + workspace.GoLine(data))
			}
		}
		return "" // a module that is in no commit yet has no other go line
	}
	return goOf(overlay) != "" && goversion.Compare(goOf(overlay), goOf(nil)) < 0
}

// changesDependencies reports whether an overlay has another go.mod or go.work.
func (s *Session) changesDependencies(overlay map[string][]byte) bool {
	for name, data := range overlay {
		if base := path.Base(name); (base == "go.mod" || base == "go.work") && !slices.EqualFunc(bytes.Fields(data), bytes.Fields(s.Snapshot.Read(name)), bytes.Equal) {
			return true
		}
	}
	return false
}
