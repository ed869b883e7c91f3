// Package specimen gives the measuring programs a copy of a module to work on,
// so that the original is only ever read.
package specimen

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Specimen is a module in a git repository of its own.
type Specimen struct{ Dir string }

// Copy copies the module in src, without its history, to dir and commits it.
func Copy(ctx context.Context, src, dir string) (Specimen, error) {
	files := os.DirFS(src)
	if _, err := fs.Stat(files, "go.mod"); err != nil {
		if _, err := fs.Stat(files, "go.work"); err != nil {
			return Specimen{}, fmt.Errorf("%s has no go.mod or go.work", src)
		}
	}
	err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		to := filepath.Join(dir, filepath.FromSlash(name))
		switch {
		case d.Name() == ".git" || name == ".fixfloor/state":
			if d.IsDir() {
				return fs.SkipDir
			}
		case d.IsDir():
			return os.MkdirAll(to, 0o777)
		case d.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(files, name)
			if err != nil {
				return err
			}
			return os.Symlink(target, to)
		case d.Type().IsRegular():
			info, err := d.Info()
			if err != nil {
				return err
			}
			data, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			return os.WriteFile(to, data, info.Mode().Perm()|0o600) // the module cache is read-only
		}
		return nil
	})
	if err != nil {
		return Specimen{}, err
	}
	return Init(ctx, dir)
}

// Init makes a specimen of the module in dir, which it may then change.
func Init(ctx context.Context, dir string) (Specimen, error) {
	s := Specimen{dir}
	if _, err := s.Git(ctx, "init", "--quiet", "--template="); err != nil {
		return s, err
	}
	_, err := s.Commit(ctx)
	return s, err
}

// Command returns a command that runs in the specimen, and is not led
// elsewhere by the caller's git or go.work.
func (s Specimen) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = s.Dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") || strings.HasPrefix(v, "GOWORK=")
	})
	return cmd
}

// Output runs a command that must succeed, and returns its standard output.
func (s Specimen) Output(ctx context.Context, name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := s.Command(ctx, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return string(out), nil
}

// Git runs git, whatever the user's configuration says of names and hooks.
func (s Specimen) Git(ctx context.Context, args ...string) (string, error) {
	var all []string
	for _, setting := range []string{
		"user.name=fixfloor", "user.email=fixfloor@example.com", "commit.gpgSign=false",
		"core.hooksPath=" + os.DevNull, "core.autocrlf=false", "gc.auto=0", "maintenance.auto=false",
	} {
		all = append(all, "-c", setting)
	}
	return s.Output(ctx, "git", append(all, args...)...)
}

// Commit commits the work tree, and returns the commit's name.
func (s Specimen) Commit(ctx context.Context) (string, error) {
	// A file that is tracked in the original may match an ignore rule.
	if _, err := s.Git(ctx, "add", "--all", "--force", "--", ".", ":!.fixfloor/state"); err != nil {
		return "", err
	}
	if _, err := s.Git(ctx, "commit", "--quiet", "--allow-empty", "--message=state"); err != nil {
		return "", err
	}
	name, err := s.Git(ctx, "rev-parse", "HEAD")
	return strings.TrimSpace(name), err
}

// Lines counts the lines of Go, outside vendor and testdata.
func (s Specimen) Lines() (int, error) {
	lines := 0
	err := filepath.WalkDir(s.Dir, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case d.IsDir() && slices.Contains([]string{".git", "vendor", "testdata"}, d.Name()):
			return fs.SkipDir
		case d.Type().IsRegular() && strings.HasSuffix(path, ".go"):
			var data []byte
			data, err = os.ReadFile(path)
			lines += bytes.Count(data, []byte("\n"))
		}
		return err
	})
	return lines, err
}

// Fixfloor returns the absolute path of the program to measure: the named one
// or, if name is empty, one that it builds in dir from the current checkout.
func Fixfloor(ctx context.Context, name, dir string) (string, error) {
	if name == "" {
		out := dir + string(filepath.Separator)
		if _, err := (Specimen{"."}).Output(ctx, "go", "build", "-o", out, "github.com/fixfloor/fixfloor/cmd/fixfloor"); err != nil {
			return "", fmt.Errorf("run this in fixfloor's checkout, or name a binary with -fixfloor: %w", err)
		}
		name = filepath.Join(dir, "fixfloor")
	}
	return Find(name)
}

// Find returns the absolute path of a program, which holds in any folder.
func Find(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
