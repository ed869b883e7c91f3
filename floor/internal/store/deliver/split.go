package deliver

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// A Series is a plan's fixes as patches to HEAD. No two edit the same file, so
// any of them apply, in any order.
type Series struct {
	Patches []Patch
	// Left tells of the fixes that are in no patch, and Warnings of anything else.
	Left, Warnings []string
}

// A Patch is one commit, for git am.
type Patch struct {
	Subject string   `json:"subject"`
	Owners  []string `json:"owners"`
	Files   []string `json:"files"`
	Fixes   []string `json:"fixes"` // IDs
	Mail    []byte   `json:"-"`
}

// A Fits reports whether changes to the work tree, which the given rules make, are
// small enough for one patch.
type Fits func(ctx context.Context, rules []string, changes []edit.Change) (bool, error)

type splitter struct {
	*stage
	owners   owners
	messages *messages
	fits     Fits
}

// Split divides a plan that was not written by owners and package, and further
// until each part fits or is a single file. Each builds on HEAD by itself.
func Split(ctx context.Context, root string, plan *pipeline.Plan, w Wording, fits Fits) (*Series, error) {
	repo, err := git.Open(ctx, root)
	if err == nil {
		err = canDraft(ctx, repo)
	}
	if err != nil {
		return nil, err
	}
	series, sp := new(Series), &splitter{messages: newMessages(plan.Report.Decisions, w), fits: fits}
	if sp.owners, series.Warnings, err = readOwners(root); err != nil {
		return nil, err
	}
	if sp.stage, err = newStage(ctx, repo, plan); err != nil {
		return nil, err
	}
	var left leftovers
	for _, share := range sp.shares() {
		admitted, err := sp.admit(ctx, share, left.add)
		if err != nil {
			return nil, err
		}
		parts, err := sp.divide(ctx, byFile(admitted))
		if err != nil {
			return nil, err
		}
		for i, part := range parts {
			p, err := sp.patch(ctx, part, i, len(parts))
			if err != nil {
				return nil, err
			}
			series.Patches = append(series.Patches, p)
		}
	}
	series.Left = left.notes("in no patch")
	return series, nil
}

func filesOf(units []unit) []string { return slices.Concat(units...).files() }

// byFile groups units so that no file is in two groups, in the order of their files.
func byFile(units []unit) [][]unit {
	together := make(links)
	for _, u := range units {
		for _, name := range u.files() {
			together.join(u.files()[0], name)
		}
	}
	groups := groupBy(units, func(u unit) string { return together.find(u.files()[0]) })
	slices.SortFunc(groups, func(a, b []unit) int { return slices.Compare(filesOf(a), filesOf(b)) })
	return groups
}

// shares returns the fixes of each set of owners in each package.
func (sp *splitter) shares() (shares [][]unit) {
	place := func(units []unit) [2]string {
		files := filesOf(units)
		return [2]string{path.Dir(files[0]), strings.Join(sp.owners.of(files), " ")}
	}
	for _, groups := range groupBy(byFile(sp.units()), place) {
		shares = append(shares, slices.Concat(groups...))
	}
	return shares
}

// divide returns groups as few parts as it can. A cut is made only where both
// sides build without the other.
func (sp *splitter) divide(ctx context.Context, groups [][]unit) (parts [][]unit, err error) {
	for len(groups) > 0 {
		n, err := sp.longest(ctx, groups)
		if err != nil {
			return nil, err
		}
		for ; n < len(groups); n++ {
			_, headErr := sp.try(ctx, slices.Concat(groups[:n]...))
			_, tailErr := sp.try(ctx, slices.Concat(groups[n:]...))
			if headErr == nil && tailErr == nil {
				break
			}
		}
		parts, groups = append(parts, slices.Concat(groups[:n]...)), groups[n:]
	}
	return parts, nil
}

// longest returns how many of the first groups fit in one patch, which is at least 1.
func (sp *splitter) longest(ctx context.Context, groups [][]unit) (int, error) {
	good, bad := 1, len(groups)+1
	for n := len(groups); n > good; n = (good + bad) / 2 { // most often, all do
		fits, err := sp.fit(ctx, slices.Concat(groups[:n]...))
		if err != nil {
			return 0, err
		}
		if fits {
			good = n
		} else {
			bad = n
		}
	}
	return good, nil
}

func (sp *splitter) fit(ctx context.Context, units []unit) (bool, error) {
	var (
		rules   []string
		changes []edit.Change
	)
	for _, fix := range slices.Concat(units...) {
		rules = append(rules, fix.Rule)
	}
	for _, name := range filesOf(units) {
		r, err := sp.revise(ctx, sp.files[name], sp.done.with(units...))
		if err != nil {
			return false, err
		}
		changes = append(changes, edit.Change{File: name, Before: r.file.Before, After: r.work})
	}
	return sp.fits(ctx, distinct(rules), changes)
}

// patch returns the i'th of the n parts of a share.
func (sp *splitter) patch(ctx context.Context, units []unit, i, n int) (Patch, error) {
	p := Patch{Files: filesOf(units)}
	p.Owners = append([]string{}, sp.owners.of(p.Files)...)
	for _, fix := range slices.Concat(units...) {
		p.Fixes = append(p.Fixes, fix.ID)
	}
	m := sp.messages.of(units)
	if dir := path.Dir(p.Files[0]); dir != "." {
		m.subject += " in " + display.Line(dir)
	}
	if n > 1 {
		m.subject += fmt.Sprintf(" (%d of %d)", i+1, n)
	}
	if len(p.Owners) > 0 {
		m.trailers = append(m.trailers, "Fixfloor-Owners: "+display.Line(strings.Join(p.Owners, " ")))
	}
	p.Subject = m.subject
	revisions, err := sp.try(ctx, units)
	if err != nil {
		return p, err
	}
	draft, err := sp.draft(ctx, revisions, m.String())
	if err == nil {
		p.Mail, err = sp.repo.Mail(ctx, draft)
	}
	return p, err
}
