package ci

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// The scripts of a package.json are to npm what the targets of a Makefile are to make.

// packageScripts returns the commands of each script of a manifest, by its name.
func (f file) packageScripts() (map[string]shell.Script, error) {
	root, err := parseYAML(f)
	scripts := make(map[string]shell.Script)
	for _, name := range keys(root.get("scripts")) {
		command := root.get("scripts").get(name)
		opts := shell.Options{Check: namesCheckTask(name), OneLine: true, Lookup: f.lookup}
		s, errScript := shell.ParseOrSplit(signal.Place{File: f.name, Line: command.line, Text: command.scalar}, opts)
		scripts[name], err = s, cmp.Or(err, errScript)
	}
	return scripts, err
}

func compareManifests(l *signal.List, before, after file) error {
	b, errBefore := before.packageScripts()
	a, errAfter := after.packageScripts()
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(b)) {
		// A script that is gone may have a new name. Whatever still runs the old one will fail.
		pool, isKept := a[name]
		for other, s := range a {
			if !isKept && b[other] == nil {
				pool = slices.Concat(pool, s)
			}
		}
		shell.Compare(l, b[name], a[name], context(before, after, func() shell.Script { return pool }))
	}
	return nil
}

// mainManifest returns the package.json that the commands of f's tree go by: the one at the root, or the only one.
func (f file) mainManifest() file {
	name := "package.json"
	others := slices.DeleteFunc(slices.Clone(f.tree.Files()), func(other string) bool { return path.Base(other) != name })
	if len(others) == 1 {
		name = others[0]
	}
	return file{f.tree, name, f.tree.Read(name)}
}
