package hosted

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// A Granularity is the most that a host is sure to apply whole.
type Granularity int

// The granularities.
const (
	OneFile Granularity = iota
	OneUnit             // a package with its own tests, or its external tests
)

// An Index is a plan, filed by unit. It holds no syntax, and gob can encode it.
// Its files' names are relative to Root.
type Index struct {
	Root    string
	Units   map[string]*Unit // by path
	Quiet   map[string]Quiet // by file
	Missing string           // why there is no plan at all
	Fault   string           // the same, if that is the user's to correct and must stop the host
}

// A Unit is a package with its own tests, or its external tests.
type Unit struct {
	Files    map[string]Source
	Findings []Finding
	Problems []string // why it could not be analysed
}

// A Source is a file as it was planned on.
type Source struct {
	Hash cache.Key
	// Optional is set for a test, which hosts may leave out, and for a file
	// that uses cgo, of which they see a translation.
	Optional bool
}

// Open loads a workspace, unless a run has left it half written.
func Open(ctx context.Context, cfg pipeline.Config) (*pipeline.Session, error) {
	cfg.Cache = cache.Default()
	s, err := pipeline.Open(ctx, cfg)
	if err == nil && journal.Interrupted(s.Workspace.Root) {
		return nil, errors.New(`a run was cut short while it wrote, and "fixfloor fix" must roll it back`)
	}
	return s, err
}

// IndexAll plans the whole workspace. If that fails, the index is empty, and gives
// the reason to each package that asks.
func IndexAll(ctx context.Context, cfg pipeline.Config, granularity Granularity) *Index {
	s, err := Open(ctx, cfg)
	if errors.As(err, new(pipeline.RuleError)) {
		return &Index{Missing: err.Error(), Fault: err.Error()}
	} else if err != nil {
		return &Index{Missing: err.Error()}
	}
	defer s.Cache.Trim()
	x, err := NewIndex(ctx, s, []string{"all"}, granularity)
	if err == nil {
		err = x.addOtherBuilds(ctx, s)
	}
	if err != nil {
		return &Index{Missing: err.Error()}
	}
	return x
}

// NewIndex plans the packages that match patterns, as "fix --wide" does, but without
// running any of the repository's code.
func NewIndex(ctx context.Context, s *pipeline.Session, patterns []string, granularity Granularity) (*Index, error) {
	ws := s.Workspace
	packages, err := ws.Match(patterns)
	if err != nil {
		return nil, err
	}
	opts := pipeline.Options{Patterns: patterns, Wide: true, NeverRun: true}
	plan, err := s.Plan(ctx, opts)
	if err != nil {
		return nil, err
	}
	x := &Index{Root: ws.Root, Units: make(map[string]*Unit), Quiet: make(map[string]Quiet)}
	unitOf := make(map[string]*Unit)
	for _, pkg := range packages {
		for _, u := range ws.Units(pkg) {
			unit := &Unit{Files: make(map[string]Source)}
			for _, f := range u.Files {
				unit.Files[f.Name], unitOf[f.Name] = Source{f.Hash, f.Test || f.Cgo}, unit
			}
			x.Units[u.Path] = unit
		}
	}
	for _, problem := range plan.Report.Problems {
		if unit := x.Units[problem.Package]; unit != nil {
			unit.Problems = append(unit.Problems, problem.Message)
		}
	}

	batchOf, err := handOver(ctx, s, plan, opts, func(batches []*batch) error {
		for _, b := range batches {
			unit := unitOf[b.files[0]]
			switch {
			case unit == nil || slices.ContainsFunc(b.files, func(name string) bool { return unitOf[name] != unit }):
				b.withheld = "it edits more than this package"
			case len(b.files) > 1 && granularity == OneFile:
				b.withheld = "it edits several files"
			}
		}
		return verify(ctx, s, batches, granularity)
	})
	if err != nil {
		return nil, err
	}
	for i := range plan.Report.Decisions {
		d := &plan.Report.Decisions[i]
		unit := unitOf[d.File]
		if unit == nil || ws.File(d.File).Generated {
			continue
		}
		if !shown(d) {
			if d.Why != pipeline.Superseded { // it stands where no fix is made
				x.addQuiet(ws, d.Finding)
			}
			continue
		}
		f := newFinding(d, ws.File(d.File).Data)
		if b := batchOf[d.ID]; b != nil && b.withheld != "" {
			f.Withhold(b.withheld)
		} else if b != nil && len(b.Edits) > 0 {
			f.EditSet = &b.EditSet
		}
		unit.Findings = append(unit.Findings, f)
	}
	return x, nil
}

