//go:build go1.18

package m

// This file keeps its own version.
func pinned() {
	for i := 0; i < 3; i++ {
		go func() { println(i) }()
	}
}
