package main

import (
	"os/exec"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["toolpath"] = toolPath }

// toolPath sets $TOOL to the path of fixfloor, for -vettool and -fixtool.
func toolPath(ts *testscript.TestScript, _ bool, _ []string) {
	path, err := exec.LookPath("fixfloor")
	ts.Check(err)
	ts.Setenv("TOOL", path)
}
