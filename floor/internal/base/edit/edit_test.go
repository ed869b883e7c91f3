package edit

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"pgregory.net/rapid"
)

func drawChange(t *rapid.T) Change {
	text := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "è", "\n", "\r\n", "line\n", "other\n"}), 0, 30)
	return Change{File: "f", Before: []byte(strings.Join(text.Draw(t, "before"), "")), After: []byte(strings.Join(text.Draw(t, "after"), ""))}
}

func TestEditsMakeTheChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawChange(t)
		for _, edits := range [][]Edit{c.Lines(), c.Edits()} {
			if got, err := Apply(c.Before, edits); err != nil || !bytes.Equal(got, c.After) {
				t.Fatalf("%v give %q, %v", edits, got, err)
			}
			for _, e := range edits {
				if !utf8.ValidString(e.New) || !boundary(c.Before, e.Start) || !boundary(c.Before, e.End) {
					t.Fatalf("%v splits a character or a line end", e)
				}
			}
		}
	})
}

func TestUnifiedApplies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawChange(t)
		if bytes.Equal(c.Before, c.After) || len(c.Before) == 0 || len(c.After) == 0 {
			t.Skip("no hunk with both sides")
		}
		diff := Unified([]Change{c})
		files, _, err := gitdiff.Parse(strings.NewReader(diff))
		if err != nil || len(files) != 1 {
			t.Fatalf("%q parses as %d files, %v", diff, len(files), err)
		}
		var got bytes.Buffer
		if err := gitdiff.Apply(&got, bytes.NewReader(c.Before), files[0]); err != nil || !bytes.Equal(got.Bytes(), c.After) {
			t.Fatalf("%q gives %q, %v", diff, got.Bytes(), err)
		}
	})
}

func TestUnifiedIsThatOfTheWholeFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawChange(t)
		above := []byte(strings.Repeat("@@ -1 +1 @@\n", rapid.IntRange(0, 9).Draw(t, "above")))
		below := []byte(strings.Repeat("\n", rapid.IntRange(0, 9).Draw(t, "below")))
		c.Before, c.After = append([]byte{}, slices.Concat(above, c.Before, below)...), append([]byte{}, slices.Concat(above, c.After, below)...)
		var edits []udiff.Edit
		for _, e := range c.Lines() {
			edits = append(edits, udiff.Edit{Start: e.Start, End: e.End, New: e.New})
		}
		want, err := udiff.ToUnified("a/f", "b/f", string(c.Before), edits, udiff.DefaultContextLines)
		if got := Unified([]Change{c}); err != nil || got != want {
			t.Fatalf("got\n%s\nwant\n%s%v", got, want, err)
		}
	})
}

func TestOldLine(t *testing.T) {
	c := Change{Before: []byte("a\nb\nc\nd\ne\n"), After: []byte("new\na\nB\nd\ne\n")}
	for i, want := range []int{1, 1, 2, 4, 5} {
		if got := c.OldLine(i + 1); got != want {
			t.Errorf("OldLine(%d) = %d, want %d", i+1, got, want)
		}
	}
}

func TestLineAt(t *testing.T) {
	for offset, want := range []int{1, 1, 2, 3, 3, 3} {
		if got := LineAt([]byte("a\n\nb"), offset); got != want {
			t.Errorf("LineAt(%d) = %d, want %d", offset, got, want)
		}
	}
}
