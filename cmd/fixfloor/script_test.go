package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// programs are the commands that scripts can exec, and commands those that run
// in the test's process. Other files of this package add theirs in init.
var (
	programs = map[string]func(){"fixfloor": main}
	commands = map[string]func(*testscript.TestScript, bool, []string){"exits": exits}
)

// testdata is the folder of scripts and cases.
const testdata = "../../testdata"

// shared is the environment that every run of fixfloor gets.
var shared []string

type runner func() int

func (r runner) Run() int { return r() }

func TestMain(m *testing.M) {
	testscript.Main(runner(func() int {
		// One cache for all, or each would type-check the standard library.
		cache, err := os.MkdirTemp("", "fixfloor-test-cache")
		if err != nil {
			panic(err)
		}
		defer func() { _ = os.RemoveAll(cache) }()
		out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
		if err != nil {
			panic(err)
		}
		dirs := strings.Split(string(out), "\n")
		shared = []string{
			"FIXFLOOR_CACHE=" + cache, "GOCACHE=" + dirs[0], "GOMODCACHE=" + dirs[1],
			"GOPROXY=off", "GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local", "GOWORK=",
			"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
			"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
			"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		}
		return m.Run()
	}), programs)
}

// TestScript runs the real command on the scripts of each topic.
func TestScript(t *testing.T) {
	topics, err := os.ReadDir(filepath.Join(testdata, "script"))
	if err != nil {
		t.Fatal(err)
	}
	for _, topic := range topics {
		t.Run(topic.Name(), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir:  filepath.Join(testdata, "script", topic.Name()),
				Cmds: commands,
				Setup: func(env *testscript.Env) error {
					env.Vars = append(env.Vars, shared...)
					return nil
				},
			})
		})
	}
}

// exits is like exec, but first takes the exit code to expect:
//
//	exits 3 fixfloor check
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}
