// Package resolve turns other tools' findings into verified fixes, questions for
// a person, and a complete record.
//
// Every finding is classified before anything is edited. It is OBVIOUS if the
// pipeline would apply its one fix and nothing about it calls for a person; SKIP
// if nothing is to be done; and otherwise AMBIGUOUS. Classification only ever
// adds questions to what the floor decides. While one is open there is no plan,
// unless the request is for a partial one.
package resolve

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/agent"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/intake/findings"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// An Input is one file of findings.
type Input struct {
	Name    string
	Data    []byte
	Written time.Time // zero for a pipe
}

// A Request is what the user asked for, and allowed.
type Request struct {
	Inputs []Input
	// Dir and SourceRoot are those of [findings.Reader].
	Dir, SourceRoot string
	// Scope, if not empty, takes the place of the findings' own files as the
	// bound on edits.
	Scope   Scope
	Answers Answers
	// Agent may be asked for the fixes of findings that are marked auto-fix.
	Agent     *agent.Agent
	KeepGoing bool
	// Partial applies what is obvious at once, and leaves the questions as proposals.
	Partial bool
	// Fixable leaves out the findings for which there is no fix.
	Fixable bool
	Disable []string // our rules that may not vouch for a finding
	Options pipeline.Options

	files []string
}

// A Result has a decision for every finding.
type Result struct {
	// Plan has no changes if a question is open or a failure stopped the run.
	*pipeline.Plan
	Open int // questions without an answer

	run *run
}

// A run is one pass over the findings.
type run struct {
	Request
	session  *pipeline.Session
	reader   *findings.Reader
	memory   *memory
	latest   map[string]*record.Event
	outlines map[string]*outline
	items    []*item
	alike    map[string]int // see identify
}

// An item is one finding on its way to a decision.
type item struct {
	*findings.Finding
	edition edition
	d       verdict.Decision // its class is set once it has one

	primary    *item   // the item that it duplicates, or itself
	duplicates []*item // of a primary one
	fixes      []*fix  // for a primary item, those of its duplicates too
	concerns   []concern
	sweep      string // that held it, even if an answer has since released it
	chosen     *fix   // to be applied
	// replayed is set if an earlier run settled and recorded the finding.
	replayed bool
	// recalled is set if it is classified from memory, its target having changed.
	recalled bool
}

// A fix is one way to resolve an item.
type fix struct {
	made                 *candidate.Candidate
	*pipeline.Assessment               // of this fix alone
	suggested            []edit.Edit   // as its source gave them
	changes              []edit.Change // what it does to whole files, if it is usable
	unclear              string        // what its source left unclear
	byAgent              bool
}

// Check reads the inputs as Run would, so that a command can refuse bad ones
// before it takes a lock or creates any state.
func (req *Request) Check(root string) error {
	r := &run{Request: *req}
	err := r.read(root)
	for _, it := range r.items {
		if it.File != "" {
			req.files = append(req.files, it.File)
		}
		for _, f := range it.Fixes {
			req.files = append(req.files, edit.Files(f.Edits)...)
		}
	}
	return err
}

// Files returns the files of the findings, once the request is checked.
func (req *Request) Files() []string { return req.files }

// Run classifies the findings and, if no question is left open, plans their
// fixes. It writes nothing. The caller holds the repository's lock, and passes
// the record as it stands.
func Run(ctx context.Context, s *pipeline.Session, log *record.Log, req Request) (*Result, error) {
	r := &run{Request: req, session: s, latest: log.Latest(), outlines: make(map[string]*outline), alike: make(map[string]int)}
	err := r.read(s.Workspace.Root)
	if err != nil {
		return nil, err
	}
	if r.memory, err = loadMemory(s.Workspace.Root); err != nil {
		return nil, err
	}
	for _, it := range r.items {
		r.screen(it)
	}
	r.enableLinters()
	if err := r.gatherFixes(ctx); err != nil {
		return nil, err
	}
	if r.Fixable {
		r.items = slices.DeleteFunc(r.items, func(it *item) bool { return it.Stale == "" && len(it.Fixes)+len(it.fixes) == 0 })
	}
	r.merge()
	if err := r.askAgent(ctx); err != nil {
		return nil, err
	}
	obvious, err := r.classify(ctx)
	if err != nil {
		return nil, err
	}
	r.group()
	if err := r.answer(); err != nil {
		return nil, err
	}
	return r.plan(ctx, obvious)
}

