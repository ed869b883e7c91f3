package policy

import (
	"fmt"

	"github.com/fixfloor/fixfloor/floor"
)

// A ruleConfig is one [rule.NAME] table. A nil or empty field was not set,
// which leaves room for a learned entry.
type ruleConfig struct {
	hold       *bool
	blast      *float64
	derivation floor.Kind
	noLearning bool
}

// A mention is a place where the config names a rule.
type mention struct {
	rule string
	line int
}

func (p *Policy) parseConfig(data []byte) error {
	top, err := parse(ConfigFile, data)
	if err != nil {
		return err
	}
	top.checkVersion()
	top.allow("version", "enable", "disable", "tags", "api", "all", "tests", "wide", "linters", "floor", "gate", "paths", "rule")
	p.Enable, p.Disable, p.Tags = top.list("enable"), top.list("disable"), top.list("tags")
	for _, name := range p.Enable {
		if name != "all" {
			p.mentions = append(p.mentions, mention{name, top.lineOfItem("enable", name)})
		}
	}
	for _, name := range p.Disable {
		p.mentions = append(p.mentions, mention{name, top.lineOfItem("disable", name)})
	}
	p.NoAPI = !or(top.boolean("api"), true)
	p.All = or(top.boolean("all"), false)
	p.Tests = or(top.boolean("tests"), false)
	p.Wide = or(top.boolean("wide"), false)
	p.Linters = or(top.boolean("linters"), false)

	gate := top.table("gate")
	gate.allow("stop")
	if gate.has("stop") {
		p.stop = Stop(gate.oneOf("stop", string(StopOnAny), string(StopOnWeakens)))
	}

	limits := top.table("floor")
	limits.allow("confidence", "blast")
	p.Floor.Confidence = or(limits.number("confidence", 1), p.Floor.Confidence)
	p.Floor.Blast = or(limits.number("blast", 1), p.Floor.Blast)

	paths := top.table("paths")
	paths.allow("signal", "source", "published")
	p.signal, p.source, p.published = p.globs(paths, "signal"), p.globs(paths, "source"), p.globs(paths, "published")

	rules := top.table("rule")
	p.rules, p.rulesText = make(map[string]ruleConfig), fmt.Sprintf("%#v", rules.values)
	for _, name := range rules.keys() {
		p.mentions = append(p.mentions, mention{name, rules.line(name)})
		p.rules[name] = parseRule(name, rules.table(name))
	}
	return top.doc.err
}

func parseRule(name string, t table) ruleConfig {
	t.allow("hold", "blast", "derivation", "learn")
	r := ruleConfig{hold: t.boolean("hold"), blast: t.number("blast", 1), noLearning: !or(t.boolean("learn"), true)}
	if !t.has("derivation") {
		return r
	}
	r.derivation = floor.Kind(t.oneOf("derivation", "rule", "codegen", "pattern", "inferred"))
	if !isOutside(name) {
		t.fail("derivation", `derivation is for another tool's rule, named as in [rule."tool/rule"]; %s earns its own at each site`, name)
	}
	return r
}

// or returns a setting, or fallback if it was not set.
func or[T any](setting *T, fallback T) T {
	if setting == nil {
		return fallback
	}
	return *setting
}
