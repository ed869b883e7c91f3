package side

import (
	"bytes"
	"regexp"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// What an edit does to the text of a file, whoever reads it.

// asPlainText returns a change without a BOM that both sides have, and without CRs if both end all lines with one.
func asPlainText(c edit.Change) edit.Change {
	const bom, crlf = "\uFEFF", "\r\n"
	if bytes.HasPrefix(c.Before, []byte(bom)) && bytes.HasPrefix(c.After, []byte(bom)) {
		c.Before, c.After = c.Before[len(bom):], c.After[len(bom):]
	}
	isCRLF := func(data []byte) bool {
		return bytes.Contains(data, []byte(crlf)) && bytes.Count(data, []byte(crlf)) == bytes.Count(data, []byte("\n"))
	}
	if isCRLF(c.Before) && isCRLF(c.After) {
		c.Before, c.After = bytes.ReplaceAll(c.Before, []byte(crlf), []byte("\n")), bytes.ReplaceAll(c.After, []byte(crlf), []byte("\n"))
	}
	return c
}

// notice matches the comments that a file starts with to say who owns it.
var notice = regexp.MustCompile(`^((//|#) (Copyright|SPDX-\w+-?\w*:) .*\n+)+`)

// hasComments matches the files in which such a line is no data.
var hasComments = regexp.MustCompile(`\.(go|proto|tf|hcl|ya?ml|toml|sh|py|[jt]s|c|h)$`)

func onlyNoticeChanges(change edit.Change) bool {
	return hasComments.MatchString(change.File) && bytes.Equal(notice.ReplaceAll(change.Before, nil), notice.ReplaceAll(change.After, nil))
}

var copyrightYears = regexp.MustCompile(`(?m)^((?://|#) Copyright (?:\([cC]\) |© )?)[\d, -]+`)

func onlyYearsChange(change edit.Change) bool {
	withoutYears := func(data []byte) []byte { return copyrightYears.ReplaceAll(data, []byte("$1")) }
	return hasComments.MatchString(change.File) && bytes.Equal(withoutYears(change.Before), withoutYears(change.After))
}

// onlyLosesWords pays no heed to punctuation.
func onlyLosesWords(before, after []byte) bool {
	was, now := plainWord.FindAllString(string(before), -1), plainWord.FindAllString(string(after), -1)
	return len(now) < len(was) && len(signal.Missing(now, was)) == 0
}

var commentMark = regexp.MustCompile(`^\s*(#|//|--|;)+`)

// withoutCommentedOut returns a file's new text without the old lines that have become comments.
func withoutCommentedOut(change edit.Change) (text []byte) {
	wasLive := make(map[string]bool)
	for line := range bytes.Lines(change.Before) {
		wasLive[string(bytes.TrimSpace(line))] = true
	}
	for line := range bytes.Lines(change.After) {
		if wasLive[string(bytes.TrimSpace(line))] || !wasLive[string(bytes.TrimSpace(commentMark.ReplaceAll(line, nil)))] {
			text = append(text, line...)
		}
	}
	return text
}

// wordChange reports whether a file loses any words, and whether it gains any.
func wordChange(change edit.Change) (loses, gains bool) {
	was, now := dataWord.FindAllString(string(change.Before), -1), dataWord.FindAllString(string(change.After), -1)
	return len(signal.Missing(was, now)) > 0, len(signal.Missing(now, was)) > 0
}

func gainedWords(change edit.Change) []string {
	return signal.Missing(plainWord.FindAllString(string(change.After), -1), plainWord.FindAllString(string(change.Before), -1))
}
