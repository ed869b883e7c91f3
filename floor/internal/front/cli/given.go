package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fixfloor/fixfloor/floor/internal/front/report"
)

// A command that a report suggests keeps all flags but those that only shape the
// output, and those that take the fixes beyond the work tree, each of which is for
// a person to grant.
var notRepeated = []string{"dir", "format", "explain", "diff", "strict", "exit-code", "dry-run", "commit", "push", "comment", "pr"}

// notForShow are the flags of fix that show lacks.
var notForShow = []string{"staged", "run-tests"}

// given returns the arguments that cmd was run with.
func (a *app) given(cmd *cobra.Command) report.Given {
	g := report.Given{Dir: a.Dir, Patterns: cmd.Flags().Args(), DryRun: a.dryRun}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		switch {
		case slices.Contains(notRepeated, f.Name):
		case slices.Contains(notForShow, f.Name):
			g.Run = append(g.Run, spell(f)...)
		default:
			g.Flags = append(g.Flags, spell(f)...)
		}
	})
	return g
}

// spell returns the words that set f as it is.
func spell(f *pflag.Flag) []string {
	name, value := "--"+f.Name, f.Value.String()
	if list, ok := f.Value.(pflag.SliceValue); ok {
		value = strings.Join(list.GetSlice(), ",")
	}
	switch f.NoOptDefVal {
	case "":
		return []string{name, value}
	case value:
		return []string{name}
	}
	return []string{name + "=" + value}
}
