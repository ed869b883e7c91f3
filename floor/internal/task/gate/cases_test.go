package gate

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

const casesDir = "../../../../testdata/cases"

// A testCase is a repository, a diff to it and what the gate should say. The
// format is described beside the cases.
type testCase struct {
	name          string
	header        map[string][]string
	before, after map[string][]byte
}

func (c testCase) one(key string) string { return strings.Join(c.header[key], "") }

func parseHeader(text string) map[string][]string {
	header := make(map[string][]string)
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		header[key] = append(header[key], value)
	}
	return header
}

func readCases(t *testing.T, folder string) (cases []testCase) {
	files, _ := filepath.Glob(filepath.Join(casesDir, folder, "*.txtar"))
	if len(files) == 0 {
		t.Fatalf("no cases in %s", folder)
	}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		c := testCase{strings.TrimSuffix(filepath.Base(file), ".txtar"), parseHeader(string(archive.Comment)), map[string][]byte{}, map[string][]byte{}}
		for _, f := range archive.Files {
			if name, ok := strings.CutPrefix(f.Name, "before/"); ok {
				c.before[name] = f.Data
			} else {
				c.after[strings.TrimPrefix(f.Name, "after/")] = f.Data
			}
		}
		for _, name := range c.header["delete"] {
			c.after[name] = nil
		}
		cases = append(cases, c)
	}
	return cases
}

func writeFiles(t *testing.T, root string, files map[string][]byte) {
	for name, data := range files {
		path := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if data == nil {
			err = os.Remove(path)
		} else if err == nil {
			err = os.WriteFile(path, data, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func (c testCase) changes() (changes []edit.Change) {
	for name, data := range c.after {
		changes = append(changes, edit.Change{File: name, Before: c.before[name], After: data})
	}
	slices.SortFunc(changes, func(a, b edit.Change) int { return strings.Compare(a.File, b.File) })
	return changes
}

// judge leaves the case's files on disk as an author would have.
func (c testCase) judge(t *testing.T, shared *cache.Cache, opts Options) verdict.Decision {
	root := t.TempDir()
	writeFiles(t, root, map[string][]byte{".git/keep": {}})
	if opts.Run > 0 { // a scratch copy is a clone
		if _, err := git.At(root).Run(t.Context(), "init", "--quiet"); err != nil {
			t.Fatal(err)
		}
	}
	writeFiles(t, root, c.before)
	writeFiles(t, root, c.after)
	g := &Gate{Repo: &git.Repo{Root: root}, Config: workspace.Config{Dir: root, Cache: shared, Annotator: analyze.NewFacts(nil)}}
	return decide(t, g, g.newDiff(t.Context(), policyIn(t, c.before), c.changes(), c.changes()), opts)
}

func policyIn(t *testing.T, files map[string][]byte) *policy.Policy {
	rules, err := policy.Load(func(name string) ([]byte, error) { return files[name], nil })
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func decide(t *testing.T, g *Gate, diff *Diff, opts Options) verdict.Decision {
	d, err := g.Decide(t.Context(), diff, opts)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

var sharedCache *cache.Cache

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cache")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a temporary folder
	sharedCache = cache.Open(dir)
	m.Run()
}

func kinds(d verdict.Decision) []string { return Audited{Decision: d}.Kinds() }

func TestGateCases(t *testing.T) {
	var signals, named atomic.Int32
	t.Cleanup(func() {
		if named.Load()*10 < signals.Load()*9 {
			t.Errorf("the kind is right in %d of %d signal cases, want 90%%", named.Load(), signals.Load())
		}
	})
	for _, c := range readCases(t, "gate") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := c.judge(t, sharedCache, Options{SideOnly: true})
			signal := c.one("side") == "signal"
			// A hard case is one that nobody could tell from its twin without
			// knowing the domain. Those must err on the side of asking.
			if (d.Side == floor.Signal) != signal && (signal || c.one("hard") == "") {
				t.Fatalf("side is %s, want %s: %+v", d.Side, c.one("side"), d.Signals)
			}
			if (d.Status == verdict.Awaiting) != (d.Side == floor.Signal) {
				t.Errorf("status is %s for the side %s", d.Status, d.Side)
			}
			if signal {
				if want := cmp.Or(c.one("level"), string(verdict.Weakens)); want != "any" && want != string(d.Level) {
					t.Errorf("level is %s, want %s: %+v", d.Level, want, d.Signals)
				}
				signals.Add(1)
				if slices.Contains(kinds(d), c.one("kind")) {
					named.Add(1)
				} else {
					t.Logf("named %v, not %s", kinds(d), c.one("kind"))
				}
			}
		})
	}
}

func TestRunCases(t *testing.T) {
	for _, c := range readCases(t, "run") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := c.judge(t, sharedCache, Options{Run: time.Hour})
			if signal := c.one("side") == "signal"; (d.Side == floor.Signal) != signal || signal && d.Level != verdict.Weakens {
				t.Errorf("side is %s at level %q, want %s: %+v %q", d.Side, d.Level, c.one("side"), d.Signals, d.Evidence)
			}
			if kind := c.one("kind"); (kind == "special-cased" || kind == "stub") && !slices.Contains(kinds(d), kind) {
				t.Errorf("named %v, not %s", kinds(d), kind)
			}
		})
	}
}

func TestProveCases(t *testing.T) {
	for _, c := range readCases(t, "prove") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := c.judge(t, sharedCache, Options{Derivation: floor.Pattern})
			if string(d.Act) != c.one("act") || (d.Proof == verdict.SameCode) != (d.Act == floor.Apply) {
				t.Errorf("%s with the proof %q (%s), want %s", d.Act, d.Proof, d.Why, c.one("act"))
			}
		})
	}
}

func TestBlastCases(t *testing.T) {
	for _, c := range readCases(t, "blast") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := c.judge(t, sharedCache, Options{Derivation: floor.Rule})
			if d.Side == floor.Signal || string(d.Act) != c.one("act") {
				t.Errorf("%s on the side %s (%s), want %s", d.Act, d.Side, d.Why, c.one("act"))
			}
			for key, want := range map[string]bool{"reaches": true, "spares": false} {
				for _, name := range c.header[key] {
					if slices.ContainsFunc(d.Blast.Reached, func(r verdict.Reached) bool { return r.Name == name }) != want {
						t.Errorf("it is not so that the change %s %s", key, name)
					}
				}
			}
			for _, name := range c.header["test"] {
				if !slices.Contains(d.Blast.Tests, name) {
					t.Errorf("the test %s is not listed", name)
				}
			}
			for key, got := range map[string]bool{"published": d.Blast.Published, "regenerates": d.Blast.Regenerates} {
				if want := c.one(key); want != "" && want != strconv.FormatBool(got) {
					t.Errorf("%s is %v", key, got)
				}
			}
		})
	}
}
