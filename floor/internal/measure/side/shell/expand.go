package shell

import (
	"cmp"
	"slices"
	"strings"
)

// Expand returns the checks of s. A command that only runs tasks by their names is
// replaced by the checks that task gives for them. It stays if none of those can fail it,
// since the task may then read their output and fail by that. The tool is
// "make", a package manager of JavaScript, or "" for the path of a script.
func (s Script) Expand(task func(tool, name string) Script) (checks Script) {
	for _, stmt := range s {
		if !stmt.check {
			continue
		}
		var inner Script
		environment, tool, names := stmt.tasks()
		for _, name := range names {
			inner = append(inner, task(tool, name)...)
		}
		if !slices.ContainsFunc(inner, func(check Statement) bool { return !check.Ignored }) {
			checks = append(checks, stmt)
		}
		for _, check := range inner {
			check.words = slices.Concat(environment, check.words)
			check.folder = cmp.Or(check.folder, stmt.folder)
			check.Guard, check.Ignored = stmt.Guard+check.Guard, stmt.Ignored || check.Ignored
			checks = append(checks, check)
		}
	}
	return checks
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
	environment = s.words[:start]
	if len(s.words) == start+2 && (s.words[start] == "bash" || s.words[start] == "sh") {
		start++
	}
	tool = strings.ToLower(program(s.words[start]))
	names = slices.DeleteFunc(slices.Clone(s.words[start+1:]), func(word string) bool { return word == "-s" || word == "run" && tool != "make" })
	switch {
	case slices.ContainsFunc(names, func(word string) bool { return word[0] == '-' || strings.ContainsAny(word, "=|&;$") }):
	case slices.Contains([]string{"make", "npm", "pnpm", "yarn"}, tool):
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
			return kind == "" && a.folder == b.folder
		})
	})
}
