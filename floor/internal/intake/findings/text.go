package findings

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

const bom = "\xef\xbb\xbf"

// A unit is what a format counts along a line.
type unit int

const (
	inBytes unit = iota
	inUTF16
	inCodePoints
)

// A text is a file of the repository, with its lines. Its methods fail for a
// place that the file does not have.
type text struct {
	name    string
	content []byte
	starts  []int // the offset of each line, and of the end if a newline precedes it
}

func newText(name string, content []byte) *text {
	t := &text{name, content, []int{0}}
	for i, b := range content {
		if b == '\n' {
			t.starts = append(t.starts, i+1)
		}
	}
	return t
}

// line returns the offsets of a line's start, of its end, and of the next line.
func (t *text) line(n int) (start, end, next int, err error) {
	if n < 1 || n > len(t.starts) {
		return 0, 0, 0, fmt.Errorf("%s has no line %d", t.name, n)
	}
	start, next = t.starts[n-1], len(t.content)
	if n < len(t.starts) {
		next = t.starts[n]
	}
	return start, start + len(bytes.TrimRight(t.content[start:next], "\r\n")), next, nil
}

// offset returns the offset of a position. The column may reach just past the
// line's newline.
func (t *text) offset(line, column int, u unit) (int, error) {
	start, _, next, err := t.line(line)
	if err != nil {
		return 0, err
	}
	if at, ok := t.advance(start, column-1, u); ok && at <= next {
		return at, nil
	}
	return 0, fmt.Errorf("%s:%d has no column %d", t.name, line, column)
}

type span struct{ start, end int }

// region returns the bytes between two positions. Without its column, the first
// is the start of its line and the second the end of its own.
func (t *text) region(line, column, endLine, endColumn int, u unit) (span, error) {
	start, startErr := t.offset(line, max(column, 1), u)
	_, end, _, endErr := t.line(endLine)
	if endColumn > 0 {
		end, endErr = t.offset(endLine, endColumn, u)
	}
	return span{start, end}, cmp.Or(startErr, endErr)
}

// advance returns the offset n units after at, if a character starts there. A
// byte order mark counts only in bytes.
func (t *text) advance(at, n int, u unit) (int, bool) {
	if u != inBytes && at == 0 && bytes.HasPrefix(t.content, []byte(bom)) {
		at = len(bom)
	}
	for n > 0 && at < len(t.content) {
		r, size := utf8.DecodeRune(t.content[at:])
		at += size
		switch u {
		case inBytes:
			n -= size
		case inUTF16:
			n -= utf16.RuneLen(r)
		case inCodePoints:
			n--
		}
	}
	return at, n == 0
}

// replace returns the edit that puts with in place of the bytes [start, end),
// with the line ends that the file uses.
func (t *text) replace(start, end int, with string) (edit.Edit, error) {
	if t.content == nil {
		return edit.Edit{}, fmt.Errorf("there is no file %s", t.name)
	}
	between := func(at int) bool { return at == len(t.content) || utf8.RuneStart(t.content[at]) }
	if start < 0 || start > end || end > len(t.content) || !between(start) || !between(end) {
		return edit.Edit{}, fmt.Errorf("%s has no text at bytes %d to %d", t.name, start, end)
	}
	if len(t.starts) > 1 && bytes.HasSuffix(t.content[:t.starts[1]], []byte("\r\n")) {
		with = strings.ReplaceAll(strings.ReplaceAll(with, "\r\n", "\n"), "\n", "\r\n")
		if start > 0 && t.content[start-1] == '\r' && strings.HasPrefix(with, "\r\n") {
			with = with[1:]
		}
	}
	return edit.Edit{File: t.name, Start: start, End: end, New: with}, nil
}

// replaceLines returns the edit that puts the given lines, which may be none,
// in place of the lines from first to last.
func (t *text) replaceLines(first, last int, with []string) (edit.Edit, error) {
	start, _, _, startErr := t.line(first)
	_, end, next, endErr := t.line(last)
	if err := cmp.Or(startErr, endErr); err != nil {
		return edit.Edit{}, err
	}
	if len(with) == 0 {
		end = next
	}
	return t.replace(start, end, strings.Join(with, "\n"))
}

// reads reports whether the lines from first on are want, but for line ends.
func (t *text) reads(first int, want []string) bool {
	for i, line := range want {
		start, end, _, err := t.line(first + i)
		if err != nil || strings.TrimPrefix(string(t.content[start:end]), bom) != strings.TrimPrefix(strings.TrimRight(line, "\r\n"), bom) {
			return false
		}
	}
	return true
}

func (t *text) differs(line int) error {
	return fmt.Errorf("%s:%d is not the code that the finding quotes", t.name, line)
}
