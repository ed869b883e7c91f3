// Package policy reads a repository's two policy files and applies them to
// decisions. The config is a person's. The learned entries are the tool's, come
// from a closed set, and give way to the config wherever the two disagree.
package policy

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// The policy files, relative to the repository's root.
const (
	ConfigFile  = ".fixfloor/config.toml"
	LearnedFile = ".fixfloor/learned.toml"
	RulesDir    = ".fixfloor/rules"
)

// A File is one of rewrite rules.
type File struct {
	Name string
	Data []byte
}

// LoadRewrites reads those of the named files that hold rewrite rules.
func (p *Policy) LoadRewrites(names []string, read func(name string) ([]byte, error)) error {
	for _, name := range names {
		if path.Dir(name) != RulesDir || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || workspace.PassesOver(path.Base(name)) {
			continue
		}
		data, err := read(name)
		if err != nil {
			return fmt.Errorf("reading %s: %w", name, err)
		}
		p.Rewrites = append(p.Rewrites, File{name, disk.Decode(data)})
	}
	return nil
}

// IsFile reports whether name is that of a policy file, or leads to one.
func (p *Policy) IsFile(name string) bool {
	return name == ConfigFile || name == LearnedFile || strings.HasPrefix(name, RulesDir+"/") || slices.Contains(p.Route, name)
}

// version is the format of both files that this program reads and writes.
const version = 1

// A Policy is all that a repository says about its floor.
type Policy struct {
	Floor           floor.Floor
	Enable, Disable []string // analyzers, by name
	Tags            []string // build tags
	NoAPI           bool     // an application: nobody imports its packages
	Tests           bool     // our own rule fixes in tests are neutral
	Wide            bool     // sweeps are not scored
	Linters         bool     // those of the config for golangci-lint run too
	Rewrites        []File
	All             bool // commands take in every module and build
	// Route has the links by which the policy files were reached, and their targets.
	Route []string
	// SideOnly says that confidence and blast do not count: see [Policy.ForSideOnly].
	SideOnly bool
	// PassFollows lets through the edits to checks that follow the code: see
	// [Policy.ForGate].
	PassFollows bool

	stop                      Stop
	signal, source, published []string // globs
	rules                     map[string]ruleConfig
	rulesText                 string // what rules was read from, in a fixed form
	mentions                  []mention
	patterns                  []pattern

	dismissed map[string]Entry   // by finding ID
	dismisses map[string]bool    // the rules of those, in lower case
	learned   map[string][]Entry // all other entries, by rule in lower case
}

// Default returns the policy of a repository that has no policy files.
func Default() *Policy { return &Policy{Floor: floor.Default()} }

// Load reads the policy files through read, which takes a name relative to the
// repository's root and reports an absent file with [fs.ErrNotExist]. The gate
// passes a function that reads the base of a diff, not the work tree.
func Load(read func(name string) ([]byte, error)) (*Policy, error) {
	p := Default()
	config, err := disk.Optional(read(ConfigFile))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ConfigFile, err)
	}
	if err := p.parseConfig(config); err != nil {
		return nil, err
	}
	learned, err := disk.Optional(read(LearnedFile))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", LearnedFile, err)
	}
	entries, err := ParseLearned(learned)
	if err != nil {
		return nil, err
	}
	return p.WithLearned(entries), nil
}

// Fingerprint returns a text that two policies share only if they decide alike.
func (p *Policy) Fingerprint() string {
	return fmt.Sprintf("%v %v %v %q %q %q %#v %#v %s %s", p.Floor, p.NoAPI, p.Tests, p.signal, p.source, p.published, p.dismissed, p.learned, p.rulesText, p.Rewrites)
}

// WithLearned returns p with entries in place of its own learned ones.
func (p *Policy) WithLearned(entries []Entry) *Policy {
	q := *p
	q.dismissed, q.dismisses, q.learned = make(map[string]Entry), make(map[string]bool), make(map[string][]Entry)
	for _, e := range entries {
		// People write entries too, and nothing checks the names in those.
		if rule := strings.ToLower(e.Rule); e.Kind == Dismiss {
			q.dismissed[e.ID], q.dismisses[rule] = e, true
		} else {
			q.learned[rule] = append(q.learned[rule], e)
		}
	}
	return &q
}

// A Stop says which edits to checks make the gate wait for a person.
type Stop string

// The values of --stop-on and of gate.stop.
const (
	StopOnAny     Stop = "any"
	StopOnWeakens Stop = "weakens"
)

// ForGate returns the policy of a gate that stops as told or, given "", as the
// config says. No other command lets an edit to a check through for its level.
func (p *Policy) ForGate(stop Stop) *Policy {
	q := *p
	q.PassFollows = cmp.Or(stop, p.stop) == StopOnWeakens
	return &q
}

// Stops reports whether an edit to a check of the given level waits for a person.
func (p *Policy) Stops(level verdict.Level) bool { return !p.PassFollows || level != verdict.Follows }

// ForSideOnly returns the policy that asks only for the side, under p's paths.
func (p *Policy) ForSideOnly() *Policy {
	return &Policy{
		Floor: floor.Floor{Confidence: 0, Blast: math.Inf(1)}, SideOnly: true,
		Route: p.Route, Tags: p.Tags, NoAPI: p.NoAPI, Tests: p.Tests, PassFollows: p.PassFollows, signal: p.signal, source: p.source, published: p.published,
	}
}

// SidePaths returns the globs behind [Policy.IsSignal] and [Policy.IsSource].
func (p *Policy) SidePaths() string { return fmt.Sprintf("%q %q", p.signal, p.source) }

// IsSignal reports whether the config names file as part of a check.
func (p *Policy) IsSignal(file string) bool { return matches(p.signal, file) }

// IsSource reports whether the config says that file is no part of a check. Where
// it says both, the file is part of one.
func (p *Policy) IsSource(file string) bool { return matches(p.source, file) && !p.IsSignal(file) }

// IsPublished reports whether the config names file as seen from outside.
func (p *Policy) IsPublished(file string) bool { return matches(p.published, file) }

// CheckRules reports the first rule that the config names and that is not among
// known. Other tools' rules, written "tool/rule", cannot be checked. Nor are
// learned entries: they may outlive their rule and do no harm.
func (p *Policy) CheckRules(known []string) error {
	for _, m := range p.mentions {
		if !isOutside(m.rule) && !slices.Contains(known, m.rule) {
			return fmt.Errorf("%s:%d: unknown rule %q%s", ConfigFile, m.line, m.rule, didYouMean(m.rule, known))
		}
	}
	return nil
}

// Spelling returns the config's key for the first of an outside rule's names
// that it has, or "". Tools differ in how they write their own names, so case
// and spaces for hyphens do not count.
func (p *Policy) Spelling(names ...string) string {
	keys := slices.Sorted(maps.Keys(p.rules))
	for _, name := range names {
		for _, key := range keys {
			if strings.EqualFold(strings.ReplaceAll(key, " ", "-"), strings.ReplaceAll(name, " ", "-")) {
				return key
			}
		}
	}
	return ""
}

// Vouches reports whether the config states the derivation of another tool's rule.
func (p *Policy) Vouches(rule string) bool { return p.rules[rule].derivation != "" }

func isOutside(rule string) bool { return strings.Contains(rule, "/") }
