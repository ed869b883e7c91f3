package repair

import (
	"slices"
	"testing"
)

func TestPrograms(t *testing.T) {
	for _, test := range []struct {
		command, file string
		runs          bool
	}{
		{"./ci.sh --fast", "./ci.sh", true},
		{"CI=1 bash -e 'hack/all.sh' && go test ./...", "hack/all.sh", true},
		{"make -j2 all", "Makefile", true},
		{"go run ./tools/lint ./...", "tools/lint/*.go", true},
		{"go run main.go | diff want.txt -", "main.go", false},
		{"gofmt -l a.go", "a.go", false},
	} {
		if got := slices.Contains(programs(test.command), test.file); got != test.runs {
			t.Errorf("%s runs %s: %v", test.command, test.file, got)
		}
	}
}
