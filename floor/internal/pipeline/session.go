// Package pipeline takes fixes from finding to verified text, all in memory.
//
// Data flows one way. Each round surveys the packages, which runs the analyzers
// and tries each fix to learn its effect; decides on every fix; and settles
// those that may be applied, which merges and verifies them. The next round
// starts from the result, until one changes nothing. What comes out is a [Plan],
// for the caller to write or only to show.
//
// Fixes from other tools take the same path, in one round: see [Session.Judge].
package pipeline

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fixfloor/fixfloor/floor"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// Config is what a session works with.
type Config struct {
	Dir    string
	Policy *policy.Policy
	Cache  *cache.Cache // may be nil
	// Suite is all the analyzers that the program has, and Enabled those to
	// run. Facts are computed for the whole suite, so that choosing others
	// does not invalidate the cache of dependencies.
	Suite, Enabled []*analysis.Analyzer
	// Progress, if not nil, is told of each step, from any goroutine.
	Progress func(stage string, done, total int)
}

// A Session is a loaded workspace, and all that was learnt about it.
type Session struct {
	Config
	// Workspace is where plans start from.
	Workspace *workspace.Workspace
	*memos

	disk     *workspace.Workspace // as it was loaded
	overlaid []string             // the files in which Workspace differs from that
}

// memos hold what the cache does, for the sake of later rounds.
type memos struct {
	index   graph.Index
	surveys sync.Map // cache.Key -> *survey
	healths sync.Map // cache.Key -> *health
	offered sync.Map // offer -> *fix
}

// Open loads the workspace that holds cfg.Dir.
func Open(ctx context.Context, cfg Config) (*Session, error) {
	ws, err := workspace.Load(ctx, workspace.Config{Dir: cfg.Dir, Tags: cfg.Policy.Tags, Cache: cfg.Cache, Annotator: analyze.NewFacts(cfg.Suite)})
	if err != nil {
		return nil, err
	}
	return &Session{Config: cfg, Workspace: ws, disk: ws, memos: new(memos)}, nil
}

// With returns a session that starts from other contents of some files, such as
// an editor's unsaved buffers. See [workspace.Workspace.With].
func (s *Session) With(overlay map[string][]byte) *Session {
	next := *s
	next.Workspace = s.Workspace.With(overlay)
	next.overlaid = slices.AppendSeq(slices.Clip(s.overlaid), maps.Keys(overlay))
	return &next
}

// Graph returns the graph of the session's workspace, or of a snapshot derived
// from it. Keep it for as long as the snapshot is of use.
func (s *Session) Graph(ws *workspace.Workspace) *graph.Graph { return s.index.Graph(ws) }

// BlastOptions returns the policy's say in a blast. d is the decision that the
// blast is for, complete but for that.
func (s *Session) BlastOptions(d verdict.Decision, names bool) blast.Options {
	passes := func(b floor.Blast) bool {
		trial := d
		trial.Blast.Blast = b
		s.Policy.Decide(&trial)
		return trial.Act == floor.Apply
	}
	return blast.Options{NoAPI: s.Policy.NoAPI, IsPublished: s.Policy.IsPublished, Names: names, Passes: passes}
}

// Options say what to plan.
type Options struct {
	Patterns []string // the packages to fix; see [workspace.Workspace.Match]
	Wide     bool     // do not score sweeps
	Tests    bool     // our own rule fixes in tests are neutral
	Names    bool     // name what each fix reaches, and its tests
	// RunTests runs the tests that fixes reach, and fails those that turn one red.
	RunTests bool
	// NeverRun keeps the repository's code from being run, as inside an editor
	// or a linter. Fixes that need the evidence of a test are then proposed.
	NeverRun bool
	// Write says that the plan will be written, so proposals are to be placed
	// in the files as it leaves them. Otherwise they are placed in the files
	// as they are.
	Write bool
	// Only, if not nil, picks the findings to consider. It sees their ID, rule,
	// derivation and edited files, and their place in the files as they are.
	Only func(d *verdict.Decision, files []string) bool
	// Accept, if not nil, has the IDs of the fixes or alternatives that a
	// person accepted. They are applied whatever the floor says, if they pass
	// verification, and no other is reported. An ID that is absent from the
	// report matches nothing in the code as it is.
	Accept map[string]bool
}

// A Plan is what was decided, and the verified text that results.
type Plan struct {
	// Report has the fixes to apply as queued. See [Plan.Written].
	Report  *verdict.Report
	Changes []edit.Change
	Fixes   []patch.Fix // what the changes are made of
	After   *workspace.Workspace
}

// Written marks the queued fixes as applied.
func (p *Plan) Written() {
	for i := range p.Report.Decisions {
		if d := &p.Report.Decisions[i]; d.Status == verdict.Queued {
			d.Status, d.Edits = verdict.Applied, nil
		}
	}
}

// each calls f for each i in [0, n) on all cores, until ctx ends.
func (s *Session) each(ctx context.Context, stage string, n int, f func(i int)) error {
	var (
		workers errgroup.Group
		done    atomic.Int64
	)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		workers.Go(func() (err error) {
			defer catch(&err)
			if f(i); s.Progress != nil && stage != "" {
				s.Progress(stage, int(done.Add(1)), n)
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// catch turns a panic into an error, so that the command can clean up.
func catch(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("internal error: %v\n%s", p, debug.Stack())
	}
}

// overlayOf returns the files as changes leave them.
func overlayOf(changes []edit.Change) map[string][]byte {
	overlay := make(map[string][]byte, len(changes))
	for _, c := range changes {
		overlay[c.File] = c.After
	}
	return overlay
}

// content returns the named file, or nil if there is none.
func content(ws *workspace.Workspace, name string) []byte {
	data, err := ws.ReadFile(name)
	if err != nil {
		return nil
	}
	return data
}

func sortedUnique(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
