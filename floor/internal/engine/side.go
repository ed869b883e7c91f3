package engine

import (
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/decl"
	"github.com/fixfloor/fixfloor/floor/internal/verdict"
)

// sideOf returns the side that c edits, and its edits to checks.
func (r *round) sideOf(c *candidate) (floor.Side, []verdict.Signal) {
	side := floor.Source
	for _, name := range c.files() {
		inTest := strings.HasSuffix(name, "_test.go")
		switch {
		case !inTest && !slices.Contains(strings.Split(name, "/"), "testdata") && !r.Policy.IsSignal(name):
		case r.ws.File(name) != nil && decl.Exact(c.Changes),
			inTest && r.opts.Tests && !c.outside && c.Decision.Derivation.Kind == floor.Rule:
			side = floor.Neutral
		default:
			return floor.Signal, []verdict.Signal{{Kind: "check-edited", File: name, Line: c.Decision.Line}}
		}
	}
	return side, nil
}
