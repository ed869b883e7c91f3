package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

var errUncommitted = errors.New("has changes of yours there that are not committed")

// A stage carries fixes over from the work tree to HEAD and the index, either
// of which may differ from it by the user's own work.
type stage struct {
	repo  *git.Repo
	files map[string]*staged
}

// A staged is a file as it was before the run, in the form that git stores.
type staged struct {
	*splitFile
	base, head, index   []byte
	headMode, indexMode string
	filtered            bool   // git converts the file, its line ends for instance
	committed           []byte // the work tree's form of what has been carried over
}

// A version is a file with some fixes made. Nil content is no file.
type version struct {
	file              *staged
	work, head, index []byte
}

func newStage(ctx context.Context, repo *git.Repo, sp *splitter) (*stage, error) {
	s := &stage{repo, make(map[string]*staged)}
	headModes, err := s.modes(ctx, "ls-tree", "-r", "-z", "HEAD")
	if err != nil {
		return nil, err
	}
	indexModes, err := s.modes(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	for name, f := range sp.files {
		file := &staged{splitFile: f, base: f.Before, committed: f.Before, headMode: headModes[name], indexMode: indexModes[name]}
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

// versions returns the files that the fixes in set change from the last commit.
// It looks only at the named ones, if any are named.
func (s *stage) versions(ctx context.Context, set map[int]bool, names []string) (versions []version, err error) {
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(s.files))
	}
	for _, name := range names {
		f := s.files[name]
		if f == nil {
			continue // a later fix took the edit back
		}
		v := version{file: f, work: f.content(set)}
		if edit.Same(v.work, f.committed) {
			continue
		}
		ours := v.work
		if f.filtered {
			if ours, err = s.clean(ctx, name, ours); err != nil {
				return nil, err
			}
		}
		var inHead, inIndex bool
		v.head, inHead = carry(f.base, ours, f.head)
		v.index, inIndex = carry(f.base, ours, f.index)
		if !inHead || !inIndex {
			return nil, fmt.Errorf("%s %w", name, errUncommitted)
		}
		versions = append(versions, v)
	}
	return versions, nil
}

// carry makes the change from base to ours in onto, unless onto differs from
// base in the same lines.
func carry(base, ours, onto []byte) ([]byte, bool) {
	if edit.Same(base, onto) {
		return ours, true
	}
	if base == nil || ours == nil || onto == nil {
		return nil, false
	}
	edits, ok := udiff.Merge(udiff.Lines(string(base), string(onto)), udiff.Lines(string(base), string(ours)))
	if !ok {
		return nil, false
	}
	merged, err := udiff.ApplyBytes(base, edits)
	return merged, err == nil
}

// commit commits the fixes in set and returns the commit's short ID, or "" if
// HEAD already has them. It goes through git commit with an index of its own,
// so hooks and signing work as usual and what the user staged stays staged.
func (s *stage) commit(ctx context.Context, set map[int]bool, message string) (id string, err error) {
	versions, err := s.versions(ctx, set, nil)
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
