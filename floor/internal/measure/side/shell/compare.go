package shell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A Context is what a comparison knows of the repository around a script.
type Context struct {
	Repository
	// StillRuns reports whether some old checks run somewhere else in their place.
	StillRuns func(old Script) bool
	// Before and After know the tasks on each side of the diff.
	Before, After Tasks
	// MayFollow is set for a script of tests, if the diff changes code that it could run.
	MayFollow bool
}

// Compare adds to l each edit to a script that may weaken one of its checks.
// It fails closed: once a script runs a check, only statements that are known
// to be harmless may change. Checks may be added.
func Compare(l *signal.List, before, after Script, ctx Context) {
	var written, inlined signal.List
	compare(&written, before, after, ctx)
	// Commands may have moved into a task, or out of one.
	was, fromTask := before.inlined(after, ctx.Before)
	now, intoTask := after.inlined(before, ctx.After)
	if (fromTask || intoTask) && (was.HasCheck() || was.HasInlineCheck()) {
		if compare(&inlined, was, now, ctx); len(inlined.Signals) == 0 {
			written.Signals = nil
		}
		if len(written.Signals) == 0 {
			compareSetUp(&written, was, now)
		}
	}
	l.Touched, l.Signals = l.Touched || written.Touched, append(l.Signals, written.Signals...)
}

func compare(l *signal.List, before, after Script, ctx Context) {
	if !before.HasCheck() && before.HasInlineCheck() {
		before, after = before.checksOnly(), after.checksOnly()
	}
	if !before.HasCheck() {
		l.Touched = l.Touched || after.HasCheck()
		return
	}
	variables, all := before.variables(), before
	before, after = before.relevant(variables), after.relevant(variables)
	// Of two like commands in different folders, the one that is gone must be known.
	placed := func(s Statement) string { return s.folder + " " + s.key() }
	lost, gained := signal.Subtract(before, after, placed), signal.Subtract(after, before, placed)
	removed, added := signal.Subtract(lost, gained, Statement.key), signal.Subtract(gained, lost, Statement.key)
	l.Touched = l.Touched || len(removed)+len(added) > 0
	if len(removed)+len(added) == 0 {
		compareOrder(l, before, after)
	}
	for _, b := range removed {
		i := closest(b, added)
		// A command is given twice for what happens in between, so its twin does not do its work.
		stillRuns := func() bool { return (before.count(b) < 2 || after.count(b) == 0) && ctx.StillRuns(Script{b}) }
		switch {
		case i >= 0:
			if kind, why := weakening(b, added[i], after.retries(), ctx.Repository); kind != "" && !all.raisesFloor(b, added[i]) && !stillRuns() {
				l.Add(kind, why, b.Place, added[i].Place)
				if ctx.MayFollow && onlyTextsChange(b, added[i]) {
					l.Signals[len(l.Signals)-1].Kind = string(signal.ExpectationChanged)
					l.Follows()
				}
			}
			added = slices.Delete(added, i, i+1)
		case b.sourced && b.isInUnusedFunction(after), stillRuns(), b.Guard != "" && slices.Equal(b.words, []string{"exit", "0"}):
		case b.check && (!b.inline || !b.exits):
			l.Add(signal.TestRemoved, "a check no longer runs", b.Place, signal.Place{})
		case b.exits && !b.failsScript(): // an early success is gone
		case b.installsTool(): // a check that needs it will fail
		case b.exits:
			l.Add(signal.ErrorSwallowed, "a failure no longer ends the script", b.Place, signal.Place{})
		default:
			l.Add(signal.CheckEdited, "a command that bears on a check is gone", b.Place, signal.Place{})
		}
	}
	for _, a := range added {
		kind, why := KindOfWords(nil, a.words)
		switch {
		case a.tampers() && after.runsToolAfter(a): // be it in a script that is a check by its name
			why = "a new command may bear on a check"
		case a.quits && a.function() == "" && after[after.indexOf(a)+1:].HasCheck():
			kind, why = signal.TestSkipped, endsEarly
		case a.check && kind != signal.ExpectationChanged && (!a.exits || a.failsScript()), a.onlyFails(), a.onlyAsserts(all), a.repeatsAssignment(before), a.isInUnusedFunction(all), a.onlyReports(all), a.asksForTool(after), after.endsHarmlessly(a, before):
			continue
		case a.exits:
			kind, why = signal.TestSkipped, endsEarly
		case kind == signal.CheckEdited:
			why = "a new command may bear on a check"
		}
		l.Add(kind, why, signal.Place{}, a.Place)
	}
}

const endsEarly = "the script can now end before its checks have their say"

func (s Script) runsToolAfter(stmt Statement) bool {
	return slices.ContainsFunc(s[s.indexOf(stmt)+1:], func(later Statement) bool { return later.runsTool })
}

// count returns how many statements have the words of one.
func (s Script) count(stmt Statement) int {
	return len(slices.DeleteFunc(slices.Clone(s), func(other Statement) bool { return !slices.Equal(other.words, stmt.words) }))
}

func (s Script) indexOf(stmt Statement) int {
	return slices.IndexFunc(s, func(other Statement) bool { return other.Place == stmt.Place })
}

