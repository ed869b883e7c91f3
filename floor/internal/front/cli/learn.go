package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/learn"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
)

type learnFlags struct {
	agent   string
	timeout time.Duration
	dryRun  bool
}

func (a *app) learnCommand() *cobra.Command {
	var f learnFlags
	cmd := &cobra.Command{
		Use:   "learn",
		Short: "Update .fixfloor/learned.toml from the answers in the record",
		Long: `Learn holds a rule whose fixes were undone, or often rejected. It promotes or widens
one after ten separate acceptances and no rejection. An entry goes when the
evidence turns. The config wins over all of them, and deleting the file undoes them.

With --agent, a command is shown the record on standard input and may suggest
further entries. Each is kept only if replaying the record supports it.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.learn(cmd, f) },
	}
	cmd.Flags().StringVar(&f.agent, "agent", "", "ask the shell command `CMD` for entries too")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 5*time.Minute, "end the agent after this long")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print the changes, and write nothing")
	a.formatFlag(cmd, "text", "json")
	return cmd
}

func (a *app) learn(cmd *cobra.Command, f learnFlags) error {
	log, err := a.readRecord()
	if err != nil {
		return err
	}
	entries, err := record.Entries(a.root)
	if err != nil {
		return err
	}
	// The agent may be slow, so it is asked before the lock is taken.
	var reply []byte
	if f.agent != "" {
		if reply, err = askForEntries(cmd.Context(), a.root, f, learn.NewHistory(log.Events), entries); err != nil {
			return fmt.Errorf("nothing was learned: %w", err)
		}
	}
	var store *record.Store
	if !f.dryRun && len(log.Events) > 0 {
		repo, err := a.lock(cmd)
		if err != nil {
			return err
		}
		defer repo.release()
		store, log = repo.store, repo.store.Log
		if entries, err = store.Entries(); err != nil {
			return err
		}
	}
	history := learn.NewHistory(log.Events)
	result := history.Learn(entries, time.Now())
	if f.agent != "" {
		if err := history.Consider(result, reply, time.Now()); err != nil {
			return fmt.Errorf("nothing was learned: %w", err)
		}
	}
	if store != nil {
		if err := inbox.Keep(store, result); err != nil {
			return err
		}
	}
	return a.printLearned(result, f.dryRun)
}

func (a *app) printLearned(result *learn.Result, dryRun bool) error {
	if a.format == "json" {
		return display.JSON(a.stdout, struct {
			Version int `json:"version"`
			*learn.Result
		}{1, result})
	}
	text := result.Text()
	switch {
	case len(result.Added)+len(result.Removed) == 0:
		text += "Nothing new was learned.\n"
	case dryRun:
		text += "Nothing was written.\n"
	default:
		text += policy.LearnedFile + " has changed; commit it, so that it holds everywhere\n"
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}

// askForEntries runs the agent in a scratch copy, so that all it can leave
// behind by accident is its reply.
func askForEntries(ctx context.Context, root string, f learnFlags, history *learn.History, entries []policy.Entry) (_ []byte, err error) {
	prompt, err := history.Prompt(entries)
	if err != nil {
		return nil, err
	}
	dir, err := scratch.New(ctx, root)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	var reply bytes.Buffer
	result, err := dir.Run(ctx, scratch.Command{Shell: f.agent, Stdin: prompt, Stdout: &reply, Timeout: f.timeout})
	switch {
	case err != nil:
		return nil, err
	case result.TimedOut:
		return nil, fmt.Errorf("the agent did not answer within %v", f.timeout)
	case !result.OK():
		return nil, fmt.Errorf("the agent exited with %d: %s", result.Exit, display.Line(strings.TrimSpace(result.Output)))
	}
	return reply.Bytes(), nil
}
