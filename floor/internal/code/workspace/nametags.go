package workspace

// NameTags returns the GOOS and GOARCH that a file's name alone requires.
func NameTags(name string) []string { return nameTags(name) }