// compareOrder reports a statement, such as an exit or a cd, that has moved
// past a check. Checks may change places among themselves, and a function may be declared anywhere.
func compareOrder(l *signal.List, before, after Script) {
	for _, s := range []Script{before, after} {
		slices.SortStableFunc(s, func(x, y Statement) int { return strings.Compare(x.function(), y.function()) })
	}
	for i, b := range before {
		if a := after[i]; b.key() != a.key() && (!b.check || !a.check) {
			l.Add(signal.CheckEdited, "the commands around a check run in another order", b.Place, a.Place)
			return
		}
	}
}

func (s Statement) key() string {
	return fmt.Sprint(s.Guard, s.words, s.Ignored && s.check, s.bailsOut)
}

// endsHarmlessly reports whether a new command comes after all the old ones, which keep their say, and
// leaves nothing for later checks to find.
func (s Script) endsHarmlessly(added Statement, old Script) bool {
	at := s.indexOf(added)
	isOld := func(other Statement) bool {
		return slices.ContainsFunc(old, func(b Statement) bool { return closest(b, Script{other}) == 0 })
	}
	return added.Guard == "" && !added.exits && !slices.Contains(added.words, "trap") && !(Script{added}).MayTamper() && !slices.ContainsFunc(s[at+1:], isOld) &&
		!slices.ContainsFunc(s[:at], func(other Statement) bool { return other.check && other.Ignored })
}

// failsScript reports whether s can end the script with a bad status.
func (s Statement) failsScript() bool { return failingExit.MatchString(strings.Join(s.words, " ")) }

// onlyFails reports whether s is an exit with a bad status, under a condition.
func (s Statement) onlyFails() bool {
	return s.Guard != "" && len(s.words) == 2 && s.words[0] == "exit" && s.failsScript() && !strings.Contains(s.words[1], "$")
}

// installsTool matches "go install example.com/tool@v1".
func (s Statement) installsTool() bool {
	return len(s.words) == 3 && s.words[0] == "go" && s.words[1] == "install"
}

// inspection matches a command that looks at something, and what the script does if that fails.
var inspection = regexp.MustCompile(`^(?:! )?(?:\[\[? (?:[^\]]|\S\])* \]\]?|(?:test|e?grep|cmp|diff) (?:[^|&;>'"]|'[^']*'|"[^"]*")*?)(?: >/dev/null)?(?: 2>&1)?(?: \|\| (.*))?$`)

// onlyAsserts reports whether s is one more way for a script of tests to fail:
//
//	grep -q done out.txt || fail "it did not finish"
func (s Statement) onlyAsserts(old Script) bool {
	found := inspection.FindStringSubmatch(strings.Join(strings.Fields(strings.ReplaceAll(s.Text, "\\\n", " ")), " "))
	if found == nil || strings.Contains(found[0], "&&") {
		return false
	}
	handler := Statement{words: strings.Fields(found[1])}
	return found[1] == "" || handler.onlyReports(old) || handler.failsScript() && handler.words[0] == "exit"
}

var reset = regexp.MustCompile(`=["']?(0|true|false)["']?$`)

// repeatsAssignment reports whether s sets a variable as an old statement does, as
// a new case of a test does in counting its failure. To reset a count is no such thing.
func (s Statement) repeatsAssignment(old Script) bool {
	return s.assigns != nil && !reset.MatchString(strings.Join(s.words, " ")) &&
		slices.ContainsFunc(old, func(b Statement) bool { return slices.Equal(b.words, s.words) })
}

var inFunction = regexp.MustCompile(`^ in \S+`)

// function returns the name of the one that s is in, or "".
func (s Statement) function() string {
	return strings.TrimPrefix(inFunction.FindString(s.Guard), " in ")
}

// isInUnusedFunction reports whether s is in a function by whose name the other version of its script runs nothing.
func (s Statement) isInUnusedFunction(other Script) bool {
	name := s.function()
	return name != "" && !slices.ContainsFunc(other, func(b Statement) bool {
		return strings.Contains(b.Guard, name) || strings.Contains(strings.Join(b.words, " "), name)
	})
}

// bodyOf returns the statements of the function that one calls.
func (s Script) bodyOf(call Statement) Script {
	return slices.DeleteFunc(slices.Clone(s), func(stmt Statement) bool { return len(call.words) == 0 || stmt.function() != call.words[0] })
}

// onlyReports reports whether s calls an old function that does no more than print and
// count, or fail, as pass and fail do in a script of tests.
func (s Statement) onlyReports(old Script) bool {
	body := old.bodyOf(s)
	return len(body) > 0 && !slices.ContainsFunc(body, func(b Statement) bool {
		command := strings.Join(b.words, " ")
		return !b.harmless && !prints(b.words) && !b.failsScript() && !counts.MatchString(command)
	})
}

var counts = regexp.MustCompile(`^\w+=\$\(\(.*\+ ?1\)\)$|^\(\(\w+\+\+\)\)|^\w+=1$|^local `)

