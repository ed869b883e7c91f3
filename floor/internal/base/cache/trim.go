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
	maxBytes  = 1 << 30
)

// Trim removes entries unused for ten days, and then the least recently used
// until a gigabyte is left. It does nothing if it ran in the last six hours.
func (c *Cache) Trim() {
	if c == nil {
		return
	}
	marker := filepath.Join(c.dir, "trimmed")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()) < trimEvery {
		return
	}
	if disk.Replace(marker, nil, 0o600) == nil {
		c.trim(time.Now().Add(-maxAge), maxBytes)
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
		if room -= e.Size(); room < 0 || e.ModTime().Before(cutoff) {
			_ = os.Remove(e.name) // another run may have been quicker
		}
	}
}
