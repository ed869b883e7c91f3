package m

import "testing"

func parallel(t *testing.T) { t.Parallel() }
func helper(t *testing.T)   { t.Helper() }

func TestSubtests(t *testing.T) {
	for _, name := range []string{"a"} {
		t.Run(name, func(t *testing.T) {
			helper(t)
			t.Log(name)
		})
	}
	for _, name := range []string{"a"} { // tells
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Log(name)
		})
	}
	for _, name := range []string{"a"} { // tells
		t.Run(name, func(t *testing.T) {
			parallel(t)
			t.Log(name)
		})
	}
	for _, name := range []string{"a"} { // tells
		t.Cleanup(func() { t.Log(name) })
	}
}

type row struct{ n int }

func (r *row) serial(t *testing.T) { t.Log(r.n) }

func (r *row) parallel(t *testing.T) {
	t.Parallel()
	t.Log(r.n)
}

func TestMethodValues(t *testing.T) {
	for _, r := range []row{{1}, {2}} {
		t.Run("", r.serial)
	}
	for _, r := range []row{{1}, {2}} { // tells
		t.Run("", r.parallel)
	}
}
