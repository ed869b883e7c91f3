package side

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A case in JSON or YAML may carry a mark by which its test skips it.

var (
	skipMark  = regexp.MustCompile(`(?i)\b(skip|todo|pending|xfail)"?: *true\b`)
	skipEntry = regexp.MustCompile(`(?i)"?\b(skip|todo|pending|xfail)"?: *(true|false)\b`)
	// skipField matches the field of a struct into which a test decodes the mark.
	skipField = regexp.MustCompile(`(?m)^\s*(Skip|T[oO][dD][oO]|Pending|X[fF]ail)\s+bool\b`)
)

// heedsSkipMarks reports whether a test that reads a file, or one beside its testdata, has such a field and can skip.
// Otherwise the entry may be a setting for the code under test.
func (c *classifier) heedsSkipMarks(f *dataFile) bool {
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(f.File)) {
		return false
	}
	var files []string
	if owner, _, ok := strings.Cut("./"+f.File, "/testdata/"); ok {
		files = c.before.GoFiles(path.Clean(owner))
	}
	for _, r := range f.readers {
		files = slices.Concat(files, []string{r.File.Name})
	}
	return slices.ContainsFunc(files, func(name string) bool {
		return program.IsTestFile(name) && skipField.Match(c.before.Read(name)) && program.ContainsAny(c.before.Read(name), ".Skip(", ".Skipf(", ".SkipNow(")
	})
}

// onlyLosesSkipMarks reports whether a file says what it did, but for marks that go or turn false.
func onlyLosesSkipMarks(change edit.Change) bool {
	words := func(data []byte) []string {
		return dataWord.FindAllString(string(skipEntry.ReplaceAll(data, nil)), -1)
	}
	return slices.Equal(words(change.Before), words(change.After)) &&
		!slices.ContainsFunc(change.Lines(), func(e edit.Edit) bool { return skipMark.MatchString(e.New) })
}
