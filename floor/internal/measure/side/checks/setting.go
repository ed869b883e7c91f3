package checks

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// hasSameSettings reports whether a text of JSON, YAML, TOML or the like only gains keys for
// inert fields. JSON may also be indented anew, or spread over more lines.
func (c *comparison) hasSameSettings(was, now string) bool {
	b, a := linesOf(was), linesOf(now)
	if json.Valid([]byte(was)) && json.Valid([]byte(now)) {
		reindented := slices.EqualFunc(b, a, func(x, y string) bool { return strings.TrimSpace(x) == strings.TrimSpace(y) })
		if b, a = jsonLines(was), jsonLines(now); slices.Equal(b, a) {
			return reindented || len(linesOf(now)) > len(linesOf(was)) // a parser may be tested with the spacing that it loses
		}
	}
	return len(a) > len(b) && slices.Equal(c.withoutInertKeys(b), c.withoutInertKeys(a)) && len(c.withoutInertKeys(b)) == len(b)
}

// linesOf returns those that are not blank.
func linesOf(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

// jsonLines returns a line for each key or element of valid JSON, indented by its depth.
func jsonLines(text string) (lines []string) {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(strings.TrimSpace(text)), "", " ") // it is valid
	for _, line := range linesOf(indented.String()) {
		line = strings.TrimSuffix(line, ",")
		if open, isEmpty := strings.CutSuffix(line, "{}"); isEmpty { // it may gain a key
			lines = append(lines, open+"{")
			line = line[:len(line)-len(strings.TrimLeft(line, " "))] + "}"
		}
		lines = append(lines, line)
	}
	return lines
}

var setting = regexp.MustCompile(`^\s*"?([\w-]+)"?\s*[:=]`)

// withoutInertKeys leaves out the lines that set an inert field, and those indented under them.
func (c *comparison) withoutInertKeys(lines []string) (kept []string) {
	dropped := -1 // the indentation of the key that is being left out
	for _, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		if dropped >= 0 && (indent > dropped || indent == dropped && strings.Trim(line, " \t]},") == "") {
			continue
		}
		if dropped = indent; !setting.MatchString(line) || !c.diff.IsInertKey(setting.FindStringSubmatch(line)[1]) {
			dropped, kept = -1, append(kept, strings.TrimSuffix(line, ","))
		}
	}
	return kept
}
