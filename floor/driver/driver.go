// Package driver turns a list of analyzers into a fixfloor command. A team that
// has analyzers of its own builds a binary that runs them under the floor:
//
//	func main() {
//		driver.Main(append(analyzers.Suite, ourrule.Analyzer)...)
//	}
//
// A fix that is not tagged with [github.com/fixfloor/fixfloor/floor.Tag] is a
// pattern, and so is proposed.
//
// An analyzer's findings are cached by what its package can refer to: its own
// files, the files read through Pass.ReadFile, the imported declarations that it
// names with the types and facts that those lead to, and all imported constants.
// An analyzer that looks at anything else may give stale findings.
package driver

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/front/cli"
	"github.com/fixfloor/fixfloor/floor/internal/front/lsp"
	"github.com/fixfloor/fixfloor/floor/internal/front/vettool"
)

// Main runs the command line with the given analyzers, and exits. The program
// also serves as the tool of "go vet -vettool" and "go fix -fixtool".
func Main(analyzers ...*analysis.Analyzer) {
	validate(analyzers)
	os.Exit(run(os.Args[1:], analyzers))
}

// Gopls runs the program as a stand-in for gopls, and exits. It starts the user's
// own gopls, passes everything on, and adds the given analyzers' findings with
// their verdicts.
func Gopls(analyzers ...*analysis.Analyzer) {
	validate(analyzers)
	os.Exit(lsp.Run(os.Args[1:], analyzers, os.Stdin, os.Stdout, os.Stderr))
}

func validate(analyzers []*analysis.Analyzer) {
	if err := analysis.Validate(analyzers); err != nil {
		fmt.Fprintln(os.Stderr, "fixfloor:", display.Message(err.Error()))
		os.Exit(1)
	}
}

func run(args []string, analyzers []*analysis.Analyzer) int {
	// A run makes and drops syntax at a high rate around a small live heap, and
	// would spend a sixth of its time collecting it. The ballast makes that
	// rarer. Its pages are never touched, so they take no memory.
	ballast := make([]byte, 256<<20)
	defer runtime.KeepAlive(ballast)

	if vettool.Invoked(args) {
		return vettool.Run(args, analyzers, os.Stdout, os.Stderr)
	}
	return cli.Run(args, analyzers, os.Stdin, os.Stdout, os.Stderr)
}
