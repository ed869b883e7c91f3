package resolve

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

// skip is the answer that every question takes.
const skip = "skip"

// Answers map the IDs of questions to the options chosen.
type Answers map[string]string

var answerSyntax = regexp.MustCompile(`^([0-9a-f]+)\s*[=:\s]\s*([0-9]+|skip)$`)

// Add adds answers of the form ID=N or ID=skip.
func (a Answers) Add(answers ...string) error {
	for _, answer := range answers {
		m := answerSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(answer)))
		if m == nil {
			return fmt.Errorf("%q is not an answer; write ID=N or ID=skip", answer)
		}
		if earlier, ok := a[m[1]]; ok && earlier != m[2] {
			return fmt.Errorf("%s is answered with both %s and %s", m[1], earlier, m[2])
		}
		a[m[1]] = m[2]
	}
	return nil
}

// AddFile adds the answers in a file: one a line, with comments after "#", or a
// JSON object from IDs to options.
func (a Answers) AddFile(name string, content []byte) error {
	text := string(disk.Decode(content))
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(text), &object); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for id, option := range object {
			if err := a.Add(id + "=" + strings.Trim(string(option), `"`)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	}
	for i, line := range strings.Split(text, "\n") {
		if line, _, _ = strings.Cut(line, "#"); strings.TrimSpace(line) == "" {
			continue
		}
		if err := a.Add(strings.TrimSpace(line)); err != nil {
			return fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	return nil
}
