package ci

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A check that is gone from one place may have moved: into a target of make, into
// another step of its job, or with its job into another pipeline.

// flatten returns the checks of a script, with those that it runs through make, Task,
// package.json or a script of the repository in place of those commands.
func (f file) flatten(s shell.Script) shell.Script {
	budget := 100 // since targets can run each other
	var flatten func(s shell.Script) shell.Script
	flatten = func(s shell.Script) shell.Script {
		return s.Expand(func(tool, name string) shell.Script {
			if budget--; budget < 0 {
				return nil
			}
			return flatten(f.task(tool, name))
		})
	}
	return flatten(s)
}

// task returns the commands that a tool knows by a name, or nil.
func (f file) task(tool, name string) (s shell.Script) {
	switch tool {
	case "make":
		return parseMakefile(f.first(".", makefiles)).withNeeds(name, nil)
	case "docker":
		s, _ = f.first(".", []string{"Dockerfile"}).dockerChecks(name) // what does not parse covers nothing
		return slices.DeleteFunc(s, func(stmt shell.Statement) bool { return strings.HasSuffix(stmt.Guard, notBuilt) })
	case "just":
		return parseMakefile(f.first(".", justfiles)).withNeeds(name, nil)
	case "task":
		return f.taskOfTaskfile(name, nil)
	case "":
		s, _ = file{f.tree, path.Clean(name), f.tree.Read(path.Clean(name))}.script(script) // what does not parse covers nothing
		return s.Alone()
	}
	if path.Base(f.name) != "package.json" {
		f = f.mainManifest()
	}
	scripts, _ := f.packageScripts() // what does not parse covers nothing
	return scripts[name].Alone()
}

// taskOfTaskfile returns the commands of a task, after those of the tasks that it needs. It has none if it
// has settings, since it may then be skipped, or run elsewhere.
func (f file) taskOfTaskfile(name string, open []string) (all shell.Script) {
	r := runner{file: f.first(".", taskfiles)}
	root, _ := r.parse() // what does not parse covers nothing
	task := root.get("tasks").get(name)
	if slices.Contains(open, name) || len(open) > 3 || root.get("env") != nil || len(signal.Missing(keys(task), []string{"desc", "summary", "deps", "cmds"})) > 0 {
		return nil
	}
	for _, need := range task.get("deps").list() {
		all = append(all, f.taskOfTaskfile(need.scalar, append(open, name))...)
	}
	for _, step := range stepsOf(task.get("cmds")) {
		if len(keys(step)) == 1 {
			all = slices.Concat(all, r.script(step, "run").Alone(), f.taskOfTaskfile(step.get("task").String(), append(open, name)))
		}
	}
	return all
}

// withNeeds returns a target's recipe after those of its prerequisites.
func (m *makeFile) withNeeds(name string, open []string) (all shell.Script) {
	if slices.Contains(open, name) || len(open) > 3 || m.isUpToDate(name) {
		return nil
	}
	for _, need := range m.needs(name) {
		all = append(all, m.withNeeds(need, append(open, name))...)
	}
	own, _ := m.script(name) // what does not parse covers nothing
	return append(all, own...)
}

// context returns what a comparison of scripts needs to know of the repository.
// pool has the commands that run, after the edit, whenever the old ones did.
func context(before, after file, pool func() shell.Script) shell.Context {
	repo := repository{before.tree, after.tree}
	return shell.Context{Repository: repo, Before: before.task, After: after.task, StillRuns: func(old shell.Script) bool {
		return after.flatten(pool()).Covers(before.flatten(old), repo) || movesWithinJobs(before, after, old)
	}}
}

