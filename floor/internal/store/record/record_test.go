package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// with runs f on the store of root, under the lock, as one command would.
func with(t *testing.T, root string, f func(*Store) error) {
	t.Helper()
	repo, err := journal.Open(t.Context(), root, nil)
	must(t, err)
	s, err := Open(repo, root, "test")
	must(t, err)
	must(t, errors.Join(f(s), repo.Close()))
}

func add(t *testing.T, root string, run Run) {
	t.Helper()
	with(t, root, func(s *Store) error { return s.Add(run) })
}

func decided(status verdict.Status, ids ...string) []verdict.Decision {
	var ds []verdict.Decision
	for _, id := range ids {
		ds = append(ds, verdict.Decision{Finding: verdict.Finding{ID: id, Rule: "r"}, Status: status})
	}
	return ds
}

func wantState(t *testing.T, root, events, open string) {
	t.Helper()
	log, err := Read(root)
	must(t, err)
	proposals, err := Proposals(root)
	must(t, err)
	var gotEvents, gotOpen []string
	for _, e := range log.Events {
		gotEvents = append(gotEvents, string(e.Kind)+":"+e.ID)
	}
	for _, p := range proposals {
		gotOpen = append(gotOpen, p.Decision.ID)
	}
	if diff := cmp.Diff([]string{events, open}, []string{strings.Join(gotEvents, " "), strings.Join(gotOpen, " ")}); diff != "" {
		t.Errorf("events and open proposals (-want +got):\n%s", diff)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	root := t.TempDir()
	wantState(t, root, "", "")
	if entries, _ := os.ReadDir(root); len(entries) > 0 {
		t.Errorf("reading created %v", entries)
	}
}

func TestLifeOfProposals(t *testing.T) {
	root := t.TempDir()
	add(t, root, Run{Origin: Analyzer, Decisions: append(decided(verdict.Awaiting, "a", "b", "c"), decided(verdict.Applied, "d")...)})
	add(t, root, Run{Origin: Analyzer, Decisions: decided(verdict.Awaiting, "a")})
	const first = "proposed:a proposed:b proposed:c applied:d"
	wantState(t, root, first, "b c a")

	add(t, root, Run{Origin: Analyzer, Covers: func(p *Proposal) bool { return p.Decision.ID == "b" }})
	with(t, root, func(s *Store) error {
		return errors.Join(s.NoteEvents([]Event{{Kind: Rejected, Reason: "no", Finding: s.Proposals[0].Finding()}}), s.Undo([]patch.Fix{{ID: "d", Rule: "r"}}))
	})
	wantState(t, root, first+" closed:b rejected:c undone:d", "a")
}

func TestGateKeepsItsLatestAndApprovalsLast(t *testing.T) {
	root := t.TempDir()
	add(t, root, Run{Origin: Analyzer, Decisions: decided(verdict.Awaiting, "a")})
	add(t, root, Run{Origin: Gate, Decisions: decided(verdict.Awaiting, "g1")})
	add(t, root, Run{Origin: Gate, Decisions: decided(verdict.Awaiting, "g2")})
	wantState(t, root, "proposed:a proposed:g1 proposed:g2 closed:g1", "a g2")
	with(t, root, func(s *Store) error {
		must(t, s.NoteEvents([]Event{{Kind: Accepted, Reason: "the spec changed", Finding: Finding{ID: "g2"}}}))
		if !s.Log.Approved()["g2"] || s.Log.Approved()["g1"] {
			t.Error("g2, and only g2, should be approved")
		}
		must(t, s.NoteEvents([]Event{{Kind: Rejected, Reason: "", Finding: Finding{ID: "g2"}}}))
		if s.Log.Approved()["g2"] {
			t.Error("a rejection should take the approval back")
		}
		return nil
	})
}

func TestGatedDiffLeavesWithItsLastEdit(t *testing.T) {
	root := t.TempDir()
	diff := decided(verdict.Awaiting, "g")
	diff[0].Signals = []verdict.Signal{{ID: "e1"}, {ID: "e2"}}
	add(t, root, Run{Origin: Gate, Decisions: diff})
	accept := func(id string) {
		with(t, root, func(s *Store) error { return s.NoteEvents([]Event{{Kind: Accepted, Finding: Finding{ID: id}}}) })
	}
	accept("e1")
	wantState(t, root, "proposed:g accepted:e1", "g")
	accept("e2")
	wantState(t, root, "proposed:g accepted:e1 accepted:e2", "")
}

func TestTornAtEveryByte(t *testing.T) {
	root := t.TempDir()
	add(t, root, Run{Decisions: decided(verdict.Applied, "a", "b")})
	path := journal.StatePath(root, recordName)
	whole, err := os.ReadFile(path)
	must(t, err)
	for cut := strings.Index(string(whole), "\n") + 2; cut < len(whole)-1; cut++ {
		must(t, os.WriteFile(path, whole[:cut], 0o666))
		add(t, root, Run{Decisions: decided(verdict.Applied, "c")})
		wantState(t, root, "applied:a applied:c", "")
		if log, _ := Read(root); !cmp.Equal(log.Damaged, []int{2}) {
			t.Fatalf("cut at %d: damaged lines = %v, want [2]", cut, log.Damaged)
		}
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	for _, name := range []string{recordName, proposalsName} {
		root := t.TempDir()
		_, err := journal.StateDir(root)
		must(t, err)
		must(t, os.WriteFile(journal.StatePath(root, name), []byte(`{"version":2,"event":7,"proposals":7}`+"\n"), 0o666))
		if _, err := Open(nil, root, "test"); err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "version 2") {
			t.Errorf("%s: error = %v, want one that names the file and its version", name, err)
		}
	}
}

func TestDamagedProposalsAreSetAside(t *testing.T) {
	root := t.TempDir()
	add(t, root, Run{Decisions: decided(verdict.Awaiting, "a")})
	must(t, os.WriteFile(journal.StatePath(root, proposalsName), []byte(`{"version":1,"prop`), 0o666))
	if _, err := Proposals(root); !errors.Is(err, errDamaged) {
		t.Errorf("error = %v, want errDamaged", err)
	}
	add(t, root, Run{Decisions: decided(verdict.Awaiting, "a")})
	wantState(t, root, "proposed:a", "a")
}

func reader(content []byte) func(string) ([]byte, error) {
	return func(string) ([]byte, error) {
		if content == nil {
			return nil, fs.ErrNotExist
		}
		return content, nil
	}
}

func TestOutsideProposalFindsItsPlace(t *testing.T) {
	const base = "1\n2\n3\n4\nold\n5\n6\n7\n8\n"
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "f"), []byte(base), 0o666))
	ds := decided(verdict.Awaiting, "a")
	ds[0].Edits = []edit.Edit{{File: "f", Start: 8, End: 11, New: "new"}}
	add(t, root, Run{Origin: Outside, Decisions: ds})
	proposals, err := Proposals(root)
	must(t, err)
	for now, fits := range map[string]bool{
		base:                                   true,
		"moved\n" + base + "\xff\n":            true,
		strings.Replace(base, "old", "odd", 1): false,
		strings.Replace(base, "6", "six", 1):   false,
		strings.Replace(base, "2", "12", 1):    false,
		base + base:                            false,
	} {
		changes, err := proposals[0].Patches["a"].Changes(reader([]byte(now)))
		if !fits && !errors.Is(err, ErrStale) {
			t.Errorf("on %q: error = %v, want ErrStale", now, err)
		}
		if fits && (err != nil || string(changes[0].After) != strings.Replace(now, "old", "new", 1)) {
			t.Errorf("on %q: got %q, %v", now, changes, err)
		}
	}
}

func TestPatchReproducesAnyChange(t *testing.T) {
	content := rapid.Custom(func(t *rapid.T) []byte {
		if rapid.IntRange(0, 9).Draw(t, "absent") == 0 {
			return nil
		}
		return append([]byte{}, rapid.SliceOf(rapid.SampledFrom([]byte("ab\n\n\r\xff"))).Draw(t, "bytes")...)
	})
	rapid.Check(t, func(t *rapid.T) {
		want := []edit.Change{{File: "f", Before: content.Draw(t, "before"), After: content.Draw(t, "after")}}
		if want[0].Before == nil && want[0].After == nil {
			return
		}
		got, err := NewPatch(want).Changes(reader(want[0].Before))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("error %v (-want +got):\n%s", err, diff)
		}
	})
}
