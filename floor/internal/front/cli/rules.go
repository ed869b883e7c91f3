package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/task/upgrade"
)

func (a *app) rulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "rules [NAME]",
		Short:     "List the rules, or explain one and its precondition",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: pipeline.Names(a.suite),
		RunE:      a.rules,
	}
	a.formatFlag(cmd, "text", "json")
	return cmd
}

// summaries returns what each analyzer does, by name.
func (a *app) summaries() map[string]string {
	summaries := map[string]string{upgrade.Rule: upgrade.Summary}
	for _, an := range a.suite {
		summaries[an.Name] = describeRule(an).Summary
	}
	return summaries
}

// A rule describes an analyzer.
type rule struct {
	Name         string     `json:"name"`
	Summary      string     `json:"summary"`
	Derivation   floor.Kind `json:"derivation"`
	Precondition string     `json:"precondition,omitempty"`
	// Needs is the flag that turns the rule on, if it is off by default.
	Needs string `json:"needs,omitempty"`
	URL   string `json:"url,omitempty"`
}

func describeRule(an *analysis.Analyzer) rule {
	terms := floor.TermsOf(an)
	summary, _, _ := strings.Cut(strings.TrimSpace(an.Doc), "\n\n")
	r := rule{Name: an.Name, Summary: strings.Join(strings.Fields(summary), " "), Derivation: terms.Kind, Precondition: terms.Precondition, URL: an.URL}
	if terms.Kind == floor.Codegen {
		r.Needs = "--generate"
	} else if terms.OnRequest {
		r.Needs = "--enable"
	}
	return r
}

func (a *app) rules(cmd *cobra.Command, args []string) error {
	// Only a repository with rules of its own has anything to add, or to get wrong.
	if a.findRoot(cmd, args) == nil && disk.Exists(filepath.Join(a.root, policy.RulesDir)) {
		if _, err := a.open(cmd.Context(), workspace.Scope{}); err != nil {
			return err
		}
		a.progress.clear()
	}
	analyzers := slices.SortedFunc(slices.Values(a.suite), func(a, b *analysis.Analyzer) int {
		// Those with numbers for names go last.
		return cmp.Or(cmp.Compare(min(b.Name[0]/'a', 1), min(a.Name[0]/'a', 1)), cmp.Compare(a.Name, b.Name))
	})
	if len(args) == 1 {
		an, err := pipeline.Lookup(a.suite, args[0])
		if err != nil {
			return err
		}
		analyzers = []*analysis.Analyzer{an}
	}
	var rules []rule
	for _, an := range analyzers {
		rules = append(rules, describeRule(an))
	}
	if a.format == "json" {
		return display.JSON(a.stdout, struct {
			Version int    `json:"version"`
			Rules   []rule `json:"rules"`
		}{1, rules})
	}
	if len(args) == 1 {
		_, err := fmt.Fprintln(a.stdout, strings.TrimSpace(rules[0].Name+": "+wrapLongLines(analyzers[0].Doc)+"\n\n"+rules[0].URL))
		return err
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "RULE\tAT BEST\tRUNS\tWHAT IT DOES")
	for _, r := range rules {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", r.Name, r.Derivation, cmp.Or(r.Needs, "always"), r.Summary)
	}
	fmt.Fprintln(w, "\nA fix earns its rule's best derivation only where the precondition holds: see \"fixfloor rules NAME\".")
	return w.Flush()
}

// wrapLongLines breaks the lines of prose in doc that a terminal would.
func wrapLongLines(doc string) string {
	const width = 80
	lines := strings.Split(strings.TrimSpace(doc), "\n")
	for i, line := range lines {
		if len(line) > width+10 && line[0] != '\t' && line[0] != ' ' {
			lines[i] = display.Wrap(line, 0, width)
		}
	}
	return strings.Join(lines, "\n")
}
