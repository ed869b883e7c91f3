package hosted

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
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
func verify(ctx context.Context, s *pipeline.Session, batches []*batch, granularity Granularity) (err error) {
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
				b.follows = append(b.follows, earlier)
			}
		}
		if b.follows != nil {
			b.withheld = followsDeep
		}
	}

	if granularity == OneFile {
		err = verifyShallow(ctx, s, batches, func(b *batch) string { return b.files[0] })
	}
	err = cmp.Or(err, verifyShallow(ctx, s, batches, (*batch).folder))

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
			if !compiles(s, subset, true) || len(shallow) > 0 && !compiles(s, append(subset, shallow...), true) {
				b.withheld = needsOthers
			}
		}
		if b.withheld == "" {
			accepted = append(accepted, b)
		}
	}
	return err
}

const (
	needsOthers = "it compiles only with other fixes"
	followsDeep = "it follows a change to a value or a type"
)

// verifyShallow checks together the batches that are not deep and have the same key.
func verifyShallow(ctx context.Context, s *pipeline.Session, batches []*batch, key func(*batch) string) error {
	groups := make(map[string][]*batch)
	for _, b := range batches {
		if !b.deep && b.withheld == "" {
			groups[key(b)] = append(groups[key(b)], b)
		}
	}
	all := slices.Collect(maps.Values(groups))
	return parallel.Each(ctx, len(all), func(i int) error {
		if !compiles(s, all[i], false) {
			for _, b := range all[i] {
				b.withheld = needsOthers
			}
		}
		return nil
	})
}

func compiles(s *pipeline.Session, batches []*batch, deep bool) bool {
	var edits []edit.Edit
	for _, b := range batches {
		edits = append(edits, b.Edits...)
	}
	changes, err := edit.Changes(s.Workspace.ReadFile, edits)
	return err == nil && s.Verifier.Verify(s.Workspace, changes, deep) == nil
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