// Key changes whenever a verdict does, but not when a finding only moves: a
// host's own cache sees that.
func (x *Index) Key() cache.Key {
	h := cache.NewHash("index").String(x.Missing)
	for _, path := range slices.Sorted(maps.Keys(x.Units)) {
		h.String(x.Units[path].Problems...)
		for _, f := range x.Units[path].Findings {
			h.String(f.File, f.Text())
			if f.EditSet != nil {
				for _, e := range f.EditSet.Edits {
					h.Uint(uint64(e.End - e.Start)).String(e.New)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(x.Quiet)) {
		for _, f := range x.Quiet[name].Findings {
			h.String(name, f.ID)
		}
	}
	return h.Key()
}

// Lookup returns what was planned for the unit that a host knows by the given
// import path and files. The files in the result have the host's names. An error
// says how the host's view differs from the index's.
func (x *Index) Lookup(importPath string, view map[string][]byte) (*Unit, error) {
	if x.Missing != "" {
		return nil, errors.New(x.Missing)
	}
	hostName := make(map[string]string)
	for abs := range view {
		if !fromCgo(abs) {
			hostName[x.rel(abs)] = abs
		}
	}
	names := slices.Sorted(maps.Keys(hostName))
	unit := x.Units[importPath]
	for _, other := range x.Units { // files named on a command line have no import path
		if unit == nil && len(names) > 0 && other.Files[names[0]] != (Source{}) {
			unit = other
		}
	}
	if unit == nil {
		return nil, errors.New("the package is not in the index")
	}
	for _, name := range names {
		if source, ok := unit.Files[name]; !ok {
			return nil, fmt.Errorf("the index was made for a build without %s", path.Base(name))
		} else if source.Hash != cache.Sum(view[hostName[name]]) {
			return nil, fmt.Errorf("the index has another text of %s", path.Base(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unit.Files)) {
		if hostName[name] == "" && !unit.Files[name].Optional {
			return nil, fmt.Errorf("the index was made for a build with %s", path.Base(name))
		}
	}
	found := &Unit{Problems: unit.Problems}
	for _, f := range unit.Findings {
		if hostName[f.File] != "" {
			f.File = hostName[f.File]
		} else if strings.HasSuffix(f.File, "_test.go") {
			continue
		} else {
			f.File = filepath.Join(x.Root, filepath.FromSlash(f.File))
		}
		if f.EditSet != nil {
			f.EditSet = &EditSet{f.EditSet.ID, slices.Clone(f.EditSet.Edits)}
			for i, e := range f.EditSet.Edits {
				f.EditSet.Edits[i].File = hostName[e.File]
			}
			if slices.ContainsFunc(f.EditSet.Edits, func(e edit.Edit) bool { return e.File == "" }) {
				f.Withhold("it edits a file that was not loaded")
			}
		}
		found.Findings = append(found.Findings, f)
	}
	return found, nil
}

// rel returns the index's name for a file.
func (x *Index) rel(abs string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(abs)); err == nil {
		abs = filepath.Join(dir, filepath.Base(abs))
	}
	if rel, err := filepath.Rel(x.Root, abs); err == nil {
		abs = rel
	}
	return filepath.ToSlash(abs)
}

// fromCgo reports whether the go command made the named file. In its cache,
// files have no extension.
func fromCgo(name string) bool {
	return !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, ".cgo1.go") || strings.HasPrefix(filepath.Base(name), "_cgo_")
}
