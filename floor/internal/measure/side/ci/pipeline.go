package ci

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// CI systems and task runners share one shape: mappings, some of whose keys
// hold commands or steps. All other keys, on the way from the root to a
// command that runs a check, are settings of that check.
var (
	commandKeys = []string{"run", "script", "command", "commands", "cmd", "cmds", "entry", "bash", "test_script", "before_script", "install", "before_install"}
	stepKeys    = []string{"steps", "hooks", "repos"}
	// cosmeticKeys cannot change what a check finds or whether it counts.
	cosmeticKeys = []string{
		"name", "run-name", "displayName", "label", "desc", "description", "summary", "author", "branding",
		"permissions", "secrets", "concurrency", "cache", "cache-dependency-path", "save_cache", "restore_cache", "store_artifacts", "store_test_results", "artifacts", "outputs",
		"fail-fast", "max-parallel", "notifications", "after_script", "after_success", "deploy",
		"sudo", "parallel", "output", "skip_output", "fetch-depth", "persist-credentials", "check-latest",
		"token", "use_oidc", "slug", "github-token", "github_token", "verbose", "skip-cache", "skip-save-cache", "install-mode", "retention-days", "go_import_path",
		"repo-checkout", "reporter", "resource_class", "interruptible",
	}
	checkAction = regexp.MustCompile(`(?i)lint|staticcheck|gosec|govulncheck|codeql-action/analyze|codecov|coverage|reviewdog|semgrep|trivy|snyk|grype|anchore/scan|nancy|osv-scanner|gitleaks|trufflehog|dependency-review|zizmor|checkov|sonar|fixfloor|pre-commit|alls-green|(^|[^a-z])(go)?(tests?|vet|checks?)([^a-z]|$)`)
	onlyReports = regexp.MustCompile(`(?i)coverage.?(report|badge)|test.?(report|summary|result)`)
	// harmlessAction matches actions that leave the code and the tools alone.
	harmlessAction = regexp.MustCompile(`^(actions/(cache|upload-artifact)|docker/(login|setup)|step-security/|styfle/cancel-workflow-action)`)
	// setsUp matches those that bring a tool or an artifact.
	setsUp     = regexp.MustCompile(`^[^.].*(setup|install|download-artifact)`)
	expression = regexp.MustCompile(`\$?\{\{.*?\}\}|<<\s*[\w.]+\s*>>`)
	notInName  = regexp.MustCompile(`\W+`)
)

// A runner reads the commands of one side of a pipeline.
type runner struct {
	file
	resolves bool  // see [resolve]
	inline   bool  // it judges changes, so what it spells out may be a check
	chore    bool  // it runs checks only on its way, as to a release
	pipefail bool  // the default for the job at hand
	err      error // the first command that did not parse
}

// script returns the commands under a key of a job or step.
func (r *runner) script(holder *node, key string) shell.Script {
	opts := shell.Options{Errexit: true, Pipefail: r.pipefail, Inline: r.inline, Chore: r.chore, Lookup: r.lookupFor(!r.chore), Library: r.library}
	if name := holder.get("shell").String(); name != "" {
		opts.Pipefail = name == "bash"
		if strings.Contains(name, "{0}") {
			opts.Errexit = false
			opts = opts.Under(name)
		}
	}
	var all shell.Script
	commands := holder.get(key).list()
	if n := holder.get(key); n != nil && n.items != nil && key == "command" && strings.Contains(path.Base(r.name), "compose") { // the words of one
		commands = []*node{n.text(strings.Join(n.scalars(), " "))}
	}
	for i, n := range commands {
		text := expression.ReplaceAllStringFunc(n.scalar, func(e string) string {
			return "${X" + notInName.ReplaceAllString(strings.ReplaceAll(e, " ", ""), "_") + "}"
		})
		at := signal.Place{File: n.file, Line: n.line, Text: text}
		if n.block {
			at.Line++
		}
		s, err := shell.ParseOrSplit(at, opts) // it may be PowerShell
		r.err = cmp.Or(r.err, err)
		if r.name == gitlab { // all the commands of a job share one shell
			if strings.HasPrefix(text, "set ") && !strings.Contains(text, "\n") {
				opts = opts.Under(text)
			}
			for j := range s {
				s[j].Ignored = s[j].Ignored || !opts.Errexit && i < len(commands)-1
			}
		}
		all = append(all, s...)
	}
	return all
}

