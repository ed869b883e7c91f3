// Package gate judges a diff that anyone or anything has made: which side it is
// on, how far it ripples, and whether a person must look at it.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// Rule is the name under which the gate's decisions are reported and recorded.
const Rule = "gate"

// A Gate judges diffs of one repository. It writes nothing there.
type Gate struct {
	Repo *git.Repo
	// Config says how to load Go code. If its Dir is in no module, or in one
	// that a diff leaves alone, the module of the diff's files is loaded.
	Config workspace.Config
	// Suite has the analyzers whose fixes a diff may turn out to be.
	Suite []*analysis.Analyzer
	// Stop, unless it is "", overrides the config of each diff's base.
	Stop policy.Stop
	// Problems says why types were not to be had, if so.
	Problems []verdict.Problem
}

// Open returns the gate of the repository that holds cfg.Dir.
func Open(ctx context.Context, cfg workspace.Config, suite []*analysis.Analyzer) (*Gate, error) {
	repo, err := git.Open(ctx, cmp.Or(cfg.Dir, "."))
	if err != nil {
		return nil, err
	}
	cfg.Annotator = analyze.NewFacts(suite) // as check does, whose cache it shares
	return &Gate{Repo: repo, Config: cfg, Suite: suite}, nil
}

// A Diff is a set of changes, and the repository that they were made to.
type Diff struct {
	Changes []edit.Change
	// Policy is that of the base, so that a change cannot approve itself.
	Policy *policy.Policy

	base   *snapshot.Snapshot
	recent *workspace.Recent // may be nil
}

// Files lists the repository's files, before the diff and after.
func (d *Diff) Files() []string {
	return slices.Concat(d.base.Files(), d.base.After(d.Changes).Files())
}

// WorkTree returns how the files on disk differ from base, a commit or tree.
func (g *Gate) WorkTree(ctx context.Context, base string) (*Diff, error) {
	changes, err := g.Repo.WorkTree(ctx, base)
	if err != nil {
		return nil, err
	}
	return g.newDiff(ctx, changes, changes)
}

// Staged returns how the index differs from base.
func (g *Gate) Staged(ctx context.Context, base string) (*Diff, error) {
	changes, err := g.Repo.Staged(ctx, base)
	if err != nil {
		return nil, err
	}
	return g.against(ctx, base, changes)
}

// Patch returns what a patch would change. See [git.Repo.Patch].
func (g *Gate) Patch(ctx context.Context, patch []byte) (*Diff, error) {
	changes, base, err := g.Repo.Patch(ctx, patch)
	if err != nil {
		return nil, err
	}
	return g.against(ctx, base, changes)
}

func (g *Gate) against(ctx context.Context, base string, changes []edit.Change) (*Diff, error) {
	drift, err := g.Repo.WorkTree(ctx, base)
	if err != nil {
		return nil, err
	}
	return g.newDiff(ctx, changes, drift)
}

// newDiff takes the base to be the disk with drift taken back.
func (g *Gate) newDiff(ctx context.Context, changes, drift []edit.Change) (diff *Diff, err error) {
	diff = &Diff{Changes: changes}
	diff.base = g.disk(ctx, changes, func() []string { return diff.Policy.Tags }).Before(drift)
	if diff.Policy, err = policyOf(diff.base); err != nil {
		// A diff that mends the policy must be able to reach a person.
		if !slices.ContainsFunc(changes, func(c edit.Change) bool { return policy.IsFile(c.File) }) {
			return nil, fmt.Errorf("in the base of the diff: %w", err)
		}
		diff.Policy = policy.Default()
	}
	return diff, nil
}

func policyOf(s *snapshot.Snapshot) (*policy.Policy, error) {
	return policy.Load(func(name string) ([]byte, error) {
		if data := s.Read(name); data != nil {
			return data, nil
		}
		return nil, fs.ErrNotExist
	})
}

// disk returns the files on disk. Their workspace is loaded only if asked for.
func (g *Gate) disk(ctx context.Context, changes []edit.Change, tags func() []string) *snapshot.Snapshot {
	return snapshot.New(ctx, g.Repo.Root, func() *workspace.Workspace {
		cfg := g.Config
		cfg.Dir = g.moduleDir(changes)
		if len(cfg.Tags) == 0 {
			cfg.Tags = tags()
		}
		ws, err := workspace.Load(ctx, cfg)
		if err != nil {
			g.Problems = append(g.Problems, verdict.Problem{Message: "judged without types: " + err.Error()})
			return nil
		}
		return ws
	})
}

// moduleDir returns the folder of the module that has most of the changed Go
// files. If there are none it is the folder that the gate was opened in.
func (g *Gate) moduleDir(changes []edit.Change) string {
	best, counts := g.Config.Dir, make(map[string]int)
	for _, c := range changes {
		if !strings.HasSuffix(c.File, ".go") || strings.Contains("/"+c.File, "/testdata/") {
			continue
		}
		for dir := path.Dir(c.File); ; dir = path.Dir(dir) {
			if _, err := os.Stat(filepath.Join(g.Repo.Path(dir), "go.mod")); !errors.Is(err, fs.ErrNotExist) {
				counts[g.Repo.Path(dir)]++
				if counts[g.Repo.Path(dir)] > counts[best] {
					best = g.Repo.Path(dir)
				}
				break
			} else if dir == "." {
				break
			}
		}
	}
	return best
}
