package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

const (
	// entrySuffix marks the files that Trim may remove, in case the cache
	// was pointed at a folder that holds others.
	entrySuffix = "-ff"

	trimEvery = 6 * time.Hour
	maxAge    = 10 * 24 * time.Hour
	// blockSize is what a file system gives to the smallest file, as most entries are.
	blockSize = 4096
)

// Trim removes entries unused for ten days, and then the least recently used
// until a gigabyte is left. It does nothing if it ran in the last six hours, and the cache has not grown much since.
func (c *Cache) Trim() {
	if c == nil {
		return
	}
	if info, err := os.Stat(c.marker()); err == nil && time.Since(info.ModTime()) < trimEvery {
		return
	}
	if disk.Replace(c.marker(), nil, 0o600) == nil {
		c.trim(time.Now().Add(-maxAge), c.room)
	}
}

// marker returns the name of the file whose time is that of the last trim.
func (c *Cache) marker() string { return filepath.Join(c.dir, "trimmed") }

// noteGrowth makes a trim due about once for each gigabyte that is written. Runs share no
// count of bytes, so each entry draws a lot by its checksum, with a chance that goes by its size.
func (c *Cache) noteGrowth(sum uint32, size int) {
	if int64(sum)%c.room < int64(max(size, blockSize)) {
		_ = os.Remove(c.marker()) // it may be gone already
	}
}

func (c *Cache) trim(cutoff time.Time, room int64) {
	type entry struct {
		name string
		os.FileInfo
	}
	var entries []entry
	names, _ := fs.Glob(os.DirFS(c.dir), "??/*"+entrySuffix)
	for _, name := range names {
		name = filepath.Join(c.dir, name)
		if info, err := os.Lstat(name); err == nil {
			entries = append(entries, entry{name, info})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.ModTime().Compare(a.ModTime()) })
	for _, e := range entries {
		if room -= max(e.Size(), blockSize); room < 0 || e.ModTime().Before(cutoff) {
			_ = os.Remove(e.name) // another run may have been quicker
		}
	}
}
