package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/task/strength"
)

type strengthFlags struct {
	least *float64
	shard *verdict.Shard
	merge bool
	jobs  uint8
}

func (a *app) strengthCommand() *cobra.Command {
	var f strengthFlags
	cmd := &cobra.Command{
		Use:   "strength [packages]",
		Short: "Show which faults the tests would miss",
		Long: `Strength puts small faults, called mutants, into the packages one at a time, and
runs the tests that reach each. It shows those with which the tests still pass.

It runs your tests with faults in the code under them. They run in a scratch copy,
which keeps the work tree as it is, and is no sandbox.`,
		Example: `  fixfloor strength ./store
  fixfloor strength --new-from-rev origin/main --min 80
  fixfloor strength --shard 2/4 --format json > 2.json
  fixfloor strength --merge 1.json 2.json 3.json 4.json`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.strength(cmd, args, &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&a.newFromRev, "new-from-rev", "", "mutate only the lines that changed since `REV`")
	flags.Var(&override[float64]{&f.least, parsePercent}, "min", "exit with 2 if less than `PERCENT` of the mutants are caught")
	flags.Var(&override[verdict.Shard]{&f.shard, strength.ParseShard}, "shard", "try only one part of the mutants, `K/N`")
	flags.BoolVar(&f.merge, "merge", false, "run nothing, and join the shards whose JSON files are the arguments")
	flags.Uint8Var(&f.jobs, "jobs", 0, "run `N` tests at once (default: one for each core)")
	flags.BoolVar(&a.explain, "explain", false, "show the mutants that no test runs too")
	flags.StringSliceVar(&a.Tags, "tags", nil, "build `TAGS`, separated by commas")
	switchFlag(cmd, &a.all, "all", "take in every module of the repository")
	a.formatFlag(cmd, report.Formats...)
	cmd.MarkFlagsMutuallyExclusive("merge", "shard")
	cmd.MarkFlagsMutuallyExclusive("merge", "new-from-rev")
	return cmd
}

func parsePercent(text string) (float64, error) {
	x, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || !(x >= 0 && x <= 100) {
		return 0, errors.New("want a number from 0 to 100")
	}
	return x, nil
}

func (a *app) strength(cmd *cobra.Command, args []string, f *strengthFlags) (err error) {
	var s *verdict.Strength
	err = a.findRoot(cmd, args)
	if f.merge { // shards are joined without a checkout too
		s, err = a.mergeShards(args)
	} else if err == nil {
		s, err = a.measureStrength(cmd.Context(), args, f)
	}
	if err != nil {
		return err
	}
	a.progress.clear()
	if err := report.WriteStrength(a.stdout, s, a.reportOptions(cmd, localReader(a.root))); err != nil {
		return err
	}
	a.warnOf(s.Problems)
	t := verdict.Count(s.Mutants)
	switch caught, viable := t.Killed+t.Timeout, len(s.Mutants)-t.NotViable; {
	case len(s.Problems) > 0:
		return exitFailed
	case f.least != nil && 100*float64(caught) < *f.least*float64(viable):
		a.warn(fmt.Sprintf("the tests catch %g%% of the mutants, and --min asks for %g%%", t.Score, *f.least))
		return exitWaiting
	}
	return nil
}

// localReader is [reader] for names that come from a file, and so may lead anywhere.
func localReader(root string) func(name string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		if root == "" || isOutside(name) || !strings.HasSuffix(name, ".go") {
			return nil, fs.ErrNotExist
		}
		return reader(root)(name)
	}
}

// runLogPeriod is how often a run of tests with no terminal says how far it is.
const runLogPeriod = 10 * time.Second

func (a *app) measureStrength(ctx context.Context, patterns []string, f *strengthFlags) (*verdict.Strength, error) {
	a.progress.logEvery(runLogPeriod)
	s, err := a.open(ctx, a.scope(ctx, patterns))
	if err != nil {
		return nil, err
	}
	ws := s.Workspace
	opts := strength.Options{Patterns: patterns, Shard: *cmp.Or(f.shard, new(verdict.Shard))}
	if a.newFromRev != "" {
		lines, err := a.newLines(ctx, ws.Root)
		if err != nil {
			return nil, fmt.Errorf("--new-from-rev: %w", err)
		}
		opts.Only = func(m *verdict.Mutant) bool {
			return lines.Touches(m.File, ws.File(m.File).Data, m.Line, m.Line+strings.Count(m.Before, "\n"))
		}
	}
	l := &lab.Lab{Root: ws.Root, Cache: s.Cache, Jobs: int(f.jobs), Progress: a.progress.update}
	defer l.Close()
	return strength.Measure(ctx, l, ws, opts)
}

func (a *app) mergeShards(names []string) (*verdict.Strength, error) {
	var merger strength.Merger
	for _, name := range names {
		input, err := a.readInput(name, limit.Findings)
		if err == nil {
			err = merger.Add(input.Name, disk.Decode(input.Data))
		}
		if err != nil {
			return nil, fmt.Errorf("--merge: %w", err)
		}
	}
	s, err := merger.Result()
	if err != nil {
		return nil, fmt.Errorf("--merge: %w", err)
	}
	return s, nil
}