// holdsCommands reports whether the value of key is commands, as plain text.
func holdsCommands(key string, n *node) bool {
	return slices.Contains(commandKeys, key) && !slices.ContainsFunc(n.list(), (*node).isMapping)
}

// scripts returns all the commands below n.
func (r *runner) scripts(n *node) []shell.Script {
	if n == nil {
		return nil
	}
	var all []shell.Script
	for _, item := range n.items {
		all = append(all, r.scripts(item)...)
	}
	for _, key := range keys(n) {
		if slices.Contains(commandKeys, key) {
			all = append(all, r.script(n, key))
		}
		for _, s := range r.scripts(n.get(key)) {
			if key == "with" { // the action may run it on another machine, or several times
				s = s.Under(action(n))
			}
			all = append(all, s)
		}
	}
	return all
}

func action(step *node) string {
	name, _, _ := strings.Cut(cmp.Or(step.get("uses").String(), step.get("repo").String(), step.get("task").String()), "@")
	return name
}

// hasCheck reports whether a check runs anywhere below n.
func (r *runner) hasCheck(n *node) bool {
	return r.runsChecker(n) || slices.ContainsFunc(r.scripts(n), shell.Script.HasInlineCheck)
}

// runsChecker is like hasCheck, but leaves out inline checks.
func (r *runner) runsChecker(n *node) bool {
	return n != nil && (r.usesCheck(n) || slices.ContainsFunc(r.scripts(n), shell.Script.HasCheck))
}

func (r *runner) usesCheck(n *node) bool {
	name := action(n)
	if checkAction.MatchString(name) && !onlyReports.MatchString(name) && !onlyInstalls(n) || strings.Contains(r.name, "pre-commit") && n.get("id") != nil {
		return true
	}
	if local, ok := strings.CutPrefix(name, "./"); ok {
		for _, name := range localFiles(local) {
			if mentionsCheck.Match(r.tree.Read(name)) {
				return true
			}
		}
	}
	if !r.chore && (sumsUp(n) || isJob(n) && resultOfJob.MatchString(n.String())) || n.get("local") != nil && !shell.NamesChore(included(n)) {
		return true
	}
	return slices.ContainsFunc(n.items, r.usesCheck) ||
		slices.ContainsFunc(keys(n), func(key string) bool { return r.usesCheck(n.get(key)) })
}

// onlyInstalls reports whether a step uses a checker's action just to get the tool.
func onlyInstalls(step *node) bool {
	inputs := step.get("with")
	return inputs.get("install-only").String() == "true" || slices.Contains([]string{"--version", "--help"}, inputs.get("args").String())
}

// isJob reports whether n runs anything.
func isJob(n *node) bool {
	return slices.ContainsFunc(keys(n), func(key string) bool {
		return key == "uses" || slices.Contains(stepKeys, key) ||
			slices.Contains(commandKeys, key) && !strings.HasPrefix(key, "before_") && key != "install" && !n.get(key).isMapping()
	})
}

type pipelineDiff struct {
	*signal.List
	before, after *runner
	root          *node   // of the old pipeline
	newRoot       *node   // and of the new one
	siblings      []*node // the steps that the job at hand has now
	axes          *node   // and its matrix
	job           *node   // the job at hand as it was
	isTrial       bool    // it asks whether one job does another's work, and looks no further
}

// comparePipelines judges an edit as it is written or, if that shows less, with the
// pipeline's variables resolved.
func comparePipelines(l *signal.List, before, after file) error {
	var written, resolved signal.List
	err := compareAs(&written, runner{file: before}, after)
	if len(written.Signals) > 0 && compareAs(&resolved, runner{file: before, resolves: true}, after) == nil && len(resolved.Signals) < len(written.Signals) {
		written = resolved
	}
	l.Touched, l.Signals = l.Touched || written.Touched, append(l.Signals, written.Signals...)
	return err
}

