package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// A result is all that was measured on one module.
type result struct {
	lines      int
	leaf, core target
	rows       []*row
}

// A row holds the runs of one command in one state.
type row struct {
	state, name string
	walls, cpus []time.Duration
	memory      int64
}

func (r *result) find(state, name string) *row {
	if i := slices.IndexFunc(r.rows, func(w *row) bool { return w.state == state && w.name == name }); i >= 0 {
		return r.rows[i]
	}
	return nil
}

func (r *result) add(state, name string, s sample) {
	w := r.find(state, name)
	if w == nil {
		w = &row{state: state, name: name}
		r.rows = append(r.rows, w)
	}
	w.walls = append(w.walls, s.wall)
	w.cpus = append(w.cpus, s.cpu)
	w.memory = max(w.memory, s.memory)
}

// median returns the median in seconds.
func median(times []time.Duration) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]).Seconds() / 2
}

func ratio(a, b float64) string {
	if b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", a/b)
}

func (r *result) print(out io.Writer, name string) {
	fmt.Fprintf(out, "\n%s: %d lines\nleaf: %s (%d importers)\ncore: %s (%d importers)\n\n",
		name, r.lines, r.leaf.path, r.leaf.importers, r.core.path, r.core.importers)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "state\tcommand\truns\twall s\trange\tCPU s\tpeak MB\tratio")
	for _, w := range r.rows {
		peer := cmp.Or(r.find(w.state, goFix), r.find(w.state, golangciLint))
		if w.state == small {
			peer = r.find(unchanged, goFix)
		}
		peerWall, memory := 0.0, "-"
		if peer != nil {
			peerWall = median(peer.walls)
		}
		if w.memory > 0 {
			memory = fmt.Sprint(w.memory / 1e6)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%.2f\t%.2f-%.2f\t%.2f\t%s\t%s\n", w.state, w.name, len(w.walls), median(w.walls),
			slices.Min(w.walls).Seconds(), slices.Max(w.walls).Seconds(), median(w.cpus), memory, ratio(median(w.walls), peerWall))
	}
	_ = table.Flush() // fails only if the reader has gone
}

// printGrowth shows r's costs as multiples of those on a smaller module.
func (r *result) printGrowth(out io.Writer, base *result) {
	fmt.Fprintf(out, "\ngrowth from %d to %d lines (linear is %s)\n\n", base.lines, r.lines, ratio(float64(r.lines), float64(base.lines)))
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "state\tcommand\twall\tCPU\tmemory")
	for _, w := range r.rows {
		b := base.find(w.state, w.name)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", w.state, w.name, ratio(median(w.walls), median(b.walls)),
			ratio(median(w.cpus), median(b.cpus)), ratio(float64(w.memory), float64(b.memory)))
	}
	_ = table.Flush() // fails only if the reader has gone
}