// movesWithinJobs reports whether some job for every change ran each of some checks, and every job that did still
// runs it as often, through whatever targets, scripts and actions.
func movesWithinJobs(before, after file, checks shell.Script) bool {
	if len(checks) == 0 || checks.Inspects() {
		return false
	}
	was, now := before.checksByJob(), sync.OnceValue(after.checksByJob)
	repo := repository{before.tree, after.tree}
	return !slices.ContainsFunc(checks, func(check shell.Statement) bool {
		times := func(job shell.Script) int {
			return len(slices.DeleteFunc(slices.Clone(job), func(other shell.Statement) bool { return !(shell.Script{other}).Covers(shell.Script{check}, repo) }))
		}
		jobs := slices.Collect(maps.Keys(was))
		ran := func(name string) bool {
			return slices.ContainsFunc(was[name], func(other shell.Statement) bool { return other.Place == check.Place })
		}
		return !slices.ContainsFunc(jobs, ran) || slices.ContainsFunc(jobs, func(name string) bool {
			return times(now()[name]) < times(was[name]) || ran(name) && times(now()[name]) == 0
		})
	})
}

// checksByJob returns what the jobs of the workflows that judge changes run in steps that have no settings.
func (f file) checksByJob() map[string]shell.Script {
	all := make(map[string]shell.Script)
	for _, r := range f.workflows() {
		root, _ := r.parse() // what does not parse runs nothing
		r.inlineCalls(root, nil)
		for _, key := range keys(root.get("jobs")) {
			for _, step := range root.get("jobs").get(key).get("steps").list() {
				if judgesChanges(r.name, root) && len(signal.Missing(keys(step), []string{"name", "id", "run", "shell"})) == 0 {
					all[r.name+" "+key] = append(all[r.name+" "+key], r.flatten(r.script(step, "run"))...)
				}
			}
		}
	}
	return all
}

// commandsOf returns what a step runs.
func (r *runner) commandsOf(step *node) shell.Script {
	if action(step) == "golangci/golangci-lint-action" && len(signal.Missing(keys(step.get("with")), []string{"version", "args"})) == 0 {
		step = &node{fields: map[string]*node{"run": {scalar: "golangci-lint run " + step.get("with").get("args").String()}}}
	}
	return slices.Concat(r.scripts(step)...)
}

// contextOf returns the context of an old step, among the steps of its job now.
func (d pipelineDiff) contextOf(step *node) shell.Context {
	return context(d.before.file, d.after.file, func() (pool shell.Script) {
		for _, other := range d.siblings {
			differs := func(key string) bool { return other.get(key).String() != step.get(key).String() }
			limits := func(key string) bool { return other.get(key) != nil && differs(key) }
			if !d.wereTwins(step, other) && !differs("env") && !differs("working-directory") && !limits("if") && !limits("continue-on-error") {
				pool = append(pool, d.after.commandsOf(other)...)
			}
		}
		return pool
	})
}

// wereTwins reports whether the old job ran the commands of one of its steps twice, and another step has them still.
// What happens in between is then why.
func (d pipelineDiff) wereTwins(old, other *node) bool {
	work := func(step *node) string { return step.only("run", "env", "if", "working-directory").String() }
	own := work(old)
	return old.get("run") != nil && work(other) == own &&
		slices.ContainsFunc(d.jobOf(old).get("steps").list(), func(step *node) bool { return step != old && work(step) == own })
}

// anyJob reports whether f is true of a job, in a workflow that runs for all the
// changes for which the old one did. It is given an empty comparison with that workflow.
func (d pipelineDiff) anyJob(f func(trial pipelineDiff, job *node) bool) bool {
	return slices.ContainsFunc(d.after.tree.Files(), func(name string) bool {
		if path.Dir(name) != path.Dir(d.before.name) || formatOf(name, nil) != pipeline {
			return false
		}
		if d.before.chore && !shell.NamesChore(path.Base(name)) { // what runs for commits holds up no release
			return false
		}
		after := *d.after
		after.file = file{d.after.tree, name, d.after.tree.Read(name)}
		now, _ := after.parse() // what does not parse has no jobs
		return slices.ContainsFunc(after.jobsOf(now), func(job *node) bool {
			trial := pipelineDiff{List: new(signal.List), before: d.before, after: &after, root: d.root, newRoot: now, isTrial: true}
			for _, key := range []string{"on", "env", "defaults"} {
				trial.setting(key, d.root.get(key), now.get(key))
			}
			return len(trial.Signals) == 0 && f(trial, job) && len(trial.Signals) == 0
		})
	})
}

