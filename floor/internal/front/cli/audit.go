package cli

import (
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// defaultAudit is how many commits an audit takes if nothing else bounds it.
const defaultAudit = 200

// auditLogPeriod is how often an audit says how far it is where there is no
// terminal, as in CI. It can take many minutes.
const auditLogPeriod = 10 * time.Second

// auditGCPercent trades memory for time. An audit makes gigabytes of syntax and
// types around a heap that stays bounded. Near auditMemory bytes the trade ends.
const (
	auditGCPercent = 250
	auditMemory    = 3 << 30
)

type auditFlags struct {
	since, grep string
	count       int
}

func (a *app) auditCommand() *cobra.Command {
	var f auditFlags
	cmd := &cobra.Command{
		Use:   "audit [RANGE]",
		Short: "Run the gate on past commits, and tally how many edited a check",
		Long: `Audit judges each commit of RANGE against its parent, lists those that edited a
check, and tallies how many of the commits that say they fix something did so in
the source. Merges are left out. It checks nothing out and writes nothing.

RANGE is as for git log. Without one, and without --since, it is the last 200 commits.`,
		Example: `  fixfloor audit
  fixfloor audit v1.4.0..main --explain
  fixfloor audit --since "6 months ago" --grep 'flak|fix'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.audit(cmd, args, f) },
	}
	cmd.Flags().StringVar(&f.since, "since", "", "take the commits made after `DATE`")
	cmd.Flags().StringVar(&f.grep, "grep", "", "take the commits whose message matches `REGEXP`, in either case")
	cmd.Flags().IntVarP(&f.count, "max-count", "n", 0, "take at most `N` commits")
	cmd.Flags().BoolVar(&a.explain, "explain", false, "show each edit to a check")
	cmd.Flags().StringSliceVar(&a.Tags, "tags", nil, "build `TAGS`, separated by commas")
	a.stopFlag(cmd)
	a.formatFlag(cmd, report.Formats...)
	return cmd
}

func (a *app) auditCommits(cmd *cobra.Command, repo *git.Repo, args []string, f auditFlags) ([]git.Commit, error) {
	ctx, log := cmd.Context(), []string{"--no-merges"}
	if f.count < 0 {
		return nil, errors.New("--max-count must not be negative")
	} else if f.count == 0 && len(args) == 0 && f.since == "" {
		f.count = defaultAudit
	}
	if f.count > 0 {
		log = append(log, "--max-count="+strconv.Itoa(f.count))
	}
	if f.since != "" {
		log = append(log, "--since="+f.since)
	}
	if f.grep != "" {
		log = append(log, "--extended-regexp", "--regexp-ignore-case", "--grep="+f.grep)
	}
	if _, err := repo.Run(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); git.Exited(err, 1) && len(args) == 0 {
		return nil, nil // no commit yet
	}
	commits, err := repo.Log(ctx, slices.Concat(log, []string{"--end-of-options"}, args, []string{"--"})...)
	if err != nil || !repo.Shallow(ctx) {
		return commits, err
	}
	if whole := slices.DeleteFunc(slices.Clone(commits), func(c git.Commit) bool { return len(c.Parents) == 0 }); len(whole) < len(commits) {
		a.warn("this is a shallow clone, so its oldest commit cannot be judged; `git fetch --unshallow` gets the rest")
		return whole, nil
	}
	return commits, nil
}

func (a *app) audit(cmd *cobra.Command, args []string, f auditFlags) error {
	g, err := a.openGate(cmd.Context(), a.Dir)
	if err != nil {
		return err
	}
	commits, err := a.auditCommits(cmd, g.Repo, args, f)
	if err != nil {
		return err
	}
	var (
		r    = &verdict.Report{Floor: floor.Default()}
		doc  = auditJSON{Version: 1, Decisions: []auditedCommit{}, Tally: gate.Tally{Kinds: map[string]int{}}}
		opts = a.reportOptions(cmd, nil)
	)
	defer debug.SetGCPercent(debug.SetGCPercent(auditGCPercent))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), auditMemory)))
	a.progress.logEvery(auditLogPeriod)
	a.progress.update("auditing", 0, len(commits))
	stopped := errors.New("interrupted")
	for audited, err := range g.Audit(cmd.Context(), commits) {
		if cmd.Context().Err() != nil {
			break // what was under way may have been judged without its types
		} else if err != nil && len(r.Decisions) == 0 {
			return err
		} else if err != nil {
			stopped = err
			break
		}
		c, d := audited.Commit, audited.Decision
		if opts.Format == "text" && d.Status == verdict.Awaiting {
			a.progress.clear()
			fmt.Fprintf(a.stdout, "%.10s  %s  %s\n", c.ID, c.Time.Format(time.DateOnly), display.Line(c.Subject))
			if a.explain {
				report.Signals(a.stdout, d.Signals, report.Listing{Color: opts.Color})
			} else {
				fmt.Fprintf(a.stdout, "    %s: %s\n", d.Message, report.Kinds(d.Signals))
			}
		}
		doc.Tally.Add(audited)
		doc.Decisions = append(doc.Decisions, auditedCommit{
			d.ID, c.ID, c.Time, c.Subject, audited.Plain, d.Rule, d.Message, d.Act, d.Status, d.Side, d.Level, append([]verdict.Signal{}, d.Signals...),
		})
		d.Message = fmt.Sprintf("%.10s %s: %s", c.ID, c.Subject, d.Message)
		r.Decisions = append(r.Decisions, d)
		a.progress.update("auditing", len(r.Decisions), len(commits))
	}
	a.progress.clear()
	doc.Interrupted = len(r.Decisions) < len(commits)
	if !doc.Interrupted {
		a.warnOf(g.Problems)
	}
	switch opts.Format {
	case "text":
		if !doc.Interrupted || len(r.Decisions) > 0 {
			_, err = fmt.Fprint(a.stdout, tallyText(doc.Tally))
		}
	case "json":
		doc.Summary = r.Summary()
		err = display.JSON(a.stdout, doc)
	default:
		err = report.Write(a.stdout, r, opts)
	}
	if err == nil && doc.Interrupted {
		return fmt.Errorf("%w; this is the newest %d of %s", stopped, len(r.Decisions), display.Count(len(commits), "commit"))
	}
	return err
}

// An auditedCommit is a decision without the blast, which an audit does not measure.
type auditedCommit struct {
	ID      string           `json:"id"`
	Commit  string           `json:"commit"`
	Time    time.Time        `json:"time"`
	Subject string           `json:"subject"`
	Plain   bool             `json:"plain"`
	Rule    string           `json:"rule"`
	Message string           `json:"message"`
	Act     floor.Act        `json:"act"`
	Status  verdict.Status   `json:"status"`
	Side    floor.Side       `json:"side"`
	Level   verdict.Level    `json:"level,omitempty"`
	Signals []verdict.Signal `json:"signals"`
}

type auditJSON struct {
	Version   int             `json:"version"`
	Decisions []auditedCommit `json:"decisions"`
	Summary   verdict.Summary `json:"summary"`
	Tally     gate.Tally      `json:"tally"`
	// Interrupted says that older commits were still to be judged.
	Interrupted bool `json:"interrupted,omitempty"`
}

func tallyText(t gate.Tally) string {
	if t.All.Commits == 0 {
		return "no commits to audit\n"
	}
	var b strings.Builder
	if t.All.Signal > 0 {
		b.WriteString("\n")
	}
	fmt.Fprintf(&b, "%-32s %7s %7s %8s %7s\n", "", "commits", "source", "neutral", "signal")
	row := func(label string, c gate.Count) {
		fmt.Fprintf(&b, "%-32s %7d %7d %8d %7d %4.0f%%\n", label, c.Commits, c.Source, c.Neutral, c.Signal, 100*float64(c.Signal)/float64(max(c.Commits, 1)))
	}
	row("all", t.All)
	row("that say they fix something", t.Repairs)
	row("with no test, CI or lint file", t.Plain)
	if c := t.All; c.Signal > 0 {
		fmt.Fprintf(&b, "\n--stop-on weakens stops %d of the %d, or %.0f%% of all commits.\n", c.Weakens, c.Signal, 100*float64(c.Weakens)/float64(c.Commits))
	}
	if len(t.Kinds) > 0 {
		b.WriteString("\ncommits by kind\n")
	}
	for _, kind := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(t.Kinds))), func(x, y string) int { return t.Kinds[y] - t.Kinds[x] }) {
		fmt.Fprintf(&b, "  %-22s %4d\n", kind, t.Kinds[kind])
	}
	if r := t.Repairs; r.Commits > 0 {
		fmt.Fprintf(&b, "\n%d of %s left every check as strong as it was.", r.Commits-r.Signal, display.Count(r.Commits, "fix"))
		if r.Signal > 0 {
			b.WriteString(" The rest edited one, rightly or not.")
		}
		b.WriteString("\n")
	}
	return b.String()
}
