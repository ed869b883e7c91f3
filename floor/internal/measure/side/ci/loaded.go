package ci

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A pipeline may keep the variables of its checks in another file, or what decides which of them run.

// CompareLoaded judges an edit to a file of data, and reports whether a pipeline loads it.
func CompareLoaded(l *signal.List, before, after *snapshot.Snapshot, change edit.Change) bool {
	b, a := file{before, change.File, change.Before}, file{after, change.File, change.After}
	if IsOfVariables(a.name) && a.isLoadedForChecks() {
		CompareVariables(l, before, after, change)
		return true
	}
	if b.data == nil {
		return false
	}
	workflow := b.decidingWorkflow()
	if workflow == "" {
		return false
	}
	l.Touched = true
	if was, now := Entries(b.data), Entries(a.data); watchesLess(strings.Join(was, "\n"), strings.Join(now, "\n")) && !OnlyGainsRows(b.data, a.data) && !shell.OnlyVersionsRise(change) {
		l.AddFile(signal.ScopeNarrowed, "the file decides which checks of "+workflow+" run", a.name, b.data, a.data)
	}
	return true
}

// decidingWorkflow returns a workflow in which a step that runs or reads f gives the outputs by which checks start, or "".
func (f file) decidingWorkflow() string {
	for _, r := range f.workflows() {
		if !program.ContainsAny(r.data, f.name) {
			continue
		}
		root, _ := r.parse() // what does not parse starts nothing
		d := pipelineDiff{before: r, root: root}
		for _, key := range keys(root.get("jobs")) {
			job := root.get("jobs").get(key)
			names := func(term []string) bool {
				step := stepByID(job, term[1])
				if formatOf(f.name, f.data) != script && strings.Contains(step.get("run").String(), "git diff") { // it only asks whether f has changed
					return false
				}
				return strings.Contains(step.get("run").String(), f.name) || path.Clean(step.get("with").get("filters").String()) == f.name
			}
			if slices.ContainsFunc(stepTerm.FindAllStringSubmatch(job.get("outputs").String(), -1), names) && d.decidesForChecks(key) {
				return r.name
			}
		}
	}
	return ""
}

var variablesFile = regexp.MustCompile(`\.env$|(^|/)\.env\.\w+$`)

// IsOfVariables reports whether a file is named as one whose lines are NAME=value.
func IsOfVariables(name string) bool { return variablesFile.MatchString(name) }

// isLoadedForChecks reports whether a workflow gives the variables in f to its later steps, or Task or just to commands that check.
func (f file) isLoadedForChecks() bool {
	exports := regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(f.name, "")) + `.*GITHUB_ENV`)
	tasks, recipes := f.first(".", taskfiles), f.first(".", justfiles)
	root, _ := parseYAML(tasks) // what does not parse loads nothing
	hasCheck := func(user file) bool { return slices.Concat(user.allScripts()...).HasCheck() }
	return slices.ContainsFunc(commandFiles(f.tree, f.name), func(user file) bool { return exports.Match(user.data) }) ||
		slices.Contains(root.get("dotenv").scalars(), f.name) && hasCheck(tasks) ||
		f.name == ".env" && bytes.Contains(recipes.data, []byte("set dotenv-load")) && hasCheck(recipes)
}

// CompareVariables judges an edit to a file of variables as if they stood in the pipeline.
func CompareVariables(l *signal.List, before, after *snapshot.Snapshot, change edit.Change) {
	b, a := file{before, change.File, change.Before}, file{after, change.File, change.After}
	l.Touched = true
	pipelineDiff{List: l, before: &runner{file: b}, after: &runner{file: a}}.setting("env", b.variables(), a.variables())
}

// variables returns the last value that f gives to each name.
func (f file) variables() *node {
	all := &node{file: f.name, line: 1, fields: make(map[string]*node)}
	for _, line := range logicalLines(file{name: f.name, data: disk.Decode(f.data)}) {
		if text := strings.TrimPrefix(strings.TrimSpace(line.Text), "export "); text != "" && text[0] != '#' {
			name, value, _ := strings.Cut(text, "=")
			all.fields[strings.ToValidUTF8(name, "")] = &node{file: f.name, line: line.Line, scalar: strings.Trim(value, `"'`)}
		}
	}
	return all
}
