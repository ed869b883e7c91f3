package ci

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
)

// A tool may merge its config from several files, or choose among several. An edit to one is judged by what the tool comes to read.

const gitlab = ".gitlab-ci.yml"

var (
	lefthookFiles = []string{"lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml"}
	composeFiles  = []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	lefthookLocal = strings.NewReplacer("lefthook.", "lefthook-local.")
)

// whole returns the pipeline into which f is merged, or "".
func (f file) whole() string {
	if ext := path.Ext(f.name); ext != ".yml" && ext != ".yaml" {
		return ""
	}
	for _, name := range slices.Concat([]string{gitlab}, lefthookFiles, composeFiles) {
		main, parts := file{f.tree, name, f.tree.Read(name)}, make(map[string]bool)
		if root, _ := main.withParts(parts); root != nil && parts[f.name] { // what does not parse has no parts
			return name
		}
	}
	return ""
}

// formatByUse returns the format of a file whose name tells none, but that the main Makefile or Taskfile includes.
func (f file) formatByUse() format {
	base := []byte(path.Base(f.name))
	if main := f.first(".", makefiles); bytes.Contains(main.data, base) && parseMakefile(main).read[f.name] {
		return makefile
	}
	if main := f.first(".", taskfiles); bytes.Contains(main.data, base) {
		root, _ := parseYAML(main) // what does not parse includes nothing
		for _, key := range keys(root.get("includes")) {
			if entry := root.get("includes").get(key); path.Clean(cmp.Or(entry.get("taskfile"), entry).scalar) == f.name {
				return pipeline
			}
		}
	}
	return other
}

// withParts returns the document of a pipeline with those that are merged into it, which it adds to parts.
func (f file) withParts(parts map[string]bool) (*node, error) {
	root, err := parseYAML(f)
	if err != nil || !root.isMapping() {
		return root, err
	}
	read := func(pattern string) (all *node) {
		pattern = path.Clean(strings.TrimPrefix(pattern, "/"))
		start := pattern[:strings.IndexAny(pattern+"*", `*?[{\`)] // which spares the match for nearly all files
		for _, name := range f.tree.Files() {
			if strings.HasPrefix(name, start) && !parts[name] && doublestar.MatchUnvalidated(pattern, name) {
				parts[name] = true
				part, failure := file{f.tree, name, f.tree.Read(name)}.withParts(parts)
				all, err = merged(all, part), cmp.Or(err, failure)
			}
		}
		return all
	}
	switch {
	case slices.Contains(lefthookFiles, f.name): // the parts have the last word
		for _, entry := range root.take("extends").list() {
			root = merged(root, read(entry.scalar))
		}
		for _, name := range lefthookFiles {
			root = merged(root, read(lefthookLocal.Replace(name)))
		}
	case slices.Contains(composeFiles, f.name):
		root = merged(root, read(strings.TrimSuffix(f.name, path.Ext(f.name))+".override.{yml,yaml}"))
	case f.name == gitlab || parts[f.name]:
		var below *node
		for _, entry := range root.get("include").list() {
			below = merged(below, read(included(entry)))
		}
		root = merged(below, root)
	}
	return root, err
}

// included returns the file of the repository that an entry of GitLab's include names.
func included(entry *node) string { return cmp.Or(entry.get("local"), entry).String() }

// merged returns one mapping laid over another, at every depth. Any other value takes the place of the one below.
func merged(below, above *node) *node {
	if !below.isMapping() || !above.isMapping() {
		return cmp.Or(above, below)
	}
	both := &node{file: above.file, line: above.line, fields: make(map[string]*node)}
	for _, key := range keys(below, above) {
		both.fields[key] = merged(below.get(key), above.get(key))
	}
	return both
}

// searchedName matches the names under which a tool looks for the one file that it reads. The group is the same for all of a tool's.
var searchedName = regexp.MustCompile(`^(?:\.|gnu)?(golangci|codecov|lefthook|taskfile|makefile|justfile)(\.dist)?(\.(ya?ml|toml|json))?$`)

// displaced returns the file of an old tree that a tool may pass over for a new one, or no data. golangci-lint takes the nearest above the code.
func (f file) displaced(old *snapshot.Snapshot) file {
	tool := func(name string) string {
		if found := searchedName.FindStringSubmatch(strings.ToLower(path.Base(name))); found != nil {
			return found[1]
		}
		return ""
	}
	own := tool(f.name)
	if own == "" {
		return file{old, f.name, nil}
	}
	below := path.Dir(f.name) + "/"
	goesUp := own == "golangci" && slices.ContainsFunc(old.Files(), func(name string) bool { return strings.HasPrefix(name, below) && path.Ext(name) == ".go" })
	for dir := path.Dir(f.name); ; dir = path.Dir(dir) {
		for _, name := range old.Files() {
			if path.Dir(name) == dir && tool(name) == own && f.tree.Read(name) != nil {
				return file{old, name, old.Read(name)}
			}
		}
		if !goesUp || dir == "." {
			return file{old, f.name, nil}
		}
	}
}
