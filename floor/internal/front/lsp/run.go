// Package lsp stands between an editor and gopls, which cannot load analyzers.
//
// Every message is passed on as it came, but for a few of gopls's, which are
// amended with what is already known. The analysis runs in a process of its own,
// started anew after each edit: it can be cancelled at any instant, gives its
// memory back, and cannot take gopls down with it.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
)

// Run runs gopls with args, which lack the program's name, and returns its exit
// code.
func Run(args []string, suite []*analysis.Analyzer, stdin io.Reader, stdout, stderr io.Writer) int {
	var err error
	if len(args) == 1 && args[0] == workerFlag {
		err = work(context.Background(), suite, stdin, stdout)
	} else {
		err = runGopls(args, stdin, stdout, stderr)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exit.ExitCode()
	} else if err != nil {
		fmt.Fprintln(stderr, "fixfloor:", display.Message(err.Error()))
		return 1
	}
	return 0
}

func runGopls(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	gopls, err := findGopls(self)
	if err != nil {
		return err
	}
	cmd := exec.Command(gopls, args...)
	cmd.Stderr = stderr
	if !serves(args) {
		cmd.Stdin, cmd.Stdout = stdin, stdout
		return cmd.Run()
	}
	toServer, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	fromServer, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = newProxy(stdout, toServer, subprocess(self)).serve(stdin, fromServer)
	_ = toServer.Close() // gopls ends when its input does
	_, _ = io.Copy(io.Discard, fromServer)
	return errors.Join(err, cmd.Wait())
}

// serves reports whether gopls, given args, speaks LSP on its standard streams.
func serves(args []string) bool {
	valued := []string{"logfile", "debug", "mode", "remote", "remote.debug", "remote.logfile", "remote.listen.timeout", "otel", "mcp.listen"}
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case args[i] == "serve":
		case !strings.HasPrefix(args[i], "-"), slices.Contains([]string{"listen", "port", "h", "help"}, name):
			return false
		case !hasValue && (slices.Contains(valued, name) || strings.HasPrefix(name, "profile.")):
			i++
		}
	}
	return true
}

// findGopls returns the user's gopls. It is never self, which may be installed
// under that name.
func findGopls(self string) (string, error) {
	isSelf := func(name string) bool {
		a, errA := os.Stat(self)
		b, errB := os.Stat(name)
		return errA == nil && errB == nil && os.SameFile(a, b)
	}
	if name := os.Getenv("FIXFLOOR_GOPLS"); name != "" {
		found, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("FIXFLOOR_GOPLS: %w", err)
		} else if isSelf(found) {
			return "", errors.New("FIXFLOOR_GOPLS names the stand-in, not gopls")
		}
		return found, nil
	}
	dirs := append(filepath.SplitList(os.Getenv("PATH")), os.Getenv("GOBIN"), filepath.Dir(self))
	for _, gopath := range filepath.SplitList(build.Default.GOPATH) {
		dirs = append(dirs, filepath.Join(gopath, "bin"))
	}
	for _, dir := range dirs {
		if found, err := exec.LookPath(filepath.Join(dir, "gopls")); filepath.IsAbs(dir) && err == nil && !isSelf(found) {
			return found, nil
		}
	}
	return "", errors.New(`gopls was not found; run "go install golang.org/x/tools/gopls@latest", or set FIXFLOOR_GOPLS`)
}
