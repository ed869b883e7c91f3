package pipeline_test

import (
	"fmt"
	"go/token"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// rewriter returns a rule that replaces each match of a pattern. Several texts
// are alternatives.
func rewriter(name, pattern string, texts ...string) *analysis.Analyzer {
	return &analysis.Analyzer{Name: name, Doc: name, Run: func(pass *analysis.Pass) (any, error) {
		for _, file := range pass.Files {
			data, _ := pass.ReadFile(pass.Fset.File(file.Pos()).Name())
			for _, m := range regexp.MustCompile(pattern).FindAllIndex(data, -1) {
				d := analysis.Diagnostic{Pos: file.FileStart + token.Pos(m[0]), End: file.FileStart + token.Pos(m[1]), Message: name}
				for _, text := range texts {
					fix := analysis.SuggestedFix{TextEdits: []analysis.TextEdit{{Pos: d.Pos, End: d.End, NewText: []byte(text)}}}
					d.SuggestedFixes = append(d.SuggestedFixes, floor.Tag(fix, floor.Derivation{Kind: floor.Rule, ID: name}))
				}
				pass.Report(d)
			}
		}
		return nil, nil
	}}
}

func plan(t *testing.T, archive string, opts pipeline.Options, rules ...*analysis.Analyzer) *pipeline.Plan {
	t.Helper()
	s, err := pipeline.Open(t.Context(), pipeline.Config{
		Dir: testmod.Write(t, archive), Policy: policy.Default(), Cache: cache.Open(t.TempDir()), Suite: rules, Enabled: rules,
	})
	if err != nil {
		t.Fatal(err)
	}
	p, err := s.Plan(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func outcomes(p *pipeline.Plan) (list []string) {
	for _, d := range p.Report.Decisions {
		list = append(list, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s %s", d.File, d.Line, d.Rule, d.Status, d.Why)))
	}
	for _, problem := range p.Report.Problems {
		list = append(list, problem.Message)
	}
	return list
}

func TestPlan(t *testing.T) {
	type rules = []*analysis.Analyzer
	for _, test := range []struct {
		name, archive string
		rules         rules
		want          []string
	}{{
		"a fix at fault does not stop the others",
		"-- p.go --\npackage main\nfunc a() int { return 1 }\nfunc b() int8 { return 1 }\nfunc c() int { return 1 }\n",
		rules{rewriter("big", `1`, "300")},
		[]string{"p.go:2 big queued", "p.go:3 big failed does not compile: p.go:3:24: cannot use 300 (untyped int constant) as int8 value in return statement (overflows)", "p.go:4 big queued"},
	}, {
		"fixes that are wrong together",
		"-- a.go --\npackage main\nvar a int\n-- b.go --\npackage main\nvar b int\n",
		rules{rewriter("name", `var [ab]`, "var c")},
		[]string{"a.go:2 name queued", "b.go:2 name failed does not compile: b.go:2:5: c redeclared in this block"},
	}, {
		"a test of the package breaks",
		"-- p.go --\npackage main\nvar v int\n-- p_test.go --\npackage main\nvar _ int = v\n",
		rules{rewriter("r", `v int`, "v int8")},
		[]string{"p.go:2 r failed does not compile: p_test.go:2:13: cannot use v (variable of type int8) as int value in variable declaration"},
	}, {
		"the code comes to need its tests",
		"-- p.go --\npackage main\nfunc f() { print(1) }\n-- p_test.go --\npackage main\nvar one int\n",
		rules{rewriter("r", `1`, "one")},
		[]string{"p.go:2 r failed does not compile: p.go:2:18: one is declared only in a test"},
	}, {
		"a standard import that a fix forgot",
		"-- p.go --\npackage main\nfunc f() { print(1) }\n",
		rules{rewriter("r", `1`, `errors.New("")`)},
		[]string{"p.go:2 r queued"},
	}, {
		"an importer breaks, in another build",
		"-- internal/p/p.go --\npackage p\nconst K = 1\n-- q/q_plan9.go --\npackage q\nimport \"example.com/m/internal/p\"\nvar _ int8 = p.K\n",
		rules{rewriter("r", `1`, "300")},
		[]string{"internal/p/p.go:2 r failed does not compile: with GOOS=plan9 GOARCH=amd64: q/q_plan9.go:3:14: cannot use p.K (untyped int constant 300) as int8 value in variable declaration (overflows)"},
	}, {
		"another platform's own API",
		"-- p.go --\npackage main\nimport \"syscall\"\nfunc f() { _ = syscall.Stdin + 0 }\n-- p_windows.go --\npackage main\n",
		rules{rewriter("r", `\+ 0`, "+ int(0)")},
		[]string{"p.go:3 r failed does not compile: with GOOS=windows GOARCH=amd64: p.go:3:16: invalid operation: syscall.Stdin + int(0) (mismatched types syscall.Handle and int)"},
	}, {
		"an error that another build had already",
		"-- p.go --\npackage main\nfunc f() { print(1) }\n-- p_js.go --\npackage main\nvar _ = missing\n",
		rules{rewriter("r", `1`, "2")},
		[]string{"p.go:2 r queued"},
	}, {
		"later rounds are placed in the files as they are",
		"-- p.go --\npackage main\n\nfunc f() {\n\tprint(1)\n}\n\nfunc g() { print(2) }\n",
		rules{rewriter("grow", `print\(1\)`, "print(0)\nprint(0)"), rewriter("two", `2`, "3"), rewriter("three", `3`, "4")},
		[]string{"p.go:4 grow queued", "p.go:7 three queued", "p.go:7 two queued"},
	}, {
		"a finding that a fix removes is still reported",
		"-- p.go --\npackage main\nfunc f() { print(1) }\n",
		rules{rewriter("a", `print\(1\)`, "print(5)", "print(6)"), rewriter("b", `1`, "2")},
		[]string{"p.go:2 a skipped superseded by a fix that was applied", "p.go:2 b queued"},
	}, {
		"rules that undo each other",
		"-- p.go --\npackage main\nfunc f() { print(1) }\n",
		rules{rewriter("up", `1`, "2"), rewriter("down", `2`, "1")},
		[]string{"p.go:2 down queued", "p.go:2 up queued", "p.go:2 up awaiting-user it came back after it was applied"},
	}, {
		"what no rule may do unattended",
		"-- p.go --\npackage main\nfunc f() { print(1 /* why */) }\nfunc g() { print(2) }\n-- p_test.go --\npackage main\nfunc h() { print(3) }\n",
		rules{rewriter("a", `1 /.*/`, "4"), rewriter("b", `2`, "5", "6"), rewriter("c", `3`, "7")},
		[]string{
			`p.go:2 a awaiting-user confidence 0.6 below 0.75: it drops the comment "/* why */"`,
			"p.go:3 b awaiting-user confidence 0.6 below 0.75: it is one of 2 alternatives",
			"p_test.go:2 c awaiting-user edits a check",
		},
	}, {
		"an analyzer's panic hides no other's findings",
		"-- p.go --\npackage main\nfunc f() { print(1) }\n",
		rules{{Name: "bad", Run: func(*analysis.Pass) (any, error) { panic("boom") }}, rewriter("r", `1`, "2")},
		[]string{"p.go:2 r queued", "analyzer bad panicked on example.com/m: boom"},
	}} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			got := outcomes(plan(t, test.archive, pipeline.Options{}, test.rules...))
			for i := range got {
				got[i] = strings.Replace(got[i], " CGO_ENABLED=0", "", 1)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
		})
	}
}

func TestRounds(t *testing.T) {
	archive := "-- p.go --\npackage main\n\nfunc f() {\n" + strings.Repeat("\tprint(1)\n", 12) + "}\n"
	for name, rule := range map[string]*analysis.Analyzer{"in one body": rewriter("r", `1`, "2"), "of effect none": rewriter("r", `\(1\)`, "(0x1)")} {
		if fixes := plan(t, archive, pipeline.Options{}, rule).Fixes; len(fixes) != 12 || fixes[11].Round != 1 {
			t.Errorf("12 independent fixes %s: %+v, want all in one round", name, fixes)
		}
	}

	// Each of these fixes is found only once the one before it is made.
	archive = "-- p.go --\npackage main\n\nfunc f() { print(\"x" + strings.Repeat("a", 12) + "\") }\n"
	if got := plan(t, archive, pipeline.Options{}, rewriter("r", `xa`, "bx")).Report.Summary(); got.Applied != 10 || got.Proposed != 1 {
		t.Errorf("a chain of 12 fixes: %+v, want 10 applied and the next proposed", got)
	}
}

func TestSweep(t *testing.T) {
	// The last file's fix is found only in the second round.
	archive := "-- z/z.go --\npackage z\nfunc f() { print(0) }\n"
	for i := range 8 {
		archive += fmt.Sprintf("-- p%d/p.go --\npackage p\nfunc f() { print(1) }\n", i)
	}
	sweep, feeder := rewriter("sweep", `1`, "2"), rewriter("feeder", `0`, "1")
	if got := plan(t, archive, pipeline.Options{}, sweep).Report.Summary(); got.Applied != 8 {
		t.Errorf("8 files: %+v, want all applied", got)
	}
	if got := plan(t, archive, pipeline.Options{Wide: true}, sweep, feeder).Report.Summary(); got.Applied != 10 {
		t.Errorf("9 files, wide: %+v, want all applied", got)
	}
	sweeps := make(map[string]int)
	for _, d := range plan(t, archive, pipeline.Options{}, sweep, feeder).Report.Decisions {
		if d.Rule == "sweep" && d.Act == floor.Propose && d.Sweep != "" {
			sweeps[d.Sweep]++
		}
	}
	for _, n := range sweeps {
		if n == 9 {
			return
		}
	}
	t.Errorf("9 files: sweeps %v, want one of 9", sweeps)
}

func TestIDsSurviveLineShiftsAndPickFixes(t *testing.T) {
	const code = "func f() {\n\tprint(1)\n\tprint(1)\n\tprint(1)\n}\n"
	rule := rewriter("r", `1`, "2", "3")
	first := plan(t, "-- p.go --\npackage main\n\n"+code, pipeline.Options{}, rule).Report.Decisions
	accept := map[string]bool{first[0].ID: true, first[2].Alternatives[0].ID: true}
	p := plan(t, "-- moved.go --\npackage main\n\n// Doc.\n"+code, pipeline.Options{Accept: accept}, rule)
	if got := string(p.Changes[0].After); !strings.Contains(got, "print(2)\n\tprint(1)\n\tprint(3)") || len(p.Report.Decisions) != 2 {
		t.Errorf("accepted %v, and got %v:\n%s", accept, outcomes(p), got)
	}
}