// asksForTool reports whether s calls a function of a script that only gives up if a program is missing:
//
//	require() { command -v "$1" >/dev/null || die "$1 is not installed"; }
func (s Statement) asksForTool(script Script) bool {
	body := script.bodyOf(s)
	return len(body) == 1 && body[0].givesUp && looksForTool.MatchString(strings.Join(body[0].words, " "))
}

var looksForTool = regexp.MustCompile(`^command -v \S+( [12&]*> ?(/dev/null|&1))* \|\| \S+$`)

// retries reports whether a loop of the script ends at its first success.
func (s Script) retries() bool {
	return slices.ContainsFunc(s, func(stmt Statement) bool {
		return strings.Contains(stmt.Guard, " for ") && (slices.Contains(stmt.words, "break") || stmt.exits && !stmt.failsScript())
	})
}

// variables returns the names on which the script's checks may depend.
func (s Script) variables() map[string]bool {
	names := make(map[string]bool)
	for n := -1; n != len(names); {
		n = len(names)
		for _, stmt := range s.relevant(names) {
			for _, name := range stmt.reads {
				names[name] = true
			}
		}
	}
	return names
}

// relevant returns the statements that may bear on a check.
func (s Script) relevant(variables map[string]bool) Script {
	return slices.DeleteFunc(slices.Clone(s), func(stmt Statement) bool {
		if stmt.assigns == nil {
			return stmt.harmless
		}
		return !slices.ContainsFunc(stmt.assigns, func(name string) bool {
			return variables[name] || strings.HasPrefix(name, "GO") || name == "PATH"
		})
	})
}

// closest returns the index of the candidate that b most likely became, or -1.
func closest(b Statement, candidates Script) int {
	best, most := -1, 0
	for i, a := range candidates {
		shared := len(b.words) - len(signal.Missing(b.words, a.words))
		if b.assigns != nil && slices.Equal(b.assigns, a.assigns) || signal.OnlyNumbersDiffer(b.key(), a.key()) {
			shared++
		}
		if shared > most && a.check == b.check {
			best, most = i, shared
		}
	}
	return best
}

// weakening says how b's becoming a may weaken a check. The kind is empty if
// it cannot.
func weakening(b, a Statement, retries bool, repo Repository) (signal.Kind, string) {
	if cond, ok := strings.CutPrefix(a.Guard, b.Guard+" if "); ok && b.Ignored { // cond && check || true
		if rest, ok := strings.CutPrefix(strings.Join(b.words, " "), cond+" && "); ok {
			b.Guard, b.words = a.Guard, strings.Fields(rest)
		}
	}
	switch {
	case a.check && a.Ignored && !b.Ignored:
		return signal.ErrorSwallowed, "the check's failure no longer fails the run"
	case a.bailsOut && !b.bailsOut:
		return signal.TestSkipped, "its failure now ends the script with success"
	case b.Guard == a.Guard, a.Guard == "" && a.check && !strings.Contains(b.Guard, " for "):
	case loopsMore(b.Guard, a.Guard, repo) && retries:
		return signal.AssertionLoosened, "a failed check is tried more often"
	case loopsMore(b.Guard, a.Guard, repo):
	case strings.Contains(b.Guard, " for ") && (!signal.OnlyNumbersDiffer(b.Guard, a.Guard) || !strings.Contains(b.Guard, " if ")):
		return signal.ScopeNarrowed, "the loop around it changes to" + a.Guard
	case signal.OnlyNumbersDiffer(b.Guard, a.Guard):
		return signal.ThresholdRelaxed, "a limit changes:" + b.Guard + " becomes" + a.Guard
	default:
		return signal.TestSkipped, "it now runs under another condition:" + a.Guard
	}
	if b.failsScript() && a.exits && !a.failsScript() {
		return signal.ErrorSwallowed, "a failure now ends the script with success"
	}
	if n := len(a.words) - 3; n > 0 && a.check && a.words[n] == "||" && badExit.MatchString(strings.Join(a.words[n+1:], " ")) && !slices.Contains(b.words, "||") {
		a.words = a.words[:n] // it only fails sooner
	}
	was, now := Narrowing(b.words, a.words, repo)
	if slices.Equal(was, now) {
		return "", ""
	}
	kind, why := KindOfWords(was, now)
	switch lost := signal.Missing(was, now); {
	case kind != signal.CheckEdited && kind != signal.ThresholdRelaxed:
	case len(lost) > 0 && len(signal.Missing(lost, sought(b.words))) == 0:
		kind = signal.ExpectationChanged
	case kind == signal.CheckEdited && slices.ContainsFunc(lost, packages.MatchString):
		kind = signal.ScopeNarrowed
	}
	return kind, why
}

// sought returns the patterns that a command expects to find. A number in one is no limit.
//
//	tool --version | grep -q "0.7.0"
func sought(words []string) (patterns []string) {
	for i, word := range words {
		if word == "grep" && i+2 < len(words) && quiet.MatchString(words[i+1]) {
			patterns = append(patterns, words[i+2])
		}
	}
	return patterns
}

var quiet = regexp.MustCompile(`^-[EFiwx]*q[EFiwx]*$`)
