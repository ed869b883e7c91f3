// Package interrupt makes a command stop soon after Ctrl-C, whatever it is doing.
//
// A type check or an analyzer heeds no context, and can take minutes. But it has
// nothing to clean up either, so the command need not wait for it. The few steps
// that should not be cut short say so with [Hold].
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// grace is how long work gets to return by itself.
const grace = 600 * time.Millisecond

type holdsKey struct{}

// Run calls work with a context that the first signal ends. A second ends the
// process. If work is slow to return, Run abandons it and returns the context's
// error, and the caller must then exit.
func Run(work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return run(ctx, work)
}

func run(ctx context.Context, work func(context.Context) error) error {
	holds, done := new(sync.RWMutex), make(chan error, 1)
	go func() { done <- work(context.WithValue(ctx, holdsKey{}, holds)) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(grace):
			if holds.TryLock() { // for good, so that no such step begins
				return context.Canceled
			}
		}
	}
}

// Hold keeps [Run] from abandoning its work until release is called, which may
// be more than once.
func Hold(ctx context.Context) (release func()) {
	holds, ok := ctx.Value(holdsKey{}).(*sync.RWMutex)
	if !ok {
		return func() {}
	}
	holds.RLock()
	return sync.OnceFunc(holds.RUnlock)
}
