package ci

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/fixture"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A workflow is compared by what it runs, wherever it keeps the values for that.

var placeholder = regexp.MustCompile(`\$\{\{\s*((?:matrix|env)\.[\w-]+)\s*\}\}`)

// resolve puts their values for a workflow's own variables, and for the axes of a matrix
// that have only one.
func resolve(workflow *node) {
	for _, name := range keys(workflow.get("jobs")) {
		job, values := workflow.get("jobs").get(name), make(map[string]*node)
		for _, env := range []*node{workflow.get("env"), job.get("env")} {
			for _, key := range keys(env) {
				values["env."+key] = env.get(key)
			}
		}
		matrix := job.get("strategy").get("matrix")
		for _, axis := range keys(matrix) {
			list := matrix.get(axis).items
			isUsed := func(text string) bool {
				return strings.Contains(placeholder.ReplaceAllString(text, ""), "matrix."+axis)
			}
			if len(list) == 1 && list[0].scalar != "" && matrix.get("include") == nil && matrix.get("exclude") == nil && !isUsed(job.String()) {
				values["matrix."+axis] = matrix.take(axis).items[0]
			}
		}
		job.substitute(placeholder, values)
		inlineVariables(job.get("steps"))
	}
	inlineVariables(workflow.get("runs").get("steps"))
	resolveTasks(workflow)
}

var taskVariable = regexp.MustCompile(`\{\{\s*(\.\w+)\s*\}\}`)

// resolveTasks does the same for the variables of a Taskfile. One that nothing names any more is dropped.
func resolveTasks(taskfile *node) {
	tasks := taskfile.get("tasks")
	if tasks == nil || taskfile.get("includes") != nil {
		return
	}
	scopes := []*node{taskfile.get("vars")}
	for _, name := range keys(tasks) {
		task, values := tasks.get(name), make(map[string]*node)
		scopes = append(scopes, task.get("vars"))
		for _, vars := range []*node{taskfile.get("vars"), task.get("vars")} {
			for _, key := range keys(vars) {
				values["."+key] = vars.get(key)
			}
		}
		task.substitute(taskVariable, values)
	}
	rest := taskfile.String()
	for _, vars := range scopes {
		for _, key := range keys(vars) {
			if !strings.Contains(rest, "."+key) {
				vars.take(key)
			}
		}
	}
}

// inlineCalls puts their steps for the calls of the repository's own actions and workflows that the other version of
// a workflow does not make. A call stays if it passes anything, or what it calls has more to it than steps.
func (f file) inlineCalls(workflow, other *node) {
	called := func(caller *node, allowed ...string) *node {
		local, ok := strings.CutPrefix(action(caller), "./")
		if !ok || strings.Contains(other.String(), action(caller)) || len(signal.Missing(keys(caller), append(allowed, "uses", "name"))) > 0 {
			return nil
		}
		for _, name := range localFiles(local) {
			if root, _ := parseYAML(file{f.tree, name, f.tree.Read(name)}); root != nil && !strings.Contains(root.String(), "inputs.") {
				return root
			}
		}
		return nil
	}
	isPlain := func(root *node) bool { return root.get("env") == nil && root.get("defaults") == nil }
	for _, name := range keys(workflow.get("jobs")) {
		job := workflow.get("jobs").get(name)
		callee := called(job, "if", "needs", "permissions", "secrets")
		if names := keys(callee.get("jobs")); len(names) == 1 && isPlain(callee) && isPlain(workflow) && (job.get("if") == nil || callee.get("jobs").get(names[0]).get("if") == nil) {
			job.take("uses")
			maps.Copy(job.fields, callee.get("jobs").get(names[0]).fields)
		}
		if steps := job.get("steps"); steps != nil {
			for i, step := range slices.Backward(steps.items) {
				if inner := called(step).get("runs").get("steps"); inner != nil {
					steps.items = slices.Replace(steps.items, i, i+1, inner.items...)
				}
			}
		}
	}
}

// localFiles returns the names that the file of "uses: ./name" may have.
func localFiles(name string) []string {
	return []string{name, name + "/action.yml", name + "/action.yaml"}
}

