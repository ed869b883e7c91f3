package workcopy

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
)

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
