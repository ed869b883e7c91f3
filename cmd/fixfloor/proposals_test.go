package main

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["ids-of"] = idsOf }

// idsOf reads the JSON report on the last standard output, and sets a variable
// named after each decision's declaration, or else its rule in capitals, to its
// ID. If the decision has them, NAME_ALT is its first alternative and SWEEP is its sweep.
func idsOf(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) > 0 {
		ts.Fatalf("usage: ids-of")
	}
	var report struct {
		Decisions []struct {
			ID, Rule, Decl, Sweep string
			Alternatives          []struct{ ID string }
		}
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	for _, d := range report.Decisions {
		name := d.Decl[strings.LastIndexByte(d.Decl, '.')+1:]
		if name == "" {
			name = strings.ToUpper(path.Base(d.Rule))
		}
		ts.Setenv(name, d.ID)
		if len(d.Alternatives) > 0 {
			ts.Setenv(name+"_ALT", d.Alternatives[0].ID)
		}
		if d.Sweep != "" {
			ts.Setenv("SWEEP", d.Sweep)
		}
	}
}
