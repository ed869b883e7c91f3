package upgrade

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// A raising is the edits to module files that raise some go lines.
type raising struct {
	to      Version
	old     *workspace.Workspace // every module of the repository, as it was
	lines   []goLine
	changes []edit.Change
	imports []string // all packages that the raised modules build with
	notes   []string
}

// raise works out the edits in a scratch copy, where the go command has its say.
func raise(ctx context.Context, s *pipeline.Session, to Version) (r *raising, err error) {
	whole, err := wholeOf(ctx, s)
	if err != nil {
		return nil, err
	}
	r = &raising{to: to, old: whole}
	if r.lines, err = linesBelow(s.Snapshot, whole.Modules, to); err != nil || len(r.lines) == 0 {
		return r, err
	}
	work, err := scratch.New(ctx, s.Workspace.Root)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, work.Remove()) }()
	for _, line := range r.lines {
		if err := r.raiseOne(ctx, work, line); err != nil {
			return nil, err
		}
	}
	for _, line := range r.lines {
		if err := r.collect(ctx, work, s, line); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// raiseOne raises a go line in the copy.
func (r *raising) raiseOne(ctx context.Context, work *scratch.Copy, line goLine) error {
	dir := path.Dir(line.file)
	// Go 1.17 wants indirect requirements listed, and 1.21 more checksums. Told of
	// the new version, tidy adds them and keeps the versions that were selected.
	if line.isModule() && len(line.mod.Require) > 0 && line.from.before("1.21") {
		err := tidy(ctx, work, dir, r.to)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			r.notes = append(r.notes, fmt.Sprintf("run go mod tidy for %s, which may lack indirect requirements; it failed here: %v", line.file, err))
		}
	}
	data, err := os.ReadFile(filepath.Join(work.Dir, line.file))
	if err != nil {
		return err
	}
	if data, err = withGoLine(line.file, data, r.to); err != nil {
		return err
	}
	return work.Write(line.file, data)
}

const vendorList = "vendor/modules.txt"

// tidy brings a module's go.mod, go.sum and list of vendored modules up to date.
func tidy(ctx context.Context, work *scratch.Copy, dir string, to Version) error {
	off := []string{"GOWORK=off"}
	if _, err := output(ctx, work.Run, dir, off, "go", "mod", "tidy", "-go="+string(to)); err != nil || !disk.Exists(filepath.Join(work.Dir, dir, vendorList)) {
		return err
	}
	// The vendored files stay as they are, since people patch them.
	const fresh = "_fixfloor_vendor"
	if _, err := output(ctx, work.Run, dir, off, "go", "mod", "vendor", "-o", fresh); err != nil {
		return err
	}
	return os.Rename(filepath.Join(work.Dir, dir, fresh, path.Base(vendorList)), filepath.Join(work.Dir, dir, vendorList))
}

// collect checks that the go command takes a raised file, and notes what changed.
func (r *raising) collect(ctx context.Context, work *scratch.Copy, s *pipeline.Session, line goLine) error {
	dir, files := path.Dir(line.file), []string{line.file}
	if line.isModule() {
		env := []string{"GOWORK=off"}
		if line.work != "" {
			env = []string{"GOWORK=" + filepath.Join(work.Dir, line.work)}
		}
		out, err := output(ctx, work.Run, dir, env, "go", "list", "-e", "-deps", "-test", "-tags="+strings.Join(s.Policy.Tags, ","), "./...")
		if err != nil {
			return fmt.Errorf("nothing was changed, as the go command refuses %s with go %s: %w\n%s", line.file, r.to, err, strings.Join(r.notes, "\n"))
		}
		r.imports = append(r.imports, strings.Fields(out)...)
		files = append(files, path.Join(dir, "go.sum"), path.Join(dir, vendorList))
	}
	for _, file := range files {
		after, err := disk.Read(filepath.Join(work.Dir, file))
		if err != nil {
			return err
		}
		before := s.Snapshot.Read(file)
		if bytes.Contains(before, []byte("\r\n")) && !bytes.Contains(after, []byte("\r\n")) && after != nil {
			after = bytes.ReplaceAll(after, []byte("\n"), []byte("\r\n"))
		}
		if !bytes.Equal(before, after) {
			r.changes = append(r.changes, edit.Change{File: file, Before: before, After: after})
		}
	}
	return nil
}

// output runs a go command in dir, and returns its standard output.
func output(ctx context.Context, run func(context.Context, scratch.Command) (scratch.Result, error), dir string, env []string, args ...string) (string, error) {
	var out strings.Builder
	result, err := run(ctx, scratch.Command{Args: args, Dir: dir, Env: env, Stdout: &out})
	if err != nil || result.OK() {
		return out.String(), err
	}
	var said []string
	for line := range strings.Lines(result.Output) {
		if !strings.HasPrefix(line, "go: downloading ") && !strings.HasPrefix(line, "go: finding ") {
			said = append(said, strings.TrimSpace(line))
		}
	}
	return "", errors.New(cmp.Or(strings.Join(said[:min(len(said), 6)], " "), "go "+args[1]+" failed"))
}
