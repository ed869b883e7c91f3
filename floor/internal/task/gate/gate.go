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
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// Rule is the name under which the gate's decisions are reported and recorded.
const Rule = "gate"

// A Gate judges diffs of one repository. It writes nothing there.
type Gate struct {
	Repo *git.Repo
	// Config says how to load Go code. The modules of a diff's files are
	// loaded, whatever its Dir.
	Config workspace.Config
	// Suite has the analyzers whose fixes a diff may turn out to be.
	Suite []*analysis.Analyzer
	// Stop, unless it is "", overrides the config of each diff's base.
	Stop policy.Stop
	// Problems says what the gate had to do without, such as types.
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

// In returns the gate of another work tree, with the same settings.
func (g *Gate) In(root string) *Gate {
	other := &Gate{Repo: git.At(root), Config: g.Config, Suite: g.Suite, Stop: g.Stop}
	other.Config.Dir = root
	return other
}

// A Diff is a set of changes, and the repository that they were made to.
type Diff struct {
	Changes []edit.Change
	// Policy is that of the base, so that a change cannot approve itself.
	Policy *policy.Policy

	// Merged and Brought are others' work, whose edits to checks are not this diff's. It
	// takes in all of the first. Of the second it may have a part, as a rebase that stops does.
	Merged, Brought []Span
	// Own is the author's work, which may have come back among that: its edits are never left out.
	Own []Span
	// Unapproved has the IDs of the author's earlier edits that nobody approved. To take one back is no edit.
	Unapproved []string
	// Spared has files that are not judged, such as those that git has yet to be told how to merge.
	Spared []string

	from    string   // the commit or tree that it starts at
	head    string   // if it is that of a branch, the last commit
	merging []string // and those that are being merged into that
	base    *snapshot.Snapshot
	recent  *workspace.Recent // may be nil
}

// Files lists the repository's files, before the diff and after.
func (d *Diff) Files() []string {
	return slices.Concat(d.base.Files(), d.base.After(d.Changes).Files())
}

// Between returns the work of a span, under the policy of a commit. A snapshot will not
// do for that: it may have a config that nobody has committed.
func (g *Gate) Between(ctx context.Context, commit string, span Span) (*Diff, error) {
	return g.under(ctx, commit, span.From, func(repo *git.Repo, _ []edit.Change) ([]edit.Change, error) {
		return repo.Between(ctx, span.From, span.To)
	})
}

func (g *Gate) workTree(ctx context.Context, base string) (*Diff, error) {
	return g.under(ctx, base, base, func(_ *git.Repo, drift []edit.Change) ([]edit.Change, error) { return drift, nil })
}

func (g *Gate) staged(ctx context.Context, base string) (*Diff, error) {
	return g.under(ctx, base, base, func(repo *git.Repo, _ []edit.Change) ([]edit.Change, error) { return repo.Staged(ctx, base) })
}

// Patch returns what a patch would change. See [git.Repo.Patch].
func (g *Gate) Patch(ctx context.Context, patch []byte) (*Diff, error) {
	changes, base, err := g.repoUnder(policy.Default()).Patch(ctx, patch)
	if err != nil {
		return nil, err
	}
	return g.under(ctx, base, base, func(*git.Repo, []edit.Change) ([]edit.Change, error) { return changes, nil })
}

// Snapshot stores the work tree as the gate sees it from the commit base, and
// returns its tree.
func (g *Gate) Snapshot(ctx context.Context, base string) (string, error) {
	rules, _ := g.policyAt(ctx, base) // judging a diff will say what is wrong with it
	return g.repoUnder(rules).Snapshot(ctx, base)
}

// under returns a diff that starts at base, with the policy of commit. Its changes come from
// a function, which is given how the disk differs from base.
func (g *Gate) under(ctx context.Context, commit, base string, read func(repo *git.Repo, drift []edit.Change) ([]edit.Change, error)) (*Diff, error) {
	rules, broken := g.policyAt(ctx, commit)
	repo := g.repoUnder(rules)
	drift, err := repo.WorkTree(ctx, base)
	if err != nil {
		return nil, err
	}
	changes, err := read(repo, drift)
	if err != nil {
		return nil, err
	}
	// A diff that mends the policy must be able to reach a person.
	if broken != nil && !slices.ContainsFunc(changes, func(c edit.Change) bool { return rules.IsFile(c.File) }) {
		return nil, fmt.Errorf("in the base of the diff: %w", broken)
	}
	diff := g.newDiff(ctx, rules, changes, drift)
	diff.from = base
	return diff, nil
}

// newDiff takes the base to be the disk with drift taken back.
func (g *Gate) newDiff(ctx context.Context, rules *policy.Policy, changes, drift []edit.Change) *Diff {
	disk := g.disk(ctx, changes, func() []string { return rules.Tags })
	return &Diff{Changes: changes, Policy: rules, base: disk.Before(drift)}
}

// policyAt returns the policy in a commit or tree, or with an error the default.
// It comes from git, since the disk may hold one that git ignores.
func (g *Gate) policyAt(ctx context.Context, rev string) (*policy.Policy, error) {
	var route []string
	read := func(name string) ([]byte, error) {
		data, names, err := g.Repo.Follow(ctx, rev, name)
		route = append(route, names...)
		return data, err
	}
	rules, err := policy.Load(read)
	if err == nil {
		names, _ := g.Repo.Run(ctx, "ls-tree", "--name-only", "-z", rev, policy.RulesDir+"/") // none, if git cannot tell
		err = rules.LoadRewrites(strings.Split(string(names), "\x00"), read)
	}
	if err != nil {
		rules = policy.Default()
	}
	rules.Route = route
	return rules, err
}

// repoUnder returns the repository, told which files are part of a check.
func (g *Gate) repoUnder(rules *policy.Policy) *git.Repo {
	repo := *g.Repo
	repo.Matters = func(name string) bool { return side.IsCheckPath(name) || rules.IsSignal(name) }
	return &repo
}

// disk returns the files on disk. Their workspace is loaded only if asked for.
func (g *Gate) disk(ctx context.Context, changes []edit.Change, tags func() []string) *snapshot.Snapshot {
	return snapshot.New(ctx, g.Repo.Root, func() *workspace.Workspace {
		cfg := g.Config
		cfg.Dir = g.moduleDir(changes)
		for _, c := range changes {
			if strings.HasSuffix(c.File, ".go") || path.Base(c.File) == "go.mod" {
				cfg.Scope.Files = append(cfg.Scope.Files, c.File)
			}
		}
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
