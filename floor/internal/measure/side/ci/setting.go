package ci

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	toleratesFailure = regexp.MustCompile(`^(continue-on-error|continueOnError|allow_failures?|ignore_error|soft_fail|failure|fail[_-](ci_if|on)[_-]error|fail-build|warn-only)$`)
	conditions       = regexp.MustCompile(`^(if|when|condition|rules|only|status|preconditions|skip|stages)$`)
	// A filter narrows by being there, and widens as it grows.
	filters    = regexp.MustCompile(`^(branches|tags|paths|types|files)$`)
	exclusions = regexp.MustCompile(`^(.*-ignore|exclude|except)$`)
	lists      = regexp.MustCompile(`^(jobs|stages|deps|include|schedule|go|os|arch|needs|requires|depends|ports|volumes|for|default_stages)$`)
)

// setting compares the values of a key that bears on a check.
func (d pipelineDiff) setting(key string, b, a *node) {
	was, now := b.String(), a.String()
	report := func(kind signal.Kind, why string) { d.Add(kind, why, b.place(key), a.place(key)) }
	switch {
	case key == "if" && b != nil && d.picksLostRun(now):
		report(signal.TestSkipped, "the matrix no longer has the run that a check is for")
	case key == "if" && b != nil && was != now && d.withNewValues(was) == now:
	case withoutPadding(was) == withoutPadding(now) && (b == nil) == (a == nil), slices.Contains(cosmeticKeys, key), shell.IsIdleVariable(key):
	case b != nil && a != nil && b.items == nil && !b.isMapping() && (standsIn(key, b, a) || shell.Widens(key, was, now, d.repository())):
	case d.isAmongAxis(key, b, a):
	case d.before.chore && !toleratesFailure.MatchString(key) && key != "env" && key != "with" && !strings.HasSuffix(key, "FLAGS"):
	case key == "env" && (b == nil || b.isMapping()) && (a == nil || a.isMapping()):
		for _, name := range keys(b, a) {
			// A new variable that nothing read can bear only on commands that change too.
			isIdle := d.after.isUnread(name) || b.get(name) == nil && d.before.isUnread(name) && !d.after.isReadByCode(name)
			if b.get(name).String() != a.get(name).String() && !isIdle {
				d.setting(name, cmp.Or(b.get(name), d.after.defaultOfMake(name)), a.get(name))
			}
		}
	case key == "includes" && !slices.ContainsFunc(keys(b), func(name string) bool { return b.get(name).String() != a.get(name).String() }): // of Task, each under a name of its own
	case key == "on":
		d.triggers(b, a)
	case key == "matrix":
		d.matrix(b, a)
	case key == "shell" && (now == "bash" || was == "bash" && now == ""):
		// What that does to a pipeline shows in the commands.
	case toleratesFailure.MatchString(key):
		if strict := strings.HasPrefix(key, "fail_") || strings.HasPrefix(key, "fail-"); strict && now != "true" && (b != nil || key != "fail_ci_if_error") || !strict && a != nil && now != "false" {
			report(signal.ErrorSwallowed, "a check's failure no longer fails the run")
		}
	case key == "if" && b == nil && slices.Equal(operands(now, "&&"), []string{"success()"}): // the default
	case key == "if" && b != nil && a != nil && sameCondition(was, now):
	case key == "rules" && onlyAdmitsMore(b, a), key == "retry" && retriesOnlyMachines(a):
	case key == "stages" && b != nil && len(lost(key, b, a)) == 0:
	case conditions.MatchString(key):
		if (a != nil || strings.Contains(was, "always()")) && !d.movesWithMatrix(was, now) && !d.sparesOldRuns(was, now) {
			report(signal.TestSkipped, "a check now runs under another condition")
		}
	case exclusions.MatchString(key):
		if slices.ContainsFunc(lost(key, a, b), func(n *node) bool { return key != "paths-ignore" || !d.after.sparesOnlyProse(n.scalar) }) {
			report(signal.ScopeNarrowed, "more is left out of the checks")
		}
	case key == "types" && b == nil && len(lost(key, a.texts("opened", "synchronize"), a)) == 0: // every push to a pull request
	case filters.MatchString(key):
		negated := func(n *node) bool { return strings.HasPrefix(n.scalar, "!") }
		isMatched := func(old *node) bool {
			return !negated(old) && slices.ContainsFunc(a.list(), func(n *node) bool {
				return n.scalar == "**" || !strings.Contains(old.scalar, "*") && doublestar.MatchUnvalidated(n.scalar, old.scalar)
			})
		}
		if a != nil && ((b == nil || len(slices.DeleteFunc(lost(key, b, a), isMatched)) > 0) && (key != "branches" || !d.stillGuardsMain(b, a)) || slices.ContainsFunc(lost(key, a, b), negated)) {
			report(signal.ScopeNarrowed, "the checks run for fewer changes")
		}
	case key == "needs" && len(lost(key, a, b)) > 0:
		report(signal.CheckEdited, "a check now waits for another job, and is skipped if that one is")
	case (b == nil || b.isMapping()) && (a == nil || a.isMapping()):
		for _, key := range keys(b, a) {
			if strings.HasPrefix(key, "go-version") && d.takesGoFromFile(b, a) {
				continue
			}
			if was, now := b.get(key), a.get(key); !isJob(was) && (was != nil || !isJob(now)) {
				d.setting(key, was, now)
			}
		}
	case lists.MatchString(key) || goVersions.MatchString(key) && b != nil:
		if gone := d.uncovered(key, b, a); len(gone) > 0 {
			report(signal.ScopeNarrowed, "the checks no longer cover "+gone[0].String())
		}
	case key == "timeout-minutes" && b == nil: // a first limit
	case key == "go-version" && shell.IsLater(d.after.moduleGo(), now): // in place of whatever the machine had
	case b != nil && signal.OnlyNumbersDiffer(was, now) && toolNames.MatchString(key+" "+was) && !isLimit.MatchString(key+" "+was) && shell.IsLater(was, now):
	case key == "version" && a == nil: // an action then takes the latest
	case key == "retry":
		report(signal.AssertionLoosened, "a failed check is tried again")
	case key == "only-new-issues" && now != "true", key == "submodules" && (now == "recursive" || now == "true" && was != "recursive"):
	case signal.NamesWaiver(key) && len(signal.Missing(listWord.FindAllString(now, -1), listWord.FindAllString(was, -1))) == 0 && strings.Contains(was, ","): // it excuses fewer
	case key == "working-directory" || key == "only-new-issues" || key == "runs-on" || key == "dir":
		report(signal.ScopeNarrowed, "the checks run somewhere else, or on less")
	case key == "exit-code" && (now == "0" || a == nil):
		report(signal.ErrorSwallowed, "what a scan finds no longer fails the run")
	case key == "exit-code" && (was == "0" || b == nil):
	case signal.NamesWaiver(key):
		report(signal.TestSkipped, "a setting of a check changes")
	case toolVersions.MatchString(key):
		report(signal.CheckEdited, "a check's tool gets a version that is not known to be later")
	default:
		if kind, changes := d.kindOfArguments(key, was, now); changes {
			report(kind, "a setting of a check changes")
		}
	}
}