// inlineVariables gives the commands of steps the expressions that their own variables stand for. Scanners
// ask for those to be moved there, out of a shell's reach.
func inlineVariables(steps *node) {
	for _, step := range steps.list() {
		for _, name := range keys(step.get("env")) {
			if value, run := step.get("env").get(name).scalar, step.get("run"); run != nil && value != "" && expression.FindString(value) == value {
				run.scalar = regexp.MustCompile(`\$(\{`+regexp.QuoteMeta(name)+`\}|`+regexp.QuoteMeta(name)+`\b)`).ReplaceAllLiteralString(run.scalar, value)
			}
		}
	}
}

// substitute replaces each match of a pattern, whose group is the name of a value.
func (n *node) substitute(pattern *regexp.Regexp, values map[string]*node) {
	if n == nil {
		return
	}
	n.scalar = pattern.ReplaceAllStringFunc(n.scalar, func(text string) string {
		if value := values[pattern.FindStringSubmatch(text)[1]]; value != nil && value.scalar != "" {
			return value.scalar
		}
		return text
	})
	for _, item := range n.items {
		item.substitute(pattern, values)
	}
	for _, field := range n.fields {
		field.substitute(pattern, values)
	}
}

// toolVariable matches the variables that Go, a checker or a shell reads by itself.
var toolVariable = regexp.MustCompile(`(?i)^(c?go|ci$|gh_|github_|runner_|make|bash|sh(ell)?|path$|home$|env$|tz$|lang$|lc_|ld_|node_|npm_|py|skip|update|git_|docker|trivy|semgrep|ginkgo|staticcheck|fixfloor)|test|lint`)

// isUnread reports whether nothing in f's tree reads a variable of the environment. A
// mention in a pipeline does not count if it only sets the variable, or has been resolved.
func (f file) isUnread(variable string) bool {
	reads := regexp.MustCompile(`\$\{?` + regexp.QuoteMeta(variable) + `\b|\$env:` + regexp.QuoteMeta(variable))
	return (!toolVariable.MatchString(variable) || strings.HasSuffix(variable, "_VERSION")) && !f.isReadByCode(variable) && !slices.ContainsFunc(f.tree.Files(), func(name string) bool {
		return strings.HasSuffix(name, "ml") && (formatOf(name, nil) == pipeline || file{f.tree, name, nil}.formatByUse() == pipeline) && reads.Match(f.tree.Read(name))
	})
}

// isReadByCode reports whether anything in f's tree but a pipeline names a variable of the environment.
func (f file) isReadByCode(variable string) bool {
	return slices.ContainsFunc(f.tree.Files(), func(name string) bool {
		return (strings.HasSuffix(name, ".go") || Knows(name)) && formatOf(name, nil) != pipeline && bytes.Contains(f.tree.Read(name), []byte(variable))
	})
}

// sparesOnlyProse reports whether a pattern of paths for which no checks are to run is
// one for documents, pictures and the forge's own settings alone. Those have no bearing on this workflow.
func (f file) sparesOnlyProse(pattern string) bool {
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "**.", "**/*."), "/**/*/*.", "/**/*.")
	code := program.New(f.tree, nil)
	isProse := func(name string) bool {
		isOfForge := strings.HasPrefix(name, ".github/") && name != f.name && !strings.Contains(f.text(), "./"+path.Dir(name)) &&
			(path.Dir(name) == ".github/workflows" || !Knows(name) && forgeSetting.MatchString(name))
		return (fixture.IsDocument(name) || pictures.MatchString(path.Ext(name)) || isOfForge) && !strings.Contains(name, "testdata/") && len(code.Embedders(name)) == 0
	}
	matched := slices.DeleteFunc(slices.Clone(f.tree.Files()), func(name string) bool { return !doublestar.MatchUnvalidated(pattern, name) })
	return (len(matched) > 0 || isProse(pattern)) && !slices.ContainsFunc(matched, func(name string) bool { return !isProse(name) })
}

var (
	pictures     = regexp.MustCompile(`^\.(png|jpe?g|gif|svg|webp)$`)
	forgeSetting = regexp.MustCompile(`^\.github/(ISSUE_TEMPLATE/.*|CODEOWNERS|[\w-]+\.ya?ml)$`)
)

// defaultOfMake returns the value that the Makefile gives a variable unless the environment has it, or nil.
func (f file) defaultOfMake(variable string) *node {
	for _, def := range parseMakefile(f.first(".", makefiles)).variables[variable] {
		if strings.Contains(def.Text, "?=") {
			return &node{file: def.File, line: def.Line, scalar: def.value}
		}
	}
	return nil
}
