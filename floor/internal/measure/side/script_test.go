package side

import (
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

func TestScriptOnlyGains(t *testing.T) {
	const script = `exec tidy -w a.go
cmp a.go a.go.golden
! exec tidy bad.go
-- a.go --
import ("os"; "io")
var  x int
-- a.go.golden --
import ("io"; "os")
var x int
-- bad.go --
var
`
	newPair := []string{"-- bad.go --", "-- b.go --\nvar  y int\n-- b.go.golden --\nvar y int\n-- bad.go --"}
	tests := []struct {
		name  string
		edits []string // old text, then new
		want  bool
	}{
		{"an input and its answer grow", []string{"var  x int\n", "var  x int\nvar  y int\n", "var x int\n", "var x int\nvar y int\n"}, true},
		{"they grow, and the input's imports are put in order", []string{"var  x int\n", "var  x int\nvar  y int\n", "var x int\n", "var x int\nvar y int\n", `"os"; "io"`, `"io"; "os"`}, false},
		{"only the answer grows", []string{"var x int\n", "var x int\n// junk\n"}, false},
		{"an input and its answer change", []string{"var  x int", "var x int"}, false},
		{"a run takes a new file that is checked", append([]string{"-w a.go\n", "-w a.go b.go\ncmp b.go b.go.golden\n"}, newPair...), true},
		{"a run takes a new file in place of the old", append([]string{"-w a.go\n", "-w b.go\ncmp b.go b.go.golden\n"}, newPair...), false},
		{"a run that is to fail takes a new file", append([]string{"tidy bad.go\n", "tidy bad.go b.go\ncmp b.go b.go.golden\n"}, newPair...), false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			change := edit.Change{Before: []byte(script), After: []byte(strings.NewReplacer(tt.edits...).Replace(script))}
			if got := scriptOnlyGains(change); got != tt.want {
				t.Errorf("got %t for\n%s", got, change.After)
			}
		})
	}
}
