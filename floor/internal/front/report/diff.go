package report

import (
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A lineKind says what part a line plays in a unified diff.
type lineKind string

const (
	headerLine  lineKind = "head"
	hunkLine    lineKind = "hunk"
	removedLine lineKind = "del"
	addedLine   lineKind = "add"
	contextLine lineKind = "same"
)

type diffLine struct {
	Kind lineKind
	Text string
}

// diffLines splits a unified diff into its lines. It counts each hunk down,
// since a removed "-- comment" looks just like a file's header.
func diffLines(diff string) iter.Seq[diffLine] {
	return func(yield func(diffLine) bool) {
		var before, after int // lines left in the hunk
		for text := range strings.Lines(diff) {
			line := diffLine{contextLine, strings.TrimSuffix(text, "\n")}
			switch {
			case strings.HasPrefix(text, "@@"):
				line.Kind = hunkLine
				if f := strings.Fields(text); len(f) >= 3 {
					before, after = rangeLength(f[1]), rangeLength(f[2])
				}
			case text[0] == '\\': // no newline at end of file
			case before <= 0 && after <= 0:
				line.Kind = headerLine
			case text[0] == '-':
				line.Kind = removedLine
				before--
			case text[0] == '+':
				line.Kind = addedLine
				after--
			default:
				before--
				after--
			}
			if !yield(line) {
				return
			}
		}
	}
}

// rangeLength returns the number of lines in a hunk's range, such as "-12,7".
func rangeLength(r string) int {
	_, length, _ := strings.Cut(r, ",")
	if n, err := strconv.Atoi(length); err == nil {
		return n
	}
	return 1
}

// filesOf returns the files that d's fix edits, perhaps twice. For a finding
// without a fix it returns the file that the finding is in.
func filesOf(d *verdict.Decision) []string {
	if len(d.Edits) > 0 {
		return edit.Files(d.Edits)
	}
	var files []string
	for line := range diffLines(d.Diff) {
		// The headers are those of [edit.Unified].
		mark, name, _ := strings.Cut(line.Text, " ")
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		if line.Kind == headerLine && (mark == "---" && strings.HasPrefix(name, "a/") || mark == "+++" && strings.HasPrefix(name, "b/")) {
			files = append(files, name[len("a/"):])
		}
	}
	if len(files) == 0 && d.File != "" {
		return []string{d.File}
	}
	return files
}

// editOf returns an edit to a check as the lines of a diff.
func editOf(s verdict.Signal) (lines []diffLine) {
	if s.Diff == "" && s.Before == s.After && s.Before != "" {
		return append(marked(contextLine, " ", s.After), diffLine{hunkLine, "@@ the same text: what it names, or what is around it, has changed"})
	} else if s.Diff == "" {
		return excerpt(s.Before, s.After)
	}
	kinds := map[byte]lineKind{'@': hunkLine, '-': removedLine, '+': addedLine}
	for line := range strings.Lines(display.Escape(s.Diff)) {
		lines = append(lines, diffLine{kinds[line[0]], strings.TrimRight(line, "\r\n")})
	}
	return lines
}

// excerpt returns some text before and after an edit, as the lines of a diff.
func excerpt(before, after string) []diffLine {
	return append(marked(removedLine, "-", before), marked(addedLine, "+", after)...)
}

func marked(kind lineKind, mark, text string) (lines []diffLine) {
	for line := range strings.Lines(display.Escape(text)) {
		lines = append(lines, diffLine{kind, mark + " " + strings.TrimRight(line, "\r\n")})
	}
	return lines
}

// Changes writes changes that belong to no decision, as a unified diff.
func Changes(w io.Writer, changes []edit.Change, color bool) {
	terminal{w: w, color: color}.diff(edit.Unified(changes))
}
