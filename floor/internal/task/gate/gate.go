// Package gate judges a diff that anyone or anything has made: which side it is
// on, how far it ripples, and whether a person must look at it.
package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
)

// Rule is the name under which the gate's decisions are reported and recorded.
const Rule = "gate"

// A Gate judges diffs of one repository. It writes nothing there.
type Gate struct {
	Repo *git.Repo
	// Config says how to load Go code. If its Dir is in no module, or in one
	// that a diff leaves alone, the module of the diff's files is loaded.
	Config workspace.Config
	// Problems says why types were not to be had, if so.
	Problems []verdict.Problem
}

// Open returns the gate of the repository that holds cfg.Dir.
func Open(ctx context.Context, cfg workspace.Config) (*Gate, error) {
	repo, err := git.Open(ctx, cmp.Or(cfg.Dir, "."))
	if err != nil {
		return nil, err
	}
	if cfg.Cache == nil {
		cfg.Cache = cache.Default()
	}
	return &Gate{Repo: repo, Config: cfg}, nil
}

// A Diff is a set of changes, and the repository that they were made to.
type Diff struct {
	Changes []edit.Change
	// Policy is that of the base, so that a change cannot approve itself.
	Policy *policy.Policy

	base *side.Snapshot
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
	diff.base, _ = g.disk(ctx, changes, func() []string { return diff.Policy.Tags }).Sides(drift)
	if diff.Policy, err = policyOf(diff.base); err != nil {
		// A diff that mends the policy must be able to reach a person.
		if !slices.ContainsFunc(changes, func(c edit.Change) bool { return policy.IsFile(c.File) }) {
			return nil, fmt.Errorf("in the base of the diff: %w", err)
		}
		diff.Policy = policy.Default()
	}
	return diff, nil
}

func policyOf(s *side.Snapshot) (*policy.Policy, error) {
	return policy.Load(func(name string) ([]byte, error) {
		if data := s.Read(name); data != nil {
			return data, nil
		}
		return nil, fs.ErrNotExist
	})
}

