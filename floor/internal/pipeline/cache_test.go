package pipeline_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// Each file of this module is a template, in which «a|b» is a choice. The choices
// are such that one package's edit changes another's findings, facts or blast.
// It imports nothing, so that a run without a cache is quick.
var templates = map[string]string{
	"go.mod":                "module example.com/m\n\ngo «1.26|1.21|1.17»\n\nrequire example.com/dep v0.0.0\n\nreplace example.com/dep => ./dep\n",
	".fixfloor/config.toml": "«|[floor]\nblast = 0.04|[rule.minmax]\nhold = true»\n",
	"limits.json":           `{"max": «1|2|3»}`,
	"dep/go.mod":            "module example.com/dep\n\ngo «1.17|1.17|1.16|1.21»\n",
	"dep/dep.go":            "«|||//go:build ignore\n\n»package dep\n\nconst New, Two = 1, 2\n\n«//go:fix inline\n|»const Old = «New|Two»\n",
	"dep/sub/sub.go":        "«|||//go:build extra\n\n»package sub\n\ntype N = «int16|int32|error»\n",
	"side/side.go":          "package side\n\nimport \"example.com/dep/sub\"\n\nfunc F(v interface{}) sub.N { return 1 }\n",
	"internal/core/core.go": `package core

type Level int

const Low Level = 1
«|const Min Level = 1
|func Added() {}
»
//fixfloor:sync ../../limits.json#max
const Max = «1|2»

type inner struct{ N «int|float64|int8» }

type T struct{ In inner }

«//go:fix inline
|»func Twice(n int) int { return Add(n, n) }

func Add(a, b int) int {
	if a > 9 {
		a = 9
	}
	return a + b«||| +»
}

type Shape interface{ Area() int }
`,
	"internal/mid/mid.go": `package mid

import "example.com/m/internal/core"

func New() core.T { return core.T{} }

func Level() core.Level { return 1 }

func Four() int { return core.Twice(2) «|+ core.Max» }

func Measure(s core.Shape) int { return s.Area() }
`,
	"internal/mid/tagged.go":     "//go:build «extra|!extra|plan9»\n\npackage mid\n\nfunc Tagged(v interface{}) int { return Four() }\n«|\nvar min = 0\n»",
	"internal/core/other_js.go":  "package core\n«|\nvar min = 0\n»",
	"internal/core/core_test.go": "package «core|core_test»\n\nvar _ interface{}\n",
	"top/top.go": `package top

import (
	"example.com/dep"
	"example.com/m/internal/mid"
)

type square struct{ side int }

func (s square) Area() (sum int) {
	for i := 0; i < 3; i++ {
		sum += s.side + dep.Old
	}
	return sum
}

func clamp() {
	n := mid.New().In.N
	if n > 3 {
		n = 3
	}
	_ = n
	«|mid.Measure(square{})|mid.Four()»
}
`,
}

func expand(random *rand.Rand, template string) (text string) {
	for i, part := range strings.Split(strings.ReplaceAll(template, "»", "«"), "«") {
		if choices := strings.Split(part, "|"); i%2 == 1 {
			part = choices[0] // mostly, so that the module often builds
			if random.IntN(2) == 0 {
				part = choices[random.IntN(len(choices))]
			}
		}
		text += part
	}
	return text
}

// planIn returns all that a plan of the module in dir says and does.
func planIn(t *testing.T, dir string, tags []string, c *cache.Cache) string {
	t.Helper()
	p, err := policy.Load(func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) })
	if err != nil {
		t.Fatal(err)
	}
	p.Tags = tags
	enabled, _ := pipeline.Selection{}.Choose(analyzers.Suite, p)
	s, err := pipeline.Open(t.Context(), pipeline.Config{Dir: dir, Policy: p, Cache: c, Suite: analyzers.Suite, Enabled: enabled})
	if err != nil {
		return err.Error()
	}
	plan, err := s.Plan(t.Context(), pipeline.Options{Wide: true, Names: true})
	if err != nil {
		t.Fatal(err)
	}
	out, err := json.MarshalIndent(plan.Report, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range plan.Changes {
		out = fmt.Appendf(out, "\n%s\n%s", change.File, change.After)
	}
	return string(out)
}

