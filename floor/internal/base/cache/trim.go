package cache

import (
	"os"
	"path/filepath"
	"slices"
	"time"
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
	if writeFile(marker, nil) == nil {
		c.trim(time.Now().Add(-maxAge), maxBytes)
	}
}

func (c *Cache) trim(cutoff time.Time, room int64) {
	type entry struct {
		name string
		os.FileInfo
	}
	var entries []entry
	dirs, _ := os.ReadDir(c.dir)
	for _, dir := range dirs {
		if len(dir.Name()) != 2 {
			continue
		}
		files, _ := os.ReadDir(filepath.Join(c.dir, dir.Name()))
		for _, file := range files {
			ours, _ := filepath.Match("*"+entrySuffix, file.Name())
			if info, err := file.Info(); ours && err == nil {
				entries = append(entries, entry{filepath.Join(c.dir, dir.Name(), file.Name()), info})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.ModTime().Compare(a.ModTime()) })
	for _, e := range entries {
		if room -= e.Size(); room < 0 || e.ModTime().Before(cutoff) {
			_ = os.Remove(e.name) // another run may have been quicker
		}
	}
}
