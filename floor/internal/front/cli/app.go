package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/deliver"
)

// An app is one run of the program.
type app struct {
	built          []*analysis.Analyzer // into the program
	suite          []*analysis.Analyzer // those, and once the config is read the repository's own
	stdin          io.Reader
	stdout, stderr io.Writer
	progress       *progress
	cache          *cache.Cache // set once a session is open
	opened         bool         // the config's faults have been told
	flags

	root, realDir string // see [app.findRoot]

	// These say how far beyond the work tree a command may take its fixes.
	grants deliver.Grants
	client *deliver.Client
}

// warn tells the person something on standard error.
func (a *app) warn(message string) {
	a.progress.clear()
	fmt.Fprintln(a.stderr, "fixfloor:", display.Message(message))
}

func (a *app) warnOf(problems []verdict.Problem) {
	for _, problem := range problems {
		a.warn(display.Line(problem.Message))
	}
}

// findRoot sets a.root. It comes before each command that works on a repository.
func (a *app) findRoot(*cobra.Command, []string) (err error) {
	if a.realDir, err = disk.RealPath(a.Dir); err != nil {
		return err
	}
	a.root, err = workspace.FindRoot(a.realDir)
	return err
}

// path returns the path of a file that the command line names.
func (a *app) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.Dir, name)
}

// reader returns a function that reads the files of the repository at root.
func reader(root string) func(name string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		return limit.ReadFile(filepath.Join(root, filepath.FromSlash(name)))
	}
}

// config returns the policy in the work tree with the flags laid over it, and
// the analyzers that they choose.
func (a *app) config() (pipeline.Config, error) {
	cfg, err := a.Config(a.built)
	a.cache = cache.Default()
	cfg.Cache, cfg.Progress = a.cache, a.progress.update
	if err == nil {
		a.suite = cfg.Suite
		cfg.Scope.All = *cmp.Or(a.all, &cfg.Policy.All)
	}
	return cfg, err
}

// open loads the workspace, with the modules of scope beside those that the flags choose.
func (a *app) open(ctx context.Context, scope workspace.Scope) (*pipeline.Session, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	scope.All = scope.All || cfg.Scope.All
	cfg.Scope = scope
	s, err := pipeline.Open(ctx, cfg)
	if err == nil && !a.opened {
		a.opened = true
		if len(cfg.Unrun) > 0 {
			a.warn("these linters are left to golangci-lint: " + display.Line(strings.Join(cfg.Unrun, ", ")))
		}
		a.warnOfStrays(a.root, s.Workspace.Modules)
		a.warnOfPatterns(s.Policy, s.Snapshot.Files)
	}
	return s, err
}

// warnOfStrays names the files that look like the config and are not, in the
// folders of modules and from the working folder up to the root.
func (a *app) warnOfStrays(root string, modules []*workspace.Module) {
	dirs := []string{"."}
	for _, m := range modules {
		dirs = append(dirs, m.Dir)
	}
	here, _ := disk.RealPath(a.Dir) // the root was found from it
	for dir, err := filepath.Rel(root, here); err == nil && dir != "."; dir = filepath.Dir(dir) {
		dirs = append(dirs, filepath.ToSlash(dir))
	}
	slices.Sort(dirs)
	for _, warning := range policy.Strays(root, slices.DeleteFunc(slices.Compact(dirs), isOutside)) {
		a.warn(warning)
	}
}

func isOutside(dir string) bool { return !filepath.IsLocal(dir) }

// warnOfPatterns names the config's path patterns that match none of files.
func (a *app) warnOfPatterns(p *policy.Policy, files func() []string) {
	for _, warning := range p.IdlePatterns(files) {
		a.warn(warning)
	}
}

// reportOptions returns how cmd's output is to be written.
func (a *app) reportOptions(cmd *cobra.Command, read func(name string) ([]byte, error)) report.Options {
	docs := make(map[string]string)
	for _, an := range a.suite {
		docs[an.Name] = an.Doc
	}
	return report.Options{
		Format: a.format, Explain: a.explain, Diff: a.diff, Partial: a.partial, Color: colorful(a.stdout),
		Command: cmd.Name(), Given: a.given(cmd), Version: version(), Rules: a.summaries(), Docs: docs, Read: read,
	}
}

// print writes a report, and its problems to standard error. It returns the
// exit code for those, and for what waits under --strict.
func (a *app) print(cmd *cobra.Command, r *verdict.Report, read func(name string) ([]byte, error)) error {
	a.progress.clear()
	if err := report.Write(a.stdout, r, a.reportOptions(cmd, read)); err != nil {
		return err
	}
	a.warnOf(r.Problems)
	switch {
	case len(r.Problems) > 0:
		return exitFailed
	case a.strict && r.Summary().Proposed > 0:
		return exitWaiting
	}
	return nil
}

func isTerminal[T any](stream T) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func colorful(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
