package main

import (
	"os"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

// The commands that the scripts of faults use.
func init() {
	commands["sized"] = sized
}

// sized makes sparse files of the given number of MiB:
//
//	sized 3072 dump.bin
func sized(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: sized MIB FILE...")
	}
	size, err := strconv.ParseInt(args[0], 10, 64)
	ts.Check(err)
	for _, name := range args[1:] {
		ts.Check(os.WriteFile(ts.MkAbs(name), nil, 0o666))
		ts.Check(os.Truncate(ts.MkAbs(name), size<<20))
	}
}
