// Package inbox finds the proposals that a person names, brings them up to date
// with the code, and carries out the answers.
package inbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// An Inbox is the proposals of one repository, as one command sees them.
type Inbox struct {
	Log *record.Log
	// Config, and the options for a session, are what check would run with.
	Config  pipeline.Config
	options func(context.Context, *pipeline.Session) (pipeline.Options, error)

	root   string
	stored []*record.Proposal
	viewed map[string]*pipeline.Session // by tags; see [Inbox.view]
}

// Read reads the proposals of the repository at root. It takes no lock, writes
// nothing, and loads no code yet.
func Read(root string, cfg pipeline.Config, options func(context.Context, *pipeline.Session) (pipeline.Options, error)) (*Inbox, error) {
	log, err := record.Read(root)
	if err != nil {
		return nil, err
	}
	in := &Inbox{Log: log, Config: cfg, options: options, root: root, viewed: make(map[string]*pipeline.Session)}
	stored, err := record.Proposals(root)
	for _, p := range stored {
		in.stored = append(in.stored, &p)
		if p.Origin != record.Gate {
			in.Config.Scope.Files = append(in.Config.Scope.Files, p.Decision.File)
		}
	}
	return in, err
}

// load loads the workspace as it is now, under the given build tags.
func (in *Inbox) load(ctx context.Context, tags []string) (*pipeline.Session, error) {
	cfg := in.Config
	cfg.Policy = new(*cfg.Policy)
	cfg.Policy.Tags = tags
	return pipeline.Open(ctx, cfg)
}

// view returns a session for looking, which the caller may adjust. The code is
// loaded once for them all, so it may be out of date by the time of writing.
func (in *Inbox) view(ctx context.Context, tags []string) (*pipeline.Session, error) {
	key := strings.Join(tags, " ")
	if in.viewed[key] == nil {
		s, err := in.load(ctx, tags)
		if err != nil {
			return nil, err
		}
		in.viewed[key] = s
	}
	s := *in.viewed[key]
	s.Policy = new(*s.Policy)
	return &s, nil
}

// A Pick is a proposal, and the ID of the one of its fixes that is meant.
type Pick struct {
	Proposal *record.Proposal
	Choice   string
}

// Open returns the proposals that wait, of the given rules if any are given.
// Until fix has queued some, they include those that check would show.
func (in *Inbox) Open(ctx context.Context, rules []string) ([]*record.Proposal, error) {
	all, err := in.withoutApproved(ctx, slices.Clone(in.stored))
	if err != nil {
		return nil, err
	}
	queued := slices.ContainsFunc(in.Log.Events, func(e record.Event) bool { return e.Origin == record.Analyzer && e.Kind == record.Proposed })
	if !queued {
		found, err := in.check(ctx, false)
		if err != nil && len(all) == 0 {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(found, func(p *record.Proposal) bool { return p.Decision.Status != verdict.Awaiting })...)
	}
	return slices.DeleteFunc(all, func(p *record.Proposal) bool {
		return len(rules) > 0 && !slices.ContainsFunc(rules, func(rule string) bool { return strings.EqualFold(rule, p.Decision.Rule) })
	}), nil
}

// Find returns what ids name: proposals, sweeps, alternatives or diffs that the
// gate stopped. It looks in the store, and then at what check would show.
func (in *Inbox) Find(ctx context.Context, ids []string) ([]Pick, error) {
	places := []func() ([]*record.Proposal, error){
		func() ([]*record.Proposal, error) { return in.stored, nil },
		sync.OnceValues(func() ([]*record.Proposal, error) { return append(in.gated(), in.singleEdits()...), nil }),
		sync.OnceValues(func() ([]*record.Proposal, error) { return in.approved(ctx) }),
		sync.OnceValues(func() ([]*record.Proposal, error) { return in.check(ctx, false) }),
		sync.OnceValues(func() ([]*record.Proposal, error) { return in.check(ctx, true) }),
	}
	var picks []Pick
	chosen := make(map[string]string) // by proposal
	for _, id := range ids {
		var found []Pick
		for i := 0; found == nil; i++ {
			if i == len(places) {
				return nil, in.missing(id)
			}
			proposals, err := places[i]()
			if err != nil {
				return nil, fmt.Errorf("looking for %s: %w", display.Line(id), err)
			}
			if found, err = match(proposals, strings.TrimSpace(id)); err != nil {
				return nil, err
			}
		}
		for _, pick := range found {
			if pick.Proposal.Origin == record.Gate {
				pick.Proposal = in.ofThisBranch(ctx, pick.Proposal)
			}
			switch own := pick.Proposal.Decision.ID; chosen[own] {
			case "":
				chosen[own] = pick.Choice
				picks = append(picks, pick)
			case pick.Choice:
			default:
				return nil, fmt.Errorf("%s and %s are alternatives; choose one", chosen[own], pick.Choice)
			}
		}
	}
	return picks, nil
}

