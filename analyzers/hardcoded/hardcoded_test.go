package hardcoded_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/analyzers/hardcoded"
	"github.com/fixfloor/fixfloor/analyzers/internal/passtest"
)

func Test(t *testing.T) {
	got := make(map[string]string)
	for message, d := range passtest.Run(t, passtest.Unpack(t, "testdata/literals.txtar"), hardcoded.Analyzer) {
		got[message] = string(d.Kind) + " " + d.Failed
	}
	want := map[string]string{
		`"shipped" repeats the constant o.Shipped`:      "rule ",
		`2 repeats the constant o.High`:                 "rule ",
		`-2 repeats the constant o.Never`:               "rule ",
		`"new" repeats the constant o.Initial or o.New`: "pattern unique",
		`"X-Request-Id" repeats the constant o.Header`:  "pattern typed",
		`8443 repeats the constant port`:                "pattern typed",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
