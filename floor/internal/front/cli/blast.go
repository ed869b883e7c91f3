package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

func (a *app) blastCommand() *cobra.Command {
	var (
		effect string
		depth  uint16
	)
	cmd := &cobra.Command{
		Use:   "blast SYMBOL",
		Short: "Show what a change to a declaration would reach",
		Long: `Blast shows the readers and callers that a change to a declaration would reach, in
every module and build, nearest first, and the tests to run. SYMBOL is
import/path.Name, pkg.Type.Method or file.go:LINE.`,
		Example: `  fixfloor blast limits.MaxBatch
  fixfloor blast --effect shape store.DB.Flush
  fixfloor blast --format dot internal/store/db.go:42`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, node, err := a.lookUp(cmd.Context(), args[0], workspace.Scope{})
			if err != nil {
				return err
			}
			d := s.Suppose(node, verdict.Effect(effect), true)
			a.progress.clear()
			switch {
			case slices.Contains(report.GraphFormats, a.format):
				return report.WriteGraph(a.stdout, &d, a.format)
			case a.format == "text":
				return report.WriteReach(a.stdout, &d, placeTests(s.Snapshot.Graph(), d.Blast.Tests), int(depth))
			}
			return a.print(cmd, &verdict.Report{Floor: s.Policy.Floor, Decisions: []verdict.Decision{d}}, s.Workspace.ReadFile)
		},
	}
	a.outputFlags(cmd, report.GraphFormats...)
	a.floorFlags(cmd)
	cmd.Flags().Var(&option{&effect, []string{"body", "value", "shape"}}, "effect",
		"suppose a change to its body, value or shape (default: by its kind)")
	cmd.Flags().Uint16Var(&depth, "depth", 0, "list what is reached up to distance `N` (default: as far as fits on a screen)")
	return cmd
}

// lookUp finds a symbol, in a session that has chosen its module and so has all
// that use it.
func (a *app) lookUp(ctx context.Context, symbol string, scope workspace.Scope) (*pipeline.Session, *graph.Node, error) {
	s, err := a.open(ctx, scope)
	if err != nil {
		return nil, nil, err
	}
	node, err := s.Snapshot.Graph().Lookup(a.fromRoot(s.Workspace, symbol))
	switch {
	case err == nil && !s.Workspace.PackageOf(node.File).Module.Chosen:
		return a.lookUp(ctx, symbol, workspace.Scope{Files: []string{node.File}})
	case errors.Is(err, graph.ErrNoMatch) && !s.Scope.All && len(s.Workspace.OmittedModules([]string{"all"})) > 0:
		return a.lookUp(ctx, symbol, workspace.Scope{All: true})
	}
	return s, node, err
}

// fromRoot makes the file in a "file.go:LINE" relative to the root, if it is one
// from the working folder.
func (a *app) fromRoot(ws *workspace.Workspace, symbol string) string {
	stem, line, ok := strings.Cut(symbol, ".go:")
	dir, err := disk.RealPath(filepath.Dir(a.path(stem + ".go")))
	if name := ws.Rel(filepath.Join(dir, filepath.Base(stem+".go"))); ok && err == nil && ws.File(name) != nil {
		return name + ":" + line
	}
	return symbol
}

// placeTests returns the named tests with their places.
func placeTests(g *graph.Graph, names []string) (tests []verdict.Reached) {
	for _, name := range names {
		if n := g.Node(name); n != nil {
			tests = append(tests, verdict.Reached{Name: name, File: n.File, Line: n.Line})
		}
	}
	return tests
}
