package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Tasks gives the commands that a tool knows by a name, or nil. The tool is "make", "just", "task", a package
// manager of JavaScript, "docker" for a stage, or "" for the path of a script.
type Tasks func(tool, name string) Script

// Expand returns the checks of s. A command that only runs tasks by their names is
// replaced by the checks that task gives for them. It stays if none of those can fail it,
// since the task may then read their output and fail by that.
func (s Script) Expand(task Tasks) (checks Script) {
	for _, stmt := range s {
		if !stmt.check {
			continue
		}
		inner := stmt.commands(task)
		if !inner.canFail() {
			checks = append(checks, stmt)
		}
		checks = append(checks, inner...)
	}
	return checks
}

func (s Script) canFail() bool {
	return slices.ContainsFunc(s, func(stmt Statement) bool { return !stmt.Ignored && !stmt.harmless })
}

// commands returns those of the tasks that s runs, as they run there.
func (s Statement) commands(task Tasks) (all Script) {
	environment, tool, names := s.tasks()
	for _, name := range names {
		for _, inner := range task(tool, name) {
			inner.words = slices.Concat(environment, inner.words)
			inner.folder = cmp.Or(inner.folder, s.folder)
			inner.Guard, inner.Ignored = s.Guard+inner.Guard, s.Ignored || inner.Ignored
			all = append(all, inner)
		}
	}
	return all
}

// inlined returns s with the commands of their tasks for the statements that another script lacks.
func (s Script) inlined(other Script, task Tasks) (all Script, found bool) {
	for _, stmt := range s {
		inner := stmt.commands(task)
		if inner == nil || inner.HasCheck() && !inner.canFail() || stmt.Ignored || slices.ContainsFunc(other, func(same Statement) bool { return same.key() == stmt.key() }) {
			all = append(all, stmt)
		} else {
			all, found = append(all, inner...), true
		}
	}
	return all, found
}

// Alone returns s as it runs in a shell of its own, which takes its folder and its variables along when it ends.
func (s Script) Alone() Script {
	s = slices.Clone(s)
	for i, stmt := range s {
		setsState := stmt.assigns != nil || len(stmt.words) > 0 && slices.Contains([]string{"cd", "pushd", "export", "source", "."}, stmt.words[0])
		if setsState && !stmt.check && !s[i:].HasCheck() && !s[i:].HasInlineCheck() {
			s[i].Guard += " in a shell that ends before any check"
		}
		s[i].Ignored = stmt.Ignored || i == len(s)-1 && keepsListing.MatchString(stmt.Text)
	}
	return s
}

// Under returns s as another program runs it.
func (s Script) Under(runner string) Script {
	s = slices.Clone(s)
	for i := range s {
		s[i].words = slices.Concat([]string{runner}, s[i].words)
	}
	return s
}

// tasks takes apart a command such as "CGO_ENABLED=1 make lint test".
func (s Statement) tasks() (environment []string, tool string, names []string) {
	start := slices.IndexFunc(s.words, func(word string) bool { return !strings.Contains(word, "=") })
	if start < 0 {
		return nil, "", nil
	}
	if command := strings.Join(s.words, " "); s.words[start] == "docker" && targetFlag.MatchString(command) { // all else that it says bears on the stage
		return strings.Fields(targetFlag.ReplaceAllString(command, "")), "docker", targetFlag.FindStringSubmatch(command)[1:]
	}
	environment = s.words[:start]
	if len(s.words) == start+2 && (s.words[start] == "bash" || s.words[start] == "sh") {
		start++
	}
	tool = strings.ToLower(program(s.words[start]))
	names = slices.DeleteFunc(slices.Clone(s.words[start+1:]), func(word string) bool { return word == "-s" || word == "run" && tool != "make" && tool != "just" })
	switch {
	case slices.ContainsFunc(names, func(word string) bool { return word[0] == '-' || strings.ContainsAny(word, "=|&;$") }):
	case tool == "just" && len(names) > 1: // the rest may be arguments
	case slices.Contains([]string{"make", "just", "task", "npm", "pnpm", "yarn"}, tool):
		return environment, tool, names
	case len(names) == 0 && scriptFile.MatchString(tool):
		return environment, "", s.words[start : start+1]
	}
	return nil, "", nil
}

// Covers reports whether s has, for each check of old, one that is as strong.
func (s Script) Covers(old Script, repo Repository) bool {
	return len(old) > 0 && !slices.ContainsFunc(old, func(b Statement) bool {
		return !slices.ContainsFunc(s, func(a Statement) bool {
			kind, _ := weakening(b, a, true, repo)
			gainsRace := slices.Contains(a.words, "-race") && !slices.Contains(b.words, "-race") // which is a build tag too
			return kind == "" && a.folder == b.folder && (!gainsRace || !repo.ExcludedBy("race"))
		})
	})
}

// compareSetUp reports what a check gains or loses on its way into a task, or out of one: a command before it that
// is sure to bear on it.
func compareSetUp(l *signal.List, before, after Script) {
	for _, stmt := range after.ownSetUp(before) {
		if stmt.tampers() || stmt.bailsOut || stmt.exits && !stmt.failsScript() {
			kind, _ := KindOfWords(nil, stmt.words)
			l.Add(kind, "a check moves, and a new command runs before it", signal.Place{}, stmt.Place)
		}
	}
	for _, stmt := range before.ownSetUp(after) {
		if regenerates.MatchString(strings.Join(stmt.words, " ")) {
			l.Add(signal.CheckEdited, "a check moves, and leaves behind what ran before it", stmt.Place, signal.Place{})
		}
	}
}

// regenerates matches the commands after which a check looks for a difference.
var regenerates = regexp.MustCompile(`^go (mod tidy|generate|fmt|fix)\b`)

// ownSetUp returns the statements that another script lacks, and that their file has before a check which both run.
func (s Script) ownSetUp(other Script) (own Script) {
	for i, stmt := range s {
		isShared := func(later Statement) bool {
			return later.File == stmt.File && later.check && closest(later, other) >= 0
		}
		isSame := func(same Statement) bool { return slices.Equal(same.words, stmt.words) }
		if !slices.ContainsFunc(other, isSame) && slices.ContainsFunc(s[i+1:], isShared) {
			own = append(own, stmt)
		}
	}
	return own
}
