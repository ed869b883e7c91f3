package floor

import (
	"fmt"
	"math"
)

// A Blast counts how much of a program a change can disturb.
type Blast struct {
	// Files and Packages count where the change is made. When a value or a
	// type changes, they count its direct readers too.
	Files    int `json:"files"`
	Packages int `json:"packages"`
	// Reach sums 0.5^(distance-1) over the declarations that the change
	// reaches. Direct readers and callers are at distance 1.
	Reach float64 `json:"reach"`
	// Published is set if code or data outside the repository can see the
	// change.
	Published bool `json:"published"`
	// Regenerates is set if the change is to a generator's input or output.
	Regenerates bool `json:"regenerates"`
	// Unknown is set if the reach could not be computed.
	Unknown bool `json:"unknown,omitempty"`
	// Why tells a person what weighs most in the score:
	// "MaxBatch is read by 14 functions in 5 packages".
	Why string `json:"why,omitempty"`
}

// Score returns the blast on a scale from 0 to 1, in whole thousandths:
//
//	published    1.0
//	regenerates  0.8
//	unknown      0.7
//	otherwise    min(0.7, spread + ripple)
//
//	spread = min(1, files/20) * 0.5, plus 0.3 across packages
//	ripple = reach / 50
func (b Blast) Score() float64 { return float64(b.thousandths()) / 1000 }

// String returns the score to two places, rounded half up: one file is "0.03".
func (b Blast) String() string {
	hundredths := (b.thousandths() + 5) / 10
	return fmt.Sprintf("%d.%02d", hundredths/100, hundredths%100)
}

func (b Blast) thousandths() int {
	const ceiling = 700
	switch {
	case b.Published:
		return 1000
	case b.Regenerates:
		return 800
	case b.Unknown, math.IsNaN(b.Reach):
		return ceiling
	}
	spread := min(max(b.Files, 0), 20) * 25
	if b.Packages > 1 {
		spread += 300
	}
	ripple := math.Round(min(max(b.Reach, 0), 50) * 20)
	return min(ceiling, spread+int(ripple))
}
