package ci

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// The jobs of GitLab and CircleCI take keys and steps from templates, which need run no check themselves.

// mostUses bounds the uses of templates that are written out, since each may use others twice.
const mostUses = 1000

// applyTemplates gives each job of GitLab the keys of those that it extends, and its value for each !reference.
// A hidden job that is used and runs no check is dropped: it counts where it is used.
func (r *runner) applyTemplates(root *node) {
	budget, used := mostUses, make(map[string]bool)
	var job func(name string) *node
	var spelt func(n *node) *node
	job = func(name string) *node {
		if budget--; budget < 0 || !root.get(name).isMapping() {
			return root.get(name)
		}
		own := spelt(root.get(name))
		var below *node
		for _, base := range own.take("extends").list() {
			if root.get(base.scalar) == nil { // it comes from elsewhere
				own.set("extends", base.texts(base.scalar))
			}
			below, used[base.scalar] = merged(below, job(base.scalar)), true
		}
		return merged(below, own)
	}
	spelt = func(n *node) *node {
		if n.isReference && len(n.items) > 0 && budget > 0 {
			value := job(n.items[0].scalar)
			for _, key := range n.items[1:] {
				value = value.get(key.scalar)
			}
			used[n.items[0].scalar] = true
			return cmp.Or(value, n)
		}
		copied := *n
		copied.items, copied.fields = nil, maps.Clone(n.fields)
		for _, item := range n.items {
			copied.items = append(copied.items, spelt(item).list()...)
		}
		for _, key := range keys(n) {
			copied.fields[key] = spelt(n.get(key))
		}
		return &copied
	}
	jobs := make(map[string]*node)
	for _, name := range keys(root) {
		jobs[name] = job(name)
	}
	for name, whole := range jobs {
		if root.fields[name] = whole; used[name] && budget > 0 && strings.HasPrefix(name, ".") && !r.hasCheck(whole) {
			delete(root.fields, name)
		}
	}
}

// inlineCommands puts the steps of a command of CircleCI after each step that runs it.
func inlineCommands(root *node) {
	budget := mostUses
	for _, name := range keys(root.get("jobs")) {
		steps := root.get("jobs").get(name).get("steps")
		for i := 0; steps != nil && i < len(steps.items) && budget > 0; i, budget = i+1, budget-1 {
			for _, word := range append(keys(steps.items[i]), steps.items[i].scalar) {
				steps.items = slices.Insert(steps.items, i+1, root.get("commands").get(word).get("steps").list()...)
			}
		}
	}
}

// onlyAdmitsMore reports whether a list of GitLab's rules keeps each old one, be it with more paths to watch, and
// gains none that says more than when to run. The first rule that holds decides.
func onlyAdmitsMore(b, a *node) bool {
	was := b.list()
	for _, rule := range a.list() {
		isPlain := rule.isMapping() && len(signal.Missing(keys(rule), []string{"if", "changes"})) == 0
		switch {
		case len(was) > 0 && rule.String() == was[0].String():
			was = was[1:]
		case !isPlain:
			return false
		case len(was) > 0 && slices.Equal(keys(rule), keys(was[0])) && rule.get("if").String() == was[0].get("if").String() && len(lost("", was[0].get("changes"), rule.get("changes"))) == 0:
			was = was[1:]
		}
	}
	return b != nil && len(was) == 0
}

// retriesOnlyMachines reports whether GitLab tries a job again only if its runner is at fault.
func retriesOnlyMachines(retry *node) bool {
	causes := retry.get("when").list()
	return causes != nil && retry.get("exit_codes") == nil && !slices.ContainsFunc(causes, func(cause *node) bool {
		return !slices.Contains([]string{"runner_system_failure", "scheduler_failure", "api_failure", "stale_schedule"}, cause.scalar)
	})
}
