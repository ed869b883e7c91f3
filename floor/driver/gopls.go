package driver

import (
	"fmt"
	"os"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/front/lsp"
)

// Gopls runs the program as a stand-in for gopls, and exits. It starts the user's
// own gopls, passes everything on, and adds the given analyzers' findings with
// their verdicts.
func Gopls(analyzers ...*analysis.Analyzer) {
	if err := analysis.Validate(analyzers); err != nil {
		fmt.Fprintln(os.Stderr, "fixfloor:", err)
		os.Exit(1)
	}
	os.Exit(lsp.Run(os.Args[1:], analyzers, os.Stdin, os.Stdout, os.Stderr))
}