// disk returns the files on disk. Their workspace is loaded only if asked for.
func (g *Gate) disk(ctx context.Context, changes []edit.Change, tags func() []string) *side.Snapshot {
	return side.NewSnapshot(ctx, g.Repo.Root, func() *workspace.Workspace {
		cfg := g.Config
		if cfg.Dir = g.moduleDir(changes); len(cfg.Tags) == 0 {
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
				if counts[g.Repo.Path(dir)]++; counts[g.Repo.Path(dir)] > counts[best] {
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

// Options say what the caller states about a diff, and wants to know.
type Options struct {
	// Derivation says how the diff was made. If it is set the whole floor
	// applies, and otherwise only the side counts.
	Derivation floor.Kind
	Reason     string // the argument for its edits to checks
	// Approved reports whether a person has accepted an ID. It may be nil.
	Approved func(id string) bool
	// SideOnly leaves the blast at its spread, which spares the call graph.
	SideOnly bool
}

// Judge returns the one decision on a diff.
func Judge(diff *Diff, opts Options) verdict.Decision {
	result := side.Classify(diff.base, diff.Changes, side.Options{IsSignal: diff.Policy.IsSignal, IsPolicy: policy.IsFile})
	d := verdict.Decision{
		ID: fingerprint(diff.Changes, result.Signals), Rule: Rule, Message: describe(diff.Changes, result),
		Derivation: floor.Derivation{Kind: cmp.Or(opts.Derivation, floor.Inferred), ID: Rule},
		Side:       result.Side, Signals: result.Signals,
	}
	if len(d.Signals) > 0 {
		d.File, d.Line = d.Signals[0].File, d.Signals[0].Line
	} else if len(diff.Changes) > 0 {
		d.File, d.Line = diff.Changes[0].File, 1
	}
	if opts.SideOnly {
		d.Blast.Blast = blast.Spread(names(diff.Changes))
	} else {
		var passes func(floor.Blast) bool
		if opts.Derivation != "" {
			passes = func(b floor.Blast) bool {
				trial := d
				trial.Blast.Blast = b
				diff.Policy.Decide(&trial)
				return trial.Act == floor.Apply
			}
		}
		d.Blast, d.Effect = measure(diff, passes)
		d.Diff = edit.Unified(diff.Changes)
	}

	if opts.Derivation != "" && len(diff.Changes) > 0 {
		if diff.Policy.Decide(&d) != evidence.NoEvidence {
			d.Evidence = append(d.Evidence, "under so low a floor the reached tests should pass, and the gate does not run them")
		}
	} else {
		decision := floor.Decide(d.Change(), floor.Floor{Confidence: 0, Blast: math.Inf(1)})
		d.Act, d.Why, d.Confidence = decision.Act, decision.Why, d.Derivation.Kind.Confidence()
	}
	if opts.Reason != "" {
		d.Evidence = append(d.Evidence, verdict.ReasonLabel+opts.Reason)
	}
	d.Status = verdict.Applied
	if d.Act != floor.Apply && opts.Approved != nil && opts.Approved(d.ID) {
		d.Act, d.Why = floor.Apply, "approved by a person"
	} else if d.Act != floor.Apply {
		d.Act, d.Status = floor.Propose, verdict.Awaiting // nothing learned may dismiss a diff
	}
	return d
}

func names(changes []edit.Change) []string {
	files := make([]string, len(changes))
	for i, c := range changes {
		files[i] = c.File
	}
	return files
}

func measure(diff *Diff, passes func(floor.Blast) bool) (verdict.Blast, verdict.Effect) {
	if len(diff.Changes) == 0 {
		return verdict.Blast{}, verdict.None
	}
	files := names(diff.Changes)
	before, after := diff.base.Sides(diff.Changes)
	was, now := before.Workspace(), after.Workspace()
	var (
		b      = verdict.Blast{Blast: blast.Spread(files)}
		effect verdict.Effect
	)
	if now != nil {
		impact := blast.Impact{Files: diff.Changes, Decls: decl.Diff(was, now, files, (*workspace.Unit).Check)}
		b = blast.Measure(new(graph.Index).Graph(was), impact, blast.Options{NoAPI: diff.Policy.NoAPI, IsPublished: diff.Policy.IsPublished, Names: true, Passes: passes})
		if !slices.ContainsFunc(files, func(name string) bool { return !strings.HasSuffix(name, ".go") }) {
			effect = decl.Effect(impact.Decls)
		}
	}
	for _, name := range files {
		built := strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.Contains("/"+name, "/testdata/")
		if built && (now == nil || was.File(name) == nil && now.File(name) == nil) && !b.Published && !b.Regenerates {
			b.Unknown, b.Why, effect = true, name+" is in no module that loads", ""
			break
		}
	}
	return b, effect
}

// fingerprint covers the edits to checks and nothing else, not even their lines,
// so that an approval survives a rebase and further work on the source. For a
// diff without any it covers the whole.
func fingerprint(changes []edit.Change, signals []verdict.Signal) string {
	var parts []string
	for _, s := range signals {
		parts = append(parts, fmt.Sprintf("%q %q %q", s.File, s.Before, s.After))
	}
	if len(signals) == 0 {
		for _, c := range changes {
			parts = append(parts, fmt.Sprintf("%q %x %x", c.File, sha256.Sum256(c.Before), sha256.Sum256(c.After)))
		}
	}
	slices.Sort(parts)
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

func describe(changes []edit.Change, result side.Result) string {
	switch {
	case len(changes) == 0:
		return "no changes"
	case result.Side == floor.Source:
		return "no check is edited"
	case result.Side == floor.Neutral:
		return "checks are touched, and none is weaker for it"
	case len(result.Signals) == 1:
		return "1 edit to a check"
	}
	return fmt.Sprintf("%d edits to checks", len(result.Signals))
}
