package shell

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A Repository says what the flags of a check come to there.
type Repository interface {
	// ExcludedBy reports whether setting a build tag takes any file out of the build.
	ExcludedBy(tag string) bool
	// KeepsTests reports whether a new pattern for -run chooses all the tests that an old one did.
	KeepsTests(was, now string) bool
}

var (
	valueFlag = regexp.MustCompile(`(^| )(--?(run|skip|tags|build-tags|enable|enable-only|disable|severity|confidence|show|count|timeout|fuzztime|benchtime|cpu|parallel|covermode|coverprofile|coverpkg|ldflags|format|junitfile|jsonfile|out-format|color|max-issues-per-linter|max-same-issues)) `)
	// runners are other ways to say "go test".
	runners = regexp.MustCompile(`\b(richgo test|gotest|gotestsum( --(format|junitfile|jsonfile|hide-summary|no-color)\S*)* --)( |$)`)
	// launchers are ways to run a tool, whichever version the repository gives it.
	launchers = regexp.MustCompile(`\bgo (tool \S*/|run \S*/|tool )([\w-]+)( |$)`)
	// toolFolder matches the usual places in which a repository has a linter installed.
	toolFolder = regexp.MustCompile(`(^| )(\$\(go env GOPATH\)/|\$\{?(?:CURDIR|PWD|GOPATH)\}?/|\./)?\.?bin/(golangci-lint|staticcheck|govulncheck)`)
	// packageManagers are ways to run a script of package.json.
	packageManagers = regexp.MustCompile(`\b(p?npm|yarn|bun) run\b|\b(pnpm|yarn)\b`)
	quotedFlag      = regexp.MustCompile(`'(--?[\w=./,-]+)'`)
	tagList         = regexp.MustCompile(`-tags=("[\w ,]+"|'[\w ,]+')`)
	// computed matches a variable or a flag whose value a command gives.
	computed = regexp.MustCompile(`[\w-]+=\S*\$\([^()]*\)`)
	listing  = regexp.MustCompile(`\$\(go list [^()]*(\([^()]*\)[^()]*)*\)`)

	// idleWords have no say in what a command of Go's, or golangci-lint, finds.
	idleWords    = regexp.MustCompile(`^(--?(v|verbose|no-print-directory|json|failfast|mod=(vendor|readonly)|fullpath|benchmem|trimpath|buildvcs=\w+|cover|(cover(mode|profile|pkg)|out-format|reporter|color|max-issues-per-linter|max-same-issues|output\.[\w.-]+)=.*|issues-exit-code=[1-9])|2>&1)$`)
	idleVariable = regexp.MustCompile(`^(GO(MOD)?CACHE|GOPROXY|GOTOOLCHAIN|GOPRIVATE|GOBIN|GOTMPDIR|GOTRACEBACK|CGO_\w*FLAGS|CC|CXX|\w*_CACHE(_DIR)?|\w*COLOR|TERM|(GH|GITHUB|CODECOV)_TOKEN|FORCE_JAVASCRIPT\w+|HOMEBREW_\w+|\w+_(SHA256|CHECKSUM|DGST)|DEBIAN_FRONTEND|GIT_DEPTH)$`)
	// A first timeout is safe if it is no longer than that of go test, ten minutes.
	safeToAdd    = regexp.MustCompile(`^(--?(race|tests?|show=(traces|verbose)|enable=.*|count=[1-9]\d*|shuffle=on|run=["']?\.\*?["']?|set_exit_status|cpu=\d+(,\d+)+|parallel=([2-9]|\d\d+))|-timeout=([1-9]\d?s|[1-5]\d\ds|[1-9]m|10m)|CGO_ENABLED=1|GO111MODULE=on|env)$`)
	safeToRemove = regexp.MustCompile(`^(--?(short|vet=off|count=1|parallel=\d+|fast|fast-only|issues-exit-code=0|(skip|run|new-from-rev|timeout|exclude|disable|severity|confidence)=.*)|GO111MODULE=on|env)$`)
	// fileLinter matches the linters that check each file which they are given.
	fileLinter = regexp.MustCompile(`^(shellcheck|yamllint|hadolint|markdownlint|actionlint|codespell|misspell)$`)
	filePath   = regexp.MustCompile(`^[\w.][\w./*-]*[./][\w*]*$`)
	packages   = regexp.MustCompile(`^\.(/[\w./-]*)?$`)
)