// jobsOf returns the jobs of a workflow, with those of the repository's workflows that it
// calls with no more said.
func (r *runner) jobsOf(workflow *node) (jobs []*node) {
	for _, key := range keys(workflow.get("jobs")) {
		job := workflow.get("jobs").get(key)
		jobs = append(jobs, job)
		if name, ok := strings.CutPrefix(job.get("uses").String(), "./"); ok && len(signal.Missing(keys(job), []string{"uses", "name", "permissions", "secrets"})) == 0 {
			callee := *r
			callee.file = file{r.tree, name, r.tree.Read(name)}
			called, _ := callee.parse() // what does not parse has no jobs
			for _, key := range keys(called.get("jobs")) {
				if called.get("env") == nil && called.get("defaults") == nil {
					jobs = append(jobs, called.get("jobs").get(key))
				}
			}
		}
	}
	return jobs
}

// movedToPipeline reports whether a job of any workflow checks as much as an old one, or
// each of its checks has gone to some job.
func (d pipelineDiff) movedToPipeline(old *node) bool {
	checks := slices.DeleteFunc(stepsOf(old.get("steps")), func(step *node) bool { return !d.before.hasCheck(step) })
	return !d.isTrial && d.anyJob(func(trial pipelineDiff, job *node) bool {
		trial.mapping(old, job)
		return !trial.ranBeside(job, old) && !trial.escapesSummary(old, job)
	}) || len(checks) > 0 && !slices.ContainsFunc(checks, func(step *node) bool { return !d.movedToJob(step) })
}

// movedToJob reports whether another job does the work of an old step: it uses the same
// linter's action, or runs commands that check as much in like surroundings.
func (d pipelineDiff) movedToJob(old *node) bool {
	from := d.jobOf(old)
	isLinter := checkAction.MatchString(action(old))
	isHeir := func(trial pipelineDiff, job *node, i int) bool {
		steps := job.get("steps").list()
		if action(steps[i]) != action(old) || d.wereTwins(old, steps[i]) || !trial.after.hasCheck(steps[i]) || !isLinter && trial.ranBeside(job, from) || trial.escapesSummary(from, job) {
			return false
		}
		// A step that was there before has taken nothing over, so it must cover the old one as it is.
		isOld := bytes.Equal(trial.after.data, d.before.tree.Read(trial.after.name)) || steps[i].String() != old.String() && strings.Contains(d.root.String(), steps[i].String())
		if isOld && !isLinter && (d.before.chore || !trial.after.flatten(trial.after.commandsOf(steps[i])).Covers(d.before.flatten(d.before.commandsOf(old)), d.repository())) {
			return false
		}
		trial.List, trial.siblings = new(signal.List), steps[i:i+1]
		for _, key := range []string{"if", "continue-on-error", "needs"} {
			trial.setting(key, from.get(key), job.get(key))
		}
		if !isLinter {
			trial.surroundings(from, old, job, steps[i])
		}
		trial.mapping(old, steps[i])
		return len(trial.Signals) == 0
	}
	return !d.isTrial && from != nil && (isLinter || action(old) == "") && d.anyJob(func(trial pipelineDiff, job *node) bool {
		for i := range job.get("steps").list() {
			if isHeir(trial, job, i) {
				return true
			}
		}
		return false
	})
}

