package shell

import (
	"regexp"
	"slices"
	"strings"
)

// An inline check is one that a script spells out, in place of running a tool:
//
//	if grep -rn TODO .; then
//		exit 1
//	fi
//
// Unlike with a tool, the other commands of the script are not taken to bear on it.

var (
	inspects    = regexp.MustCompile(`(^|[\s(|!])(e?grep|rg|diff|cmp|find|wc|du|stat|jq|awk|git (status|ls-files|log))\s`)
	failingExit = regexp.MustCompile(`(^|\s)(exit "?([1-9]|\$)|false($|;))`)
	assertion   = regexp.MustCompile(`^(! |test |\[\[? |diff |cmp |grep -\w*q)`)
	// precondition matches a script's asking for its tools or arguments.
	precondition = regexp.MustCompile(`command -v|\bwhich |\$#|\bcurl |\bwget |\buname\b`)
	// checksFreshness matches the name of a check that generated files are up to date.
	checksFreshness = regexp.MustCompile(`(?i)^(check|verify|validate)[\w:.-]*generat|generat\w*[-_:.](check|verify)`)
	chore           = regexp.MustCompile(`(?i)releas|deploy|publish|install|setup|bump|changelog|bootstrap|generat|update|\bsign|notari|homebrew|clean|^tag$`)
)

// NamesChore reports whether name, of a workflow, a target or a script, reads as
// that of work which judges no change, such as a release.
func NamesChore(name string) bool {
	return chore.MatchString(name) && !checksFreshness.MatchString(name)
}

// markInline finds the inline checks of s.
func (s Script) markInline() {
	text := func(stmt Statement) string { return stmt.Guard + " " + strings.Join(stmt.words, " ") }
	if !slices.ContainsFunc(s, func(stmt Statement) bool { return inspects.MatchString(text(stmt)) }) {
		return
	}
	var computed []string
	for i, stmt := range s {
		computed = append(computed, stmt.assigns...)
		command := strings.Join(stmt.words, " ")
		fails := failingExit.MatchString(command) || stmt.givesUp || (assertion.MatchString(command) || strings.Contains(command, " | diff ")) && !stmt.Ignored && !strings.Contains(command, "&&")
		looks := inspects.MatchString(text(stmt)) || slices.ContainsFunc(stmt.reads, func(name string) bool { return slices.Contains(computed, name) })
		s[i].inline = fails && looks && !precondition.MatchString(text(stmt))
	}
}

// HasInlineCheck reports whether the script fails by a check that it spells out.
func (s Script) HasInlineCheck() bool {
	return slices.ContainsFunc(s, func(s Statement) bool { return s.inline })
}

// checksOnly returns s with nothing taken to bear on its checks, inline or not,
// but its variables and an early success.
func (s Script) checksOnly() Script {
	s = slices.Clone(s)
	for i, stmt := range s {
		s[i].check = stmt.check || stmt.inline
		skipsCheck := stmt.exits && !stmt.failsScript() && (s[i:].HasCheck() || s[i:].HasInlineCheck())
		s[i].harmless = !s[i].check && !skipsCheck
	}
	return s
}

// Inspects reports whether s looks at what earlier commands have left, and so depends on its place.
func (s Script) Inspects() bool {
	return slices.ContainsFunc(s, func(stmt Statement) bool {
		return !stmt.runsTool || inspects.MatchString(strings.Join(stmt.words, " "))
	})
}
