// Package disk reads and writes single files in the ways that many packages need.
package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// Decode returns the text of an input without its byte order mark, and in UTF-8
// if it was in the UTF-16 in which Windows PowerShell saves redirected output.
// It is not for files that we edit, since it moves offsets.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(decoder(), data) // bad UTF-16 becomes U+FFFD
	return text
}

// Decoded is [Decode] for a stream.
func Decoded(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// Optional takes the results of reading a file that need not exist. The content
// that it returns is nil if, and only if, there is none.
func Optional(data []byte, err error) ([]byte, error) {
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && data == nil {
		data = []byte{}
	}
	return data, err
}

// Read returns a file's content, or nil if there is no such file.
func Read(path string) ([]byte, error) { return Optional(limit.ReadFile(path)) }

// Exists reports whether anything is at path, even a link that dangles.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Replace writes a file in one step, making its folder if need be. It takes no
// lock, and does not wait for the disk.
func Replace(path string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// The name ends as path does, for whoever prunes such files.
	temp := filepath.Join(dir, "."+rand.Text()+filepath.Base(path))
	err := os.WriteFile(temp, data, mode)
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // if it came to exist
	}
	return err
}

// RealPath returns path made absolute and free of symbolic links.
func RealPath(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}