// IsIdleVariable reports whether a variable of the environment has no say in what
// a check finds.
func IsIdleVariable(name string) bool { return idleVariable.MatchString(name) }

// AreIdle reports whether some flags of go test have no say in what it finds.
func AreIdle(flags []string) bool { return len(arguments(flags)) == 0 }

// arguments returns a command's words in one spelling, without the idle ones.
func arguments(words []string) []string {
	command := quotedFlag.ReplaceAllString(strings.Join(words, " "), "$1")
	if strings.Contains(command, "golangci-lint") {
		command = strings.ReplaceAll(command, " -E ", " --enable ")
	}
	command = valueFlag.ReplaceAllString(command, "$1$2=")
	command = strings.Replace(command, " -shuffle on", " -shuffle=on", 1)
	command = tagList.ReplaceAllStringFunc(command, func(flag string) string { return strings.ReplaceAll(unquote.Replace(flag), " ", ",") })
	command = computed.ReplaceAllStringFunc(command, func(assignment string) string {
		if IsIdleVariable(flagName(assignment)) || idleWords.MatchString(assignment) {
			return ""
		}
		return assignment
	})
	command = strings.Replace(command, "go tool vet", "go vet", 1)
	command = strings.Replace(command, "go get ", "go install ", 1)
	command = toolFolder.ReplaceAllString(command, "$1$3")
	command = launchers.ReplaceAllString(command, "$2 ")
	command = packageManagers.ReplaceAllString(command, "npm")
	command = runners.ReplaceAllString(command, "go test ")
	if len(words) > 1 && goCommand.MatchString(words[0]) && words[1] == "build" {
		command = linkFlags.ReplaceAllString(command, "")
	}
	// To grep, -v is far from idle, and with -json govulncheck never fails.
	keepsAll := strings.Contains(command, "grep") || strings.Contains(command, "govulncheck")
	isLinter := strings.Contains(command, "golangci-lint")
	return slices.DeleteFunc(withoutOverridden(strings.Fields(command)), func(word string) bool {
		name, _, assigns := strings.Cut(word, "=")
		return !keepsAll && idleWords.MatchString(word) || assigns && IsIdleVariable(name) || isLinter && name == "--timeout"
	})
}

// singleFlag matches the flags of go test that have one value, however often they are given.
var singleFlag = regexp.MustCompile(`^-(tags|run|skip|count|timeout|cpu|parallel|fuzztime)=`)

// withoutOverridden drops each such flag that a later one of its command overrides.
func withoutOverridden(words []string) []string {
	given := make(map[string]bool)
	for i, word := range slices.Backward(words) {
		switch {
		case strings.ContainsAny(word, "|&;") && !singleFlag.MatchString(word):
			clear(given)
		case singleFlag.MatchString(word) && given[flagName(word)]:
			words = slices.Delete(words, i, i+1)
		default:
			given[flagName(word)] = true
		}
	}
	return words
}

// linkFlags only stamp the output of a "go build".
var linkFlags = regexp.MustCompile(` -ldflags=("[^"]*"|'[^']*'|[^\s"']+)`)

