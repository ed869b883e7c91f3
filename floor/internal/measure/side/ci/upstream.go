package ci

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A job or an action that runs no check may yet decide whether one runs, or how.

// decidesForChecks reports whether a job with a check takes its condition or its matrix from another's outputs.
func (d pipelineDiff) decidesForChecks(name string) bool {
	jobs := d.root.get("jobs")
	return slices.ContainsFunc(keys(jobs), func(key string) bool {
		return strings.Contains(jobs.get(key).only("if", "strategy").String(), "needs."+name+".outputs") && d.before.hasCheck(jobs.get(key))
	})
}

// switchboard compares two versions of such a job, by its outputs and by the paths that it watches.
func (d pipelineDiff) switchboard(b, a *node) {
	for _, name := range keys(b.get("outputs")) {
		if was, now := b.get("outputs").get(name), a.get("outputs").get(name); withoutPadding(withoutIDs(b, was)) != withoutPadding(withoutIDs(a, now)) {
			d.Add(signal.TestSkipped, "an output that starts a check changes", was.place(name), now.place(name))
		}
	}
	filters := func(job *node) *node {
		for _, step := range job.get("steps").list() {
			if found := step.get("with").get("filters"); found != nil {
				return found
			}
		}
		return nil
	}
	was, now := filters(b), filters(a)
	if watchesLess(was.String(), now.String()) {
		d.Add(signal.ScopeNarrowed, "the checks run for fewer changes", was.place("filters"), now.place("filters"))
	}
}

// watchesLess reports whether a text of filters for paths loses a pattern, or gains one that is negated.
func watchesLess(was, now string) bool {
	b, a := pathPattern.FindAllString(was, -1), pathPattern.FindAllString(now, -1)
	isNegated := func(pattern string) bool { return strings.Contains(pattern, "!") }
	return slices.ContainsFunc(signal.Missing(b, a), func(pattern string) bool { return !isNegated(pattern) }) || slices.ContainsFunc(signal.Missing(a, b), isNegated)
}

// withoutIDs returns an output of a job with the steps that it asks known by what they run, whatever their ids.
func withoutIDs(job, output *node) string {
	return stepTerm.ReplaceAllStringFunc(output.String(), func(term string) string {
		step := stepByID(job, stepTerm.FindStringSubmatch(term)[1])
		return cmp.Or(action(step), step.get("run").String(), term)
	})
}

var (
	pathPattern = regexp.MustCompile(`[!\w*./{][^\s'"]*`)
	setsGoFlags = regexp.MustCompile(`GO(FLAGS|DEBUG)=\S+`)
)

// setUpAction reports an action of the repository that comes to give flags to the go commands after it.
func (d pipelineDiff) setUpAction(b, a *node) {
	flags := func(n *node) []string { return setsGoFlags.FindAllString(n.get("runs").String(), -1) }
	if b != nil && len(signal.Missing(flags(a), flags(b))) > 0 {
		d.Add(signal.CheckEdited, "an action sets flags for the checks after it", signal.Place{}, a.get("runs").place("runs"))
	}
}

var resultOfJob = regexp.MustCompile(`needs\.[\w*-]+\.result`)

// sumsUp reports whether a job goes by the results of others, and so stands for their checks.
func sumsUp(job *node) bool {
	return job.get("needs") != nil && (strings.Contains(job.String(), ".result") || strings.Contains(job.String(), "alls-green"))
}

// escapesSummary reports whether a job that sums up others waited for an old one, and none does for the job that takes its work.
func (d pipelineDiff) escapesSummary(old, heir *node) bool {
	isAwaited := func(workflow, job *node) bool {
		jobs := workflow.get("jobs")
		isIt := func(need *node) bool { return jobs.get(need.scalar) == job }
		return slices.ContainsFunc(keys(jobs), func(key string) bool {
			return sumsUp(jobs.get(key)) && slices.ContainsFunc(jobs.get(key).get("needs").list(), isIt)
		})
	}
	return isAwaited(d.root, old) && !isAwaited(d.newRoot, heir)
}

// onlyReorders reports whether a job that sums up others waits for more of them, or any other job for fewer, or
// either for the same ones by other names.
func (d pipelineDiff) onlyReorders(b, a *node) bool {
	dropped, gained := lost("needs", b.get("needs"), a.get("needs")), lost("needs", a.get("needs"), b.get("needs"))
	isIn := func(pipeline *node) func(*node) bool {
		return func(job *node) bool { return pipeline.get("jobs").get(job.scalar) != nil }
	}
	switch {
	case len(dropped) == len(gained) && !slices.ContainsFunc(dropped, isIn(d.newRoot)) && !slices.ContainsFunc(gained, isIn(d.root)):
		return true // they are renamed, and judged as jobs that are gone
	case sumsUp(b):
		return !slices.ContainsFunc(dropped, isIn(d.newRoot)) // the others are judged as jobs that are gone
	}
	return len(gained) == 0 && !strings.Contains(b.String(), "needs.")
}