var (
	toolNames = regexp.MustCompile(`(?i)image|install|toolchain|\bgo-?\d`)
	isLimit   = regexp.MustCompile(`(?i)time|retr|max|min|count|threshold`)
	listWord  = regexp.MustCompile(`[^\s,]+`)
)

// withoutPadding writes ${{ x }} as ${{x}}.
var withoutPadding = strings.NewReplacer("${{ ", "${{", " }}", "}}").Replace

var conditionToken = regexp.MustCompile(`'[^']*'|"[^"]*"|[\w.-]+|\S`)

// sameCondition reports whether two conditions differ only in the spaces outside their strings.
func sameCondition(was, now string) bool {
	// GitHub takes an expression with anything after it, even a line end, for a string, which is true.
	isWrapped := strings.Contains(was+now, "${{") && (!strings.HasPrefix(now, "${{") || !strings.HasSuffix(now, "}}"))
	hasPattern := strings.Contains(now, "=~") // which needs no quotes
	return !isWrapped && !hasPattern && slices.Equal(conditionToken.FindAllString(was, -1), conditionToken.FindAllString(now, -1))
}

// isAmongAxis reports whether a setting has come to take its value from a matrix that has the old one:
//
//	go-version: 1.24   =>   go-version: ${{ matrix.go }}
func (d pipelineDiff) isAmongAxis(key string, b, a *node) bool {
	found := placeholder.FindStringSubmatch(a.String())
	if found == nil || found[0] != a.String() || d.axes.get("exclude") != nil {
		return false
	}
	axis, ok := strings.CutPrefix(found[1], "matrix.")
	if key == "working-directory" {
		return ok && slices.ContainsFunc(d.axes.get(axis).list(), func(dir *node) bool { return path.Clean(dir.scalar) == path.Clean(b.String()) })
	}
	return ok && b != nil && len(lost(key, b, d.axes.get(axis))) == 0
}

