package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/printf"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/loopvar"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A search looks through the code of some modules, in all their builds.
type search struct {
	ws       *workspace.Workspace
	modFiles []string
	// shown leads from the files of ws to those that the reader will have.
	shown []edit.Change
}

// loops returns the loops that can tell that each iteration has its own variables.
func (s search) loops(ctx context.Context) ([]verdict.Remark, error) {
	return s.remarks(ctx, func(c *workspace.Checked) (found []verdict.Remark) {
		for _, loop := range loopvar.Find(c.Files, c.Info) {
			r := s.place(c, loop.Pos)
			r.Message = fmt.Sprintf("%s %s, on line %d", loop.Use.Name, loop.How, s.place(c, loop.Use.Pos()).Line)
			found = append(found, r)
		}
		return found
	})
}

// formats returns what vet's check of formats reports, be it suppressed or not. It is
// the check of go test that asks more of code the newer its go line is.
func (s search) formats(ctx context.Context) ([]verdict.Remark, error) {
	return s.remarks(ctx, func(c *workspace.Checked) (found []verdict.Remark) {
		for _, d := range analyze.Run(c, []*analysis.Analyzer{printf.Analyzer}).Diagnostics {
			r := s.place(c, d.Pos)
			r.Message = d.Message
			found = append(found, r)
		}
		return found
	})
}

// newFormats returns those of s's [search.formats] that old lacks.
func (s search) newFormats(ctx context.Context, old *workspace.Workspace) ([]verdict.Remark, error) {
	now, err := s.formats(ctx)
	if len(now) == 0 || err != nil {
		return nil, err
	}
	s.ws = old
	was, err := s.formats(ctx)
	return slices.DeleteFunc(now, func(r verdict.Remark) bool { return slices.Contains(was, r) }), err
}

func (s search) remarks(ctx context.Context, find func(*workspace.Checked) []verdict.Remark) ([]verdict.Remark, error) {
	var units []*workspace.Unit
	for _, pkg := range s.ws.Packages() {
		if slices.Contains(s.modFiles, pkg.Module.ModFile()) {
			units = append(units, s.ws.AllUnits(pkg)...)
		}
	}
	found := make([][]verdict.Remark, len(units))
	err := parallel.Each(ctx, len(units), func(i int) error {
		c := units[i].Check()
		defer c.Release()
		found[i] = find(c)
		return nil
	})
	all := slices.Concat(found...)
	slices.SortFunc(all, func(a, b verdict.Remark) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(all), err // a file can be in several builds
}

func (s search) place(c *workspace.Checked, pos token.Pos) verdict.Remark {
	file, _ := c.Locate(pos)
	line := c.Fset.PositionFor(pos, false).Line
	for _, change := range edit.Reverse(s.shown) {
		if change.File == file {
			line = change.OldLine(line)
		}
	}
	return verdict.Remark{File: file, Line: line}
}
