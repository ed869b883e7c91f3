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

// first returns the first of some files that f's tree has. It has no data if there is none.
func (f file) first(names []string) file {
	// On some systems a file opens under any case of its name, so the listing decides.
	name := names[max(slices.IndexFunc(names, func(name string) bool { return slices.Contains(f.tree.Files(), name) }), 0)]
	return file{f.tree, name, f.tree.Read(name)}
}

// isCheckTask reports whether a task of the Taskfile runs a check, be it through others.
func (f file) isCheckTask(name string) bool {
	r := runner{file: f.first(taskfiles)}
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
			return f.name != f.first(taskfiles).name && f.isCheckTask(name)
		case "just":
			return parseMakefile(f.first([]string{"justfile", "Justfile", ".justfile"})).isCheck(name, nil)
		default:
			return parseMakefile(f.first(makefiles)).isCheck(name, nil)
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
