package floor

import "fmt"

// A Side says whether a change edits the code under a check or the check.
type Side string

const (
	// Source changes touch no check.
	Source Side = "source"
	// Neutral changes touch a check's file in a way that cannot weaken it.
	Neutral Side = "neutral"
	// Signal changes edit a check. They always go to a person.
	Signal Side = "signal"
)

// A Change is all that the decision knows about a fix.
type Change struct {
	Derivation Derivation
	Side       Side // anything but Source or Neutral counts as Signal
	Blast      Blast
}

// A Floor is the least that a change must meet to be applied unattended.
type Floor struct {
	Confidence float64 `json:"confidence"` // the lowest confidence that passes
	Blast      float64 `json:"blast"`      // the highest blast that passes
}

// Default returns the floor that holds where no config says otherwise.
func Default() Floor { return Floor{Confidence: 0.75, Blast: 0.5} }

// An Act is what is to be done with a change.
type Act string

const (
	// Apply means that the change may be made unattended, once verified.
	Apply Act = "apply"
	// Propose means that a person must judge the change.
	Propose Act = "propose"
	// Skip means that the change is not wanted, as under a suppression.
	// Drivers say so; [Decide] never does.
	Skip Act = "skip"
)

// A Decision is an act and, unless it is [Apply], the reason for it.
type Decision struct {
	Act Act
	Why string
}

// Decide asks three questions of c, in order. Does it leave every check as
// strong as it was? Is its confidence at least the floor's? Is its blast at
// most the floor's? The first "no" makes it a proposal, and is the reason.
func Decide(c Change, f Floor) Decision {
	confidence := c.Derivation.Kind.Confidence()
	switch {
	case c.Side != Source && c.Side != Neutral:
		return Decision{Propose, "edits a check"}
	case !(confidence >= f.Confidence): // written so that NaN fails
		why := fmt.Sprintf("confidence %v below %v", confidence, f.Confidence)
		return Decision{Propose, because(why, c.Derivation.Reason)}
	case !(c.Blast.Score() <= f.Blast):
		return Decision{Propose, blastReason(c.Blast, f)}
	}
	return Decision{Act: Apply}
}

func blastReason(b Blast, f Floor) string {
	switch {
	case b.Published:
		return because("published", b.Why)
	case b.Regenerates:
		return because("regenerates", b.Why)
	case b.Unknown:
		return because("reach unknown", b.Why)
	case b.Why != "":
		return b.Why
	}
	return fmt.Sprintf("blast %v above %v", b.Score(), f.Blast)
}

func because(what, detail string) string {
	if detail == "" {
		return what
	}
	return what + ": " + detail
}
