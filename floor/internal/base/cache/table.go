package cache

import "sync"

// A Table is a cache in memory. The zero Table is ready for use, by many goroutines.
type Table[K comparable, V any] struct{ entries sync.Map }

// Get returns the value for key. Only its first caller's compute is called.
func (t *Table[K, V]) Get(key K, compute func() V) V {
	entry, ok := t.entries.Load(key)
	if !ok {
		entry, _ = t.entries.LoadOrStore(key, sync.OnceValue(compute))
	}
	return entry.(func() V)()
}

// Has reports whether key has a value, or is about to.
func (t *Table[K, V]) Has(key K) bool {
	_, ok := t.entries.Load(key)
	return ok
}
