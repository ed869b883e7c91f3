package ci

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	goVersions   = regexp.MustCompile(`(?i)^(go|go[-_]?versions?|golang)$`)
	toolVersions = regexp.MustCompile(`(?i)versions?([-_]input)?$|^(go|golang|node|python|rev|uses|image|container)$`)
	machines     = regexp.MustCompile(`^(runs-on|os|platform|runner)$`)
	commitID     = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// head matches the names for the latest commit of Go or of an action.
	head = regexp.MustCompile(`(^|@)(tip|gotip|master|main)$`)
	// release matches what can only be a version, whatever its key. A later one to compare with leaves less to check.
	release      = regexp.MustCompile(`^v?\d+\.\d+\.\d+$`)
	minorRelease = regexp.MustCompile(`^v?[1-9]\d*\.\d+(\.\d+|\.x)?$`)
	isBaseline   = regexp.MustCompile(`(?i)base|from|since|against|^ref$`)
	number       = regexp.MustCompile(`^\d+$`)
	versionNote  = regexp.MustCompile(`v?\d+(\.\d+)*`)
)

// lost returns the items of b that a lacks. A later version stands in for one
// earlier one.
func lost(key string, b, a *node) []*node {
	gained := signal.Subtract(a.list(), b.list(), (*node).String)
	gone := signal.Subtract(b.list(), a.list(), (*node).String)
	for _, onlySame := range []bool{true, false} { // 1.14.x is first of all for 1.14
		gone = slices.DeleteFunc(gone, func(old *node) bool {
			i := slices.IndexFunc(gained, func(n *node) bool { return standsIn(key, old, n) && (!onlySame || standsIn(key, n, old)) })
			if i >= 0 {
				gained = slices.Delete(gained, i, i+1)
			}
			return i >= 0
		})
	}
	return gone
}

// standsIn reports whether a is b, at most in a later version.
func standsIn(key string, b, a *node) bool {
	switch {
	case b.String() == a.String():
		return true
	case b == nil || a == nil:
		return false
	case toolVersions.MatchString(key) && b.scalar != "" && head.ReplaceAllString(b.scalar, "${1}tip") == head.ReplaceAllString(a.scalar, "${1}tip"):
		return true
	case b.items != nil && a.items != nil:
		return len(lost(key, b, a)) == 0
	case b.isMapping():
		return !slices.ContainsFunc(keys(b, a), func(key string) bool { return !standsIn(key, b.get(key), a.get(key)) })
	case key == "cron":
		return runsAsOften(strings.Fields(b.scalar), strings.Fields(a.scalar))
	case machines.MatchString(key):
		return platform(b.String()) != "" && platform(b.String()) == platform(a.String())
	}
	// A pin that did not say which release it was cannot be ordered, and is moved by bots.
	isBarePin := key == "uses" && b.version() == "" && strings.Split(b.scalar, "@")[0] == strings.Split(a.scalar, "@")[0]
	isVersion := toolVersions.MatchString(key) && b.version() != "" || release.MatchString(b.scalar) && !isLimit.MatchString(key) && !isBaseline.MatchString(key)
	return isBarePin || isVersion && shell.IsLater(b.version(), a.version())
}

// runsAsOften reports whether a new cron schedule has all the times of an old one, or only another minute, hour or day of the week.
func runsAsOften(was, now []string) bool {
	const dayOfMonth, month = 2, 3 // not every month has a 31st
	for i := range min(len(was), len(now)) {
		isMoved := i != dayOfMonth && i != month && number.MatchString(was[i]) && number.MatchString(now[i])
		if was[i] != now[i] && now[i] != "*" && !isMoved {
			return false
		}
	}
	return len(was) == len(now)
}

// version returns the version that a value gives. For a commit, that is in its
// comment, as in "uses: a/b@0123abcd... # v1.2.3", or else is "".
func (n *node) version() string {
	text := n.String()
	text = text[strings.LastIndexByte(text, '@')+1:]
	if commitID.MatchString(text) {
		return versionNote.FindString(n.comment)
	}
	return text
}

var platformWords = regexp.MustCompile(`ubuntu|linux|windows|macos|arm`)

// platform returns the system and the processor of a runner, whoever hosts it.
func platform(runner string) string {
	return strings.Replace(strings.Join(platformWords.FindAllString(strings.ToLower(runner), -1), " "), "ubuntu", "linux", 1)
}

// moduleGo returns the go line of the repository's go.mod, or "".
func (f file) moduleGo() string { return workspace.GoLine(f.tree.Read("go.mod")) }

// uncovered is like [lost], but passes over a Go that is too old for the module, and over
// a list of versions that are all replaced, by two or more later ones.
func (d pipelineDiff) uncovered(key string, b, a *node) []*node {
	isPassed := func(old *node) bool {
		return !slices.ContainsFunc(a.list(), func(n *node) bool { return n.String() == old.String() || !standsIn(key, old, n) })
	}
	if goVersions.MatchString(key) && len(a.list()) > 1 && !slices.ContainsFunc(b.list(), func(old *node) bool { return !isPassed(old) }) {
		return nil
	}
	if !slices.ContainsFunc(b.list(), func(n *node) bool { return !minorRelease.MatchString(n.scalar) }) && !isLimit.MatchString(key) && !goVersions.MatchString(key) {
		key = "version" // as of a server that the tests talk to
	}
	return slices.DeleteFunc(lost(key, b, a), func(old *node) bool {
		if old.isMapping() { // a job that is listed with its matrix
			return slices.ContainsFunc(a.list(), func(n *node) bool { return d.covers(key, old, n) })
		}
		// Before 1.21 the go line kept no older Go out, so it says something only as it rises.
		least := d.after.moduleGo()
		binds := least != "" && (shell.IsLater("1.21", least) || least != d.before.moduleGo())
		return goVersions.MatchString(key) && a != nil && binds && shell.IsLater(old.String(), least) && !shell.IsLater(least, old.String())
	})
}

// covers is like [standsIn], and passes over what [pipelineDiff.uncovered] does in the lists of a value.
func (d pipelineDiff) covers(key string, b, a *node) bool {
	switch {
	case b.isMapping() && a.isMapping():
		return !slices.ContainsFunc(keys(b, a), func(key string) bool { return !d.covers(key, b.get(key), a.get(key)) })
	case goVersions.MatchString(key) && b != nil && b.items != nil:
		return len(d.uncovered(key, b, a)) == 0
	}
	return standsIn(key, b, a)
}

// takesGoFromFile reports whether the inputs of a step name a file in place of a
// version of Go, and that file's is no earlier.
func (d pipelineDiff) takesGoFromFile(b, a *node) bool {
	was, name := b.get("go-version").String(), a.get("go-version-file").String()
	now := strings.TrimSpace(string(d.after.tree.Read(name)))
	if strings.HasSuffix(name, "go.mod") {
		now = d.after.moduleGo()
	}
	return name != "" && a.get("go-version") == nil && (shell.IsLater(was, now) || was == "" && b.get("go-version-file") == nil)
}

// downgraded returns Go or a checker if its line in a list of tools comes to name an earlier version or none, and else "".
func downgraded(was, now []string) string {
	for _, line := range signal.Missing(was, now) {
		tool, _, _ := strings.Cut(line, " ")
		if (tool == "golang" || tool == "go" || shell.NamesChecker(tool)) &&
			len(now) > 0 && !slices.ContainsFunc(now, func(other string) bool { return shell.IsLater(line, other) }) {
			return tool
		}
	}
	return ""
}
