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

// maxEntangled bounds how many deep lots that one package can see are handed
// over in a run, since each subset of them must be checked.
const maxEntangled = 3

// verify withholds lots until any subset of the rest compiles.
//
// The engine verified them all together. A lot that is not deep changes only
// bodies and spellings, with the imports that those need, and the type checker
// looks at each body alone. So it is enough to check those by file and by folder,
// and each subset of the deep ones both with them and without.
func verify(s *pipeline.Session, lots []*lot, grain Grain) {
	ws := s.Workspace
	seenBy := make(map[*lot]map[string]bool) // the folders that can see a deep lot
	for _, l := range lots {
		if l.deep {
			seenBy[l] = audience(ws, l.files)
		}
	}
	for _, l := range lots {
		for earlier, folders := range seenBy {
			// Its preconditions were checked with the other in place.
			if l.withheld == "" && earlier != l && earlier.first < l.last && folders[l.folder()] {
				l.withheld = "it follows a change to a value or a type"
			}
		}
	}

	if grain == OneFile {
		verifyShallow(s, lots, func(l *lot) string { return l.files[0] })
	}
	verifyShallow(s, lots, (*lot).folder)

	var accepted []*lot
	for _, l := range lots {
		if !l.deep || l.withheld != "" {
			continue
		}
		entangled := slices.DeleteFunc(slices.Clone(accepted), func(other *lot) bool { return !intersect(seenBy[l], seenBy[other]) })
		shallow := slices.DeleteFunc(slices.Clone(lots), func(other *lot) bool {
			return other.deep || other.withheld != "" || !seenBy[l][other.folder()]
		})
		if len(entangled) >= maxEntangled {
			l.withheld = "this run changes other values or types that its readers see"
		}
		for mask := 0; mask < 1<<len(entangled) && l.withheld == ""; mask++ {
			subset := []*lot{l}
			for i, other := range entangled {
				if mask&(1<<i) != 0 {
					subset = append(subset, other)
				}
			}
			if !compiles(s.Verify, ws, subset) || len(shallow) > 0 && !compiles(s.Verify, ws, append(subset, shallow...)) {
				l.withheld = needsOthers
			}
		}
		if l.withheld == "" {
			accepted = append(accepted, l)
		}
	}
}

const needsOthers = "it compiles only with other fixes"

// verifyShallow checks together the lots that are not deep and have the same key.
func verifyShallow(s *pipeline.Session, lots []*lot, key func(*lot) string) {
	groups := make(map[string][]*lot)
	for _, l := range lots {
		if !l.deep && l.withheld == "" {
			groups[key(l)] = append(groups[key(l)], l)
		}
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for _, group := range groups {
		workers.Go(func() error {
			if !compiles(s.VerifyLocal, s.Workspace, group) {
				for _, l := range group {
					l.withheld = needsOthers
				}
			}
			return nil
		})
	}
	_ = workers.Wait() // none fails
}

func compiles(verify func(*workspace.Workspace, []edit.Change) error, ws *workspace.Workspace, lots []*lot) bool {
	var edits []edit.Edit
	for _, l := range lots {
		edits = append(edits, l.Edits...)
	}
	changes, err := Changes(ws.ReadFile, edits)
	return err == nil && verify(ws, changes) == nil
}

// Changes returns what edits do to the files that read gives.
func Changes(read func(name string) ([]byte, error), edits []edit.Edit) (changes []edit.Change, err error) {
	byFile := edit.ByFile(edits)
	for _, name := range edit.Files(edits) {
		c := edit.Change{File: name}
		if c.Before, err = read(name); err != nil {
			return nil, err
		}
		if c.After, err = edit.Apply(c.Before, byFile[name]); err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// Unattended returns the edits of the findings' parcels, each once.
func Unattended(findings []Finding) (edits []edit.Edit) {
	seen := make(map[int]bool)
	for _, f := range findings {
		if f.Parcel != nil && !seen[f.Parcel.ID] {
			seen[f.Parcel.ID], edits = true, append(edits, f.Parcel.Edits...)
		}
	}
	edit.Sort(edits)
	return edits
}

func (l *lot) folder() string { return path.Dir(l.files[0]) }

// audience returns the folders of files, and of the packages that import those.
func audience(ws *workspace.Workspace, files []string) map[string]bool {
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
