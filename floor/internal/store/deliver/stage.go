package deliver

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/prove/typecheck"
	"github.com/fixfloor/fixfloor/floor/internal/store/undo"
)

// An obstacle is why some fixes cannot be committed, though others may.
type obstacle string

func (o obstacle) Error() string { return string(o) }

func isObstacle(err error) bool {
	_, ok := errors.AsType[obstacle](err)
	return ok
}

const errBuildsOn obstacle = "it builds on a fix that is not committed"

// A stage carries a plan's fixes over from the work tree to HEAD, which may differ
// from it by the user's own work.
type stage struct {
	repo     *git.Repo
	work     *workspace.Workspace // with all fixes made
	fixes    []patch.Fix
	files    map[string]*staged
	lost     fixSet // those that hold only with the user's own work
	done     fixSet // those that have been carried over
	verifier typecheck.Verifier

	// The rest is what [stage.look] last saw.
	parent      string
	head, index git.Listing
	code        *workspace.Workspace // as parent has it
}

// A staged is a file that the fixes edit.
type staged struct {
	edit.Change
	fixes    []patch.Fix // see [undo.Patchers]
	carried  forms       // with the fixes that are done
	filtered bool        // git may convert the file, its line ends for instance
	excluded error       // why it belongs in no commit

	head, index []byte
	overtaken   bool // by another's commit, while we ran

	lastIDs []string // the fixes of the last replay, which gave last
	last    forms
}

// forms are a file's content on disk, and as git stores that. Nil is no file.
type forms struct{ work, stored []byte }

// A revision is a file with some more fixes made.
type revision struct {
	file *staged
	forms
	head []byte // with the same change made in HEAD's content
}

func newStage(ctx context.Context, repo *git.Repo, plan *pipeline.Plan) (_ *stage, err error) {
	s := &stage{repo: repo, work: plan.After, fixes: plan.Fixes, files: make(map[string]*staged)}
	for _, c := range plan.Changes {
		s.files[c.File] = &staged{Change: c, fixes: undo.Patchers(plan.Fixes, c.File)}
	}
	if err := s.look(ctx); err != nil {
		return nil, err
	}
	for _, f := range s.files {
		f.filtered = f.Before == nil || !edit.Same(f.Before, f.head)
		if f.excluded = s.exclusion(ctx, f); f.excluded != nil {
			continue
		}
		if f.carried, err = s.formsOf(ctx, f, f.Before); err != nil {
			return nil, err
		}
	}
	if plan.Lost != nil {
		s.lost, err = s.findLost(ctx, plan)
	}
	return s, err
}

// findLost returns the fixes of a plan that hold only with what the user had changed before the run.
func (s *stage) findLost(ctx context.Context, plan *pipeline.Plan) (fixSet, error) {
	overlay, err := s.repo.Stored(ctx, s.parent)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(overlay, func(name string, head []byte) bool {
		f := s.files[name]
		return f != nil && (f.excluded != nil || path.Base(name) == "go.mod" || edit.Same(f.carried.stored, head))
	})
	lost, err := plan.Lost(ctx, overlay)
	if err != nil {
		return nil, err
	}
	// A commit's edits go into the index too, which may have a third version.
	third := make(map[string][]byte)
	for name, f := range s.files {
		if f.excluded == nil && f.index != nil && !edit.Same(f.index, f.head) && !edit.Same(f.index, f.carried.stored) {
			third[name] = f.index
		}
	}
	inIndex, err := plan.Lost(ctx, third)
	all := make(fixSet)
	maps.Copy(all, lost)
	maps.Copy(all, inIndex)
	return all, err
}

// look reads HEAD and the index, which others may change at any time.
func (s *stage) look(ctx context.Context) (err error) {
	if s.parent, err = s.repo.Head(ctx); err != nil {
		return err
	}
	if s.head, err = s.repo.List(ctx, s.parent); err != nil {
		return err
	}
	if s.index, err = s.repo.List(ctx, ""); err != nil {
		return err
	}
	// An ignored file, such as a generator's output, is taken to be there in any checkout.
	others, err := s.repo.Stored(ctx, s.parent, "*.go")
	if err != nil {
		return err
	}
	ours := slices.Collect(maps.Keys(s.files))
	head, headErr := s.repo.Contents(ctx, s.head, ours)
	maps.Copy(head, others)
	index, indexErr := s.repo.Contents(ctx, s.index, ours)
	for name, f := range s.files {
		f.head, f.index = head[name], index[name]
	}
	maps.DeleteFunc(head, func(name string, _ []byte) bool { return s.head.Submodule(name) != "" })
	s.code = s.work.With(head)
	return cmp.Or(headErr, indexErr)
}

