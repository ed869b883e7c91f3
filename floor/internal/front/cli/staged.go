package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

func (a *app) stagedFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.staged, "staged", false, "consider only staged files, and leave alone any that has unstaged work")
}

// onlyStaged narrows opts to the fixes that edit nothing but wholly staged
// files, under --staged. What they write is left for the person to stage.
func (a *app) onlyStaged(ctx context.Context, s *pipeline.Session, opts *pipeline.Options) error {
	if !a.staged {
		return nil
	}
	staged, partly, err := stagedFiles(ctx, s.Workspace.Root)
	if err != nil {
		return fmt.Errorf("--staged: %w", err)
	}
	for _, name := range partly {
		if s.Workspace.File(name) != nil {
			a.warn(display.Line(name) + " has unstaged changes, and is left alone")
		}
	}
	wanted := opts.Only
	opts.Only = func(d verdict.Finding, files []string) bool {
		return slices.Contains(staged, d.File) && !slices.ContainsFunc(files, func(name string) bool { return !slices.Contains(staged, name) }) &&
			(wanted == nil || wanted(d, files))
	}
	// A hook has no time to analyse packages in which nothing is staged.
	if len(opts.Patterns) == 0 {
		for _, name := range staged {
			if s.Workspace.File(name) != nil {
				opts.Patterns = append(opts.Patterns, s.Workspace.PackageOf(name).Path)
			}
		}
		if all := s.Workspace.Packages(); len(opts.Patterns) == 0 && len(all) > 0 {
			opts.Patterns = []string{all[0].Path} // none would mean all
		}
	}
	return nil
}

// stagedFiles returns the staged files whose content on disk is the index's,
// and those where it is not.
func stagedFiles(ctx context.Context, root string) (wholly, partly []string, err error) {
	repo, err := git.Open(ctx, root)
	if err != nil {
		return nil, nil, err
	}
	head, err := repo.Head(ctx)
	if err != nil {
		return nil, nil, err
	}
	changes, err := repo.Staged(ctx, head)
	if err != nil {
		return nil, nil, err
	}
	unstaged, err := repo.Unstaged(ctx)
	for _, c := range changes {
		if slices.Contains(unstaged, c.File) {
			partly = append(partly, c.File)
		} else if c.After != nil {
			wholly = append(wholly, c.File)
		}
	}
	return wholly, partly, err
}
