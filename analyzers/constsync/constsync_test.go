package constsync_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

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

func TestEncodedSources(t *testing.T) {
	const src = "package p\n\n//fixfloor:sync v.json#v\nconst V = %q // want `V`\n"
	for _, form := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		source, err := form.NewEncoder().Bytes([]byte(`{"v": "é😀"}`))
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{
			"go.mod":      {Data: []byte("module p\n")},
			"v.json":      {Data: source},
			"p.go":        {Data: fmt.Appendf(nil, src, "old")},
			"p.go.golden": {Data: fmt.Appendf(nil, src, "é😀")},
		}); err != nil {
			t.Fatal(err)
		}
		if fixes := passtest.Run(t, dir, constsync.Analyzer); len(fixes) != 1 {
			t.Errorf("%v: got fixes %v, want one", form, fixes)
		}
	}
}
