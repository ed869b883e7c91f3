package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/format"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/fixfloor/fixfloor/cmd/internal/workcopy"
)

// An evaluation is the work on one module.
type evaluation struct {
	*options
	workcopy.Module
	out           io.Writer
	before, after string // commits
	faults        int
}

// verdict prints the outcome of one check: fine, or the faults that it found.
func (e *evaluation) verdict(check, fine string, faults []string) {
	e.faults += len(faults)
	if len(faults) > 0 {
		fine = "FAILED\n  " + strings.Join(faults, "\n  ")
	}
	fmt.Fprintf(e.out, "%s: %s\n", check, fine)
}

func (e *evaluation) run(ctx context.Context) error {
	lines, err := e.Lines()
	if err != nil {
		return err
	}
	if e.before, err = e.Commit(ctx); err != nil {
		return err
	}
	first, err := e.fix(ctx, e.before)
	if err != nil {
		return err
	}
	e.after = first.commit
	edited := first.edited
	fmt.Fprintf(e.out, "%d lines, %d files edited\n\n", lines, len(edited))
	first.print(e.out)

	second, err := e.fix(ctx, e.after)
	if err != nil {
		return fmt.Errorf("second run: %w", err)
	}
	e.verdict("second run", "changes nothing", second.edited)
	e.verdict("gofmt", "formatted files still are", slices.DeleteFunc(slices.Clone(edited), func(file string) bool {
		return !e.formatted(ctx, e.before, file) || e.formatted(ctx, e.after, file)
	}))

	if len(edited) == 0 {
		return nil
	}
	if e.build {
		if err := e.compareBuilds(ctx); err != nil {
			return err
		}
	}
	if e.tests {
		if err := e.compareTests(ctx, edited); err != nil {
			return err
		}
	}
	return e.checkOut(ctx, e.after)
}

func (e *evaluation) formatted(ctx context.Context, commit, file string) bool {
	src, err := e.Git(ctx, "cat-file", "blob", commit+":"+file)
	if err != nil || !strings.HasSuffix(file, ".go") {
		return false
	}
	formatted, err := format.Source([]byte(src))
	return err == nil && string(formatted) == src
}

// A report is the part of fixfloor's JSON output that is tallied.
type report struct {
	Decisions []struct {
		Rule, Status, File, Why string
		Line                    int
	}
	Problems []struct{ Message string }

	commit string   // of the tree that the run left
	edited []string // the files
}

// fix runs fixfloor on the tree, which is at the commit from, and commits what it did.
func (e *evaluation) fix(ctx context.Context, from string) (*report, error) {
	fmt.Fprintln(e.progress, "fixfloor fix --wide")
	var stderr bytes.Buffer
	cmd := e.Command(ctx, e.fixfloor, append([]string{"fix", "--wide", "--format=json"}, strings.Fields(e.fixFlags)...)...)
	cmd.Stderr = &stderr
	out, failed := cmd.Output()
	// A package that does not load makes it exit with 1, yet the rest is fixed.
	var r report
	if err := json.Unmarshal(out, &r); err != nil || failed != nil && len(r.Problems) == 0 {
		return nil, fmt.Errorf("fixfloor: %v\n%s", cmd.ProcessState, &stderr)
	}
	var err error
	if r.commit, err = e.Commit(ctx); err != nil {
		return nil, err
	}
	names, err := e.Git(ctx, "diff", "--name-only", "-z", from, r.commit)
	r.edited = strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
	return &r, err
}

func (r *report) print(out io.Writer) {
	type key struct{ rule, status string }
	const total = "total"
	counts, rules := make(map[key]int), make(map[string]bool)
	for _, d := range r.Decisions {
		counts[key{d.Rule, d.Status}]++
		counts[key{total, d.Status}]++
		rules[d.Rule] = true
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "rule\tapplied\tproposed\tskipped\tfailed")
	for _, rule := range append(slices.Sorted(maps.Keys(rules)), total) {
		fmt.Fprint(table, rule)
		for _, status := range []string{"applied", "awaiting-user", "skipped", "failed"} {
			fmt.Fprint(table, "\t", counts[key{rule, status}])
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // fails only if the reader has gone
	fmt.Fprintln(out)
	for _, d := range r.Decisions {
		if d.Status == "failed" {
			fmt.Fprintf(out, "failed fix: %s:%d: %s: %s\n", d.File, d.Line, d.Rule, d.Why)
		}
	}
	for _, p := range r.Problems {
		fmt.Fprintln(out, "not analysed:", p.Message)
	}
}
