package ci

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Scopes returns a function that names what holds a line of a file: the job and the step of a pipeline,
// as in "test/go vet", or the target of a Makefile. Anywhere else the name is "".
func Scopes(name string, data []byte) func(line int) string {
	switch formatOf(name, nil) {
	case pipeline:
		root, _ := parseYAML(file{name: name, data: data}) // what does not parse has no jobs
		return func(line int) string { return strings.Join(root.jobsAround(line), "/") }
	case makefile:
		lines := strings.Split(string(data), "\n")
		return func(line int) string { return targetOf(lines[:min(line, len(lines))]) }
	}
	return func(int) string { return "" }
}

// jobsAround returns the names of the jobs and steps below n that hold a line, outermost first.
func (n *node) jobsAround(line int) []string {
	var (
		inner *node
		name  string
	)
	consider := func(child *node, label string) {
		if child.line <= line && (inner == nil || child.line > inner.line) {
			inner, name = child, label
		}
	}
	for _, key := range keys(n) {
		consider(n.get(key), key)
	}
	if !n.isMapping() {
		for _, item := range n.list() {
			consider(item, labelOf(item))
		}
	}
	switch {
	case inner == nil || inner == n:
		return nil
	case isJob(inner):
		return append([]string{name}, inner.jobsAround(line)...)
	}
	return inner.jobsAround(line)
}

// labelOf returns the name of a step, or else what it runs. That leaves out flags and versions, which are what edits change.
func labelOf(step *node) string {
	words := strings.Fields(step.get("run").String())
	return cmp.Or(step.get("name").String(), step.get("id").String(), action(step), strings.Join(words[:min(len(words), 2)], " "))
}

var ruleHead = regexp.MustCompile(`^([^\s#:=][^:=]*?)\s*::?($|[^=])`)

// targetOf returns the target whose head or recipe the last of some lines is.
func targetOf(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if head := ruleHead.FindStringSubmatch(line); head != nil {
			return head[1]
		} else if !strings.HasPrefix(line, "\t") && !strings.HasPrefix(line, " ") && strings.Contains(line, "=") { // a variable
			break
		}
	}
	return ""
}
