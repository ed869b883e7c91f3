package main

import (
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["setmatch"] = setMatch }

// setMatch sets a variable to the first group of a match in standard output:
//
//	setmatch ID 'm.go:3 +(\w+)'
func setMatch(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: setmatch VARIABLE REGEXP")
	}
	m := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(m) < 2 {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], m[1])
}
