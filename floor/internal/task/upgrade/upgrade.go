// Package upgrade raises a workspace's go line, finds what that alone changes, and
// plans the fixes that the new version allows. All of it is one plan, and so one
// write and one undo.
package upgrade

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/loopvar"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// Rule is the name under which a raised go line is reported and recorded, and Summary
// what reports say of it.
const (
	Rule    = "upgrade"
	Summary = "a newer go line, and the requirements that it calls for"
)

// A Version is a version of Go as a go line has it: "1.26" or "1.26.3".
type Version string

// ParseVersion reads a version as a person gives it, with or without "go".
func ParseVersion(text string) (Version, error) {
	v := Version(strings.TrimLeft(text, "gov"))
	if !modfile.GoVersionRE.MatchString(string(v)) || !strings.HasPrefix(string(v), "1.") || !version.IsValid(v.tag()) {
		return "", fmt.Errorf("%q is not a version of Go, such as %s", text, versionOf(version.Lang(runtime.Version())))
	}
	return v, nil
}

// versionOf and tag convert from and to the form of package go/version.
func versionOf(tag string) Version { return Version(strings.TrimPrefix(tag, "go")) }
func (v Version) tag() string      { return "go" + string(v) }

func (v Version) before(w Version) bool { return version.Compare(v.tag(), w.tag()) < 0 }

// language returns v without its patch number.
func (v Version) language() Version { return versionOf(version.Lang(v.tag())) }

// Newest returns the newest language that both ws's go command and this program know.
func Newest(ws *workspace.Workspace) Version {
	_, language := ws.Toolchain()
	newest := versionOf(language)
	if own := version.Lang(strings.Fields(runtime.Version())[0]); own != "" && versionOf(own).before(newest) {
		return versionOf(own)
	}
	return newest
}

// Outdated returns the go line of the first chosen module whose version the Go
// project no longer supports, or "". It supports the newest and the one before.
func Outdated(ws *workspace.Workspace) Version {
	for _, m := range ws.Modules {
		if v := versionOf(m.GoVersion); m.Chosen && v.minor() < Newest(ws).minor()-1 {
			return v
		}
	}
	return ""
}

func (v Version) minor() (n int) {
	_, _ = fmt.Sscanf(string(v), "1.%d", &n) // Go 1 is 0
	return n
}

// Plan plans the upgrade of s's workspace.
func Plan(ctx context.Context, s *pipeline.Session, to Version, opts pipeline.Options) (*pipeline.Plan, error) {
	if newest := Newest(s.Workspace); newest.before(to.language()) {
		return nil, fmt.Errorf("fixfloor can check code only up to Go %s here; for Go %s, both the go command and the one that built fixfloor must be that new", newest, to)
	}
	s.Report("raising the go line", 0, 0)
	r, err := raise(ctx, s, to)
	if err != nil {
		return nil, err
	}
	if s, err = s.WithModules(ctx, r.changes); err != nil {
		return nil, err
	}
	whole, err := wholeOf(ctx, s) // under the new lines
	if err != nil {
		return nil, err
	}
	u := &verdict.Upgrade{To: string(to), Raised: []verdict.Raised{}, Notes: r.notes, Pins: olderPins(s.Snapshot, to)}
	for _, line := range r.lines {
		u.Raised = append(u.Raised, verdict.Raised{File: line.file, From: string(line.from)})
	}
	if err := r.compareSettings(ctx, s, u); err != nil {
		return nil, err
	}

	first, err := r.plan(ctx, s, opts)
	if err != nil {
		return nil, err
	}
	s = s.With(edit.Overlay(r.changes))
	opts.Wide = true
	plan, err := s.Plan(ctx, opts)
	if err != nil {
		return nil, err
	}
	s.Report("looking at loops", 0, 0)
	if err := r.describe(ctx, u, whole, plan.Changes, opts.Write); err != nil {
		return nil, err
	}
	plan.Changes = slices.Concat(first.Changes, plan.Changes)
	plan.Fixes = slices.Concat(first.Fixes, plan.Fixes)
	plan.Report.Decisions = slices.Concat(first.Report.Decisions, plan.Report.Decisions)
	plan.Report.Upgrade = u
	return plan, nil
}

// wholeOf returns s's workspace with every module of the repository, since some
// of the others may have to rise too.
func wholeOf(ctx context.Context, s *pipeline.Session) (*workspace.Workspace, error) {
	if s.Scope.All {
		return s.Workspace, nil
	}
	cfg := s.Config
	cfg.Scope.All = true
	return cfg.Load(ctx)
}

// plan puts the edits to the module files through the pipeline, as fixes that a
// person has asked for. It fails unless all can be made.
func (r *raising) plan(ctx context.Context, s *pipeline.Session, opts pipeline.Options) (*pipeline.Plan, error) {
	// A go.work is often ignored by git. It must not keep the rest from a commit.
	var tracked, ignored []edit.Change
	for _, c := range r.changes {
		if c.Before != nil && !slices.Contains(s.Snapshot.Files(), c.File) {
			ignored = append(ignored, c)
		} else {
			tracked = append(tracked, c)
		}
	}
	var candidates []*candidate.Candidate
	patcher := candidate.NewPatcher(s.Workspace)
	for _, changes := range [][]edit.Change{tracked, ignored} {
		if len(changes) == 0 {
			continue
		}
		what := "Raise the go line to " + string(r.to)
		candidates = append(candidates, patcher.FromChanges(candidate.Claim{
			Finding:    verdict.Finding{Rule: Rule, Message: what, File: changes[0].File, Line: 1},
			Derivation: floor.Derivation{Kind: floor.Rule, ID: Rule}, Fix: what, Accepted: true,
		}, changes))
	}
	plan, err := s.PlanFor(ctx, candidates, opts)
	if err != nil {
		return nil, err
	}
	for _, d := range plan.Report.Decisions {
		if d.Status != verdict.Queued {
			return nil, errors.New("the go line was not raised, and nothing was changed: " + d.Why)
		}
	}
	return plan, nil
}

// describe tells u what the raised lines change in the code. It is placed in the files
// as fixes leave them if those will be written, and otherwise as they are.
func (r *raising) describe(ctx context.Context, u *verdict.Upgrade, whole *workspace.Workspace, fixes []edit.Change, write bool) error {
	// A fix may take away the copy that kept a loop from telling, or mend a format.
	fixed := edit.Overlay(fixes)
	before, after := search{ws: whole}, search{ws: whole.With(fixed)}
	if write {
		before.shown = fixes
	} else {
		after.shown = edit.Reverse(fixes)
	}
	for _, line := range r.lines {
		after.modFiles = append(after.modFiles, line.file)
		if line.isModule() && changesLoops(line.from, r.to) {
			before.modFiles = append(before.modFiles, line.file)
			u.Loops = []verdict.Remark{}
		}
	}
	loops, err := before.loops(ctx)
	if err != nil {
		return err
	}
	u.Loops = append(u.Loops, loops...)
	u.Vet, err = after.newFormats(ctx, r.old.With(fixed))
	return err
}

func changesLoops(from, to Version) bool {
	return from.before(loopvar.PerIteration) && !to.before(loopvar.PerIteration)
}
