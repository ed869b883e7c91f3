package measure

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
)

// places relates the signals of a trial to the edits of its candidates, by file.
type places map[string]*place

type place struct {
	edit.Change
	oldLine func(line int) int // made on first use
	starts  edit.LineStarts    // of the old text
}

func newPlaces(changes []edit.Change) places {
	p := make(places)
	for _, c := range changes {
		p[c.File] = &place{Change: c}
	}
	return p
}

func (p places) of(file string) *place {
	f := p[file]
	if f != nil && f.oldLine == nil {
		f.oldLine, f.starts = f.OldLines(), edit.StartsOf(f.Before)
	}
	return f
}

// share returns the result that each of g would have alone, given that of their
// declarations. It is nil for one that only another trial can tell.
//
// If the declarations are shared, a signal belongs to those that edit its first line,
// or else any of its lines. When none does, it goes to all: better a needless question
// than none. Those left without a signal are tried again, as others may have hidden one.
func (p places) share(whole side.Result, g group, shared bool) []*side.Result {
	results := make([]*side.Result, len(g))
	if len(whole.Signals) == 0 {
		for i := range g {
			results[i] = &whole
		}
		return results
	}
	for _, s := range whole.Signals {
		f := p.of(s.File)
		if f != nil && s.After != "" { // or else it is placed in the old file
			s.Line = f.oldLine(s.Line)
		}
		owners := g
		if shared && f != nil {
			owners = f.editors(g, s.Line, s.Line)
			if len(owners) == 0 {
				owners = f.editors(g, s.Line, s.Line+strings.Count(s.Before, "\n"))
			}
			if len(owners) == 0 {
				owners = g
			}
		}
		for i, m := range g {
			if !slices.Contains(owners, m) {
				continue
			}
			if results[i] == nil {
				results[i] = &side.Result{Side: whole.Side, InTests: whole.InTests}
			}
			results[i].Signals = append(results[i].Signals, f.alone(s, m))
		}
	}
	return results
}

// editors returns those of g that edit f between two old lines.
func (f *place) editors(g group, first, last int) group {
	return slices.DeleteFunc(slices.Clone(g), func(m *Measured) bool {
		return !slices.ContainsFunc(m.Edits, func(e edit.Edit) bool {
			return e.File == f.File && f.starts.Line(e.Start) <= last && first <= f.starts.Line(e.End)
		})
	})
}

// alone returns s, which is placed in the old file, as it would be after m alone.
func (f *place) alone(s verdict.Signal, m *Measured) verdict.Signal {
	if f == nil || s.After == "" {
		return s
	}
	line := s.Line
	for _, e := range m.Edits {
		if e.File == f.File && f.starts.Line(e.End) < line {
			s.Line += strings.Count(e.New, "\n") - bytes.Count(f.Before[e.Start:e.End], []byte("\n"))
		}
	}
	return s
}
