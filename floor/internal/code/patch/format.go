package patch

import (
	"bytes"
	"errors"
	"go/format"
	"go/scanner"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// findParagraphs splits f's text at the blank lines between its declarations and
// comments. Gofmt aligns nothing across those, so each can be formatted alone.
func (f *File) findParagraphs() (paragraphs []span) {
	spans := []span{{0, f.span(f.syntax.Name).end}}
	for _, decl := range f.syntax.Decls {
		spans = append(spans, f.span(decl))
	}
	for _, group := range f.syntax.Comments {
		spans = append(spans, f.span(group))
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	for _, s := range spans {
		s = wholeLines(f.text, s)
		if last := len(paragraphs) - 1; last >= 0 && s.start <= paragraphs[last].end {
			paragraphs[last].end = max(paragraphs[last].end, s.end)
		} else {
			paragraphs = append(paragraphs, s)
		}
	}
	return paragraphs
}

// wholeLines widens s to the start of its first line and the end of its last.
func wholeLines(text []byte, s span) span {
	start, end := edit.WholeLines(text, s.start, s.end)
	return span{start, end}
}

// format applies sorted edits to f's text, and formats the paragraphs that they
// touch.
func (f *File) format(edits []edit.Edit) ([]byte, error) {
	paragraphs := f.paragraphs()
	// around returns the paragraphs that e touches. One between two, or one
	// that may empty its own, takes in its neighbours, to settle the blank lines.
	around := func(e edit.Edit) span {
		first, last := 0, len(paragraphs)-1
		for first < last && paragraphs[first+1].start < e.Start {
			first++
		}
		for last > first && paragraphs[last-1].end-1 > e.End {
			last--
		}
		if p := paragraphs[min(first+1, last)]; e.Start == p.start && e.End < p.end-1 {
			return p
		} else if p := paragraphs[first]; e.Start > p.start && e.End < p.end {
			return p
		}
		return span{min(paragraphs[first].start, e.Start), max(paragraphs[last].end, e.End)}
	}
	var out []edit.Edit
	for len(edits) > 0 {
		region, n := around(edits[0]), 1
		for ; n < len(edits) && around(edits[n]).start < region.end; n++ {
			region = span{min(region.start, around(edits[n]).start), max(region.end, around(edits[n]).end)}
		}
		text, err := f.formatRegion(region, edits[:n])
		if err != nil {
			return nil, err
		}
		out = append(out, edit.Edit{Start: region.start, End: region.end, New: string(text)})
		edits = edits[n:]
	}
	return edit.Apply(f.text, out)
}

func (f *File) formatRegion(region span, edits []edit.Edit) ([]byte, error) {
	old := f.text[region.start:region.end]
	var (
		local   []edit.Edit
		touched []span // in the new text, by edits that need layout
		shift   int
	)
	for i, e := range edits {
		e.Start, e.End = e.Start-region.start, e.End-region.start
		// A deletion that would leave its line blank takes the line.
		if lines := wholeLines(old, span{e.Start, e.End}); e.New == "" && len(bytes.TrimSpace(old[lines.start:e.Start]))+len(bytes.TrimSpace(old[e.End:lines.end])) == 0 &&
			(i == 0 || local[i-1].End <= lines.start) && (i == len(edits)-1 || edits[i+1].Start-region.start >= lines.end) {
			e.Start, e.End = lines.start, lines.end
		}
		if e.New == "" || strings.Contains(e.New, "\n") || bytes.IndexByte(old[e.Start:e.End], '\n') >= 0 {
			touched = append(touched, span{e.Start + shift, e.Start + shift + len(e.New)})
		}
		local = append(local, e)
		shift = shift + len(e.New) - (e.End - e.Start)
	}
	text, err := edit.Apply(old, local)
	if err != nil {
		return nil, err
	}

	if len(local) == 1 && keepsLayout(old, local[0]) {
		return text, nil
	}
	if len(old) >= windowFrom {
		if text, ok := f.formatWindow(region, local); ok {
			return text, nil
		}
	}
	header := ""
	if region.start > 0 {
		header = "package p\n\n"
	}
	formatted, err := gofmt(header, text)
	if err != nil {
		return nil, err
	}
	if _, known := f.formatted[region]; !known {
		f.formatted[region] = isFormatted(header, old)
	}
	if f.formatted[region] {
		return formatted, nil
	}
	// The author has a layout of their own: take only that of the new lines.
	if len(touched) == 0 {
		return text, nil
	}
	own := wholeLines(text, span{touched[0].start, touched[len(touched)-1].end})
	return edit.Apply(text, slices.DeleteFunc(edit.Change{Before: text, After: formatted}.Lines(), func(e edit.Edit) bool {
		return e.Start < own.start || e.End > own.end || !slices.ContainsFunc(touched, func(s span) bool { return s.start <= e.End && e.Start <= s.end }) ||
			bytes.Count(text[e.Start:e.End], []byte("\n")) > countLines(text, touched)
	}))
}

var (
	word     = regexp.MustCompile(`^\w+$`)
	plainEnd = regexp.MustCompile("^[^=:` \t]*( \\{)?$")
)

// keepsLayout reports whether e only puts a word at the end of a line, with
// nothing after it or around it that gofmt aligns. Thousands of fixes are of that
// kind, and their functions can be long.
func keepsLayout(text []byte, e edit.Edit) bool {
	rest, _, _ := bytes.Cut(text[e.End:], []byte("\n"))
	line := wholeLines(text, span{e.Start, e.End})
	near := wholeLines(text, span{max(line.start-1, 0), min(line.end+1, len(text))})
	return word.MatchString(e.New) && plainEnd.Match(rest) && !bytes.ContainsAny(text[e.Start:e.End], " \n+-*/<>|&^%=!") &&
		!bytes.Contains(text[near.start:near.end], []byte("//")) && !bytes.Contains(text[near.start:near.end], []byte("/*"))
}

// countLines returns how many lines the spans touch, at most.
func countLines(text []byte, spans []span) (n int) {
	for _, s := range spans {
		n += 1 + bytes.Count(text[s.start:s.end], []byte("\n"))
	}
	return n
}

func isFormatted(header string, text []byte) bool {
	formatted, err := gofmt(header, text)
	return err == nil && bytes.Equal(formatted, text)
}

// gofmt formats text as it would be after header.
func gofmt(header string, text []byte) ([]byte, error) {
	formatted, err := format.Source(append([]byte(header), text...))
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, errors.New("syntax error: " + list[0].Msg)
	} else if err != nil {
		return nil, err
	}
	return formatted[min(len(header), len(formatted)):], nil
}
