package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A plot places each decision by blast, across, and confidence, upwards.
type plot struct {
	Left, Right, Top, Bottom int
	Floor                    floor.Floor
	FloorX, FloorY           int
	XTicks, YTicks           []tick
	Dots                     []dot

	crowd map[[2]int]int // how many dots stand at each point so far
}

type tick struct {
	At    int
	Label string
}

type dot struct {
	X, Y          int
	Status        verdict.Status
	Signal        bool
	Anchor, Title string
}

// Confidence takes only four values, so dots at one point are stacked above it,
// by up to stackHeight.
const (
	stackHeight = 0.13
	plotCeiling = 1 + stackHeight + 0.03
)

func newPlot(f floor.Floor) plot {
	p := plot{Left: 104, Right: 1080, Top: 8, Bottom: 308, Floor: f, crowd: make(map[[2]int]int)}
	p.FloorX, p.FloorY = p.x(f.Blast), p.y(f.Confidence)
	for i := range 11 {
		p.XTicks = append(p.XTicks, tick{p.x(float64(i) / 10), fmt.Sprint(float64(i) / 10)})
	}
	for _, k := range []floor.Kind{floor.Rule, floor.Codegen, floor.Pattern, floor.Inferred} {
		p.YTicks = append(p.YTicks, tick{p.y(k.Confidence()), fmt.Sprintf("%s %.1f", k, k.Confidence())})
	}
	return p
}

func (p *plot) x(blast float64) int {
	const margin = 14
	return p.Left + margin + int(math.Round(blast*float64(p.Right-p.Left-2*margin)))
}

func (p *plot) y(confidence float64) int {
	return p.Bottom - int(math.Round(confidence/plotCeiling*float64(p.Bottom-p.Top)))
}

func (p *plot) add(d *verdict.Decision, anchor string) {
	x := p.x(d.Blast.Score())
	point := [2]int{x / 8, p.y(d.Confidence)}
	n := float64(p.crowd[point])
	p.crowd[point]++
	// Stepping by irrational fractions fills a box evenly, however many come.
	_, up := math.Modf(n * 0.7549)
	_, across := math.Modf(0.5 + n*0.5698)
	room := stackHeight
	if d.Confidence < p.Floor.Confidence { // never stack a dot across the floor
		room = min(room, (p.Floor.Confidence-d.Confidence)*0.85)
	}
	x += int((across - 0.5) * min(24, n/2))
	if d.Blast.Score() <= p.Floor.Blast {
		x = min(x, p.FloorX)
	} else {
		x = max(x, p.FloorX+1)
	}
	p.Dots = append(p.Dots, dot{
		X: x, Y: p.y(d.Confidence + up*room), Status: d.Status, Signal: d.Side == floor.Signal, Anchor: anchor,
		Title: display.Line(display.Place(d.File, d.Line)) + " " + outcome(d, plainReason(d, d.Why)),
	})
}

// layer draws the commonest status first, so that it hides no other.
func (p *plot) layer() {
	counts := make(map[verdict.Status]int)
	for _, d := range p.Dots {
		counts[d.Status]++
	}
	slices.SortStableFunc(p.Dots, func(a, b dot) int { return counts[b.Status] - counts[a.Status] })
}

// A drawing is a decision's ripple, laid out in a column for each distance.
type drawing struct {
	Width, Height int
	Boxes         []box
}

type box struct {
	X, Y        int
	Label, Name string
	Class       string
	Edge        string // the SVG path from its parent, if it has one
}

const (
	boxWidth, columnWidth, rowHeight = 216, 256, 26
	boxLetters                       = 30
	drawingRows, drawingColumns      = 7, 3
)

func draw(d *verdict.Decision) *drawing {
	g, rows := new(drawing), make(map[int]int)
	for i, n := range ripple(d, drawingRows, drawingColumns) {
		b := box{X: 1 + n.distance*columnWidth, Y: 1 + rows[n.distance]*rowHeight, Label: display.Line(shortName(n.name)), Name: display.Line(n.name)}
		rows[n.distance]++
		if letters := []rune(b.Label); len(letters) > boxLetters {
			b.Label = "…" + string(letters[len(letters)-boxLetters+1:])
		}
		switch {
		case i == 0:
			b.Class = "root"
		case n.more:
			b.Class = "more"
		default:
			from := g.Boxes[n.parent]
			x, y, middle := from.X+boxWidth, from.Y+10, b.X-(columnWidth-boxWidth)/2
			b.Edge = fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x, y, middle, y, middle, b.Y+10, b.X, b.Y+10)
		}
		g.Boxes = append(g.Boxes, b)
		g.Width, g.Height = max(g.Width, b.X+boxWidth+1), max(g.Height, b.Y+rowHeight)
	}
	return g
}
