package interrupt

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkIsAbandonedUnlessHeld(t *testing.T) {
	errOwn := errors.New("the work's own")
	for name, test := range map[string]struct {
		held, deaf time.Duration // how long the work does each
		want       error
		within     time.Duration
	}{
		"heeds":          {0, 0, errOwn, 0},
		"deaf":           {0, time.Hour, context.Canceled, time.Second},
		"held":           {time.Minute + time.Millisecond, 0, errOwn, time.Minute + time.Second},
		"held then deaf": {time.Minute, time.Hour, context.Canceled, time.Minute + time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // whose clock is not the machine's
				ctx, cancel := context.WithCancel(t.Context())
				start := time.Now()
				err := run(ctx, func(ctx context.Context) error {
					release := Hold(ctx)
					cancel()
					time.Sleep(test.held)
					release()
					time.Sleep(test.deaf)
					return errOwn
				})
				if took := time.Since(start); !errors.Is(err, test.want) || took > test.within {
					t.Errorf("got %v after %v, want %v within %v", err, took, test.want, test.within)
				}
				time.Sleep(2 * time.Hour) // for the abandoned work to end
			})
		})
	}
}
