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

func TestUnfitSources(t *testing.T) {
	const conflict = "<<<<<<< HEAD\r\nnew\r\n=======\r\nnewer\r\n>>>>>>> topic\r\n"
	files := fstest.MapFS{"go.mod": {Data: []byte("module p\n")}}
	src := "package p\n"
	for i, test := range []struct{ source, content, want string }{
		{"conflict", conflict, "merge conflict"},
		{"later.yaml#v", "v: new\n---\n" + conflict, "merge conflict"},
		{"nobom", "n\x00e\x00w\x00", "not text"},
		{"latin1", "caf\xe9", "not text"},
		{"surrogate", "\xff\xfe\x00\xd8a\x00", "not text"},
		{"utf32", "\xff\xfe\x00\x00a\x00\x00\x00", "not text"},
		{"lfs", "version https://git-lfs.github.com/spec/v1\nsize 3\n", "LFS pointer"},
	} {
		name, _, _ := strings.Cut(test.source, "#")
		files[name] = &fstest.MapFile{Data: []byte(test.content)}
		src += fmt.Sprintf("\n//fixfloor:sync %s // want `%s`\nconst V%d = \"old\"\n", test.source, test.want, i)
	}
	files["heading"] = &fstest.MapFile{Data: []byte("Title\n=======\n")}
	files["p.go"] = &fstest.MapFile{Data: []byte(src + "\n//fixfloor:sync heading\nconst H = \"Title\\n=======\"\n")}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	if fixes := passtest.Run(t, dir, constsync.Analyzer); len(fixes) != 0 {
		t.Errorf("got fixes %v, want none", fixes)
	}
}
