// Package honnef adopts the checks of staticcheck that offer fixes.
package honnef

import (
	"golang.org/x/tools/go/analysis"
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
func Entries() (entries []adopt.Entry) {
	for _, a := range []*analysis.Analyzer{
		s1001.Analyzer,
		s1002.Analyzer,
		s1003.Analyzer,
		s1004.Analyzer,
		s1005.Analyzer,
		s1010.Analyzer,
		withoutIR(s1011.Analyzer),
		s1012.Analyzer,
		s1016.Analyzer,
		s1018.Analyzer,
		s1021.Analyzer,
		s1024.Analyzer,
		withoutIR(s1025.Analyzer),
		s1028.Analyzer,
		s1030.Analyzer,
		s1033.Analyzer,
		s1034.Analyzer,
		s1035.Analyzer,
		s1036.Analyzer,
		s1037.Analyzer,
		s1039.Analyzer,
		sa1004.Analyzer,
		sa1006.Analyzer,
		sa1008.Analyzer,
		sa1012.Analyzer,
		sa1013.Analyzer,
		sa1016.Analyzer,
		sa4013.Analyzer,
		sa4026.Analyzer,
		sa4029.Analyzer,
		sa5004.Analyzer,
		sa6005.Analyzer,
		sa9002.Analyzer,
		sa9004.Analyzer,
		st1013.Analyzer,
		st1017.Analyzer,
		st1018.Analyzer,
		st1023.Analyzer,
		qf1004.Analyzer,
	} {
		entries = append(entries, adopt.Pattern(a, "it has no precondition yet"))
	}
	for _, a := range []*analysis.Analyzer{
		qf1001.Analyzer,
		qf1002.Analyzer,
		qf1003.Analyzer,
		qf1005.Analyzer,
		qf1006.Analyzer,
		qf1007.Analyzer,
		qf1008.Analyzer,
		qf1009.Analyzer,
		qf1010.Analyzer,
		qf1011.Analyzer,
		qf1012.Analyzer,
	} {
		entries = append(entries, adopt.Pattern(a, "it has no precondition yet").OnRequest())
	}
	return entries
}
