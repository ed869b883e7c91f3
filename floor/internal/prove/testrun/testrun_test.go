package testrun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

const module = `
-- go.mod --
module example.com/m

go 1.24
-- a.go --
package m

func A() int { return 1 }
-- b.go --
package m

func B() int { return 2 }
-- c.go --
package m

func C(x int) int {
	if x < 0 {
		return 0
	}
	return 3
}
-- data.txt --
ok
-- m_test.go --
package m

import (
	"os"
	"testing"
)

func TestCrashes(t *testing.T) { panic("always") }

func TestSum(t *testing.T) {
	t.Run("wrong", func(t *testing.T) { t.Error("always") })
	t.Run("small", func(t *testing.T) {
		if sum := A() + B() + C(0); sum > 7 {
			t.Errorf("sum is %d", sum)
		}
	})
}

func TestData(t *testing.T) {
	if data, _ := os.ReadFile("data.txt"); C(0) < 0 || string(data) != "ok\n" {
		t.Error("bad data")
	}
}

// TestOnce passes only the first time.
func TestOnce(t *testing.T) {
	if os.Mkdir(os.Getenv("ONCE"), 0o777) != nil {
		t.Error("again")
	}
}
`

func setup(t *testing.T) *Runner {
	files, err := txtar.FS(txtar.Parse([]byte(module)))
	root, _ := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.CopyFS(root, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("ONCE", filepath.Join(t.TempDir(), "once"))
	r := &Runner{Root: root}
	t.Cleanup(r.Close)
	return r
}

// A swap is a fix that replaces text in a file of its own.
type swap struct{ file, old, new string }

func (s swap) change(r *Runner) edit.Change {
	before, _ := os.ReadFile(filepath.Join(r.Root, s.file))
	return edit.Change{File: s.file, Before: before, After: []byte(strings.Replace(string(before), s.old, s.new, 1))}
}

func named(names string) (tests []Test) {
	for name := range strings.FieldsSeq(names) {
		tests = append(tests, Test{"example.com/m", name})
	}
	return tests
}

func TestIsolate(t *testing.T) {
	for _, c := range []struct {
		name, tests string
		fixes       []swap
		want        []string // the start of each fix's Red
		grace       time.Duration
		ignored     int
	}{
		{
			name: "wrong together, behind tests that failed before", tests: "TestCrashes TestSum TestData",
			fixes: []swap{{"a.go", "1", "2"}, {"b.go", "2", "3"}, {"c.go", "3", "1 + 2"}},
			want:  []string{"", "m.TestSum/small fails: m_test.go:14: sum is 8", ""}, ignored: 2,
		},
		{
			name: "build", tests: "TestData",
			fixes: []swap{{"a.go", "1", "x"}}, want: []string{"the test binary of m does not build"},
		},
		{
			name: "hang", tests: "TestData", grace: time.Second,
			fixes: []swap{{"c.go", "return 3", "for {}"}}, want: []string{"m.TestData hangs"},
		},
		{
			name: "a file read at run time", tests: "TestData",
			fixes: []swap{{"data.txt", "ok", "no"}}, want: []string{"m.TestData fails"},
		},
		{
			name: "flaky", tests: "TestOnce",
			fixes: []swap{{"a.go", "1", "2"}}, want: []string{""}, ignored: 1,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := setup(t)
			r.Grace = c.grace
			b := Batch{Changes: func(fixes []int) (changes []edit.Change, _ error) {
				for _, i := range fixes {
					changes = append(changes, c.fixes[i].change(r))
				}
				return changes, nil
			}}
			for range c.fixes {
				b.Tests = append(b.Tests, named(c.tests))
			}
			findings, err := r.Isolate(t.Context(), b)
			if err != nil {
				t.Fatal(err)
			}
			for i, f := range findings {
				if !strings.HasPrefix(f.Red, c.want[i]) || (f.Red == "") != (c.want[i] == "") || f.Ignored != c.ignored {
					t.Errorf("fix %d: got %+v, want %q with %d ignored", i, f, c.want[i], c.ignored)
				}
			}
		})
	}
}

func TestCoverSeesTheChange(t *testing.T) {
	r := setup(t)
	changes := []edit.Change{swap{"c.go", "x < 0", "x == 0"}.change(r)}
	coverage, err := r.Cover(t.Context(), changes, named("TestData"), []string{"example.com/m"})
	if err != nil {
		t.Fatal(err)
	}
	const file = "example.com/m/c.go"
	if !coverage.Executed(file, 4, 2) || !coverage.Executed(file, 5, 3) || coverage.Executed(file, 7, 2) {
		t.Errorf("got %v", coverage)
	}
}
