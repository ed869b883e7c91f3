package edit

import (
	"bytes"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
)

// Middle returns both sides of c without the whole lines that they start and end with, and its offset.
// Most changes are small and their files are not.
func (c Change) Middle() (start int, before, after []byte) {
	start = bytes.LastIndexByte(c.Before[:commonPrefix(c.Before, c.After)], '\n') + 1
	before, after = c.Before[start:], c.After[start:]
	tail := before[len(before)-commonSuffix(before, after):]
	if _, whole, ok := bytes.Cut(tail, []byte("\n")); ok {
		before, after = before[:len(before)-len(whole)], after[:len(after)-len(whole)]
	}
	return start, before, after
}

// Lines returns edits of whole lines that turn c.Before into c.After.
func (c Change) Lines() []Edit {
	start, before, after := c.Middle()
	var edits []Edit
	for _, e := range udiff.Lines(string(before), string(after)) {
		edits = append(edits, Edit{File: c.File, Start: start + e.Start, End: start + e.End, New: e.New})
	}
	return edits
}

// Edits is like Lines, but leaves out what the ends of each edit have in common
// with the text that it replaces. It splits no character and no CRLF.
func (c Change) Edits() []Edit {
	edits := c.Lines()
	for i, e := range edits {
		old, text := c.Before[e.Start:e.End], []byte(e.New)
		head := commonPrefix(old, text)
		for head > 0 && (!boundary(old, head) || !boundary(text, head)) {
			head--
		}
		tail := commonSuffix(old[head:], text[head:])
		for tail > 0 && (!boundary(old, len(old)-tail) || !boundary(text, len(text)-tail)) {
			tail--
		}
		edits[i] = Edit{File: e.File, Start: e.Start + head, End: e.End - tail, New: string(text[head : len(text)-tail])}
	}
	return edits
}

// Split returns edits of only the characters of src that e changes.
func (e Edit) Split(src []byte) (edits []Edit) {
	for _, part := range udiff.Strings(string(src[e.Start:e.End]), e.New) {
		edits = append(edits, Edit{File: e.File, Start: e.Start + part.Start, End: e.Start + part.End, New: part.New})
	}
	return edits
}

// WholeLines widens a range of text to the start of its first line and past the
// end of its last.
func WholeLines(text []byte, start, end int) (int, int) {
	start = bytes.LastIndexByte(text[:start], '\n') + 1
	if end == start || text[end-1] != '\n' {
		rest, _, _ := bytes.Cut(text[end:], []byte("\n"))
		end = min(end+len(rest)+1, len(text))
	}
	return start, end
}

// LineStarts holds the offset of each line of a text.
type LineStarts []int

// StartsOf returns the starts of text's lines.
func StartsOf(text []byte) (starts LineStarts) {
	at := 0
	for line := range bytes.Lines(text) {
		starts, at = append(starts, at), at+len(line)
	}
	return starts
}

// Line returns the line, from 1, that holds an offset. An empty text has none, and gives 0.
func (s LineStarts) Line(offset int) int { return sort.SearchInts(s, offset+1) }

// LineAt returns the line, from 1, that an offset is on. One past the end is on the last.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

func boundary(text []byte, i int) bool {
	return i == 0 || i == len(text) || utf8.RuneStart(text[i]) && (text[i-1] != '\r' || text[i] != '\n')
}

// stride is how many bytes are compared at once.
const stride = 256

func commonPrefix(a, b []byte) (n int) {
	for n+stride <= min(len(a), len(b)) && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
	for n+stride <= min(len(a), len(b)) && bytes.Equal(a[len(a)-n-stride:len(a)-n], b[len(b)-n-stride:len(b)-n]) {
		n += stride
	}
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// Unified returns changes as a unified diff that "git apply" takes.
func Unified(changes []Change) string {
	var out strings.Builder
	for _, c := range changes {
		from, to := quote("a/"+c.File), quote("b/"+c.File)
		if c.Before == nil {
			from = "/dev/null"
		} else if c.After == nil {
			to = "/dev/null"
		}
		if bytes.IndexByte(c.Before, 0) >= 0 || bytes.IndexByte(c.After, 0) >= 0 {
			out.WriteString("Binary files " + from + " and " + to + " differ\n")
			continue
		}
		out.WriteString(c.unified(from, to))
	}
	return out.String()
}

// unified gives udiff just the lines that the diff will show, since it splits all that
// it gets, and a file may have a fix on each line.
func (c Change) unified(from, to string) string {
	lines := c.Lines()
	if len(lines) == 0 {
		return ""
	}
	start, end := lines[0].Start, lines[len(lines)-1].End
	for range udiff.DefaultContextLines {
		start, _ = WholeLines(c.Before, max(start-1, 0), start)
		_, end = WholeLines(c.Before, end, end)
	}
	var edits []udiff.Edit
	for _, e := range lines {
		edits = append(edits, udiff.Edit{Start: e.Start - start, End: e.End - start, New: e.New})
	}
	diff, _ := udiff.ToUnified(from, to, string(c.Before[start:end]), edits, udiff.DefaultContextLines) // the edits are valid
	above := bytes.Count(c.Before[:start], []byte("\n"))
	return hunkHeader.ReplaceAllStringFunc(diff, func(header string) string {
		parts := hunkHeader.FindStringSubmatch(header)
		old, _ := strconv.Atoi(parts[1])
		now, _ := strconv.Atoi(parts[3])
		return fmt.Sprintf("\n@@ -%d%s +%d", old+above, parts[2], now+above)
	})
}

// hunkHeader matches the start of "@@ -12,7 +12,8 @@".
var hunkHeader = regexp.MustCompile(`\n@@ -(\d+)(,\d+)? \+(\d+)`)

// quote returns a file's name as a diff's header has it. Like git, it puts one
// that would not stay on its line in quotes, with octal escapes.
func quote(name string) string {
	if utf8.ValidString(name) && !strings.ContainsFunc(name, display.IsControl) {
		return name
	}
	quoted := []byte{'"'}
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(quoted) + `"`
}

// OldLine returns the line of c.Before that became the given line of c.After,
// or the nearest to it. Lines start at 1.
func (c Change) OldLine(line int) int { return c.OldLines()(line) }

// OldLines returns [Change.OldLine] for many lines, with the diff made once.
func (c Change) OldLines() func(line int) int {
	type hunk struct{ old, removed, start, added int }
	var hunks []hunk
	shift, oldLine, done := 0, 1, 0
	for _, e := range c.Lines() {
		oldLine += bytes.Count(c.Before[done:e.Start], []byte("\n"))
		removed, added := bytes.Count(c.Before[e.Start:e.End], []byte("\n")), strings.Count(e.New, "\n")
		hunks = append(hunks, hunk{oldLine, removed, oldLine + shift, added})
		shift, oldLine, done = shift+added-removed, oldLine+removed, e.End
	}
	return func(line int) int {
		i := sort.Search(len(hunks), func(i int) bool { return hunks[i].start > line })
		if i == 0 {
			return line
		}
		h := hunks[i-1]
		if line < h.start+h.added {
			return h.old + max(0, min(line-h.start, h.removed-1))
		}
		return h.old + h.removed + line - h.start - h.added
	}
}
