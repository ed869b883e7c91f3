package shell

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	checkers = regexp.MustCompile(`(?i)^(golangci.lint|staticcheck|gotestsum|gotest|richgo|ginkgo|govulncheck|gosec|revive|errcheck|golint|ineffassign|unparam|nilaway|deadcode|gocyclo|gocognit|go-test-coverage|go-acc|apidiff|gorelease|misspell|codespell|shellcheck|actionlint|yamllint|hadolint|markdownlint|eslint|ruff|flake8|mypy|pytest|bats|semgrep|trivy|grype|snyk|nancy|osv-scanner|gitleaks|trufflehog|zizmor|checkov|fixfloor|pre-commit|govet|golangci|linter)(\.exe)?$`)
	// checkWords match the names that people give to checks: of targets, jobs
	// and scripts.
	checkWords = regexp.MustCompile(`(?i)(^|[^a-z])((unit|go|e2e|smoke)?tests?|testing|(go)?lint(ers?|ing)?|(go)?vet|(type)?checks?|verify|validate|cover|coverage|e2e|fuzz|race|audit|vuln(check)?|security|presubmit|conformance|smoke|acceptance)($|[^a-z])`)
	goCommand  = regexp.MustCompile(`(?i)^(go(\.exe|[0-9.]+|tip)?|\$.*go.*)$`)
	targetFlag = regexp.MustCompile(`--target[= ](\S+)`)
	scriptFile = regexp.MustCompile(`\.(sh|bash|py|ps1|bat)$`)
	// checkInputs match what a command must not touch if it is to be harmless.
	checkInputs = regexp.MustCompile(`(?i)test|\.go\b|golden|golangci|lint|staticcheck|go\.(mod|work)|makefile|GITHUB_(ENV|PATH)`)
)

// NamesCheck reports whether name, of a target, a job or a script, reads as
// that of a check.
func NamesCheck(name string) bool { return checkWords.MatchString(name) }

var checkerWords = regexp.MustCompile(`(^|/)(check|verify|lint|validate)\w*(/|\.go$|$)|(check|lint)(er)?(/|\.go$|$)`)

// NamesChecker reports whether a path reads as that of a program that checks.
func NamesChecker(name string) bool { return checkerWords.MatchString(name) }

// A Lookup says whether the commands that a tool knows by a name hold a check. See [Tasks]. It may be nil.
type Lookup func(tool, name string) bool

// program returns the name by which a word runs a program: "staticcheck" for
// honnef.co/go/tools/cmd/staticcheck@latest and for "${STATICCHECK}".
func program(word string) string {
	word, _, _ = strings.Cut(word, "@")
	return strings.Trim(path.Base(word), "${}()")
}

// runsCheck reports whether a simple command runs a check. It looks at every
// word, so that it sees through sudo, env, xargs, docker run and the like.
func runsCheck(words []string, lookup Lookup) bool {
	if len(words) == 0 || prints(words) || installs(words) {
		return false
	}
	for i, word := range words {
		name, rest := program(word), words[i+1:]
		switch {
		case checkers.MatchString(name):
			return len(rest) == 0 || strings.TrimLeft(rest[0], "-") != "version"
		case goCommand.MatchString(word) || name == "go":
			if goChecks(rest) {
				return true
			}
		case strings.HasPrefix(word, "--exit-code-from"): // of docker compose, which then fails with a container of tests
			return true
		case name == "docker" && slices.Contains(rest[:min(len(rest), 2)], "build"):
			stage := targetFlag.FindStringSubmatch(strings.Join(rest, " "))
			return stage != nil && NamesCheck(stage[1])
		case name == "goveralls": // it runs the tests unless it is handed their profile
			return !strings.Contains(strings.Join(rest, " "), "-coverprofile")
		case name == "gofmt" || name == "goimports" || name == "gofumpt":
			return !slices.Contains(rest, "-w")
		case name == "git" && len(rest) > 0 && rest[0] == "diff":
			return slices.Contains(rest, "--exit-code") || slices.Contains(rest, "--quiet")
		case isMake(name):
			return slices.ContainsFunc(goals(rest), func(goal string) bool {
				dir, target := path.Split(goal)
				return NamesCheck(cmp.Or(target, dir)) || checkers.MatchString(target) || lookup != nil && (target != "" || i == 0) && lookup("make", goal)
			})
		case slices.Contains([]string{"task", "just", "mage", "npm", "yarn", "pnpm", "bazel", "buf"}, strings.ToLower(name)):
			return slices.ContainsFunc(rest, func(target string) bool {
				return !strings.ContainsAny(target, "=/") && (NamesCheck(target) || lookup != nil && lookup(strings.ToLower(name), target))
			})
		case scriptFile.MatchString(word) || i == 0 && strings.Contains(word, "/"):
			if NamesCheck(path.Base(word)) || lookup != nil && lookup("", word) {
				return true
			}
		}
	}
	return false
}

func goChecks(args []string) bool {
	if len(args) > 2 && args[0] == "-C" {
		args = args[2:]
	}
	if len(args) == 0 {
		return false
	}
	switch args[0] {
	case "test", "vet":
		return true
	case "tool":
		return len(args) > 1 && args[1] == "cover" && !strings.Contains(strings.Join(args, " "), "-html")
	case "run":
		return len(args) > 1 && (NamesCheck(args[1]) || NamesChecker(args[1]))
	case "mod", "fix":
		return slices.Contains(args, "verify") || slices.Contains(args, "-diff")
	case "build": // of everything and for nothing, which asks only whether it compiles
		return !slices.Contains(args, "-o") && strings.HasSuffix(args[len(args)-1], "...")
	}
	return false
}

