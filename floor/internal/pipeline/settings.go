package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// Settings are what a command's flags, or a host's user, lay over the
// repository's config.
type Settings struct {
	Dir                  string // any folder of the workspace
	Tags                 []string
	Selection            Selection
	Confidence, Blast    *float64
	Tests, Wide, Linters *bool
}

// Config reads the policy in the work tree, and chooses among suite. An error is
// the user's to correct.
func (s Settings) Config(suite []*analysis.Analyzer) (Config, error) {
	p := policy.Default()
	root, err := workspace.FindRoot(s.Dir)
	if err == nil { // or else Open will say so
		if p, err = loadPolicy(root); err != nil {
			return Config{}, err
		}
	}
	if suite, err = WithRewrites(suite, p); err != nil {
		return Config{}, err
	}
	if err := cmp.Or(p.CheckRules(Names(suite)), checkFraction("confidence", s.Confidence), checkFraction("blast", s.Blast)); err != nil {
		return Config{}, err
	}
	s.Override(p)
	cfg := Config{Dir: s.Dir, Policy: p, Suite: suite}
	if p.Linters && root != "" {
		config, have, lack, err := findLinters(s.Dir, root, suite)
		if err != nil {
			return Config{}, err
		}
		cfg.Unrun, p.Enable = lack, slices.Concat(have, p.Enable)
		if len(p.Tags) == 0 {
			p.Tags = config.Tags
		}
	}
	cfg.Enabled, err = s.Selection.Choose(suite, p)
	p.Disable = slices.Concat(p.Disable, s.Selection.Disable) // so that no other rule makes their edits
	return cfg, err
}

// SuiteIn returns suite with the rewrite rules of the repository that holds dir. If those cannot
// be read it returns suite alone, and [Settings.Config] will say why.
func SuiteIn(dir string, suite []*analysis.Analyzer) []*analysis.Analyzer {
	if root, err := workspace.FindRoot(dir); err == nil {
		if p, err := loadPolicy(root); err == nil {
			if all, err := WithRewrites(suite, p); err == nil {
				return all
			}
		}
	}
	return suite
}

func loadPolicy(root string) (*policy.Policy, error) {
	read := func(name string) ([]byte, error) {
		return git.ReadLinked(context.Background(), root, name, limit.Settings.ReadFile)
	}
	p, err := policy.Load(read)
	if err != nil {
		return nil, err
	}
	names, _ := fs.Glob(os.DirFS(root), policy.RulesDir+"/*") // the pattern is valid
	return p, p.LoadRewrites(names, read)
}

func checkFraction(name string, value *float64) error {
	if value != nil && !(*value >= 0 && *value <= 1) {
		return fmt.Errorf("%s is %v; want a number from 0 to 1", name, *value)
	}
	return nil
}

// Override lays the settings over p.
func (s Settings) Override(p *policy.Policy) {
	p.Floor.Confidence = *cmp.Or(s.Confidence, &p.Floor.Confidence)
	p.Floor.Blast = *cmp.Or(s.Blast, &p.Floor.Blast)
	p.Tests = *cmp.Or(s.Tests, &p.Tests)
	p.Linters = *cmp.Or(s.Linters, &p.Linters)
	p.Wide = *cmp.Or(s.Wide, &p.Wide)
	if len(s.Tags) > 0 {
		p.Tags = strings.Fields(strings.Join(s.Tags, " "))
	}
}