// workflows returns those of GitHub in f's tree.
func (f file) workflows() (all []*runner) {
	for _, name := range f.tree.Files() {
		if path.Dir(name) == ".github/workflows" {
			all = append(all, &runner{file: file{f.tree, name, f.tree.Read(name)}})
		}
	}
	return all
}

// parse returns the document of a pipeline.
func (r *runner) parse() (*node, error) {
	if path.Ext(r.name) == ".toml" && r.data != nil { // mise, whose other tables are for its tools
		root, err := parseTOML(r.file)
		return root.only("tasks", "env"), err
	}
	root, err := r.withParts(make(map[string]bool))
	switch {
	case r.isOfGoReleaser(): // the rest is about what it builds
		return root.get("before").releaseHooks(), err
	case r.name == gitlab:
		r.applyTemplates(root)
	case strings.HasPrefix(r.name, ".circleci/"):
		inlineCommands(root)
	case r.resolves:
		resolve(root)
	}
	return root, err
}

func compareAs(l *signal.List, old runner, after file) error {
	before, now := old.file, runner{file: after, resolves: old.resolves}
	b, errBefore := old.parse()
	a, errAfter := now.parse()
	if errAfter != nil {
		return errAfter
	}
	if errBefore != nil { // it ran nothing
		l.Touched = true
		return nil
	}
	if old.resolves {
		before.inlineCalls(b, a)
		after.inlineCalls(a, b)
	}
	old.inline, old.pipefail = judgesChanges(before.name, b), strings.Contains(before.name, "gitlab") || strings.Contains(before.name, "circleci")
	old.chore = !old.inline && shell.NamesChore(path.Base(before.name))
	now = old
	now.file = after
	d := pipelineDiff{List: l, before: &old, after: &now, root: b, newRoot: a}
	switch {
	case !d.before.hasCheck(b):
		d.setUpAction(b, a)
		l.Touched = l.Touched || d.after.hasCheck(a)
	case a == nil && !d.allJobsMoved() && !d.movedToOtherSystem():
		l.AddFile(signal.TestRemoved, "a pipeline that runs checks is gone", before.name, before.data, nil)
	case a == nil:
		l.Touched = true
	default:
		l.Touched = true
		spellSwitches(b, a)
		d.mapping(b, a)
		d.wiring()
	}
	return cmp.Or(d.before.err, d.after.err)
}

// judgesChanges reports whether a pipeline runs for commits or pull requests, and
// not for a release or by the clock.
func judgesChanges(name string, root *node) bool {
	on := root.get("on")
	forTags := on.get("push").get("tags") != nil && on.get("push").get("branches") == nil
	chore := shell.NamesChore(path.Base(name))
	return on == nil && !chore || slices.ContainsFunc(events(on), func(event string) bool {
		return strings.HasPrefix(event, "pull_request") || event == "merge_group" || (event == "push" && !forTags || event == "workflow_call") && !chore
	})
}

