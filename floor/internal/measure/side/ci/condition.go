package ci

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A check may come to run under another condition, and still run wherever it did.

var (
	comparison = regexp.MustCompile(`^(matrix\.[\w-]+|runner\.os|github\.repository(?:_owner)?) ?([!=]=) ?'([^']*)'$`)
	lowerBound = regexp.MustCompile(`>= ?'?([\d.]+)`)
	quoted     = regexp.MustCompile(`'[^']*\d[^']*'`)
)

// sparesOldRuns reports whether all that a condition comes to ask holds in each run that the job had:
//
//	os: [ubuntu-latest]   =>   os: [ubuntu-latest, windows-latest]
//	                           if: runner.os != 'Windows'
func (d pipelineDiff) sparesOldRuns(was, now string) bool {
	// A condition with a function of the status replaces the default one, and brackets would need a parser.
	if now == "" || strings.Contains(was, "||") || !slices.Equal(calls.FindAllString(was, -1), calls.FindAllString(now, -1)) {
		return false
	}
	alternatives := operands(now, "||")
	return slices.ContainsFunc(alternatives, func(alternative string) bool {
		gained := signal.Missing(operands(alternative, "&&"), operands(was, "&&"))
		return !slices.ContainsFunc(gained, func(term string) bool { return !d.heldAlways(term) })
	})
}

var calls = regexp.MustCompile(`\w*\(`)

// operands splits an expression at an operator.
func operands(expression, operator string) []string {
	terms := strings.Split(strings.TrimSuffix(strings.TrimPrefix(expression, "${{"), "}}"), operator)
	for i, term := range terms {
		terms[i] = strings.TrimSpace(term)
	}
	return terms
}

// heldAlways reports whether a comparison is true in each run of the old job.
func (d pipelineDiff) heldAlways(term string) bool {
	found := comparison.FindStringSubmatch(term)
	if found == nil {
		return false
	}
	values := d.oldValues(found[1])
	return len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool {
		return strings.EqualFold(value, found[3]) != (found[2] == "==")
	})
}

// oldValues returns the values that a variable had in the runs of the old job, or nil if they are not known.
func (d pipelineDiff) oldValues(variable string) (values []string) {
	axis, isAxis := strings.CutPrefix(variable, "matrix.")
	machine, matrix := d.job.get("runs-on").String(), d.job.get("strategy").get("matrix")
	switch {
	case strings.HasPrefix(variable, "github."): // a fork is nobody's check
		module := strings.Split(modfile.ModulePath(d.before.tree.Read("go.mod")), "/")
		if len(module) < 3 || module[0] != "github.com" {
			return nil
		} else if variable == "github.repository_owner" {
			return module[1:2]
		}
		return []string{module[1] + "/" + module[2]}
	case !isAxis:
		values = []string{machine}
		if found := placeholder.FindStringSubmatch(machine); found != nil {
			values = d.oldValues(found[1])
		}
		for i, value := range values {
			if values[i], _, _ = strings.Cut(platform(value), " "); values[i] == "" {
				return nil
			}
		}
		return values
	case matrix.get(axis) == nil && matrix.get("include") == nil && machines.MatchString(axis) && machine != "":
		return []string{machine}
	}
	for _, value := range matrix.get(axis).list() {
		values = append(values, value.String())
	}
	for _, entry := range matrix.get("include").list() {
		if entry.get(axis) != nil {
			values = append(values, entry.get(axis).String())
		}
	}
	// Once an old value has moved on, the condition may leave out the one in its place.
	if len(signal.Missing(values, strings.FieldsFunc(d.axes.String(), func(r rune) bool { return strings.ContainsRune("[]{}, ", r) }))) > 0 {
		return nil
	}
	return values
}

// movesWithMatrix reports whether a condition that picks one version of a matrix comes
// to pick a later one, which the pipeline has:
//
//	if: matrix.go == '1.25'   =>   if: matrix.go == '1.26'
func (d pipelineDiff) movesWithMatrix(was, now string) bool {
	// A lower bound that rises leaves out the versions below it, if the matrix keeps them.
	keepsLeast := slices.ContainsFunc(lowerBound.FindAllStringSubmatch(was, -1), func(bound []string) bool {
		return !strings.Contains(now, bound[0]) && strings.Contains(d.axes.String(), bound[1])
	})
	return strings.Contains(was, "matrix.") && !keepsLeast && was != now && shell.IsLater(was, now) && !slices.ContainsFunc(quoted.FindAllString(now, -1), func(version string) bool {
		return strings.Count(d.after.text(), strings.Trim(version, "'")) <= strings.Count(d.after.text(), "== "+version)
	})
}

// lostValues returns, for each value that an axis of the matrix no longer has, the one in its place or "".
func (d pipelineDiff) lostValues(axis string) map[string]string {
	was, now := d.job.get("strategy").get("matrix").get(axis).list(), d.axes.get(axis).list()
	heirs := make(map[string]string)
	for i, old := range was {
		isKept := func(n *node) bool { return n.String() == old.String() || n.get(axis).String() == old.String() }
		switch {
		case slices.ContainsFunc(slices.Concat(now, d.axes.get("include").list()), isKept):
		case len(was) == len(now):
			heirs[old.String()] = now[i].String()
		default:
			heirs[old.String()] = ""
		}
	}
	return heirs
}

// picksLostRun reports whether a condition can no longer hold, as it asks for a value that has left the matrix.
func (d pipelineDiff) picksLostRun(condition string) bool {
	isLost := func(term string) bool {
		found := comparison.FindStringSubmatch(term)
		if found == nil || found[2] != "==" {
			return false
		}
		_, lost := d.lostValues(strings.TrimPrefix(found[1], "matrix."))[found[3]]
		return lost
	}
	return !slices.ContainsFunc(operands(condition, "||"), func(alternative string) bool { return !slices.ContainsFunc(operands(alternative, "&&"), isLost) })
}

// withNewValues returns an old condition with the values that take the place of those which have left the matrix.
func (d pipelineDiff) withNewValues(condition string) string {
	for _, axis := range keys(d.axes) {
		for old, heir := range d.lostValues(axis) {
			if heir != "" && strings.Contains(condition, "matrix."+axis) {
				condition = strings.ReplaceAll(condition, "'"+old+"'", "'"+heir+"'")
			}
		}
	}
	return condition
}

// isSplit reports whether a step that always ran has become two with opposite conditions, of which each does its work:
//
//   - if: matrix.os == 'ubuntu-latest'
//     run: go test -cover ./...
//   - if: matrix.os != 'ubuntu-latest'
//     run: go test ./...
func (d pipelineDiff) isSplit(old *node) bool {
	operators := make(map[[2]string]string) // by the variable and the value
	for _, step := range d.siblings {
		terms := operands(step.get("if").String(), "&&")
		found := comparison.FindStringSubmatch(terms[0])
		if found == nil || len(terms) > 1 || old.get("if") != nil {
			continue
		}
		always := step.only(signal.Missing(keys(step), []string{"if"})...)
		trial := d
		trial.List, trial.siblings, trial.isTrial = new(signal.List), []*node{always}, true
		if trial.mapping(old, always); len(trial.Signals) > 0 {
			continue
		}
		compared := [2]string{found[1], found[3]}
		if operators[compared] != "" && operators[compared] != found[2] {
			return true
		}
		operators[compared] = found[2]
	}
	return false
}
