package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/review"
	"github.com/fixfloor/fixfloor/floor/internal/task/resolve"
)

type resolveFlags struct {
	request        resolve.Request
	answers, scope []string
	answerFile     string
}

func (a *app) resolveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resolve FILE...",
		Short: "Fix other tools' findings: classify, ask once, apply",
		Long: `Resolve reads SARIF, the JSON of golangci-lint, go vet and staticcheck, rdjson,
GitHub review comments, no-mistakes findings and unified diffs; "-" is standard
input. It classifies each finding as OBVIOUS, AMBIGUOUS or SKIP. If any is
ambiguous it edits nothing, asks all its questions at once and exits with 2. When
they are answered it applies the obvious and the chosen fixes in one pass.

With --partial it works as fix does: it applies what is obvious now, and saves the
rest as proposals.`,
		Example: `  go vet -json ./... > vet.json && fixfloor resolve vet.json
  fixfloor resolve vet.json --answer 3fa91c2e=1 --answer b07d44a1=skip --commit
  gofmt -d -r 'a[b:len(a)] -> a[b:]' . | fixfloor resolve --partial -`,
		Args: cobra.MinimumNArgs(1),
	}
	var r resolveFlags
	a.outputFlags(cmd)
	a.floorFlags(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&r.answers, "answer", nil, "answer a question with `ID=N` or ID=skip")
	f.StringVar(&r.answerFile, "answers", "", "read answers from `FILE`, one a line")
	f.StringArrayVar(&r.scope, "scope", nil, "edit only under `PATH`, a file, folder or glob, rather than in each finding's own file")
	f.BoolVar(&r.request.KeepGoing, "keep-going", false, "apply the other fixes when one fails")
	f.StringVar(&r.request.SourceRoot, "source-root", "", "the `PATH` that the repository had where the tools ran")
	f.BoolVar(&r.request.Partial, "partial", false, "apply what is obvious now, and save the rest as proposals")
	f.BoolVar(&r.request.Fixable, "fixable", false, "leave out the findings that have no fix")
	a.wideFlag(cmd)
	switchFlag(cmd, &a.Tests, "tests", "apply rule fixes in tests too")
	f.BoolVar(&a.runTests, "run-tests", false, "first run the tests that the fixes reach, and fail any fix that turns one red")
	f.StringSliceVar(&a.Selection.Enable, "enable", nil, "also compare findings with our rules `NAMES`, or all")
	f.StringSliceVar(&a.Selection.Disable, "disable", nil, "do not compare findings with our rules `NAMES`")
	r.request.Agent = agentFlags(cmd)
	a.deliveryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if err := a.readRequest(&r, files); err != nil {
			return err
		}
		return a.resolve(cmd, r.request)
	}
	return cmd
}

// readRequest reads and checks all input, before anything is locked or loaded.
func (a *app) readRequest(r *resolveFlags, files []string) (err error) {
	req := &r.request
	req.Dir, req.Answers, req.Disable, a.partial = a.realDir, make(resolve.Answers), a.Selection.Disable, req.Partial
	if err := errors.Join(req.Agent.Validate(), req.Answers.Add(r.answers...)); err != nil {
		return err
	}
	if req.Scope, err = resolve.ParseScope(a.root, req.Dir, r.scope); err != nil {
		return err
	}
	if r.answerFile != "" {
		input, err := a.readInput(r.answerFile, limit.Settings)
		if err != nil {
			return err
		}
		if err := req.Answers.AddFile(input.Name, input.Data); err != nil {
			return err
		}
	}
	for _, file := range files {
		input, err := a.readInput(file, limit.Findings)
		if err != nil {
			return err
		}
		req.Inputs = append(req.Inputs, input)
	}
	return req.Check(a.root)
}

func (a *app) readInput(name string, most limit.Limit) (input resolve.Input, err error) {
	if name == "-" {
		input.Name = "standard input"
		input.Data, err = most.ReadAll(input.Name, a.stdin)
		return input, err
	}
	input.Name = name
	if info, err := os.Stat(a.path(name)); err == nil && info.Mode().IsRegular() {
		input.Written = info.ModTime()
	}
	input.Data, err = most.ReadFile(a.path(name))
	return input, err
}

func (a *app) resolve(cmd *cobra.Command, req resolve.Request) error {
	res, err := a.resolveOnce(cmd, req)
	if err != nil {
		return err
	}
	// No lock is held while a person thinks, so the second pass starts afresh,
	// and notices what has changed meanwhile.
	if res.Open > 0 && a.format == "text" && isTerminal(a.stdin) && isTerminal(a.stdout) {
		a.progress.clear()
		given, err := review.AskQuestions(cmd.Context(), a.stdin, a.stdout, res.Report.Decisions, colorful(a.stdout))
		if err != nil {
			return err
		}
		req.Answers = given
		if len(given) > 0 {
			if res, err = a.resolveOnce(cmd, req); err != nil {
				return err
			}
		}
	}
	switch err := a.finish(cmd, res.Plan); {
	case err != nil:
		return err
	case res.Report.Summary().Failed > 0 && !req.Partial:
		return exitFailed
	case res.Open > 0:
		return exitWaiting
	}
	return nil
}

func (a *app) resolveOnce(cmd *cobra.Command, req resolve.Request) (*resolve.Result, error) {
	ctx := cmd.Context()
	s, repo, err := a.openLocked(cmd, workspace.Scope{Files: req.Files()})
	if err != nil {
		return nil, err
	}
	defer repo.release()
	if req.Options, err = a.planOptions(ctx, s, nil); err != nil {
		return nil, err
	}
	res, err := resolve.Run(ctx, s, repo.store.Log, req)
	if err != nil {
		return nil, err
	}
	if !res.Report.Paused {
		if err := repo.write(ctx, res.Plan); err != nil {
			return nil, err
		}
	}
	return res, unrecorded(res.Plan, res.Record(repo.store))
}