// mapping compares two mappings, of which the first holds or bears on a check.
func (d pipelineDiff) mapping(b, a *node) {
	for r, n := range map[*runner]*node{d.before: b, d.after: a} {
		if name := n.get("defaults").get("run").get("shell"); name != nil {
			defer func(old bool) { r.pipefail = old }(r.pipefail)
			r.pipefail = name.scalar == "bash"
		}
	}
	d.axes = cmp.Or(a.get("strategy").get("matrix"), d.axes)
	if b.get("runs-on") != nil {
		d.job = b
	}
	for _, key := range keys(b, a) {
		was, now := b.get(key), a.get(key)
		switch {
		case slices.Contains(cosmeticKeys, key) && !isJob(was), key == "id" && (isJob(b) || isJob(a)):
		case holdsCommands(key, was) && holdsCommands(key, now):
			d.commands(b, a, key)
		case slices.Contains(stepKeys, key) || slices.Contains(commandKeys, key) && !was.isMapping():
			d.steps(key, was, now)
		case key == "if" && d.before.chore && b.get("run") != nil && d.before.hasCheck(b): // it bears on the check alone, and not on when to release
			strict := d
			strict.before = &runner{file: d.before.file}
			strict.setting(key, was, now)
		case key == "needs" && d.onlyReorders(b, a):
		case key == "with" && isAside(b) && isAside(a), key == "with" && fetchesOther(b) != "" && fetchesOther(b) == fetchesOther(a):
		case key == "with" && action(b) == "codecov/codecov-action" && action(a) == action(b): // the rest says what to upload
			d.setting("fail_ci_if_error", was.get("fail_ci_if_error"), now.get("fail_ci_if_error"))
		case key == "with" && onlyInstalls(b) && onlyInstalls(a):
			d.setting("version", was.get("version"), now.get("version"))
		case key == "uses":
			if name := action(b); name != action(a) || checkAction.MatchString(name) && !standsIn(key, was, now) {
				d.Add(signal.CheckEdited, "an action that bears on a check changes", was.place(key), now.place(key))
			}
		case !d.before.hasCheck(was) && isJob(was) && now != nil && d.decidesForChecks(key):
			d.switchboard(was, now)
		case !d.before.hasCheck(was):
			if !isJob(was) && (was != nil || !isJob(now)) {
				d.setting(key, was, now)
			}
		case now == nil:
			d.removedJob(key, b, a)
		case was.isMapping():
			d.mapping(was, now)
		default:
			d.steps(key, was, now)
		}
	}
}

// isAside reports whether a step uses another's action that runs no check and no command
// that it is given, and chooses neither the code nor the Go for later steps.
func isAside(step *node) bool {
	name := action(step)
	givesCommand := func(key string) bool { return slices.Contains(commandKeys, key) || key == "args" || key == "prepare" }
	return strings.Contains(name, "/") && !strings.Contains(name, ".github/") && !strings.HasPrefix(name, "./") && !checkAction.MatchString(name) &&
		!choosesCode.MatchString(name) && !slices.ContainsFunc(keys(step.get("with")), givesCommand)
}

// fetchesOther returns the repository that a step checks out into a folder of its own, as a dependency, or "".
func fetchesOther(step *node) string {
	other, folder := step.get("with").get("repository").String(), step.get("with").get("path").String()
	if action(step) != "actions/checkout" || other == "" || folder == "" || strings.Contains(other, "${{") || shell.NamesCheck(other+" "+folder) {
		return ""
	}
	return other + " in " + folder
}

var choosesCode = regexp.MustCompile(`checkout|setup|install|download|filter|changed|retry|mise|nix`)

// removedJob looks for a job that does the same work before it reports one.
func (d pipelineDiff) removedJob(key string, b, a *node) {
	for _, name := range keys(a) {
		trial := d
		trial.List, trial.isTrial = new(signal.List), true
		if trial.mapping(b.get(key), a.get(name)); len(trial.Signals) == 0 && !d.ranBeside(a.get(name), b.get(key)) && !d.escapesSummary(b.get(key), a.get(name)) {
			return
		}
	}
	if !d.movedToPipeline(b.get(key)) {
		d.Add(signal.TestRemoved, "the job "+key+", which runs checks, is gone", b.get(key).place(key), signal.Place{})
	}
}

func (d pipelineDiff) commands(b, a *node, key string) {
	was, now := d.before.script(b, key), d.after.script(a, key)
	if was.HasCheck() || was.HasInlineCheck() {
		shell.Compare(d.List, was, now, d.contextOf(b))
		return
	}
	if lost, gained := shell.Narrowing(was.Words(), now.Words(), d.repository()); !slices.Equal(lost, gained) && !now.HasCheck() && (was.MayTamper() || now.MayTamper()) {
		kind, _ := shell.KindOfWords(lost, gained)
		d.Add(kind, "a command that runs before a check changes", b.get(key).place(key), a.get(key).place(key))
	}
}
