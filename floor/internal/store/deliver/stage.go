package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/undo"
)

var errUncommitted = errors.New("has changes of yours there that are not committed")

// A stage carries fixes over from the work tree to HEAD and the index, either
// of which may differ from it by the user's own work.
type stage struct {
	repo  *git.Repo
	src   undo.Source
	files map[string]*staged
}

// A staged is a file as it was before the run, in the form that git stores.
type staged struct {
	edit.Change
	fixes               []patch.Fix // see [undo.Patchers]
	base, head, index   []byte
	headMode, indexMode string
	filtered            bool   // git converts the file, its line ends for instance
	committed           []byte // the work tree's form of what has been carried over

	lastIDs []string // the fixes of the last replay, which gave last
	last    []byte
}

// A version is a file with some fixes made. Nil content is no file.
type version struct {
	file              *staged
	work, head, index []byte
}

func newStage(ctx context.Context, repo *git.Repo, b journal.Batch, src undo.Source) (*stage, error) {
	s := &stage{repo, src, make(map[string]*staged)}
	headModes, err := s.modes(ctx, "ls-tree", "-r", "-z", "HEAD")
	if err != nil {
		return nil, err
	}
	indexModes, err := s.modes(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	for _, f := range b.Changes {
		name := f.File
		file := &staged{Change: f, fixes: undo.Patchers(b.Fixes, name), base: f.Before, committed: f.Before, headMode: headModes[name], indexMode: indexModes[name]}
		s.files[name] = file
		for rev, content := range map[string]*[]byte{"HEAD": &file.head, "": &file.index} {
			if *content, err = disk.Optional(repo.ReadFile(ctx, rev, name)); err != nil {
				return nil, err
			}
		}
		if file.filtered = f.Before == nil || !edit.Same(f.Before, file.head); file.filtered {
			if file.base, err = s.clean(ctx, name, f.Before); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *stage) modes(ctx context.Context, args ...string) (map[string]string, error) {
	out, err := s.repo.Run(ctx, args...)
	modes := make(map[string]string)
	for entry := range strings.SplitSeq(string(out), "\x00") {
		if info, name, ok := strings.Cut(entry, "\t"); ok {
			modes[name], _, _ = strings.Cut(info, " ")
		}
	}
	return modes, err
}

// clean returns content as git would store it under name.
func (s *stage) clean(ctx context.Context, name string, content []byte) ([]byte, error) {
	if content == nil {
		return nil, nil
	}
	id, err := s.store(ctx, content, "--path="+name)
	if err != nil {
		return nil, err
	}
	out, err := s.repo.Run(ctx, "cat-file", "blob", id)
	return append([]byte{}, out...), err
}

func (s *stage) store(ctx context.Context, content []byte, filters string) (id string, err error) {
	out, err := s.repo.RunWith(ctx, string(content), "hash-object", "-w", "--stdin", filters)
	return strings.TrimSpace(string(out)), err
}

// content returns f with only the fixes in set made, or nil if there is then no
// such file. Fixes are made round by round but committed rule by rule, so it can
// fail with errBuildsOn.
func (s *stage) content(f *staged, set map[string]bool) ([]byte, error) {
	var ids []string
	for _, fix := range f.fixes {
		if set[fix.ID] {
			ids = append(ids, fix.ID)
		}
	}
	switch {
	case len(ids) == len(f.fixes): // a file that no fix claims goes with the first
		return f.After, nil
	case len(ids) == 0:
		return f.Before, nil
	case !slices.Equal(ids, f.lastIDs):
		v, err := undo.Replay(f.Change, f.fixes, set, s.src.PackageName)
		if err != nil || v.LostImports {
			return nil, errBuildsOn
		}
		f.lastIDs, f.last = ids, v.Text
	}
	return f.last, nil
}

// ready reports whether set, which has fix, also has all that fix builds on.
func (s *stage) ready(fix patch.Fix, set map[string]bool) bool {
	return !slices.ContainsFunc(fix.Patches, func(p patch.Patch) bool {
		f := s.files[p.File]
		if f == nil || fix.Round == f.fixes[0].Round {
			return false
		}
		_, err := s.content(f, set)
		return err != nil
	})
}

// versions returns the files that the fixes in set change from the last commit.
// If any patches are given, it looks only at their files.
func (s *stage) versions(ctx context.Context, set map[string]bool, only ...patch.Patch) (versions []version, err error) {
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		f := s.files[name]
		if len(only) > 0 && !slices.ContainsFunc(only, func(p patch.Patch) bool { return p.File == name }) {
			continue
		}
		v := version{file: f}
		if v.work, err = s.content(f, set); err != nil {
			return nil, err
		}
		if edit.Same(v.work, f.committed) {
			continue
		}
		ours := v.work
		if f.filtered {
			if ours, err = s.clean(ctx, name, ours); err != nil {
				return nil, err
			}
		}
		var headConflict, indexConflict int
		v.head, headConflict = undo.Merge(f.base, ours, f.head)
		v.index, indexConflict = undo.Merge(f.base, ours, f.index)
		if headConflict > 0 || indexConflict > 0 {
			return nil, fmt.Errorf("%s %w", name, errUncommitted)
		}
		versions = append(versions, v)
	}
	return versions, nil
}

// commit commits the fixes in set and returns the commit's short ID, or "" if
// HEAD already has them. It goes through git commit with an index of its own,
// so hooks and signing work as usual and what the user staged stays staged.
func (s *stage) commit(ctx context.Context, set map[string]bool, message string) (id string, err error) {
	versions, err := s.versions(ctx, set)
	if err != nil {
		return "", err
	}
	var forHead, forIndex strings.Builder
	for _, v := range versions {
		if err := cmp.Or(
			s.entry(ctx, &forHead, v.file.headMode, v.file.File, v.head),
			s.entry(ctx, &forIndex, v.file.indexMode, v.file.File, v.index),
		); err != nil {
			return "", err
		}
	}
	err = s.repo.WithIndex(func(own *git.Repo) error {
		if _, err := own.Run(ctx, "read-tree", "HEAD"); err != nil {
			return err
		}
		if _, err := own.RunWith(ctx, forHead.String(), "update-index", "-z", "--index-info"); err != nil {
			return err
		}
		// From here on, stopping would leave the index behind HEAD. Ctrl-C still
		// reaches a slow hook, and then there is no commit.
		ctx := context.WithoutCancel(ctx)
		if _, differs := own.Run(ctx, "diff-index", "--cached", "--quiet", "HEAD", "--"); differs != nil {
			if _, err := own.RunWith(ctx, message, "commit", "--quiet", "--cleanup=whitespace", "--file=-"); err != nil {
				return err
			}
			if id, err = s.repo.Line(ctx, "rev-parse", "--short", "HEAD"); err != nil {
				return err
			}
		}
		for _, v := range versions {
			v.file.committed = v.work
		}
		_, err := s.repo.RunWith(ctx, forIndex.String(), "update-index", "-z", "--index-info")
		return err
	})
	return id, err
}

// entry stores content, and writes its line for update-index --index-info.
func (s *stage) entry(ctx context.Context, w *strings.Builder, mode, name string, content []byte) error {
	id, err := s.store(ctx, content, "--no-filters")
	if content == nil {
		mode = "0"
	}
	fmt.Fprintf(w, "%s %s\t%s\x00", cmp.Or(mode, "100644"), id, name)
	return err
}
