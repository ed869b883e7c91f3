package astpart

import "strings"

// IsStandard reports whether an import path has the form of one in the standard
// library: its first element has no dot. So may that of a module which is never fetched.
func IsStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}
