package findings

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A sarifRun is one tool's run, with what is needed to read its places.
type sarifRun struct {
	*sarif.Run
	*parser
	tool  string
	rules []*sarif.ReportingDescriptor
	// units are the ways in which the run may count columns, likeliest first.
	units []unit
}

// value reads an optional field.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// first returns the first element of a list of optional values, or a zero one.
func first[T any](list []*T) (v T) {
	if len(list) > 0 {
		v = value(list[0])
	}
	return v
}

func (r *parser) sarif(data json.RawMessage) {
	var report sarif.Report
	r.decode(data, &report)
	if !strings.HasPrefix(report.Version, "2.") {
		r.fail(fmt.Errorf("SARIF version %q is not supported; resolve reads 2.1", report.Version))
	}
	for _, raw := range report.Runs {
		run := r.newSarifRun(value(raw))
		if ok := first(run.Invocations).ExecutionSuccessful; ok != nil && !*ok && len(run.Results) == 0 {
			r.fail(fmt.Errorf("the report is incomplete: %s did not run to its end", run.tool))
		}
		for i := 0; i < len(run.Results) && r.err == nil; i++ {
			run.finding(value(run.Results[i]))
			if r.err != nil {
				r.err = fmt.Errorf("result %d of %s: %w", i+1, run.tool, r.err)
			}
		}
	}
}

func (r *parser) newSarifRun(raw sarif.Run) *sarifRun {
	driver := value(value(raw.Tool).Driver)
	run := &sarifRun{Run: &raw, parser: r, tool: cmp.Or(toolName(value(driver.Name)), "sarif"), rules: driver.Rules}
	for _, extension := range value(raw.Tool).Extensions {
		run.rules = append(run.rules, value(extension).Rules...)
	}
	switch kind := value(raw.ColumnKind); {
	case kind == "utf16CodeUnits":
		run.units = []unit{inUTF16}
	case kind == "unicodeCodePoints":
		run.units = []unit{inCodePoints}
	case slices.Contains([]string{"staticcheck", "golangci-lint", "gosec", "revive"}, run.tool):
		run.units = []unit{inBytes} // they print go/token's columns, for which SARIF has no word
	default:
		run.units = []unit{inUTF16, inCodePoints, inBytes}
	}
	return run
}

func (run *sarifRun) finding(result sarif.Result) {
	f := &Finding{Tool: run.tool, Ref: value(result.GuID), Key: key(run.tool, result), Opinion: isModel(run.tool)}
	f.Rule = cmp.Or(value(result.RuleID), value(value(result.Rule).ID))
	var rule sarif.ReportingDescriptor
	for i, candidate := range run.rules {
		if id := value(value(candidate).ID); id == f.Rule || f.Rule == "" && i == result.RuleIndex {
			rule, f.Rule = value(candidate), id
			break
		}
	}
	f.Message = sarifMessage(value(result.Message), rule)
	level := cmp.Or(result.Level, value(rule.DefaultConfiguration).Level)
	f.Level = levelOf(level)
	for _, bag := range []sarif.PropertyBag{value(rule.Properties), value(result.Properties)} {
		f.Security = f.Security || bag.Properties["security-severity"] != nil || slices.ContainsFunc(bag.Tags, securityTag.MatchString)
	}
	if run.tool == "golangci-lint" {
		f.nameLinter(f.Rule)
		f.Level = "" // it calls everything an error
	}
	switch {
	case result.Kind == "review" || result.Kind == "open":
		f.Action = AskUser
	case result.Kind != "" && result.Kind != "fail" || level == "none" && len(result.Fixes) == 0:
		f.Closed = "informational"
	}
	if value(result.BaselineState) == "absent" {
		f.Closed = "resolved: the tool no longer finds it"
	}
	for _, s := range result.Suppressions {
		if status := value(value(s).Status); status == "" || status == "accepted" {
			f.Closed = "suppressed"
		}
	}
	run.place(f, value(first(result.Locations).PhysicalLocation))
	for _, fix := range result.Fixes {
		run.addFix(f, value(fix))
	}
}

var (
	securityTag = regexp.MustCompile(`(?i)security|\bcwe\b|owasp|vulnerab|privacy`)
	modelTool   = regexp.MustCompile(`(?i)copilot|claude|codex|gpt|gemini|coderabbit|openai|(^|[-_])(ai|llm)($|[-_])`)
)

// isModel reports whether a tool's name says that a model wrote its findings.
func isModel(tool string) bool { return modelTool.MatchString(tool) }

