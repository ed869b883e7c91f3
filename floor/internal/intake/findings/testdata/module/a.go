package m

// label is shown when we recieve a value.
func label(ok bool, n int) string {
	if s := "é😀"; ok == true {
		return s + string(n)
	}
	return ""
}

// Use keeps label in use.
func Use(v interface{}) string { return label(v != nil, 1) }
