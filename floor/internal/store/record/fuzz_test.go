package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// Whatever the record and the proposals hold, they are refused or a run can add
// to them, and then its event is there to be read.
func FuzzStore(f *testing.F) {
	f.Add([]byte(`{"version":1,"event":"proposed","id":"a","rule":"r"}`+"\n"+`{"version":1,"ev`), []byte(`{"version":1,"proposals":[{"decision":{"id":"a"}},null]}`))
	f.Add([]byte("null\n[]\n\r"), []byte(`{"version":2}`))
	f.Fuzz(func(t *testing.T, events, proposals []byte) {
		root := t.TempDir()
		must(t, disk.Replace(journal.StatePath(root, recordName), events, 0o666))
		must(t, disk.Replace(journal.StatePath(root, proposalsName), proposals, 0o666))
		repo, err := journal.Open(t.Context(), root, nil)
		must(t, err)
		defer func() { must(t, repo.Close()) }()
		store, err := Open(repo, root, "fix")
		if err != nil {
			return
		}
		must(t, store.Add(Run{Origin: Analyzer, Decisions: decided(verdict.Applied, "new")}))
		log, err := Read(root)
		must(t, err)
		if e := log.Latest()["new"]; e == nil || e.Kind != Applied {
			t.Errorf("the run's event is %+v", e)
		}
	})
}

// A stored patch is made, or else is stale, whatever it says.
func FuzzStoredPatch(f *testing.F) {
	f.Add([]byte(`[{"file":"a","base":"0","hunks":[{"offset":-1,"lead":"YQo=","old":"Ygo=","new":"Ywo="}]}]`), []byte("a\nb\n"))
	f.Fuzz(func(t *testing.T, stored, content []byte) {
		var patch Patch
		if json.Unmarshal(stored, &patch) != nil {
			return
		}
		changes, err := patch.Changes(func(string) ([]byte, error) { return content, nil })
		if err != nil && !errors.Is(err, ErrStale) {
			t.Error(err)
		}
		for _, c := range changes {
			if !bytes.Equal(c.Before, content) {
				t.Errorf("the change starts from %q", c.Before)
			}
		}
	})
}
