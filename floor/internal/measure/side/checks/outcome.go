package checks

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// When a test comes to expect another outcome, its old claims do not map one to one on
// the new. What it said of a session's ID has no counterpart once there is to be no
// session. Such a claim has been superseded, which is not the same as dropped.

// isSuperseded reports whether new claims take the place of an old one that is gone or
// says less.
func (c *comparison) isSuperseded(b *item) bool {
	value := valueIn(c.Before, *b.claim)
	if value == nil {
		return false
	}
	return slices.ContainsFunc(c.gained, func(a *item) bool { return a.writes == b.writes && c.settles(*a.claim, *b.claim) }) ||
		c.nowFails(value) || c.isRedrawn(value)
}

// takesPlaceOf reports whether a new claim stands where an old one stood, though it has
// nothing else of it. It must be about what the code under test gives, and say as much.
func (c *comparison) takesPlaceOf(a, b *item) bool {
	return a.partner == nil && b.partner == nil && a.list == b.list && a.list > 0 && a.writes == b.writes &&
		!isErrorCheck(c.Before, *b.claim) && !isErrorCheck(c.After, *a.claim) && strength(*a.claim) >= strength(*b.claim) &&
		isAboutSubject(c.After, *a.claim)
}

// valueIn returns the local at the bottom of what a claim is about, or nil.
func valueIn(d *program.Decl, claim normal.Claim) types.Object {
	for _, e := range claim.Expressions() {
		for id := range astutil.Find[*ast.Ident](e) {
			if local := d.Local(id); local != nil {
				return local
			}
		}
	}
	return nil
}

// settles reports whether a new claim leaves nothing to say of what an old one was
// about: it gives all of that value, or says that what held it is nil or empty.
func (c *comparison) settles(a, b normal.Claim) bool {
	if a.Relation != normal.Equal || a.Negated || len(a.Operands) != 2 || len(b.Operands) == 0 || b.Operands[0].Expr == nil {
		return false
	}
	whole := a.Operands[0]
	if a.Operands[1] != normal.Nil && a.Operands[1] != normal.Zero {
		return whole.Expr != nil && (whole.Of == "" || whole.Of == b.Operands[0].Of) && c.identical(b.Operands[0].Expr, whole.Expr) && b.Relation != normal.Equal
	}
	return astutil.Has(b.Operands[0].Expr, func(part ast.Expr) bool { return whole.Expr != nil && c.identical(part, whole.Expr) })
}

// nowFails reports whether an old local is the result of a call that had to succeed, and
// now has to fail.
func (c *comparison) nowFails(result types.Object) bool {
	b := c.Before
	return slices.ContainsFunc(c.lost, func(x *item) bool {
		if !x.turned || !isErrorCheck(b, *x.claim) {
			return false
		}
		return slices.ContainsFunc(b.Definitions(valueIn(b, *x.claim)), func(call ast.Expr) bool { return slices.Contains(b.Definitions(result), call) })
	})
}

// isRedrawn reports whether a test contradicts something that it said of an old local,
// and makes as many new claims about it as it loses.
func (c *comparison) isRedrawn(value types.Object) bool {
	balance, turned := 0, false
	for _, b := range c.lost {
		if valueIn(c.Before, *b.claim) == value {
			balance, turned = balance-1, turned || b.turned
		}
	}
	for _, a := range c.gained {
		if now := valueIn(c.After, *a.claim); now != nil && now == c.same[value] && !a.isStricter {
			balance++
		}
	}
	return turned && balance >= 0
}
