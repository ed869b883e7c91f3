package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A subject is a package, or one of its tests.
type subject struct{ pkg, test string }

func (s subject) String() string { return strings.TrimSpace(s.pkg + " " + s.test) }

// outcomes holds the go command's last word on each subject.
type outcomes map[subject]string

// checkOut puts the tree at a commit, and clears what tests have left in it.
// Both sides run in one folder, and so share the build cache.
func (e *evaluation) checkOut(ctx context.Context, commit string) error {
	if _, err := e.Git(ctx, "reset", "--quiet", "--hard", commit); err != nil {
		return err
	}
	_, err := e.Git(ctx, "clean", "--quiet", "-ffdx", "--exclude=.fixfloor")
	return err
}

// both runs a go command that prints JSON events, before and after the fixes.
func (e *evaluation) both(ctx context.Context, args ...string) (before, after outcomes, err error) {
	var sides [2]outcomes
	for i, commit := range []string{e.before, e.after} {
		fmt.Fprintf(e.progress, "go %s, %s\n", args[0], [...]string{"before", "after"}[i])
		if err := e.checkOut(ctx, commit); err != nil {
			return nil, nil, err
		}
		var stderr bytes.Buffer
		cmd := e.Command(ctx, "go", args...)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if sides[i] = parse(out); ctx.Err() != nil || err != nil && len(sides[i]) == 0 {
			return nil, nil, fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
		}
	}
	return sides[0], sides[1], nil
}

func parse(events []byte) outcomes {
	o := make(outcomes)
	for line := range bytes.Lines(events) {
		var e struct{ Action, Package, Test, ImportPath string }
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		switch e.Action {
		case "pass", "fail", "skip":
			o[subject{e.Package, e.Test}] = e.Action
		case "run":
			o[subject{e.Package, e.Test}] = "unfinished"
		case "build-fail":
			o[subject{pkg: e.ImportPath}] = "does not build"
		}
	}
	return o
}

// differences returns the subjects that end otherwise. A subtest that is on one
// side only does not count: many are named after an address or a time.
func differences(before, after outcomes) []subject {
	all := maps.Clone(before)
	maps.Copy(all, after)
	maps.DeleteFunc(all, func(s subject, _ string) bool {
		return before[s] == after[s] || strings.Contains(s.test, "/") && (before[s] == "" || after[s] == "")
	})
	return slices.SortedFunc(maps.Keys(all), func(a, b subject) int { return cmp.Compare(a.String(), b.String()) })
}

func describe(subjects []subject, before, after outcomes, absent string) (lines []string) {
	for _, s := range subjects {
		lines = append(lines, fmt.Sprintf("%s: %s before, %s after", s, cmp.Or(before[s], absent), cmp.Or(after[s], absent)))
	}
	return lines
}

func (e *evaluation) compareBuilds(ctx context.Context) error {
	before, after, err := e.both(ctx, "build", "-json", "-o", os.DevNull, "work")
	if err != nil {
		return err
	}
	e.verdict("build", fmt.Sprintf("the same (%d packages fail on both sides)", len(after)), describe(differences(before, after), before, after, "builds"))
	return nil
}

func (e *evaluation) compareTests(ctx context.Context, edited []string) error {
	packages := []string{"work"}
	if e.changed {
		var err error
		if packages, err = e.packagesOf(ctx, edited); err != nil {
			return err
		} else if len(packages) == 0 {
			e.verdict("tests", "not run, as no edited package is in this build", nil)
			return nil
		}
	}
	test := []string{"test", "-json", "-vet=off", "-count=1", "-timeout=" + e.timeout.String(), fmt.Sprint("-short=", e.short)}
	before, after, err := e.both(ctx, slices.Concat(test, packages)...)
	if err != nil {
		return err
	}

	differ := differences(before, after)
	var flaky []subject
	for i := 0; i < e.reruns && len(differ) > 0; i++ {
		// Whole packages run again, since a test may depend on its neighbours.
		again := make(map[string]bool)
		for _, s := range differ {
			path, _, _ := strings.Cut(s.pkg, " ") // "p_test [p.test]"
			again[strings.TrimSuffix(path, "_test")] = true
		}
		b, a, err := e.both(ctx, slices.Concat(test, slices.Sorted(maps.Keys(again)))...)
		if err != nil {
			return err
		}
		differ = slices.DeleteFunc(differ, func(s subject) bool {
			agree := b[s] == after[s] || a[s] == before[s]
			if agree {
				flaky = append(flaky, s)
			}
			return agree
		})
	}

	counts := make(map[string]int)
	for s, outcome := range after {
		if s.test != "" {
			counts[outcome]++
		} else if outcome == "does not build" {
			counts["broken"]++
		}
	}
	e.verdict("tests", fmt.Sprintf("the same (%d pass, %d fail, %d skip, %d unfinished; %d packages do not build)",
		counts["pass"], counts["fail"], counts["skip"], counts["unfinished"], counts["broken"]), describe(differ, before, after, "not run"))
	for _, s := range flaky {
		fmt.Fprintln(e.out, "flaky:", s)
	}
	return nil
}

// packagesOf returns the import paths of the packages that hold the files.
func (e *evaluation) packagesOf(ctx context.Context, files []string) ([]string, error) {
	dirs := make(map[string]bool)
	for _, file := range files {
		dirs[filepath.Dir(filepath.Join(e.Dir, file))] = true
	}
	out, err := e.Output(ctx, "go", "list", "-e", "-f={{.ImportPath}} {{.Dir}}", "work")
	var packages []string
	for line := range strings.Lines(out) {
		path, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		if dirs[dir] { // go list spells it by $PWD, which is e.Dir
			packages = append(packages, path)
		}
	}
	return packages, err
}
