package ci

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A makeFile is a Makefile with those that it includes. Nothing is evaluated:
// both arms of a conditional are kept, each under its condition.
type makeFile struct {
	file
	variables map[string][]definition
	targets   map[string]*target
	order     []string
	phony     []string
	settings  []definition // what changes how every recipe runs
	read      map[string]bool
}

// A definition is an assignment, or a line of a recipe.
type definition struct {
	signal.Place
	value, guard string
}

type target struct {
	signal.Place
	needs  []string
	recipe []definition
	// variables are set for this target and its prerequisites alone.
	variables map[string]definition
	// overridden has the lines of earlier rules, which go once the last rule has a line of its own.
	overridden []definition
}

func (t *target) add(line definition) {
	t.recipe = append(slices.DeleteFunc(t.recipe, func(old definition) bool { return slices.Contains(t.overridden, old) }), line)
}

var (
	assignment  = regexp.MustCompile(`(?s)^((?:(?:export|override)\s+)*)([^\s:=#+?!]+)\s*(?:[:+?!]|::)?=\s*(.*)$`)
	conditional = regexp.MustCompile(`^if(n?eq|n?def)\b`)
	reference   = regexp.MustCompile(`\$\$|\$[({]([\w.-]+)[)}]|\$\(call\s+([\w.-]+)|\{\{\s*(\w+)\s*\}\}`)
	makeSetting = regexp.MustCompile(`^(SHELL|\.SHELLFLAGS|MAKEFLAGS|GOFLAGS|\.IGNORE|\.ONESHELL|\.EXPORT_ALL_VARIABLES)$`)
	// notOfChanges matches the targets that judge no change, whatever else they are called.
	notOfChanges = regexp.MustCompile(`clean|install|releas|publish|deploy|:(fix|watch|ui|update|debug)$`)
	comment      = regexp.MustCompile(`(?s)(^|[^\\])#.*`)
)

