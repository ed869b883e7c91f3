package side

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A script for testscript has commands, and after them the files that they work on.

var (
	skipLine   = regexp.MustCompile(`(?m)^(\[.*\] )*(skip|stop)\b`)
	assertLine = regexp.MustCompile(`(?m)^(! )?(stdout|stderr|cmp|cmpenv|grep|exists|exec)\b`)
	searchLine = regexp.MustCompile(`^(stdout|stderr|grep) ('.*'|\S+)`)
	// builtin matches the commands of testscript itself, but for exec.
	builtin = regexp.MustCompile(`^(\[|(! )?(cd|chmod|cmp|cmpenv|cp|env|exists|grep|kill|mkdir|mv|rm|skip|std(err|in|out)|stop|symlink|tty(in|out)|unix2dos|unquote|wait)\b)`)
)

// isRun reports whether a command runs a program: by exec, or by a name that the tests give it.
func isRun(line string) bool { return !builtin.MatchString(line) }

// isScript reports whether a file of testdata may be a script.
func (c *classifier) isScript(name string) bool {
	owner, _, _ := strings.Cut("./"+name, "/testdata/")
	runsScripts := func(test string) bool {
		return program.IsTestFile(test) && bool(snapshot.Derive(c.before, test, callsTestscript))
	}
	isArchive := path.Ext(name) == ".txtar"
	return isArchive && assertLine.Match(txtar.Parse(c.before.Read(name)).Comment) ||
		(isArchive || path.Ext(name) == ".txt") && (strings.Contains(name, "script") || slices.ContainsFunc(c.before.GoFiles(path.Clean(owner)), runsScripts))
}

type runsTestscript bool

func callsTestscript(test []byte) runsTestscript {
	return runsTestscript(program.ContainsAny(test, "testscript.Run"))
}

// isRenamedScript reports whether a deleted script is there again in its folder, all of which is run.
func (c *classifier) isRenamedScript(change edit.Change) bool {
	name := c.newName(change)
	return c.isScript(change.File) && name != change.File && path.Dir(name) == path.Dir(change.File) && path.Ext(name) == path.Ext(change.File) &&
		!signal.NamesWaiver(path.Base(name)) && bytes.Equal(c.after.Read(name), change.Before) && assertLine.Match(change.Before)
}

// scriptOnlyGains reports whether a script keeps its commands and files. It may gain any command at its
// end, an assertion anywhere, a checked run before another, and files that only those name. A run may take a
// new file beside old ones, and an input may gain lines along with its answer.
func scriptOnlyGains(change edit.Change) bool {
	b, a := txtar.Parse(change.Before), txtar.Parse(change.After)
	was, now := commandsOf(b), commandsOf(a)
	for i, line := range now {
		now[i] = withoutNewFiles(line, was, b, a)
	}
	if !slices.ContainsFunc(was, assertLine.MatchString) {
		return false
	}
	old := slices.Clone(was)
	var added []string
	for i, line := range now {
		if len(was) > 0 && line == was[0] {
			was = was[1:]
			continue
		}
		added = append(added, line)
		isCase := len(was) > 0 && isRun(was[0]) && !slices.Contains(old, line) && i+1 < len(now) && isAssertion(now[i+1])
		if len(was) > 0 && !isAssertion(line) && (!isRun(line) || !isCase) {
			return false
		}
	}
	grows := func(f txtar.File) bool { return onlyGainsLines(edit.Change{Before: fileOf(b, f.Name), After: f.Data}) }
	isKept := func(f txtar.File) bool {
		return slices.ContainsFunc(b.Files, func(old txtar.File) bool { return old.Name == f.Name && bytes.Equal(old.Data, f.Data) }) ||
			grows(f) && slices.ContainsFunc(a.Files, func(other txtar.File) bool { return arePair(f.Name, other.Name) && grows(other) })
	}
	others := slices.DeleteFunc(slices.Clone(a.Files), isKept)
	return len(was) == 0 && len(a.Files)-len(others) == len(b.Files) && !slices.ContainsFunc(others, func(f txtar.File) bool {
		return bytes.Contains(change.Before, []byte(f.Name)) || !strings.Contains(strings.Join(added, "\n"), f.Name)
	})
}

// withoutNewFiles returns an old command in place of one that only has new files of the archive after its last old one.
// A run that is to fail stays as it is, since it may come to fail for them.
func withoutNewFiles(line string, old []string, before, after *txtar.Archive) string {
	words := strings.Fields(line)
	for len(words) > 1 && fileOf(before, words[len(words)-1]) == nil && fileOf(after, words[len(words)-1]) != nil {
		words = words[:len(words)-1]
	}
	if short := strings.Join(words, " "); isRun(line) && words[0] != "!" && fileOf(before, words[len(words)-1]) != nil && slices.Contains(old, short) {
		return short
	}
	return line
}

// fileOf returns nil for a file that the archive lacks.
func fileOf(archive *txtar.Archive, name string) []byte {
	if i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == name }); i >= 0 {
		return archive.Files[i].Data
	}
	return nil
}

// scriptLoosens reports whether all that changes in the commands of a script is that patterns for its output match more,
// or take the place of a comparison.
func scriptLoosens(change edit.Change) bool {
	was, now := commandsOf(txtar.Parse(change.Before)), commandsOf(txtar.Parse(change.After))
	return !slices.Equal(was, now) && slices.EqualFunc(was, now, func(b, a string) bool {
		was, now := searchLine.FindStringSubmatch(b), searchLine.FindStringSubmatch(a)
		return b == a || now != nil && strings.HasPrefix(b, "cmp") || was != nil && now != nil && signal.MatchesMore(strings.Trim(was[2], "'"), strings.Trim(now[2], "'"))
	})
}

func isAssertion(line string) bool { return assertLine.MatchString(line) && !isRun(line) }

// commandsOf returns the lines of a script but for its comments.
func commandsOf(script *txtar.Archive) (lines []string) {
	for line := range strings.Lines(string(script.Comment)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}
