package deliver

import (
	"bytes"
	"cmp"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// A splitter holds every version of a batch's files at once, so that it can give
// them with any subset of the fixes made. Fixes are made round by round but
// committed rule by rule, and a later round may edit what an earlier one wrote.
// Fixes are known by their index in the batch.
type splitter struct {
	files map[string]*splitFile
	// needs lists for each fix the steps that must be made before it.
	needs map[int][]*step
}

// A splitFile is one file of a splitter.
type splitFile struct {
	edit.Change
	segments []segment
	// whole, if set, stands for the entire change, which the fixes' edits do
	// not add up to: the file is created or deleted, say.
	whole *step
}

// A segment is text that is in the file from one step until another. A nil step
// is the start, or the end, of time.
type segment struct {
	text        []byte
	from, until *step
}

// A step is one edit, and the fixes that share it.
type step struct {
	edit.Edit
	fixes   []int
	imports bool // it is among a Go file's imports
}

// made reports whether s is made once the fixes in set are. A shared import is
// added for the first fix that needs it, and removed with the last.
func (s *step) made(set map[int]bool) bool {
	if s.New == "" && s.Start < s.End {
		return !slices.ContainsFunc(s.fixes, func(fix int) bool { return !set[fix] })
	}
	return slices.ContainsFunc(s.fixes, func(fix int) bool { return set[fix] })
}

func newSplitter(b journal.Batch) *splitter {
	sp := &splitter{make(map[string]*splitFile), make(map[int][]*step)}
	all := make(map[int]bool)
	rounds := make(map[string]map[int][]*step) // by file and round
	for i, fix := range b.Fixes {
		all[i] = true
		for _, e := range fix.Edits {
			if rounds[e.File] == nil {
				rounds[e.File] = make(map[int][]*step)
			}
			steps := rounds[e.File][fix.Round]
			if at := slices.IndexFunc(steps, func(s *step) bool { return s.Edit == e && !slices.Contains(s.fixes, i) }); at >= 0 {
				steps[at].fixes = append(steps[at].fixes, i)
			} else {
				rounds[e.File][fix.Round] = append(steps, &step{Edit: e, fixes: []int{i}})
			}
		}
	}
	for _, change := range b.Changes {
		f := &splitFile{Change: change, segments: []segment{{text: change.Before}}}
		sp.files[change.File] = f
		var earlier []*step
		for _, round := range slices.Sorted(maps.Keys(rounds[change.File])) {
			steps := rounds[change.File][round]
			sp.orderImports(f.File, f.content(all), steps, earlier)
			sp.add(f, steps)
			earlier = append(earlier, steps...)
		}
		if change.Before == nil || change.After == nil || !bytes.Equal(f.content(all), change.After) {
			f.whole = new(step)
			for _, s := range earlier {
				f.whole.fixes = append(f.whole.fixes, s.fixes...)
			}
			if len(earlier) == 0 {
				f.whole.fixes = slices.Collect(maps.Keys(all))
			}
		}
	}
	return sp
}

// orderImports keeps each commit building: a fix may use an import that an
// earlier round added, or drop one whose other uses an earlier round removed.
func (sp *splitter) orderImports(name string, content []byte, steps, earlier []*step) {
	if !strings.HasSuffix(name, ".go") {
		return
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, content, parser.ImportsOnly)
	if err != nil {
		return
	}
	end := int(file.End()-file.FileStart) + len("\n\n") // a first import goes after a blank line
	for _, s := range steps {
		s.imports = s.Start <= end && s.Start >= int(file.Name.End()-file.FileStart)
		for _, before := range earlier {
			if s.imports && s.Start < s.End || before.imports && before.New != "" {
				sp.need(s, before)
			}
		}
	}
}

func (sp *splitter) need(s, before *step) {
	for _, fix := range s.fixes {
		if before != nil {
			sp.needs[fix] = append(sp.needs[fix], before)
		}
	}
}

// add takes in the steps of one round, whose offsets are in the text that all
// earlier rounds left.
func (sp *splitter) add(f *splitFile, steps []*step) {
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	rest, at := f.segments, 0
	f.segments = nil
	// take moves the segments up to an offset, splitting the last if need be.
	// It returns the step that wrote a segment which it split.
	take := func(to int, until *step) (split *step) {
		for at < to && len(rest) > 0 {
			s := rest[0]
			if s.until == nil && len(s.text) > to-at {
				s.text, rest[0].text, split = s.text[:to-at], s.text[to-at:], s.from
			} else {
				rest = rest[1:]
			}
			if s.until == nil {
				at, s.until = at+len(s.text), until
			} else if until != nil {
				sp.need(until, s.until) // it spans text that an earlier fix removed
			}
			if until != nil {
				sp.need(until, s.from)
			}
			f.segments = append(f.segments, s)
		}
		return split
	}
	for _, s := range steps {
		sp.need(s, take(s.Start, nil))
		take(s.End, s)
		f.segments = append(f.segments, segment{text: []byte(s.New), from: s})
	}
	f.segments = append(f.segments, rest...)
}

// content returns the file with the fixes in set made, or nil if there is then
// no such file.
func (f *splitFile) content(set map[int]bool) []byte {
	if f.whole != nil {
		if f.whole.made(set) {
			return f.After
		}
		return f.Before
	}
	out := make([]byte, 0, len(f.Before))
	for _, s := range f.segments {
		if (s.from == nil || s.from.made(set)) && (s.until == nil || !s.until.made(set)) {
			out = append(out, s.text...)
		}
	}
	return out
}

// ready reports whether all that fix builds on is made in set.
func (sp *splitter) ready(fix int, set map[int]bool) bool {
	return !slices.ContainsFunc(sp.needs[fix], func(s *step) bool { return !s.made(set) })
}