// stillGuardsMain reports whether a filter of branches that is new or loses some has the
// usual main one, in a workflow that runs for pull requests. No change then gets there unchecked.
func (d pipelineDiff) stillGuardsMain(b, a *node) bool {
	has := func(filter *node, name string) bool {
		return slices.ContainsFunc(filter.list(), func(n *node) bool { return n.scalar == name })
	}
	isOfRequests := a == d.newRoot.get("on").get("pull_request").get("branches")
	if isOfRequests && slices.ContainsFunc(lost("", b, a), func(n *node) bool { return strings.Contains(n.scalar, "*") && strings.Trim(n.scalar, "*") != "" }) {
		return false // release/* takes pull requests of its own
	}
	return slices.Contains(events(d.newRoot.get("on")), "pull_request") && (has(a, "main") || has(a, "master") && !has(b, "main"))
}

// kindOfArguments names the change to a setting that may hold a check's flags.
func (d pipelineDiff) kindOfArguments(key, was, now string) (kind signal.Kind, weakens bool) {
	words := func(value string) []string { // the || of an expression is no shell's
		return strings.Fields(key + " " + expression.ReplaceAllStringFunc(value, func(e string) string { return strings.ReplaceAll(e, " ", "") }))
	}
	b, a := words(was), words(now)
	if key == "args" || strings.HasSuffix(strings.ToLower(key), "flags") {
		b, a = shell.Narrowing(b, a, d.repository())
	}
	kind, _ = shell.KindOfWords(b, a)
	return kind, !slices.Equal(b, a) || was == now
}

// matrix lets a matrix gain entries and lose exclusions.
func (d pipelineDiff) matrix(b, a *node) {
	if b != nil && !b.isMapping() || a != nil && !a.isMapping() {
		if len(lost("", b, a)) > 0 {
			d.Add(signal.ScopeNarrowed, "the matrix changes", b.place("matrix"), a.place("matrix"))
		}
		return
	}
	for _, key := range keys(b, a) {
		was, now := b.get(key), a.get(key)
		if key == "exclude" && movesOn(was, now, a) {
			continue
		}
		if exclusions.MatchString(key) || toleratesFailure.MatchString(key) {
			d.setting(key, was, now)
		} else if gone := d.uncovered(key, was, now); len(gone) > 0 {
			d.Add(signal.ScopeNarrowed, "the matrix loses "+gone[0].String(), was.place(key), now.place(key))
		} else if key == "include" && slices.ContainsFunc(lost(key, now, was), func(entry *node) bool { return amends(entry, b) }) {
			d.Add(signal.CheckEdited, "an entry sets new values for runs that were there before", was.place(key), now.place(key))
		}
	}
}

// movesOn reports whether the exclusions of a matrix only follow its versions: each is an old one, or takes
// the place of one whose version the matrix no longer has.
func movesOn(was, now, matrix *node) bool {
	gone := signal.Subtract(was.list(), now.list(), (*node).String)
	gained := signal.Subtract(now.list(), was.list(), (*node).String)
	return len(gained) > 0 && slices.EqualFunc(gone, gained, func(b, a *node) bool {
		return b.isMapping() && standsIn("", b, a) && slices.ContainsFunc(keys(b), func(axis string) bool {
			return !slices.ContainsFunc(matrix.get(axis).list(), func(n *node) bool { return n.String() == b.get(axis).String() })
		})
	})
}

// amends reports whether an include entry adds values to existing combinations
// of a matrix, which it does unless it has a new value on some axis.
func amends(entry, matrix *node) bool {
	axes := signal.Missing(keys(matrix), []string{"include", "exclude", "allow_failures", "fast_finish"})
	for _, axis := range axes {
		if len(lost(axis, entry.get(axis), matrix.get(axis))) > 0 {
			return false
		}
	}
	return len(axes) > 0 && len(signal.Missing(keys(entry), axes)) > 0
}

// triggers lets a workflow gain events, and compares the filters of the rest.
func (d pipelineDiff) triggers(b, a *node) {
	for _, event := range events(b) {
		was, now := b.get(event), a.get(event)
		switch {
		case event == "workflow_dispatch", event == "workflow_call" && d.isTrial && slices.Contains(events(a), "pull_request"):
		case !slices.Contains(events(a), event):
			d.Add(signal.TestSkipped, "the checks no longer run on "+event, b.place("on"), a.place("on"))
		case event == "schedule":
			d.setting(event, was, now)
		default:
			for _, key := range keys(was, now) {
				// Beside a filter of branches, a first one of tags takes no change away.
				if key != "tags" || was.get(key) != nil || now.get("branches") == nil {
					d.setting(key, was.get(key), now.get(key))
				}
			}
		}
	}
}

func events(on *node) []string {
	if on.isMapping() {
		return keys(on)
	}
	return on.scalars()
}
