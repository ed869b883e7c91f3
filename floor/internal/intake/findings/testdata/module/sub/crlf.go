package sub

// Same returns n.
func Same(n int, ok bool) int {
	n = n
	if _ = "é😀"; ok == false {
		return 0
	}
	return n
}
