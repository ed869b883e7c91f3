// Package constsync defines an Analyzer that keeps constants equal to values
// in other files.
//
// # Analyzer constsync
//
// constsync: keep a constant equal to its source in another file
//
// A directive above a constant, or at the end of its line, names the source:
//
//	//fixfloor:sync VERSION
//	const Version = "1.4.0"
//
//	//fixfloor:sync deploy/values.yaml#queue.maxBatch
//	const MaxBatch = 500
//
// FILE alone stands for the file's text, without the white space around it.
// FILE#dotted.key stands for one value of a JSON, YAML or TOML file; a number
// in the key picks an element of a list.
//
// FILE is looked for beside the Go file, and then in each folder above it up to
// the repository's root. One that starts with ./ or ../ is relative to the Go
// file alone, and one that starts with / to the root. It cannot be outside the
// repository.
//
// The constant may be a string, a number, a boolean or a time.Duration, and
// keeps its type. A directive that cannot be followed is reported without a fix,
// as is a source that is not text or has conflict markers.
//
// Derivation: rule
//
// Precondition: the constant is written out, and not computed from others. The
// fix changes a value, so its blast decides whether it is applied.
package constsync
