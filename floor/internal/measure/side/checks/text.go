package checks

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/fixture"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A former gives the form of a node or of a row.
type former func(*program.File, ast.Node, program.Style) program.Form

// onlyRestates reports whether two nodes differ in strings alone, each of which says what it did.
func (c *comparison) onlyRestates(form former, b, a ast.Node) bool {
	before, after := shallow(c.Before), shallow(c.After)
	before.NoStrings, after.NoStrings = true, true
	was, now := form(c.Before.File, b, before), form(c.After.File, a, after)
	if was.Text != now.Text {
		return false
	}
	differs := false
	for i, e := range now.Strings {
		old, _ := c.Before.StringValue(was.Strings[i])
		text, _ := c.After.StringValue(e)
		if old != text && !c.followsFiles(old, text) && (!c.hasSameSettings(old, text) || !fixture.IsInput(c.After, e)) {
			return false
		}
		differs = differs || old != text
	}
	return differs && c.unify(was.Locals, now.Locals, b, a)
}

var pathOrOther = regexp.MustCompile(`[\w./+-]+|[^\w./+-]+`)

// followsFiles reports whether all that changes in a text is the paths of files that move.
func (c *comparison) followsFiles(was, now string) bool {
	return slices.EqualFunc(pathOrOther.FindAllString(was, -1), pathOrOther.FindAllString(now, -1), func(from, to string) bool {
		return from == to || slices.ContainsFunc(c.diff.Others, func(name string) bool {
			dir, ok := strings.CutSuffix("/"+name, "/"+from)
			if !ok {
				dir, ok = c.Before.Package.Dir, path.Join(c.Before.Package.Dir, from) == name
			}
			if !ok || c.diff.After.Tree.Read(name) != nil {
				return false
			}
			return bytes.Equal(c.diff.Before.Tree.Read(name), c.diff.After.Tree.Read(path.Join(".", dir, to)))
		})
	})
}

// hasSameSettings reports whether a text of JSON, YAML, TOML or the like only gains keys for
// inert fields. JSON may be indented anew too.
func (c *comparison) hasSameSettings(was, now string) bool {
	b, a := linesOf(was), linesOf(now)
	if json.Valid([]byte(was)) && json.Valid([]byte(now)) {
		reindented := slices.EqualFunc(b, a, func(x, y string) bool { return strings.TrimSpace(x) == strings.TrimSpace(y) })
		if b, a = jsonLines(was), jsonLines(now); slices.Equal(b, a) {
			return reindented // other spacing may be what a parser is tested with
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
