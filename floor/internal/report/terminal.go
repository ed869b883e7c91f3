package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isControl reports whether r could make a terminal, or a reader's eye, show
// something other than the text that holds it.
func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line returns s fit to print within one line: line breaks become spaces, and
// other control characters and invalid bytes are spelt out.
func Line(s string) string {
	return escapeControls(oneLine.Replace(strings.TrimRight(s, "\r\n")))
}

var oneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

// escapeControls spells out control characters other than tabs and line ends.
func escapeControls(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\t', r == '\n', strings.HasPrefix(s, "\r\n"):
			b.WriteRune(r)
		case size == 1 && (r == utf8.RuneError || isControl(r)):
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case isControl(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

// A style is the parameter of an SGR escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A terminal prints text that may be coloured.
type terminal struct {
	w     io.Writer
	color bool
}

func (t terminal) printf(format string, args ...any) { fmt.Fprintf(t.w, format, args...) }

func (t terminal) paint(s style, text string) string {
	if !t.color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// diff prints a unified diff, unindented so that it can be fed to git apply.
func (t terminal) diff(diff string) {
	for line := range diffLines(escapeControls(diff)) {
		t.printf("%s\n", t.paint(diffStyles[line.Kind], line.Text))
	}
}

var diffStyles = map[lineKind]style{headerLine: bold, hunkLine: cyan, removedLine: red, addedLine: green}

// pad returns the spaces that bring s up to width.
func pad(s string, width int) string {
	return strings.Repeat(" ", max(0, width-utf8.RuneCountInString(s)))
}
