// Fixfloor-gopls stands in for gopls in an editor. It runs the gopls that
// $FIXFLOOR_GOPLS names, or else the one on the path, and adds fixfloor's
// diagnostics, verdicts and fixes to what that says. It takes gopls's arguments.
package main

import (
	"github.com/fixfloor/fixfloor/analyzers"
	"github.com/fixfloor/fixfloor/floor/driver"
)

func main() { driver.Gopls(analyzers.Suite...) }
