package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/testscript"
)

// The stand-ins and commands that the scripts of resolve and repair use.
func init() {
	programs["scripted-agent"] = scriptedAgent
	programs["gh"] = standInGH
	commands["pick"] = pick
	commands["await"] = await
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(99)
	}
}

// scriptedAgent plays its n'th argument, or the last, on its n'th launch, and
// saves what it was told as $WORK/told-n. A role is a folder under $WORK/roles
// whose files it copies into place. The role "hangs" then starts a child that
// holds the lock $WORK/alive, and never ends; "crashes" exits with 3.
func scriptedAgent() {
	work := os.Getenv("WORK")
	if os.Args[1] == "child" {
		lock := flock.New(filepath.Join(work, "alive"))
		check(lock.Lock())
		time.Sleep(5 * time.Minute)
		check(lock.Unlock())
		return
	}
	n := len(must(filepath.Glob(filepath.Join(work, "told-*")))) + 1
	check(os.WriteFile(filepath.Join(work, fmt.Sprint("told-", n)), must(io.ReadAll(os.Stdin)), 0o666))
	role := os.Args[min(n, len(os.Args)-1)]
	files := os.DirFS(filepath.Join(work, "roles", role))
	check(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil // a role may edit nothing
		}
		check(os.MkdirAll(filepath.Dir(name), 0o777))
		return os.WriteFile(name, must(fs.ReadFile(files, name)), 0o666)
	}))
	fmt.Println(`Done. {"derivation": "rule", "confidence": 1.0}`)
	switch role {
	case "hangs":
		check(exec.Command("scripted-agent", "child").Run())
	case "crashes":
		fmt.Println("out of credit")
		os.Exit(3)
	}
}

// standInGH keeps one pull request's comments in $WORK/comments.json, and
// appends each call to $WORK/gh.log.
func standInGH() {
	type comment struct {
		URL  string `json:"url"`
		Body string `json:"body"`
		Ours bool   `json:"viewerDidAuthor"`
	}
	const pull = "https://github.example/o/r/pull/7"
	work, args := os.Getenv("WORK"), strings.Join(os.Args[1:], " ")
	log := must(os.OpenFile(filepath.Join(work, "gh.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666))
	must(fmt.Fprintln(log, args))
	check(log.Close())

	var comments []comment
	store := filepath.Join(work, "comments.json")
	check(json.Unmarshal(must(os.ReadFile(store)), &comments))
	if strings.HasPrefix(args, "pr view --json url,comments") {
		check(json.NewEncoder(os.Stdout).Encode(map[string]any{"url": pull, "comments": comments}))
		return
	}
	var sent comment
	check(json.NewDecoder(os.Stdin).Decode(&sent))
	const api = "api --hostname github.example --method "
	at := slices.IndexFunc(comments, func(c comment) bool {
		_, id, _ := strings.Cut(c.URL, "#issuecomment-")
		return args == api+"PATCH repos/o/r/issues/comments/"+id+" --input -"
	})
	switch {
	case at >= 0:
		comments[at].Body = sent.Body
	case args == api+"POST repos/o/r/issues/7/comments --input -":
		comments = append(comments, comment{fmt.Sprint(pull, "#issuecomment-", 100+len(comments)), sent.Body, true})
	default:
		check(fmt.Errorf("unexpected: gh %s", args))
	}
	check(os.WriteFile(store, must(json.MarshalIndent(comments, "", " ")), 0o666))
}

// pick sets a variable to the first group of a match in standard output:
//
//	pick ID '^(\w+) +AMBIGUOUS'
func pick(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 2 {
		ts.Fatalf("usage: pick VARIABLE REGEXP")
	}
	m := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if len(m) < 2 {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], m[1])
}

// await waits until a hanging agent's child is "alive", or until it and every
// scratch copy are "gone".
func await(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: await alive|gone")
	}
	work := ts.Getenv("WORK")
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		lock := flock.New(filepath.Join(work, "alive"))
		free, err := lock.TryLock()
		ts.Check(err)
		ts.Check(lock.Unlock())
		copies, err := filepath.Glob(filepath.Join(work, ".tmp", "fixfloor-scratch-*"))
		ts.Check(err)
		if args[0] == "alive" && !free && len(copies) > 0 || args[0] == "gone" && free && len(copies) == 0 {
			return
		}
	}
	ts.Fatalf("the agent and its copy are not %s", args[0])
}
