package report

import (
	_ "embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

//go:embed page/strength.html
var strengthHTML string

// A sourceFile is a file with what the tests miss in it.
type sourceFile struct {
	verdict.Tally
	Name  string
	Lines []sourceLine
}

type sourceLine struct {
	Number    int
	Text      string
	Status    verdict.MutantStatus // the worst among its mutants
	Survivors []survivor
}

type survivor struct {
	verdict.Mutant
	Diff []diffLine
}

func htmlStrength(w io.Writer, s *verdict.Strength, o Options) error {
	t, err := template.New("").Funcs(template.FuncMap{"line": display.Line}).Parse(strengthHTML)
	if err != nil {
		return err
	}
	byFile := make(map[string][]verdict.Mutant)
	for _, m := range s.Mutants {
		byFile[m.File] = append(byFile[m.File], m)
	}
	var files []sourceFile
	read := o.files()
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		files = append(files, sourceFile{verdict.Count(byFile[name]), name, annotate(read(name), byFile[name])})
	}
	return t.Execute(w, struct {
		verdict.Tally
		Version, Summary string
		Problems         []verdict.Problem
		Tests            []testList
		Files            []sourceFile
		Style            template.CSS
	}{verdict.Count(s.Mutants), o.Version, strengthSummary(s), s.Problems, testLists(s), files, template.CSS(pageStyle)})
}

// annotate returns the lines of src with their mutants. Those past its end, as when it
// cannot be read, get a line with no text.
func annotate(src []byte, mutants []verdict.Mutant) (lines []sourceLine) {
	for text := range strings.Lines(string(src)) {
		lines = append(lines, sourceLine{Number: len(lines) + 1, Text: display.Escape(strings.TrimRight(text, "\r\n"))})
	}
	order, whole := []verdict.MutantStatus{"", verdict.Killed, verdict.Timeout, verdict.NotCovered, verdict.Survived}, len(lines)
	for _, m := range mutants {
		i := m.Line - 1
		if i < 0 || i >= whole {
			i, lines = len(lines), append(lines, sourceLine{Number: m.Line})
		}
		if slices.Index(order, m.Status) > slices.Index(order, lines[i].Status) {
			lines[i].Status = m.Status
		}
		if m.Status == verdict.Survived {
			_, after := mutatedLines(src, m)
			lines[i].Survivors = append(lines[i].Survivors, survivor{m, marked(addedLine, "+", after)})
		}
	}
	return lines
}
