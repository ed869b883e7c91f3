package resolve

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Scope is the set of files that the user allows to be edited, as patterns
// from the repository's root. An empty one says nothing.
type Scope []string

// ParseScope reads files, folders, "dir/..." and globs, relative to dir.
func ParseScope(root, dir string, args []string) (Scope, error) {
	var scope Scope
	for _, arg := range args {
		full := arg
		if !filepath.IsAbs(full) {
			full = filepath.Join(dir, arg)
		}
		rel, err := filepath.Rel(root, full)
		if err != nil || !filepath.IsLocal(rel) {
			return nil, fmt.Errorf("--scope %s is outside the repository", arg)
		}
		pattern := filepath.ToSlash(rel)
		if path.Base(pattern) == "..." {
			pattern = path.Dir(pattern)
		}
		if strings.TrimSpace(arg) == "" || !doublestar.ValidatePattern(pattern) {
			return nil, fmt.Errorf("--scope %q is not a path or a valid pattern", arg)
		}
		scope = append(scope, pattern, path.Join(pattern, "**"))
	}
	return scope, nil
}

// Has reports whether file is in the scope.
func (s Scope) Has(file string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool { return pattern == file || doublestar.MatchUnvalidated(pattern, file) })
}
