package report

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A section is a heading, and under it items that are each a name and its text.
type section struct {
	heading string
	items   []fact
}

// upgradeSections says what raising the go line changes by itself.
func upgradeSections(u *verdict.Upgrade) (sections []section) {
	if u == nil {
		return nil
	}
	raised := section{heading: "The go line rises to " + u.To + ":"}
	for _, r := range u.Raised {
		raised.items = append(raised.items, fact{r.File, "from " + r.From})
	}
	if len(u.Raised) == 0 {
		raised.heading = "The go line is at " + u.To + " already."
	}
	sections = append(sections, raised)

	remarks := func(heading string, list []verdict.Remark) {
		s := section{heading: heading}
		for _, r := range list {
			s.items = append(s.items, fact{display.Place(r.File, r.Line), r.Message})
		}
		if len(list) > 0 {
			sections = append(sections, s)
		}
	}
	const loops = "Since Go 1.22 each iteration of a loop has its own variables."
	remarks(loops+" That may change "+display.Count(len(u.Loops), "loop")+":", u.Loops)
	if u.Loops != nil && len(u.Loops) == 0 {
		sections = append(sections, section{heading: loops + " No loop here can tell."})
	}
	if len(u.Settings) > 0 {
		sections = append(sections, settingsSection(u))
	}
	remarks("Under the new line vet asks more, and go test fails on these until they are mended:", u.Vet)
	remarks("These name an older Go, and are left for you to change:", u.Pins)
	for _, note := range u.Notes {
		sections = append(sections, section{heading: "To do: " + note})
	}
	return sections
}

// UpgradeAccount returns what the commit that raises the go line says of it.
func UpgradeAccount(u *verdict.Upgrade) (paragraphs []string) {
	const width = 72
	for _, s := range upgradeSections(u) {
		lines := []string{display.Wrap(display.Line(s.heading), 0, width)}
		for _, item := range s.items {
			lines = append(lines, "- "+display.Wrap(display.Line(item.Label+": "+item.Value), 2, width))
		}
		paragraphs = append(paragraphs, strings.Join(lines, "\n"))
	}
	return paragraphs
}

func settingsSection(u *verdict.Upgrade) section {
	s := section{heading: "These GODEBUG defaults change in your programs and tests (go.dev/doc/godebug):"}
	if u.KeepSettings != "" {
		s.heading = fmt.Sprintf("These GODEBUG defaults change in your programs and tests, unless you add the line %q to %s:", u.KeepSettings, u.KeepSettingsIn)
	}
	var unused []string
	for _, setting := range u.Settings {
		if setting.Unused {
			unused = append(unused, setting.Name)
		} else {
			s.items = append(s.items, fact{setting.Name, cmp.Or(setting.Effect, "it was "+setting.Was+"; see go.dev/doc/godebug")})
		}
	}
	if len(unused) > 0 {
		s.items = append(s.items, fact{fmt.Sprint(len(unused), " more"), "in packages that are not imported: " + strings.Join(unused, ", ")})
	}
	return s
}

func (t terminal) upgrade(u *verdict.Upgrade) {
	for _, s := range upgradeSections(u) {
		t.printf("%s\n", t.paint(bold, display.Wrap(display.Line(s.heading), 0, tableWidth)))
		width := 0
		for _, item := range s.items {
			width = max(width, utf8.RuneCountInString(display.Line(item.Label)))
		}
		for _, item := range s.items {
			label := display.Line(item.Label)
			t.printf("  %s%s  %s\n", label, pad(label, width), display.Wrap(display.Line(item.Value), width+4, max(tableWidth, width+60)))
		}
		t.printf("\n")
	}
}

// markdownUpgrade returns one part of a Markdown report for each section.
func markdownUpgrade(u *verdict.Upgrade) (parts []string) {
	for _, s := range upgradeSections(u) {
		text := prose(s.heading) + "\n\n"
		for _, item := range s.items {
			text += fmt.Sprintf("- %s %s\n", code(item.Label), prose(item.Value))
		}
		parts = append(parts, text+"\n")
	}
	return parts
}
