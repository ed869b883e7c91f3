// Evaluate runs fixfloor on copies of modules, and checks that it did no harm.
//
// Usage:
//
//	go run ./cmd/internal/evaluate [flags] FOLDER...
//
// For each module it runs fix --wide, and reports what was applied, proposed,
// skipped and failed by rule. Then it checks that a second run changes nothing,
// that formatted files are still formatted, and that each package's build and
// each test end as they did before. A test that ends otherwise is run again on
// both sides, and is flaky if the two ever agree.
//
// It runs the modules' tests, with your rights. It exits with 1 if a check
// fails for any module.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/cmd/internal/workcopy"
)

func main() { workcopy.Main("evaluate", run) }

type options struct {
	fixfloor              string
	fixFlags              string
	build, tests          bool
	short, changed, keeps bool
	timeout               time.Duration
	reruns                int
	progress              io.Writer
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	o := options{progress: stderr}
	flags := flag.NewFlagSet("evaluate", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.fixfloor, "fixfloor", "", "the fixfloor `binary` (default: built from this checkout)")
	flags.StringVar(&o.fixFlags, "fix", "", "more `flags` for fix --wide, such as --tests")
	flags.BoolVar(&o.build, "build", true, "compare the builds")
	flags.BoolVar(&o.tests, "tests", true, "compare the tests")
	flags.BoolVar(&o.short, "short", false, "pass -short to go test")
	flags.BoolVar(&o.changed, "changed", false, "test only the packages that were edited")
	flags.BoolVar(&o.keeps, "keep", false, "keep the copies, with the fixes as their last commit")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "the limit for one package's tests")
	flags.IntVar(&o.reruns, "reruns", 3, "how often to run again, on each side, the tests that differ")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() == 0 {
		return errors.New("give modules' folders; -help lists the flags")
	}

	temp, cleanup, err := workcopy.TempDir("fixfloor-evaluate-", o.keeps, stderr)
	if err != nil {
		return err
	}
	defer cleanup()
	if o.fixfloor, err = workcopy.Fixfloor(ctx, o.fixfloor, temp); err != nil {
		return err
	}

	var bad []string
	for i, folder := range flags.Args() {
		fmt.Fprintf(stdout, "== %s\n", folder)
		abs, err := filepath.Abs(folder)
		if err != nil {
			return err
		}
		// Some tests expect their repository's folder to have its name.
		name, _, _ := strings.Cut(filepath.Base(abs), "@")
		e := &evaluation{options: &o, out: stdout, Module: workcopy.Module{Dir: filepath.Join(temp, strconv.Itoa(i), name)}}
		if err = e.CopyFrom(ctx, abs); err == nil {
			err = e.run(ctx)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			fmt.Fprintln(stdout, "error:", err)
		}
		if err != nil || e.faults > 0 {
			bad = append(bad, folder)
		}
		fmt.Fprintln(stdout)
	}
	if len(bad) > 0 {
		return fmt.Errorf("checks failed for %s", strings.Join(bad, ", "))
	}
	return nil
}
