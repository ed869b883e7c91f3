package learn

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// A log builds a record, a minute to each event.
type log []record.Event

func (l log) now() time.Time { return start.Add(time.Duration(len(l)) * time.Minute) }

func (l log) with(kind record.Kind, fs ...record.Finding) log {
	batch := fmt.Sprint(len(l))
	for _, f := range fs {
		l = append(l[:len(l):len(l)], record.Event{Kind: kind, Time: l.now(), Batch: batch, Finding: f})
	}
	return l
}

func (l log) each(kind record.Kind, fs ...record.Finding) log {
	for _, f := range fs {
		l = l.with(kind, f)
	}
	return l
}

// findings returns n like f, with IDs that start with prefix.
func findings(prefix string, n int, f record.Finding) []record.Finding {
	var fs []record.Finding
	for i := range n {
		f.ID, f.Rule, f.Derivation.ID = fmt.Sprint(prefix, i), "r", "r"
		if f.Side == "" {
			f.Side = floor.Source
		}
		fs = append(fs, f)
	}
	return fs
}

func failing(precondition string) record.Finding {
	return record.Finding{Derivation: floor.Derivation{Kind: floor.Pattern, Failed: precondition}}
}

func reaching(reach float64) record.Finding {
	return record.Finding{Derivation: floor.Derivation{Kind: floor.Rule}, Blast: floor.Blast{Reach: reach}}
}

func names(entries []policy.Entry) string {
	var list []string
	for _, e := range entries {
		list = append(list, e.String())
	}
	return strings.Join(list, "; ")
}

var (
	pure    = findings("p", 10, failing("pure"))
	scope   = findings("s", 2, failing("scope"))
	tenPure = log{}.each(record.Accepted, pure...)
)

func TestLearn(t *testing.T) {
	signal, gate := failing("pure"), failing("pure")
	signal.Side, gate.Origin = floor.Signal, record.Gate
	var sweeps log
	for i := range 10 {
		members := findings(fmt.Sprint(i, "w"), 10, reaching(0))
		for j := range members {
			members[j].Sweep, members[j].File = fmt.Sprint("sweep", i), fmt.Sprint(j, "/a.go")
		}
		sweeps = sweeps.with(record.Accepted, members...)
	}
	undone := log{}.with(record.Applied, scope[0]).with(record.Undone, scope[0])
	for name, c := range map[string]struct {
		log  log
		want string
	}{
		"ten":                 {tenPure, "promote r (pure)"},
		"nine":                {tenPure[:9], ""},
		"bulk counts once":    {log{}.with(record.Accepted, pure[:2]...).each(record.Accepted, pure[2:]...), ""},
		"two preconditions":   {tenPure[:8].each(record.Accepted, scope...), ""},
		"no precondition":     {log{}.each(record.Accepted, findings("n", 10, failing(""))...), ""},
		"alternatives":        {log{}.each(record.Accepted, findings("n", 10, failing("pure+alternatives"))...), ""},
		"signal":              {log{}.each(record.Accepted, findings("n", 10, signal)...), ""},
		"gate":                {log{}.each(record.Rejected, findings("n", 4, gate)...), ""},
		"one rejection":       {tenPure.with(record.Rejected, scope[0]), "dismiss r s0"},
		"one of three":        {tenPure[:2].with(record.Rejected, scope[0]), "dismiss r s0"},
		"one of four":         {tenPure[:3].with(record.Rejected, scope[0]), "dismiss r s0; hold r"},
		"one of five":         {tenPure[:4].with(record.Rejected, scope[0]), "dismiss r s0"},
		"dismissal deleted":   {log{}.with(record.Rejected, scope[0]).with(record.Proposed, scope[0]), ""},
		"undone":              {tenPure.with(record.Undone, scope[0]), "hold r"},
		"undone and redone":   {undone.with(record.Applied, scope[0]), "hold r"},
		"undone, then wanted": {undone.with(record.Accepted, scope[0]), ""},
		"undone, then ten":    {undone.each(record.Accepted, pure...), ""},
		"widen":               {log{}.each(record.Accepted, findings("w", 10, reaching(27.6))...), "widen r to 0.56"},
		"too wide":            {log{}.each(record.Accepted, findings("w", 10, reaching(33))...), ""},
		"sweeps":              {sweeps, "widen r to 0.55"},
	} {
		h := NewHistory(c.log)
		r := h.Learn(nil, start)
		if got := names(r.Entries); got != c.want {
			t.Errorf("%s: learned %q, want %q", name, got, c.want)
		}
		if again := h.Learn(r.Entries, start.AddDate(0, 0, 1)); !cmp.Equal(again.Entries, r.Entries) || len(again.Added)+len(again.Removed) > 0 {
			t.Errorf("%s: learning again gave %+v", name, again)
		}
	}
}

