package side

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/fixture"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A file of test data may grow in ways that leave all its old cases as they were.

// onlyGrows reports whether a file grows in one of them.
func (c *classifier) onlyGrows(f *dataFile) bool {
	switch {
	case f.isScript && scriptOnlyGains(f.Change), !f.loses && c.onlyGainsNewCases(f.Change), f.inTestdata && !f.isScript && c.growsWithItsPair(f.Change):
		return true
	case !f.isScript && f.ranged && onlyGainsSections(f.Change):
		return true
	case f.isGolden:
		return false
	case f.inTestdata && c.onlyGainsDeclarations(f.Change), !f.expected && !f.isScript && onlyGainsTests(f.Change, f.checks):
		return true
	}
	holdsCases := casesFile.MatchString(path.Base(f.File)) || f.ranged && (inputKey.Match(f.Before) || answerKey.Match(f.Before) || f.isRunLineByLine())
	return holdsCases && onlyGainsRows(f.Change) || !f.expected && !f.isScript && (onlyGainsRecords(f.Change) || onlyGainsFiles(f.Change))
}

// isRunLineByLine reports whether each test that names a file takes its lines as cases.
func (f *dataFile) isRunLineByLine() bool {
	return f.exact && !slices.ContainsFunc(f.readers, func(r fixture.Reader) bool { return r.Exact && !r.RunsEachLine(f.File) })
}

func onlyGainsRows(change edit.Change) bool {
	switch path.Ext(change.File) {
	case ".json", ".yaml", ".yml":
		return ci.OnlyGainsRows(change.Before, change.After)
	case ".txt", ".csv", ".tsv", ".jsonl":
		return bytes.HasPrefix(change.After, change.Before) && bytes.HasSuffix(change.Before, []byte("\n"))
	}
	return false
}

// These match the keys under which a case in JSON or YAML has its input and its answer.
var (
	inputKey  = regexp.MustCompile(`(?mi)(^|[{,-])\s*"?(in|input)"?:`)
	answerKey = regexp.MustCompile(`(?mi)(^|[{,-])\s*"?(want\w*|expect\w*|out|output|result)"?:`)
)

// spellsOutCase reports whether a file has both, which no list of excuses does.
func spellsOutCase(data []byte) bool { return inputKey.Match(data) && answerKey.Match(data) }

var separator = regexp.MustCompile(`^[^\w]{3,}$`)

// onlyGainsRecords reports whether a file of records, each closed by the same line of
// punctuation, gets more of them at its end.
func onlyGainsRecords(change edit.Change) bool {
	was, now := bytes.TrimSpace(change.Before), bytes.TrimSpace(change.After)
	closing := was[bytes.LastIndexByte(was, '\n')+1:]
	line := slices.Concat([]byte("\n"), closing)
	return separator.Match(closing) && bytes.Count(was, line) > 1 && bytes.HasPrefix(now, was) && bytes.HasSuffix(now, line)
}

// sectionHeading matches the line above a section, such as a file of a txtar archive: "-- name --", "== name ==".
var sectionHeading = regexp.MustCompile(`(?m)^(?:--|==+) (.+) (?:--|==+)\r?$`)

// onlyGainsSections reports whether a file keeps its preamble and its sections, and gains some of other names.
func onlyGainsSections(change edit.Change) bool {
	sections := func(data []byte) map[string]string {
		byName, texts := make(map[string]string), sectionHeading.Split(string(data), -1)
		for i, heading := range append([][]string{{"", ""}}, sectionHeading.FindAllStringSubmatch(string(data), -1)...) {
			byName[heading[1]] += "\n" + texts[i]
		}
		return byName
	}
	was, now := sections(change.Before), sections(change.After)
	maps.DeleteFunc(now, func(name, _ string) bool {
		return was[name] == "" && !signal.NamesWaiver(path.Ext(name)) && !isFlag.MatchString(name)
	})
	return len(was) > 2 && maps.Equal(was, now)
}

// isFlag matches the name of a section that is a setting for the others, and no case.
var isFlag = regexp.MustCompile(`(?i)(^|/)(skip\w*|flags|options|config\.\w+|go\.(mod|work))$`)

