// Package xtools adopts the analyzers of golang.org/x/tools that offer fixes.
package xtools

import (
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/assign"
	"golang.org/x/tools/go/analysis/passes/composite"
	"golang.org/x/tools/go/analysis/passes/fieldalignment"
	"golang.org/x/tools/go/analysis/passes/hostport"
	"golang.org/x/tools/go/analysis/passes/inline"
	"golang.org/x/tools/go/analysis/passes/modernize"
	"golang.org/x/tools/go/analysis/passes/printf"
	"golang.org/x/tools/go/analysis/passes/sigchanyzer"
	"golang.org/x/tools/go/analysis/passes/stringintconv"
	"golang.org/x/tools/go/analysis/passes/timeformat"
	"golang.org/x/tools/go/analysis/passes/unreachable"

	"github.com/fixfloor/fixfloor/analyzers/internal/adopt"
)

// Entries returns the terms of each adopted analyzer.
func Entries() (entries []adopt.Entry) {
	for _, a := range append([]*analysis.Analyzer{assign.Analyzer, composite.Analyzer, hostport.Analyzer, inline.Analyzer,
		printf.Analyzer, sigchanyzer.Analyzer, stringintconv.Analyzer, timeformat.Analyzer, unreachable.Analyzer}, modernize.Suite...) {
		entries = append(entries, adopt.Pattern(a, "it has no precondition yet"))
	}
	return append(entries, adopt.Pattern(fieldalignment.Analyzer, "the order of fields can be observed").OnRequest())
}
