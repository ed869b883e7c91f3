// Package git asks the git program about a repository, and gives diffs as
// whole files before and after. Apart from [Repo.Commit], [Repo.SetIndex] and what a
// caller hands to [Repo.Run], nothing here changes the work tree, the index or a ref.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoRepository reports a folder that is in no work tree.
var ErrNoRepository = errors.New("not in a git repository")

// A Repo is a repository with a work tree.
type Repo struct {
	// Root is the top of the work tree. Every file name that the methods take
	// or give is relative to it, with forward slashes.
	Root string
	// Env, if not nil, takes the place of this process's environment.
	Env []string

	// Matters reports whether a file other than Go code is needed whatever its size.
	// If not, a large one is bulk, which is neither read nor stored. It may be nil.
	Matters func(name string) bool

	index  string   // see [Repo.WithIndex]
	config []string // git's own options
}

// At returns the repository at root, which need not be the one that this process's
// environment names.
func At(root string) *Repo { return &Repo{Root: root, Env: Environ()} }

// Environ returns the environment without the variables by which a git hook is
// pointed at the user's repository.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}, name)
	})
}

// Open returns the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := (&Repo{Root: dir}).Line(ctx, "rev-parse", "--show-toplevel")
	if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Stderr, "not a git repository") {
		if abs, err := filepath.Abs(dir); err == nil {
			dir = abs
		}
		return nil, fmt.Errorf("%s: %w", dir, ErrNoRepository)
	}
	if err != nil {
		return nil, err
	}
	return &Repo{Root: filepath.FromSlash(out)}, nil
}

// An Error is a git command that ran and failed.
type Error struct {
	Args   []string
	Code   int
	Stderr string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit status %d", e.Args[0], e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Args[0], strings.TrimPrefix(e.Stderr, "fatal: "))
}

// Run runs git at the root and returns its standard output.
func (r *Repo) Run(ctx context.Context, args ...string) ([]byte, error) {
	return r.RunWith(ctx, "", args...)
}

// Line is like [Repo.Run] for a command that prints one line.
func (r *Repo) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, args...)
	return strings.TrimRight(string(out), "\r\n"), err
}

// RunWith is like [Repo.Run], with standard input.
func (r *Repo) RunWith(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	cmd, stderr := r.command(ctx, args)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return out, failure(args, err, stderr)
}

func (r *Repo) command(ctx context.Context, args []string) (cmd *exec.Cmd, stderr *bytes.Buffer) {
	cmd = exec.CommandContext(ctx, "git", slices.Concat(r.config, args)...)
	stderr = new(bytes.Buffer)
	cmd.Dir, cmd.Env, cmd.Stderr = r.Root, r.Env, stderr
	// Without optional locks git does not refresh the index as it reads it.
	cmd.Env = append(cmd.Environ(), "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C")
	return cmd, stderr
}

// failure returns the error, if any, of a git command that has ended with err.
func failure(args []string, err error, stderr *bytes.Buffer) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{Args: args, Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	if err != nil {
		return fmt.Errorf("running git: %w", err)
	}
	return nil
}

// Path returns the place on disk of a file of the work tree.
func (r *Repo) Path(name string) string { return filepath.Join(r.Root, filepath.FromSlash(name)) }

// GitPath returns the place on disk of a file in the work tree's git folder,
// such as "index".
func (r *Repo) GitPath(ctx context.Context, name string) (string, error) {
	return r.Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
}

// Files lists the work tree: tracked files, and new ones that are not ignored.
// A tracked file may be missing from the disk.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	out, err := r.Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	return fields(out), err
}

// fields splits the output of a command run with -z.
func fields(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// Exited reports whether err is git's exit with the given status.
func Exited(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == code
}
