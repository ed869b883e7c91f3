// Package sample holds the module on which the demo command runs: a small
// parcel service with one finding of each kind that the floor tells apart.
package sample

import (
	_ "embed"
	"os"

	"golang.org/x/tools/txtar"
)

// An archive, since a folder with a go.mod of its own cannot be embedded.
//
//go:embed sample.txtar
var archive []byte

// Unpack writes the sample module into dir. It overwrites nothing.
func Unpack(dir string) error {
	files, err := txtar.FS(txtar.Parse(archive))
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
