package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// flags are those that several commands share.
type flags struct {
	dir               string
	format            choice
	explain, diff     bool
	confidence, blast fraction
	tags              []string
	selection         pipeline.Selection
	wide, tests       bool
	strict            bool
	runTests          bool
	staged            bool
	newFromRev        string
}

// outputFlags adds the flags that shape a report. Some commands have further formats.
func (a *app) outputFlags(cmd *cobra.Command, formats ...string) {
	formats = slices.Concat(report.Formats, formats)
	a.formatFlag(cmd, formats...)
	cmd.Flags().BoolVar(&a.explain, "explain", false, "list each decision with its place and ID")
	cmd.Flags().BoolVar(&a.diff, "diff", false, "show the edits")
}

// formatFlag adds --format with the given choices. The default is text.
func (a *app) formatFlag(cmd *cobra.Command, formats ...string) {
	a.format.value = "text"
	cmd.Flags().Var(&option{&a.format, formats}, "format", "write the results as `FORMAT`: "+strings.Join(formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// floorFlags adds the flags that override the config's floor and build.
func (a *app) floorFlags(cmd *cobra.Command) {
	cmd.Flags().Var(&a.confidence, "confidence", "apply fixes whose confidence is at least `X` (default 0.75)")
	cmd.Flags().Var(&a.blast, "blast", "apply fixes whose blast is at most `X` (default 0.5)")
	cmd.Flags().StringSliceVar(&a.tags, "tags", nil, "build `TAGS`, separated by commas")
}

// planFlags adds the flags that choose the analyzers and how far they may go.
func (a *app) planFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&a.selection.Enable, "enable", nil, "also run the rules `NAMES`, or all")
	f.StringSliceVar(&a.selection.Disable, "disable", nil, "do not run the rules `NAMES`")
	f.StringSliceVar(&a.selection.Only, "only", nil, "run only the rules `NAMES`")
	f.BoolVar(&a.selection.Generate, "generate", false, "run the repository's go:generate commands in a scratch copy, to find stale files")
	f.BoolVar(&a.wide, "wide", false, "do not hold a rule's fixes for spreading over many files")
	f.BoolVar(&a.tests, "tests", false, "apply rule fixes in tests too")
	f.StringVar(&a.newFromRev, "new-from-rev", "", "consider only findings on lines that changed since `REV`")
	f.BoolVar(&a.strict, "strict", false, "exit with 2 if any proposal waits")
	for _, name := range []string{"enable", "disable", "only"} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(pipeline.Names(a.suite), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	}
}

// planOptions returns what the flags ask of a plan.
func (a *app) planOptions(patterns []string) pipeline.Options {
	return pipeline.Options{Patterns: patterns, Wide: a.wide, RunTests: a.runTests, Names: a.format.value == "html"}
}

// override lays the flags over the config.
func (f *flags) override(p *policy.Policy) {
	if f.confidence.set {
		p.Floor.Confidence = f.confidence.value
	}
	if f.blast.set {
		p.Floor.Blast = f.blast.value
	}
	p.Tests = f.tests
	if len(f.tags) > 0 {
		p.Tags = strings.Fields(strings.Join(f.tags, " "))
	}
}

// A fraction is a flag's number from 0 to 1.
type fraction struct {
	value float64
	set   bool
}

func (f *fraction) Type() string { return "number" }

func (f *fraction) String() string {
	if !f.set {
		return ""
	}
	return fmt.Sprint(f.value)
}

func (f *fraction) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value >= 0 && value <= 1) {
		return errors.New("want a number from 0 to 1")
	}
	*f = fraction{value, true}
	return nil
}

// A choice is the value of a flag, and an option is one command's view of it.
type (
	choice struct{ value string }
	option struct {
		*choice
		allowed []string
	}
)

func (o *option) Type() string   { return "string" }
func (o *option) String() string { return o.value }

func (o *option) Set(text string) error {
	if !slices.Contains(o.allowed, text) {
		return fmt.Errorf("want one of %s", strings.Join(o.allowed, ", "))
	}
	o.value = text
	return nil
}
