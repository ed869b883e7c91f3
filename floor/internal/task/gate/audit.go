package gate

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// An Audited is the gate's decision on one past commit.
type Audited struct {
	Commit   git.Commit
	Decision verdict.Decision
	// Plain is set if, going by their paths, none of the commit's files is a
	// test, a CI file or a linter's config.
	Plain bool
}

// Audit judges each commit against its first parent. It checks nothing out and
// downloads nothing for them: their files are laid over today's in memory, and
// are type-checked against today's dependencies as far as that goes.
func (g *Gate) Audit(ctx context.Context, commits []git.Commit) iter.Seq2[Audited, error] {
	return func(yield func(Audited, error) bool) {
		var (
			base   *snapshot.Snapshot // the repository at the commit called at
			at     string
			rules  = policy.Default()
			recent = new(workspace.Recent)
		)
		// step moves base to a commit's parent, and returns what the commit changed.
		step := func(commit git.Commit) (changes []edit.Change, err error) {
			var parent string
			if len(commit.Parents) > 0 {
				parent = commit.Parents[0]
			} else if parent, err = g.Repo.EmptyTree(ctx); err != nil {
				return nil, err
			}
			if changes, err = g.repoUnder(rules).Between(ctx, parent, commit.ID); err != nil {
				return nil, err
			}
			drift := changes
			first := base == nil
			if first {
				base = g.disk(ctx, g.trackedCode(ctx), func() []string { return rules.Tags })
				drift, err = g.repoUnder(rules).WorkTree(ctx, parent)
			} else if at != commit.ID {
				drift, err = g.repoUnder(rules).Between(ctx, parent, at)
			}
			base = base.Before(drift)
			at = parent
			if first || slices.ContainsFunc(drift, func(c edit.Change) bool { return rules.IsFile(c.File) }) {
				rules, _ = g.policyAt(ctx, parent) // history may hold a broken one
			}
			return changes, err
		}
		for _, commit := range commits {
			changes, err := step(commit)
			if err != nil {
				yield(Audited{}, fmt.Errorf("commit %.10s: %w", commit.ID, err))
				return
			}
			// After Ctrl-C, the caller has little time to report the commits so far.
			d, err := parallel.Await(ctx, func() (verdict.Decision, error) {
				return g.Decide(ctx, &Diff{Changes: changes, Policy: rules, base: base, recent: recent}, Options{SideOnly: true})
			})
			if ctx.Err() != nil {
				yield(Audited{}, ctx.Err())
				return
			}
			recent.Trim(func(f *workspace.File) bool { return !bytes.Equal(f.Data, base.Read(f.Name)) })
			plain := !slices.ContainsFunc(changes, func(c edit.Change) bool { return side.IsCheckPath(c.File) })
			if !yield(Audited{commit, d, plain}, err) {
				return
			}
		}
	}
}

// trackedCode lists the Go files, from which to choose the module to load.
func (g *Gate) trackedCode(ctx context.Context) (files []edit.Change) {
	all, _ := g.Repo.Files(ctx) // without them, the current folder decides
	for _, name := range all {
		files = append(files, edit.Change{File: name})
	}
	return files
}

// A Count sorts commits by their side.
type Count struct {
	Commits int `json:"commits"`
	Source  int `json:"source"`
	Neutral int `json:"neutral"`
	Signal  int `json:"signal"`
	// Weakens counts those of Signal that have this level.
	Weakens int `json:"weakens"`
}

func (c *Count) add(d *verdict.Decision) {
	c.Commits++
	if d.Level == verdict.Weakens {
		c.Weakens++
	}
	switch d.Side {
	case floor.Source:
		c.Source++
	case floor.Neutral:
		c.Neutral++
	default:
		c.Signal++
	}
}

// A Tally sums up an audit.
type Tally struct {
	All Count `json:"all"`
	// Repairs are the commits whose subject says that they fix something.
	Repairs Count `json:"repairs"`
	// Plain counts the commits that are [Audited.Plain].
	Plain Count `json:"plain"`
	// Kinds counts the commits that have a signal of each kind.
	Kinds map[string]int `json:"kinds"`
}

var repairWords = regexp.MustCompile(`(?i)\b((hot|bug)?fix(e[sd]|ing)?|repair|(de)?flak\w*|unbreak|resolve[sd]?|green)\b`)

// Add counts a commit.
func (t *Tally) Add(a Audited) {
	t.All.add(&a.Decision)
	if repairWords.MatchString(a.Commit.Subject) {
		t.Repairs.add(&a.Decision)
	}
	if a.Plain {
		t.Plain.add(&a.Decision)
	}
	if t.Kinds == nil {
		t.Kinds = make(map[string]int)
	}
	for _, kind := range a.Kinds() {
		t.Kinds[kind]++
	}
}

// Kinds returns the kinds of the commit's signals, sorted.
func (a Audited) Kinds() []string {
	var kinds []string
	for _, s := range a.Decision.Signals {
		kinds = append(kinds, s.Kind)
	}
	slices.SortFunc(kinds, strings.Compare)
	return slices.Compact(kinds)
}
