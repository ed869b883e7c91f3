package disk_test

import (
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/intake/findings"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/task/resolve"
)

func TestEveryInputIsDecoded(t *testing.T) {
	repo := &git.Repo{Root: t.TempDir()}
	if out, err := exec.Command("git", "init", repo.Root).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := disk.Replace(repo.Path("a.txt"), []byte("old\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	loadPolicy := func(file string) func([]byte) (any, error) {
		return func(data []byte) (any, error) {
			p, err := policy.Load(func(name string) ([]byte, error) { return map[string][]byte{file: data}[name], nil })
			if err != nil {
				return nil, err
			}
			return p.Fingerprint(), nil
		}
	}
	for _, input := range []struct {
		name, text string
		read       func([]byte) (any, error)
	}{
		{"findings", `{"code":"S1002","location":{"file":"a.txt","line":1},"message":"é😀"}`, func(data []byte) (any, error) {
			return (&findings.Reader{Root: repo.Root}).Read("input", data)
		}},
		{"answers", "3fa91c2e=1 # é😀\n", func(data []byte) (any, error) {
			answers := make(resolve.Answers)
			return answers, answers.AddFile("input", data)
		}},
		{"config", "[paths]\nsignal = ['é😀']\n", loadPolicy(policy.ConfigFile)},
		{"learned", "entries = [{kind = 'hold', rule = 'any', evidence = 'é😀'}]\n", loadPolicy(policy.LearnedFile)},
		{"patch", "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old\n+é😀\n", func(data []byte) (any, error) {
			changes, _, err := repo.Patch(t.Context(), data)
			return changes, err
		}},
	} {
		want, err := input.read([]byte(input.text))
		if err != nil {
			t.Fatalf("%s: %v", input.name, err)
		}
		for _, form := range []encoding.Encoding{
			unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		} {
			data, err := form.NewEncoder().Bytes([]byte(input.text))
			if err != nil {
				t.Fatal(err)
			}
			got, err := input.read(data)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s in %v: %v\n%s", input.name, form, err, diff)
			}
		}
	}
}

// A patch may be to a file in any encoding.
func TestDecodeKeepsOtherBytes(t *testing.T) {
	for _, text := range []string{"", "\xff", "+caf\xe9\n", "+\ufeffpackage p\n"} {
		for _, mark := range []string{"", "\ufeff"} {
			if got := string(disk.Decode([]byte(mark + text))); got != text {
				t.Errorf("Decode(%q) = %q", mark+text, got)
			}
		}
	}
}
