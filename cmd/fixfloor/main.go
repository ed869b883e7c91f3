// Fixfloor applies the fixes to Go code that are safe to apply with nobody
// watching, and proposes the rest. Run "fixfloor help" for its commands.
package main

import (
	"github.com/fixfloor/fixfloor/analyzers"
	"github.com/fixfloor/fixfloor/floor/driver"
)

func main() { driver.Main(analyzers.Suite...) }
