// Package workspace lists, parses and type-checks the Go packages of a
// repository's modules, without ever compiling them. A [Scope] says which.
//
// A [Workspace] is an immutable snapshot. [Workspace.With] derives another
// with some files replaced, and [Workspace.For] one for another build; both are
// cheap, and share all that the difference does not reach.
//
// The workspace's own packages are listed from their files, so that a snapshot
// that exists only in memory needs no run of the go command. Dependencies are
// listed by go/packages, once for each state of the module files.
//
// A package is imported through its export data, which is made by checking its
// source without most function bodies, and is cached. It is imported that way
// on a cold run too, so a warm run cannot see anything else, and no syntax
// outlives the [Checked] that holds it.
//
// A [Unit] is what gets analysed: a package with its tests. Its [Unit.Key]
// covers its source and only those declarations of the workspace's other
// packages that it can reach, so an edit invalidates no more than it must.
package workspace
