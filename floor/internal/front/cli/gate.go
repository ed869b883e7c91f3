package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/prove/trial"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

type gateFlags struct {
	base, to, patch, reason string
	staged, advisory, run   bool
	budget                  time.Duration
	derivation              string
	approved                []string
}

func (a *app) gateCommand() *cobra.Command {
	var f gateFlags
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Judge a diff made by anything, and send an edit to a check to a person",
		Long: `Gate says whether a diff edits the code under a check or the check itself, and how
far it ripples. It exits with 2 if a person must look. By default the diff is the
work tree, new files included, against HEAD. It changes neither files nor index.

Only the side counts, unless --derivation states how the diff was made: then the
whole floor applies. The policy is that of the diff's base.

With --run it runs the tests that the diff reaches, in a scratch copy and with faults
put into the code. That can clear a rewritten test, and find a special case or a test
that cannot fail. Use it only on code that you would run go test on.`,
		Example: `  fixfloor gate
  fixfloor gate --base origin/main --reason "the old limit was a typo"
  some-fixer --diff | fixfloor gate --patch - --derivation rule`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.gate(cmd, &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.base, "base", "", "compare with the commit at which this branch left `REV`")
	flags.StringVar(&f.to, "to", "", "judge the commit `REV`, not the work tree; it needs --base")
	flags.BoolVar(&f.staged, "staged", false, "judge what is staged, not the work tree")
	flags.StringVar(&f.patch, "patch", "", "judge the patch in `FILE`, or - for standard input")
	flags.Var(&option{&f.derivation, []string{"rule", "codegen", "pattern", "inferred"}}, "derivation",
		"state that the diff is of this `KIND`, and apply the whole floor: rule, codegen, pattern, inferred")
	flags.StringVar(&f.reason, "reason", "", "attach `TEXT` as the argument for the edits to checks")
	flags.StringSliceVar(&f.approved, "approved", nil, "the `ID`s that a person has approved, as CI passes them in")
	flags.BoolVar(&f.advisory, "advisory", false, "report, and exit with 0 even if a person must look")
	flags.BoolVar(&f.run, "run", false, "run the tests that the diff reaches, with mutants, to settle what its look cannot")
	flags.DurationVar(&f.budget, "budget", trial.DefaultBudget, "give up what --run has not settled after `TIME`")
	cmd.MarkFlagsMutuallyExclusive("patch", "staged", "to")
	cmd.MarkFlagsMutuallyExclusive("patch", "base")
	a.outputFlags(cmd)
	a.floorFlags(cmd)
	a.stopFlag(cmd)
	return cmd
}

// openGate returns the gate of the repository that holds dir.
func (a *app) openGate(ctx context.Context, dir string) (*gate.Gate, error) {
	a.cache = cache.Default()
	g, err := gate.Open(ctx, workspace.Config{Dir: dir, Tags: strings.Fields(strings.Join(a.Tags, " ")), Cache: a.cache}, a.suite)
	if err != nil {
		return nil, err
	}
	g.Stop = policy.Stop(a.stopOn)
	return g, nil
}

func (a *app) gate(cmd *cobra.Command, f *gateFlags) error {
	ctx := cmd.Context()
	if f.budget <= 0 {
		return errors.New("--budget must be more than zero")
	} else if cmd.Flags().Changed("budget") && !f.run {
		return errors.New("--budget needs --run")
	}
	g, err := a.openGate(ctx, a.Dir)
	if err != nil {
		return err
	}
	diff, input, err := a.gateDiff(ctx, g, f)
	if err != nil {
		return err
	}
	a.Override(diff.Policy)
	a.warnOfStrays(g.Repo.Root, nil)
	a.warnOfPatterns(diff.Policy, diff.Files)
	approved := a.approvedIDs(f.approved)
	a.progress.update("judging", 0, 0)
	asked := gate.Options{Derivation: floor.Kind(f.derivation), Reason: f.reason, Approved: approved, Recorded: true}
	if f.run {
		a.progress.logEvery(runLogPeriod)
		asked.Run, asked.Progress = f.budget, a.progress.update
	}
	d, err := g.Decide(ctx, diff, asked)
	if err != nil {
		return err
	}
	a.queueGate(cmd, g.Repo.Root, d, diff.Changes, f.reason, input)
	if f.reason == "" && d.Status == verdict.Awaiting {
		d.StateReason(keptReason(g.Repo.Root, &d))
	}

	a.progress.clear()
	opts := a.reportOptions(cmd, reader(g.Repo.Root))
	if opts.Format == "text" {
		err = report.Gate(a.stdout, &d, opts)
	} else {
		err = report.Write(a.stdout, &verdict.Report{Floor: diff.Policy.Floor, Decisions: []verdict.Decision{d}, Problems: g.Problems}, opts)
	}
	a.warnOf(g.Problems)
	if err == nil && d.Status == verdict.Awaiting && !f.advisory {
		return exitWaiting
	}
	return err
}

