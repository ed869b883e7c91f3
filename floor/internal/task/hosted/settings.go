package hosted

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// Settings are what a host's user lays over the repository's config.
type Settings struct {
	Dir               string // any folder of the workspace
	Tags              []string
	Selection         pipeline.Selection
	Confidence, Blast *float64
	Tests             bool
}

// A Setup is the policy and the analyzers that apply in a folder.
type Setup struct {
	config pipeline.Config
}

// Resolve reads the repository's policy. An error is the user's to correct: it
// is no reason to go on without an index.
func (s Settings) Resolve(suite []*analysis.Analyzer) (*Setup, error) {
	p := policy.Default()
	if root, err := workspace.FindRoot(s.Dir); err == nil { // or else Open will say so
		p, err = policy.Load(func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(root, filepath.FromSlash(name))) })
		if err != nil {
			return nil, err
		}
	}
	if err := p.CheckRules(pipeline.Names(suite)); err != nil {
		return nil, err
	}
	if err := cmp.Or(override(&p.Floor.Confidence, s.Confidence, "confidence"), override(&p.Floor.Blast, s.Blast, "blast")); err != nil {
		return nil, err
	}
	p.Tests = s.Tests
	if len(s.Tags) > 0 {
		p.Tags = s.Tags
	}
	enabled, err := s.Selection.Choose(suite, p)
	if err != nil {
		return nil, err
	}
	return &Setup{pipeline.Config{Dir: s.Dir, Policy: p, Suite: suite, Enabled: enabled}}, nil
}

func override(limit, value *float64, name string) error {
	if value == nil {
		return nil
	}
	if !(*value >= 0 && *value <= 1) {
		return fmt.Errorf("%s is %v; want a number from 0 to 1", name, *value)
	}
	*limit = *value
	return nil
}

// Open loads the workspace.
func (s *Setup) Open(ctx context.Context) (*pipeline.Session, error) {
	config := s.config
	config.Cache = cache.Default()
	session, err := pipeline.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	if journal.Interrupted(session.Workspace.Root) {
		return nil, fmt.Errorf("a run was cut short while it wrote, and %q must roll it back", "fixfloor fix")
	}
	return session, nil
}

// Index plans the whole workspace. If that fails, the index is empty, and gives
// the reason to each package that asks.
func (s *Setup) Index(ctx context.Context, granularity Granularity) *Index {
	session, err := s.Open(ctx)
	if err != nil {
		return &Index{Missing: err.Error()}
	}
	defer session.Cache.Trim()
	x, err := NewIndex(ctx, session, pipeline.Options{Patterns: []string{"all"}}, granularity)
	if err != nil {
		return &Index{Missing: err.Error()}
	}
	return x
}
