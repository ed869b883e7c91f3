package ci

import (
	"path"
	"slices"
	"strings"
)

// What is known of golangci-lint's config, so that two of them can be compared by what
// they turn on and not by how they say it.

var (
	// standardLinters run without being told to.
	standardLinters = []string{"errcheck", "govet", "ineffassign", "staticcheck", "unused"}
	// retiredLinters have been dropped, or merged into others.
	retiredLinters = strings.Fields(`deadcode execinquery exhaustivestruct exportloopref gas goerr113 golint gomnd ifshort
		interfacer maligned megacheck nosnakecase scopelint structcheck tenv typecheck varcheck`)
	// inStaticcheck are linters of their own in version 1.
	inStaticcheck = []string{"gosimple", "stylecheck"}
	golangciKeys  = strings.Fields("version run output linters linters-settings formatters issues severity")
	formatters    = []string{"gci", "gofmt", "gofumpt", "goimports", "golines"}
)

func isGolangci(name string) bool { return strings.Contains(path.Base(name), "golangci") }

// set puts a value at a path of keys. A list is added to one that is there.
func (n *node) set(keys string, value *node) {
	key, rest, nested := strings.Cut(keys, ".")
	switch old := n.fields[key]; {
	case value == nil:
	case nested:
		if !old.isMapping() {
			n.fields[key] = &node{file: value.file, line: value.line, fields: make(map[string]*node)}
		}
		n.fields[key].set(rest, value)
	case old != nil && old.items != nil:
		old.items = append(old.items, value.list()...)
	default:
		n.fields[key] = value
	}
}

// take removes the value at a path of keys, and returns it.
func (n *node) take(keys string) *node {
	key, rest, nested := strings.Cut(keys, ".")
	if nested {
		return n.get(key).take(rest)
	}
	value := n.get(key)
	if value != nil {
		delete(n.fields, key)
	}
	return value
}

func (n *node) text(scalar string) *node { return &node{file: n.file, line: n.line, scalar: scalar} }

func (n *node) texts(scalars ...string) *node {
	list := n.text("")
	for _, scalar := range scalars {
		list.items = append(list.items, n.text(scalar))
	}
	return list
}

// migrate writes a config of version 1 in the terms of version 2, with the exclusions
// that version 1 made unasked.
func migrate(config *node) {
	for _, move := range [][2]string{
		{"linters-settings", "linters.settings"}, {"issues.exclude-rules", "linters.exclusions.rules"},
		{"issues.exclude-dirs", "linters.exclusions.paths"}, {"issues.exclude-files", "linters.exclusions.paths"},
		{"run.skip-dirs", "linters.exclusions.paths"}, {"run.skip-files", "linters.exclusions.paths"},
	} {
		config.set(move[1], config.take(move[0]))
	}
	for _, text := range config.take("issues.exclude").list() {
		rule := &node{file: text.file, line: text.line, fields: map[string]*node{"path": text.text(`(.+)\.go$`), "text": text}}
		config.set("linters.exclusions.rules", &node{file: text.file, line: text.line, items: []*node{rule}})
	}
	for key, value := range map[string]string{"linters.disable-all": "none", "linters.enable-all": "all"} {
		if config.take(key).String() == "true" {
			config.set("linters.default", config.text(value))
		}
	}
	if config.take("issues.exclude-use-default").String() != "false" {
		config.set("linters.exclusions.presets", config.texts("comments", "common-false-positives", "legacy", "std-error-handling"))
	}
	config.set("linters.exclusions.paths", config.texts("third_party$", "builtin$", "examples$"))
	config.set("linters.exclusions.generated", config.text("lax"))
}

// simplify takes out of a config what decides no finding, and lists in linters.enable
// all that runs, if that can be told.
func simplify(config *node) {
	for _, idle := range []string{"linters.fast", "formatters.settings", "formatters.exclusions"} {
		config.take(idle)
	}
	// Version 1 took these by two names.
	config.set("issues.exclude-dirs-use-default", config.take("run.skip-dirs-use-default"))
	config.set("issues.exclude-dirs", config.take("run.skip-dirs"))
	config.set("issues.exclude-files", config.take("run.skip-files"))
	if config.take("linters-settings.govet.check-shadowing").String() == "true" {
		config.set("linters-settings.govet.enable", config.texts("shadow"))
	}
	for _, key := range keys(config) {
		// The tool reads keys in any case, and a dot in one as a step down.
		if first, _, _ := strings.Cut(strings.ToLower(key), "."); !slices.Contains(golangciKeys, first) {
			delete(config.fields, key)
		}
	}
	for _, name := range formatters {
		config.take("linters.settings." + name)
		config.take("linters-settings." + name)
	}
	config.set("linters.enable", config.take("formatters.enable"))
	start := config.get("linters").get("default").String()
	if start != "" && start != "standard" && start != "none" || config.get("linters").get("enable-all") != nil || config.get("linters").get("presets") != nil {
		return
	}
	if config.take("linters.default"); start != "none" && config.take("linters.disable-all").String() != "true" {
		config.set("linters.enable", config.texts(standardLinters...))
		config.set("linters.enable", config.texts("gosimple"))
	}
	disabled, seen := config.take("linters.disable").list(), make(map[string]bool)
	enabled := slices.DeleteFunc(config.take("linters.enable").list(), func(linter *node) bool {
		repeated := seen[linter.scalar]
		seen[linter.scalar] = true
		return repeated || slices.ContainsFunc(disabled, func(off *node) bool { return off.scalar == linter.scalar })
	})
	config.set("linters.enable", &node{file: config.file, line: config.line, items: append(enabled, config.text("typecheck"))})
}
