package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/newcode"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// planOptions returns what the flags ask of a plan for the packages of s that
// match patterns.
func (a *app) planOptions(ctx context.Context, s *pipeline.Session, patterns []string) (pipeline.Options, error) {
	opts := pipeline.Options{Patterns: patterns, Wide: a.wide, RunTests: a.runTests, Names: a.format == "html"}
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
	repo, err := git.Open(ctx, s.Workspace.Root)
	if err != nil {
		return err
	}
	lines, err := newcode.Since(ctx, repo, a.newFromRev)
	wanted := opts.Only
	opts.Only = func(d verdict.Finding, files []string) bool {
		src, err := s.Workspace.ReadFile(d.File)
		return (err != nil || lines.Touches(d.File, src, d.Line, d.EndLine)) && (wanted == nil || wanted(d, files))
	}
	return err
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
	staged := make(map[string]bool)
	var packages []string
	for _, c := range changes {
		partly := slices.Contains(unstaged, c.File)
		staged[c.File] = !partly && c.After != nil
		switch {
		case s.Workspace.File(c.File) == nil:
		case partly:
			a.warn(display.Line(c.File) + " has unstaged changes, and is left alone")
		case staged[c.File]:
			packages = append(packages, s.Workspace.PackageOf(c.File).Path)
		}
	}
	opts.Only = func(d verdict.Finding, files []string) bool {
		return staged[d.File] && !slices.ContainsFunc(files, func(name string) bool { return !staged[name] })
	}
	if all := s.Workspace.Packages(); len(packages) == 0 && len(all) > 0 {
		packages = []string{all[0].Path} // none would mean all
	}
	// A hook has no time to analyse packages in which nothing is staged.
	if len(opts.Patterns) == 0 {
		opts.Patterns = packages
	}
	return nil
}
