package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers"
	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/front/cli"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/task/hosted"
)

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "fixfloor-test-cache")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(cache) }()
	for name, value := range map[string]string{"FIXFLOOR_CACHE": cache, "GIT_CONFIG_GLOBAL": os.DevNull, "GOFLAGS": "-buildvcs=false", "GOPROXY": "off"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// TestOneVerdictOnOurFixes gives each fix that check finds in the cases to resolve
// and to the gate, as the work of a tool that nobody vouches for, and to the gate
// again as a stated rule. The hosts must agree too.
func TestOneVerdictOnOurFixes(t *testing.T) {
	seen := expectBothActs(t, 20)
	eachCase(t, func(t *testing.T, c testCase) {
		r := newRepo(t, c.before, `enable = ["all"]`, analyzers.Suite)
		_, decisions := r.run("check", "--wide")
		for _, d := range decisions {
			if d.Act == floor.Skip || len(d.Edits) == 0 {
				continue // nobody else could know of it
			}
			seen(d)
			if strings.Contains(d.Why, "would no longer import") {
				// Alone it may be harmless. It was judged on top of the other fixes of its rule.
				for _, other := range decisions {
					if other.Act == floor.Apply && other.Rule == d.Rule {
						d.Edits = append(d.Edits, other.Edits...)
					}
				}
			}
			r.agree(d, "resolve", r.resolve(d))
			r.agree(d, "gate --derivation pattern", r.gate(d, "--derivation", "pattern"))
			r.agree(d, "gate --derivation rule", r.gate(d, "--derivation", "rule"))
		}
		r.hostsAgree(decisions, pipeline.Settings{})
	})
}

// TestOneVerdictOnAnyEdit makes each case's own diff, and random edits, the fix of
// an analyzer that claims a rule, of a tool that the config vouches for, and of a
// diff that is stated to be a rule's.
func TestOneVerdictOnAnyEdit(t *testing.T) {
	seen := expectBothActs(t, 60)
	eachCase(t, func(t *testing.T, c testCase) {
		r := newRepo(t, c.before, `rule."vet/other".derivation = "rule"`, nil)
		for _, changes := range c.edits() {
			rule := suggesting(changes)
			r.suite = append(slices.Clip(analyzers.Suite), rule)
			_, decisions := r.run("check", "--wide", "--only", rule.Name)
			if len(decisions) == 0 || len(decisions[0].Edits) == 0 {
				continue // it is in no package that loads, or is not Go any more
			}
			d := decisions[0]
			seen(d)
			r.hostsAgree(decisions, pipeline.Settings{Selection: only(rule.Name)})
			r.agree(d, "resolve", r.resolve(d))
			r.agree(d, "gate --derivation rule", r.gate(d, "--derivation", "rule"))
		}
	})
}

// TestFixPassesTheGate runs a default fix on each case, as it is and with random
// edits as further rules.
func TestFixPassesTheGate(t *testing.T) {
	var fixed atomic.Int32
	t.Cleanup(func() {
		if fixed.Load() < 50 && !filtered() {
			t.Errorf("fix changed only %d cases", fixed.Load())
		}
	})
	eachCase(t, func(t *testing.T, c testCase) {
		suite := slices.Clone(analyzers.Suite)
		for _, changes := range c.edits() {
			suite = append(suite, suggesting(changes))
		}
		r := newRepo(t, c.before, "", suite)
		if _, applied := r.run("fix"); !slices.ContainsFunc(applied, func(d verdict.Decision) bool { return d.Status == verdict.Applied }) {
			return
		}
		fixed.Add(1)
		if code, gate := r.run("gate"); code != 0 {
			t.Errorf("the gate exits with %d: %+v", code, gate)
		}
	})
}

// expectBothActs returns a function to be told of each decision that is compared.
// A property that met too few of either act has shown nothing.
func expectBothActs(t *testing.T, least int32) func(verdict.Decision) {
	var applied, held atomic.Int32
	t.Cleanup(func() {
		t.Logf("compared %d edits that are applied and %d that are not", applied.Load(), held.Load())
		if min(applied.Load(), held.Load()) < least && !filtered() {
			t.Errorf("want at least %d of each", least)
		}
	})
	return func(d verdict.Decision) {
		if d.Act == floor.Apply {
			applied.Add(1)
		} else {
			held.Add(1)
		}
	}
}

// A repo is a case's files, committed.
type repo struct {
	*testing.T
	root  string
	suite []*analysis.Analyzer
}

func newRepo(t *testing.T, files map[string][]byte, config string, suite []*analysis.Analyzer) *repo {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &repo{t, root, suite}
	for name, data := range files {
		testmod.WriteFile(t, root, name, string(data))
	}
	const configFile = ".fixfloor/config.toml"
	testmod.WriteFile(t, root, configFile, config+"\n"+string(files[configFile]))
	r.git("init")
	r.git("add", "-A")
	r.git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "before")
	return r
}