// shortest is the length below which the start of an ID is more likely a slip.
const shortest = 4

func match(proposals []*record.Proposal, id string) ([]Pick, error) {
	found := make(map[string][]Pick) // by the whole ID
	for _, p := range proposals {
		add := func(name, choice string) {
			if name != "" && (name == id || len(id) >= shortest && strings.HasPrefix(name, id)) {
				found[name] = append(found[name], Pick{p, choice})
			}
		}
		add(p.Decision.ID, p.Decision.ID)
		add(p.Decision.Sweep, p.Decision.ID)
		for _, a := range p.Decision.Alternatives {
			add(a.ID, a.ID)
		}
	}
	names := slices.Sorted(maps.Keys(found))
	switch {
	case len(names) == 0 || found[id] != nil:
		return found[id], nil
	case len(names) > 1:
		return nil, fmt.Errorf("%s could be any of %s", id, display.Line(strings.Join(names, ", ")))
	}
	return found[names[0]], nil
}

// check returns what check finds, or would with --enable all.
func (in *Inbox) check(ctx context.Context, all bool) ([]*record.Proposal, error) {
	s, err := in.view(ctx, in.Config.Policy.Tags)
	if err != nil {
		return nil, err
	}
	if all {
		if s.Enabled, err = (pipeline.Selection{Enable: []string{"all"}}).Choose(s.Suite, s.Policy); err != nil {
			return nil, err
		}
	}
	opts, err := in.options(ctx, s)
	if err != nil {
		return nil, err
	}
	opts.Names = false   // Refresh names them for those that are shown
	opts.NeverRun = true // whatever the repository's config says, nobody asked for its tests
	plan, err := s.Plan(ctx, opts)
	if err != nil {
		return nil, err
	}
	var found []*record.Proposal
	for _, d := range plan.Report.Decisions {
		found = append(found, &record.Proposal{Decision: d, Origin: record.Analyzer, Tags: in.Config.Policy.Tags})
	}
	if len(found) == 0 && len(plan.Report.Problems) > 0 {
		return nil, errors.New(display.Line(plan.Report.Problems[0].Message))
	}
	return found, nil
}

func (in *Inbox) missing(id string) error {
	e := in.Log.Latest()[id]
	id = display.Line(id)
	switch {
	case e == nil:
		return fmt.Errorf("no proposal has the ID %s. If check gave it, it is stale or needs the same flags; if gate did, run gate here first", id)
	case e.Origin == record.Outside && in.isDismissed(e):
		again := "give its findings to resolve again"
		if strings.HasPrefix(e.Rule, "repair/") {
			again = "run repair again"
		}
		return fmt.Errorf("%s was already rejected, and its edit is not kept; delete its entry from %s, and %s", id, policy.LearnedFile, again)
	case e.Kind == record.Accepted || e.Kind == record.Applied || e.Kind == record.Rejected:
		return fmt.Errorf("%s was already %s", id, e.Kind)
	}
	return fmt.Errorf("%s is stale: the code in %s no longer gives that fix", id, display.Line(e.File))
}

func (in *Inbox) isDismissed(e *record.Event) bool {
	_, ok := in.Config.Policy.Dismissal(e.ID, e.Rule)
	return ok
}
