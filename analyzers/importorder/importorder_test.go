package importorder_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/fixfloor/fixfloor/analyzers/importorder"
	"github.com/fixfloor/fixfloor/analyzers/internal/passtest"
	"github.com/fixfloor/fixfloor/floor"
)

const message = "standard and other imports are mixed in one group"

func Test(t *testing.T) {
	got := passtest.Run(t, passtest.Unpack(t, "testdata/groups.txtar"), importorder.Analyzer)
	if got[message].Kind != floor.Rule {
		t.Errorf("got %v", got)
	}
}

func TestCRLF(t *testing.T) {
	dir := passtest.Unpack(t, "testdata/groups.txtar")
	names, _ := filepath.Glob(filepath.Join(dir, "*.go*"))
	for _, name := range names {
		src, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(name, bytes.ReplaceAll(src, []byte("\n"), []byte("\r\n")), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	passtest.Run(t, dir, importorder.Analyzer)
}

func TestOldGo(t *testing.T) {
	got := passtest.Run(t, passtest.Unpack(t, "testdata/old.txtar"), importorder.Analyzer)
	if d := got[message]; d.Kind != floor.Pattern || d.Failed != "init-order" {
		t.Errorf("got %+v", d)
	}
}
