// Package patch turns a fix's raw edits into the text that a person would have
// typed: with imports added and removed, formatted, and with the file's own
// line ends. It works on syntax alone, and does no I/O.
//
// Analyzers leave layout to gofmt, but formatting a whole file would change
// lines that no fix touched. So a declaration is formatted only if it was
// formatted before, and in any other only the edited lines are.
package patch

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Patch is one fix's edits to one file. Imports that it adds are kept apart
// from its other edits, so that patches that add them do not overlap.
type Patch struct {
	File    string
	Edits   []edit.Edit
	Imports []Import
	// Verbatim asks for no tidying: the edits are a finished text.
	Verbatim bool
	Delete   bool // the file is to go
}

// Overlaps reports whether p and q cannot both be applied.
func (p Patch) Overlaps(q Patch) bool {
	// Edits that only meet overlap too: which is first would be a guess.
	collides := func(a edit.Edit) bool {
		return slices.ContainsFunc(q.Edits, func(b edit.Edit) bool { return a.Start < b.End && b.Start < a.End || a.Start == b.Start })
	}
	return p.File == q.File && (p.Delete || q.Delete || slices.ContainsFunc(p.Edits, collides) || p.editsImports(q) || q.editsImports(p))
}

// editsImports reports whether p is a finished text, whose imports q would change.
func (p Patch) editsImports(q Patch) bool { return p.Verbatim && len(q.Imports) > 0 }

// A Fix is one atomic part of what a run writes.
type Fix struct {
	ID, Rule string
	Round    int
	// Follows says that it could not be applied until an earlier round had changed the code. It is not journalled.
	Follows bool
	// Patches are the fix before it was formatted and given its imports. From
	// them, any subset of a round can be made again.
	Patches []Patch
}

// A File is a file that patches can be applied to.
type File struct {
	name string
	data []byte // nil if the file does not exist
	// nameOf returns the name that an import path declares.
	nameOf func(path string) string

	// The rest is set only for well-formed Go. The text has plain line ends,
	// a final one, and no BOM.
	source
	dropped []int // the offsets in data of the bytes that text lacks

	// These are found once for all patches.
	paragraphs func() []span
	qualifiers func() map[string][]int // the offsets of the uses of each import's name
	formatted  map[span]bool           // by region
}

// A source is parsed Go.
type source struct {
	text   []byte
	syntax *ast.File
	tokens *token.File
}

const bom = "\ufeff"

// NewFile prepares the file with the given name and content for patching.
func NewFile(name string, data []byte, nameOf func(importPath string) string) *File {
	f := &File{name: name, data: data, nameOf: nameOf}
	if !strings.HasSuffix(name, ".go") {
		return f
	}
	text := make([]byte, 0, len(data)+1)
	for i, b := range data {
		if b == '\r' && i+1 < len(data) && data[i+1] == '\n' || i < len(bom) && bytes.HasPrefix(data, []byte(bom)) {
			f.dropped = append(f.dropped, i)
		} else {
			text = append(text, b)
		}
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	if src, err := parse(text, 0); err == nil { // resolving tells a package from a local
		f.source = src
		f.paragraphs, f.qualifiers = sync.OnceValue(f.findParagraphs), sync.OnceValue(f.findQualifiers)
		f.formatted = make(map[span]bool)
	}
	return f
}

func parse(text []byte, mode parser.Mode) (source, error) {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "", text, mode|parser.ParseComments)
	return source{text, syntax, fset.File(syntax.FileStart)}, err
}

// Patch returns the patch that makes edits, which are in f's own offsets.
func (f *File) Patch(edits []edit.Edit) (Patch, error) {
	edits = slices.Clone(edits)
	edit.Sort(edits)
	edits = slices.DeleteFunc(slices.Compact(edits), func(e edit.Edit) bool { return e.Start == e.End && e.New == "" })
	if _, err := edit.Apply(f.data, edits); err != nil {
		return Patch{}, err
	}
	p := Patch{File: f.name, Edits: edits}
	if f.syntax != nil {
		p.Edits, p.Imports = f.splitImports(edits)
	}
	return p, nil
}

// Apply returns the change that patches, none of which overlap, make together.
func (f *File) Apply(patches ...Patch) (edit.Change, error) {
	change := edit.Change{File: f.name, Before: f.data}
	var (
		edits   []edit.Edit
		imports []Import
		tidy    = f.syntax != nil
	)
	for _, p := range patches {
		if p.Delete {
			return change, nil
		}
		edits = append(edits, p.Edits...)
		imports = append(imports, p.Imports...)
		tidy = tidy && !p.Verbatim
	}
	var err error
	if change.After, err = edit.Apply(f.data, edits); err != nil || !tidy {
		return change, err
	}
	edits = f.plain(edits)
	text, err := f.format(edits)
	if err != nil {
		return change, fmt.Errorf("%s: %w", f.name, err)
	}
	change.After = f.restore(f.fixImports(text, edits, imports))
	return change, nil
}

// plain translates edits of f's data to edits of its text, in order.
func (f *File) plain(edits []edit.Edit) []edit.Edit {
	offset := func(i int) int {
		n, _ := slices.BinarySearch(f.dropped, i)
		return i - n
	}
	out := make([]edit.Edit, len(edits))
	for i, e := range edits {
		out[i] = edit.Edit{Start: offset(e.Start), End: offset(e.End), New: strings.ReplaceAll(e.New, "\r\n", "\n")}
		if e.End > 0 && e.End < len(f.data) && f.data[e.End-1] == '\r' {
			out[i].New = strings.TrimSuffix(out[i].New, "\r")
		}
	}
	edit.Sort(out)
	return out
}

// dataLength returns how much of f's data the first n bytes of its text stand for.
func (f *File) dataLength(n int) int {
	for _, offset := range f.dropped {
		if offset < n {
			n++
		}
	}
	return min(n, len(f.data))
}

// restore gives an edited text the BOM and line ends of f's data. Lines that
// did not change keep their own.
func (f *File) restore(text []byte) []byte {
	if bytes.Equal(f.text, f.data) {
		return text
	}
	data, hadBOM := bytes.CutPrefix(f.data, []byte(bom))
	lines := bytes.SplitAfter(data, []byte("\n"))
	ending := func(line int) string { // of the nearest line that has one
		if line = min(line, len(lines)-2); line >= 0 && bytes.HasSuffix(lines[line], []byte("\r\n")) {
			return "\r\n"
		}
		return "\n"
	}
	var out []byte
	if hadBOM {
		out = append(out, bom...)
	}
	line, done := 0, 0
	keep := func(end int) {
		for plain := range bytes.Lines(f.text[done:end]) {
			out = append(append(out, plain[:len(plain)-1]...), ending(line)...)
			line++
		}
	}
	for _, e := range (edit.Change{Before: f.text, After: text}).Lines() {
		keep(e.Start)
		out = append(out, strings.ReplaceAll(e.New, "\n", ending(line))...)
		line, done = line+bytes.Count(f.text[e.Start:e.End], []byte("\n")), e.End
	}
	keep(len(f.text))
	if !bytes.HasSuffix(data, []byte("\n")) {
		out = bytes.TrimSuffix(bytes.TrimSuffix(out, []byte("\n")), []byte("\r"))
	}
	return out
}

// A span is a range of offsets.
type span struct{ start, end int }

func (src source) span(n ast.Node) span {
	return span{src.tokens.Offset(n.Pos()), src.tokens.Offset(n.End())}
}
