package git

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// WorkTree returns how the files on disk differ from base, a commit or tree. They
// are as git would store them, whatever their line ends. New files count unless
// they are bulk, or ignored both now and by the rules of base.
func (r *Repo) WorkTree(ctx context.Context, base string) (changes []edit.Change, err error) {
	err = r.WithIndex(func(own *Repo) error {
		if err := own.borrowObjects(ctx); err != nil {
			return err
		}
		large, err := r.stage(ctx, own, base)
		if err != nil {
			return err
		}
		if err := own.updateIndex(ctx, large, "--info-only"); err != nil {
			return err
		}
		changes, err = own.Staged(ctx, base)
		return err
	})
	return changes, err
}

// Snapshot stores the work tree as [Repo.WorkTree] sees it from base, and returns
// the ID of its tree. Bulk stays as it is in the index. Nothing refers to the
// tree, so git collects it in time.
func (r *Repo) Snapshot(ctx context.Context, base string) (tree string, err error) {
	err = r.WithIndex(func(own *Repo) error {
		if _, err := r.stage(ctx, own, base); err != nil {
			return err
		}
		tree, err = own.Line(ctx, "write-tree")
		return err
	})
	return tree, err
}

// stage makes own's index that of the work tree, but for the tracked files that
// are bulk and may have changed, which it returns.
func (r *Repo) stage(ctx context.Context, own *Repo, base string) (large []string, err error) {
	if err := r.copyIndex(ctx, own.index); err != nil {
		return nil, err
	}
	tracked, err := r.raw(ctx, "diff-files", "--ignore-submodules=dirty", "--no-ext-diff", "-0")
	if err != nil {
		return nil, err
	}
	present, err := r.untracked(ctx, base)
	if err != nil {
		return nil, err
	}
	flagged, err := r.flagged(ctx, "*.go", ":(glob)**/testdata/**")
	if err != nil {
		return nil, err
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err := own.updateIndex(ctx, flagged, flag); err != nil {
			return nil, err
		}
	}
	present = append(present, flagged...)
	var gone []string
	for _, e := range tracked {
		switch {
		case e.unmerged:
			gone, present = append(gone, e.name), append(present, e.name)
		case e.after.mode == absent:
			gone = append(gone, e.name)
		case r.isBulk(e.name, sizeOnDisk(r.Path(e.name))):
			large = append(large, e.name)
		default:
			present = append(present, e.name)
		}
	}
	if err := r.checkSizes(present); err != nil {
		return nil, err
	}
	if err := own.updateIndex(ctx, gone, "--force-remove"); err != nil {
		return nil, err
	}
	return large, own.updateIndex(ctx, present, "--add", "--remove", "--replace")
}

// flagged lists the files among pathspecs that git has been told not to look at. The go command still does.
// Those that a sparse checkout leaves out are not among them.
func (r *Repo) flagged(ctx context.Context, pathspecs ...string) (names []string, err error) {
	isSparse := sync.OnceValue(func() bool {
		value, _ := r.Line(ctx, "config", "--bool", "core.sparseCheckout") // it fails if that is not set
		return value == "true"
	})
	out, err := r.Run(ctx, append([]string{"ls-files", "-v", "-z", "--"}, pathspecs...)...)
	for _, line := range fields(out) {
		tag, name, _ := strings.Cut(line, " ")
		if (tag == "S" || tag == strings.ToLower(tag)) && (disk.Exists(r.Path(name)) || !isSparse()) {
			names = append(names, name)
		}
	}
	return names, err
}

func (r *Repo) updateIndex(ctx context.Context, names []string, flags ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := r.RunWith(ctx, strings.Join(names, "\x00")+"\x00", slices.Concat([]string{"update-index", "-z"}, flags, []string{"--stdin"})...)
	return err
}

// borrowObjects gives a repository from [Repo.WithIndex] a store of its own for
// new objects, which goes when the index does.
func (r *Repo) borrowObjects(ctx context.Context) error {
	shared, err := r.GitPath(ctx, "objects")
	if err != nil {
		return err
	}
	dir := filepath.Join(filepath.Dir(r.index), "objects")
	r.Env = append(r.Env, "GIT_OBJECT_DIRECTORY="+dir)
	r.config = append(r.config, "-c", "core.looseCompression=0")
	return disk.Replace(filepath.Join(dir, "info", "alternates"), []byte(shared+"\n"), 0o600)
}

