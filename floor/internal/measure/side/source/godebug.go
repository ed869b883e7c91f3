package source

import (
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// DebugSettings adds to l each new //go:debug line by which a package's existing tests
// run under other rules. Go takes one in a test file, and in any file of a main package.
func DebugSettings(l *signal.List, diff *program.Diff) {
	setting := func(p signal.Place) string { return path.Dir(p.File) + " " + strings.TrimSpace(p.Text) }
	for _, added := range signal.Subtract(debugLines(diff.New), debugLines(diff.Old), setting) {
		if slices.ContainsFunc(diff.Before.Tree.GoFiles(path.Dir(added.File)), program.IsTestFile) {
			l.Add(signal.CheckEdited, "a go:debug line changes how Go behaves in the tests", signal.Place{}, added)
		}
	}
}

func debugLines(files []*program.File) (places []signal.Place) {
	for _, f := range files {
		for _, line := range astpart.Header(f.Syntax, func(text string) bool { return strings.HasPrefix(text, "//go:debug ") }) {
			places = append(places, f.Place(line))
		}
	}
	return places
}
