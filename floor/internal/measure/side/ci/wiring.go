package ci

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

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
	for _, job := range keys(before.get("jobs")) {
		changes := func(variable string) bool { return envValue(before, job, variable) != envValue(after, job, variable) }
		spellSwitchesIn(before, job, changes)
		spellSwitchesIn(after, job, changes)
	}
}

func spellSwitchesIn(workflow *node, job string, changes func(variable string) bool) {
	for _, step := range workflow.get("jobs").get(job).get("steps").list() {
		for _, cond := range []*node{step.get("if"), step.get("continue-on-error")} {
			if cond == nil {
				continue
			}
			cond.scalar = envTerm.ReplaceAllStringFunc(cond.scalar, func(term string) string {
				variable := strings.TrimPrefix(term, "env.")
				if step.get("env").get(variable) != nil || !changes(variable) && !strings.Contains(cond.scalar, "matrix.") {
					return term
				}
				return "'" + envValue(workflow, job, variable) + "'"
			})
		}
	}
}

// envValue returns what a job, or else its workflow, gives to a variable.
func envValue(workflow *node, job, variable string) string {
	return cmp.Or(workflow.get("jobs").get(job).get("env").get(variable), workflow.get("env").get(variable)).String()
}

// wiring compares what the checks of a workflow depend on: the jobs that they wait for, and the steps that they ask.
func (d pipelineDiff) wiring() {
	for _, name := range keys(d.root.get("jobs")) {
		b, a := d.root.get("jobs").get(name), d.newRoot.get("jobs").get(name)
		if a == nil {
			continue
		}
		was, now := b.get("if"), a.get("if")
		if !d.before.hasCheck(b) && now != nil && !sameCondition(was.String(), now.String()) && d.holdsUpChecks(name, make(map[string]bool)) && !d.inJob(b).sparesOldRuns(was.String(), now.String()) {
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
func (d pipelineDiff) holdsUpChecks(name string, seen map[string]bool) bool {
	if seen[name] {
		return false
	}
	seen[name] = true
	jobs := d.root.get("jobs")
	waits := func(job *node) bool {
		return slices.ContainsFunc(job.get("needs").list(), func(n *node) bool { return n.scalar == name }) && !runsAnyway.MatchString(job.get("if").String())
	}
	return slices.ContainsFunc(keys(jobs), func(other string) bool {
		return waits(jobs.get(other)) && waits(d.newRoot.get("jobs").get(other)) && (d.before.hasCheck(jobs.get(other)) || d.holdsUpChecks(other, seen))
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
