package verdict

// An Upgrade is what raising the go line changes by itself, before any fix.
type Upgrade struct {
	To     string   `json:"to"`
	Raised []Raised `json:"raised"`
	// Loops can tell that each iteration has its own variables. It is nil unless
	// a line is raised across Go 1.22.
	Loops []Remark `json:"loops,omitzero"`
	// Settings are the GODEBUG settings whose default changes, and KeepSettings
	// is the line of go.mod that would prevent that, if there can be one.
	Settings     []Setting `json:"godebug,omitempty"`
	KeepSettings string    `json:"godebug_keep,omitempty"`
	// KeepSettingsIn is the file for that line. In a workspace, only go.work counts.
	KeepSettingsIn string `json:"godebug_keep_in,omitempty"`
	// Vet has what makes go test fail until it is fixed.
	Vet []Remark `json:"vet,omitempty"`
	// Pins are the places in CI files that name an older Go.
	Pins []Remark `json:"ci,omitempty"`
	// Notes say what is left for a person to do.
	Notes []string `json:"notes,omitempty"`
}

// Raised is a go.mod or go.work, and the version that its go line had.
type Raised struct {
	File string `json:"file"`
	From string `json:"from"`
}

// A Remark is something to know about a line.
type Remark struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// A Setting is a GODEBUG setting whose default changes.
type Setting struct {
	Name   string `json:"name"`
	Was    string `json:"was"`
	Effect string `json:"effect,omitempty"` // of the new default, if we know it
	// Unused says that it is of a package that the code does not import at all.
	Unused bool `json:"unused,omitempty"`
}
