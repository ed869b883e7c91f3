package resolve

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func topicsOf(concerns []concern) string {
	var names []string
	for _, c := range concerns {
		names = append(names, c.topic.name)
	}
	return strings.Join(names, ", ")
}

func TestWording(t *testing.T) {
	for message, want := range map[string]string{
		"interface{} can be replaced by any":            "",
		"should omit comparison to bool constant":       "",
		"`mabye` is a misspelling of `maybe`":           "",
		"the author of a considerable token.Pos is nil": "",
		"This MIGHT leak.":                              "hedged",
		"could use a tagged switch":                     "hedged",
		"Maybe return early":                            "hedged",
		"Is the lock held here?":                        "hedged",
		"`parseTLSConfig` ignores its error":            "",
		"`password` is logged":                          "security",
		"logs the api_key":                              "security",
		"the field is not serialised":                   "data",
		"calls os.RemoveAll on the parent":              "destructive",
		"This is a breaking change":                     "public API",
		"Consider a bump of x/net for CVE-2000-0001":    "hedged, security, dependencies",
	} {
		if got := topicsOf(wordingConcerns(message)); got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}

func TestFileNames(t *testing.T) {
	for file, want := range map[string]string{
		"internal/author/name.go": "",
		"internal/auth/name.go":   "security",
		"db/migrations/0001.go":   "data",
		"api/v1.proto":            "data",
		"tools/go.mod":            "dependencies",
		"vendor/x/x.go":           "dependencies",
	} {
		if got := topicsOf(fileConcerns(file)); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestAnswerFiles(t *testing.T) {
	for _, content := range []string{
		"3fa91c2e=1\nb07d44a1=skip\n",
		"\ufeff# answers\r\n3FA91C2E = 1  # why\r\n\r\nb07d44a1: Skip",
		`{"3fa91c2e": 1, "b07d44a1": "skip"}`,
	} {
		got := make(Answers)
		if err := got.AddFile("answers", []byte(content)); err != nil {
			t.Errorf("%q: %v", content, err)
		}
		if diff := cmp.Diff(Answers{"3fa91c2e": "1", "b07d44a1": skip}, got); diff != "" {
			t.Errorf("%q: %s", content, diff)
		}
	}
}
