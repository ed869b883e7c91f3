// Package honnef adopts the checks of staticcheck that offer fixes.
//
// Its preconditions are written like those of package xtools.
package honnef

import (
	"honnef.co/go/tools/quickfix/qf1001"
	"honnef.co/go/tools/quickfix/qf1002"
	"honnef.co/go/tools/quickfix/qf1003"
	"honnef.co/go/tools/quickfix/qf1004"
	"honnef.co/go/tools/quickfix/qf1005"
	"honnef.co/go/tools/quickfix/qf1006"
	"honnef.co/go/tools/quickfix/qf1007"
	"honnef.co/go/tools/quickfix/qf1008"
	"honnef.co/go/tools/quickfix/qf1009"
	"honnef.co/go/tools/quickfix/qf1010"
	"honnef.co/go/tools/quickfix/qf1011"
	"honnef.co/go/tools/quickfix/qf1012"
	"honnef.co/go/tools/simple/s1001"
	"honnef.co/go/tools/simple/s1002"
	"honnef.co/go/tools/simple/s1003"
	"honnef.co/go/tools/simple/s1004"
	"honnef.co/go/tools/simple/s1005"
	"honnef.co/go/tools/simple/s1010"
	"honnef.co/go/tools/simple/s1011"
	"honnef.co/go/tools/simple/s1012"
	"honnef.co/go/tools/simple/s1016"
	"honnef.co/go/tools/simple/s1018"
	"honnef.co/go/tools/simple/s1021"
	"honnef.co/go/tools/simple/s1024"
	"honnef.co/go/tools/simple/s1025"
	"honnef.co/go/tools/simple/s1028"
	"honnef.co/go/tools/simple/s1030"
	"honnef.co/go/tools/simple/s1033"
	"honnef.co/go/tools/simple/s1034"
	"honnef.co/go/tools/simple/s1035"
	"honnef.co/go/tools/simple/s1036"
	"honnef.co/go/tools/simple/s1037"
	"honnef.co/go/tools/simple/s1039"
	"honnef.co/go/tools/staticcheck/sa1004"
	"honnef.co/go/tools/staticcheck/sa1006"
	"honnef.co/go/tools/staticcheck/sa1008"
	"honnef.co/go/tools/staticcheck/sa1012"
	"honnef.co/go/tools/staticcheck/sa1013"
	"honnef.co/go/tools/staticcheck/sa1016"
	"honnef.co/go/tools/staticcheck/sa4013"
	"honnef.co/go/tools/staticcheck/sa4026"
	"honnef.co/go/tools/staticcheck/sa4029"
	"honnef.co/go/tools/staticcheck/sa5004"
	"honnef.co/go/tools/staticcheck/sa6005"
	"honnef.co/go/tools/staticcheck/sa9002"
	"honnef.co/go/tools/staticcheck/sa9004"
	"honnef.co/go/tools/stylecheck/st1013"
	"honnef.co/go/tools/stylecheck/st1017"
	"honnef.co/go/tools/stylecheck/st1018"
	"honnef.co/go/tools/stylecheck/st1023"

	"github.com/fixfloor/fixfloor/analyzers/internal/adopt"
)

