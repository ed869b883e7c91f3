package findings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A noMistakesFinding is written by a model, and never carries a fix.
type noMistakesFinding struct {
	ID, Severity, File, Description, Action, Category string
	Line                                              int
	Instructions                                      string `json:"user_instructions"`
	// NeedsHuman is what older versions have in place of Action.
	NeedsHuman *bool `json:"requires_human_review"`
}

func (r *parser) noMistakes(value json.RawMessage, single bool) {
	var report struct {
		noMistakesFinding
		Findings, Items []noMistakesFinding
	}
	r.decode(value, &report)
	items := append(report.Findings, report.Items...)
	if single {
		items = []noMistakesFinding{report.noMistakesFinding}
	}
	r.noMistakesList(items)
}

func (r *parser) noMistakesList(items []noMistakesFinding) {
	for i, item := range items {
		if item.Description == "" {
			r.fail(fmt.Errorf("read as no-mistakes, finding %d has no description", i+1))
		}
		f := &Finding{
			Tool: "no-mistakes", Rule: cmp.Or(item.Category, "review"), Ref: item.ID, Key: key(item),
			Message: item.Description + "\n" + item.Instructions, Level: levelOf(item.Severity), Opinion: true,
		}
		switch action := normalize(item.Action); {
		case action == "no-op":
			f.Closed = "informational: marked no-op"
		case action == "auto-fix", action == "" && item.NeedsHuman != nil && !*item.NeedsHuman:
			f.Action = AutoFix
		default: // as no-mistakes itself reads a missing action
			f.Action = AskUser
		}
		r.add(f, item.File, item.Line, 0, "")
	}
}

// "no-mistakes axi" prints a gate's findings as a TOON table:
//
//	findings[2]{id,severity,file,action,description}:
//	  r1,warning,a.go,auto-fix,"One cell, quoted"
var (
	toonHeader = regexp.MustCompile(`(?m)^( *)findings\[#?(\d+)\](?:\{([^}]*)\})?:\s*?$`)
	toonCell   = regexp.MustCompile(`^ *("(?:[^"\\]|\\.)*"|[^,"][^,]*|) *(?:,|$)`)
)

func (r *parser) noMistakesTable(data string) (line int, err error) {
	r.format = NoMistakes
	var items []noMistakesFinding
	lines := strings.Split(strings.ReplaceAll(data, "\r\n", "\n"), "\n")
	for at, line := range lines {
		header := toonHeader.FindStringSubmatch(line)
		if header == nil {
			continue
		}
		rows, _ := strconv.Atoi(header[2])
		for n := 1; n <= rows; n++ {
			if at+n >= len(lines) || !strings.HasPrefix(lines[at+n], header[1]+" ") {
				return at + n, fmt.Errorf("the input is truncated: the table has %d of its %d findings", n-1, rows)
			}
			cells, err := toonRow(strings.Split(header[3], ","), lines[at+n])
			if err != nil {
				return at + n + 1, err
			}
			line, _ := strconv.Atoi(cells["line"])
			items = append(items, noMistakesFinding{
				ID: cells["id"], Severity: cells["severity"], File: cells["file"], Line: line,
				Action: cells["action"], Description: cells["description"], Category: cells["category"],
			})
		}
	}
	r.noMistakesList(items)
	return 0, r.err
}

func toonRow(columns []string, row string) (map[string]string, error) {
	cells := make(map[string]string)
	for i, column := range columns {
		m := toonCell.FindStringSubmatch(row)
		if m == nil || strings.HasSuffix(m[0], ",") != (i < len(columns)-1) {
			return nil, fmt.Errorf("the row does not have the %d cells that its header names", len(columns))
		}
		cell := strings.TrimSpace(m[1])
		if strings.HasPrefix(cell, `"`) {
			if err := json.Unmarshal([]byte(cell), &cell); err != nil {
				return nil, err
			}
		}
		cells[strings.TrimSpace(column)], row = cell, row[len(m[0]):]
	}
	return cells, nil
}
