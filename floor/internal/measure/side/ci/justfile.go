package ci

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A justfile is read into the terms of a Makefile: its recipes are targets, and their parameters are variables for one target alone.

var (
	justfiles = []string{"justfile", "Justfile", ".justfile"}

	justImport     = regexp.MustCompile(`^import\??\s+["'](.+?)["']`)
	justAssignment = regexp.MustCompile(`(?s)^(export\s+|set\s+)?([\w-]+)\s*:=\s*(.*)$`)
	// justRecipe matches the head of a recipe:
	//
	//	test limit="1m" *flags: build (lint "./...")
	justRecipe     = regexp.MustCompile(`(?s)^@?([\w-]+)((?:"[^"]*"|'[^']*'|[^:"'])*):(.*)$`)
	justParameter  = regexp.MustCompile(`([\w-]+)=("[^"]*"|'[^']*'|\S+)`)
	justDependency = regexp.MustCompile(`\(([^()]*)\)`)
	// justDefault matches a value that the environment may override.
	justDefault = regexp.MustCompile(`^env\w*\(.*?,\s*(.*)\)$`)
	// idleAttribute matches those that bear only on how a recipe is listed or reported.
	idleAttribute = regexp.MustCompile(`\b((group|doc)\s*(\(.*?\)|:.*)|private|no-exit-message|no-quiet|default)|[\[\], ]`)
)

func (f file) isJustfile() bool {
	return slices.Contains(justfiles, path.Base(f.name)) || path.Ext(f.name) == ".just"
}

// includeJust adds the variables and recipes of a justfile, and of those that it imports.
func (m *makeFile) includeJust(f file) {
	var (
		current    *target
		attributes string // those of the next recipe
		guard      string // and those of the current one
	)
	for _, line := range logicalLines(f) {
		def := definition{Place: line, value: strings.TrimSpace(line.Text), guard: guard}
		text := strings.TrimSpace(comment.ReplaceAllString(strings.ReplaceAll(line.Text, "\\\n", " "), "$1"))
		imported, assigned, head := justImport.FindStringSubmatch(text), justAssignment.FindStringSubmatch(text), justRecipe.FindStringSubmatch(text)
		switch {
		case current != nil && strings.IndexAny(line.Text, " \t") == 0:
			current.addJust(def)
		case strings.HasPrefix(text, "["):
			attributes += idleAttribute.ReplaceAllString(text, "")
		case imported != nil:
			name := path.Join(path.Dir(f.name), imported[1])
			m.include(file{f.tree, name, f.tree.Read(name)}, nil)
		case assigned != nil:
			m.assignJust(line, strings.TrimSpace(assigned[1]), assigned[2], assigned[3])
			current = nil
		case head != nil:
			if guard, attributes = attributes, ""; guard != "" {
				guard = " [" + guard + "]"
			}
			current = m.recipe(definition{Place: line, guard: guard}, head[1], head[2], head[3])
		}
	}
}

// assignJust records a variable, or what "set" or "export" makes of one.
func (m *makeFile) assignJust(at signal.Place, keyword, name, value string) {
	value = strings.Trim(justDefault.ReplaceAllString(value, "$1"), `"'`)
	switch {
	case keyword == "set" && name == "shell": // its options show in the recipes
		name, value = "SHELL", strings.NewReplacer("[", "", "]", "", `"`, "", "'", "", ",", " ").Replace(value)
	case keyword == "export", keyword == "set" && name == "working-directory":
		m.settings = append(m.settings, definition{Place: at, value: name + "=" + value})
	}
	m.variables[name] = append(m.variables[name], definition{Place: at, value: value})
}

// recipe records the head of one. It takes the place of an earlier one of its name, unless either is for some systems only.
func (m *makeFile) recipe(head definition, name, parameters, dependencies string) *target {
	t := m.target(name, head.Place)
	t.overridden = slices.DeleteFunc(slices.Clone(t.recipe), func(old definition) bool { return old.guard != head.guard })
	for _, parameter := range justParameter.FindAllStringSubmatch(parameters, -1) {
		t.variables[parameter[1]] = definition{Place: head.Place, value: strings.Trim(parameter[2], `"'`)}
	}
	for _, call := range justDependency.FindAllStringSubmatch(dependencies, -1) {
		head.value = "just " + call[1]
		t.add(head)
	}
	t.needs = append(t.needs, strings.ReplaceAll(justDependency.ReplaceAllString(dependencies, ""), "&&", ""))
	return t
}

// addJust adds a line to a recipe. After "#!" all its lines are one script.
func (t *target) addJust(line definition) {
	if n := len(t.recipe) - 1; n >= 0 && strings.HasPrefix(t.recipe[n].value, "#!") && !slices.Contains(t.overridden, t.recipe[n]) && t.recipe[n].guard == line.guard {
		t.recipe[n].value += strings.Repeat("\n", max(line.Line-t.recipe[n].Line-strings.Count(t.recipe[n].value, "\n"), 1)) + line.value
	} else {
		t.add(line)
	}
}
