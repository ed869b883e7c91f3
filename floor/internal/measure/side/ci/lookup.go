package ci

import (
	"cmp"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A command is a check if the target, the task or the script behind it has one.

// The names under which make and Task look for their files, in order.
var (
	makefiles = []string{"GNUmakefile", "makefile", "Makefile"}
	taskfiles = []string{"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml"}
)

// first returns the first of some files that a folder of f's tree has. It has no data if there is none.
func (f file) first(dir string, names []string) file {
	for _, name := range names {
		// On some systems a file opens under any case of its name, so the listing decides.
		if _, ok := slices.BinarySearch(f.tree.Files(), path.Join(dir, name)); ok {
			return file{f.tree, path.Join(dir, name), f.tree.Read(path.Join(dir, name))}
		}
	}
	return file{tree: f.tree}
}

// isCheckTask reports whether a task of the Taskfile runs a check, be it through others.
func (f file) isCheckTask(name string) bool {
	r := runner{file: f.first(".", taskfiles)}
	root, _ := r.parse() // what does not parse runs nothing
	for i, names := 0, []string{name}; i < len(names); i++ {
		task := root.get("tasks").get(names[i])
		if r.runsChecker(task) {
			return true
		}
		for _, call := range slices.Concat(task.get("deps").list(), task.get("cmds").list()) {
			if callee := cmp.Or(call.get("task"), call).scalar; !slices.Contains(names, callee) {
				names = append(names, callee)
			}
		}
	}
	return false
}

// lookup follows a command into the target, the task or the script that it runs, one
// level deep.
func (f file) lookup(tool, name string) bool { return f.lookupFor(true)(tool, name) }

// lookupFor is like lookup. A script's own conditions are checks only to a caller that judges changes.
func (f file) lookupFor(judges bool) shell.Lookup {
	return func(tool, name string) bool {
		switch tool {
		case "":
		case "task":
			return f.name != f.first(".", taskfiles).name && f.isCheckTask(name)
		case "just":
			return parseMakefile(f.first(".", justfiles)).isCheck(name, nil)
		default:
			dir, target := path.Split(name)
			m := parseMakefile(f.first(dir, makefiles))
			return m.isCheck(cmp.Or(target, m.defaultGoal()), nil)
		}
		for _, name := range []string{path.Clean(name), path.Join(path.Dir(f.name), path.Base(name))} {
			if data := f.tree.Read(name); data != nil {
				s, err := shell.Parse(signal.Place{File: name, Text: string(data)}, shell.Options{Library: f.library, Inline: judges && !shell.NamesChore(path.Base(name))})
				return err == nil && (file{f.tree, name, data}.isTestScript() || s.HasCheck() || s.HasInlineCheck())
			}
		}
		return false
	}
}
