// Package scratch lets an analyzer learn what a command, such as a generator,
// would do to a repository, without letting it touch the user's files.
//
// A program that imports this package starts copies of itself to watch the
// command and the temporary folder, so that neither outlives it.
package scratch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
)

// An Output is a regular file that a command edited, created or deleted.
type Output struct {
	File          string // relative to the root, with forward slashes
	Before, After []byte // nil where the file does not exist
}

// Run runs a program, given with its arguments, in a disposable copy of the tree
// at root. It starts in dir, which is relative to root. Run returns the changes
// in order of name, but for files that git ignores. Where a text file names the
// copy's path, it gets root instead.
//
// If the program fails, the error holds the last lines of its output. If ctx ends
// first, so does the program, and the error wraps that of ctx.
//
// The copy keeps modification times, and no symbolic link leads out of it. It
// guards against accidents and is no sandbox: the program has the user's rights.
func Run(ctx context.Context, root, dir string, args ...string) ([]Output, error) {
	tree, err := scratch.NewSealed(ctx, root)
	if err != nil {
		return nil, err
	}
	defer tree.Remove() //nolint:errcheck // the answer stands either way

	result, err := tree.Run(ctx, scratch.Command{Args: args, Dir: dir})
	if err != nil {
		return nil, err
	}
	if !result.OK() {
		lines := strings.Split(strings.TrimSpace(result.Output), "\n")
		last := strings.Join(lines[max(0, len(lines)-3):], "; ")
		return nil, errors.New(cmp.Or(last, fmt.Sprint("exit status ", result.Exit)))
	}

	edited, err := tree.Changes(ctx)
	var changes []Output
	for _, c := range edited {
		if bytes.Contains(c.After, []byte(tree.Dir)) && utf8.Valid(c.After) && bytes.IndexByte(c.After, 0) < 0 {
			c.After = bytes.ReplaceAll(c.After, []byte(tree.Dir), []byte(root))
			if bytes.Equal(c.Before, c.After) {
				continue
			}
		}
		changes = append(changes, Output(c))
	}
	return changes, err
}
