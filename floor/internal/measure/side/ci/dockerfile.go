package ci

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// dockerChecks returns the commands of each RUN that has a check, with the variables before it that Go or the check reads.
// Those of a stage that the target does not need, or else the last one, are under a condition.
func (f file) dockerChecks(target string) (shell.Script, error) {
	var all, variables shell.Script
	lines := logicalLines(f)
	needed := neededLines(lines, target)
	for i, line := range lines {
		if keyword, list, _ := strings.Cut(line.Text, " "); keyword == "ENV" || keyword == "ARG" {
			for _, text := range dockerVariable.FindAllString(list, -1) {
				s, _ := shell.Parse(signal.Place{File: line.File, Line: line.Line, Text: text}, shell.Options{}) // what is not shell is not compared
				variables = append(variables, s...)
			}
		}
		if command, ok := strings.CutPrefix(strings.TrimSpace(line.Text), "RUN "); ok {
			line.Text = withHereDocument(cacheMount.ReplaceAllString(command, ""), lines[i+1:])
			s, err := shell.Parse(line, shell.Options{OneLine: true, Lookup: f.lookup})
			if err != nil {
				return nil, err
			}
			for j := range s {
				if !needed[i] {
					s[j].Guard += notBuilt
				}
			}
			if s.HasCheck() {
				all = slices.Concat(all, slices.DeleteFunc(slices.Clone(variables), func(v shell.Statement) bool {
					name, _, _ := strings.Cut(v.Text, "=")
					return !setsGoFlags.MatchString(v.Text) && !strings.Contains(strings.ReplaceAll(line.Text, "${", "$"), "$"+name)
				}), s)
			}
		}
	}
	return all, nil
}

var (
	dockerVariable = regexp.MustCompile(`\w+=("[^"]*"|\S*)`)
	cacheMount     = regexp.MustCompile(`--mount=type=cache\S*[\s\\]*`)
	hereDocument   = regexp.MustCompile(`(^|\s)<<-?["']?(\w+)["']?`)
)

const notBuilt = " in a stage that is not built by default"

var (
	stageHead = regexp.MustCompile(`(?i)^FROM\s+(?:--\S+\s+)*(\S+)(?:\s+AS\s+(\S+))?`)
	fromStage = regexp.MustCompile(`\bfrom=([\w.-]+)`)
)

// neededLines says of each line of a Dockerfile whether a build of a stage, or else of the last one, runs it.
func neededLines(lines []signal.Place, target string) []bool {
	needed, stages, end := make([]bool, len(lines)), map[string]bool{target: target != ""}, len(lines)
	for start, line := range slices.Backward(lines) {
		head := stageHead.FindStringSubmatch(line.Text)
		if head == nil {
			continue
		}
		for i := start; i < end && (target == "" && end == len(lines) || stages[head[2]]); i++ {
			needed[i], stages[head[1]] = true, true
			for _, source := range fromStage.FindAllStringSubmatch(lines[i].Text, -1) {
				stages[source[1]] = true
			}
		}
		end = start
	}
	return needed
}

// withHereDocument returns the command of a Dockerfile's RUN with the lines that it takes in. In "RUN <<EOF", those are the command.
func withHereDocument(command string, later []signal.Place) string {
	found := hereDocument.FindStringSubmatch(command)
	if found == nil {
		return command
	}
	text, isScript := command, strings.TrimSpace(command) == found[0]
	if isScript {
		text = ""
	}
	for _, line := range later {
		if isEnd := strings.TrimSpace(line.Text) == found[2]; isEnd && isScript {
			return text
		} else if text += "\n" + line.Text; isEnd {
			break
		}
	}
	return text
}

// compareContexts reports a .dockerignore that comes to keep a test from the Dockerfile that runs it.
func compareContexts(l *signal.List, before, after file) {
	dir, owner := path.Dir(after.name), cmp.Or(strings.TrimSuffix(path.Base(after.name), ".dockerignore"), "Dockerfile")
	if checks, _ := after.first(dir, []string{owner}).dockerChecks(""); !checks.HasCheck() { // what does not parse runs nothing
		return
	}
	for _, pattern := range signal.Missing(Entries(after.data), Entries(before.data)) {
		if slices.ContainsFunc(after.tree.Files(), func(name string) bool {
			return (program.IsTestFile(name) || program.InFolder(name, "testdata")) && doublestar.MatchUnvalidated(path.Join(dir, strings.TrimSpace(pattern), "**"), name)
		}) {
			l.AddFile(signal.ScopeNarrowed, "the checks of "+owner+" no longer get all the tests", after.name, before.data, after.data)
			return
		}
	}
}
