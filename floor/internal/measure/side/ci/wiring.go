package ci

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// An edit in one place of a workflow can turn off a check whose own lines stay as they are.

var (
	envTerm  = regexp.MustCompile(`\benv\.(\w+)`)
	stepTerm = regexp.MustCompile(`\bsteps\.([\w-]+)\.`)
	// runsAnyway matches a condition that lets a job start though one that it needs was skipped.
	runsAnyway = regexp.MustCompile(`always\(\)|cancelled\(\)`)
)

// spellSwitches puts its value for a variable in the conditions of two versions of a workflow,
// if that value changes or is held against the matrix:
//
//	if: env.RUN_SMOKE == 'true'   =>   if: 'false' == 'true'
func spellSwitches(before, after *node) {
	for _, name := range keys(before.get("jobs")) {
		for _, root := range []*node{before, after} {
			job := root.get("jobs").get(name)
			for _, step := range job.get("steps").list() {
				for _, key := range []string{"if", "continue-on-error"} {
					cond := step.get(key)
					if cond == nil {
						continue
					}
					cond.scalar = envTerm.ReplaceAllStringFunc(cond.scalar, func(term string) string {
						variable := strings.TrimPrefix(term, "env.")
						valueIn := func(root *node) string {
							return cmp.Or(root.get("jobs").get(name).get("env").get(variable), root.get("env").get(variable)).String()
						}
						if step.get("env").get(variable) != nil || valueIn(before) == valueIn(after) && !strings.Contains(cond.scalar, "matrix.") {
							return term
						}
						return "'" + valueIn(root) + "'"
					})
				}
			}
		}
	}
}

// wiring compares what the checks of a workflow depend on: the jobs that they wait for, and the steps that they ask.
func (d pipelineDiff) wiring() {
	for _, name := range keys(d.root.get("jobs")) {
		b, a := d.root.get("jobs").get(name), d.newRoot.get("jobs").get(name)
		if a == nil {
			continue
		}
		was, now := b.get("if"), a.get("if")
		if !d.before.hasCheck(b) && now != nil && !sameCondition(was.String(), now.String()) && d.holdsUpChecks(name, 0) && !d.inJob(b).sparesOldRuns(was.String(), now.String()) {
			d.Add(signal.TestSkipped, "a job that a check waits for now runs under another condition", was.place("if"), now.place("if"))
		}
		var readers []*node
		if d.decidesForChecks(name) {
			readers = append(readers, a.get("outputs"))
		}
		for _, step := range a.get("steps").list() {
			if d.after.hasCheck(step) {
				readers = append(readers, step.get("if"))
			}
		}
		for _, reader := range readers {
			for _, term := range stepTerm.FindAllStringSubmatch(reader.String(), -1) {
				if old := stepByID(b, term[1]); old != nil && stepByID(a, term[1]) == nil {
					d.Add(signal.TestSkipped, "a check depends on a step whose id is gone", old.get("id").place("id"), signal.Place{})
				}
			}
		}
	}
}

func (d pipelineDiff) inJob(old *node) pipelineDiff {
	d.job, d.axes = old, old.get("strategy").get("matrix")
	return d
}

// holdsUpChecks reports whether a job with a check is skipped if the named one is, in both versions.
func (d pipelineDiff) holdsUpChecks(name string, depth int) bool {
	jobs := d.root.get("jobs")
	waits := func(job *node) bool {
		return slices.ContainsFunc(job.get("needs").list(), func(n *node) bool { return n.scalar == name }) && !runsAnyway.MatchString(job.get("if").String())
	}
	return depth < len(keys(jobs)) && slices.ContainsFunc(keys(jobs), func(other string) bool {
		return waits(jobs.get(other)) && waits(d.newRoot.get("jobs").get(other)) && (d.before.hasCheck(jobs.get(other)) || d.holdsUpChecks(other, depth+1))
	})
}

// stepByID returns nil if a job has no such step.
func stepByID(job *node, id string) *node {
	steps := job.get("steps").list()
	if i := slices.IndexFunc(steps, func(step *node) bool { return step.get("id").String() == id }); i >= 0 {
		return steps[i]
	}
	return nil
}

// decidingWorkflow returns a workflow in which a script gives the outputs by which checks start, or "".
func (f file) decidingWorkflow() string {
	for _, name := range f.tree.Files() {
		if path.Dir(name) != ".github/workflows" || !program.ContainsAny(f.tree.Read(name), f.name) {
			continue
		}
		r := &runner{file: file{f.tree, name, f.tree.Read(name)}}
		root, _ := r.parse() // what does not parse starts nothing
		d := pipelineDiff{before: r, root: root}
		for _, key := range keys(root.get("jobs")) {
			job := root.get("jobs").get(key)
			runsScript := func(term []string) bool { return strings.Contains(stepByID(job, term[1]).get("run").String(), f.name) }
			if slices.ContainsFunc(stepTerm.FindAllStringSubmatch(job.get("outputs").String(), -1), runsScript) && d.decidesForChecks(key) {
				return name
			}
		}
	}
	return ""
}
