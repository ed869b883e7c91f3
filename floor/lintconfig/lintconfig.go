// Package lintconfig reads a repository's config for golangci-lint, in version 1 or 2:
// which linters it enables, with which settings, and where they are not to look.
//
// The fixfloor command chooses analyzers by it, and an analyzer that golangci-lint has
// too can take its settings from it.
package lintconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// A Config is one file. The nil Config enables nothing and excludes nothing.
type Config struct {
	File string   // absolute
	Tags []string // build tags

	group           string // the linters to start from: standard, all, fast or none
	enable, disable []string
	settings        map[string]json.RawMessage
	exclusions      []exclusion
	base            string // the folder that their paths start from
}

// An exclusion drops the findings that match all that it sets.
type exclusion struct {
	Linters      []string
	Path         *regexp.Regexp
	PathExcept   *regexp.Regexp `json:"path-except"`
	Text, Source *regexp.Regexp
}

// document has the keys of both versions.
type document struct {
	Run struct {
		Tests *bool
		Tags  []string `json:"build-tags"`
		Mode  string   `json:"relative-path-mode"`
	}
	Linters struct {
		Default         string
		Enable, Disable []string
		Settings        map[string]json.RawMessage
		Exclusions      struct {
			Rules       []exclusion
			Paths       []*regexp.Regexp
			PathsExcept []*regexp.Regexp `json:"paths-except"`
		}
		EnableAll  bool `json:"enable-all"`
		DisableAll bool `json:"disable-all"`
	}
	Settings map[string]json.RawMessage `json:"linters-settings"`
	Issues   struct {
		Exclude []*regexp.Regexp
		Rules   []exclusion      `json:"exclude-rules"`
		Dirs    []*regexp.Regexp `json:"exclude-dirs"`
		Files   []*regexp.Regexp `json:"exclude-files"`
	}
}

// Find returns the config in dir, or in the nearest folder above it as far as root, or
// nil. The function read reports an absent file with [fs.ErrNotExist].
func Find(dir, root string, read func(path string) ([]byte, error)) (*Config, error) {
	for ; ; dir = filepath.Dir(dir) {
		for _, ext := range []string{".yml", ".yaml", ".toml", ".json"} {
			file := filepath.Join(dir, ".golangci"+ext)
			data, err := read(file)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			var c *Config
			if err == nil {
				c, err = parse(file, root, disk.Decode(data))
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", filepath.Base(file), err)
			}
			return c, nil
		}
		if dir == root || dir == filepath.Dir(dir) {
			return nil, nil
		}
	}
}

func parse(file, root string, data []byte) (*Config, error) {
	// All three formats go by way of JSON, whose decoder ignores case as golangci-lint does.
	unmarshal := yaml.Unmarshal
	if filepath.Ext(file) == ".toml" {
		unmarshal = toml.Unmarshal
	}
	var tree map[string]any
	if err := unmarshal(data, &tree); err != nil {
		return nil, err
	}
	data, err := json.Marshal(tree)
	var doc document
	if err = cmp.Or(err, json.Unmarshal(data, &doc)); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be of the type %s", strings.ToLower(wrong.Field), wrong.Value)
		}
		return nil, err
	}

	linters := &doc.Linters
	c := &Config{
		File: file, Tags: doc.Run.Tags, base: filepath.Dir(file), group: cmp.Or(linters.Default, "standard"),
		settings: make(map[string]json.RawMessage), exclusions: slices.Concat(linters.Exclusions.Rules, doc.Issues.Rules),
		enable: strings.Fields(strings.ToLower(strings.Join(linters.Enable, " "))), disable: strings.Fields(strings.ToLower(strings.Join(linters.Disable, " "))),
	}
	if linters.EnableAll {
		c.group = "all"
	} else if linters.DisableAll {
		c.group = "none"
	}
	if doc.Run.Mode == "gitroot" {
		c.base = root
	}
	for _, settings := range []map[string]json.RawMessage{doc.Settings, linters.Settings} {
		for name, value := range settings {
			c.settings[strings.ToLower(name)] = value
		}
	}
	if doc.Run.Tests != nil && !*doc.Run.Tests {
		c.exclusions = append(c.exclusions, exclusion{Path: regexp.MustCompile(`_test\.go$`)})
	}
	for _, path := range slices.Concat(linters.Exclusions.Paths, doc.Issues.Dirs, doc.Issues.Files) {
		if path != nil {
			c.exclusions = append(c.exclusions, exclusion{Path: path})
		}
	}
	for _, text := range doc.Issues.Exclude {
		if text != nil {
			c.exclusions = append(c.exclusions, exclusion{Text: text})
		}
	}
	var kept []string
	for _, path := range linters.Exclusions.PathsExcept {
		if path != nil {
			kept = append(kept, "(?:"+path.String()+")")
		}
	}
	if kept != nil {
		c.exclusions = append(c.exclusions, exclusion{PathExcept: regexp.MustCompile(strings.Join(kept, "|"))})
	}
	return c, nil
}

var groups = map[string][]string{
	"standard": {"errcheck", "govet", "ineffassign", "staticcheck", "unused"},
	"fast":     {"copyloopvar", "misspell", "nakedret", "usestdlibvars"}, // of those that have fixes
}

// Named returns the linters that c enables by name or by default, sorted. If it
// enables all, it is not known which there are.
func (c *Config) Named() []string {
	if c == nil {
		return nil
	}
	names := slices.DeleteFunc(slices.Concat(groups[c.group], c.enable), func(name string) bool { return slices.Contains(c.disable, name) })
	slices.Sort(names)
	return slices.Compact(names)
}

// Enables reports whether golangci-lint would run the linter.
func (c *Config) Enables(linter string) bool {
	return slices.Contains(c.Named(), linter) || c != nil && c.group == "all" && !slices.Contains(c.disable, linter)
}

// Settings returns the linter's settings as a JSON object.
func (c *Config) Settings(linter string) json.RawMessage {
	if c == nil || len(c.settings[linter]) == 0 || string(c.settings[linter]) == "null" {
		return json.RawMessage("{}")
	}
	return c.settings[linter]
}

// Excludes reports whether c drops a finding in a file, given the text of its line.
func (c *Config) Excludes(linter, file, message, line string) bool {
	if c == nil {
		return false
	}
	if rel, err := filepath.Rel(c.base, file); err == nil {
		file = filepath.ToSlash(rel)
	}
	matches := func(re *regexp.Regexp, text string) bool { return re == nil || re.MatchString(text) }
	return slices.ContainsFunc(c.exclusions, func(e exclusion) bool {
		return (e.Linters == nil || slices.Contains(e.Linters, linter)) && matches(e.Path, file) && matches(e.Text, message) &&
			matches(e.Source, line) && (e.PathExcept == nil || !e.PathExcept.MatchString(file))
	})
}
