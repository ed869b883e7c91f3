// Package xtools adopts the analyzers of golang.org/x/tools that offer fixes.
//
// Each precondition sketches the rewrite, asserts what makes it equivalent, and
// states the expected result. It repeats checks that the analyzer makes today
// wherever equivalence rests on them, so that an upgrade cannot take them away.
package xtools

import (
	"slices"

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
func Entries() []adopt.Entry {
	return []adopt.Entry{
		// The suite of go fix. Its buildtag pass offers no fix.
		adopt.Rule(modern("any"), anyType,
			"any is the predeclared name, in every build."),
		adopt.Rule(modern("atomictypes"), atomicTypes,
			"the variable is not a struct field, has a plain integer type, and is used only through sync/atomic."),
		adopt.Pattern(modern("embedlit"),
			"the new literal needs Go 1.27, against which no precondition has been tested"),
		adopt.Rule(modern("errorsastype"), errorsAsType,
			"the target is read only where errors.As succeeded, does not outlive one test, and the new names hide nothing."),
		adopt.Rule(modern("forvar"), ForVar,
			"the file is Go 1.22 or later, and no later := assigns to the copy."),
		adopt.Pattern(hostport.Analyzer,
			"a host that is already in brackets gets a second pair"),
		adopt.Rule(modern("importcomment"), importComment,
			"only the import comment goes."),
		adopt.Rule(withDefinitions(inline.Analyzer), inlined,
			"the name is the same in every build, and is an alias, a constant equal to its replacement, or a function of one expression in which each argument keeps its type, its value and its effects, and whose callees do not count stack frames."),
		adopt.Rule(modern("mapsloop"), mapsLoop,
			"the destination has no effect, cannot panic, and stays the same map while the source is evaluated and copied."),
		adopt.Rule(modern("minmax"), minMax,
			"the operands are integers or strings of the variable's own type, have no effect, and do not depend on the assignment that is folded in. A hand-written min or max goes only if no call has two constants and no other build mentions it."),
		adopt.Rule(modern("newexpr"), newExpr,
			"the helper is a function, not a method, and it and the argument's type are the same in every build."),
		adopt.Pattern(modern("omitzero"),
			"omitzero changes what is encoded, and dropping omitempty changes a tag"),
		adopt.Rule(modern("plusbuild"), plusBuild,
			"only a +build line goes, which the go command ignores beside //go:build."),
		adopt.Rule(modern("rangeint"), RangeInt,
			"the loop counts from 0 by 1 in every build, its body changes neither the index nor the bound, and nothing else sees the index."),
		adopt.Rule(modern("reflecttypeassert"), reflectTypeAssert,
			"the operand is a reflect.Value, and the assertion has two results."),
		adopt.Rule(modern("reflecttypefor"), reflectTypeFor,
			"the dropped operand cannot panic, and its type is not an interface or a type parameter, is the same in every build, and is spelt rightly."),
		adopt.Rule(modern("slicesbackward"), slicesBackward,
			"the body changes neither the index nor the slice, only reads the element, and cannot change it before reading it. What it did not read before, no other goroutine may be writing."),
		adopt.Rule(modern("slicesclip"), slicesClip,
			"the slice has no effect, and the rest of the statement cannot change it."),
		adopt.Rule(modern("slicescontains"), slicesContains,
			"the needle or predicate has no effect, cannot panic and cannot change during the search, the predicate does not look at its caller, and nothing sees a flag before it is set."),
		adopt.Rule(modern("slicessort"), slicesSort,
			"the elements are integers or strings, and sorting cannot change which slice is meant."),
		adopt.Rule(modern("stditerators"), stdIterators,
			"the loop counts from 0 by 1 over a value that cannot change, and the new variable hides nothing."),
		adopt.Pattern(stringintconv.Analyzer,
			"only the author knows whether a character or digits were meant"),
		adopt.Rule(modern("stringsbuilder"), stringsBuilder,
			"the string is a local that no closure or pointer refers to, and is only appended to and read."),
		adopt.Rule(modern("stringscut"), stringsCut,
			"each slice is taken where the separator is known to be present and the operands are unchanged, and the new names hide nothing."),
		adopt.Rule(modern("stringscutprefix"), stringsCutPrefix,
			"the operands have no effect and cannot change between the test and the trim. If the test compares the result with the input, the affix is a constant that is not empty."),
		adopt.Rule(modern("stringsseq"), stringsSeq,
			"the text is a string, or bytes that the loop cannot change, and the body does not look at its stack frame."),
		adopt.Pattern(modern("testingcontext"),
			"the context is cancelled later, after parallel subtests have run"),
		adopt.Rule(modern("unsafefuncs"), unsafeFuncs,
			"an integer is added to one unsafe.Pointer, within one expression."),
		adopt.Rule(modern("waitgroupgo"), waitGroupGo,
			"the group is a sync.WaitGroup itself, stays the same one, and Done is deferred first or is the only way out."),

		// The passes of go vet that offer fixes.
		adopt.Rule(assign.Analyzer, selfAssignment,
			"a variable is assigned to itself, and no field or other variable of that name may have been meant."),
		adopt.Rule(composite.Analyzer, keyedFields,
			"the struct is the same in every build."),
		adopt.Pattern(printf.Analyzer,
			"the string may really be a format, with %% in it"),
		adopt.Pattern(sigchanyzer.Analyzer,
			"a buffer delivers signals that were dropped before"),
		adopt.Inferred(timeformat.Analyzer,
			"the layout may be what another system expects"),
		adopt.Rule(unreachable.Analyzer, deadExit,
			"the statement is a plain return, branch or panic that adds nothing to the one before it. Other dead code may be wanted back."),

		adopt.Pattern(fieldalignment.Analyzer,
			"unkeyed literals, encoders and unsafe code see the order of fields").OnRequest(),
	}
}

// modern returns an analyzer of the modernize suite, where some have no exported name.
func modern(name string) *analysis.Analyzer {
	i := slices.IndexFunc(modernize.Suite, func(a *analysis.Analyzer) bool { return a.Name == name })
	if i < 0 {
		panic("this version of golang.org/x/tools has no analyzer " + name)
	}
	return modernize.Suite[i]
}
