// Package floor decides whether an automatic fix may be applied with nobody
// watching.
//
// An analysis pass states how it arrived at a fix with [Tag]. That
// [Derivation] gives the fix its confidence. A driver then measures the fix's
// [Blast], finds out which [Side] of the checks it edits, and asks [Decide]
// whether the resulting [Change] clears a [Floor]. A change that does not is
// a proposal for a person, with a reason that they can disagree with.
//
// The floor bounds the damage of a wrong fix. It does not prove a fix right.
//
// The package does no I/O, and it is all that a pass needs to import. Package
// [github.com/fixfloor/fixfloor/floor/driver] runs passes as a command.
package floor
