package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// In a workflow command, these stand for the characters that would end a part.
var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeGitHub writes workflow commands, which GitHub Actions shows as
// annotations. It shows only the first few, so what needs a person comes first.
func writeGitHub(w io.Writer, notes []note, problems []verdict.Problem, o Options) {
	for _, p := range problems {
		fmt.Fprintf(w, "::error title=fixfloor::%s\n", commandData.Replace(display.Line(p.Message)))
	}
	files := o.files()
	for _, n := range byUrgency(notes) {
		if !n.open(o) && !n.isOnlyTold() {
			continue
		}
		level := "warning"
		if n.decision.Status == verdict.Queued || n.isOnlyTold() {
			level = "notice"
		} else if judgesDiffs(o.Command) {
			level = "error"
		}
		fmt.Fprintf(w, "::%s %s::%s\n", level, strings.Join(properties(&n, files), ","), commandData.Replace(n.text))
	}
}

func properties(n *note, files func(string) []byte) []string {
	var list []string
	add := func(name string, value any) {
		list = append(list, name+"="+commandProperty.Replace(display.Escape(fmt.Sprint(value))))
	}
	if n.file != "" {
		add("file", n.file)
	}
	if n.start.Line > 0 {
		add("line", n.start.Line)
		src := files(n.file)
		if n.end.Line > n.start.Line { // columns are allowed within one line only
			add("endLine", n.end.Line)
		} else if column := utf16Column(src, n.start); column > 0 {
			add("col", column)
			add("endColumn", max(column, utf16Column(src, n.end)))
		}
	}
	add("title", "fixfloor "+n.rule)
	return list
}
