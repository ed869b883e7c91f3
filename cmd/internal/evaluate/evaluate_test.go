package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// The test binary stands in for fixfloor, since the real one cannot be made to
// do harm. It replaces OLD|NEW in p.go.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "fix" {
		os.Exit(m.Run())
	}
	old, replacement, _ := strings.Cut(os.Getenv("EVALUATE_TEST_FIX"), "|")
	src, _ := os.ReadFile("p.go")
	if os.WriteFile("p.go", bytes.Replace(src, []byte(old), []byte(replacement), 1), 0o666) != nil {
		os.Exit(1)
	}
	fmt.Println(`{"decisions": [{"rule": "any", "status": "applied"}, {"rule": "any", "status": "awaiting-user"}]}`)
}

const module = `
-- go.mod --
module m

go 1.24
-- p.go --
package p

func F() int { return 2 }
-- p_test.go --
package p

import (
	"os"
	"testing"
)

func TestF(t *testing.T) {
	if F() != 2 {
		t.Fail()
	}
}

func TestOnce(t *testing.T) {
	if dir := os.Getenv("ONCE"); dir != "" && os.Mkdir(dir, 0o777) != nil {
		t.Fail()
	}
}
`

func TestEvaluate(t *testing.T) {
	for _, c := range []struct {
		name, fix, want string
		flaky, harm     bool
	}{
		{name: "flaky", fix: "2|1 + 1", flaky: true, want: `any +1 +1 +0 +0.*changes nothing.*build: the same.*tests: the same.*flaky: m TestOnce`},
		{name: "behaviour", fix: "2|3", harm: true, want: `tests: FAILED.*m TestF: pass before, fail after`},
		{name: "build", fix: "2|2+x", harm: true, want: `second run: FAILED.*gofmt: FAILED.*build: FAILED\s+m: builds before, does not build after`},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			files, err := txtar.FS(txtar.Parse([]byte(module)))
			if err == nil {
				err = os.CopyFS(dir, files)
			}
			if err != nil {
				t.Fatal(err)
			}
			t.Setenv("EVALUATE_TEST_FIX", c.fix)
			if c.flaky {
				t.Setenv("ONCE", filepath.Join(t.TempDir(), "once"))
			}
			var out bytes.Buffer
			err = run(t.Context(), []string{"-fixfloor", os.Args[0], "-changed", "-reruns=1", dir}, &out, io.Discard)
			if (err != nil) != c.harm || !regexp.MustCompile("(?s)"+c.want).Match(out.Bytes()) {
				t.Errorf("got %v and:\n%s", err, &out)
			}
			if src, _ := os.ReadFile(filepath.Join(dir, "p.go")); !bytes.Contains(src, []byte("return 2 }")) {
				t.Error("the original was edited")
			}
		})
	}
}
