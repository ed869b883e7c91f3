package mutate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate/switches"
)

// Each function is a trap for a switch. main prints what they all return.
const subject = `package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"
)

var _ = errors.New

type flag bool

func Named(a, b flag, n int) flag { return a && n > 1 || b }

func Chain(a, b, c bool) bool { return a || b || c }

func Bits(a, b, c int) int { return a | b&c + a }

func Mask(n uint) uint64 { return 1<<n - 1 }

func Least[T cmp.Ordered](a, b T) T {
	if a < b {
		return a
	}
	return b
}

func NaN(x float64) bool { return x < 1 }

func Wait(n int) time.Duration { return time.Duration(n) * time.Second / 4 }

func Lines(n int) (func() int, error) {
	return func() int {
		_, _, line, _ := runtime.Caller(0)
		return line + n
	}, nil
}

func Jump(n int) (sum int) {
again:
	if sum += n; sum < 10 && sum > 0 {
		goto again
	}
	for i := range 4 {
		if i == 1 {
			continue
		}
		sum -= -i
	}
	return sum
}

func main() {
	f, err := Lines(1)
	fmt.Println(Named(true, false, 1), Named(false, true, 2), Chain(true, false, false), Chain(false, false, true), Bits(5, 6, 12), Mask(64), Mask(3),
		Least("b", "a"), Least(2, 2), NaN(math.NaN()), NaN(1), Wait(2), f(), err, Jump(5))
}
`

// A mutant behind its switch does what its diff does when that is built alone.
func TestSwitchesAgreeWithDiffs(t *testing.T) {
	dir := testmod.Write(t, "-- go.mod --\nmodule m\n\ngo 1.25\n-- main.go --\n"+subject)
	ws := testmod.Load(t, dir)
	files, err := mutate.Find(ws, ws.Packages()[0], false, nil)
	if err != nil {
		t.Fatal(err)
	}
	file := files[0]
	src, err := file.Instrument([]byte(subject), "m", func(i int) int { return i + 1 }, nil)
	if err != nil {
		t.Fatal(err)
	}

	// One build for all: each mutant alone is a package of its own.
	testmod.WriteFile(t, dir, "switched/main.go", string(src))
	for name, data := range mutate.Runtime(true) {
		testmod.WriteFile(t, dir, mutate.RuntimeDir+"/"+name, string(data))
	}
	lines := strings.SplitAfter(subject, "\n")
	for i, m := range file.Mutants {
		if at := len(strings.Join(lines[:m.Line-1], "")) + m.Column - 1; m.Decl != "m.main" && !strings.Contains(m.Before, "\n") {
			testmod.WriteFile(t, dir, fmt.Sprintf("m%d/main.go", i+1), subject[:at]+m.After+strings.TrimPrefix(subject[at:], m.Before))
		}
	}
	bin := t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "./...")
	build.Dir = dir
	refused, _ := build.CombinedOutput() // some leave a variable unused
	output := func(name string, mutant int) (string, bool) {
		cmd := exec.Command(filepath.Join(bin, name))
		cmd.Env = append(os.Environ(), fmt.Sprintf(`%s={"Mutant":%d,"Steps":1000}`, switches.PlanVariable, mutant))
		out, _ := cmd.Output()
		return string(out), cmd.ProcessState != nil
	}

	want, _ := output("m", 0)
	if got, _ := output("switched", 0); got != want || want == "" {
		t.Fatalf("with no mutant on: got %q, want %q\n%s", got, want, refused)
	}
	compared := 0
	for i, m := range file.Mutants {
		got, _ := output("switched", i+1)
		if got == "" {
			continue // alone it might not end
		}
		if want, built := output(fmt.Sprint("m", i+1), 0); built {
			compared++
			if got != want {
				t.Errorf("line %d, %q for %q:\n got %swant %s", m.Line, m.After, m.Before, got, want)
			}
		}
	}
	if compared < 40 {
		t.Errorf("only %d mutants were compared\n%s", compared, refused)
	}
}
