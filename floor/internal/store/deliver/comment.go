package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

const (
	// marker starts our comment, so that the next run finds it.
	marker = "<!-- fixfloor:report v1 -->"
	// maxComment is under GitHub's limit of 65,536 characters.
	maxComment = 65000
	cutNotice  = "**The report is longer than a comment may be, and its end is cut off. The run's output has all of it.**"
)

var (
	pullURL    = regexp.MustCompile(`^https?://([^/]+)/([^/]+/[^/]+)/pull/(\d+)$`)
	commentURL = regexp.MustCompile(`#issuecomment-(\d+)$`)
	pullRef    = regexp.MustCompile(`^refs/pull/(\d+)/`)
)

func canComment(context.Context) error {
	if _, err := exec.LookPath("gh"); err != nil {
		return errors.New("GitHub's gh program is not on PATH")
	}
	return nil
}

// comment updates our comment on the pull request or, if there is none and the
// report has news, adds it.
func (c *Client) comment(ctx context.Context, markdown func() (string, error), news bool, capability *verdict.Capability) error {
	view := []string{"pr", "view", "--json", "url,comments"}
	if c.grants.PullRequest != "" {
		view = append(view, "--", c.grants.PullRequest)
	} else if m := pullRef.FindStringSubmatch(os.Getenv("GITHUB_REF")); m != nil {
		view = append(view, "--", m[1]) // GitHub Actions checks out no branch
	}
	out, err := c.gh(ctx, nil, view...)
	if err != nil {
		return err
	}
	var pull struct {
		URL      string
		Comments []struct {
			URL, Body       string
			ViewerDidAuthor bool
		}
	}
	if err := json.Unmarshal(out, &pull); err != nil {
		return fmt.Errorf("reading the output of gh pr view: %w", err)
	}
	m := pullURL.FindStringSubmatch(pull.URL)
	if m == nil {
		return fmt.Errorf("gh pr view gave %q as the pull request's address", pull.URL)
	}
	host, issues := m[1], "repos/"+m[2]+"/issues/"
	method, endpoint, verb := "POST", issues+m[3]+"/comments", "added to"
	for _, comment := range pull.Comments {
		if id := commentURL.FindStringSubmatch(comment.URL); id != nil && comment.ViewerDidAuthor && strings.HasPrefix(comment.Body, marker) {
			method, endpoint, verb = "PATCH", issues+"comments/"+id[1], "updated on"
			break
		}
	}
	if method == "POST" && !news {
		note(capability, "nothing to report")
		return nil
	}

	body, err := markdown()
	if err != nil {
		return err
	}
	if len(body) > maxComment {
		// The notice goes first: the cut may leave a code block open.
		body = cutNotice + "\n\n" + body[:strings.LastIndexByte(body[:maxComment], '\n')+1]
	}
	request, err := json.Marshal(map[string]string{"body": marker + "\n" + body})
	if err != nil {
		return err
	}
	if _, err := c.gh(ctx, request, "api", "--hostname", host, "--method", method, endpoint, "--input", "-"); err != nil {
		return err
	}
	capability.Used = true
	note(capability, "%s %s", verb, pull.URL)
	return nil
}

func (c *Client) gh(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "gh", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.repo.Root, bytes.NewReader(stdin), &stderr
	cmd.Env = append(os.Environ(), "GH_PROMPT_DISABLED=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0")
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("gh %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
