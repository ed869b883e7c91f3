package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
)

func (a *app) blastCommand() *cobra.Command {
	var effect string
	cmd := &cobra.Command{
		Use:   "blast SYMBOL",
		Short: "Show what a change to a declaration would reach",
		Long: `Blast shows the readers and callers that a change to a declaration would reach, in
the whole workspace, and the tests to run. SYMBOL is import/path.Name,
pkg.Type.Method or file.go:LINE.`,
		Example: `  fixfloor blast limits.MaxBatch
  fixfloor blast --effect shape store.DB.Flush
  fixfloor blast --format dot internal/store/db.go:42`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.open(cmd.Context())
			if err != nil {
				return err
			}
			graph := s.Snapshot.Graph()
			node, err := graph.Lookup(a.fromRoot(s.Workspace, args[0]))
			if err != nil {
				return err
			}
			d := s.Suppose(node, verdict.Effect(effect), true)
			a.progress.clear()
			switch {
			case slices.Contains(report.GraphFormats, a.format):
				return report.WriteGraph(a.stdout, &d, a.format)
			case a.format == "text":
				return writeBlast(a.stdout, &d)
			}
			return a.print(cmd, &verdict.Report{Floor: s.Policy.Floor, Decisions: []verdict.Decision{d}}, s.Workspace.ReadFile)
		},
	}
	a.outputFlags(cmd, report.GraphFormats...)
	a.floorFlags(cmd)
	cmd.Flags().Var(&option{&effect, []string{"body", "value", "shape"}}, "effect",
		"suppose a change to its body, value or shape (default: by its kind)")
	return cmd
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

func writeBlast(w io.Writer, d *verdict.Decision) error {
	var out strings.Builder
	b := d.Blast
	fmt.Fprintf(&out, "%s:%d: %s\n", display.Line(d.File), d.Line, d.Message)
	fmt.Fprintf(&out, "blast %s: %s in %s, reach %v\n", b.Blast, display.Count(b.Files, "file"), display.Count(b.Packages, "package"), b.Reach)
	if d.Act == floor.Apply {
		out.WriteString("A rule's fix here would be applied.\n")
	} else {
		fmt.Fprintf(&out, "A rule's fix here would be proposed: %s\n", display.Line(d.Why))
	}
	for i, r := range b.Reached {
		if i == 0 || b.Reached[i-1].Distance != r.Distance {
			fmt.Fprintf(&out, "\ndistance %d\n", r.Distance)
		}
		fmt.Fprintf(&out, "  %s\n", r.Name)
	}
	if len(b.Tests) > 0 {
		fmt.Fprintf(&out, "\ntests\n  %s\n", strings.Join(b.Tests, "\n  "))
	}
	_, err := io.WriteString(w, out.String())
	return err
}
