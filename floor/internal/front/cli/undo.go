package cli

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/store/undo"
)

func (a *app) undoCommand() *cobra.Command {
	var dryRun, unverified bool
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take back the last run, or one fix",
		Long: `Undo takes back the fixes of the last run that wrote any; run it again for the run
before. With an ID, which log shows, it takes back that fix or that sweep.

Later edits to other lines are kept. If the fix's own lines were edited, or the
result would not compile, it changes nothing and exits with 1.`,
		Example: `  fixfloor undo
  fixfloor undo 3fa91c2e --dry-run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.undo(cmd, args, dryRun, unverified) },
	}
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "show the edits, and make none")
	cmd.Flags().BoolVar(&unverified, "no-verify", false, "do not type-check the result, as when the fix had repaired the build")
	return cmd
}

func (a *app) undo(cmd *cobra.Command, args []string, dryRun, unverified bool) error {
	ctx := cmd.Context()
	repo, err := a.lock(cmd)
	if err != nil {
		return err
	}
	defer repo.release()
	u, err := findUndo(repo.Repo, repo.store.Log, args)
	if err != nil {
		return err
	}

	var source undo.Source = workTree(reader(a.root))
	s, err := a.open(ctx, workspace.Scope{Files: filesOf(u.Fixes)})
	if err == nil {
		source = s.Workspace
	} else if !unverified {
		return fmt.Errorf("%w\nnothing was undone; --no-verify does without loading the code", err)
	}
	batch, err := u.Batch(source)
	if err != nil {
		return fmt.Errorf("nothing was undone: %s", strings.ReplaceAll(err.Error(), "\n", "\n\t"))
	}
	if !unverified {
		if err := s.Verify(ctx, batch.Changes); err != nil {
			return fmt.Errorf("nothing was undone, as the code would not compile: %w\n--no-verify undoes it anyway", err)
		}
	}

	a.progress.clear()
	verb := "undid"
	if dryRun {
		verb = "would undo"
		report.Changes(a.stdout, batch.Changes, colorful(a.stdout))
	} else if err := repo.Write(ctx, batch); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "%s %s in %s, from the run of %s\n", verb, countByRule(u.Fixes),
		display.Count(len(batch.Changes), "file"), u.Run.Time.Local().Format("2006-01-02 15:04"))
	if dryRun {
		return nil
	}
	if err := repo.store.Undo(u.Fixes); err != nil {
		return fmt.Errorf("the files were restored, but: %w", err)
	}
	return nil
}

// findUndo returns what the arguments ask to take back.
func findUndo(repo *journal.Repo, log *record.Log, args []string) (*undo.Undo, error) {
	if len(args) == 0 {
		return undo.Find(repo.History(), nil)
	}
	id := args[0]
	ids := map[string]bool{id: true}
	for _, e := range log.Events {
		if e.Sweep == id && id != "" {
			ids[e.ID] = true
		}
	}
	u, err := undo.Find(repo.History(), func(f patch.Fix) bool { return ids[f.ID] })
	if !errors.Is(err, undo.ErrNothing) {
		return u, err
	}
	switch e := log.Latest()[id]; {
	case e == nil:
		return nil, fmt.Errorf("no fix has the ID %q; see \"fixfloor log\"", id)
	case e.Kind == record.Undone:
		return nil, fmt.Errorf("%s was undone already", id)
	case e.Kind == record.Applied || e.Kind == record.Accepted && e.Origin != record.Gate:
		return nil, fmt.Errorf("the journal of %s is no longer kept", id)
	}
	return nil, fmt.Errorf("fixfloor has written nothing for %s", id)
}

func filesOf(fixes []patch.Fix) (files []string) {
	for _, f := range fixes {
		for _, p := range f.Patches {
			files = append(files, p.File)
		}
	}
	return files
}

// countByRule returns "3 fixes (any 2, minmax 1)".
func countByRule(fixes []patch.Fix) string {
	if len(fixes) == 1 {
		return fmt.Sprintf("the fix %s (%s)", fixes[0].ID, display.Line(fixes[0].Rule))
	}
	counts := make(map[string]int)
	for _, f := range fixes {
		counts[f.Rule]++
	}
	var parts []string
	for _, rule := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", display.Line(rule), counts[rule]))
	}
	return fmt.Sprintf("%d fixes (%s)", len(fixes), strings.Join(parts, ", "))
}

// A workTree stands in for a workspace that does not load.
type workTree func(name string) ([]byte, error)

func (read workTree) ReadFile(name string) ([]byte, error) { return read(name) }

// PackageName knows only the standard library, whose names follow from their paths.
func (workTree) PackageName(importPath string) string {
	if strings.Contains(importPath, ".") {
		return ""
	}
	return path.Base(strings.TrimSuffix(importPath, "/v2"))
}
