// Package stalegen defines an Analyzer that finds generated files which are out
// of date.
//
// # Analyzer stalegen
//
// stalegen: regenerate files that differ from what go generate gives
//
// For each package with a go:generate directive, it copies the repository to a
// temporary folder, runs go generate there, and compares. One fix holds all the
// files that differ or are new, but for those that git ignores. If the command
// fails, deletes a file or writes one that is not text, it is reported without
// a fix.
//
// The copy keeps a generator from changing the work tree by accident. It is no
// sandbox: the repository's commands run with the user's rights.
//
// Derivation: codegen
//
// Precondition: go generate succeeds. The fix regenerates, so by default it is
// always a proposal.
//
// Enabled: on request
package stalegen
