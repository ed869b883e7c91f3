// Package hardcoded defines an Analyzer that finds literals which repeat a
// named constant.
//
// # Analyzer hardcoded
//
// hardcoded: use a constant's name in place of its value
//
// Given
//
//	type Status string
//
//	const Shipped Status = "shipped"
//
// it reports order.Status == "shipped", and its fix writes Shipped. A literal
// of a plain type is reported only if it is too particular to be a
// coincidence, such as "X-Request-Id" or 8443, and that fix is a pattern.
//
// Only constants of the workspace count, and only those that the file can name
// with the imports that it has. It passes over 0, 1, -1 and "", arithmetic,
// types whose constants are flags or units, constant declarations, tests, which
// often pin a value on purpose, and constants that are deprecated, may differ
// between builds, or are kept in step with a file by constsync.
//
// Derivation: rule
//
// Precondition: the literal has a named type, and exactly one constant of that
// type has its value.
package hardcoded
