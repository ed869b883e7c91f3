package limit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

func TestTheManualStatesEachLimit(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/reference/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range []Limit{GoFile, File, Diff, Patch, Findings, Settings, Record} {
		if row := fmt.Sprintf(`\n\| %s.*\| %d MiB \|`, l.Of, l.Bytes>>20); !regexp.MustCompile(row).Match(page) {
			t.Errorf("no row matches %s", row)
		}
	}
}

func TestReadUpToTheLimit(t *testing.T) {
	l, path := Limit{Bytes: 3}, filepath.Join(t.TempDir(), "f")
	for _, text := range []string{"", "abc", "abcd"} {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		check := func(data []byte, err error) {
			if len(text) > 3 && !errors.Is(err, syscall.EFBIG) || len(text) <= 3 && (data == nil || string(data) != text) {
				t.Errorf("read %q as %q, %v", text, data, err)
			}
		}
		check(l.ReadFile(path))
		check(l.ReadAll("f", strings.NewReader(text)))
	}
}
