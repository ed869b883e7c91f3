// Package hosted decides what to tell, and what to hand to, a tool that hosts
// fixfloor: the go command, golangci-lint or an editor.
//
// A host looks at one package at a time, so it cannot know a fix's blast, and it
// applies whatever it is given. So nothing is decided in the host. The pipeline
// plans once, as "fixfloor fix --wide" would, and the [Index] files that plan by
// package. The host is only asked to show its view of a package; if that is not
// what was planned on, it gets proposals from [Index.Unindexed] instead.
//
// A host may also apply any part of what it is given, since its user picks the
// packages and filters the findings. So the plan's edits are cut into edit sets
// that stand alone, and each finding carries the whole of its edit set. Hosts merge
// identical edits.
package hosted
