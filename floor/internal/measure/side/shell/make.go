package shell

import (
	"path"
	"strings"
)

func isMake(program string) bool { return strings.EqualFold(program, "make") || program == "gmake" }

// goals returns what make is asked for, each as the path of a target in the folder that -C names. That of the default one ends in a slash.
func goals(args []string) (all []string) {
	dir := "."
	var targets []string
	for i, arg := range args {
		switch {
		case i > 0 && args[i-1] == "-C":
			dir = path.Clean(arg)
		case !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && strings.Trim(arg, "0123456789") != "": // -j 4
			targets = append(targets, arg)
		}
	}
	if targets == nil {
		return []string{dir + "/"}
	}
	for _, target := range targets {
		if !strings.Contains(target, "/") {
			all = append(all, dir+"/"+target)
		}
	}
	return all
}

// DefaultGoals returns the folders in which s runs make and names no target.
func (s Script) DefaultGoals() (dirs []string) {
	for _, stmt := range s {
		if len(stmt.words) > 0 && isMake(program(stmt.words[0])) {
			for _, goal := range goals(stmt.words[1:]) {
				if dir, ok := strings.CutSuffix(goal, "/"); ok {
					dirs = append(dirs, path.Join(stmt.folder, dir))
				}
			}
		}
	}
	return dirs
}