// exclusion returns the obstacle if f belongs in no commit of this repository.
func (s *stage) exclusion(ctx context.Context, f *staged) error {
	if s.head[f.File] != (git.Blob{}) {
		return nil
	}
	if dir := s.index.Submodule(f.File); dir != "" {
		return obstacle(f.File + " is in the submodule " + dir + "; commit it there")
	}
	for dir := path.Dir(f.File); dir != "."; dir = path.Dir(dir) {
		if disk.Exists(s.repo.Path(dir + "/.git")) {
			return obstacle(f.File + " is in another repository, " + dir + "; commit it there")
		}
	}
	if _, err := s.repo.Run(ctx, "check-ignore", "--quiet", "./"+f.File); err == nil {
		return obstacle(f.File + " is ignored by git")
	}
	if f.Before != nil {
		return obstacle(f.File + " is a new file of yours, and in no commit yet")
	}
	return nil
}

func (s *stage) formsOf(ctx context.Context, f *staged, work []byte) (forms, error) {
	if !f.filtered {
		return forms{work, work}, nil
	}
	stored, err := s.repo.Clean(ctx, f.File, work)
	return forms{work, stored}, err
}

// made returns the IDs of those of f's fixes that are in set.
func (f *staged) made(set fixSet) (ids []string) {
	for _, fix := range f.fixes {
		if set[fix.ID] {
			ids = append(ids, fix.ID)
		}
	}
	return ids
}

// content returns f with only the fixes in set made. Fixes are made round by round
// but committed rule by rule, so it can fail with errBuildsOn.
func (f *staged) content(set fixSet, nameOf func(string) string) ([]byte, error) {
	if len(f.made(set)) == len(f.fixes) {
		return f.After, nil
	}
	v, err := undo.Replay(f.Change, f.fixes, set, nameOf)
	if err != nil || v.LostImports {
		return nil, errBuildsOn
	}
	return v.Text, nil
}

// revise returns f with the fixes in set made.
func (s *stage) revise(ctx context.Context, f *staged, set fixSet) (revision, error) {
	if f.excluded != nil {
		return revision{}, f.excluded
	}
	if ids := f.made(set); ids == nil || !slices.Equal(ids, f.lastIDs) {
		work, err := f.content(set, s.work.PackageName)
		if err != nil {
			return revision{}, err
		}
		if f.last, err = s.formsOf(ctx, f, work); err != nil {
			return revision{}, err
		}
		f.lastIDs = ids
	}
	head, headConflict := undo.Merge(f.carried.stored, f.last.stored, f.head)
	_, indexConflict := undo.Merge(f.carried.stored, f.last.stored, f.index)
	switch {
	case headConflict > 0 && f.overtaken:
		return revision{}, obstacle(f.File + " was changed there by a commit made meanwhile")
	case headConflict > 0 || indexConflict > 0:
		return revision{}, obstacle(f.File + " has changes of yours there that are not committed")
	}
	return revision{f, f.last, head}, nil
}

// try returns the files of a commit that adds units to the fixes that are done, or
// the obstacle to it.
func (s *stage) try(ctx context.Context, units []unit) (revisions []revision, err error) {
	set := s.done.with(units...)
	var changes []edit.Change
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		f := s.files[name]
		unclaimed := len(f.fixes) == 0 && f.excluded == nil && len(s.done) == 0 // it goes with the first
		if !unclaimed && len(f.made(set)) == len(f.made(s.done)) {
			continue
		}
		v, err := s.revise(ctx, f, set)
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, v)
		changes = append(changes, edit.Change{File: name, Before: f.head, After: v.head})
	}
	if err := s.verifier.Verify(s.code, changes, true); err != nil {
		return nil, obstacle("it does not build without work that is not committed: " + err.Error())
	}
	if slices.ContainsFunc(slices.Concat(units...), func(fix patch.Fix) bool { return s.lost[fix.ID] }) {
		return nil, obstacle("it would not be applied without work that is not committed")
	}
	return revisions, nil
}

// admit returns as many of units as can go in one commit, and tells leave of each
// of the others.
func (s *stage) admit(ctx context.Context, units []unit, leave func(unit, error)) (admitted []unit, err error) {
	var bisect func([]unit) error
	bisect = func(units []unit) error {
		together := slices.Concat(admitted, units)
		switch _, err := s.try(ctx, together); {
		case err == nil:
			admitted = together
		case !isObstacle(err):
			return err
		case len(units) == 1:
			leave(units[0], err)
		default:
			return cmp.Or(bisect(units[:len(units)/2]), bisect(units[len(units)/2:]))
		}
		return nil
	}
	err = bisect(units)
	return admitted, err
}

// draft returns the commit that makes revisions. It has no files if HEAD has them already.
func (s *stage) draft(ctx context.Context, revisions []revision, message string) (d git.Draft, err error) {
	d = git.Draft{Parent: s.parent, Files: make(git.Listing), Message: message}
	for _, v := range revisions {
		if name := v.file.File; err == nil && !edit.Same(v.head, v.file.head) {
			d.Files[name], err = s.repo.Store(ctx, s.head[name], v.head)
		}
	}
	return d, err
}
