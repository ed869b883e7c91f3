package stalegen_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fixfloor/fixfloor/analyzers/internal/passtest"
	"github.com/fixfloor/fixfloor/analyzers/stalegen"
	"github.com/fixfloor/fixfloor/floor"
)

func Test(t *testing.T) {
	dir := passtest.Unpack(t, "testdata/generators.txtar")
	if out, err := exec.Command("git", "init", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.WriteFile(filepath.Join(dir, "crlf/a.txt"), []byte("a\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	// Had the generator run in dir, the edits would not fit its files.
	got := passtest.Run(t, dir, stalegen.Analyzer)
	if len(got) != 1 || got["go generate would change a.go, new.txt"].Kind != floor.Codegen {
		t.Errorf("got %v", got)
	}
	if !floor.TermsOf(stalegen.Analyzer).OnRequest {
		t.Error("the pass runs commands, and must be off by default")
	}
}