func (r *repo) git(args ...string) {
	if out, err := exec.Command("git", append([]string{"-C", r.root}, args...)...).CombinedOutput(); err != nil {
		r.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

// reset takes back all that a command did, and all that it remembers.
func (r *repo) reset() {
	r.git("checkout", ".")
	r.git("clean", "-fdx")
}

// run returns a command's exit code and decisions.
func (r *repo) run(args ...string) (int, []verdict.Decision) {
	var stdout, stderr bytes.Buffer
	code := cli.Run(append(args, "-C", r.root, "--format", "json"), r.suite, nil, &stdout, &stderr)
	var report struct{ Decisions []verdict.Decision }
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil && !strings.Contains(stderr.String(), "no go.mod") {
		r.Fatalf("%s exits with %d: %s", args, code, &stderr)
	}
	return code, report.Decisions
}

// gate returns the gate's decision on d's edits.
func (r *repo) gate(d verdict.Decision, flags ...string) verdict.Decision {
	defer r.reset()
	for name, edits := range edit.ByFile(d.Edits) {
		before, _ := os.ReadFile(filepath.Join(r.root, name))
		after, err := edit.Apply(before, edits)
		if err != nil {
			r.Fatal(err)
		}
		testmod.WriteFile(r, r.root, name, string(after))
	}
	_, decisions := r.run(append([]string{"gate"}, flags...)...)
	return decisions[0]
}

// resolve returns resolve's decision on d's edits. It has questions of its own,
// as about code that speaks of passwords, which are no part of the verdict.
func (r *repo) resolve(d verdict.Decision) verdict.Decision {
	defer r.reset()
	var edits []map[string]any
	for _, e := range d.Edits {
		edits = append(edits, map[string]any{"filename": e.File, "start": e.Start, "end": e.End, "new": e.New})
	}
	report, _ := json.Marshal(map[string]any{"m": map[string]any{"other": []any{map[string]any{
		"posn": fmt.Sprintf("%s:%d:1", d.File, d.Line), "message": "change it", "suggested_fixes": []any{map[string]any{"edits": edits}},
	}}}})
	testmod.WriteFile(r, r.root, ".git/vet.json", string(report))
	_, decisions := r.run("resolve", "--scope", ".", ".git/vet.json")
	got := decisions[0]
	if got.Question != nil && !slices.ContainsFunc(got.Question.Ambiguous, func(why string) bool {
		return strings.HasPrefix(why, "below the floor") || strings.HasPrefix(why, "edits a check") || strings.Contains(why, "of no use")
	}) && d.Act == floor.Apply {
		got.Act = floor.Apply
	}
	return got
}

// agree compares another command's decision with check's.
func (r *repo) agree(want verdict.Decision, command string, got verdict.Decision) {
	r.Helper()
	describe := func(d verdict.Decision) string {
		text := fmt.Sprintf("applied %v", d.Act == floor.Apply)
		if want.Act == floor.Skip || got.Act == floor.Skip {
			return text // it was not measured
		}
		text += fmt.Sprintf(", side %s, published %v", d.Side, d.Blast.Published)
		if got.Effect != "" { // the gate gives none for data
			text += ", effect " + string(d.Effect)
		}
		for _, s := range d.Signals {
			text += fmt.Sprintf(", %s at %s:%d", s.Kind, s.File, s.Line)
		}
		return text
	}
	if describe(want) != describe(got) {
		r.Errorf("check: %s (%s)\n%s: %s (%s)\n%s", describe(want), want.Why, command, describe(got), got.Why, want.Diff)
	}
}

// hostsAgree compares what go vet, golangci-lint and gopls are told with check's
// decisions.
func (r *repo) hostsAgree(decisions []verdict.Decision, settings pipeline.Settings) {
	if len(decisions) == 0 {
		return
	}
	settings.Dir = r.root
	cfg, err := settings.Config(r.suite)
	if err != nil {
		r.Fatal(err)
	}
	var want, got []string
	for _, d := range decisions {
		if d.Act != floor.Skip && strings.HasSuffix(d.File, ".go") {
			want = append(want, fmt.Sprint(d.File, " ", d.Rule, " ", d.Act))
		}
	}
	for _, unit := range hosted.IndexAll(r.Context(), cfg, hosted.OneUnit).Units {
		for _, f := range unit.Findings {
			if f.Act != floor.Skip {
				got = append(got, fmt.Sprint(f.File, " ", f.Rule, " ", f.Act))
			}
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(want, got) {
		r.Errorf("check: %q\nhosts: %q", want, got)
	}
}
