package repair

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// interpreters run the file that is their first argument.
var interpreters = []string{"sh", "bash", "zsh", "dash", "source", ".", "python", "python3", "node", "ruby", "perl", "pwsh"}

// runners read their recipes from files with these names.
var runners = map[string][]string{
	"make": {"Makefile", "makefile", "GNUmakefile", "*.mk"}, "just": {"justfile", "Justfile", ".justfile"},
	"task": {"Taskfile.y*ml"}, "mage": {"magefile.go"}, "npm": {"package.json"},
}

// isCheckProgram reports whether file is a script or recipe that the check's own
// command line runs. The classifier knows the usual checks of a repository, but
// this command is a check because the user said so.
func (r *repairer) isCheckProgram(file string) bool {
	return slices.ContainsFunc(programs(r.Check), func(pattern string) bool {
		pattern = path.Join(r.folder(), strings.TrimPrefix(pattern, r.session.Workspace.Root+"/"))
		matches, _ := path.Match(pattern, file)
		return matches || pattern == file
	})
}

// programs returns patterns for the files that a command line runs.
func programs(command string) (patterns []string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return strings.Fields(command) // it is for another shell: suspect every word
	}
	syntax.Walk(script, func(n syntax.Node) bool {
		call, ok := n.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		var words []string
		for _, arg := range call.Args {
			if word := strings.Trim(command[arg.Pos().Offset():arg.End().Offset()], `"'`); !strings.HasPrefix(word, "-") || len(words) == 0 {
				words = append(words, word)
			}
		}
		patterns = append(append(patterns, words[0]), runners[path.Base(words[0])]...)
		switch {
		case len(words) > 1 && slices.Contains(interpreters, path.Base(words[0])):
			patterns = append(patterns, words[1])
		case len(words) > 2 && words[0] == "go" && words[1] == "run" && isChecker(words[2]):
			patterns = append(patterns, words[2], path.Join(words[2], "*.go"))
		}
		return true
	})
	return patterns
}

// isChecker reports whether the target of "go run" is named like a check. Any
// other is the program under test, as in "go run . | diff want.txt -".
func isChecker(target string) bool {
	return slices.ContainsFunc([]string{"check", "lint", "verify", "test", "script", "tool", "hack"}, func(word string) bool {
		return strings.Contains(target, word)
	})
}