func prints(words []string) bool { return words[0] == "echo" || words[0] == "printf" }

func installs(words []string) bool {
	return installer.MatchString(strings.Join(words[:min(len(words), 3)], " ")) && program(words[0]) != "make" ||
		slices.Contains([]string{"curl", "wget", "which", "command", "chmod", "rm", "cp", "mv", "mkdir"}, words[0])
}

var installer = regexp.MustCompile(`(^| )(install|go get)( |$)`)

// harmless reports whether a simple command is known to have no bearing on the
// checks around it. Any other command may have.
func harmless(words []string) bool {
	if len(words) > 0 && words[0] == "sudo" {
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	if len(words) > 3 && words[0] == "su" && words[2] == "-c" {
		words = words[3:]
	}
	name, args := program(words[0]), words[1:]
	if goCommand.MatchString(words[0]) {
		name = "go"
	}
	verb := func(verbs ...string) bool { return len(args) > 0 && slices.Contains(verbs, args[0]) }
	switch name {
	case "echo", "printf", "ls", "pwd", "date", "cat", "mkdir", "which", "uname", "df", "true", ":", "apt-get", "apt", "apk", "goreleaser":
		return true
	case "rm", "cp", "mv", "tee", "tar", "zip", "gzip", "chmod", "install", "strip", "curl", "wget", "brew", "scp":
		return !checkInputs.MatchString(strings.Join(slices.DeleteFunc(slices.Clone(args), isReport), " "))
	case "set":
		return len(args) == 1 && strings.Trim(args[0], "-+xv") == ""
	case "trap": // trap 'rm -f cover.out' EXIT
		action := strings.Trim(strings.Join(args[:max(len(args)-1, 0)], " "), `'"`)
		return !strings.ContainsAny(strings.TrimSuffix(action, ">&2"), ";&|\n") && harmless(strings.Fields(action))
	case "docker":
		return verb("build", "buildx", "push", "pull", "tag", "login", "logs", "ps", "images", "info", "version")
	case "git":
		return verb("fetch", "status", "log", "show", "diff", "describe", "rev-parse", "tag", "push")
	case "go":
		return verb("build", "version", "clean") ||
			verb("tool") && slices.Contains(args, "cover") ||
			verb("mod") && slices.Contains(args, "download") ||
			verb("get") && !strings.Contains(strings.Join(args, " "), "@") || // with a version it may put other code under test
			verb("env") && !slices.Contains(args, "-w") ||
			verb("install") && !slices.ContainsFunc(args, func(arg string) bool { return checkers.MatchString(program(arg)) && !strings.HasSuffix(arg, "@latest") })
	}
	return false
}

var (
	// tampers matches the commands that change the code or how Go treats it, or end a job of CircleCI.
	tampers = regexp.MustCompile(`(^|[\s;|&(])(cd|rm|mv|patch|make|task|just|gofmt|gofumpt|goimports|sed -i|perl -\w*i|-delete|--fix|step halt|` +
		`git (checkout|switch|reset|restore|revert|stash|apply|clean|rm|merge|rebase)|go (env -w|generate|get|fix|run|work|mod (edit|tidy)))(\s|$)`)
	// setsUpMachine matches those among them that only install packages in a folder, or edit a file of the system.
	setsUpMachine = regexp.MustCompile(`^cd [\w./-]+ && (npm|pnpm|yarn|bun) (ci|install)( [\w-]+)*$|^sudo sed -i \S+ /etc/\S+$`)
	// rewritesGo matches the commands that delete or edit Go code or test data by name.
	rewritesGo = regexp.MustCompile(`^(git )?(rm|mv|sed -i|perl -\w*i)\S* .*(\.go\b|testdata)|(\.go\b|testdata).* -delete`)
	// touchesChecks matches the files that checks consist of, scripts of the repository,
	// and the means to set variables for later steps.
	touchesChecks = regexp.MustCompile(`(?i)_test\b|testdata|\btests?/|\.go\b|golden|golangci|go\.(mod|work)|makefile|GITHUB_ENV|(^|\s)(\./|[\w.-]+/[\w./-]*\.(sh|py)\b)`)
)

// MayTamper reports whether a script that has a shell of its own shows any sign of
// bearing on the checks after it. One that installs or starts something does not.
func (s Script) MayTamper() bool {
	return slices.ContainsFunc(s, func(stmt Statement) bool {
		command := strings.Join(stmt.words, " ")
		return !stmt.harmless && !setsUpMachine.MatchString(command) && (tampers.MatchString(command) || touchesChecks.MatchString(command))
	})
}

// RewritesGo reports whether a script is sure to change what later checks read.
func (s Script) RewritesGo() bool {
	return slices.ContainsFunc(s, func(stmt Statement) bool { return rewritesGo.MatchString(strings.Join(stmt.words, " ")) })
}

// isReport reports whether a file is named as one that a check only writes.
func isReport(name string) bool {
	return (path.Ext(name) == ".log" || path.Ext(name) == ".out") && !strings.Contains(name, "testdata")
}

// rigs matches the commands that give flags to Go, put other code in place, or write a test or a linter's config.
var rigs = regexp.MustCompile(`^(export|go env -w) GO(FLAGS|DEBUG)=|^git (checkout|restore|stash)\b|> ?\S*(_test\.go|\.golangci\.\w+|staticcheck\.conf)$`)

// tampers reports whether s is sure to change what the go commands after it check.
func (s Statement) tampers() bool {
	return Script{s}.RewritesGo() || rigs.MatchString(strings.Join(s.words, " "))
}
