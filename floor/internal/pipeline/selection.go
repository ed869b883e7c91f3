package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// A Selection is a command's choice of analyzers, by name. The zero Selection
// leaves it to the config.
type Selection struct {
	Enable, Disable, Only []string
	// Generate allows the analyzers that run the repository's own commands.
	// Nothing else does, since the config is the repository's too.
	Generate bool
}

// Choose returns the analyzers of suite that are to run.
func (s Selection) Choose(suite []*analysis.Analyzer, p *policy.Policy) (enabled []*analysis.Analyzer, err error) {
	for _, name := range slices.Concat(s.Enable, s.Disable, s.Only) {
		if _, err := Lookup(suite, name); err != nil && name != "all" {
			return nil, err
		}
	}
	for _, a := range suite {
		named := func(names []string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, a.Name) })
		}
		// Each choice overrides those before it, and a name overrides "all".
		generator := generates(a)
		on := !floor.TermsOf(a).OnRequest || generator
		for _, lists := range [][2][]string{{p.Enable, p.Disable}, {s.Enable, s.Disable}} {
			on = (on || slices.Contains(lists[0], "all")) && !slices.Contains(lists[1], "all")
			on = (on || named(lists[0])) && !named(lists[1])
		}
		if len(s.Only) > 0 {
			on = (named(s.Only) || slices.Contains(s.Only, "all")) && !named(s.Disable)
		}
		if generator && !s.Generate && (named(s.Enable) || named(s.Only)) {
			return nil, fmt.Errorf("%s runs the repository's go:generate commands, so it needs --generate", a.Name)
		}
		if on && (!generator || s.Generate) {
			enabled = append(enabled, a)
		}
	}
	return enabled, nil
}

// Lookup returns the analyzer with the given name, in either case.
func Lookup(suite []*analysis.Analyzer, name string) (*analysis.Analyzer, error) {
	distance := func(a *analysis.Analyzer) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(a.Name))
	}
	if len(suite) == 0 {
		return nil, fmt.Errorf("unknown rule %q", name)
	}
	nearest := slices.MinFunc(suite, func(a, b *analysis.Analyzer) int { return distance(a) - distance(b) })
	if distance(nearest) > 0 {
		return nil, fmt.Errorf("unknown rule %q; the nearest is %q, and \"fixfloor rules\" lists them all", name, nearest.Name)
	}
	return nearest, nil
}

// Names returns the analyzers' names.
func Names(analyzers []*analysis.Analyzer) []string {
	names := make([]string, len(analyzers))
	for i, a := range analyzers {
		names[i] = a.Name
	}
	return names
}
