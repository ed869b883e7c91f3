package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
)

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
	for line := range diffLines(display.Escape(diff)) {
		t.printf("%s\n", t.paint(diffStyles[line.Kind], line.Text))
	}
}

var diffStyles = map[lineKind]style{headerLine: bold, hunkLine: cyan, removedLine: red, addedLine: green}

// pad returns the spaces that bring s up to width.
func pad(s string, width int) string {
	return strings.Repeat(" ", max(0, width-utf8.RuneCountInString(s)))
}
