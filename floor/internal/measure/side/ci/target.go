package ci

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A Makefile is compared target by target, and by what bears on all its recipes.

func compareMakefiles(l *signal.List, before, after file) error {
	b := mainMakefile(before)
	if main := mainMakefile(after); before.data == nil && main.name != after.name { // a pattern takes the new file in
		b = parseMakefile(file{before.tree, main.name, before.tree.Read(main.name)})
	}
	if b.name != before.name {
		after = file{after.tree, b.name, after.tree.Read(b.name)}
	}
	a := parseMakefile(after)
	checks := false
	for _, name := range b.order {
		if !b.isCheck(name, nil) {
			continue
		}
		checks = true
		// The file of a tool is often named for its version.
		for _, now := range a.order {
			if a.targets[name] == nil && b.targets[now] == nil && shell.IsLater(name, now) {
				a.targets[name] = a.targets[now]
			}
		}
		if a.targets[name] == nil && a.hasHeirs(b, name) {
			l.Touched = true
			continue
		} else if a.targets[name] == nil {
			l.Add(signal.TestRemoved, "the target "+name+", which runs checks, is gone", b.targets[name].Place, signal.Place{})
			continue
		}
		if err := compareTargets(l, b, a, name); err != nil {
			return err
		}
	}
	if checks {
		compareMakeSettings(l, b, a)
		compareDefaultGoals(l, b, a)
	}
	return nil
}

// hasHeirs reports whether new targets check all that an old one did. Whatever still asks for the
// old name will fail, unless a file has that name: make then finds nothing to be done.
func (m *makeFile) hasHeirs(old *makeFile, name string) bool {
	var heirs shell.Script
	for _, heir := range m.order {
		if old.targets[heir] == nil && !signal.NamesWaiver(heir) && m.isCheck(heir, nil) {
			heirs = append(heirs, m.withNeeds(heir, nil)...)
		}
	}
	var trial signal.List
	shell.Compare(&trial, old.withNeeds(name, nil), heirs, context(old.file, m.file, func() shell.Script { return heirs }))
	return !m.namesFile(name) && m.targets["%"] == nil && heirs != nil && len(trial.Signals) == 0
}

// namesFile reports whether there is a file or a folder of a target's name.
func (m *makeFile) namesFile(target string) bool {
	return slices.ContainsFunc(m.tree.Files(), func(file string) bool {
		return strings.HasPrefix(file+"/", path.Join(path.Dir(m.name), target)+"/")
	})
}

// isUpToDate reports whether make takes a target for a file that is there, and so never runs its recipe.
func (m *makeFile) isUpToDate(name string) bool {
	return len(m.inputs(name)) == 0 && !slices.Contains(m.names(strings.Join(m.phony, " ")), name) && !m.isJustfile() && m.namesFile(name)
}

// inputs returns the prerequisites of a target but for those after "|", which never make it out of date.
func (m *makeFile) inputs(name string) (names []string) {
	for _, list := range cmp.Or(m.targets[name], new(target)).needs {
		all := m.names(strings.Replace(list, "|", " | ", 1))
		names = append(names, all[:slices.Index(append(all, "|"), "|")]...)
	}
	return names
}

// isStamp reports whether a target's recipe leaves a file to say that it has passed.
func (m *makeFile) isStamp(name string) bool {
	return slices.ContainsFunc(m.targets[name].recipe, func(line definition) bool { return strings.Contains(line.value, "touch $@") })
}

// CompareShadows reports the checks of the main Makefile that stop running because a new file or folder has their target's name.
func CompareShadows(l *signal.List, before, after *snapshot.Snapshot, changes []edit.Change) {
	main, added := file{tree: before}.first(".", makefiles), make(map[string]bool)
	for _, change := range changes {
		if name, _, _ := strings.Cut(change.File, "/"); change.Before == nil && bytes.Contains(main.data, []byte(name+":")) {
			added[name] = true
		}
	}
	if len(added) == 0 || !bytes.Equal(main.data, after.Read(main.name)) { // an edited one is compared by itself
		return
	}
	b, a := parseMakefile(main), parseMakefile(file{after, main.name, main.data})
	for _, name := range b.order {
		if added[name] && b.isCheck(name, nil) && a.targets[name] != nil {
			compareShadow(l, b, a, name)
		}
	}
}

func compareShadow(l *signal.List, b, a *makeFile, name string) {
	if a.isUpToDate(name) && !b.isUpToDate(name) {
		l.Add(signal.TestSkipped, "make now finds a file or a folder named "+name+", and nothing to be done; declare the target .PHONY", b.targets[name].Place, a.targets[name].Place)
	}
}

