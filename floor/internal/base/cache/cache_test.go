package cache

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestMemo(t *testing.T) {
	c, key, calls := Open(t.TempDir()), Sum([]byte("k")), 0
	get := func(err error) string {
		value, _ := Memo(c, key, func() (string, error) { calls++; return "value", err })
		return value
	}
	get(errors.New("a failure is not stored"))
	if first, second := get(nil), get(nil); first != "value" || second != "value" || calls != 2 {
		t.Errorf("computed %d times, want 2", calls)
	}
	if c = nil; get(nil) != "value" || calls != 3 {
		t.Errorf("without a cache, computed %d times, want 3", calls)
	}
}

func TestDamageIsAMiss(t *testing.T) {
	c, key, other := Open(t.TempDir()), Sum([]byte("k")), Sum([]byte("other"))
	Put(c, key, "value")
	Put(c, other, "wrong")
	whole, misplaced := c.read(key), c.read(other)
	damaged := [][]byte{misplaced}
	for i := range whole {
		flipped := []byte(string(whole))
		flipped[i] ^= 1
		damaged = append(damaged, whole[:i], flipped)
	}
	for _, data := range damaged {
		if err := os.WriteFile(c.path(key), data, 0o666); err != nil {
			t.Fatal(err)
		}
		if got, ok := Get[string](c, key); ok {
			t.Fatalf("%x reads as %q", data, got)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	dir, key, want := t.TempDir(), Sum([]byte("k")), strings.Repeat("v", 1<<18)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			c := Open(dir)
			for range 10 {
				Put(c, key, want)
				if got, ok := Get[string](c, key); !ok || got != want {
					t.Errorf("read %d bytes, %v", len(got), ok)
				}
			}
		})
	}
	wg.Wait()
}

func TestTrim(t *testing.T) {
	c := Open(t.TempDir())
	put := func(name string, age time.Duration) Key {
		key, when := Sum([]byte(name)), time.Now().Add(-age)
		Put(c, key, strings.Repeat("v", 1000))
		if err := os.Chtimes(c.path(key), when, when); err != nil {
			t.Fatal(err)
		}
		return key
	}
	exists := func(name string) bool { _, err := os.Stat(name); return err == nil }
	fresh, older, used, stale := put("fresh", 0), put("older", time.Hour), put("used", 2*maxAge), put("stale", 2*maxAge)
	foreign := filepath.Join(filepath.Dir(c.path(stale)), "notes.txt")
	if err := errors.Join(os.WriteFile(foreign, nil, 0o666), os.Chtimes(foreign, time.Unix(0, 0), time.Unix(0, 0))); err != nil {
		t.Fatal(err)
	}
	Get[string](c, used)
	c.Trim()
	if !exists(c.path(older)) || !exists(c.path(used)) || exists(c.path(stale)) || !exists(foreign) {
		t.Error("Trim must remove the stale entry and nothing else")
	}
	c.trim(time.Time{}, 5*blockSize/2)
	if !exists(c.path(fresh)) || exists(c.path(older)) {
		t.Error("over its size, the least recently used entry must go first")
	}
}

func TestBusyCacheKeepsToItsSize(t *testing.T) {
	const fits = 20
	c := Open(t.TempDir())
	c.room = fits * blockSize
	for run := range 50 * fits {
		Put(c, Sum(fmt.Append(nil, run)), run)
		c.Trim()
	}
	if entries, _ := filepath.Glob(filepath.Join(c.dir, "??", "*")); len(entries) < fits || len(entries) > 5*fits {
		t.Errorf("%d entries are left, where %d fit", len(entries), fits)
	}
}
