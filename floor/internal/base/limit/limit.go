// Package limit says how large each kind of input may be, and reads none that is
// larger. Running out of memory is no error that a Go program can report.
package limit

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Limit is the most bytes of one kind of input.
type Limit struct {
	Bytes  int64
	Of     string // the kind, as a message names it
	advice string
}

// The limits. A test compares them with docs/reference/limits.md.
var (
	GoFile   = Limit{64 << 20, "a Go file", "move its data to a file for go:embed"}
	File     = Limit{128 << 20, "a file", "if it is no part of the change, have git ignore it"}
	Diff     = Limit{512 << 20, "the files of one diff", "take it in parts"}
	Patch    = Limit{128 << 20, "a patch", "take it in parts"}
	Findings = Limit{128 << 20, "a file of findings", "run the tool on fewer packages at a time"}
	Settings = Limit{16 << 20, "a file of settings", "see that it is the right file"}
	Record   = Limit{256 << 20, "the record or the proposals", "delete the file, or the oldest lines of record.jsonl"}
)

// For returns the limit of the named file of a repository.
func For(name string) Limit {
	if filepath.Ext(name) == ".go" {
		return GoFile
	}
	return File
}

// ReadFile is [os.ReadFile] for a file of a repository.
func ReadFile(path string) ([]byte, error) { return For(path).ReadFile(path) }

// Check returns an error if size, that of the named input, is past the limit. It
// is a [syscall.EFBIG], which an analyzer can test for without importing this package.
func (l Limit) Check(name string, size int64) error {
	if size <= l.Bytes {
		return nil
	}
	err := fmt.Errorf("%w: the limit for %s is %d MiB; %s", syscall.EFBIG, l.Of, l.Bytes>>20, l.advice)
	return &fs.PathError{Op: "read", Path: name, Err: err}
}

// ReadFile is [os.ReadFile] within the limit.
func (l Limit) ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it is only read
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if err := l.Check(path, info.Size()); err != nil {
		return nil, err
	}
	// A pipe or a device states no size, and a file may grow.
	return l.read(path, f, info.Size())
}

// ReadAll is [io.ReadAll] within the limit.
func (l Limit) ReadAll(name string, r io.Reader) ([]byte, error) { return l.read(name, r, 0) }

func (l Limit) read(name string, r io.Reader, expected int64) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	n, err := buf.ReadFrom(io.LimitReader(r, l.Bytes+1))
	if err == nil {
		err = l.Check(name, n)
	}
	if err != nil {
		return nil, err
	}
	return buf.Bytes(), nil
}
