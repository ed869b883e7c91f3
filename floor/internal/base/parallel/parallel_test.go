package parallel

import (
	"context"
	"errors"
	"testing"
)

func TestAwaitLeavesWorkThatHeedsNoContext(t *testing.T) {
	if got, err := Await(t.Context(), func() (int, error) { return 7, nil }); got != 7 || err != nil {
		t.Errorf("got %d, %v, want the result", got, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Await(ctx, func() (int, error) {
		cancel()
		<-t.Context().Done()
		return 7, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
