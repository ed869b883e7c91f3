package sample_test

import (
	"os/exec"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/front/sample"
)

// What the analyzers find in the sample is tested with the demo command.
func TestSampleWorks(t *testing.T) {
	dir := t.TempDir()
	if err := sample.Unpack(dir); err != nil {
		t.Fatal(err)
	}
	for _, verb := range []string{"generate", "vet"} {
		cmd := exec.Command("go", verb, "./...")
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", verb, err, out)
		}
	}
	if sample.Unpack(dir) == nil {
		t.Error("a second Unpack overwrote the files")
	}
}