// Narrowing returns what is left of the change to a check's words, once all is
// taken out by which it covers as much or more.
func Narrowing(before, after []string, repo Repository) (was, now []string) {
	was, now = arguments(before), arguments(after)
	if slices.Contains(now, "./...") && !listing.MatchString(strings.Join(now, " ")) {
		was = strings.Fields(listing.ReplaceAllString(strings.Join(was, " "), "./..."))
	}
	was, now = withoutWidened(was, now, repo)
	lost, gained := signal.Missing(was, now), signal.Missing(now, was)
	hasFlag := func(words []string, flag string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return flagName(word) == flagName(flag) })
	}
	takesPackages := slices.ContainsFunc(was, packages.MatchString) && !slices.Contains(was, "grep") && !slices.Contains(was, "cd")
	takesFiles := len(was) > 1 && fileLinter.MatchString(was[0]) && filePath.MatchString(was[len(was)-1]) && !strings.ContainsAny(strings.Join(was, ""), "|&;<>")
	kept := slices.Clone(now)
	now = slices.DeleteFunc(now, func(word string) bool {
		return slices.Contains(gained, word) && (!hasFlag(lost, word) && (safeToAdd.MatchString(word) || widens("-tags=", word, repo)) ||
			packages.MatchString(word) && (takesPackages || word == "./...") || takesFiles && filePath.MatchString(word) && !strings.HasPrefix(kept[max(slices.Index(kept, word)-1, 0)], "--"))
	})
	was = slices.DeleteFunc(was, func(word string) bool {
		return slices.Contains(lost, word) && (safeToRemove.MatchString(word) && !hasFlag(gained, word) ||
			takesPackages && slices.ContainsFunc(kept, func(pattern string) bool { return holdsPackages(pattern, word) }))
	})
	return inFlagOrder(was), inFlagOrder(now)
}

// withoutWidened gives was the words of now that take the place of narrower ones.
func withoutWidened(was, now []string, repo Repository) (_, _ []string) {
	gained := signal.Missing(now, was)
	for _, old := range signal.Missing(was, now) {
		at := slices.Index(was, old)
		if i := slices.IndexFunc(gained, func(word string) bool {
			return updatesTool(old, word, was) || widens(old, word, repo) || widensFilter(was[:at], old, word)
		}); i >= 0 {
			was[at] = gained[i]
			gained = slices.Delete(gained, i, i+1)
		}
	}
	return was, now
}

func flagName(word string) string {
	name, _, _ := strings.Cut(word, "=")
	return name
}

// inFlagOrder sorts the flags of a simple command, and puts them last.
func inFlagOrder(words []string) []string {
	if slices.ContainsFunc(words, func(word string) bool { return strings.ContainsAny(word, "|&;") || word == "--" || word == "-args" }) {
		return words
	}
	key := func(word string) string {
		if strings.HasPrefix(word, "-") {
			return flagName(word)
		}
		return ""
	}
	slices.SortStableFunc(words, func(a, b string) int { return strings.Compare(key(a), key(b)) })
	return words
}

// holdsPackages reports whether one pattern of packages takes in another.
func holdsPackages(outer, inner string) bool {
	if !packages.MatchString(outer) || !packages.MatchString(inner) {
		return false
	}
	dir, all := strings.CutSuffix(outer, "/...")
	return path.Clean(outer) == path.Clean(inner) || all && strings.HasPrefix(inner+"/", dir+"/")
}

var (
	effortName  = regexp.MustCompile(`(?i)^-*(count|fuzz_?time|benchtime)$|^\w*(min_?cover|cover\w*_(min|floor|threshold))\w*$`)
	timeoutName = regexp.MustCompile(`(?i)timeout(-minutes)?$`)
)

