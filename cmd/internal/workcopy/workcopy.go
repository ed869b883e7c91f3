// Package workcopy gives the measuring programs a copy of a module to work on,
// so that the original is only ever read.
package workcopy

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

// A Module is a module in a git repository of its own.
type Module struct{ Dir string }

// CopyFrom fills s with the module in src, without its history, and commits it.
func (s Module) CopyFrom(ctx context.Context, src string) error {
	files := os.DirFS(src)
	if _, err := fs.Stat(files, "go.mod"); err != nil {
		if _, err := fs.Stat(files, "go.work"); err != nil {
			return fmt.Errorf("%s has no go.mod or go.work", src)
		}
	}
	if err := os.CopyFS(s.Dir, source{files.(fs.ReadLinkFS)}); err != nil {
		return err
	}
	return s.Init(ctx)
}

// A source is a module without its history, our state, and special files.
type source struct{ fs.ReadLinkFS }

func (s source) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(s.ReadLinkFS, name)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == ".git" || name == ".fixfloor" && e.Name() == "state" || e.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	}), err
}

// Init makes a repository of the files in s, and commits them.
func (s Module) Init(ctx context.Context) error {
	if _, err := s.Git(ctx, "init", "--quiet", "--template="); err != nil {
		return err
	}
	_, err := s.Commit(ctx)
	return err
}

// Command returns a command that runs in the working copy, and is not led
// elsewhere by the caller's git or go.work.
func (s Module) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = s.Dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") || strings.HasPrefix(v, "GOWORK=")
	})
	return cmd
}

// Output runs a command that must succeed, and returns its standard output.
func (s Module) Output(ctx context.Context, name string, args ...string) (string, error) {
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
func (s Module) Git(ctx context.Context, args ...string) (string, error) {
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
func (s Module) Commit(ctx context.Context) (string, error) {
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
func (s Module) Lines() (int, error) {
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

// Main runs a measuring program until it ends or is interrupted.
func Main(name string, run func(ctx context.Context, args []string, stdout, stderr io.Writer) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

// TempDir makes a folder for the copies. If it is to be kept, TempDir names it
// on w, and cleanup does nothing.
func TempDir(prefix string, keep bool, w io.Writer) (dir string, cleanup func(), err error) {
	dir, err = os.MkdirTemp("", prefix)
	if err == nil && keep {
		fmt.Fprintln(w, "keeping", dir)
		return dir, func() {}, nil
	}
	return dir, func() { _ = os.RemoveAll(dir) }, err // the figures stand either way
}

// Fixfloor returns the absolute path of the program to measure: the named one
// or, if name is empty, one that it builds in dir from the current checkout.
func Fixfloor(ctx context.Context, name, dir string) (string, error) {
	if name == "" {
		out := dir + string(filepath.Separator)
		if _, err := (Module{"."}).Output(ctx, "go", "build", "-o", out, "github.com/fixfloor/fixfloor/cmd/fixfloor"); err != nil {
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