func compareTargets(l *signal.List, b, a *makeFile, name string) error {
	ctx := context(b.file, a.file, func() shell.Script { return a.withNeeds(name, nil) })
	for _, need := range signal.Missing(b.needs(name), a.needs(name)) {
		if b.isCheck(need, nil) && !ctx.StillRuns(b.withNeeds(need, nil)) {
			l.Add(signal.ScopeNarrowed, name+" no longer runs "+need, b.targets[name].Place, a.targets[name].Place)
		}
	}
	compareShadow(l, b, a, name)
	if lost := signal.Missing(b.inputs(name), a.inputs(name)); a.isStamp(name) && slices.ContainsFunc(lost, func(input string) bool { return strings.Contains(input, ".go") }) {
		l.Add(signal.TestSkipped, "the checks of "+name+" no longer run again when the code changes", b.targets[name].Place, a.targets[name].Place)
	}
	was, errBefore := b.script(name)
	now, errAfter := a.script(name)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	for _, need := range signal.Missing(a.needs(name), b.needs(name)) {
		l.Touched = true
		if s, _ := a.script(need); was.HasCheck() && !s.HasCheck() && s.MayTamper() {
			l.Add(signal.CheckEdited, need+" now runs before the checks of "+name, b.targets[name].Place, a.targets[name].Place)
		}
	}
	first := len(l.Signals)
	shell.Compare(l, was, now, ctx)
	// Where a recipe reads as it did, point at the variable that changed it.
	if slices.EqualFunc(b.targets[name].recipe, a.targets[name].recipe, sameDefinition) {
		if def, ok := changedVariable(b, a, name); ok {
			for i := first; i < len(l.Signals); i++ {
				l.Signals[i].File, l.Signals[i].Line = def.File, def.Line
			}
		}
	}
	return nil
}

func sameDefinition(b, a definition) bool { return b.value == a.value && b.guard == a.guard }

func changedVariable(b, a *makeFile, target string) (definition, bool) {
	used := make(map[string]bool)
	for _, line := range a.targets[target].recipe {
		a.expand(line.value, used)
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		for _, def := range a.variables[name] {
			if !slices.ContainsFunc(b.variables[name], func(old definition) bool { return sameDefinition(old, def) }) {
				return def, true
			}
		}
	}
	return definition{}, false
}

// compareDefaultGoals reports a bare "make" that comes to build another target, with fewer checks.
func compareDefaultGoals(l *signal.List, b, a *makeFile) {
	was, now := b.defaultGoal(), a.defaultGoal()
	if was == now || b.isJustfile() || !b.isCheck(was, nil) || a.targets[now] == nil || a.flatten(a.withNeeds(now, nil)).Covers(b.flatten(b.withNeeds(was, nil)), repository{b.tree, a.tree}) {
		return
	}
	for _, user := range commandFiles(a.tree, "make", "MAKE") {
		for _, dir := range slices.Concat(user.allScripts()...).DefaultGoals() {
			if dir == path.Dir(a.name) || path.Join(path.Dir(user.name), dir) == path.Dir(a.name) {
				l.Add(signal.TestSkipped, "make without a target, as in "+user.name+", no longer runs "+was, b.targets[was].Place, a.targets[now].Place)
				return
			}
		}
	}
}

func compareMakeSettings(l *signal.List, b, a *makeFile) {
	key := func(def definition) string { return def.guard + def.value }
	removed := signal.Subtract(b.settings, a.settings, key)
	for _, def := range signal.Subtract(a.settings, b.settings, key) {
		name, _, _ := strings.Cut(def.value, "=")
		var old definition
		if i := slices.IndexFunc(removed, func(d definition) bool { return strings.HasPrefix(d.value, name+"=") }); i >= 0 {
			old, removed = removed[i], slices.Delete(removed, i, i+1)
		}
		if shell.IsIdleVariable(strings.TrimPrefix(name, "export ")) {
			continue
		}
		if b.isIdleSetting(def.value) && (old.value == "" || b.isIdleSetting(old.value)) {
			l.Touched = true
			continue
		}
		kind, _ := shell.KindOfWords(strings.Fields(old.value), strings.Fields(def.value))
		switch {
		case strings.HasPrefix(name, ".IGNORE"), strings.HasPrefix(name, ".ONESHELL"), name == "MAKEFLAGS" && strings.Contains(def.value, "-i"):
			kind = signal.ErrorSwallowed
		case name == ".SHELLFLAGS" && old.value == "", name == "SHELL" && old.value == "" && strings.Contains(def.value, "bash"):
			continue // its options show in the recipes
		}
		l.Add(kind, "it changes how every recipe runs, the checks too", old.Place, def.Place)
	}
	for _, def := range removed {
		if name, _, _ := strings.Cut(def.value, "="); !strings.HasPrefix(name, ".IGNORE") && !shell.IsIdleVariable(name) && !b.isIdleSetting(def.value) {
			l.Add(signal.CheckEdited, "it changes how every recipe runs, the checks too", def.Place, signal.Place{})
		}
	}
}

var idleMakeFlags = regexp.MustCompile(`^MAKEFLAGS=( *(--no-(print-directory|builtin-(rules|variables))|--warn-undefined-variables|--silent|-[rRs]+))+$`)

// isIdleSetting reports whether a setting bears only on what make prints, on its built-in rules, or on targets that run no check.
func (m *makeFile) isIdleSetting(setting string) bool {
	list, ignores := strings.CutPrefix(setting, ".IGNORE:")
	if names := m.names(list); ignores && len(names) > 0 {
		return !slices.ContainsFunc(names, func(name string) bool { return m.targets[name] == nil || m.isCheck(name, nil) })
	}
	return idleMakeFlags.MatchString(setting)
}
