package vettool

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/task/hosted"
)

// A workFolder is where the units of one run leave things for each other. The go
// command makes it, and removes it at the end.
type workFolder string

// private reports whether w is new for this run. Another build system may keep
// its files anywhere, and an index that outlived its run would be stale.
func (w workFolder) private() bool { return strings.HasPrefix(filepath.Base(string(w)), "go-build") }

// index returns the run's index, and builds it if no unit has. The other units
// wait meanwhile.
func (w workFolder) index(build func() *hosted.Index) (*hosted.Index, error) {
	if !w.private() {
		return build(), nil
	}
	name := filepath.Join(string(w), "fixfloor.index")
	lock := flock.New(name + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }() // as the process's end would
	if data, err := os.ReadFile(name); err == nil {
		if x := new(hosted.Index); gob.NewDecoder(bytes.NewReader(data)).Decode(x) == nil {
			return x, nil
		}
	}
	x := build()
	var buf bytes.Buffer
	if err := gob.NewEncoder(&buf).Encode(x); err != nil {
		return nil, err
	}
	return x, os.WriteFile(name, buf.Bytes(), 0o666)
}

// once returns err to the first unit that has it and nil to the others, so that
// a fault in the flags or the config fails the run with one message.
func (w workFolder) once(err error) error {
	if w.private() {
		name := fmt.Sprintf("fixfloor-%x.said", cache.Sum([]byte(err.Error())).Short())
		if errors.Is(os.Mkdir(filepath.Join(string(w), name), 0o777), fs.ErrExist) {
			return nil
		}
	}
	return err
}
