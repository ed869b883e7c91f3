package resolve

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// A concern is one reason why a person must settle a finding.
type concern struct {
	topic   *topic
	why     string
	byWords bool // it rests on nothing but a word
}

// A topic is a kind of concern.
type topic struct {
	name     string
	severity verdict.Severity
	matters  string // what is at stake; empty if the finding's fix says more
	// against, if set, is why skipping is recommended.
	against string
}

func (t *topic) because(why string) concern { return concern{topic: t, why: t.name + ": " + why} }

var (
	security       = &topic{"security", verdict.Critical, "a mistake in authentication, privacy or security can pass every test and still expose users", ""}
	data           = &topic{"data", verdict.Critical, "stored or transmitted data outlives the code, so reverting the code may not undo the harm", ""}
	destructive    = &topic{"destructive", verdict.Critical, "what is deleted may be needed by something that no check here can see", ""}
	signal         = &topic{"edits a check", verdict.Major, "a weaker check lets later faults through", "it changes a check rather than the code under it"}
	publicAPI      = &topic{"public API", verdict.Major, "code outside this repository may depend on it", "callers outside this repository cannot be checked"}
	dependencies   = &topic{"dependencies", verdict.Major, "it changes what code is built into the program", ""}
	deletesComment = &topic{"destructive", verdict.Minor, "a comment may be the only place where something is written down", ""}
	hedged         = &topic{"hedged", verdict.Minor, "", "its own source is not sure of it"}
	askUser        = &topic{"ask-user", verdict.Minor, "", ""}
	several        = &topic{"several fixes", verdict.Minor, "", ""}
	unbounded      = &topic{"no bounded target", verdict.Minor, "", ""}
	unproven       = &topic{"missing evidence", verdict.Minor, "", ""}
	belowFloor     = &topic{"below the floor", verdict.Minor, "", ""}
)

// These lists can only ever turn a fix into a question, so they lean towards
// matching. They are applied to the output of words.
var (
	hedges = phrases(`might|could|may|maybe|consider|considering|perhaps|possibly|possible|potentially|potential|probably|likely|arguably|` +
		`seems?|appears? to|not sure|unsure|i think|i wonder|i guess|i suspect|optional|optionally|up to you|wdyt|imo|imho|what about|how about`)
	securityWords = phrases(`o?auth[nz2]?|(un)?authenticat\w+|(un)?authori[sz]\w+|log ?ins?|passw(or)?ds?|passphrases?|credentials?|secrets?|` +
		`(access|api|bearer|refresh|session|private) (tokens?|keys?)|jwt|cookies?|csrf|xss|ssrf|crypto\w*|tls|x509|certificates?|(en|de)crypt\w*|ciphers?|hmac|bcrypt|` +
		`permissions?|privileges?|acl|rbac|is admin|privacy|pii|gdpr|personal data|security|(in)?secure|vulnerab\w+|(sql|command|code) injection|path traversal|saniti[sz]\w+|cve|cwe`)
	dataWords        = phrases(`schemas?|migrations?|databases?|sql|(de)?seriali[sz]\w+|(un)?marshal\w*|wire format|on disk format|struct tags?|omitempty|omitzero|protobuf|gob|data loss|(create|alter) table|insert into`)
	destructiveWords = phrases(`destructive|irreversibl[ey]|drop (table|column|database|index)|delete from|truncate|remove all|os remove|rm rf|purge|wipe`)
	apiWords         = phrases(`(public|exported) (api|interface|signature)|breaking change|backwards? (in)?compatib\w+`)
	dependencyWords  = phrases(`dependency|dependencies|go mod|go sum|go get|bump|(up|down)grade`)
)

func phrases(list string) *regexp.Regexp { return regexp.MustCompile(`\b(?:` + list + `)\b`) }

var (
	humps    = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)
	notWord  = regexp.MustCompile(`[^a-z0-9]+`)
	codeSpan = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
)

// words turns prose, paths and code alike into lower-case words with single
// spaces: "checkTLSConfig(db.user_id)" is "check tls config db user id".
func words(s string) string {
	return notWord.ReplaceAllString(strings.ToLower(humps.ReplaceAllString(s, "$1$3 $2$4")), " ")
}

// mentions returns a concern if text, which is described by where, has a phrase
// of the list.
func (t *topic) mentions(list *regexp.Regexp, where, text string) []concern {
	found := list.FindString(words(text))
	if t == security && found != "" {
		found = list.FindString(words(identifier.ReplaceAllStringFunc(text, func(name string) string {
			// apiKey is a phrase, and StoreLogInMem only has one in it.
			if split := strings.TrimSpace(words(name)); !strings.Contains(split, " ") || list.FindString(split) == split {
				return name
			}
			return "name"
		})))
	}
	if found == "" {
		return nil
	}
	c := t.because(where + ` "` + found + `"`)
	c.byWords = true
	return []concern{c}
}

// wordingConcerns reads what a source said.
func wordingConcerns(message string) []concern {
	const says = "it says"
	prose := codeSpan.ReplaceAllString(message, "") // `maybe` is a name, not a hedge
	hedge := hedged.mentions(hedges, says, strings.ToLower(prose))
	if hedge == nil && (strings.HasSuffix(strings.TrimSpace(prose), "?") || strings.Contains(prose, "? ") || strings.Contains(prose, "?\n")) {
		hedge = []concern{hedged.because("it is put as a question")}
	}
	return slices.Concat(hedge,
		security.mentions(securityWords, says, message),
		data.mentions(dataWords, says, message),
		destructive.mentions(destructiveWords, says, message),
		publicAPI.mentions(apiWords, says, message),
		dependencies.mentions(dependencyWords, says, message))
}

var (
	manifests = []string{"go.mod", "go.sum", "go.work", "go.work.sum", "package.json", "package-lock.json", "requirements.txt"}
	schemas   = []string{".sql", ".proto", ".graphql", ".avsc", ".thrift"}
	dataPaths = phrases(`schemas?|migrations?|migrate|openapi|swagger`)
)

// fileConcerns reads the name of a file that a finding is in or a fix edits.
func fileConcerns(file string) []concern {
	const has = "its path has"
	concerns := append(security.mentions(securityWords, has, file), data.mentions(dataPaths, has, file)...)
	if slices.Contains(schemas, path.Ext(file)) {
		concerns = append(concerns, data.because(file+" is a schema"))
	}
	if slices.Contains(manifests, path.Base(file)) || strings.Contains("/"+file, "/vendor/") {
		concerns = append(concerns, dependencies.because("it is about "+file))
	}
	return concerns
}
