// Package cache stores results on disk under a hash of all that they depend on.
//
// The cache never makes a run fail and never changes its result: an entry that
// is missing, torn or corrupt is computed again, and one that cannot be written
// is dropped. Entries appear by an atomic rename and equal keys hold equal
// values, so concurrent runs need no lock.
package cache

import (
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

// A Cache is a folder of entries. The nil Cache stores nothing.
type Cache struct {
	dir  string
	salt Key   // identifies the program, whose every change may change a result
	room int64 // the bytes that [Cache.Trim] leaves
}

// Default returns the cache in $FIXFLOOR_CACHE, or else in the user's cache
// folder. It is nil if there is no such folder, or the variable is "off".
func Default() *Cache {
	dir := os.Getenv("FIXFLOOR_CACHE")
	if base, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(base, "fixfloor")
	}
	if dir == "" || dir == "off" {
		return nil
	}
	return Open(dir)
}

// Open returns the cache in dir, or nil if it cannot be used.
func Open(dir string) *Cache {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	c := &Cache{dir: dir, room: 1 << 30}
	if c.salt, err = c.program(); err != nil {
		return nil
	}
	return c
}

// program hashes the running executable. That takes longer than the rest of a
// quick run, so the hash is itself cached, by the file's stamp.
func (c *Cache) program() (Key, error) {
	name, err := os.Executable()
	if err != nil {
		return Key{}, err
	}
	return Memo(c, NewHash("program").String(name, stamp(name)).Key(), func() (Key, error) {
		data, err := os.ReadFile(name)
		return Sum(data), err
	})
}

// Memo returns the value stored under key, or else computes it and, unless
// that fails, stores it. Values are encoded with [encoding/gob].
func Memo[T any](c *Cache, key Key, compute func() (T, error)) (T, error) {
	if value, ok := Get[T](c, key); ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		Put(c, key, value)
	}
	return value, err
}

// Get returns the value stored under key, if it is there and whole.
func Get[T any](c *Cache, key Key) (value T, ok bool) {
	if c == nil {
		return value, false
	}
	data := c.read(key)
	if len(data) < crc32.Size || binary.BigEndian.Uint32(data) != checksum(key, data[crc32.Size:]) {
		return value, false
	}
	return decode[T](data[crc32.Size:])
}

// Put stores value under key, if it can.
func Put[T any](c *Cache, key Key, value T) {
	if c == nil {
		return
	}
	data := encode(make([]byte, crc32.Size, 4096), value)
	sum := checksum(key, data[crc32.Size:])
	binary.BigEndian.PutUint32(data, sum)
	c.noteGrowth(sum, len(data))
	_ = disk.Replace(c.path(key), data, 0o600) // a full or read-only disk only costs time
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

func checksum(key Key, data []byte) uint32 {
	return crc32.Update(crc32.Checksum(key[:], castagnoli()), castagnoli(), data)
}

func (c *Cache) path(key Key) string {
	salted := NewHash("").Keys(c.salt, key).Key()
	name := hex.EncodeToString(salted[:20])
	return filepath.Join(c.dir, name[:2], name+entrySuffix)
}

// read returns an entry's bytes, or nil, and marks the entry as used.
func (c *Cache) read(key Key) []byte {
	name := c.path(key)
	if info, err := os.Stat(name); err == nil && time.Since(info.ModTime()) > trimEvery {
		_ = os.Chtimes(name, time.Time{}, time.Now()) // at worst, the entry is trimmed early
	}
	data, _ := os.ReadFile(name) // the checksum tells if it is whole
	return data
}