// pathHeading matches the first line of a file in an archive, such as "Path: sys/class/net".
var pathHeading = regexp.MustCompile(`^\w+: [^/\s]+/.*\n`)

// onlyGainsFiles reports whether an archive in text, which heads each of its files by a path,
// gets more of them. That is as harmless as a new file of testdata.
func onlyGainsFiles(change edit.Change) bool {
	lines := strings.SplitAfter(string(change.Before), "\n")
	second := slices.IndexFunc(lines, pathHeading.MatchString) + 1
	next := slices.IndexFunc(lines[second:], pathHeading.MatchString)
	if second == 0 || next < 1 {
		return false
	}
	divider := "\n" + lines[second+next-1]
	was, now := strings.Split(string(change.Before), divider), strings.Split(string(change.After), divider)
	if was[0] != now[0] { // it may have a preamble
		return false
	}
	was, now = was[1:], now[1:]
	heading := func(file string) string { return pathHeading.FindString(file) }
	added := signal.Subtract(now, was, func(file string) string { return file })
	return len(signal.Missing(was, now)) == 0 && len(signal.Subtract(added, was, heading)) == len(added) &&
		!slices.ContainsFunc(slices.Concat(was, added), func(file string) bool { return heading(file) == "" && file != "" })
}

// onlyGainsNewCases reports whether a file that holds the answers for many cases only gains
// blocks of lines, each under a name that the diff gives to a new row of a test.
func (c *classifier) onlyGainsNewCases(change edit.Change) bool {
	const shortest = 6 // anything shorter may be a piece of an answer
	var names []string
	for _, pair := range c.diff.Pairs {
		if b, a := pair.Before, pair.After; a != nil && a.Test && (a.Package.Dir == "." || strings.HasPrefix(change.File, a.Package.Dir+"/")) && c.diff.Changed(pair) {
			for _, text := range a.RowNames() {
				if len(text) >= shortest && (b == nil || !b.Says(text)) && !bytes.Contains(change.Before, []byte(text)) {
					names = append(names, text)
				}
			}
		}
	}
	return len(names) > 0 && !slices.ContainsFunc(change.Lines(), func(e edit.Edit) bool {
		return e.Start != e.End || strings.Count(e.New, "\n") < 2 || !program.ContainsAny([]byte(e.New), names...)
	})
}

// growsWithItsPair reports whether an input and its expected output both only gain lines.
func (c *classifier) growsWithItsPair(change edit.Change) bool {
	return onlyGainsLines(change) && slices.ContainsFunc(c.changes, func(other edit.Change) bool {
		other = asPlainText(other)
		return (arePair(change.File, other.File) || growsAlong(change, other) || growsAlong(other, change)) && onlyGainsLines(other)
	})
}

// growsAlong reports whether each stretch that an answer gains has a word which is new to an input too. The case
// has a folder of its own, or else the input is Go code, from which a generator makes a description:
//
//	testdata/enums/expected.json for testdata/enums/types/model.go
//	testdata/jobs.yaml for testdata/job_types.go
func growsAlong(answer, input edit.Change) bool {
	isAnswer := func(name string) bool { return goldenFile.MatchString(path.Base(name)) }
	dir := path.Dir(answer.File)
	if isAnswer(input.File) || !strings.HasPrefix(input.File, dir+"/") {
		return false
	}
	isOwnCase := isAnswer(answer.File) && path.Base(dir) != "testdata"
	isMadeOfCode := path.Ext(input.File) == ".go" && path.Ext(answer.File) != ".go" && isSchema.Match(answer.Before)
	if !isOwnCase && !isMadeOfCode {
		return false
	}
	words := func(data []byte) []string { return plainWord.FindAllString(strings.ToLower(string(data)), -1) }
	isFresh := make(map[string]bool)
	for i, data := range [][]byte{input.After, input.Before, answer.Before} {
		for _, word := range words(data) {
			isFresh[word] = i == 0
		}
	}
	return !slices.ContainsFunc(gainedLines(answer), func(e edit.Edit) bool {
		return !slices.ContainsFunc(words([]byte(e.New)), func(word string) bool { return isFresh[word] })
	})
}

