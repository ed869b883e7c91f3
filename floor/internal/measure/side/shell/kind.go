package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// coverFlag matches the flags that say how much a run covers.
var coverFlag = regexp.MustCompile(`^--?(race|count|cpu|fuzztime|shuffle|tags|run)\b`)

var wordKinds = []struct {
	added *regexp.Regexp
	kind  signal.Kind
}{
	{regexp.MustCompile(`^(\|\||;|trap|--?((issues-)?exit-code.*|no-fail|exit-zero|advisory))$`), signal.ErrorSwallowed},
	{regexp.MustCompile(`(?i)(^|=)-+(update|regen|golden)|^(?-i:(UPDATE|REGEN)\w*(=1|=true|$))|^\w*[-_]?golden`), signal.ExpectationChanged},
	{regexp.MustCompile(`(?i)^-*(retry|retries|rerun|flake-attempts|until$)`), signal.AssertionLoosened},
	{regexp.MustCompile(`(^|=)(--?(disable|exclude|checks|skip-dirs|skip-files|no-config|vet=off|\w+=false$)|-D$|-e$)`), signal.SuppressionAdded},
	{regexp.MustCompile(`(?i)(^|[=-])(test\.)?short\b|skip`), signal.TestSkipped},
	{regexp.MustCompile(`(^|=)(--?(test\.)?(run|tags|new|new-from-\w+|fast|fast-only|tests=false|focus|list)\b|grep$|cd$)`), signal.ScopeNarrowed},
}

// KindOfWords names what a change to a check's arguments or environment does.
func KindOfWords(before, after []string) (signal.Kind, string) {
	lost, gained := signal.Missing(before, after), signal.Missing(after, before)
	var parts []string
	if len(lost) > 0 {
		parts = append(parts, "loses "+firstWords(lost))
	}
	if len(gained) > 0 {
		parts = append(parts, "gains "+firstWords(gained))
	}
	why := "a check's command " + strings.Join(parts, " and ")
	if parts == nil {
		why = "a check's arguments change places"
	}
	for _, k := range wordKinds {
		if slices.ContainsFunc(gained, func(w string) bool { return k.added.MatchString(unquote.Replace(w)) }) {
			return k.kind, why
		}
	}
	switch {
	case slices.ContainsFunc(lost, coverFlag.MatchString):
		return signal.ScopeNarrowed, why
	case slices.ContainsFunc(lost, toolVersion.MatchString):
	case signal.OnlyNumbersDiffer(strings.Join(lost, " "), strings.Join(gained, " ")),
		len(lost) == 0 && len(gained) > 0 && strings.Contains(strings.ToLower(gained[0]), "timeout"):
		return signal.ThresholdRelaxed, why
	}
	return signal.CheckEdited, why
}

// firstWords keeps a message to a line or two. One argument may be a whole script.
func firstWords(words []string) string {
	const most = 8
	if words = strings.Fields(strings.Join(words, " ")); len(words) > most {
		words = append(words[:most], "...")
	}
	return strings.Join(words, " ")
}