// untracked lists the files that are not in the index and count all the same.
func (r *Repo) untracked(ctx context.Context, base string) ([]string, error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	hidden, err := r.hidden(ctx, base)
	return slices.DeleteFunc(append(fields(out), hidden...), func(name string) bool {
		if strings.HasSuffix(name, "/") { // a repository of its own
			return true
		}
		return !r.matters(name) && (sizeOnDisk(r.Path(name)) > untrackedSize || isLocked(r.Path(name)))
	}), err
}

func isLocked(path string) bool {
	f, err := os.Open(path)
	if err == nil {
		_ = f.Close() // it was not even read
	}
	return os.IsPermission(err)
}

// hidden lists the new files that matter and that only a rule newer than base
// ignores. The go command reads no .gitignore, so they take part in every test.
func (r *Repo) hidden(ctx context.Context, base string) (names []string, err error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	var wanted []string                // objects of base
	untracked := make(map[string]bool) // folders with no tracked file, and so no test
	for _, name := range fields(out) {
		if dir, ok := strings.CutSuffix(name, "/"); ok {
			untracked[dir] = true
			continue
		}
		if untracked[path.Dir(name)] || strings.Contains(name, "\n") || !r.matters(name) {
			continue
		}
		names, wanted = append(names, name), append(wanted, base+":"+name)
		for dir := name; dir != "."; {
			dir = path.Dir(dir)
			wanted = append(wanted, base+":"+path.Join(dir, ".gitignore"))
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	slices.Sort(wanted)
	old, err := r.blobs(ctx, slices.Compact(wanted))
	if err != nil {
		return nil, err
	}
	rules := make(map[string][]byte)
	for object, data := range old {
		if name := strings.TrimPrefix(object, base+":"); path.Base(name) == ".gitignore" {
			rules[name] = data
		}
	}
	ignored, err := r.ignoredUnder(ctx, rules, names)
	return slices.DeleteFunc(names, func(name string) bool { return ignored[name] || old[base+":"+name] != nil }), err
}

// ignoredUnder reports which of names git would ignore if these were the only
// .gitignore files.
func (r *Repo) ignoredUnder(ctx context.Context, rules map[string][]byte, names []string) (_ map[string]bool, err error) {
	gitDir, err := r.Line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "fixfloor-ignore")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	tree := &Repo{Root: dir, Env: append(Environ(), "GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir)}
	for name, data := range rules {
		if err := disk.Replace(tree.Path(name), data, 0o600); err != nil {
			return nil, err
		}
	}
	// "./" keeps a leading colon literal.
	out, err := tree.RunWith(ctx, "./"+strings.Join(names, "\x00./")+"\x00", "check-ignore", "-z", "--stdin", "--no-index")
	if err != nil && !Exited(err, 1) { // 1 means that none is ignored
		return nil, err
	}
	ignored := make(map[string]bool)
	for _, name := range fields(out) {
		ignored[path.Clean(name)] = true
	}
	return ignored, nil
}

// WorkTrees returns the roots of the repository's work trees that are there,
// this one among them. The first is the main one, unless the repository is bare.
func (r *Repo) WorkTrees(ctx context.Context) (roots []string, err error) {
	out, err := r.Run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.Lines(string(out)) {
		if dir, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "worktree "); ok {
			if root, err := disk.RealPath(dir); err == nil && disk.Exists(filepath.Join(root, ".git")) && !slices.Contains(roots, root) {
				roots = append(roots, root)
			}
		}
	}
	if !slices.Contains(roots, r.Root) { // git lists a submodule by its git folder
		roots = slices.Insert(roots, 0, r.Root)
	}
	return roots, err
}

// Nested returns the roots of the submodules and other repositories in the work
// tree. It does not look below the top of an ignored folder.
func (r *Repo) Nested(ctx context.Context) (roots []string, err error) {
	for _, flags := range [][]string{{"--stage"}, {"--others", "--exclude-standard"}, {"--others", "--exclude-standard", "--ignored", "--directory"}} {
		out, err := r.Run(ctx, append([]string{"ls-files", "-z"}, flags...)...)
		if err != nil {
			return nil, err
		}
		for _, name := range fields(out) {
			if flags[0] == "--stage" && strings.HasPrefix(name, submodule) {
				_, name, _ = strings.Cut(name+"/", "\t")
			}
			if strings.HasSuffix(name, "/") && disk.Exists(r.Path(name+".git")) {
				roots = append(roots, r.Path(name))
			}
		}
	}
	return roots, nil
}
