package hosted

import (
	"context"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// A Quiet is a file with findings that are not shown, such as those that a person rejected.
// A host's own analysis has no IDs, so it can know them only by their places.
type Quiet struct {
	Hash     cache.Key
	Findings []verdict.Finding
}

func (x *Index) addQuiet(ws *workspace.Workspace, f verdict.Finding) {
	x.Quiet[f.File] = Quiet{ws.File(f.File).Hash, append(x.Quiet[f.File].Findings, f)}
}

// addOtherBuilds adds the rejected findings of files that only a host's build may include.
func (x *Index) addOtherBuilds(ctx context.Context, s *pipeline.Session) error {
	ws := s.Workspace
	var files []string
	for _, e := range s.Policy.Dismissals() {
		if f := ws.File(e.File); f != nil && !ws.Includes(f) {
			files = append(files, e.File)
		}
	}
	fixes, err := s.Suggestions(ctx, files)
	for _, m := range fixes {
		if slices.Contains(files, m.File) && s.Dismissed(m.Candidate) {
			x.addQuiet(ws, m.Finding)
		}
	}
	return err
}

// withoutQuiet returns findings, less those that the index knows are not to be shown. The view has
// the host's text of each file.
func (x *Index) withoutQuiet(findings []Finding, view map[string][]byte) []Finding {
	for abs, data := range view {
		quiet := x.Quiet[x.rel(abs)]
		if quiet.Hash != cache.Sum(data) {
			continue
		}
		for _, q := range quiet.Findings {
			// The nearest on its line, since a later round may have given the column.
			from, to, at, nearest := offset(data, q.Line, 1), offset(data, q.Line, len(data)), offset(data, q.Line, q.Column), -1
			distance := func(i int) int { return max(findings[i].Start-at, at-findings[i].Start) }
			for i, f := range findings {
				if f.File == abs && f.Rule == q.Rule && from <= f.Start && f.Start <= to && (nearest < 0 || distance(i) < distance(nearest)) {
					nearest = i
				}
			}
			if nearest >= 0 {
				findings = slices.Delete(findings, nearest, nearest+1)
			}
		}
	}
	return findings
}
