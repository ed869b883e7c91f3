package stalegen

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"sync"
	"time"

	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/floor/scratch"
)

const timeLimit = 10 * time.Minute

// oneAtATime bounds the disk that copies take, as drivers run passes at once.
var oneAtATime sync.Mutex

// generate runs go generate in dir's counterpart in a copy of root.
func generate(root, dir string, args []string) ([]scratch.Output, error) {
	oneAtATime.Lock()
	defer oneAtATime.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	rel, _ := project.Rel(root, dir)
	changes, err := scratch.Run(ctx, root, rel, append([]string{"go", "generate"}, args...)...)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("go generate did not finish in %v", timeLimit)
	}
	if err != nil {
		return nil, fmt.Errorf("go generate failed: %w", err)
	}

	var outputs []scratch.Output
	for _, c := range changes {
		if base := path.Base(c.File); base == "go.sum" || base == "go.work.sum" {
			continue // a side effect of building the generator
		}
		// Git may have checked the file out with other line ends.
		crlf := []byte("\r\n")
		if len(c.After) > 0 && isText(c.After) && bytes.Contains(c.Before, crlf) && !bytes.Contains(c.After, crlf) {
			c.After = bytes.ReplaceAll(c.After, []byte("\n"), crlf)
		}
		if !bytes.Equal(c.Before, c.After) {
			outputs = append(outputs, c)
		}
	}
	return outputs, nil
}
