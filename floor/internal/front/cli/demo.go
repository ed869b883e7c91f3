package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/front/sample"
)

func (a *app) demoCommand() *cobra.Command {
	var keep bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run fix on a sample module, in a temporary folder",
		Long: `Demo unpacks a small module into a temporary folder and runs the real fix on it,
with --generate. It touches nothing of yours.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if a.Dir, err = os.MkdirTemp("", "fixfloor-demo-"); err != nil {
				return err
			}
			if !keep {
				defer func() { _ = os.RemoveAll(a.Dir) }() // the system clears what is left
			}
			if err := cmp.Or(
				sample.Unpack(a.Dir),
				// The sample is a repository of its own, wherever the folder lies.
				os.Mkdir(filepath.Join(a.Dir, ".git"), 0o777),
				os.Setenv("GOWORK", "off"),
				os.Setenv("GOFLAGS", "-buildvcs=false"),
				a.findRoot(cmd, nil),
			); err != nil {
				return err
			}
			a.Selection.Generate = true
			err = a.apply(cmd, nil, planFixes)
			if keep {
				fmt.Fprintf(a.stderr, "\nThe sample is in %s\n", a.Dir)
			}
			return errors.Join(err, os.Remove(filepath.Join(a.Dir, ".git")))
		},
	}
	a.outputFlags(cmd)
	a.floorFlags(cmd)
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the sample, to try the other commands on")
	return cmd
}
