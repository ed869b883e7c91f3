package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// asMain makes the test's binary run as the stand-in.
const asMain = "FIXFLOOR_TEST_AS_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asMain) != "" {
		main()
	}
	cache, err := os.MkdirTemp("", "fixfloor-test-cache")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(cache) }()
	if err := os.Setenv("FIXFLOOR_CACHE", cache); err != nil {
		panic(err)
	}
	m.Run()
}

const (
	limits = "internal/limits/limits.go"
	module = `
-- go.mod --
module example.com/m

go 1.25
-- max.txt --
500
-- internal/limits/limits.go --
package limits

//fixfloor:sync max.txt
const Max = 100

func Shorter(pos, n int) (d int) {
	d = pos
	if d > n-d {
		d = n - d
	}
	return d
}

type Point struct{ X int }

var Points = []Point{Point{X: 1}}

var Face, Value = "😀é", int(0)
`
)

func TestVersion(t *testing.T) {
	out, err := standIn(t, "version", "-json").Output()
	if err != nil || !strings.Contains(string(out), `"v0.23.0"`) {
		t.Errorf("version -json: %v\n%s", err, out)
	}
}

func TestUnsavedBuffer(t *testing.T) {
	e := startEditor(t, module, limits)
	e.replace("int(0)", "interface{}(0)")

	// What gopls finds too is shown once and fixed once, with the verdict.
	for rule, verdict := range map[string]string{"any": "apply: rule any, blast 0.03", "minmax": "propose: pattern minmax"} {
		d := e.await(rule, verdict)
		actions := e.actions(d.Range, "quickfix", d)
		if len(actions) != 1 || !strings.Contains(actions[0].Title, " ("+verdict) || strings.HasPrefix(actions[0].Title, "[") {
			t.Errorf("%s has the quick fixes %+v, want gopls's own with the verdict", rule, actions)
		}
	}
	ours := e.await("fixfloor", "(apply: rule constsync")
	e.until("single diagnostic of ours", func() bool {
		return !slices.ContainsFunc(e.diagnostics, func(d diagnostic) bool { return d.Source == "fixfloor" && d.Code != "constsync" })
	})
	want := strings.Replace(e.text, "Max = 100", "Max = 500", 1)
	if actions := e.actions(ours.Range, "quickfix", ours); len(actions) != 1 || e.after(actions[0]) != want {
		t.Errorf("constsync has the quick fixes %+v", actions)
	}

	// gopls would simplify the literal, and the floor holds minmax.
	simplify := e.await("simplifycompositelit", "")
	want = strings.Replace(want, "interface{}", "any", 1)
	if actions := e.actions(simplify.Range, "source.fixAll", simplify); len(actions) != 1 || e.after(actions[0]) != want {
		t.Errorf("source.fixAll is %+v", actions)
	}
	if hover := e.hover("Shorter"); !strings.Contains(hover, "func Shorter(pos") || !strings.Contains(hover, "its body has blast 0.03") {
		t.Errorf("a function's hover is %q", hover)
	}
	if hover := e.hover("pos,"); strings.Contains(hover, "fixfloor") {
		t.Errorf("a parameter's hover is %q", hover)
	}

	e.notify("textDocument/didClose", fields{"textDocument": fields{"uri": e.uri}})
	e.until("end to our diagnostics", func() bool {
		return !slices.ContainsFunc(e.diagnostics, func(d diagnostic) bool { return d.Source == "fixfloor" })
	})
}

func TestReadersMakeAProposal(t *testing.T) {
	e := startEditor(t, module, limits)
	d := e.await("fixfloor", "(apply: rule constsync")
	if actions := e.actions(d.Range, "source.fixAll"); len(actions) != 1 || !strings.Contains(e.after(actions[0]), "Max = 500") {
		t.Fatalf("source.fixAll is %+v", actions)
	}

	// The editor does not even say that there are new files.
	for _, pkg := range []string{"a", "b", "c"} {
		text := fmt.Sprintf("package %s\n\nimport \"example.com/m/internal/limits\"\n", pkg)
		for i := range 4 {
			text += fmt.Sprintf("\nfunc F%d() int { return limits.Max }\n", i)
		}
		e.write(filepath.Join(pkg, "p.go"), text)
	}
	if actions := e.actions(d.Range, "source.fixAll"); len(actions) != 0 {
		t.Errorf("source.fixAll is %+v, want none", actions)
	}
	const why = "Max is read by 12 functions in 3 packages"
	d = e.await("fixfloor", "(propose: rule constsync, "+why)
	if actions := e.actions(d.Range, "quickfix", d); len(actions) != 1 || !strings.Contains(actions[0].Title, "(propose: ") {
		t.Errorf("the quick fixes are %+v", actions)
	}
	if hover := e.hover("Max ="); !strings.Contains(hover, "const Max") || !strings.Contains(hover, "may be proposed: "+why) {
		t.Errorf("the hover is %q", hover)
	}
}

func TestGoplsOutlivesOurFault(t *testing.T) {
	e := startEditor(t, module+"-- .fixfloor/config.toml --\nblats = 1\n", limits)
	e.until("word of the config", func() bool {
		return slices.ContainsFunc(e.messages, func(m string) bool { return strings.Contains(m, "config.toml:1") })
	})
	d := e.await("minmax", "")
	if actions := e.actions(d.Range, "quickfix", d); len(actions) != 1 {
		t.Errorf("gopls's quick fixes are %+v", actions)
	}
	if hover := e.hover("Max ="); !strings.Contains(hover, "const Max") {
		t.Errorf("gopls's hover is %q", hover)
	}

	e.write(".fixfloor/config.toml", "")
	e.notify("textDocument/didSave", fields{"textDocument": fields{"uri": e.uri}})
	e.await("fixfloor", "(apply: rule constsync")
}
