package side

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/fixture"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// commandInput judges a file that the command of a check takes in, such as a list
// of packages.
func (c *classifier) commandInput(change edit.Change) {
	base := path.Base(change.File)
	if fixture.IsDocument(base) || ci.CompareLoaded(&c.List, c.before, c.after, change) {
		return
	}
	if change.Before != nil && c.isOfChecker(change.File) {
		c.input(change, path.Dir(change.File))
		return
	}
	if change.Before == nil || shell.OnlyVersionsRise(change) && !fixture.IsWaiver(change.File) {
		return
	}
	users := ci.CheckWords(c.before, base)
	for _, user := range slices.Sorted(maps.Keys(users)) {
		if takesIn(users[user], path.Dir(user), change.File) {
			c.input(change, user)
			return
		}
	}
}

// input judges a file that a check in another takes in.
func (c *classifier) input(change edit.Change, user string) {
	base, kind := path.Base(change.File), signal.CheckEdited
	was, now := ci.Entries(change.Before), ci.Entries(change.After)
	c.Touched = true
	switch {
	case ci.IsOfVariables(change.File):
		ci.CompareVariables(&c.List, c.before, c.after, change)
		return
	case floorFile.MatchString(strings.TrimSuffix(user, path.Ext(user))+"-"+base) && shell.IsAtLeast(strings.TrimSpace(string(change.After)), strings.TrimSpace(string(change.Before))),
		subjectList.MatchString(base) && !fixture.IsWaiver(change.File) && len(signal.Missing(was, now)) == 0,
		fixture.IsWaiver(change.File) && len(signal.Missing(now, was)) == 0, onlyGainsTests(change, nil):
		return
	case signal.OnlyNumbersDiffer(string(change.Before), string(change.After)):
		kind = signal.ThresholdRelaxed
	case fixture.IsWaiver(change.File):
		kind = signal.TestSkipped
	case len(change.After) < len(change.Before):
		kind = signal.ScopeNarrowed
	}
	c.AddFile(kind, "a check in "+user+" reads this file", change.File, change.Before, change.After)
}

var (
	floorFile = regexp.MustCompile(`(?i)cover\w*[-_.]?(floor|min|threshold)|min\w*[-_.]?cover`)
	// subjectList matches the name of a list of what is to be checked.
	subjectList = regexp.MustCompile(`(?i)^\.?((test|lint|go)[-_])?(modules|packages|pkgs)(\.|$)`)
	// withoutComments matches the filter through which a list is read: grep -v '^#'
	withoutComments = regexp.MustCompile(`\bgrep (-\w+ )*-\w*v\w* (-\w+ )*\S*#\S*`)
	// toolData matches a table that is kept with the scripts, and so is no part of the product.
	toolData  = regexp.MustCompile(`^(tools|hack|scripts|ci|\.ci)/.*\.(txt|tsv|csv|list)$`)
	shellWord = regexp.MustCompile("[^\\s\"'()<=;`]+|<")
	// readsWhole matches what stands before a file that a command takes in whole.
	readsWhole = regexp.MustCompile(`^(cat|<|python3?|ruby|perl|source|\.|-c|-\w+f|--?[\w-]*(config|file|baseline|exclude|ignore|list)[\w-]*)$`)
)

// takesIn reports whether the words of a check in dir read a file as their input,
// their settings or their program. One that they search or lint is their subject.
func takesIn(words []string, dir, name string) bool {
	base := path.Base(name)
	isOfCheck := goldenFile.MatchString(base) || fixture.IsWaiver(name) || shell.NamesCheck(base) || shell.NamesChecker(name) || toolData.MatchString(name)
	previous := ""
	for _, word := range shellWord.FindAllString(withoutComments.ReplaceAllString(strings.Join(words, " "), "cat"), -1) {
		if (strings.HasSuffix("/"+word, "/"+name) || path.Join(dir, word) == name) && (isOfCheck || readsWhole.MatchString(previous)) {
			return true
		}
		previous = word
	}
	return false
}