// Entries returns the terms of each adopted check.
func Entries() []adopt.Entry {
	return []adopt.Entry{
		// Simplifications.
		adopt.Rule(s1001.Analyzer, copyLoop,
			"the destination was made with at least the source's length, or both are arrays of one type that can be reached without a panic."),
		adopt.Rule(s1002.Analyzer, boolComparison,
			"the constant is true or false itself, and the other operand is a plain bool."),
		adopt.Rule(s1003.Analyzer, indexComparison,
			"the function is from strings or bytes, and the bound is the same in every build."),
		adopt.Rule(s1004.Analyzer, bytesCompare,
			"the result of bytes.Compare is only compared with 0."),
		adopt.Rule(s1005.Analyzer, needlessBlank,
			"only blank identifiers go, and an array that is no longer evaluated could not panic."),
		adopt.Rule(s1010.Analyzer, sliceToLen,
			"the operand is a variable that the statement cannot change."),
		adopt.Rule(withoutIR(s1011.Analyzer), appendLoop,
			"the destination is a local slice that shares its array with nothing before the loop ends, and the function does not depend on its capacity."),
		adopt.Rule(s1012.Analyzer, timeSince,
			"the operand, now evaluated before the clock is read, has no effect."),
		adopt.Rule(s1016.Analyzer, structConversion,
			"both structs are the same in every build, and the statement cannot change the operand."),
		adopt.Pattern(s1018.Analyzer,
			"copy differs from the loop when the offset is negative or the slice is short"),
		adopt.Rule(s1021.Analyzer, mergedDeclaration,
			"the value does not mention the variable."),
		adopt.Rule(s1024.Analyzer, timeUntil,
			"the operand is a time.Time itself."),
		adopt.Rule(withoutIR(s1025.Analyzer), needlessSprintf,
			"the operand is a string or []byte with no methods for fmt to call, and the statement cannot change it. A net.IP or a value of package time may get a call of String."),
		adopt.Rule(s1028.Analyzer, errorf,
			"the format is a constant without %w, and the arguments are passed on as they were."),
		adopt.Rule(s1030.Analyzer, bufferString,
			"a bytes.Buffer that cannot be nil is copied to a string. Bytes() is never applied, since it shares the buffer."),
		adopt.Rule(s1033.Analyzer, guardedDelete,
			"the map and the key have no effect, and no other goroutine can be reading the map: it is local, or under a lock, or written anyway."),
		adopt.Rule(s1034.Analyzer, typeSwitchBinding,
			"the variable never changes, and clauses of one type use it only to assert that type."),
		adopt.Rule(s1035.Analyzer, headerKey,
			"the statement cannot change the key."),
		adopt.Rule(s1036.Analyzer, guardedUpdate,
			"the operands have no effect, and the element is an integer, a string, or a slice that gets the same values either way."),
		adopt.Rule(s1037.Analyzer, sleep,
			"the select has one case, with no body."),
		adopt.Rule(s1039.Analyzer, sprintLiteral,
			"the literal has no % in it, even as an escape."),

		// Likely bugs. A fix that kept behaviour would be no fix.
		adopt.Inferred(sa1004.Analyzer,
			"the unit is a guess"),
		adopt.Pattern(sa1006.Analyzer,
			"the string may really be a format, with %% in it"),
		adopt.Inferred(sa1008.Analyzer,
			"the header may be stored under this very spelling"),
		adopt.Inferred(sa1012.Analyzer,
			"the callee may give nil a meaning of its own"),
		adopt.Inferred(sa1013.Analyzer,
			"the arguments are swapped on a guess"),
		adopt.Inferred(sa1016.Analyzer,
			"which signal was meant is a guess"),
		adopt.Inferred(sa4013.Analyzer,
			"whether one negation or none was meant is a guess"),
		adopt.Inferred(sa4026.Analyzer,
			"a negative zero may not have been meant"),
		adopt.Inferred(sa4029.Analyzer,
			"the slice is not sorted today"),
		adopt.Inferred(sa5004.Analyzer,
			"the loop would block where it spins today"),
		adopt.Pattern(sa6005.Analyzer,
			"EqualFold finds more strings equal than changing their case does"),
		adopt.Inferred(sa9002.Analyzer,
			"the mode may be in decimal on purpose"),
		adopt.Pattern(sa9004.Analyzer,
			"the constants get a type, which their users can see"),

		// Style.
		adopt.Rule(st1013.Analyzer, statusCode,
			"the constant of net/http has the literal's value."),
		adopt.Rule(st1017.Analyzer, yoda,
			"one operand is a constant, so their order cannot matter."),
		adopt.Pattern(st1018.Analyzer,
			"the character can be escaped or deleted, and a raw string has no escapes"),
		adopt.Rule(st1023.Analyzer, redundantType,
			"the value has the declared type by itself, in every build."),
		adopt.Rule(qf1004.Analyzer, replaceAll,
			"the count is -1."),

		// Matters of taste.
		adopt.Rule(qf1001.Analyzer, deMorgan,
			"only comparisons of integers and strings are turned round.").OnRequest(),
		adopt.Rule(qf1002.Analyzer, taggedSwitch,
			"the tag is typed, no operand has an effect, and the cases are the same in every build.").OnRequest(),
		adopt.Rule(qf1003.Analyzer, ifChain,
			"the tag is typed, no operand has an effect, the cases are the same in every build, and no break changes its target.").OnRequest(),
		adopt.Pattern(qf1005.Analyzer,
			"a product may round differently from math.Pow").OnRequest(),
		adopt.Rule(qf1006.Analyzer, loopCondition,
			"only comparisons of integers and strings are turned round.").OnRequest(),
		adopt.Rule(qf1007.Analyzer, conditionalFlag,
			"the condition is a plain bool that does not mention the variable.").OnRequest(),
		adopt.Rule(qf1008.Analyzer, embeddedSelector,
			"the selector has one embedded field, which declares the member itself, and no other build gives the outer type that member.").OnRequest(),
		adopt.Pattern(qf1009.Analyzer,
			"Equal ignores the time zone, which == does not").OnRequest(),
		adopt.Pattern(qf1010.Analyzer,
			"the bytes would be printed as text, not as numbers").OnRequest(),
		adopt.Rule(qf1011.Analyzer, redundantType,
			"the value has the declared type by itself, in every build.").OnRequest(),
		adopt.Rule(qf1012.Analyzer, fprint,
			"the writer is a strings.Builder or a bytes.Buffer that the arguments cannot replace, and they are passed on as they were.").OnRequest(),
	}
}
