// Package importorder defines an Analyzer that keeps imports of the standard
// library apart from others.
//
// # Analyzer importorder
//
// importorder: separate standard imports from others
//
// It reports a group of imports, that is, a run with no blank line in it, that
// holds both standard packages and others:
//
//	import (
//		"example.com/shop/cart"
//		"fmt"
//	)
//
// The fix moves the standard ones to the declaration's group of standard
// imports, or to a new one. Comments move with their imports, and other groups
// stay as they are. A group with import "C" is left alone.
//
// Derivation: rule
//
// Precondition: no import is made only for its side effects, or the file needs
// Go 1.21, since when the order of imports has no bearing on initialisation.
package importorder
