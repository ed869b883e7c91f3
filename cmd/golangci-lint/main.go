// Golangci-lint is golangci-lint with the fixfloor plugin built in. It is what
// "golangci-lint custom" would make, but needs only the module proxy, and has a
// module of its own so that golangci-lint's dependencies stay out of fixfloor's.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/golangci/golangci-lint/v2/pkg/commands"
	"github.com/golangci/golangci-lint/v2/pkg/exitcodes"

	_ "github.com/fixfloor/fixfloor/cmd/golangci"
)

func main() {
	// With this version, golangci-lint keys its cache by the executable's hash.
	info := commands.BuildInfo{Version: "(devel)", GoVersion: runtime.Version(), Commit: "(unknown)", Date: "(unknown)"}
	if err := commands.Execute(info); err != nil {
		fmt.Fprintln(os.Stderr, "golangci-lint:", err)
		os.Exit(exitcodes.Failure)
	}
}
