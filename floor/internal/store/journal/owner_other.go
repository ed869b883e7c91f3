//go:build !unix

package journal

import (
	"io/fs"
	"os"
)

// keepOwner does nothing: here a new file inherits access from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
