package ci

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

func (f file) script(sort format) (shell.Script, error) {
	if sort == script {
		chore := shell.NamesChore(path.Base(f.name)) && !strings.Contains(path.Base(f.name), "test")
		opts := shell.Options{Check: !chore && f.isTestScript(), Chore: chore, Inline: !chore && (f.isRunByPipeline() || f.isRunByCheckTarget())}
		opts.Lookup, opts.Library = f.lookupFor(opts.Check || opts.Inline), f.library
		return shell.Parse(signal.Place{File: f.name, Line: 1, Text: f.text()}, opts)
	}
	return f.dockerChecks("")
}

var (
	inTestFolder  = regexp.MustCompile(`(^|/)(tests?|e2e|integration)/[^/]+$`)
	inCheckFolder = regexp.MustCompile(`(^|/)(checks|verify|lint)/[^/]+$`)
	saysFailure   = regexp.MustCompile(`\bFAIL|(?i)\b(expect(ed|_\w+)|assert\w*)\b`)
)

// isTestScript reports whether a script or its folder is named as a check, or it stands among the tests and gives a verdict.
func (f file) isTestScript() bool {
	return shell.NamesCheck(path.Base(f.name)) || inCheckFolder.MatchString(f.name) || inTestFolder.MatchString(f.name) && saysFailure.Match(f.data)
}

func compareScripts(l *signal.List, before, after file, sort format, changesCode func() bool) error {
	b, errBefore := before.script(sort)
	a, errAfter := after.script(sort)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	ctx := context(before, after, func() shell.Script { return a })
	ctx.MayFollow = sort == script && before.isTestScript() && changesCode()
	shell.Compare(l, b, a, ctx)
	if before.data != nil && !slices.Equal(Entries(before.data), Entries(after.data)) {
		compareUsers(l, before, after)
		if workflow := before.decidingWorkflow(); workflow != "" {
			l.AddFile(signal.TestSkipped, "the script decides which checks of "+workflow+" run", after.name, before.data, after.data)
		}
	}
	if mark := []byte("shellcheck disable"); before.data != nil && bytes.Count(after.data, mark) > bytes.Count(before.data, mark) {
		l.AddFile(signal.SuppressionAdded, "a comment turns off shellcheck", after.name, before.data, after.data)
	}
	return nil
}
