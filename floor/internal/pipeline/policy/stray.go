package policy

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// configLike matches the names that a person may have given the config by mistake.
var configLike = regexp.MustCompile(`(?i)^\.?fixfloor(rc|\.(toml|ya?ml|json)|/(conf[^/]*|(fixfloor|settings)\.[^/]*))$`)

// leftover matches an editor's or a merge's copy of a file.
var leftover = regexp.MustCompile(`(~|\.(bak|orig|swp|example|sample))$`)

// Strays returns a warning for each file in the given folders of the repository
// that looks like its config, and is not.
func Strays(root string, dirs []string) (warnings []string) {
	config, _ := os.Stat(filepath.Join(root, ConfigFile)) // nil if there is none
	for _, dir := range dirs {
		for _, name := range configsIn(filepath.Join(root, dir)) {
			name = path.Join(dir, name)
			// Some file systems ignore case.
			if info, err := os.Stat(filepath.Join(root, name)); err == nil && !info.IsDir() && !os.SameFile(info, config) {
				warnings = append(warnings, fmt.Sprintf("%s is not read; the config is %s in the repository's root", name, ConfigFile))
			}
		}
	}
	return append(warnings, misnamed(root)...)
}

// policyLike matches the paths that a person may have given the learned entries or a file of rules.
var policyLike = regexp.MustCompile(`(?i)^\.fixfloor/(learn[^/]*|rules?/[^/]*\.go(\.txt)?)$`)

// misnamed returns a warning for each such file that is not read.
func misnamed(root string) (warnings []string) {
	files, _ := fs.Glob(os.DirFS(root), ".fixfloor/[lL]*") // the patterns are valid
	rules, _ := fs.Glob(os.DirFS(root), ".fixfloor/[rR]*/*")
	for _, name := range append(files, rules...) {
		right := LearnedFile
		if slices.Contains(rules, name) {
			stem, _, _ := strings.Cut(path.Base(name), ".")
			right = RulesDir + "/" + stem + ".go"
		}
		found, _ := os.Stat(filepath.Join(root, name)) // some file systems ignore case
		read, _ := os.Stat(filepath.Join(root, right))
		isRead := path.Dir(name) == RulesDir && path.Ext(name) == ".go" || os.SameFile(found, read) && path.Ext(name) == path.Ext(right)
		if policyLike.MatchString(name) && !leftover.MatchString(name) && !isRead {
			warnings = append(warnings, fmt.Sprintf("%s is not read; it would be as %s", name, right))
		}
	}
	return warnings
}

func configsIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // what cannot be read is no config
	for _, e := range entries {
		names = append(names, e.Name())
		if e.IsDir() && configLike.MatchString(e.Name()+"/config") {
			inner, _ := os.ReadDir(filepath.Join(dir, e.Name()))
			for _, file := range inner {
				names = append(names, e.Name()+"/"+file.Name())
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !configLike.MatchString(name) || leftover.MatchString(name) || path.Ext(name) == ".go"
	})
}
