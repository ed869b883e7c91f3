package review

import (
	"bufio"
	"context"
	"errors"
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
	p, answers := prompter{ctx: ctx, in: bufio.NewReader(in), out: out}, make(resolve.Answers)
	for _, d := range report.Questions(out, decisions, color) {
		for id := report.AnswerID(d); answers[id] == ""; {
			typed := strings.ToLower(p.prompt(fmt.Sprintf("%s %s:%d [%s; recommended %s; Enter leaves it open]: ",
				id, display.Line(d.File), d.Line, resolve.OptionNames(d.Options), d.Question.Recommend)))
			if p.err != nil {
				return answers, p.failure()
			}
			if typed == "" {
				break
			}
			if i := slices.IndexFunc(d.Options, func(o verdict.Option) bool { return strings.HasPrefix(o.Answer, typed) }); i >= 0 {
				answers[id] = d.Options[i].Answer
			}
		}
	}
	fmt.Fprintln(out)
	return answers, nil
}

// A prompter reads what a person types.
type prompter struct {
	ctx   context.Context
	in    *bufio.Reader
	out   io.Writer
	color bool
	err   error // why no more is to be asked
}

// errQuit says that the person has stopped, and that the answers so far stand.
var errQuit = errors.New("quit")

func (p *prompter) failure() error {
	if errors.Is(p.err, errQuit) {
		return nil
	}
	return p.err
}

// prompt returns the next line of input, or else sets p.err and returns "".
func (p *prompter) prompt(text string) string {
	if p.color {
		text = "\x1b[1;34m" + text + "\x1b[0m"
	}
	fmt.Fprint(p.out, text)
	var line string
	read := make(chan error, 1)
	go func() { // a read from a terminal cannot be cancelled
		var err error
		line, err = p.in.ReadString('\n')
		read <- err
	}()
	select {
	case <-p.ctx.Done():
		p.err = p.ctx.Err()
	case p.err = <-read:
	}
	if p.err == nil {
		return strings.TrimSpace(line)
	}
	if errors.Is(p.err, io.EOF) {
		p.err = errQuit
	}
	fmt.Fprintln(p.out)
	return ""
}
