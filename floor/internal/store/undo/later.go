package undo

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A fix's precondition held for the code that earlier fixes had left. Without one of those
// it may not, though the two have no line in common:
//
//	for i := 0; i < 3; i++ { i := i; i += 10 }   =>   for i := range 3 { i += 10 }

// A placed is a fix with the declarations that it edits in one file.
type placed struct {
	patch.Fix
	decls []string
}

// place returns the [Patchers] of c among all fixes of its run.
func place(c edit.Change, all []patch.Fix, nameOf func(string) string) (fixes []placed) {
	for text, round := range Rounds(c, Patchers(all, c.File), nameOf) {
		declarations := outlineOf(text)
		for _, fix := range round {
			fixes = append(fixes, placed{fix, declarations.touched(fix.Patches[0].Edits)})
		}
	}
	return fixes
}

// Enablers yields the ID of each of c's [Patchers] that had to wait for other code, with that of each
// fix of an earlier round to one of its declarations.
func Enablers(c edit.Change, patchers []patch.Fix, nameOf func(string) string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if !slices.ContainsFunc(patchers, func(fix patch.Fix) bool { return fix.Follows }) {
			return
		}
		fixes := place(c, patchers, nameOf)
		for _, fix := range fixes {
			for _, earlier := range fixes {
				if fix.Follows && earlier.Round < fix.Round && fix.edits(earlier.decls) && !yield(fix.ID, earlier.ID) {
					return
				}
			}
		}
	}
}

// edits reports whether the fix edits one of decls.
func (p placed) edits(decls []string) bool {
	return slices.ContainsFunc(p.decls, func(decl string) bool { return slices.Contains(decls, decl) })
}

// checkLater returns an error if a fix that is to stay may rely on the unwanted part of c.
func (u *Undo) checkLater(c edit.Change, now []byte, nameOf func(string) string) error {
	if raisesGo(c) {
		return u.checkGoLine(c.File)
	}
	if len(u.staying)+len(u.later) == 0 {
		return nil
	}
	earliest := make(map[string]int) // by declaration, the first round of an unwanted fix
	fixes := place(c, u.Run.Fixes, nameOf)
	for _, fix := range slices.Backward(fixes) {
		for _, decl := range fix.decls {
			if u.standing[fix.ID] && !u.staying[fix.ID] {
				earliest[decl] = fix.Round
			}
		}
	}
	onTop := func(fix placed, sameRun bool) bool {
		return slices.ContainsFunc(fix.decls, func(decl string) bool {
			round, isUndone := earliest[decl]
			return isUndone && (!sameRun || fix.Round > round)
		})
	}
	for _, later := range u.later {
		if i := slices.IndexFunc(later.Run.Changes, func(other edit.Change) bool { return other.File == c.File }); i >= 0 && !edit.Same(now, later.Run.Changes[i].Before) {
			for was, name := range renames(c.After, later.Run.Changes[i].Before) {
				if round, isUndone := earliest[was]; isUndone {
					earliest[name] = round
				}
			}
			for _, fix := range slices.Backward(place(later.Run.Changes[i], later.Run.Fixes, nameOf)) {
				if later.staying[fix.ID] && onTop(fix, false) {
					return errOnTop(c.File, fix.Fix)
				}
			}
		}
	}
	for _, fix := range slices.Backward(fixes) {
		if u.staying[fix.ID] && onTop(fix, true) {
			return errOnTop(c.File, fix.Fix)
		}
	}
	return nil
}

func errOnTop(file string, fix patch.Fix) error {
	return fmt.Errorf("%s: the fix %s (%s) was made on top of it; undo that one first", file, fix.ID, fix.Rule)
}

// raisesGo reports whether c gives a module another go line.
func raisesGo(c edit.Change) bool {
	return path.Base(c.File) == "go.mod" && workspace.GoLine(c.Before) != workspace.GoLine(c.After)
}

// checkGoLine returns an error if a fix to Go code is to stay that was made under the go line of a module.
func (u *Undo) checkGoLine(goMod string) error {
	for _, run := range append(slices.Clone(u.later), u) {
		for _, fix := range run.Run.Fixes {
			if run.staying[fix.ID] && slices.ContainsFunc(fix.Patches, func(p patch.Patch) bool {
				return path.Ext(p.File) == ".go" && (path.Dir(goMod) == "." || strings.HasPrefix(p.File, path.Dir(goMod)+"/"))
			}) {
				return fmt.Errorf("%s: the fix %s (%s) may need the new go line; undo without an ID takes back the newest run whole", goMod, fix.ID, fix.Rule)
			}
		}
	}
	return nil
}
