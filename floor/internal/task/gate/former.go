package gate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// formerID returns the ID that version 1 of the record has for a diff with these signals. It took
// the text of some edits otherwise:
//
//   - all of a file from its first changed line to its last
//   - of an assertion that comes to log or to skip, only the call in its body
//   - of a skip whose condition changes, only the new text
//   - of a new statement of Go, not its indentation
func formerID(signals []verdict.Signal) string {
	former := slices.Clone(signals)
	for i := range former {
		s := &former[i]
		s.Lost, s.Gained = "", ""
		was, now := shortGuard.FindStringSubmatch(s.Before), shortGuard.FindStringSubmatch(s.After)
		keepsHead, skips := was != nil && now != nil && was[1] == now[1], s.Kind == string(signal.TestSkipped)
		switch {
		case keepsHead && skips:
			s.Before, s.After = was[2], now[2]
		case keepsHead && strings.Contains(now[2], ".Log"):
			s.Before, s.After = was[2], ""
		case skips && strings.Contains(s.Before, ".Skip") && s.After != "":
			s.Before = ""
		case s.Before == "" && isInDeclaration(*s):
			s.After = strings.TrimLeft(s.After, "\t")
		}
	}
	return fingerprint(nil, former)
}

var shortGuard = regexp.MustCompile(`^(if .*) \{\n\t(.*)\n\}$`)
