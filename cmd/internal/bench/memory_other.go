//go:build !unix

package main

import "os"

// peakMemory returns 0: here a process's state does not record it.
func peakMemory(*os.ProcessState) int64 { return 0 }
