package ci

import (
	"regexp"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// dockerChecks returns the commands of each RUN that has a check.
func (f file) dockerChecks() (shell.Script, error) {
	var all shell.Script
	lines := logicalLines(f)
	for i, line := range lines {
		if command, ok := strings.CutPrefix(strings.TrimSpace(line.Text), "RUN "); ok {
			line.Text = withHereDocument(cacheMount.ReplaceAllString(command, ""), lines[i+1:])
			s, err := shell.Parse(line, shell.Options{OneLine: true, Lookup: f.lookup})
			if err != nil {
				return nil, err
			}
			if s.HasCheck() {
				all = append(all, s...)
			}
		}
	}
	return all, nil
}

var (
	cacheMount   = regexp.MustCompile(`--mount=type=cache\S*[\s\\]*`)
	hereDocument = regexp.MustCompile(`(^|\s)<<-?["']?(\w+)["']?`)
)

// withHereDocument returns the command of a Dockerfile's RUN with the lines that it takes in. In "RUN <<EOF", those are the command.
func withHereDocument(command string, later []signal.Place) string {
	found := hereDocument.FindStringSubmatch(command)
	if found == nil {
		return command
	}
	text, isScript := command, strings.TrimSpace(command) == found[0]
	if isScript {
		text = ""
	}
	for _, line := range later {
		if isEnd := strings.TrimSpace(line.Text) == found[2]; isEnd && isScript {
			return text
		} else if text += "\n" + line.Text; isEnd {
			break
		}
	}
	return text
}