// jobOf returns the old job that has a step, or nil.
func (d pipelineDiff) jobOf(step *node) *node {
	for _, key := range keys(d.root.get("jobs")) {
		if job := d.root.get("jobs").get(key); slices.Contains(job.get("steps").list(), step) {
			return job
		}
	}
	return nil
}

// surroundings compares what a check has around it in two jobs: machines, variables, Go, and
// the earlier steps that may tamper with it.
func (d pipelineDiff) surroundings(was, oldStep, now, step *node) {
	for _, key := range []string{"runs-on", "strategy", "env", "defaults", "container", "services"} {
		d.setting(key, was.get(key), now.get(key))
	}
	upTo := func(r *runner, job, check *node) *node {
		steps := job.get("steps").list()
		earlier := slices.DeleteFunc(slices.Clone(steps[:slices.Index(steps, check)]), func(step *node) bool {
			return r.hasCheck(step) && !r.commandsOf(step).RewritesGo()
		})
		return &node{items: append(earlier, check)}
	}
	d.steps("steps", upTo(d.before, was, oldStep), upTo(d.after, now, step))
}

// ranBeside reports whether a job has another Go than an old one, and the pipeline had both.
// A later Go stands in for an earlier one only if it comes in its place.
func (d pipelineDiff) ranBeside(job, old *node) bool {
	before, _ := parseYAML(file{d.before.tree, d.after.name, d.before.tree.Read(d.after.name)}) // what does not parse had no jobs
	return len(signal.Missing(goVersionsIn(old), goVersionsIn(job))) > 0 && slices.ContainsFunc(keys(before.get("jobs")), func(key string) bool {
		was := before.get("jobs").get(key)
		return was.String() != old.String() && slices.Equal(goVersionsIn(was), goVersionsIn(job)) && d.before.hasCheck(was)
	})
}

func goVersionsIn(job *node) (all []string) {
	for _, holder := range append(slices.Clone(job.get("steps").list()), job.get("strategy")) {
		for _, settings := range []*node{holder.get("with"), holder.get("matrix")} {
			for _, key := range slices.DeleteFunc(keys(settings), func(key string) bool { return !goVersions.MatchString(key) }) {
				for _, version := range settings.get(key).list() {
					all = append(all, version.String())
				}
			}
		}
	}
	return all
}

// allJobsMoved reports whether each job of a deleted workflow that ran checks is
// now in another.
func (d pipelineDiff) allJobsMoved() bool {
	jobs := d.root.get("jobs")
	rest := d.root.only(signal.Missing(keys(d.root), []string{"jobs"})...) // Travis has a script beside its jobs
	return jobs != nil && !d.before.hasCheck(rest) && !slices.ContainsFunc(keys(jobs), func(key string) bool {
		return d.before.hasCheck(jobs.get(key)) && !d.movedToPipeline(jobs.get(key))
	})
}

// movedToOtherSystem reports whether a pipeline of another CI service runs, for every
// change, all the checks that a deleted one ran. Their matrices are not compared. An old file
// counts only if it is a workflow of the forge: that of another service often outlives the account.
func (d pipelineDiff) movedToOtherSystem() bool {
	var pool shell.Script
	for _, name := range d.after.tree.Files() {
		mayBeStale := d.before.tree.Read(name) != nil && path.Base(path.Dir(name)) != "workflows"
		if formatOf(name, nil) != pipeline || path.Dir(name) == path.Dir(d.before.name) || mayBeStale {
			continue
		}
		r := &runner{file: file{d.after.tree, name, d.after.tree.Read(name)}, pipefail: d.before.pipefail}
		root, _ := r.parse() // what does not parse runs nothing
		if judgesChanges(name, root) && !strings.Contains(root.String(), "continue-on-error") {
			pool = append(pool, slices.Concat(r.scripts(root)...)...)
		}
	}
	return !d.before.usesCheck(d.root) && context(d.before.file, d.after.file, func() shell.Script { return pool }).StillRuns(slices.Concat(d.before.scripts(d.root)...))
}
