package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A pattern is one item of a list under [paths].
type pattern struct {
	key     string
	line    int
	written string
	glob    string
}

// globs reads a list of path patterns. One that could never match would
// silently switch a guard off, so it is put right or refused.
func (p *Policy) globs(t table, key string) (globs []string) {
	for _, written := range t.list(key) {
		item := pattern{t.name(key), t.lineOfItem(key, written), written, globOf(written)}
		switch {
		case strings.Contains(written, `\`):
			t.failAt(item.line, "%s: write %q with forward slashes", item.key, written)
		case item.glob == "" || !doublestar.ValidatePattern(item.glob) || slices.Contains(strings.Split(item.glob, "/"), ".."):
			t.failAt(item.line, "%s: %q is not a pattern for paths inside the repository", item.key, written)
		}
		p.patterns = append(p.patterns, item)
		globs = append(globs, item.glob)
	}
	return globs
}

// globOf returns the glob for a pattern, which may be written as for the go
// command: "./e2e/..." is "e2e/**". It is "" if the pattern names nothing.
func globOf(written string) string {
	var parts []string
	for part := range strings.SplitSeq(strings.TrimSpace(written), "/") {
		switch part {
		case "", ".":
		case "...":
			parts = append(parts, "**")
		default:
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 && strings.TrimSpace(written) == "." {
		return "**"
	}
	return strings.Join(parts, "/")
}

// matches reports whether a glob matches file or a folder that holds it.
func matches(globs []string, file string) bool {
	for name := file; name != "." && name != "/"; name = path.Dir(name) {
		for _, glob := range globs {
			if doublestar.MatchUnvalidated(glob, name) {
				return true
			}
		}
	}
	return false
}

// IdlePatterns returns a warning for each path pattern that matches none of the
// repository's files. It calls files only if there are patterns.
func (p *Policy) IdlePatterns(files func() []string) (warnings []string) {
	if len(p.patterns) == 0 {
		return nil
	}
	names := files()
	matchesAny := func(glob string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return matches([]string{glob}, name) })
	}
	for _, item := range p.patterns {
		if matchesAny(item.glob) {
			continue
		}
		warning := fmt.Sprintf("%s:%d: %s: %q matches no file", ConfigFile, item.line, item.key, item.written)
		// The habits of .gitignore do not carry over.
		if strings.HasPrefix(item.glob, "!") {
			warning += `; "!" does not negate a pattern`
		} else if anywhere := "**/" + item.glob; matchesAny(anywhere) {
			warning += fmt.Sprintf("; a pattern starts at the repository's root, so did you mean %q?", anywhere)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
