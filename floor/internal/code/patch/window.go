package patch

import (
	"bytes"
	"go/ast"
	"slices"
	"sort"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A window is a few whole lines of a long declaration that can be formatted alone:
// the statements or elements that some edits touch, and one more on each side.
// Without windows, a table with a fix in each row would be formatted once a row.
type window struct {
	span
	opener string // the line that starts a list of this kind
	// above and below say that the list goes on there, so that the window's own
	// first or last line must keep its alignment.
	above, below bool
}

// windowFrom is the size from which a paragraph is worth a search for windows.
const windowFrom = 1024

// windows returns the windows around a span of f's text, the smallest first.
func (f *File) windows(edited span) (windows []window) {
	from, to := f.tokens.Pos(edited.start), f.tokens.Pos(edited.end)
	ast.Inspect(f.syntax, func(n ast.Node) bool {
		if n == nil || n.Pos() > from || n.End() < to {
			return false
		}
		switch n := n.(type) {
		case *ast.BlockStmt:
			windows = append(windows, windowIn(f, f.span(n), n.List, edited, blockOpener(n))...)
		case *ast.CompositeLit:
			windows = append(windows, windowIn(f, span{f.tokens.Offset(n.Lbrace), f.span(n).end}, n.Elts, edited, "_ = T{")...)
		}
		return true
	})
	slices.Reverse(windows)
	return windows
}

func blockOpener(block *ast.BlockStmt) string {
	for _, stmt := range block.List[:min(1, len(block.List))] {
		switch stmt.(type) {
		case *ast.CaseClause:
			return "switch {"
		case *ast.CommClause:
			return "select {"
		}
	}
	return "{"
}

// windowIn returns the window in a list between braces, if its lines allow one.
func windowIn[N ast.Node](f *File, braces span, list []N, edited span, opener string) []window {
	inside := span{wholeLines(f.text, span{braces.start, braces.start}).end, wholeLines(f.text, span{braces.end - 1, braces.end}).start}
	if len(list) == 0 || edited.start < inside.start || edited.end >= inside.end || f.span(list[0]).start < inside.start || f.span(list[len(list)-1]).end > inside.end {
		return nil
	}
	lines := wholeLines(f.text, edited)
	w := window{span: inside, opener: opener}
	// A neighbour serves if it shares no line with the edit, or with the next one out.
	breaksAfter := func(i int) bool {
		return bytes.Contains(f.text[f.span(list[i]).end:f.span(list[i+1]).start], []byte("\n"))
	}
	first := sort.Search(len(list), func(i int) bool { return f.span(list[i]).end >= lines.start })
	for i := first - 1; i > 0 && !w.above; i-- {
		if breaksAfter(i - 1) {
			w.start, w.above = f.span(list[i]).start, true
		}
	}
	for i := first; i+1 < len(list) && !w.below; i++ {
		if s := f.span(list[i]); s.start >= lines.end && breaksAfter(i) {
			w.end, w.below = s.end, true
		}
	}
	w.span = wholeLines(f.text, w.span)
	return []window{w}
}

// format returns what old, the text of w, becomes with edits that are relative to it.
// It reports false if that cannot be told from the window alone.
func (w window) format(old []byte, edits []edit.Edit) ([]byte, bool) {
	text, err := edit.Apply(old, edits)
	if err != nil {
		return nil, false
	}
	depth := len(old) - len(bytes.TrimLeft(old, "\t"))
	was, is := w.gofmt(old, depth), w.gofmt(text, depth)
	switch {
	case was == nil || is == nil:
		return nil, false
	case !bytes.Equal(was, old): // it is aligned with lines outside, or has a layout of its own
		return text, len(edits) == 1 && keepsColumns(old, edits[0], is)
	}
	first, last := wholeLines(old, span{0, 0}), wholeLines(old, span{len(old) - 1, len(old)})
	return is, (!w.above || bytes.HasPrefix(is, old[:first.end])) && (!w.below || bytes.HasSuffix(is, old[last.start-1:]))
}

// keepsColumns reports whether e edits only the value of one line,
//
//	key:   value,
//
// which nothing is aligned with, and leaves it as it is in the formatted text.
func keepsColumns(old []byte, e edit.Edit, formatted []byte) bool {
	line := wholeLines(old, span{e.Start, e.End})
	key, value, _ := bytes.Cut(old[line.start:e.Start], []byte(": "))
	edited := bytes.TrimLeft(slices.Concat(value, []byte(e.New), old[e.End:line.end]), " ")
	return len(key) < e.Start-line.start && bytes.Count(old[line.start:line.end], []byte("\n")) == 1 && bytes.Count(edited, []byte("\n")) == 1 &&
		!bytes.ContainsAny(edited, "/") && bytes.Contains(formatted, edited)
}

// gofmt formats text as a list of w's kind at a depth of tabs. It returns nil if that fails.
func (w window) gofmt(text []byte, depth int) []byte {
	if strings.HasPrefix(w.opener, "s") {
		depth++ // a case is level with its switch
	}
	header, footer := "package p\n\nfunc _() {\n", "}\n"
	for level := 1; level < depth; level++ {
		opener := "{"
		if level == depth-1 {
			opener = w.opener
		}
		header += strings.Repeat("\t", level) + opener + "\n"
		footer = strings.Repeat("\t", level) + "}\n" + footer
	}
	if depth == 1 && w.opener != "{" {
		header = "package p\n\nvar " + w.opener + "\n"
	}
	formatted, err := gofmt("", slices.Concat([]byte(header), text, []byte(footer)))
	formatted, starts := bytes.CutPrefix(formatted, []byte(header))
	formatted, ends := bytes.CutSuffix(formatted, []byte(footer))
	if err != nil || !starts || !ends {
		return nil
	}
	return formatted
}

// formatWindow is formatRegion for edits that are close together in a long region, and
// relative to it. It reports false if no window can settle them.
func (f *File) formatWindow(region span, edits []edit.Edit) ([]byte, bool) {
	for _, w := range f.windows(span{region.start + edits[0].Start, region.start + edits[len(edits)-1].End}) {
		if 2*(w.end-w.start) > region.end-region.start {
			break // it would spare little
		}
		local := slices.Clone(edits)
		for i := range local {
			local[i].Start -= w.start - region.start
			local[i].End -= w.start - region.start
		}
		if text, ok := w.format(f.text[w.start:w.end], local); ok {
			return slices.Concat(f.text[region.start:w.start], text, f.text[w.end:region.end]), true
		}
	}
	return nil, false
}
