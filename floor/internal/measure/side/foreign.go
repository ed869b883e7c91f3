package side

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// Tests may be written in another language, as those of an interpreter are. Most such
// languages have enough in common to tell a new test from an edit to an old one.

var (
	// notProgram matches the files that are data, whatever their lines look like.
	notProgram = regexp.MustCompile(`\.(go|txt|md|json|ya?ml|toml|ini|env|csv|html|xml)$|(^|/)[^.]*$`)

	foreignComment  = regexp.MustCompile(`^\s*(#|//|--) `)
	foreignBlockEnd = regexp.MustCompile(`^\s*([)\]}]+;?|end)$`)
	// foreignCheck matches the start of an assertion or of a test.
	foreignCheck = regexp.MustCompile(`^\s*((self\.)?(assert|expect)[\w.]* ?\(|assert |@test |(it|test|describe) ?[('"]|def test)`)
	// foreignDefinition has the name in one of its two groups.
	foreignDefinition = regexp.MustCompile(`^(?:local |async |export )?(?:def|function|func|fn|class) +(\w+)|^(?:(?:local|var|let|const) )?(\w+) :?= `)
	// foreignHook matches the names that a framework calls around the tests, or goes by.
	foreignHook = regexp.MustCompile(`(?i)^(_|set_?up|tear_?down|before|after|load_tests|pytest|skip|init|main)`)
	foreignExit = regexp.MustCompile(`\b(exit|quit)\b`)
)

// onlyGainsTests reports whether a program keeps its lines, and gains only comments, assertions, tests, and
// definitions of names that it and its readers did not know.
func onlyGainsTests(change edit.Change, readers []*program.Decl) bool {
	was, now := codeLines(change.Before), codeLines(change.After)
	// Where there are no assertions, comments may be what the test is about.
	if notProgram.MatchString(change.File) || len(was) == 0 || len(now) <= len(was) && !slices.ContainsFunc(was, foreignCheck.MatchString) {
		return false
	}
	known := plainWord.FindAllString(string(change.Before), -1)
	definesNew := func(line string) bool {
		found := foreignDefinition.FindStringSubmatch(line)
		if found == nil {
			return false
		}
		name := found[1] + found[2]
		return !slices.Contains(known, name) && !foreignHook.MatchString(name) && !slices.ContainsFunc(readers, func(r *program.Decl) bool { return r.Says(name) })
	}
	for len(now) > 0 {
		statement := now[:statementLength(now)]
		switch {
		case len(was) > 0 && was[0] == now[0]:
			was, now = was[1:], now[1:]
		case (foreignCheck.MatchString(now[0]) || definesNew(now[0])) && !slices.ContainsFunc(statement, foreignExit.MatchString):
			now = now[len(statement):]
		default:
			return false
		}
	}
	return len(was) == 0
}

// codeLines returns the lines of a program that are neither empty nor comments for people.
func codeLines(data []byte) []string {
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || foreignComment.MatchString(line) && !endsInDirective.MatchString(line) && !toolComment.MatchString(line)
	})
}

// toolComment matches a comment that may say what is expected.
var toolComment = regexp.MustCompile(`(?i)^\W+(want|expect|error|output|check|result)`)

// statementLength returns how many lines belong to the first: those that are indented further, and one that closes them.
func statementLength(lines []string) (n int) {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	for n = 1; n < len(lines) && indent(lines[n]) > indent(lines[0]); {
		n++
	}
	if n > 1 && n < len(lines) && indent(lines[n]) == indent(lines[0]) && foreignBlockEnd.MatchString(lines[n]) {
		n++
	}
	return n
}
