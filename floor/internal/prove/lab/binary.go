package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate/switches"
)

var exeSuffix = map[string]string{"windows": ".exe"}[runtime.GOOS]

// A Binary is the compiled tests of a package.
type Binary struct {
	program *Program
	pkg     *workspace.Package
	path    string
}

// A run says how to start a binary once.
type run struct {
	tests []string
	plan  switches.Plan
	limit time.Duration // zero means that of go test
	flags []string
}

// An ending says how a run went.
type ending struct {
	scratch.Result
	elapsed time.Duration
	// These have tests, and no subtests. One that was running when the process died
	// has failed.
	started, failed, skipped []string
	skips                    int // counts subtests too
}

// maxArgument is what Windows allows a command line, less room for the rest of it.
const maxArgument = 30 << 10

func (b *Binary) run(ctx context.Context, at *worker, r run) (e ending, err error) {
	pattern := "-test.run=^(" + strings.Join(r.tests, "|") + ")$"
	if len(pattern) > maxArgument {
		first, rest := r, r
		first.tests, rest.tests = r.tests[:len(r.tests)/2], r.tests[len(r.tests)/2:]
		if e, err = b.run(ctx, at, first); err != nil || !e.OK() {
			return e, err
		}
		more, err := b.run(ctx, at, rest)
		more.elapsed, more.started, more.skipped = e.elapsed+more.elapsed, append(e.started, more.started...), append(e.skipped, more.skipped...)
		return more, err
	}
	plan, _ := json.Marshal(r.plan) // numbers and a string always encode
	start := time.Now()
	e.Result, err = at.supervisor.Run(ctx, scratch.Command{
		Args:    append([]string{b.path, "-test.v=test2json", "-test.paniconexit0", pattern}, r.flags...),
		Dir:     filepath.Join(at.Dir, filepath.FromSlash(b.pkg.Dir)),
		Env:     []string{switches.PlanVariable + "=" + string(plan)},
		Timeout: cmp.Or(r.limit, 10*time.Minute),
	})
	e.elapsed = time.Since(start)
	e.read(r.tests)
	return e, err
}

// event matches a line of the testing package's own, which it starts with ^V.
var event = regexp.MustCompile("\x16(?:=== (RUN|CONT) +|\\s*--- (FAIL|SKIP): )([^ /\n]+)(/?)")

func (e *ending) read(tests []string) {
	var running string
	for _, match := range event.FindAllStringSubmatch(e.Output, -1) {
		switch word, name, top := match[1]+match[2], match[3], match[4] == ""; {
		case !slices.Contains(tests, name):
		case word == "FAIL":
			e.failed = append(e.failed, name)
		case word == "SKIP":
			e.skips++
			if top {
				e.skipped = append(e.skipped, name)
			}
		case word == "RUN" && top:
			e.started = append(e.started, name)
			fallthrough
		default:
			running = name
		}
	}
	if !e.OK() && len(e.failed) == 0 && len(tests) > 0 {
		e.failed = []string{cmp.Or(running, tests[0])}
	}
}

// testLine matches what a test says through its T.
var testLine = regexp.MustCompile(`(?m)^ +\S+\.go:\d+: .*`)

// said returns the first thing that a test said, or else the first line of the output
// that is not the testing package's own.
func (e *ending) said() string {
	for line := range strings.Lines(cmp.Or(testLine.FindString(e.Output), e.Output)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '\x16' {
			return fmt.Sprintf("%.200s", line)
		}
	}
	return ""
}

// list returns the binary's tests, fuzz targets and examples, in the order it runs them.
func (b *Binary) list(ctx context.Context, at *worker) (names []string, err error) {
	e, err := b.run(ctx, at, run{flags: []string{"-test.list=."}})
	if err == nil && !e.OK() {
		err = &StartError{b.pkg.Path, e.said()}
	}
	for line := range strings.Lines(e.Output) {
		if name := strings.TrimSpace(line); token.IsIdentifier(name) && decl.IsTestName(name) && !strings.HasPrefix(name, "Benchmark") {
			names = append(names, name)
		}
	}
	return names, err
}

// A StartError reports a test binary that fails before it comes to any test.
type StartError struct{ Package, Said string }

func (e *StartError) Error() string {
	return "the tests of " + e.Package + " do not start: " + e.Said
}

// IsBroken reports whether err is about the tests of one package, and not the lab.
func IsBroken(err error) bool {
	_, build := errors.AsType[*BuildError](err)
	_, start := errors.AsType[*StartError](err)
	return build || start
}

// unwatched are the limits on code that has no baseline, and may be faulty.
var unwatched = switches.Plan{Steps: 1 << 31, Memory: 2 << 30}

// Failing runs the named tests with no mutant on, and returns those that fail.
func (b *Binary) Failing(ctx context.Context, tests []string) (failing []string, err error) {
	at, release, err := b.program.lab.take(ctx, b.program)
	if err != nil {
		return nil, err
	}
	defer release()
	// A test that crashes takes the later ones with it.
	for tests = slices.Clone(tests); len(tests) > 0; {
		e, err := b.run(ctx, at, run{tests: tests, plan: unwatched})
		failing = append(failing, e.failed...)
		if err != nil || e.OK() {
			return failing, err
		}
		tests = slices.DeleteFunc(tests, func(name string) bool { return slices.Contains(e.started, name) || slices.Contains(e.failed, name) })
	}
	return failing, nil
}

// Probe runs a test so that the program's hooks call functions on inputs around the
// test's own, and returns what they record: see [switches.Probe].
func (b *Binary) Probe(ctx context.Context, test string, seeds []uint32, numbers []float64) ([]byte, error) {
	at, release, err := b.program.lab.take(ctx, b.program)
	if err != nil {
		return nil, err
	}
	defer release()
	plan := unwatched
	plan.Memory, plan.Seeds, plan.Numbers = minMemory, seeds, numbers
	if plan.Probes, err = b.program.lab.tempFile("probes", nil); err != nil {
		return nil, err
	}
	if _, err := b.run(ctx, at, run{tests: []string{test}, plan: plan}); err != nil {
		return nil, err
	}
	return os.ReadFile(plan.Probes)
}