func sarifMessage(m sarif.Message, rule sarif.ReportingDescriptor) string {
	template := cmp.Or(value(m.Text), value(m.Markdown), value(rule.MessageStrings[value(m.ID)].Text), value(value(rule.ShortDescription).Text))
	if len(m.Arguments) == 0 {
		return template
	}
	pairs := []string{"{{", "{", "}}", "}"}
	for i, argument := range m.Arguments {
		pairs = append(pairs, fmt.Sprintf("{%d}", i), argument)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

func (run *sarifRun) place(f *Finding, at sarif.PhysicalLocation) {
	region := value(at.Region)
	t := run.add(f, run.fileName(at.ArtifactLocation), value(region.StartLine), 0, run.Dir)
	if t.content == nil || !hasPlace(region) {
		return
	}
	s, _, err := run.span(t, region)
	if err != nil {
		f.misfit(err)
		return
	}
	f.Line = edit.LineAt(t.content, s.start)
	f.EndLine = edit.LineAt(t.content, max(s.start, s.end-1))
	if region.StartColumn != nil || region.StartLine == nil {
		f.Column = s.start - t.starts[f.Line-1] + 1
	}
	// Some tools quote the region, some its lines, and some the lines around it.
	quote := squeeze(value(value(region.Snippet).Text))
	_, _, next, _ := t.line(f.EndLine)
	if lines := squeeze(string(t.content[t.starts[f.Line-1]:next])); !strings.Contains(lines, quote) && (lines == "" || !strings.Contains(quote, lines)) {
		f.misfit(t.differs(f.Line))
	}
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

func (run *sarifRun) addFix(f *Finding, fix sarif.Fix) {
	var edits []edit.Edit
	for _, change := range fix.ArtifactChanges {
		name := run.fileName(value(change).ArtifactLocation)
		if name == "" {
			run.fail(errors.New("a fix names no file"))
		}
		t := run.open(name, run.Dir)
		for _, replacement := range value(change).Replacements {
			region, content := value(replacement).DeletedRegion, value(value(replacement).InsertedContent)
			if region == nil {
				run.fail(errors.New("a replacement has no deletedRegion"))
				return
			}
			with, err := base64.StdEncoding.DecodeString(value(content.Binary))
			if content.Text != nil {
				with = []byte(*content.Text)
			} else if err != nil {
				run.fail(fmt.Errorf("insertedContent: %w", err))
			}
			s, sure, err := run.span(t, *region)
			f.misfit(err)
			if !sure {
				f.Unclear = "the report has no columnKind, and on this line it matters"
			}
			if quote := value(region.Snippet).Text; err == nil && quote != nil && squeeze(*quote) != squeeze(string(t.content[s.start:s.end])) {
				f.misfit(t.differs(f.Line))
			}
			edits = append(edits, f.fit(t.replace(s.start, s.end, string(with))))
		}
	}
	f.addFix(value(value(fix.Description).Text), edits...)
}

// fileName returns the path that a location names, or "" if it names none.
func (run *sarifRun) fileName(at *sarif.ArtifactLocation) string {
	if at != nil && at.URI == nil && at.Index >= 0 && at.Index < len(run.Artifacts) {
		at = value(run.Artifacts[at.Index]).Location
	}
	name, base := run.uriPath(value(value(at).URI)), value(value(at).URIBaseID)
	// The last base is where the checkout was, which may be on another machine.
	// A name that is relative to it is relative to ours.
	for range 8 {
		parent, ok := run.OriginalUriBaseIds[base]
		if !ok || name == "" || isAbs(name) {
			break
		}
		dir := run.uriPath(value(parent.URI))
		if _, outside := run.locate(path.Join(dir, name), ""); isAbs(dir) && outside != nil {
			break
		}
		name, base = path.Join(dir, name), value(parent.URIBaseID)
	}
	return name
}

func (run *sarifRun) uriPath(uri string) string {
	uri = strings.ReplaceAll(uri, `\`, "/")
	if rest, ok := strings.CutPrefix(uri, "file:"); ok {
		if uri = strings.TrimPrefix(strings.TrimPrefix(rest, "//localhost"), "//"); uri == "" {
			run.fail(errors.New("a file URI has no path"))
		}
	} else if strings.Contains(uri, "://") {
		run.fail(fmt.Errorf("%s is outside the repository", uri))
	}
	if unescaped, err := url.PathUnescape(uri); err == nil { // else the tool did not escape it
		uri = unescaped
	}
	if rest, ok := strings.CutPrefix(uri, "/"); ok && drive.MatchString(rest) {
		return rest
	}
	return uri
}