func (r *run) read(root string) error {
	r.reader = &findings.Reader{Root: root, Dir: r.Dir, SourceRoot: r.SourceRoot}
	for _, input := range r.Inputs {
		found, err := r.reader.Read(input.Name, input.Data)
		if err != nil {
			return err
		}
		from := edition{Content: digest(string(input.Data)), Written: input.Written.UTC()}
		if n := len(found); n > 0 && found[n-1].Changes != nil {
			found = append(found[:n-1], partsOf(found[n-1])...)
		}
		for _, f := range found {
			it := &item{Finding: f, edition: from}
			it.primary = it
			r.items = append(r.items, it)
		}
	}
	return nil
}

// outline returns a file as it was when the findings were read.
func (r *run) outline(file string) *outline {
	if r.outlines[file] == nil {
		content := r.reader.Content(file)
		if content == nil {
			content, _ = r.session.Workspace.ReadFile(file) // nil if there is none
		}
		r.outlines[file] = outlineOf(file, content)
	}
	return r.outlines[file]
}

// Record records the result, once its plan is written, and remembers what the
// next run needs: the answers, and each target as it was classified.
func (res *Result) Record(store *record.Store) error {
	r := res.run
	entry := record.Run{
		Origin: record.Outside, Tags: r.session.Policy.Tags,
		Sources: make(map[string]string), Answered: make(map[string]bool), Changes: make(map[string][]edit.Change),
	}
	for i, it := range r.items {
		it.d = res.Report.Decisions[i]
		if it.replayed {
			continue
		}
		id := it.d.ID
		entry.Decisions = append(entry.Decisions, it.d)
		entry.Sources[id], entry.Answered[id] = sourceNames(it.d.Source), it.d.Answer != ""
		if it.d.Status == verdict.Awaiting && len(it.fixes) > 0 {
			entry.Changes[id] = it.fixes[0].changes
			for i, other := range it.d.Alternatives {
				entry.Changes[other.ID] = it.fixes[i+1].changes
			}
		}
	}
	for _, it := range r.items {
		r.remember(it)
	}
	if err := store.Add(entry); err != nil {
		return err
	}
	return r.memory.save(r.session.Workspace.Root)
}

// A Scope is the set of files that the user allows to be edited, as patterns
// from the repository's root. An empty one says nothing.
type Scope []string

// ParseScope reads files, folders, "dir/..." and globs, relative to dir.
func ParseScope(root, dir string, args []string) (Scope, error) {
	var scope Scope
	for _, arg := range args {
		full := arg
		if !filepath.IsAbs(full) {
			full = filepath.Join(dir, arg)
		}
		rel, err := filepath.Rel(root, full)
		if err != nil || !filepath.IsLocal(rel) {
			return nil, fmt.Errorf("--scope %s is outside the repository", arg)
		}
		pattern := filepath.ToSlash(rel)
		if path.Base(pattern) == "..." {
			pattern = path.Dir(pattern)
		}
		if strings.TrimSpace(arg) == "" || !doublestar.ValidatePattern(pattern) {
			return nil, fmt.Errorf("--scope %q is not a path or a valid pattern", arg)
		}
		scope = append(scope, pattern, path.Join(pattern, "**"))
	}
	return scope, nil
}

// Has reports whether file is in the scope.
func (s Scope) Has(file string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool { return pattern == file || doublestar.MatchUnvalidated(pattern, file) })
}
