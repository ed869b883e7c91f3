// Bench times fixfloor beside go fix and golangci-lint on a copy of a module.
//
// Usage:
//
//	go run ./cmd/internal/bench [flags] FOLDER
//	go run ./cmd/internal/bench [flags] -generate 200000,2000000
//	go run ./cmd/internal/bench [flags] -table -generate 100,1000
//	go run ./cmd/internal/bench [flags] -mutants FOLDER
//
// Each tool has caches of its own, which start empty, and runs in four states:
// cold, with nothing changed, and after a function is added to a leaf package
// and to a core package. The state "small" then times the commands that run on
// each commit or agent turn. Last, "upgrade" raises the go line and touches every
// file, so that there is much to fix and only the dependencies are cached. With
// -generate it writes a module of each size, measures those, and shows how the
// cost grows. With -table too, each is one table with that many fixes.
//
// With -linters, fixfloor and golangci-lint run just those linters, with no config, and
// write their fixes, which are taken back after each run. Ratios are then to
// golangci-lint.
//
// With -mutants it times fixfloor strength beside gremlins instead, and with -alone
// checks that many of its verdicts by building each mutant by itself.
//
// Wall and CPU time are medians, and CPU time includes child processes. Memory
// is the peak of the largest single process. Ratios are of wall time, to go fix
// in the same state; for the small commands, to go fix with nothing changed.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/cmd/internal/workcopy"
)

func main() { workcopy.Main("bench", run) }

type options struct {
	tools, states     []string
	repeat, coldRuns  int
	leaf, core, agent string
	linters           string
	programs          map[string]string // by tool
	progress          io.Writer
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	o := options{progress: stderr, programs: map[string]string{goFix: "go"}}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	tools := flags.String("tools", strings.Join(allTools, ","), "the `tools` to run")
	states := flags.String("states", strings.Join(allStates, ","), "the `states` to measure")
	generate := flags.String("generate", "", "measure generated modules of these `sizes`, in lines")
	table := flags.Bool("table", false, "with -generate, write one table with that many fixes")
	ours := flags.String("fixfloor", "", "the fixfloor `binary` (default: built from this checkout)")
	golangci := flags.String("golangci-lint", "golangci-lint", "the golangci-lint `binary`")
	flags.StringVar(&o.linters, "linters", "", "fix with only these `linters`")
	mutants := flags.Bool("mutants", false, "time mutation testing")
	gremlins := flags.String("gremlins", "gremlins", "with -mutants, the gremlins `binary`, or \"\" for none")
	alone := flags.Int("alone", 0, "with -mutants, build `N` of them one by one")
	keep := flags.Bool("keep", false, "keep the copies and the caches")
	flags.IntVar(&o.repeat, "n", 3, "runs in each warm state")
	flags.IntVar(&o.coldRuns, "cold", 1, "runs with empty caches")
	flags.StringVar(&o.leaf, "leaf", "", "the leaf package's import `path` (default: one with the fewest importers)")
	flags.StringVar(&o.core, "core", "", "the core package's import `path` (default: the one with the most importers)")
	flags.StringVar(&o.agent, "agent", "claude", "the `agent` whose hook is timed")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 1 || (flags.NArg() == 1) == (*generate != "") {
		return errors.New("give one module's folder, or -generate; -help lists the flags")
	}
	if o.repeat < 1 || o.coldRuns < 1 {
		return errors.New("-n and -cold must be at least 1")
	}
	o.tools, o.states = strings.Split(*tools, ","), strings.Split(*states, ",")
	if err := cmp.Or(checkNames(o.tools, allTools), checkNames(o.states, allStates)); err != nil {
		return err
	}
	var sizes []int
	for size := range strings.FieldsFuncSeq(*generate, func(r rune) bool { return r == ',' }) {
		n, err := strconv.Atoi(size)
		if err != nil || n < 1 {
			return fmt.Errorf("-generate: %q is not a number of lines", size)
		}
		sizes = append(sizes, n)
	}

	temp, cleanup, err := workcopy.TempDir("fixfloor-bench-", *keep, stderr)
	if err != nil {
		return err
	}
	defer cleanup()
	if slices.Contains(o.tools, fixfloor) {
		if o.programs[fixfloor], err = workcopy.Fixfloor(ctx, *ours, temp); err != nil {
			return err
		}
	}
	if *mutants {
		module := workcopy.Module{Dir: filepath.Join(temp, "module")}
		if err := module.CopyFrom(ctx, flags.Arg(0)); err != nil {
			return err
		}
		return measureMutants(ctx, stdout, module, o.programs[fixfloor], *gremlins, *alone)
	}
	if slices.Contains(o.tools, golangciLint) {
		if o.programs[golangciLint], err = workcopy.Find(*golangci); err != nil {
			return fmt.Errorf("%w; install it, or leave it out with -tools", err)
		}
	}

	fmt.Fprintf(stdout, "%s %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	write := generateModule
	if *table {
		write = generateTable
	}
	var results []*result
	for i := range max(1, len(sizes)) {
		name, home := cmp.Or(flags.Arg(0), "generated"), filepath.Join(temp, strconv.Itoa(i))
		module := workcopy.Module{Dir: filepath.Join(home, "module")}
		if len(sizes) == 0 {
			err = module.CopyFrom(ctx, flags.Arg(0))
		} else if err = write(module.Dir, sizes[i]); err == nil {
			err = module.Init(ctx)
		}
		if err != nil {
			return err
		}
		r, err := measureAll(ctx, &o, module, home)
		if r != nil {
			r.print(stdout, name) // an hour's figures are not lost to a late error
		}
		if err != nil {
			return err
		}
		results = append(results, r)
	}
	for _, r := range results[1:] {
		r.printGrowth(stdout, results[0])
	}
	return nil
}

func checkNames(names, known []string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}
