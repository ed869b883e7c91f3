package resolve

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/intake/findings"
)

// A piece is what a diff does to one declaration, or to one file that has none.
type piece struct {
	change  edit.Change // the file's
	edits   []edit.Edit
	imports []edit.Edit // the file's edits to its imports, of which it takes those it needs
	line    int
	names   []string // of the declarations
	// declares has the names that it adds, removes or gives another meaning, and words
	// all that its lines have.
	declares, words []string
	with            *piece // one that it cannot go without
}

func (p *piece) leader() *piece {
	for p.with != nil {
		p = p.with
	}
	return p
}

func (p *piece) join(other *piece) {
	if a, b := p.leader(), other.leader(); a != b {
		b.with = a
	}
}

var identifier = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

// partsOf returns a finding for each independent part of a diff. The edits to one
// declaration stay together, since half of them may compile and be wrong. So do an edit
// to what a name means, and all edits that mention the name.
func partsOf(whole *findings.Finding) (parts []*findings.Finding) {
	var pieces []*piece
	for _, c := range whole.Changes {
		pieces = append(pieces, piecesOf(c)...)
	}
	declarers := make(map[string]*piece)
	for _, p := range pieces {
		for _, name := range p.declares {
			name = name[strings.LastIndexByte(name, '.')+1:]
			declarers[name] = cmp.Or(declarers[name], p)
			declarers[name].join(p)
		}
	}
	for _, p := range pieces {
		for _, word := range p.words {
			if other := declarers[word]; other != nil && word != "_" {
				other.join(p)
			}
		}
	}
	var leaders []*piece
	groups := make(map[*piece][]*piece)
	for _, p := range pieces {
		if groups[p.leader()] == nil {
			leaders = append(leaders, p.leader())
		}
		groups[p.leader()] = append(groups[p.leader()], p)
	}
	for _, leader := range leaders {
		parts = append(parts, findingOf(*whole, groups[leader]))
	}
	return parts
}

func piecesOf(c edit.Change) (pieces []*piece) {
	before, after := outlineOf(c.File, c.Before), outlineOf(c.File, c.After)
	if before.syntax == nil || after.syntax == nil {
		return []*piece{{
			change: c, edits: c.Lines(), line: 1, declares: append(before.names(), after.names()...),
			words: identifier.FindAllString(string(c.Before)+" "+string(c.After), -1),
		}}
	}
	var imports []edit.Edit
	end, shift := -1, 0
	for _, e := range c.Lines() {
		now := span{e.Start + shift, e.Start + shift + len(e.New)}
		shift += len(e.New) - (e.End - e.Start)
		if before.header.holds(e) && now.end <= after.header.end {
			imports = append(imports, e)
			continue
		}
		around, names := before.around(span{e.Start, e.End})
		if around.start >= end {
			pieces = append(pieces, &piece{change: c, line: before.starts.Line(e.Start)})
		}
		end = max(end, around.end)
		p := pieces[len(pieces)-1]
		p.edits, p.names = append(p.edits, e), append(p.names, names...)
		p.words = append(p.words, identifier.FindAllString(before.text(span{e.Start, e.End})+" "+e.New, -1)...)
		if _, added := after.around(now); !slices.Equal(before.meanings(around), after.meanings(now)) {
			p.declares = slices.Concat(p.declares, names, added)
		}
	}
	if imports == nil {
		return pieces
	}
	if pieces != nil {
		file := patch.NewFile(c.File, c.Before, path.Base)
		if split, err := file.Patch(append(slices.Clip(imports), pieces[0].edits...)); err == nil && len(split.Edits) == len(pieces[0].edits) {
			for _, p := range pieces {
				p.imports = imports
			}
			return pieces
		}
	}
	// They do more than follow the code, as when one package takes another's place.
	header := &piece{change: c, edits: imports, line: before.starts.Line(imports[0].Start)}
	for _, p := range pieces {
		header.join(p)
	}
	return append([]*piece{header}, pieces...)
}

func findingOf(f findings.Finding, group []*piece) *findings.Finding {
	first := group[0]
	f.Changes, f.Rule, f.File, f.Line, f.EndLine = nil, "edit", first.change.File, first.line, first.line
	var edits []edit.Edit
	var said []string
	whole := make(map[string]edit.Change)
	for _, p := range group {
		edits = slices.Concat(edits, p.imports, p.edits)
		whole[p.change.File] = p.change
		for _, e := range p.edits {
			said = append(said, e.File, fmt.Sprint(e.Start), string(p.change.Before[e.Start:e.End]), e.New)
		}
	}
	edit.Sort(edits)
	edits = slices.Compact(edits)
	// The names stay out of the message, whose words are read for signs of danger.
	f.Key, f.Message = digest(said...), "the diff changes this"
	if len(group) > 1 {
		f.Message += ", with " + display.Count(len(group)-1, "other place")
	}
	fix := findings.Fix{Message: "take this part of the diff", Edits: edits}
	// No edit can delete a file, or make an empty one.
	if slices.ContainsFunc(group, func(p *piece) bool { return p.change.After == nil || len(p.edits) == 0 }) {
		byFile := edit.ByFile(edits)
		for name, c := range whole {
			if c.After != nil {
				c.After, _ = edit.Apply(c.Before, byFile[name]) // they come from this very text
			}
			f.Changes = append(f.Changes, c)
		}
		slices.SortFunc(f.Changes, func(a, b edit.Change) int { return cmp.Compare(a.File, b.File) })
	}
	f.Fixes = []findings.Fix{fix}
	return &f
}
