// Package parallel spreads work over the processor's cores.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Each calls f for each i in [0, n), until ctx ends, and returns the first error.
// A panic becomes an error, so that the command can clean up.
func Each(ctx context.Context, n int, f func(i int) error) error {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && ctx.Err() == nil; i++ {
		workers.Go(func() (err error) {
			defer func() {
				if p := recover(); p != nil {
					err = fmt.Errorf("internal error: %v\n%s", p, debug.Stack())
				}
			}()
			return f(i)
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Await returns what f does, unless ctx ends first. It then leaves f running, for work that
// heeds no context and has nothing to clean up.
func Await[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		done <- Each(ctx, 1, func(int) (err error) {
			result, err = f()
			return err
		})
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
