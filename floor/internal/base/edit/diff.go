package edit

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
)

// Lines returns edits of whole lines that turn c.Before into c.After.
func (c Change) Lines() []Edit {
	// Most changes are small and their files are not, so the ends go first.
	before, after := c.Before, c.After
	start := bytes.LastIndexByte(before[:commonPrefix(before, after)], '\n') + 1
	before, after = before[start:], after[start:]
	tail := before[len(before)-commonSuffix(before, after):]
	if _, whole, ok := bytes.Cut(tail, []byte("\n")); ok {
		before, after = before[:len(before)-len(whole)], after[:len(after)-len(whole)]
	}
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

func boundary(text []byte, i int) bool {
	return i == 0 || i == len(text) || utf8.RuneStart(text[i]) && (text[i-1] != '\r' || text[i] != '\n')
}

func commonPrefix(a, b []byte) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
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
		var edits []udiff.Edit
		for _, e := range c.Lines() {
			edits = append(edits, udiff.Edit{Start: e.Start, End: e.End, New: e.New})
		}
		diff, _ := udiff.ToUnified(from, to, string(c.Before), edits, udiff.DefaultContextLines) // the edits are valid
		out.WriteString(diff)
	}
	return out.String()
}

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
func (c Change) OldLine(line int) int {
	shift, oldLine, done := 0, 1, 0
	for _, e := range c.Lines() {
		oldLine += bytes.Count(c.Before[done:e.Start], []byte("\n"))
		removed, added := bytes.Count(c.Before[e.Start:e.End], []byte("\n")), strings.Count(e.New, "\n")
		if start := oldLine + shift; line < start {
			break
		} else if line < start+added {
			return oldLine + max(0, min(line-start, removed-1))
		}
		shift, oldLine, done = shift+added-removed, oldLine+removed, e.End
	}
	return line - shift
}
