package constsync_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/analyzers/constsync"
	"github.com/fixfloor/fixfloor/analyzers/internal/passtest"
	"github.com/fixfloor/fixfloor/floor"
)

func Test(t *testing.T) {
	dir := passtest.Unpack(t, "testdata/sources.txtar")
	outside := filepath.Join(t.TempDir(), "outside")
	if err := os.WriteFile(outside, []byte("private"), 0o666); err != nil {
		t.Fatal(err)
	}
	if os.Symlink(outside, filepath.Join(dir, "link")) == nil {
		src := "package p\n\n//fixfloor:sync link // want `outside the repository`\nconst Linked = \"\"\n"
		if err := os.WriteFile(filepath.Join(dir, "p", "link.go"), []byte(src), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for message, d := range passtest.Run(t, dir, constsync.Analyzer) {
		if computed := strings.HasPrefix(message, "Computed"); computed != (d.Kind == floor.Pattern) {
			t.Errorf("%s: %+v", message, d)
		}
	}
}
