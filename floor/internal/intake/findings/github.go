package findings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A reviewComment is an element of GET /repos/{owner}/{repo}/pulls/{n}/comments.
// Its path is from the repository's root, and it covers whole lines.
type reviewComment struct {
	ID           int64
	InReplyTo    int64  `json:"in_reply_to_id"`
	URL          string `json:"html_url"`
	Body, Path   string
	Side         string
	StartSide    string `json:"start_side"`
	Line         int    // null once the lines have changed
	StartLine    int    `json:"start_line"`
	OriginalLine int    `json:"original_line"`
	SubjectType  string `json:"subject_type"`
	DiffHunk     string `json:"diff_hunk"`

	resolved, outdated bool // only GraphQL tells
}

// reviewThreads reads an answer of the GraphQL API.
func (r *parser) reviewThreads(value json.RawMessage) {
	var answer struct {
		Errors []struct{ Message string }
		Data   struct {
			Repository struct {
				PullRequest struct {
					ReviewThreads *struct{ Nodes []reviewThread }
				}
			}
		}
	}
	r.decode(value, &answer)
	if len(answer.Errors) > 0 {
		r.fail(errors.New("GitHub answered with an error: " + answer.Errors[0].Message))
	}
	threads := answer.Data.Repository.PullRequest.ReviewThreads
	if threads == nil {
		r.fail(errUnknown)
		return
	}
	for _, thread := range threads.Nodes {
		var root int64
		for _, c := range thread.Comments.Nodes {
			id := -int64(len(r.comments) + 1) // only to link the thread
			r.comments = append(r.comments, reviewComment{
				ID: id, InReplyTo: root, URL: c.URL, Body: c.Body, DiffHunk: c.DiffHunk,
				Path: thread.Path, Side: thread.DiffSide, Line: thread.Line, StartLine: thread.StartLine,
				resolved: thread.IsResolved, outdated: thread.IsOutdated,
			})
			root = cmp.Or(root, id)
		}
	}
}

// A reviewThread is a PullRequestReviewThread of the GraphQL API.
type reviewThread struct {
	IsResolved, IsOutdated bool
	Path, DiffSide         string
	Line, StartLine        int
	Comments               struct {
		Nodes []struct{ URL, Body, DiffHunk string }
	}
}

var praise = regexp.MustCompile(`(?i)^(praise:.*|(\W*(lgtm|nice|great|thanks|thank you|looks good( to me)?|\+1))+\W*|[👍🎉🚀\s]+)$`)

func (r *parser) reviewComments() {
	r.format = GitHub
	roots := make(map[int64]*Finding)
	for _, c := range r.comments {
		prose, suggestions := splitSuggestions(c.Body)
		f := &Finding{Tool: "github", Rule: "comment", Message: prose, Ref: c.URL, Opinion: true, EndLine: c.Line, Key: key(c)}
		if f.Ref == "" && c.ID > 0 {
			f.Ref = strconv.FormatInt(c.ID, 10)
		}
		if len(suggestions) > 0 {
			f.Rule, f.Message = "suggestion", cmp.Or(prose, "suggested change")
		}
		onOldSide := c.Side == "LEFT" || c.StartSide == "LEFT"
		line := cmp.Or(c.StartLine, c.Line)
		if onOldSide {
			line, f.EndLine = 0, 0 // it counts lines of the base, which is not here
		}
		t := r.add(f, c.Path, line, 0, "")
		root := roots[c.InReplyTo]
		switch {
		case c.resolved:
			f.Closed = "resolved on GitHub"
		case c.outdated || c.Line == 0 && c.OriginalLine > 0 && c.SubjectType != "file":
			f.Closed = "outdated: the lines have changed since the comment"
		case len(suggestions) == 0 && praise.MatchString(prose):
			f.Closed = "informational"
		case root != nil && root.Closed == "" && len(suggestions) == 0:
			f.Closed = "informational: a reply"
			root.Action, root.Unclear = AskUser, fmt.Sprintf("the thread goes on: %q", prose)
		case line > 0:
			suggest(f, t, c, suggestions)
		}
		if c.ID != 0 {
			roots[c.ID] = f
		}
	}
}

func suggest(f *Finding, t *text, c reviewComment, suggestions [][]string) {
	quotes := quotedLines(c, c.Line-f.Line+1)
	fits := len(quotes) == 0 || slices.ContainsFunc(quotes, func(quote []string) bool { return t.reads(f.Line, quote) })
	for _, lines := range suggestions {
		// A suggestion that adds lines leaves the quoted ones in place.
		if len(lines) > 0 && t.reads(f.Line, lines) && (!fits || len(lines) > c.Line-f.Line) {
			f.Closed = "resolved: the file already reads as suggested"
		}
		f.addFix("", f.fit(t.replaceLines(f.Line, c.Line, lines)))
	}
	if !fits {
		f.misfit(t.differs(f.Line))
	}
}

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)

// quotedLines returns what the n commented lines may have been when the comment
// was made. GitHub ends the hunk with them; others give the whole hunk.
func quotedLines(c reviewComment, n int) (quotes [][]string) {
	var lines []string
	for line := range strings.Lines(c.DiffHunk) {
		if line[0] == ' ' || line[0] == '+' {
			lines = append(lines, line[1:])
		}
	}
	if n < 1 || len(lines) == 0 {
		return nil
	}
	if len(lines) >= n {
		quotes = append(quotes, lines[len(lines)-n:])
	}
	if m := hunkHeader.FindStringSubmatch(c.DiffHunk); m != nil {
		start, _ := strconv.Atoi(m[1])
		if end := cmp.Or(c.OriginalLine, c.Line) - start + 1; n <= end && end <= len(lines) {
			quotes = append(quotes, lines[end-n:end])
		}
	}
	return quotes
}

var fence = regexp.MustCompile("^( {0,3})(`{3,}|~{3,})\\s*(\\S*)\\s*$")

// splitSuggestions returns a comment's text without its suggestion blocks, and
// the lines of each block. A block inside another fence is only an example.
func splitSuggestions(body string) (prose string, suggestions [][]string) {
	var rest, open []string // open is the match of the fence that is open
	for line := range strings.Lines(body) {
		line = strings.TrimRight(line, "\r\n")
		m := fence.FindStringSubmatch(line)
		inSuggestion := open != nil && open[3] == "suggestion"
		switch {
		case open == nil && m != nil:
			open = m
			if m[3] == "suggestion" {
				suggestions, inSuggestion = append(suggestions, nil), true
			}
		case m != nil && m[3] == "" && strings.HasPrefix(m[2], open[2]):
			open = nil
		case inSuggestion:
			last := &suggestions[len(suggestions)-1]
			*last = append(*last, strings.TrimPrefix(line, open[1]))
		}
		if !inSuggestion {
			rest = append(rest, line)
		}
	}
	return strings.TrimSpace(strings.Join(rest, "\n")), suggestions
}