// gateDiff returns the diff that the flags name, and a word for where it is from.
func (a *app) gateDiff(ctx context.Context, g *gate.Gate, f *gateFlags) (diff *gate.Diff, input string, err error) {
	if f.patch != "" {
		patch, err := a.readInput(f.patch, limit.Patch)
		if err == nil {
			diff, err = g.Patch(ctx, patch.Data)
		}
		if err != nil {
			return nil, "", fmt.Errorf("--patch %s: %w", f.patch, err)
		}
		return diff, "patch " + f.patch, nil
	}
	r := gate.Range{Base: f.base, To: f.to, Staged: f.staged}
	// Under "pre-commit run --from-ref A --to-ref B" nothing is staged, and a hook
	// learns of the range only from these.
	if from, to := os.Getenv("PRE_COMMIT_FROM_REF"), os.Getenv("PRE_COMMIT_TO_REF"); f.staged && from != "" && to != "" {
		r = gate.Range{Base: cmp.Or(f.base, from), To: to}
	}
	input = "work tree"
	switch {
	case r.To != "" && r.Base == "":
		return nil, "", errors.New("--to needs --base")
	case r.To != "":
		input = "commit " + r.To
	case r.Staged:
		input = "staged"
	}
	diff, err = g.Range(ctx, r)
	return diff, strings.TrimSpace(input + " " + r.Base), err
}

// keptReason returns the reason that was stated earlier for a diff that still waits, or "".
func keptReason(root string, d *verdict.Decision) string {
	open, _ := record.Proposals(root) // with none, none was stated
	if i := slices.IndexFunc(open, func(p record.Proposal) bool { return p.SpeaksFor(d) }); i >= 0 {
		return open[i].Reason
	}
	return ""
}

// approvedIDs returns the IDs in the values of --approved, and warns of what can be none.
func (a *app) approvedIDs(values []string) []string {
	ids := strings.Fields(strings.ToLower(strings.Join(values, " ")))
	for _, id := range ids {
		if !wholeID.MatchString(id) {
			a.warn("--approved " + display.Line(id) + " approves nothing: give all eight hex digits of an ID, and no more")
		}
	}
	return ids
}

var wholeID = regexp.MustCompile(`^[0-9a-f]{8}$`)

// maxKeptDiff bounds the bytes of one file's diff in a stored decision.
const maxKeptDiff = 128 << 10

// keptDiff returns the diff for show, which has no use for a log, a data set or
// a file of secrets that happens to lie in the work tree.
func keptDiff(changes []edit.Change, signals []verdict.Signal) string {
	var b strings.Builder
	for _, c := range changes {
		diff := edit.Unified([]edit.Change{c})
		isStray := c.Before == nil && len(signals) > 0 && !strings.HasSuffix(c.File, ".go") && !side.IsCheckPath(c.File) &&
			!slices.ContainsFunc(signals, func(s verdict.Signal) bool { return s.File == c.File })
		if isStray {
			diff = fmt.Sprintf("New file b/%s is no part of a check\n", c.File)
		} else if len(diff) > maxKeptDiff {
			diff = fmt.Sprintf("Large files a/%s and b/%[1]s differ\n", c.File)
		}
		b.WriteString(diff)
	}
	return b.String()
}

// queueGate keeps a decision that waits, so that show and accept know its ID. It
// takes the place of the last one on the same input, if that is not "". The
// verdict stands even if it cannot be kept.
func (a *app) queueGate(cmd *cobra.Command, root string, d verdict.Decision, changes []edit.Change, reason, input string) {
	run := record.Run{
		Origin: record.Gate, Reason: reason, Sources: map[string]string{d.ID: input},
		Covers: func(p *record.Proposal) bool { return input != "" && p.Source == input },
	}
	if d.Status == verdict.Awaiting {
		d.Diff = keptDiff(changes, d.Signals)
		run.Decisions, run.Branch = []verdict.Decision{d}, git.At(root).Branch(cmd.Context())
	} else if open, _ := record.Proposals(root); !slices.ContainsFunc(open, func(p record.Proposal) bool { return p.Origin == record.Gate && run.Covers(&p) }) {
		return
	}
	if err := writeRecord(cmd, root, func(store *record.Store) error { return store.Add(run) }); err != nil {
		a.warn("the decision was not recorded, so accept will not know it: " + err.Error())
	}
}

// writeRecord calls write with the store of a work tree, if its lock is soon to be had. The gate may
// be running inside a command that holds that, as a repair's check or its agent's hook.
func writeRecord(cmd *cobra.Command, root string, write func(*record.Store) error) error {
	if journal.Interrupted(root) {
		return errors.New("a run was cut short while it wrote; fixfloor fix rolls it back")
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	repo, err := journal.Open(ctx, root, nil)
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("another run holds the repository's lock")
	} else if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }() // as the process's end would
	store, err := record.Open(repo, root, cmd.Name())
	if err != nil {
		return err
	}
	return write(store)
}
