package pipeline

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/prove"
)

// proveSameCode compares old and new where nothing cheaper has settled a fix: it is no
// rule yet, or it edits a test. An analyzer that knows something against its fix is not
// overruled. Code can be the same after the sign of a bug is taken out of it.
func (r *round) proveSameCode(ctx context.Context, all []*Assessment) error {
	byFolder := make(map[string][]*measure.Measured)
	for _, a := range all {
		v, own := &a.Verdict, a.Verdict.Twin
		if a.Own {
			own = a.Candidate
		}
		wanted := v.Side == floor.Signal || v.Derivation.Kind != floor.Rule && !r.Policy.SideOnly
		if wanted && (own == nil || own.Unproved) && prove.MayBeSameCode(&a.Measured) {
			dir := path.Dir(a.Files()[0])
			byFolder[dir] = append(byFolder[dir], &a.Measured)
		}
	}
	folders := slices.Collect(maps.Values(byFolder))
	if len(folders) == 0 {
		return nil
	}
	found := make([]prove.SameCode, len(folders))
	err := r.each(ctx, "comparing", len(folders), func(i int) error {
		found[i] = prove.FindSameCode(r.snap, r.Cache, folders[i])
		return nil
	})
	proved := make(prove.SameCode)
	for _, some := range found {
		maps.Copy(proved, some)
	}
	for _, a := range all {
		if proof, _ := proved.Prove(ctx, r.snap, &a.Measured); proof.By != "" { // it only looks the answer up
			a.add(proof)
		}
	}
	return err
}

// comparedWhole reports whether a is a rule for what the rest of its function does.
func (a *Assessment) comparedWhole() bool {
	return a.Verdict.Proof == verdict.SameCode && a.Effect == verdict.Body
}

// sameTogether returns picked, less the fixes that were proved alone and are not once
// the others in their function are made. Each of two may drop a check that the other's
// code repeats.
func (s *Session) sameTogether(picked []*Assessment) []*Assessment {
	var proved []*measure.Measured
	editors, crowded := make(map[string]int), false
	for _, a := range picked {
		if a.comparedWhole() && !a.Accepted {
			proved = append(proved, &a.Measured)
			for _, d := range a.Decls {
				editors[d.Name]++
				crowded = crowded || editors[d.Name] > 1
			}
		}
	}
	if !crowded {
		return picked
	}
	checker := new(workspace.Checker)
	defer checker.Release()
	same, first := prove.SameFunctions(s.Snapshot.Workspace(), checker, proved), make(map[string]*Assessment)
	return slices.DeleteFunc(picked, func(a *Assessment) bool {
		for _, d := range a.Decls {
			if !a.comparedWhole() || a.Accepted || same[d.Name] || d.Effect == verdict.None {
				continue
			}
			if other := first[d.Name]; other != nil {
				a.hold("it is the same code alone, and not with " + other.ID)
				return true
			}
			first[d.Name] = a
		}
		return false
	})
}

// respeltTogether returns picked, less the fixes whose effect is none alone, and not once the others
// in their declaration are made:
//
//	var rate float64 = float64(2)   =>   var rate = 2
func (s *Session) respeltTogether(picked []*Assessment) []*Assessment {
	isRespelling := func(a *Assessment) bool { return a.Effect == verdict.None && !a.Accepted }
	editors := make(map[string][]*Assessment)
	for _, a := range picked {
		for _, name := range a.Holders {
			editors[name] = append(editors[name], a)
		}
	}
	var files []string
	for _, all := range editors {
		if i := slices.IndexFunc(all, isRespelling); i >= 0 && len(all) > 1 {
			files = append(files, all[i].Files()...)
		}
	}
	if files == nil {
		return picked
	}
	ws := s.Snapshot.Workspace()
	with := func(fixes []*Assessment) *workspace.Workspace {
		changes, _ := candidate.NewPatcher(ws).Merge(candidatesOf(fixes)...) // settle reports the error
		return ws.With(edit.Overlay(changes))
	}
	checker := new(workspace.Checker)
	defer checker.Release()
	others := slices.DeleteFunc(slices.Clone(picked), isRespelling)
	for _, d := range decl.Diff(with(others), with(picked), slices.Compact(slices.Sorted(slices.Values(files))), checker) {
		all := editors[d.Name]
		if d.Effect == verdict.None || len(all) < 2 {
			continue
		}
		kept := all[max(slices.IndexFunc(all, func(a *Assessment) bool { return !isRespelling(a) }), 0)]
		for _, a := range all {
			if a != kept && isRespelling(a) {
				a.hold("it is the same code alone, and not with " + kept.ID)
			}
		}
	}
	return slices.DeleteFunc(picked, func(a *Assessment) bool { return !a.queued() })
}
