// Package pipeline takes candidates from finding to verified text, all in memory.
//
// Whatever its source, a candidate is measured, given to provers and put to
// [Decide]. [Session.Assess] stops there, as the gate does. [Session.PlanFor] goes
// on to merge and verify those that may be applied. [Session.Plan] does that in
// rounds for our own analyzers: each starts from the result of the last, until one
// changes nothing. What comes out is a [Plan], for the caller to write or only to show.
package pipeline

import (
	"cmp"
	"context"
	"maps"
	"path"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/prove/typecheck"
)

// Config is what a session works with.
type Config struct {
	Dir    string
	Scope  workspace.Scope
	Policy *policy.Policy
	Cache  *cache.Cache // may be nil
	// Suite is all the analyzers that the program has, and Enabled those to
	// run. Facts are computed for the whole suite, so that choosing others
	// does not invalidate the cache of dependencies.
	Suite, Enabled []*analysis.Analyzer
	Unrun          []string          // the linters that were asked for, and that the program lacks
	ModFiles       map[string][]byte // see [workspace.Config]
	// Progress, if not nil, is told of each step, from any goroutine.
	Progress func(stage string, done, total int)
}

// A Session is a state of a repository, and all that was learnt about it.
type Session struct {
	Config
	// Snapshot is where plans start from, and Workspace its packages.
	Snapshot  *snapshot.Snapshot
	Workspace *workspace.Workspace

	// These hold what the cache does, for the sake of later rounds.
	surveys  *sync.Map // cache.Key -> *survey
	Verifier *typecheck.Verifier
}

// Open loads the workspace that holds cfg.Dir.
func Open(ctx context.Context, cfg Config) (*Session, error) {
	cfg.Report("loading", 0, 0)
	ws, err := cfg.Load(ctx)
	if err == nil {
		err = cmp.Or(ws.CheckVersion(), checkRewrites(ws, cfg.Policy))
	}
	if err != nil {
		return nil, err
	}
	s := On(snapshot.Of(ws), cfg)
	s.Workspace = ws
	return s, nil
}

// Load loads the config's workspace, and no more.
func (c Config) Load(ctx context.Context) (*workspace.Workspace, error) {
	return workspace.Load(ctx, workspace.Config{
		Dir: c.Dir, Scope: c.Scope, Tags: c.Policy.Tags, ModFiles: c.ModFiles,
		Cache: c.Cache, Annotator: analyze.NewFacts(c.Suite),
	})
}

// On returns a session that can only assess candidates. Its snapshot's workspace
// is loaded if they call for it, and need not load at all.
func On(snap *snapshot.Snapshot, cfg Config) *Session {
	return &Session{Config: cfg, Snapshot: snap, surveys: new(sync.Map), Verifier: new(typecheck.Verifier)}
}

// With returns a session that starts from other contents of some files, such as
// an editor's unsaved buffers. See [workspace.Workspace.With].
func (s *Session) With(overlay map[string][]byte) *Session {
	next := *s
	next.Snapshot = s.Snapshot.With(overlay)
	next.Workspace = next.Snapshot.Workspace()
	return &next
}

// WithModules loads the workspace again if changes edit a go.mod, so that its code
// is checked under the go line that they give it. It makes none of them.
func (s *Session) WithModules(ctx context.Context, changes []edit.Change) (*Session, error) {
	cfg := s.Config
	cfg.ModFiles = edit.Overlay(changes)
	maps.DeleteFunc(cfg.ModFiles, func(name string, _ []byte) bool { return path.Base(name) != "go.mod" })
	if len(cfg.ModFiles) == 0 {
		return s, nil
	}
	return Open(ctx, cfg)
}

// Verify returns the first type error that changes to any files would cause, or nil.
func (s *Session) Verify(ctx context.Context, changes []edit.Change) error {
	after, err := s.WithModules(ctx, changes)
	switch {
	case err != nil:
		return err
	case after == s:
		return s.Verifier.Verify(s.Workspace, changes, true)
	}
	return s.Verifier.Compare(s.Workspace, after.Workspace.With(edit.Overlay(changes)))
}

// Report tells the config's Progress of a step, if it has one.
func (c Config) Report(stage string, done, total int) {
	if c.Progress != nil {
		c.Progress(stage, done, total)
	}
}

// Options say what to plan.
type Options struct {
	Patterns []string // the packages to fix; see [workspace.Workspace.Match]
	// AllBuilds takes in the files that only other builds include.
	AllBuilds bool
	Wide      bool // do not score sweeps
	Names     bool // name what each fix reaches, and its tests
	// RunTests runs the tests that fixes reach, and fails those that turn one red.
	RunTests bool
	// NeverRun keeps the repository's code from being run, as inside an editor
	// or a linter. Fixes that need the evidence of a test are then proposed.
	NeverRun bool
	// Write says that the plan will be written, so proposals are to be placed
	// in the files as it leaves them. Otherwise they are placed in the files
	// as they are.
	Write bool
	// Only, if not nil, picks the findings to consider. It sees them placed in the
	// files as they are, and the files that their fixes edit.
	Only func(f verdict.Finding, files []string) bool
	// Accept, if not nil, has the IDs of the fixes or alternatives that a
	// person accepted. They are applied whatever the floor says, if they pass
	// verification, and no other is reported. An ID that is absent from the
	// report matches nothing in the code as it is.
	Accept map[string]bool
	// Staged has the index's content of the files that differ on disk. A fix is applied
	// only if it would be with those too.
	Staged   map[string][]byte
	unstaged map[string]bool // the fixes that would not

	// The rest is for [Session.Assess]: see [measure.Options].
	IsRun    func(file string) bool
	SideOnly bool
	// Recent, if not nil, spares checking units again. It serves one candidate at a time.
	Recent *workspace.Recent
}

// A Plan is what was decided, and the verified text that results.
type Plan struct {
	// Report has the fixes to apply as queued. See [Plan.Written].
	Report  *verdict.Report
	Changes []edit.Change
	Fixes   []patch.Fix // what the changes are made of
	After   *workspace.Workspace
	// Lost returns the IDs of those of Fixes that would not be applied if some files had other
	// contents. It is nil if no analyzer of ours vouches for them.
	Lost func(ctx context.Context, overlay map[string][]byte) (map[string]bool, error)
}

// Written marks the queued fixes as applied.
func (p *Plan) Written() {
	for i := range p.Report.Decisions {
		if d := &p.Report.Decisions[i]; d.Status == verdict.Queued {
			d.Status, d.Edits = verdict.Applied, nil
		}
	}
}

// each is [parallel.Each], with reports of progress.
func (s *Session) each(ctx context.Context, stage string, n int, f func(i int) error) error {
	var done atomic.Int64
	return parallel.Each(ctx, n, func(i int) error {
		defer func() { s.Report(stage, int(done.Add(1)), n) }()
		return f(i)
	})
}
