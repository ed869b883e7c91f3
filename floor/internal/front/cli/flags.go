package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/intake/newcode"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// flags are those that several commands share.
type flags struct {
	pipeline.Settings
	format, newFromRev, stopOn              string
	explain, diff, strict, runTests, staged bool
	exitCode, dryRun, partial               bool
	all                                     *bool // nil leaves it to the config
}

// outputFlags adds the flags that shape a report. Some commands have further formats.
func (a *app) outputFlags(cmd *cobra.Command, formats ...string) {
	a.formatFlag(cmd, slices.Concat(report.Formats, formats)...)
	cmd.Flags().BoolVar(&a.explain, "explain", false, "list each decision with its place and ID")
	cmd.Flags().BoolVar(&a.diff, "diff", false, "show the edits")
}

// formatFlag adds --format with the given choices. The default is text.
func (a *app) formatFlag(cmd *cobra.Command, formats ...string) {
	a.format = "text"
	cmd.Flags().Var(&option{&a.format, formats}, "format", "write the results as `FORMAT`: "+strings.Join(formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// floorFlags adds the flags that override the config's floor and build.
func (a *app) floorFlags(cmd *cobra.Command) {
	cmd.Flags().Var(fraction(&a.Confidence), "confidence", "apply fixes whose confidence is at least `X` (default 0.75)")
	cmd.Flags().Var(fraction(&a.Blast), "blast", "apply fixes whose blast is at most `X` (default 0.5)")
	cmd.Flags().StringSliceVar(&a.Tags, "tags", nil, "build `TAGS`, separated by commas")
}

// stopFlag adds --stop-on, for the commands that run the gate.
func (a *app) stopFlag(cmd *cobra.Command) {
	choices := []string{string(policy.StopOnAny), string(policy.StopOnWeakens)}
	cmd.Flags().Var(&option{&a.stopOn, choices}, "stop-on", "wait for a person on edits to checks of this `LEVEL`: any (the default), or weakens")
	_ = cmd.RegisterFlagCompletionFunc("stop-on", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// planFlags adds the flags that choose the analyzers and how far they may go,
// and those of [app.floorFlags].
func (a *app) planFlags(cmd *cobra.Command) {
	a.floorFlags(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&a.Selection.Enable, "enable", nil, "also run the rules `NAMES`, or all")
	f.StringSliceVar(&a.Selection.Disable, "disable", nil, "do not run the rules `NAMES`")
	f.StringSliceVar(&a.Selection.Only, "only", nil, "run only the rules `NAMES`")
	f.BoolVar(&a.Selection.Generate, "generate", false, "run the repository's go:generate commands in a scratch copy, to find stale files")
	a.wideFlag(cmd)
	switchFlag(cmd, &a.Tests, "tests", "apply rule fixes in tests too")
	switchFlag(cmd, &a.Linters, "linters", "also run the linters that the config for golangci-lint enables")
	switchFlag(cmd, &a.all, "all", "take in every module of the repository, and the files of every build")
	f.StringVar(&a.newFromRev, "new-from-rev", "", "consider only findings on lines that changed since `REV`")
	f.BoolVar(&a.strict, "strict", false, "exit with 2 if any proposal waits")
	for _, name := range []string{"enable", "disable", "only"} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(pipeline.Names(a.suite), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	}
}

func (a *app) wideFlag(cmd *cobra.Command) {
	switchFlag(cmd, &a.Wide, "wide", "do not hold a rule's fixes for spreading over many files")
}

// switchFlag adds a flag that turns a setting of the config on, or with =false off.
func switchFlag(cmd *cobra.Command, setting **bool, name, usage string) {
	cmd.Flags().VarPF(&override[bool]{setting, strconv.ParseBool}, name, "", usage).NoOptDefVal = "true"
}

// An override is a flag whose value stays nil, and so the config's, until it is given.
type override[T any] struct {
	value **T
	parse func(string) (T, error)
}

func (o *override[T]) Type() string { return fmt.Sprintf("%T", *new(T)) }

func (o *override[T]) String() string {
	if *o.value == nil {
		return ""
	}
	return fmt.Sprint(**o.value)
}

func (o *override[T]) Set(text string) error {
	v, err := o.parse(text)
	*o.value = &v
	return err
}

// fraction returns a flag whose value is a number from 0 to 1.
func fraction(value **float64) *override[float64] {
	return &override[float64]{value, func(text string) (float64, error) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || !(x >= 0 && x <= 1) {
			return 0, errors.New("want a number from 0 to 1")
		}
		return x, nil
	}}
}

// An option is a flag whose value is one of a few.
type option struct {
	value   *string
	allowed []string
}

func (o *option) Type() string   { return "string" }
func (o *option) String() string { return *o.value }

func (o *option) Set(text string) error {
	if !slices.Contains(o.allowed, text) {
		return fmt.Errorf("want one of %s", strings.Join(o.allowed, ", "))
	}
	*o.value = text
	return nil
}

// planOptions returns what the flags ask of a plan for the packages of s that
// match patterns.
func (a *app) planOptions(ctx context.Context, s *pipeline.Session, patterns []string) (pipeline.Options, error) {
	opts := pipeline.Options{Patterns: patterns, AllBuilds: s.Scope.All, Wide: s.Policy.Wide, RunTests: a.runTests, Names: a.format == "html"}
	if a.staged {
		if err := a.onlyStaged(ctx, s, &opts); err != nil {
			return opts, fmt.Errorf("--staged: %w", err)
		}
	}
	if a.newFromRev != "" {
		if err := a.onlyNew(ctx, s, &opts); err != nil {
			return opts, fmt.Errorf("--new-from-rev: %w", err)
		}
	}
	return opts, nil
}

// onlyNew narrows opts further, to the findings in new code.
func (a *app) onlyNew(ctx context.Context, s *pipeline.Session, opts *pipeline.Options) error {
	lines, err := a.newLines(ctx, s.Workspace.Root)
	wanted := opts.Only
	opts.Only = func(d verdict.Finding, files []string) bool {
		src, err := s.Workspace.ReadFile(d.File)
		return (err != nil || lines.Touches(d.File, src, d.Line, d.EndLine)) && (wanted == nil || wanted(d, files))
	}
	return err
}

func (a *app) newLines(ctx context.Context, root string) (*newcode.Set, error) {
	repo, err := git.Open(ctx, root)
	if err != nil {
		return nil, err
	}
	return newcode.Since(ctx, repo, a.newFromRev)
}

// scope returns the modules that a run on patterns is about.
func (a *app) scope(ctx context.Context, patterns []string) workspace.Scope {
	scope := workspace.Scope{Patterns: patterns}
	if a.staged {
		// If git fails, onlyStaged will say so.
		out, _ := (&git.Repo{Root: a.root}).Run(ctx, "diff", "--cached", "--name-only", "-z", "--", "*.go")
		scope.Files = strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
	}
	return scope
}

// onlyStaged narrows opts to the fixes that edit nothing but files whose content
// on disk is staged. What they write is left for the person to stage.
func (a *app) onlyStaged(ctx context.Context, s *pipeline.Session, opts *pipeline.Options) error {
	repo, err := git.Open(ctx, s.Workspace.Root)
	if err != nil {
		return err
	}
	head, err := repo.Head(ctx)
	if err != nil {
		return err
	}
	changes, err := repo.Staged(ctx, head)
	if err != nil {
		return err
	}
	unstaged, err := repo.Unstaged(ctx)
	if err != nil {
		return err
	}
	if opts.Staged, err = repo.Stored(ctx, ""); err != nil {
		return err
	}
	staged := make(map[string]bool)
	var packages []string
	for _, c := range changes {
		partly := slices.Contains(unstaged, c.File)
		staged[c.File] = !partly && c.After != nil
		switch {
		case s.Workspace.File(c.File) == nil || !s.Workspace.PackageOf(c.File).Module.Chosen:
		case partly:
			a.warn(display.Line(c.File) + " has unstaged changes, and is left alone")
		case staged[c.File]:
			packages = append(packages, s.Workspace.PackageOf(c.File).Path)
		}
	}
	opts.Only = func(d verdict.Finding, files []string) bool {
		return staged[d.File] && !slices.ContainsFunc(files, func(name string) bool { return !staged[name] })
	}
	if all, _ := s.Workspace.Match([]string{"all"}); len(packages) == 0 && len(all) > 0 {
		packages = []string{all[0].Path} // none would mean all
	}
	// A hook has no time to analyse packages in which nothing is staged.
	if len(opts.Patterns) == 0 {
		opts.Patterns = packages
	}
	return nil
}
