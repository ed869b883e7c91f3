package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/shell"
)

func init() {
	commands["gateid"] = gateID
	commands["asprinted"] = asPrinted
	commands["actionstep"] = actionStep
}

// gateID puts in a variable the ID that the last command told a person to accept:
//
//	gateid NAME
func gateID(ts *testscript.TestScript, _ bool, args []string) {
	m := regexp.MustCompile(`fixfloor (?:-C \S+ )?(?:accept|show) ([0-9a-f]+)`).FindStringSubmatch(ts.ReadFile("stdout"))
	if m == nil {
		ts.Fatalf("no ID on standard output")
	}
	ts.Setenv(args[0], m[1])
}

// asPrinted runs the command line that the last command printed for a subcommand:
//
//	asprinted accept
func asPrinted(ts *testscript.TestScript, _ bool, args []string) {
	printed := strings.ReplaceAll(ts.ReadFile("stdout"), `\"`, `"`) // it may be in JSON
	words, err := shell.Fields(regexp.MustCompile(`fixfloor (-C \S+ )?`+args[0]+` \w+( --reason "[^"]*")?`).FindString(printed), nil)
	if err != nil || len(words) == 0 {
		ts.Fatalf("no command line for %s on standard output", args[0])
	}
	ts.Check(ts.Exec(words[0], words[1:]...))
}

// actionStep writes the script of one step of the GitHub Action to a file:
//
//	actionstep ID FILE
func actionStep(ts *testscript.TestScript, _ bool, args []string) {
	data, err := os.ReadFile(filepath.Join(testdata, "..", "action.yml"))
	ts.Check(err)
	var action struct {
		Runs struct{ Steps []struct{ ID, Run string } }
	}
	ts.Check(yaml.Unmarshal(data, &action))
	for _, step := range action.Runs.Steps {
		if step.ID == args[0] {
			ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(step.Run), 0o666))
			return
		}
	}
	ts.Check(fmt.Errorf("no step has the ID %s", args[0]))
}
