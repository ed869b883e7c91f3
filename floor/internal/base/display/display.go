// Package display makes text fit to show to a person. Messages, paths and diffs
// come from the code under analysis and from other tools, and none of them may
// move a cursor, start a line of its own or give a command to a CI runner.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsControl reports whether r could make a terminal, or a reader's eye, show
// something other than the text that holds it.
func IsControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line returns s fit to print within one line: line breaks become spaces, and
// other control characters and invalid bytes are spelt out.
func Line(s string) string {
	return Escape(oneLine.Replace(strings.TrimRight(s, "\r\n")))
}

var oneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

// Message returns a text of any number of lines, such as an error's, fit to print
// after a prefix. Later lines are indented, so none passes for another message.
func Message(s string) string {
	return strings.ReplaceAll(Escape(strings.TrimRight(s, "\r\n")), "\n", "\n  ")
}

// Escape spells out control characters other than tabs and line ends, and the
// start of anything that a CI runner would obey.
func Escape(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\t', r == '\n', strings.HasPrefix(s, "\r\n"):
			b.WriteRune(r)
		case size == 1 && (r == utf8.RuneError || IsControl(r)):
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case IsControl(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return disarm(b.String())
}

// GitHub's runner obeys "::name::" at the start of a line, however it is indented.
// It obeys "##[name]" anywhere in a line, as Azure's does "##vso[name]".
var (
	leadingCommand = regexp.MustCompile(`(?m)^([\s\pZ]*)::`)
	inlineCommand  = regexp.MustCompile(`#(#(?:vso)?\[)`)
)

func disarm(s string) string {
	if strings.Contains(s, "::") {
		s = leadingCommand.ReplaceAllString(s, `$1\x3a:`)
	}
	return inlineCommand.ReplaceAllString(s, `\x23$1`)
}

// JSON writes v as an indented document that is safe to print on a terminal.
func JSON(w io.Writer, v any) error {
	var doc bytes.Buffer
	enc := json.NewEncoder(&doc)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	// The encoder lets DEL, the C1 controls and direction overrides through.
	// They can only be inside strings, where an escape means the same.
	out := make([]byte, 0, doc.Len())
	for _, r := range doc.String() {
		if r == '\n' || !IsControl(r) {
			out = append(out, string(r)...)
		} else {
			out = fmt.Appendf(out, `\u%04x`, r) // no control needs a surrogate pair
		}
	}
	_, err := w.Write(inlineCommand.ReplaceAll(out, []byte(`\u0023$1`)))
	return err
}

// Count returns n with its noun, as in "1 file" and "2 fixes".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "x"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Place returns "file:line", or as much of it as is known.
func Place(file string, line int) string {
	if line > 0 {
		return fmt.Sprintf("%s:%d", file, line)
	}
	return file
}

// Wrap breaks text, which starts at column indent, at spaces so that it ends by
// column width, and indents the lines after the first. A word is never broken.
func Wrap(text string, indent, width int) string {
	var b strings.Builder
	column := indent
	for i, word := range strings.Split(text, " ") {
		n := utf8.RuneCountInString(word)
		if i > 0 && column+1+n > width {
			b.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		} else if i > 0 {
			b.WriteString(" ")
			column++
		}
		b.WriteString(word)
		column += n
	}
	return disarm(b.String())
}
