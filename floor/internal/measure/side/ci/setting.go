package ci

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	toleratesFailure = regexp.MustCompile(`^(continue-on-error|continueOnError|allow_failures?|ignore_error|soft_fail|failure|fail[_-](ci_if|on)[_-]error)$`)
	conditions       = regexp.MustCompile(`^(if|when|condition|rules|only|status|preconditions|skip|stages)$`)
	// A filter narrows by being there, and widens as it grows.
	filters    = regexp.MustCompile(`^(branches|tags|paths|types|files)$`)
	exclusions = regexp.MustCompile(`^(.*-ignore|exclude|except)$`)
	lists      = regexp.MustCompile(`^(jobs|stages|deps|include|schedule|go|os|arch|needs|requires)$`)
	goVersions = regexp.MustCompile(`(?i)^(go|go[-_]?versions?|golang|image|container)$`)
)

// setting compares the values of a key that bears on a check.
func (d pipelineDiff) setting(key string, b, a *node) {
	was, now := b.String(), a.String()
	report := func(kind signal.Kind, why string) { d.Add(kind, why, b.place(key), a.place(key)) }
	switch {
	case was == now && (b == nil) == (a == nil), slices.Contains(cosmeticKeys, key):
	case key == "on":
		d.triggers(b, a)
	case key == "matrix":
		d.matrix(b, a)
	case key == "shell" && (now == "bash" || was == "bash" && now == ""):
		// What that does to a pipeline shows in the commands.
	case toleratesFailure.MatchString(key):
		if strict := strings.HasPrefix(key, "fail_") || strings.HasPrefix(key, "fail-"); strict && now != "true" || !strict && a != nil && now != "false" {
			report(signal.ErrorSwallowed, "a check's failure no longer fails the run")
		}
	case key == "stages" && b != nil && len(lost(key, b, a)) == 0:
	case conditions.MatchString(key):
		if a != nil || strings.Contains(was, "always()") {
			report(signal.TestSkipped, "a check now runs under another condition")
		}
	case exclusions.MatchString(key):
		if len(lost(key, a, b)) > 0 {
			report(signal.ScopeNarrowed, "more is left out of the checks")
		}
	case filters.MatchString(key):
		negated := func(n *node) bool { return strings.HasPrefix(n.scalar, "!") }
		if a != nil && (b == nil || len(lost(key, b, a)) > 0 || slices.ContainsFunc(lost(key, a, b), negated)) {
			report(signal.ScopeNarrowed, "the checks run for fewer changes")
		}
	case key == "needs" && len(lost(key, a, b)) > 0:
		report(signal.CheckEdited, "a check now waits for another job, and is skipped if that one is")
	case (b == nil || b.isMapping()) && (a == nil || a.isMapping()):
		for _, key := range keys(b, a) {
			if was, now := b.get(key), a.get(key); !isJob(was) && (was != nil || !isJob(now)) {
				d.setting(key, was, now)
			}
		}
	case lists.MatchString(key) || goVersions.MatchString(key) && b != nil:
		if gone := lost(key, b, a); len(gone) > 0 {
			report(signal.ScopeNarrowed, "the checks no longer cover "+gone[0].String())
		}
	case key == "timeout-minutes" && b == nil: // a first limit
	case key == "retry":
		report(signal.AssertionLoosened, "a failed check is tried again")
	case key == "working-directory" || key == "only-new-issues" || key == "runs-on" || key == "dir":
		report(signal.ScopeNarrowed, "the checks run somewhere else, or on less")
	default:
		kind, _ := shell.KindOfWords(strings.Fields(key+" "+was), strings.Fields(key+" "+now))
		if signal.NamesWaiver(key) {
			kind = signal.TestSkipped
		} else if key == "version" || key == "rev" {
			kind = signal.CheckEdited
		}
		report(kind, "a setting of a check changes")
	}
}

// lost returns the items of b that a lacks. A higher patch release of Go stands
// in for a lower one.
func lost(key string, b, a *node) []*node {
	return slices.DeleteFunc(signal.Subtract(b.list(), a.list(), (*node).String), func(old *node) bool {
		return slices.ContainsFunc(a.list(), func(n *node) bool { return sameButForPatch(key, old, n) })
	})
}

var goImage = regexp.MustCompile(`^(.*go(?:lang)?:)([0-9.]+)(.*)$`)

func sameButForPatch(key string, b, a *node) bool {
	if b.isMapping() {
		return !slices.ContainsFunc(keys(b, a), func(key string) bool { return !sameButForPatch(key, b.get(key), a.get(key)) })
	}
	was, now := b.String(), a.String()
	if x, y := goImage.FindStringSubmatch(was), goImage.FindStringSubmatch(now); x != nil && y != nil && x[1] == y[1] && x[3] == y[3] {
		was, now = x[2], y[2]
	}
	return was == now || goVersions.MatchString(key) && higherPatch(was, now)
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
		if exclusions.MatchString(key) || toleratesFailure.MatchString(key) {
			d.setting(key, was, now)
		} else if gone := lost(key, was, now); len(gone) > 0 {
			d.Add(signal.ScopeNarrowed, "the matrix loses "+gone[0].String(), was.place(key), now.place(key))
		} else if key == "include" && slices.ContainsFunc(lost(key, now, was), func(entry *node) bool { return amends(entry, b) }) {
			d.Add(signal.CheckEdited, "an entry sets new values for runs that were there before", was.place(key), now.place(key))
		}
	}
}

// amends reports whether an include entry adds values to existing combinations
// of a matrix, which it does unless it has a new value on some axis.
func amends(entry, matrix *node) bool {
	axes := signal.Missing(keys(matrix), []string{"include", "exclude"})
	for _, axis := range axes {
		if len(lost(axis, entry.get(axis), matrix.get(axis))) > 0 {
			return false
		}
	}
	return len(axes) > 0 && len(signal.Missing(keys(entry), axes)) > 0
}

// triggers lets a workflow gain events, and compares the filters of the rest.
func (d pipelineDiff) triggers(b, a *node) {
	events := func(n *node) []string {
		if n.isMapping() {
			return keys(n)
		}
		var names []string
		for _, item := range n.list() {
			names = append(names, item.scalar)
		}
		return names
	}
	for _, event := range events(b) {
		was, now := b.get(event), a.get(event)
		switch {
		case event == "workflow_dispatch":
		case !slices.Contains(events(a), event):
			d.Add(signal.TestSkipped, "the checks no longer run on "+event, b.place("on"), a.place("on"))
		case event == "schedule":
			d.setting(event, was, now)
		default:
			for _, key := range keys(was, now) {
				d.setting(key, was.get(key), now.get(key))
			}
		}
	}
}