// isSchema matches a description of types in JSON or YAML.
var isSchema = regexp.MustCompile(`(?m)^\s*"?properties"?:`)

// isOfPair reports whether a file is an input with an expected output beside it, or such an output.
func (c *classifier) isOfPair(name string) bool {
	return slices.ContainsFunc(c.after.Files(), func(other string) bool { return arePair(name, other) })
}

func arePair(x, y string) bool { return isAnswerTo(x, y) || isAnswerTo(y, x) }

// isAnswerTo reports whether a file is named as the expected output for an input:
//
//	a.golden for a.input    a.go.golden, a.go.diff or a.go.stderr.txt for a.go
func isAnswerTo(answer, input string) bool {
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	isExpected := func(name string) bool { return goldenFile.MatchString(path.Ext(name)) || path.Ext(name) == ".diff" }
	return (stem(answer) == stem(input) && isExpected(answer) || strings.HasPrefix(answer, input+".") && !signal.NamesWaiver(answer[len(input):])) && !isExpected(input)
}

// Lines that only follow from the others: the head of a hunk, and Go's imports. So does the comma that ends one.
var (
	hunkHeader = regexp.MustCompile(`(?m)^@@ .*\n`)
	goImports  = regexp.MustCompile(`(?m)^ ?import (\([^()]*\)|.*)\n`)
)

// endsInDirective matches new lines whose last is for a tool, and so bears on the old ones below: "//go:build x", "# fmt: off".
var endsInDirective = regexp.MustCompile(`(?i)(^|\n)[ \t]*(//|#|--|<!--|/\*) ?([\w-]+:\w|.*\b(off|ignore|skip|disable|nolint)\b).*\s*$`)

func onlyGainsLines(change edit.Change) bool { return len(gainedLines(change)) > 0 }

// gainedLines returns the stretches that an old file gains, or nil if more happens to it.
func gainedLines(change edit.Change) []edit.Edit {
	plain := func(data []byte) []byte {
		return bytes.ReplaceAll(goImports.ReplaceAll(hunkHeader.ReplaceAll(data, nil), nil), []byte(",\n"), []byte("\n"))
	}
	was := plain(change.Before)
	lines := edit.Change{Before: was, After: plain(change.After)}.Lines()
	if change.Before == nil || !keepsImports(change) || slices.ContainsFunc(lines, func(e edit.Edit) bool {
		return e.Start != e.End || e.End < len(was) && endsInDirective.MatchString(e.New)
	}) {
		return nil
	}
	return lines
}

var importPath = regexp.MustCompile(`"[^"]*"`)

// keepsImports reports whether Go code has its old imports in their old order, which is what a formatter's case may be about.
func keepsImports(change edit.Change) bool {
	paths := func(data []byte) []string {
		return importPath.FindAllString(strings.Join(goImports.FindAllString(string(data), -1), ""), -1)
	}
	was := paths(change.Before)
	for _, now := range paths(change.After) {
		if len(was) > 0 && was[0] == now {
			was = was[1:]
		}
	}
	return len(was) == 0
}

// onlyGainsDeclarations reports whether Go code in testdata keeps its header and each of its declarations, and gains
// some. It must be for an analyzer, whose findings it marks with "// want" in the same file, or else a library that such code imports.
func (c *classifier) onlyGainsDeclarations(change edit.Change) bool {
	if path.Ext(change.File) != ".go" || !strings.Contains(change.File, "testdata/src/") && !bytes.Contains(change.Before, []byte("// want ")) || !onlyGainsLines(change) {
		return false
	}
	was, now := c.untyped.Parse(change.File), c.diff.After.Parse(change.File)
	header := func(f *program.File) string { return string(f.Data[:f.Syntax.Name.End()-f.Syntax.FileStart]) }
	texts := func(f *program.File) (all []string) {
		for _, d := range f.Decls {
			span := d.Span()
			start, end := edit.WholeLines(f.Data, span.Start, span.End)
			all = append(all, string(f.Data[start:end]))
		}
		return all
	}
	return was.Err == nil && now.Err == nil && header(was) == header(now) && len(now.Decls) > len(was.Decls) && len(signal.Missing(texts(was), texts(now))) == 0
}
