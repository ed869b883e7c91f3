package cli

import (
	"context"
	"fmt"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/newcode"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// onlyNew narrows opts to the findings in new code, under --new-from-rev.
func (a *app) onlyNew(ctx context.Context, s *pipeline.Session, opts *pipeline.Options) error {
	if a.newFromRev == "" {
		return nil
	}
	repo, err := git.Open(ctx, s.Workspace.Root)
	if err != nil {
		return fmt.Errorf("--new-from-rev: %w", err)
	}
	lines, err := newcode.Since(ctx, repo, a.newFromRev)
	if err != nil {
		return fmt.Errorf("--new-from-rev: %w", err)
	}
	wanted := opts.Only
	opts.Only = func(d verdict.Finding, files []string) bool {
		src, err := s.Workspace.ReadFile(d.File)
		return (err != nil || lines.Touches(d.File, src, d.Line, d.EndLine)) && (wanted == nil || wanted(d, files))
	}
	return nil
}
