// Package analyzers is the suite that the fixfloor command runs.
//
// Most of its analyzers are adopted from golang.org/x/tools, staticcheck and the
// linters that golangci-lint runs.
// They report what they always do, but each of their fixes is tagged with the
// derivation that it earns at its own site. They are ordinary analyzers, and
// run under any go/analysis driver.
package analyzers

import (
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/constsync"
	"github.com/fixfloor/fixfloor/analyzers/handlerreturn"
	"github.com/fixfloor/fixfloor/analyzers/hardcoded"
	"github.com/fixfloor/fixfloor/analyzers/importorder"
	"github.com/fixfloor/fixfloor/analyzers/internal/adopt"
	"github.com/fixfloor/fixfloor/analyzers/internal/honnef"
	"github.com/fixfloor/fixfloor/analyzers/internal/linters"
	"github.com/fixfloor/fixfloor/analyzers/internal/xtools"
	"github.com/fixfloor/fixfloor/analyzers/stalegen"
)

// Suite holds every analyzer that fixfloor ships, including those that run
// only on request. [github.com/fixfloor/fixfloor/floor.TermsOf] tells them apart.
var Suite = slices.Concat(
	adopt.All(xtools.Entries()),
	adopt.All(honnef.Entries()),
	adopt.All(linters.Entries()),
	own,
)

// own holds the passes written for fixfloor, which tag their own fixes.
var own = []*analysis.Analyzer{
	constsync.Analyzer,
	xtools.Deprecated,
	handlerreturn.Analyzer,
	hardcoded.Analyzer,
	importorder.Analyzer,
	stalegen.Analyzer,
}