// logicalLines joins the lines that end in a backslash to the next.
func logicalLines(f file) []signal.Place {
	var lines []signal.Place
	continued := false
	for i, text := range strings.Split(f.text(), "\n") {
		if continued {
			lines[len(lines)-1].Text += "\n" + text
		} else {
			lines = append(lines, signal.Place{File: f.name, Line: i + 1, Text: text})
		}
		continued = strings.HasSuffix(text, `\`)
	}
	return lines
}

func parseMakefile(f file) *makeFile {
	m := &makeFile{file: f, variables: map[string][]definition{}, targets: map[string]*target{}, read: map[string]bool{}}
	m.include(f, nil)
	return m
}

func (m *makeFile) include(f file, guards []string) {
	if m.read[f.name] {
		return
	}
	m.read[f.name] = true
	if m.isJustfile() {
		m.includeJust(f)
	} else {
		m.readLines(logicalLines(f), guards)
	}
}

func (m *makeFile) readLines(lines []signal.Place, guards []string) {
	var current []*target
	defining := ""
	for _, line := range lines {
		def := definition{Place: line, guard: strings.Join(guards, "")}
		text := strings.TrimSpace(comment.ReplaceAllString(strings.ReplaceAll(line.Text, "\\\n", " "), "$1"))
		word, rest, _ := strings.Cut(text, " ")
		switch {
		case word == "endef":
			defining = ""
		case defining != "":
			def.value = strings.TrimLeft(text, "@") + "\n"
			m.variables[defining] = append(m.variables[defining], def)
		case current != nil && strings.HasPrefix(line.Text, "\t"):
			def.value = strings.TrimSpace(line.Text)
			for _, t := range current {
				t.add(def)
			}
		case text == "":
		case word == "define":
			defining = strings.Trim(rest, " :=")
		case conditional.MatchString(text):
			guards = append(guards, " "+text)
		case word == "else" && len(guards) > 0:
			guards[len(guards)-1] += " " + text
		case word == "endif" && len(guards) > 0:
			guards = guards[:len(guards)-1]
		case strings.TrimLeft(word, "-s") == "include":
			for _, name := range m.included(rest) {
				m.include(file{m.tree, name, m.tree.Read(name)}, slices.Clone(guards))
			}
		case strings.HasPrefix(text, "$(") && evaluation.MatchString(text):
			m.evaluate(text, guards)
			current = nil
		case m.assign(def, text):
			current = nil
		case word == "export" || word == "unexport":
			def.value = text
			m.settings = append(m.settings, def)
		default:
			current = m.rule(def, text)
		}
	}
}

var evaluation = regexp.MustCompile(`\$\(eval\s+\$\((?:call\s+)?([\w.-]+)`)

// evaluate reads the rules that a line makes from a template. They are under that line, with the list that it may loop over:
//
//	$(foreach m,$(MODULES),$(eval $(call test-rule,$(m))))
func (m *makeFile) evaluate(line string, guards []string) {
	const loop, deepest = " for each in ", 2 // a template may name itself
	if strings.Count(strings.Join(guards, ""), loop) >= deepest {
		return
	}
	template, head := m.variables[evaluation.FindStringSubmatch(line)[1]], line[:evaluation.FindStringIndex(line)[0]]
	var lines []signal.Place
	for _, def := range template {
		lines = append(lines, signal.Place{File: def.File, Line: def.Line, Text: strings.ReplaceAll(def.Text, "$$", "$")})
	}
	m.readLines(lines, append(slices.Clip(guards), loop+strings.NewReplacer("$(foreach", "", ",", " ").Replace(m.expand(head, nil))))
}

// included returns the files that an include line names, be it by a pattern.
func (m *makeFile) included(list string) (names []string) {
	for name := range strings.FieldsSeq(strings.NewReplacer("$(wildcard", "", ")", "").Replace(m.expand(list, nil))) {
		name = path.Join(path.Dir(m.name), name)
		if !strings.Contains(name, "*") {
			names = append(names, name)
			continue
		}
		names = append(names, slices.DeleteFunc(slices.Clone(m.tree.Files()), func(file string) bool { return !doublestar.MatchUnvalidated(name, file) })...)
	}
	return names
}

// assign records text if it is an assignment.
func (m *makeFile) assign(def definition, text string) bool {
	match := assignment.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	name := match[2]
	def.value = match[3]
	m.variables[name] = append(m.variables[name], def)
	if strings.Contains(match[1], "export") || makeSetting.MatchString(name) {
		def.value = name + "=" + def.value
		m.settings = append(m.settings, def)
	}
	return true
}

// rule records "targets: prerequisites; recipe", and returns the targets.
func (m *makeFile) rule(def definition, text string) []*target {
	names, rest, ok := strings.Cut(text, ":")
	if !ok {
		return nil
	}
	isDouble := strings.HasPrefix(rest, ":") // each such rule has a recipe of its own
	rest, inline, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(rest, ":")), ";")
	var targets []*target
	for _, name := range m.names(names) {
		if makeSetting.MatchString(name) {
			def.value = text
			m.settings = append(m.settings, def)
		}
		if name == ".PHONY" {
			m.phony = append(m.phony, rest)
		}
		if strings.HasPrefix(name, ".") {
			continue
		}
		t := m.target(name, def.Place)
		if match := assignment.FindStringSubmatch(rest); match != nil { // a variable for this target alone
			t.variables[match[2]] = definition{def.Place, match[3], def.guard}
			def.value = fmt.Sprintf("export %s='%s'", match[2], match[3])
			t.recipe = slices.Insert(t.recipe, 0, def)
			continue
		}
		t.needs = append(t.needs, rest)
		t.overridden = slices.DeleteFunc(slices.Clone(t.recipe), func(old definition) bool {
			return isDouble || !strings.HasPrefix(old.Text, "\t") && !strings.Contains(old.Text, ";") || !strings.HasPrefix(old.guard, def.guard) || strings.HasPrefix(old.guard, def.guard+" else")
		})
		if def.value = strings.TrimSpace(inline); def.value != "" {
			t.add(def)
		}
		targets = append(targets, t)
	}
	return targets
}

// target returns the one of a name, which is made if this is its first rule.
func (m *makeFile) target(name string, at signal.Place) *target {
	if m.targets[name] == nil {
		m.targets[name], m.order = &target{Place: at, variables: map[string]definition{}}, append(m.order, name)
	}
	return m.targets[name]
}

// expand turns a recipe into shell. A variable becomes all of its values, one
// after the other. Those that it met are added to used, which may be nil.
func (m *makeFile) expand(text string, used map[string]bool) string {
	budget := 1000 // of references, since variables can double at each level
	var expand func(text string, open []string) string
	expand = func(text string, open []string) string {
		return reference.ReplaceAllStringFunc(text, func(ref string) string {
			if ref == "$$" {
				return "$"
			}
			match := reference.FindStringSubmatch(ref)
			name := cmp.Or(match[1:]...)
			if used != nil {
				used[name] = true
			}
			value := "${" + strings.NewReplacer("-", "_", ".", "_").Replace(name) + "}"
			if budget--; m.variables[name] != nil && !slices.Contains(open, name) && budget > 0 {
				var values []string
				for _, def := range m.variables[name] {
					values = append(values, expand(def.value, append(open, name)))
				}
				value = strings.Join(values, " ")
			}
			if match[2] != "" {
				return "$(" + value
			}
			return value
		})
	}
	return strings.ReplaceAll(expand(text, nil), "$(shell ", "$(")
}

// names returns the targets in a list. The spaces in a call of a function set none apart.
func (m *makeFile) names(list string) []string {
	depth := 0
	return strings.FieldsFunc(m.expand(list, nil), func(r rune) bool {
		depth += strings.Count(string(r), "(") - strings.Count(string(r), ")")
		return depth <= 0 && unicode.IsSpace(r)
	})
}

func (m *makeFile) needs(name string) []string {
	if t := m.targets[name]; t != nil {
		return m.names(strings.Join(t.needs, " "))
	}
	return nil
}

// defaultGoal returns the target that make builds if it is given none.
func (m *makeFile) defaultGoal() string {
	if set := m.variables[".DEFAULT_GOAL"]; set != nil {
		return m.expand(set[len(set)-1].value, nil)
	}
	return cmp.Or(slices.DeleteFunc(slices.Clone(m.order), func(name string) bool { return strings.Contains(name, "%") })...)
}

// making returns m with the variables that are set for a target, or for one that needs it.
func (m *makeFile) making(name string) *makeFile {
	var setters []*target
	for _, other := range m.order {
		if t := m.targets[other]; len(t.variables) > 0 && (other == name || !m.isJustfile() && slices.Contains(m.needs(other), name)) {
			setters = append(setters, t)
		}
	}
	if setters == nil {
		return m
	}
	own := *m
	own.variables = maps.Clone(m.variables)
	for _, t := range setters {
		for variable, def := range t.variables {
			own.variables[variable] = append(slices.Clip(own.variables[variable]), def)
		}
	}
	return &own
}

// script returns a target's recipe. Each line has a shell of its own.
func (m *makeFile) script(name string) (shell.Script, error) {
	t := m.targets[name]
	if t == nil {
		return nil, nil
	}
	m = m.making(name)
	opts := shell.Options{Library: m.library, Lookup: func(tool, script string) bool {
		if dir := path.Dir(script); tool == "make" && dir != "." && fs.ValidPath(dir) { // only downwards, which ends
			return m.lookup(tool, path.Dir(m.name)+"/"+script)
		}
		return tool == "" && m.lookupFor(!shell.NamesChore(name))("", script)
	}}
	opts = opts.Under(m.expand("$(SHELL) $(.SHELLFLAGS)", nil))
	opts.Check = namesCheckTask(name)
	opts.Inline = !shell.NamesChore(name)
	var all shell.Script
	for _, line := range t.recipe {
		used := make(map[string]bool)
		expanded := strings.TrimSpace(m.expand(line.value, used))
		command := strings.TrimLeft(expanded, "@-+ ")
		opts := opts
		if strings.HasPrefix(command, "#!") { // a script of just, which has only its own options
			opts.Errexit, opts.Pipefail, opts.Chore = false, false, shell.NamesChore(name) && !opts.Check
		}
		// Make's own functions are not shell.
		s, err := shell.ParseOrSplit(signal.Place{File: line.File, Line: line.Line, Text: command}, opts)
		if err != nil {
			return nil, err
		}
		guard := line.guard
		for _, name := range slices.Sorted(maps.Keys(used)) {
			for _, def := range m.variables[name] {
				if !shell.AreIdle(strings.Fields(def.value)) || !strings.Contains(def.Text, "+=") {
					guard += def.guard
				}
			}
		}
		for i := range s {
			s[i].Guard = guard + s[i].Guard
			s[i].Ignored = s[i].Ignored || strings.Contains(strings.TrimSuffix(expanded, command), "-")
		}
		all = append(all, s.Alone()...)
	}
	return all, nil
}

// namesCheckTask reports whether a target or a script of a manifest is a check by its name, whatever it runs.
func namesCheckTask(name string) bool {
	return shell.NamesCheck(name) && !notOfChanges.MatchString(name)
}

// isCheck reports whether making a target runs a check. open holds the targets
// that are being asked about already.
func (m *makeFile) isCheck(name string, open []string) bool {
	if slices.Contains(open, name) || len(open) > 8 {
		return false
	}
	if s, _ := m.script(name); s.HasCheck() || s.HasInlineCheck() {
		return true
	}
	return slices.ContainsFunc(m.needs(name), func(need string) bool { return m.isCheck(need, append(open, name)) })
}

// mainMakefile returns the Makefile or the justfile that includes f, or else f.
func mainMakefile(f file) *makeFile {
	for dir := path.Dir(f.name); ; dir = path.Dir(dir) {
		for _, names := range [][]string{makefiles, justfiles} {
			if m := parseMakefile(f.first(dir, names)); m.name != f.name && m.read[f.name] {
				return m
			}
		}
		if dir == "." {
			return parseMakefile(f)
		}
	}
}