func TestEntriesGoOnlyWhenTheEvidenceTurns(t *testing.T) {
	var (
		promote = policy.Entry{Kind: policy.Promote, Rule: "r", Precondition: "pure"}
		dismiss = policy.Entry{Kind: policy.Dismiss, Rule: "r", ID: "s0", Date: "2026-03-01"}
		hold    = policy.Entry{Kind: policy.Hold, Rule: "r", Date: "2026-03-01"}
		oldHold = policy.Entry{Kind: policy.Hold, Rule: "r", Date: "2026-02-01"}
		ownHold = tenPure[:3].with(record.Rejected, scope[0]).with(record.Learned, record.Finding{Message: hold.String()})
	)
	for name, c := range map[string]struct {
		log     log
		entries []policy.Entry
		want    string
	}{
		"a fresh clone":             {nil, []policy.Entry{dismiss, hold, promote}, "dismiss r s0; hold r; promote r (pure)"},
		"promote meets an undo":     {tenPure.with(record.Undone, pure[0]), []policy.Entry{promote}, "hold r"},
		"dismissed, then accepted":  {log{}.with(record.Accepted, scope[0]), []policy.Entry{dismiss}, ""},
		"a colleague's newer hold":  {tenPure, []policy.Entry{hold}, "hold r"},
		"a colleague's older hold":  {tenPure, []policy.Entry{oldHold}, "promote r (pure)"},
		"our hold, now one in five": {ownHold.with(record.Accepted, pure[5]), []policy.Entry{hold}, "dismiss r s0"},
	} {
		if got := names(NewHistory(c.log).Learn(c.entries, start).Entries); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	r := NewHistory(tenPure.each(record.Rejected, scope...)).Answer([]policy.Entry{promote, hold}, []string{"s1"}, start)
	if got, want := names(r.Entries), "hold r; dismiss r s1"; got != want {
		t.Errorf("after an answer: got %q, want %q", got, want)
	}
}

func TestAgent(t *testing.T) {
	wide := findings("w", 10, reaching(27))
	both := failing("pure")
	both.Blast.Reach = 26
	h := NewHistory(tenPure.each(record.Accepted, wide...).with(record.Rejected, scope[0]).with(record.Rejected, findings("b", 1, both)...))
	const promote = `{"kind":"promote","rule":"r","precondition":"pure","evidence":"trust me"}`
	for _, c := range []struct{ entries, added, refused string }{
		{promote, "promote r (pure)", ""},
		{`{"kind":"hold","rule":"r"}`, "hold r", ""},
		{`{"kind":"widen","rule":"r","blast":0.54}`, "widen r to 0.54", ""},
		{promote + `,{"kind":"widen","rule":"r","blast":0.54}`, "promote r (pure)", "it would apply b0, which was rejected"},
		{`{"kind":"promote","rule":"r","precondition":"scope"}`, "", "it would apply s0, which was rejected"},
		{`{"kind":"promote","rule":"other","precondition":"pure"}`, "", "spared 0 separate acceptances"},
		{`{"kind":"widen","rule":"r","blast":0.6}`, "", "no fix with a blast above 0.54"},
		{`{"kind":"widen","rule":"r","blast":1}`, "", "outside 0 to 0.65"},
		{`{"kind":"dismiss","rule":"r","id":"p0"}`, "", "nobody rejected"},
		{`{"kind":"hold","rule":"other"}`, "", "no fix of that rule"},
		{`{"kind":"allow","rule":"r"}`, "", `kind "allow" is not one of`},
		{`{"kind":"hold","rule":"r","run":"make"}`, "", `unknown field "run"`},
		{`"rm -r"`, "", "not an entry"},
		{`], "floor": [`, "", `"floor" is not an entry`},
	} {
		r := h.keep(nil)
		if err := h.Consider(r, []byte("Sure {here} it is:\n```json\n{\"entries\":["+c.entries+"]}\n```"), start); err != nil {
			t.Fatal(err)
		}
		refused := fmt.Sprint(r.Refused)
		if names(r.Entries) != c.added || !strings.Contains(refused, c.refused) || (c.refused == "") != (len(r.Refused) == 0) {
			t.Errorf("%s: added %q and refused %s; want %q and %q", c.entries, names(r.Entries), refused, c.added, c.refused)
		}
		if kept := h.keep(r.Entries); len(kept.Removed) > 0 || strings.Contains(fmt.Sprintf("%#v", r.Entries), "trust me") {
			t.Errorf("%s: got %#v, of which the next learn removes %v", c.entries, r.Entries, kept.Removed)
		}
	}
	for _, reply := range []string{"", "no idea", `{"entries": [{"kind":`, `{"entries": 3}`} {
		if err := h.Consider(h.keep(nil), []byte(reply), start); err == nil {
			t.Errorf("%q: no error", reply)
		}
	}
}

func TestStatsAndReplay(t *testing.T) {
	safe := findings("a", 2, reaching(10))
	l := log{}.with(record.Proposed, pure[:4]...).with(record.Applied, safe...).
		each(record.Accepted, pure[:2]...).with(record.Rejected, pure[2]).with(record.Undone, safe[0])
	h := NewHistory(l)
	_, total := h.Stats(l.now())
	want := Stats{Applied: 1, Accepted: 2, Rejected: 1, Undone: 1, Waiting: 1, Waited: 2, MedianWait: new(int64(360)), OldestWait: new(int64(420))}
	if diff := cmp.Diff(want, total); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for _, want := range []Replay{
		{Floor: floor.Default(), Applied: 2, Unwanted: 1, Proposed: 4, Needless: 2},
		{Floor: floor.Floor{Confidence: 0.6, Blast: 0.5}, Applied: 6, Unwanted: 2, NeedTests: 4},
		{Floor: floor.Floor{Confidence: 0.75, Blast: 0.1}, Proposed: 6, Needless: 2},
	} {
		if got := h.Replay(policy.Default(), want.Floor); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

// BenchmarkLearn shows the growth: the time for each rejection should stay level.
func BenchmarkLearn(b *testing.B) {
	for _, n := range []int{2000, 20000} {
		events := make([]record.Event, n)
		for i := range events {
			events[i] = record.Event{Kind: record.Rejected, Finding: record.Finding{ID: strconv.Itoa(i), Rule: "any"}}
		}
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				h := NewHistory(events)
				h.Learn(h.Learn(nil, time.Time{}).Entries, time.Time{})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/rejection")
		})
	}
}
