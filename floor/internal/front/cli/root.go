// Package cli is the fixfloor command line: the commands, on top of the few
// steps that they share in app.go and write.go.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/interrupt"
)

// The exit codes besides zero.
const (
	exitFailed  exitCode = 1
	exitWaiting exitCode = 2 // for a person
	exitFixable exitCode = 3 // check found fixes that fix would apply, or fix --exit-code applied some
)

// An exitCode is the error of a command that has said all that it has to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Run runs the command line args, without the program's name, and returns its
// exit code.
func Run(args []string, suite []*analysis.Analyzer, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{built: suite, suite: suite, stdin: stdin, stdout: stdout, stderr: stderr, progress: newProgress(stderr)}
	err := interrupt.Run(func(ctx context.Context) error { return a.execute(ctx, args) })
	a.progress.clear()
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	a.warn(err.Error())
	return int(exitFailed)
}

func (a *app) execute(ctx context.Context, args []string) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error: %v\n%s", p, debug.Stack())
		}
	}()
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	err = root.ExecuteContext(ctx)
	a.cache.Trim()
	return err
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "fixfloor",
		Short: "Apply the Go fixes that are safe to apply unattended, and propose the rest",
		Long: `fixfloor decides, fix by fix, whether an automatic fix to Go code may be applied
with nobody watching. It is applied if it weakens no check, if its confidence is
at least the floor's, and if its blast is at most the floor's. Any other becomes
a proposal, with the reason.

Start with "fixfloor demo", or with "fixfloor check" in a module of your own.

Exit codes: 0 done, 1 failed, 2 waiting for a person, 3 check found fixes to apply.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	root.PersistentFlags().StringVarP(&a.Dir, "dir", "C", "", "run as if started in `DIR`")
	_ = root.MarkPersistentFlagDirname("dir") // the flag exists

	cobra.EnableCommandSorting = false
	inRepo := func(commands ...*cobra.Command) {
		for _, cmd := range commands {
			cmd.PersistentPreRunE = a.findRoot
			root.AddCommand(cmd)
		}
	}
	inRepo(a.checkCommand(), a.fixCommand(), a.upgradeCommand(), a.undoCommand(), a.blastCommand())
	root.AddCommand(a.rulesCommand(), a.demoCommand())
	inRepo(a.reviewCommand(), a.showCommand(), a.acceptCommand(), a.rejectCommand(), a.splitCommand())
	inRepo(a.logCommand(), a.statsCommand(), a.learnCommand())
	root.AddCommand(a.gateCommand(), a.auditCommand(), a.hookCommand(), a.strengthCommand())
	inRepo(a.resolveCommand(), a.repairCommand())
	return root
}

// version returns the module's version, or the revision that it was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
