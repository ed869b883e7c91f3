package vettool

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/modernize"
	"golang.org/x/tools/go/analysis/unitchecker"
)

func TestImmutable(t *testing.T) {
	for dir, want := range map[string]bool{"/go/pkg/mod/a.org/m@v1.2.0/p": true, "/r/vendor/a.org/m/p": true, "/home/me@vpn/replaced/p": false} {
		if immutable(&unitchecker.Config{Dir: dir, ImportPath: "a.org/m/p", ModulePath: "a.org/m", ModuleVersion: "v1.2.0"}) != want {
			t.Errorf("%s: want %v", dir, want)
		}
	}
}

// Another build system may write any config. It gets results or an error.
func FuzzConfig(f *testing.F) {
	f.Add([]byte(`{"ID":"a","ImportPath":"a","Dir":".","GoFiles":["a.go"],"GoVersion":"go1.22","ModulePath":"a","ModuleVersion":"v1.0.0"}`))
	f.Add([]byte(`{"GoFiles":["a.go","b.go"],"ImportMap":{"x":"y"},"PackageFile":{"y":"a.go"},"ModuleVersion":"v1"}`))
	f.Add([]byte(`{"VetxOnly":true,"VetxOutput":"facts","Dir":"m@v1","ModuleVersion":"v1"}`))
	f.Add([]byte(`{"ModuleVersion":"v1"}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, config []byte) {
		var cfg unitchecker.Config
		_ = json.Unmarshal(config, &cfg) // as far as the tool will get
		paths := slices.Concat(cfg.GoFiles, []string{cfg.Dir, cfg.Stdout, cfg.VetxOutput, cfg.FixArchive})
		for _, path := range cfg.PackageFile {
			paths = append(paths, path)
		}
		if slices.ContainsFunc(paths, func(path string) bool { return path != "" && !filepath.IsLocal(path) }) {
			t.Skip("it names a file outside the test's folder")
		}
		t.Chdir(t.TempDir())
		t.Setenv("FIXFLOOR_CACHE", t.TempDir())
		for name, text := range map[string]string{"vet.cfg": string(config), "a.go": "package a\n\nvar v interface{}\n", "b.go": "package a\n\nimport _ \"x\"\n"} {
			if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		var stderr strings.Builder
		code := Run([]string{"-json", "vet.cfg"}, []*analysis.Analyzer{modernize.AnyAnalyzer}, io.Discard, &stderr)
		if (code != 0) != strings.HasPrefix(stderr.String(), "fixfloor: ") {
			t.Errorf("exit code %d, with %q", code, &stderr)
		}
	})
}
