package policy

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// The comments that a new [LearnedFile] starts with.
var header = []string{
	"# What fixfloor learned from this team's answers. config.toml wins over it.",
	"# Delete a line to drop that entry, or the file to drop them all.",
}

// comments are those of a [LearnedFile], by where they stand.
type comments struct {
	head    []string // before the list
	entries []commented
	tail    []string // after its last entry
}

// A commented is an entry with the comments above it, and that at the end of its line.
type commented struct {
	Entry
	above  []string
	beside string
}

// stringOrComment matches strings too, since a # in one starts no comment.
var stringOrComment = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\r\n]*`)

// commentsOf returns the comments of a file that holds entries, in that order.
func commentsOf(top table, entries []Entry) (c comments) {
	data, tables := top.doc.data, top.tables("entries")
	lastKey := func(t table) int { return t.offset(t.keys()[len(t.values)-1]) }
	for _, e := range entries {
		c.entries = append(c.entries, commented{Entry: e})
	}
	next := 0 // the first entry that does not end above the comment's line
	for _, span := range stringOrComment.FindAllIndex(data, -1) {
		text := string(data[span[0]:span[1]])
		if !strings.HasPrefix(text, "#") {
			continue
		}
		lineStart := bytes.LastIndexByte(data[:span[0]], '\n') + 1
		for next < len(tables) && lastKey(tables[next]) < lineStart {
			next++
		}
		switch {
		case !top.has("entries") || span[0] < top.offset("entries"):
			c.head = append(c.head, text)
		case next == len(tables):
			c.tail = append(c.tail, text)
		case lastKey(tables[next]) < span[0]:
			c.entries[next].beside = text
		default:
			c.entries[next].above = append(c.entries[next].above, text)
		}
	}
	c.entries = slices.DeleteFunc(c.entries, func(e commented) bool { return e.above == nil && e.beside == "" })
	slices.SortStableFunc(c.entries, func(a, b commented) int { return a.Compare(b.Entry) })
	return c
}

// byPeople reports whether any of c is not ours.
func (c *comments) byPeople() bool {
	return len(c.entries)+len(c.tail) > 0 || len(c.head) > 0 && !slices.Equal(c.head, header)
}

// takeUpTo removes and returns the comments of e, or with nil those of all entries.
// Those of an entry that is gone come with the next, and so stay where they were.
func (c *comments) takeUpTo(e *Entry) (above []string, beside string) {
	for ; len(c.entries) > 0 && (e == nil || c.entries[0].Compare(*e) <= 0); c.entries = c.entries[1:] {
		old := c.entries[0]
		above = append(above, old.above...)
		if e != nil && old.Compare(*e) == 0 && beside == "" {
			beside = old.beside
		} else if old.beside != "" {
			above = append(above, old.beside)
		}
	}
	return above, beside
}