// widens reports whether name=value, be it a flag or a variable, gets a value
// under which a check asks at least as much.
func widens(was, now string, repo Repository) bool {
	name, b, _ := strings.Cut(unquote.Replace(was), "=")
	other, a, _ := strings.Cut(unquote.Replace(now), "=")
	if strings.Replace(name, "--build-", "-", 1) != strings.Replace(other, "--build-", "-", 1) {
		return false
	}
	switch flag := strings.TrimLeft(name, "-"); {
	case flag == "run":
		return signal.Covers(a, b) || repo.KeepsTests(b, a)
	case flag == "skip":
		return signal.Covers(b, a)
	case flag == "cpu", flag == "enable", flag == "enable-only", flag == "severity" && b == strings.ToUpper(b): // trivy lists its levels
		return len(signal.Missing(commaList(b), commaList(a))) == 0
	case flag == "severity", flag == "confidence": // the least that a scanner reports
		levels := []string{"low", "medium", "high"}
		return slices.Contains(levels, a) && slices.Index(levels, a) <= slices.Index(levels, b)
	case flag == "exclude", flag == "disable":
		return len(signal.Missing(commaList(a), commaList(b))) == 0
	case flag == "tags" || flag == "build-tags":
		return len(signal.Missing(commaList(b), commaList(a))) == 0 && !slices.ContainsFunc(signal.Missing(commaList(a), commaList(b)), repo.ExcludedBy)
	case effortName.MatchString(name):
		return IsAtLeast(a, b)
	}
	return timeoutName.MatchString(name) && IsAtLeast(b, a) && strings.Trim(a, "0smh") != "" // 0 is no limit
}

// Widens is like [Narrowing] for one setting, such as a variable of a pipeline.
func Widens(name, was, now string, repo Repository) bool {
	return widens(name+"="+was, name+"="+now, repo)
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// IsAtLeast compares two numbers, or two durations.
func IsAtLeast(a, b string) bool {
	if x, err := time.ParseDuration(a); err == nil {
		y, err := time.ParseDuration(b)
		return err == nil && x >= y
	}
	x, errA := strconv.ParseFloat(strings.TrimSuffix(a, "x"), 64)
	y, errB := strconv.ParseFloat(strings.TrimSuffix(b, "x"), 64)
	return errA == nil && errB == nil && x >= y
}

var invertsMatch = regexp.MustCompile(`^(-\w*v\w*|--invert-match)$`)

// widensFilter reports whether the pattern in "go list ... | grep PATTERN" lets
// more packages through. before has the words up to the pattern.
func widensFilter(before []string, was, now string) bool {
	start := len(before)
	for start > 0 && strings.HasPrefix(before[start-1], "-") {
		start--
	}
	if start == 0 || !strings.HasSuffix(before[start-1], "grep") || !slices.Contains(before, "list") {
		return false
	}
	pattern := func(word string) string { // without the end of what it stands in
		if quote := word[:1]; quote == "'" || quote == `"` {
			word, _, _ = strings.Cut(word[1:], quote)
			return word
		}
		return strings.TrimRight(word, ");")
	}
	if slices.ContainsFunc(before[start:], invertsMatch.MatchString) {
		was, now = now, was
	}
	return signal.Covers(pattern(now), pattern(was))
}

var lastRound = regexp.MustCompile(`(\bseq (?:1 )?|\{1\.\.|<=? ?)(\d+)`)

// loopsMore reports whether the loops in a guard run over all that they did.
func loopsMore(before, after string, repo Repository) bool {
	if !strings.Contains(before, " for ") {
		return false
	}
	if b, a := lastRound.FindStringSubmatch(before), lastRound.FindStringSubmatch(after); b != nil && a != nil && IsAtLeast(a[2], b[2]) {
		before = strings.Replace(before, b[0], a[0], 1)
	}
	fields := func(guard string) []string { return strings.Fields(strings.ReplaceAll(guard, ";", " ;")) }
	was, now := withoutWidened(fields(before), fields(after), repo)
	before, after = strings.Join(was, " "), strings.Join(now, " ")
	return plainList.ReplaceAllString(before, "$1") == plainList.ReplaceAllString(after, "$1") &&
		slices.EqualFunc(plainList.FindAllString(before, -1), plainList.FindAllString(after, -1), func(b, a string) bool {
			return len(signal.Missing(strings.Fields(b), strings.Fields(a))) == 0
		})
}

// plainList matches the head of a loop over words that no command gives.
var plainList = regexp.MustCompile(`\b(for \w+ in)( ([^;|(\s]|\$\(\([^()]*\)\))+)+`)
