package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Draft is a commit that is yet to be made.
type Draft struct {
	Parent  string  // the ID of a commit
	Files   Listing // those that differ from the parent's
	Message string
}

// withDraft calls use with the repository as seen through an index that holds d.
func (r *Repo) withDraft(ctx context.Context, d Draft, use func(own *Repo) error) error {
	return r.WithIndex(func(own *Repo) error {
		// From a copy, git and its hooks know which files they need not read, and
		// which a sparse checkout leaves out.
		if err := r.copyIndex(ctx, own.index); err != nil {
			return err
		}
		if _, err := own.Run(ctx, "read-tree", "--reset", "-i", d.Parent); err != nil {
			return err
		}
		if err := own.SetIndex(ctx, d.Files); err != nil {
			return err
		}
		return use(own)
	})
}

// Mail returns d in the form that git am takes. No ref moves, and no hook runs.
func (r *Repo) Mail(ctx context.Context, d Draft) (mail []byte, err error) {
	err = r.withDraft(ctx, d, func(own *Repo) error {
		tree, err := own.Line(ctx, "write-tree")
		if err != nil {
			return err
		}
		id, err := own.RunWith(ctx, d.Message, "commit-tree", "--no-gpg-sign", "-p", d.Parent, tree)
		if err != nil {
			return err
		}
		// Unlike format-patch, this reads none of the user's display settings.
		mail, err = own.Run(ctx, "diff-tree", "--pretty=email", "--patch-with-stat", "--binary", strings.TrimSpace(string(id)))
		return err
	})
	return bytes.Replace(mail, []byte("\nSubject: "), []byte("\nSubject: [PATCH] "), 1), err
}

// ErrMoved reports that HEAD is no longer at a draft's parent.
var ErrMoved = errors.New("another commit was made meanwhile")

// Commit commits d on the current branch, if that is still at d.Parent. It goes
// through git commit, so hooks and signing work as usual, but with an index of its
// own, so what the user has staged is left out.
//
// Once the pre-commit hook has passed, and before the branch moves, Commit calls
// prepare with all the files that will be committed. An error from prepare stops
// the commit. From then on ctx does not.
func (r *Repo) Commit(ctx context.Context, d Draft, prepare func(Listing) error) error {
	return r.withDraft(ctx, d, func(own *Repo) error {
		message := filepath.Join(filepath.Dir(own.index), "message")
		if err := os.WriteFile(message, []byte(d.Message), 0o600); err != nil {
			return err
		}
		// Git reads HEAD as it starts, and in the end moves the branch only if it
		// is still there. So it is enough to look once in between.
		return own.commitPausing(ctx, message, func() error {
			head, err := r.Head(ctx)
			if err != nil || head != d.Parent {
				return cmp.Or(err, ErrMoved)
			}
			files, err := own.List(ctx, "")
			if err != nil {
				return err
			}
			return prepare(files)
		})
	})
}

// pausingEditor is an editor that edits nothing, and fails unless we answer it. If
// we are killed, there is no answer and so no commit.
const (
	pausingEditor = "echo " + paused + " && read -r answer && :"
	paused        = "fixfloor-paused"
)

// commitPausing runs git commit, and calls check where git would open the editor.
func (r *Repo) commitPausing(ctx context.Context, messageFile string, check func() error) error {
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	defer detach()

	args := []string{"commit", "--quiet", "--edit", "--no-status", "--no-verbose", "--cleanup=whitespace", "--file=" + messageFile}
	cmd, stderr := r.command(running, args)
	cmd.Env = append(cmd.Env, "GIT_EDITOR="+pausingEditor)
	cmd.WaitDelay = 200 * time.Millisecond // a hook's child may hold the output open
	toEditor, inErr := cmd.StdinPipe()
	fromEditor, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var refusal error
	for lines := bufio.NewScanner(fromEditor); lines.Scan(); {
		if lines.Text() != paused {
			continue
		}
		detach()
		if refusal = check(); refusal == nil {
			_, _ = io.WriteString(toEditor, "\n") // if git has gone, Wait says why
		}
		break
	}
	_ = toEditor.Close() // likewise
	err := cmd.Wait()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return refusal
	}
	return cmp.Or(refusal, ctx.Err(), failure(args, err, stderr))
}
