package floor_test

import (
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
)

// The same one-line edit is applied when nothing reads the constant, and
// proposed when much of the program does.
func Example() {
	// A pass tags its fix.
	fix := floor.Tag(analysis.SuggestedFix{Message: "Set MaxBatch to 500"},
		floor.Derivation{Kind: floor.Rule, ID: "constsync"})
	fmt.Println(fix.Message)

	// A driver reads the tag, measures the fix and decides.
	derivation, _, _ := floor.ParseTag(fix.Message)
	for _, blast := range []floor.Blast{
		{Files: 1, Packages: 1},
		{Files: 9, Packages: 5, Reach: 21.5, Why: "MaxBatch is read by 14 functions in 5 packages"},
	} {
		change := floor.Change{Derivation: derivation, Side: floor.Source, Blast: blast}
		decision := floor.Decide(change, floor.Default())
		fmt.Printf("%s at blast %s %q\n", decision.Act, blast, decision.Why)
	}
	// Output:
	// [rule:constsync] Set MaxBatch to 500
	// apply at blast 0.03 ""
	// propose at blast 0.70 "MaxBatch is read by 14 functions in 5 packages"
}
