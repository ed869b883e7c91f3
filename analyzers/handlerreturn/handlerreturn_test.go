package handlerreturn_test

import (
	"testing"

	"github.com/fixfloor/fixfloor/analyzers/handlerreturn"
	"github.com/fixfloor/fixfloor/analyzers/internal/passtest"
	"github.com/fixfloor/fixfloor/floor"
)

func Test(t *testing.T) {
	got := passtest.Run(t, passtest.Unpack(t, "testdata/handlers.txtar"), handlerreturn.Analyzer)
	if d := got["the handler carries on after http.Error"]; d.Kind != floor.Inferred {
		t.Errorf("got %v", got)
	}
}
