//go:build unix && !linux

package scratch

// Here a process cannot adopt orphans, so the process group is all there is.

func adoptOrphans() {}
func killOrphans()  {}
