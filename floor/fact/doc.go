// Package fact answers two questions about Go code that the precondition of a
// fix often turns on: whether it means the same in every build ([Builds]), and
// what a call may do ([EffectOf]).
//
// fixfloor measures edits with the same answers, so an analyzer that relies on
// them agrees with the floor that judges its fixes. They err on the safe side,
// and may become more precise from one release to the next.
package fact
