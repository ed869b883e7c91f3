package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/cmd/internal/workcopy"
)

// A mutant is one of the report of fixfloor strength.
type mutant struct {
	File, Before, After, Status string
	Line, Column                int
}

func (m mutant) ran() bool { return m.Status != "not-covered" && m.Status != "not-viable" }

// measureMutants gives the CPU time for each mutant that is run. The tools start with
// the module's tests in the build cache, and fixfloor with its own cache empty.
func measureMutants(ctx context.Context, w io.Writer, module workcopy.Module, ours, gremlins string, alone int) error {
	if _, err := module.Output(ctx, "go", "test", "-run=^$", "./..."); err != nil {
		return err
	}
	home := filepath.Dir(module.Dir)
	timed := func(name string, args ...string) ([]byte, sample, error) {
		cmd := module.Command(ctx, name, args...)
		cmd.Env = append(cmd.Env, "FIXFLOOR_CACHE="+filepath.Join(home, "cache"))
		start := time.Now()
		out, err := cmd.Output()
		if err != nil {
			return nil, sample{}, fmt.Errorf("%s: %w", name, err)
		}
		return out, sample{wall: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
	}
	each := func(tool string, cost sample, n int) float64 {
		ms := 1000 * cost.cpu.Seconds() / float64(n)
		fmt.Fprintf(w, "%s: %d mutants run in %.1f s, %.1f ms of CPU each\n", tool, n, cost.wall.Seconds(), ms)
		return ms
	}

	var report struct{ Mutants []mutant }
	out, cost, err := timed(ours, "strength", "--format=json")
	if err = cmp.Or(err, json.Unmarshal(out, &report)); err != nil {
		return err
	}
	ran := slices.DeleteFunc(report.Mutants, func(m mutant) bool { return !m.ran() })
	ourCost := each(fixfloor, cost, len(ran))
	if _, cost, err = timed(ours, "strength"); err != nil {
		return err
	}
	fmt.Fprintf(w, "%s again: %.2f s\n", fixfloor, cost.wall.Seconds())

	if gremlins != "" {
		// Its own limit goes by a cached go test, and would end most mutants early.
		if out, cost, err = timed(gremlins, "unleash", "--timeout-coefficient=100", "."); err != nil {
			return err
		}
		n := bytes.Count(out, []byte(" KILLED ")) + bytes.Count(out, []byte(" LIVED ")) + bytes.Count(out, []byte(" TIMED OUT "))
		fmt.Fprintf(w, "ratio: %.3f\n", ourCost/each("gremlins", cost, n))
	}
	return compareAlone(ctx, w, module, ran, min(alone, len(ran)))
}

// compareAlone makes n of mutants, evenly spread, one at a time, and has go test judge each.
func compareAlone(ctx context.Context, w io.Writer, module workcopy.Module, mutants []mutant, n int) error {
	agree, unbuilt := 0, 0
	for i := range n {
		m := mutants[i*len(mutants)/n]
		name := filepath.Join(module.Dir, m.File)
		src, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		at := len(bytes.Join(bytes.SplitAfter(src, []byte("\n"))[:m.Line-1], nil)) + m.Column - 1
		if err := os.WriteFile(name, slices.Concat(src[:at], []byte(m.After), src[at+len(m.Before):]), 0o666); err != nil {
			return err
		}
		out, failure := module.Command(ctx, "go", "test", "-vet=off", "-failfast", "-timeout=3s", "./...").CombinedOutput()
		if err := cmp.Or(os.WriteFile(name, src, 0o666), ctx.Err()); err != nil {
			return err
		}
		switch {
		case strings.Contains(string(out), "[build failed]"): // as when it leaves a variable unused
			unbuilt++
		case (failure == nil) == (m.Status == "survived"):
			agree++
		default:
			fmt.Fprintf(w, "differs: %+v\n", m)
		}
	}
	if n > 0 {
		fmt.Fprintf(w, "alone: %d of %d agree, and %d more do not build alone\n", agree, n-unbuilt, unbuilt)
	}
	return nil
}
