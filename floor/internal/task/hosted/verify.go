package hosted

import (
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// maxInteracting bounds how many deep batches that one package can see are handed
// over in a run, since each subset of them must be checked.
const maxInteracting = 3

// verify withholds batches until any subset of the rest compiles.
//
// The pipeline verified them all together. A batch that is not deep changes only
// bodies and spellings, with the imports that those need, and the type checker
// looks at each body alone. So it is enough to check those by file and by folder,
// and each subset of the deep ones both with them and without.
func verify(s *pipeline.Session, batches []*batch, granularity Granularity) {
	ws := s.Workspace
	seenBy := make(map[*batch]map[string]bool) // the folders that can see a deep batch
	for _, b := range batches {
		if b.deep {
			seenBy[b] = visibleIn(ws, b.files)
		}
	}
	for _, b := range batches {
		for earlier, folders := range seenBy {
			// Its preconditions were checked with the other in place.
			if b.withheld == "" && earlier != b && earlier.first < b.last && folders[b.folder()] {
				b.withheld = "it follows a change to a value or a type"
			}
		}
	}

	if granularity == OneFile {
		verifyShallow(s, batches, func(b *batch) string { return b.files[0] })
	}
	verifyShallow(s, batches, (*batch).folder)

	var accepted []*batch
	for _, b := range batches {
		if !b.deep || b.withheld != "" {
			continue
		}
		interacting := slices.DeleteFunc(slices.Clone(accepted), func(other *batch) bool { return !intersect(seenBy[b], seenBy[other]) })
		shallow := slices.DeleteFunc(slices.Clone(batches), func(other *batch) bool {
			return other.deep || other.withheld != "" || !seenBy[b][other.folder()]
		})
		if len(interacting) >= maxInteracting {
			b.withheld = "this run changes other values or types that its readers see"
		}
		for mask := 0; mask < 1<<len(interacting) && b.withheld == ""; mask++ {
			subset := []*batch{b}
			for i, other := range interacting {
				if mask&(1<<i) != 0 {
					subset = append(subset, other)
				}
			}
			if !compiles(s.Verify, ws, subset) || len(shallow) > 0 && !compiles(s.Verify, ws, append(subset, shallow...)) {
				b.withheld = needsOthers
			}
		}
		if b.withheld == "" {
			accepted = append(accepted, b)
		}
	}
}

const needsOthers = "it compiles only with other fixes"

// verifyShallow checks together the batches that are not deep and have the same key.
func verifyShallow(s *pipeline.Session, batches []*batch, key func(*batch) string) {
	groups := make(map[string][]*batch)
	for _, b := range batches {
		if !b.deep && b.withheld == "" {
			groups[key(b)] = append(groups[key(b)], b)
		}
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, group := range groups {
		workers.Go(func() error {
			if !compiles(s.VerifyLocal, s.Workspace, group) {
				for _, b := range group {
					b.withheld = needsOthers
				}
			}
			return nil
		})
	}
	_ = workers.Wait() // none fails
}

func compiles(verify func(*workspace.Workspace, []edit.Change) error, ws *workspace.Workspace, batches []*batch) bool {
	var edits []edit.Edit
	for _, b := range batches {
		edits = append(edits, b.Edits...)
	}
	changes, err := edit.Changes(ws.ReadFile, edits)
	return err == nil && verify(ws, changes) == nil
}

// Unattended returns the edits of the findings' edit sets, each once.
func Unattended(findings []Finding) (edits []edit.Edit) {
	seen := make(map[int]bool)
	for _, f := range findings {
		if f.EditSet != nil && !seen[f.EditSet.ID] {
			seen[f.EditSet.ID] = true
			edits = append(edits, f.EditSet.Edits...)
		}
	}
	edit.Sort(edits)
	return edits
}

func (b *batch) folder() string { return path.Dir(b.files[0]) }

// visibleIn returns the folders of files, and of the packages that import those.
func visibleIn(ws *workspace.Workspace, files []string) map[string]bool {
	var packages []*workspace.Package
	for _, name := range files {
		if pkg := ws.PackageOf(name); pkg != nil {
			packages = append(packages, pkg)
		}
	}
	folders := make(map[string]bool)
	for _, pkg := range append(packages, ws.Importers(packages...)...) {
		folders[pkg.Dir] = true
	}
	return folders
}

func intersect(a, b map[string]bool) bool {
	for key := range a {
		if b[key] {
			return true
		}
	}
	return false
}
