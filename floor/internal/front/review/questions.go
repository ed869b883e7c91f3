package review

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/task/resolve"
)

// AskQuestions shows all the open questions among decisions, and then reads an answer to
// each. An empty line leaves one open, and the end of input the rest. No answer
// is a default, so none is given by accident.
func AskQuestions(ctx context.Context, in io.Reader, out io.Writer, decisions []verdict.Decision, color bool) (resolve.Answers, error) {
	report.Questions(out, decisions, color)
	answers, asked, lines := make(resolve.Answers), make(map[string]bool), bufio.NewScanner(in)
	for _, d := range decisions {
		if d.Question == nil || d.Status != verdict.Awaiting || d.Answer != "" {
			continue
		}
		id := cmp.Or(d.Sweep, d.ID)
		for !asked[id] && answers[id] == "" {
			fmt.Fprintf(out, "%s %s:%d [%s; recommended %s; Enter leaves it open]: ", id, display.Line(d.File), d.Line, resolve.OptionNames(d.Options), d.Question.Recommend)
			more := make(chan bool, 1)
			go func() { more <- lines.Scan() }() // a read cannot be interrupted
			select {
			case <-ctx.Done():
				return nil, ctx.Err()
			case ok := <-more:
				if !ok {
					fmt.Fprintln(out)
					return answers, lines.Err()
				}
			}
			typed := strings.ToLower(strings.TrimSpace(lines.Text()))
			if typed == "" {
				break
			}
			if i := slices.IndexFunc(d.Options, func(o verdict.Option) bool { return strings.HasPrefix(o.Answer, typed) }); i >= 0 {
				answers[id] = d.Options[i].Answer
			}
		}
		asked[id] = true
	}
	fmt.Fprintln(out)
	return answers, nil
}
