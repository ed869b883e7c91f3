package ci

import (
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// relevant returns the steps that run a check or come before one and may bear
// on it.
func (r *runner) relevant(steps *node) []*node {
	all := stepsOf(steps)
	last := len(all)
	for last > 0 && !r.runsChecker(all[last-1]) {
		last--
	}
	var kept []*node
	for i, step := range all {
		if r.hasCheck(step) || i < last && !r.chore && !harmlessAction.MatchString(action(step)) && !onlyReports.MatchString(action(step)) {
			kept = append(kept, step)
		}
	}
	return kept
}

// stepsOf returns the items of a list. A bare command becomes a step that runs it.
func stepsOf(list *node) (steps []*node) {
	for _, step := range list.list() {
		if !step.isMapping() {
			step = &node{file: step.file, line: step.line, fields: map[string]*node{"run": step}}
		}
		steps = append(steps, step)
	}
	return steps
}

// mayTamper reports whether to have a step, or not to, may bear on a later check.
func (r *runner) mayTamper(step *node) bool {
	if name := action(step); name != "" {
		return !setsUp.MatchString(name) && (name != "actions/checkout" || step.get("with").get("ref") != nil)
	}
	if len(signal.Missing(keys(step), cosmeticKeys)) == 0 {
		return false
	}
	return len(r.scripts(step)) == 0 || r.commandsOf(step).MayTamper()
}

func (d pipelineDiff) steps(key string, b, a *node) {
	d.siblings = stepsOf(a)
	was, now := d.before.relevant(b), d.after.relevant(a)
	pairs := d.pairSteps(was, now)
	last := -1
	for i, step := range now {
		if pairs[step] != nil {
			last = i
		}
	}
	for _, step := range was {
		switch {
		case pairs[step].get("if") != nil && d.isSplit(step):
		case pairs[step] != nil && (d.before.hasCheck(step) || d.before.mayTamper(step) || d.after.mayTamper(pairs[step]) || action(step) != ""):
			d.mapping(step, pairs[step])
		case d.before.hasCheck(step):
			d.removedStep(key, step)
		case last >= 0 && d.before.mayTamper(step):
			d.Add(signal.CheckEdited, "a step that ran before a check is gone", step.place(key), signal.Place{})
		}
	}
	for _, step := range now[:last+1] {
		commands := d.after.commandsOf(step)
		kind, _ := shell.KindOfWords(nil, commands.Words())
		if pairs[step] == nil && d.after.mayTamper(step) && (!d.after.hasCheck(step) || kind == signal.ExpectationChanged || commands.RewritesGo()) {
			d.Add(kind, "a new step runs before a check", signal.Place{}, step.place(key))
		}
	}
}

// pairSteps gives each step its counterpart, both ways. It pairs the likest first,
// so that a new step cannot take an old one's place.
func (d pipelineDiff) pairSteps(was, now []*node) map[*node]*node {
	pairs := make(map[*node]*node)
	for _, least := range []int{100, 1} {
		for _, step := range was {
			best, most := -1, least-1
			for i, candidate := range now {
				if score := likeness(step, candidate); pairs[candidate] == nil && score > most &&
					d.before.runsChecker(step) == d.after.runsChecker(candidate) {
					best, most = i, score
				}
			}
			if best >= 0 && pairs[step] == nil {
				pairs[step], pairs[now[best]] = now[best], step
			}
		}
	}
	return pairs
}

// removedStep reports a step with a check that has no counterpart, unless other
// steps do its work.
func (d pipelineDiff) removedStep(key string, step *node) {
	if d.contextOf(step).StillRuns(d.before.commandsOf(step)) || d.movedToJob(step) {
		return
	}
	// An inline check that no longer fails is still there, but as no check.
	if i := slices.IndexFunc(d.siblings, func(other *node) bool { return likeness(step, other) > 60 }); i >= 0 && !d.before.runsChecker(step) {
		d.mapping(step, d.siblings[i])
		return
	}
	d.Add(signal.TestRemoved, "a step that runs a check is gone", step.place(key), signal.Place{})
}

// likeness is 100 for equal steps, and 0 for steps with nothing in common.
func likeness(b, a *node) int {
	if b.String() == a.String() {
		return 100
	}
	if action(b) != action(a) || !isJob(b) && b.get("id").String() != a.get("id").String() {
		return 0
	}
	words := func(n *node) []string {
		return slices.DeleteFunc(notInName.Split(n.String(), -1), func(w string) bool { return w == "" || w == "run" || w == "name" })
	}
	was := words(b)
	return 99 * (len(was) - len(signal.Missing(was, words(a)))) / max(len(was), 1)
}

// releaseHooks returns GoReleaser's "before" as a job, or nil.
func (n *node) releaseHooks() *node {
	if n == nil {
		return nil
	}
	return &node{file: n.file, line: n.line, fields: map[string]*node{"hooks": {items: stepsOf(n.get("hooks"))}}}
}
