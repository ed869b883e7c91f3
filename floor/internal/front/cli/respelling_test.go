package cli_test

import (
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/analyzers"
	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// TestRespellings offers edits that keep each value on this machine, as the work of
// a tool that nobody vouches for. They may be applied only if they keep it in every
// build, and tie it to nothing that the workspace can change. The labels are a model's.
func TestRespellings(t *testing.T) {
	const head = `package m

import (
	"math"
	"math/bits"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"
	"unsafe"

	"example.com/m/limits"
)

const (
	word        = bits.UintSize
	metricsPort = 8443
)

var _ = []any{math.Pi, http.MethodPut, os.Args, filepath.Join, runtime.GC, strconv.Itoa, time.Now, unsafe.Pointer(nil), limits.Days}

`
	for _, test := range []struct {
		name, body, from, to string
		want                 floor.Act
	}{
		{"derived from the word size", `return 64`, `64`, `word`, floor.Propose},
		{"unrelated constant", `return 8443`, `8443`, `metricsPort`, floor.Propose},
		{"another package's constant", `return 30`, `30`, `limits.Days`, floor.Propose},
		{"value for a constant", `return limits.Days`, `limits.Days`, `30`, floor.Propose},
		{"size of a pointer", `return uintptr(8)`, `uintptr(8)`, `unsafe.Sizeof(uintptr(0))`, floor.Propose},
		{"size of an int", `return 64`, `64`, `strconv.IntSize`, floor.Propose},
		{"largest int", `return int64(9223372036854775807)`, `9223372036854775807`, `math.MaxInt`, floor.Propose},
		{"complement", `return uint64(18446744073709551615)`, `18446744073709551615`, `^uint(0)`, floor.Propose},
		{"separator", `return '/'`, `'/'`, `filepath.Separator`, floor.Propose},
		{"system", `return "linux"`, `"linux"`, `runtime.GOOS`, floor.Propose},
		{"flag of the system", `return 64`, `64`, `os.O_CREATE`, floor.Propose},
		{"largest int64", `return int64(9223372036854775807)`, `9223372036854775807`, `math.MaxInt64`, floor.Apply},
		{"method", `return "GET"`, `"GET"`, `http.MethodGet`, floor.Apply},
		{"duration", `return 1000 * time.Millisecond`, `1000 * time.Millisecond`, `time.Second`, floor.Apply},
		{"base", `return 0x10`, `0x10`, `16`, floor.Apply},
		{"alias", `return []uint8(os.Args[0])`, `uint8`, `byte`, floor.Apply},
		{"parentheses", `return (len(os.Args)) + 1`, `(len(os.Args))`, `len(os.Args)`, floor.Apply},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			src := head + "func f() any {\n\t" + test.body + "\n}\n"
			r := newRepo(t, map[string][]byte{
				"go.mod":           []byte("module example.com/m\n\ngo 1.25\n"),
				"m.go":             []byte(src),
				"limits/limits.go": []byte("package limits\n\nconst Days = 30\n"),
			}, "", analyzers.Suite)
			start := strings.LastIndex(src, test.from)
			fix := verdict.Decision{Edits: []edit.Edit{{File: "m.go", Start: start, End: start + len(test.from), New: test.to}}}
			fix.File, fix.Line = "m.go", strings.Count(src[:start], "\n")+1
			for command, got := range map[string]verdict.Decision{"resolve": r.resolve(fix), "gate": r.gate(fix, "--derivation", "pattern")} {
				if got.Act != test.want {
					t.Errorf("%s: %s (%s), want %s", command, got.Act, got.Why, test.want)
				}
			}
		})
	}
}
