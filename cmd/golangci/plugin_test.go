package golangci

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/golangci/plugin-module-register/register"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestSettings(t *testing.T) {
	newPlugin, err := register.GetPlugin("fixfloor")
	if err != nil {
		t.Fatal(err)
	}
	if p, err := newPlugin(map[string]float64{"blast": 0}); err != nil || p.(plugin).Blast == nil || p.(plugin).Confidence != nil {
		t.Errorf("a blast of 0 gives %+v, %v", p, err)
	}
	if _, err := newPlugin(map[string]float64{"blats": 0}); err == nil || !strings.Contains(err.Error(), "blats") {
		t.Errorf("an unknown setting gives the error %v", err)
	}
}

const fixableTest = `package m

import "testing"

func TestF(t *testing.T) {
	want := F(3) - F(1)
	if want < 0 {
		want = 0
	}
	if F(2) != want {
		t.Error("wrong")
	}
}
`

// A setting of false overrides the config, and one that is left out does not.
func TestFalseOverridesConfig(t *testing.T) {
	t.Setenv("FIXFLOOR_CACHE", "off")
	t.Chdir(t.TempDir())
	err := os.CopyFS(".", fstest.MapFS{
		"go.mod":                {Data: []byte("module m\n\ngo 1.25\n")},
		".fixfloor/config.toml": {Data: []byte("tests = true\nlinters = true\n")},
		".golangci.yml":         {Data: []byte("version: \"2\"\nlinters:\n  enable: [misspell]\n")},
		"m.go":                  {Data: []byte("package m\n\n// F will rec" + "ieve n.\nfunc F(n int) int { return n }\n")},
		"m_test.go":             {Data: []byte(fixableTest)},
	})
	if err != nil {
		t.Fatal(err)
	}
	args := os.Args
	t.Cleanup(func() { os.Args = args })
	os.Args = []string{"golangci-lint", "run"}

	verdicts := func(p plugin) string { // the second analyzer is named after them
		built, err := p.BuildAnalyzers()
		if err != nil {
			t.Fatal(err)
		}
		return built[1].Name
	}
	configured := verdicts(plugin{})
	if verdicts(plugin{Tests: new(true), Linters: new(true)}) != configured {
		t.Error("settings that are left out do not follow the config")
	}
	for name, p := range map[string]plugin{"tests": {Tests: new(false)}, "linters": {Linters: new(false)}} {
		if verdicts(p) == configured {
			t.Errorf("%s: false changes no verdict", name)
		}
	}
}

// TestGolangciLint runs the scripts in testdata against the real program.
func TestGolangciLint(t *testing.T) {
	bin := os.Getenv("FIXFLOOR_HOSTS")
	if bin == "" {
		t.Skip("it needs golangci-lint with the plugin; run .ci/hosts")
	}
	out, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	cache, config := t.TempDir(), documentedConfig(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars,
				"PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "GOCACHE="+strings.TrimSpace(string(out)),
				"FIXFLOOR_CACHE="+cache, "GOLANGCI_LINT_CACHE="+env.WorkDir+"/.cache",
				"GOPROXY=off", "GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local")
			return os.WriteFile(filepath.Join(env.WorkDir, "documented.yml"), config, 0o666)
		},
	})
}

// documentedConfig returns the .golangci.yml that the manual tells people to use.
func documentedConfig(t *testing.T) []byte {
	page, err := os.ReadFile("../../docs/reference/hosts.md")
	block := regexp.MustCompile("(?s)```yaml\n(version: .*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatalf("the manual has no config: %v", err)
	}
	return block[1]
}
