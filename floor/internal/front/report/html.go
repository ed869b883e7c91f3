package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

//go:embed page/page.html
var pageHTML string

//go:embed page/page.css
var pageStyle string

//go:embed page/page.js
var pageScript string

// A page is what page.html shows. All of it is rendered here, so the page reads
// without its script, which only filters and unfolds.
type page struct {
	Command, Version string
	Summary          verdict.Summary
	Verb             string // for what is above the floor
	Report           *verdict.Report
	Plot             plot
	Rows             []pageRow
	Style            template.CSS
	Script           template.JS
	ScriptHash       string
}

type pageRow struct {
	Status                                      verdict.Status
	Act, Derivation, Files, Blast, Why, Summary string
	Items                                       []pageItem
}

type pageItem struct {
	*verdict.Decision
	Anchor string
	Facts  []fact
	Graph  *drawing
}

// pageOrder puts first what a person must look at.
var pageOrder = []verdict.Status{verdict.Awaiting, verdict.Applied, verdict.Queued, verdict.Failed, verdict.Skipped}

func writeHTML(w io.Writer, r *verdict.Report, o Options) error {
	t, err := template.New("page.html").Funcs(template.FuncMap{
		"line":   display.Line,
		"place":  display.Place,
		"editOf": editOf,
		"diff":   func(diff string) []diffLine { return slices.Collect(diffLines(display.Escape(diff))) },
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(pageScript))
	p := page{
		Command: o.Command, Version: o.Version, Summary: r.Summary(), Verb: appliedVerb(r, o), Report: r, Plot: newPlot(r.Floor),
		Style: template.CSS(pageStyle), Script: template.JS(pageScript), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	rows := rowsOf(r)
	slices.SortStableFunc(rows, func(a, b *row) int { return slices.Index(pageOrder, a.status) - slices.Index(pageOrder, b.status) })
	for _, row := range rows {
		view := pageRow{row.status, row.act(), display.Line(row.derivation), display.Count(row.files, "file"), row.blast.String(), display.Line(row.why()), display.Line(o.Rules[row.decisions[0].Rule]), nil}
		for _, d := range row.decisions {
			item := pageItem{Decision: d, Anchor: fmt.Sprint("d", len(p.Plot.Dots)), Facts: facts(d, 2*fewNames, analyses(o.Command) || d.Blast.Tests != nil)}
			if d.Status == verdict.Awaiting && len(d.Blast.Reached) > 0 {
				item.Graph = draw(d)
			}
			p.Plot.add(d, item.Anchor)
			view.Items = append(view.Items, item)
		}
		p.Rows = append(p.Rows, view)
	}
	p.Plot.layer()
	return t.Execute(w, p)
}