func TestWarmEqualsCold(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, dir, warm := rand.New(rand.NewPCG(seed, 0)), t.TempDir(), cache.Open(t.TempDir())
			names := slices.Sorted(maps.Keys(templates))
			rewrite := func(name string) {
				testmod.WriteFile(t, dir, name, expand(random, templates[name]))
				// Only its content may tell that a file has changed.
				if err := os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Unix(1e9, 0)); err != nil {
					t.Fatal(err)
				}
			}
			for _, name := range names {
				rewrite(name)
			}
			var tags []string
			reports := make(map[string]bool)
			for step := range 50 {
				switch n := random.IntN(len(names) + 9); {
				case n < len(names):
					rewrite(names[n])
				case n == len(names):
					tags = []string{"extra"}[len(tags):]
				case n == len(names)+1: // as when CI restores the cache for another checkout
					moved := filepath.Join(t.TempDir(), "moved")
					if err := os.Rename(dir, moved); err != nil {
						t.Fatal(err)
					}
					dir = moved
				case n < len(names)+5:
					rewrite("dep/dep.go")
				default:
					rewrite("internal/core/core.go")
				}
				cold := planIn(t, dir, tags, nil)
				for run := range 2 { // the second finds the whole plan
					if diff := cmp.Diff(cold, planIn(t, dir, tags, warm)); diff != "" {
						t.Fatalf("step %d, run %d (-cold +warm)\n%s", step, run, diff)
					}
				}
				reports[cold] = true
			}
			if len(reports) < 10 {
				t.Errorf("the edits gave only %d different reports", len(reports))
			}
		})
	}
}

func TestCacheServesAnotherFolder(t *testing.T) {
	const module = "-- a/a.go --\npackage a\n\nimport \"errors\"\n\nvar E interface{} = errors.New(\"\")\n"
	folder, restored := t.TempDir(), t.TempDir()
	want := planIn(t, testmod.Write(t, module), nil, cache.Open(folder))
	if err := os.CopyFS(restored, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, planIn(t, testmod.Write(t, module), nil, cache.Open(restored))); diff != "" {
		t.Error(diff)
	}
	before, _ := filepath.Glob(filepath.Join(folder, "*", "*"))
	after, _ := filepath.Glob(filepath.Join(restored, "*", "*"))
	if len(after) != len(before)+1 { // the listing has paths
		t.Errorf("the cache went from %d entries to %d", len(before), len(after))
	}
}

// Two branches differ in a file that the analyzer of package a reads.
func TestCacheKeepsWhatEachBranchFound(t *testing.T) {
	runs := 0
	reader := []*analysis.Analyzer{{Name: "reader", Doc: "reader", Run: func(pass *analysis.Pass) (any, error) {
		if pass.Pkg.Name() != "a" {
			return nil, nil
		}
		runs++
		data, err := pass.ReadFile(filepath.Join(pass.Module.Dir, "branch.txt"))
		pass.Reportf(pass.Files[0].Package, "%s", data)
		return nil, err
	}}}
	dir, warm := testmod.Write(t, "-- a/a.go --\npackage a\n"), cache.Open(t.TempDir())
	for i, branch := range []string{"main", "topic", "main", "topic"} {
		testmod.WriteFile(t, dir, "branch.txt", branch)
		testmod.WriteFile(t, dir, "b/b.go", fmt.Sprint("package b\n\nconst Edit = ", i)) // or the whole plan is found
		s, err := pipeline.Open(t.Context(), pipeline.Config{Dir: dir, Policy: policy.Default(), Cache: warm, Suite: reader, Enabled: reader})
		if err != nil {
			t.Fatal(err)
		}
		plan, err := s.Plan(t.Context(), pipeline.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if found := plan.Report.Decisions; len(found) != 1 || found[0].Message != branch {
			t.Errorf("on %s it found %+v", branch, found)
		}
	}
	if runs != 2 {
		t.Errorf("the analyzer ran %d times, want once for each branch", runs)
	}
}

// With tests = true a rule's edit to a test is not compared, which no other run may take
// for the finding that it is harmless.
func TestCacheOfATrustingRunHidesNoSignal(t *testing.T) {
	const module = `-- a/a_test.go --
package a

import (
	"strings"
	"testing"
)

func TestCut(t *testing.T) {
	name := t.Name()
	if strings.HasPrefix(name, "Test") {
		if rest := strings.TrimPrefix(name, "Test"); rest != "Cut" {
			t.Error(rest)
		}
	}
}
`
	dir, warm := testmod.Write(t, module), cache.Open(t.TempDir())
	for _, trust := range []bool{true, false, true} {
		testmod.WriteFile(t, dir, ".fixfloor/config.toml", fmt.Sprintf("tests = %t\n", trust))
		got := planIn(t, dir, nil, warm)
		if diff := cmp.Diff(planIn(t, dir, nil, nil), got); diff != "" {
			t.Errorf("tests = %t (-cold +warm)\n%s", trust, diff)
		}
		if proposed := strings.Contains(got, `"act": "propose"`); proposed == trust {
			t.Errorf("tests = %t gives\n%s", trust, got)
		}
	}
}
