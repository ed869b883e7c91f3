package graph

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// A use says what a site does with its operand. Dependencies have no bodies
// here, so what they do is told from their names and signatures.
type use uint8

const (
	called    use = iota // by the workspace's own code; all others hand it over
	lent                 // a dependency calls it, or the methods that it asks for
	asserted             // the code only asks whether it has some methods
	compared             // errors.Is calls those that unwrap and compare an error
	printed              // a dependency calls those that it asks for, and those that format it
	wrapped              // and those of an error. From here on it may be given back.
	kept                 // and any well-known method
	encoded              // and writes or reads its fields as data
	inspected            // or those that the workspace has package reflect find
	reflected            // or calls any exported method
)

// looksInside reports whether u finds a value of the workspace that comes back
// from a dependency, as in an error that fmt.Errorf made.
func (u use) looksInside() bool { return u == asserted || u == compared }

const (
	printing  = `(Go)?String|Error|Format`
	wrapping  = printing + `|Unwrap|Is|As`
	wellKnown = wrapping + `|(Unm|M)arshal.*|Gob(En|De)code|Append(Text|Binary)|` +
		`IsZero|Equal|Scan|Value|LogValue|WriteTo|ReadFrom|WriteString|Flush|Close`
)

// soughtMethods matches the methods that a dependency looks for in any value.
var soughtMethods = [...]*regexp.Regexp{
	lent:      regexp.MustCompile(`^$`),
	asserted:  regexp.MustCompile(`^$`),
	compared:  regexp.MustCompile(`^(Unwrap|Is)$`),
	printed:   regexp.MustCompile(`^(` + printing + `|WriteString)$`),
	wrapped:   regexp.MustCompile(`^(` + wrapping + `)$`),
	kept:      regexp.MustCompile(`^(` + wellKnown + `)$`),
	encoded:   regexp.MustCompile(`^(` + wellKnown + `)$`),
	inspected: regexp.MustCompile(`^(` + wellKnown + `)$`),
	reflected: regexp.MustCompile(`^\p{Lu}`),
}

var (
	// optional matches the methods that the standard library prefers to those
	// that it asks for, if a value has them. See also wellKnown.
	optional = regexp.MustCompile(`^(Read(At|Byte|Rune|Dir|File|Link)|Write(At|Byte|Rune)|Seek|Len|Stat|Lstat|Glob|Sub|` +
		`Hijack|Push|FlushError|Set(Read|Write)?Deadline|CloseWrite|Timeout|Temporary|IsBoolFlag|\w+Context)$`)
	printers    = regexp.MustCompile(`^(fmt|log|testing)\.([FS]?[Pp]rint|Append|Fatal|Log|Skip)|^testing\.Error`)
	findsMethod = regexp.MustCompile(`^reflect\.(Type|Value)\.Method(ByName)?$`)
	encoders    = regexp.MustCompile(`^encoding/(json|xml|gob|asn1|binary)|^database/sql$|yaml|toml|json|msgpack|cbor|bson|protobuf|sqlx|gorm|mapstructure`)
	reflectors  = regexp.MustCompile(`^((text|html)/template|net/rpc)$`)
)

// useBy says what a dependency's function may do with a parameter of type t.
func useBy(fn *types.Func, t types.Type) use {
	if fn == nil || fn.Pkg() == nil {
		return kept
	}
	switch path := fn.Pkg().Path(); {
	case asFunc(t) != nil && takesCallback(fn), path == "reflect" && fn.Name() == "TypeOf":
		return lent
	case printers.MatchString(path + "." + fn.Name()):
		return printed
	case path == "errors" && fn.Name() == "Is":
		return compared
	case path == "errors" || path == "fmt" && fn.Name() == "Errorf":
		return wrapped
	case isStream(t):
		return kept // json.NewEncoder(w) does not encode w
	case path == "reflect" && fn.Name() != "DeepEqual":
		return inspected
	case reflectors.MatchString(path):
		return reflected
	case encoders.MatchString(path):
		return encoded
	}
	return kept
}

// findsError reports whether fn, which may be nil, is errors.As or errors.AsType.
func findsError(fn *types.Func) bool {
	return fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == "errors" && strings.HasPrefix(fn.Name(), "As")
}

func isStream(t types.Type) bool {
	named := decl.Named(t)
	return named != nil && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "io"
}

// takesCallback reports whether fn is of the standard library and, like
// sort.Slice, takes a function that none of its results can hold.
func takesCallback(fn *types.Func) bool {
	sig := fn.Origin().Signature()
	for result := range sig.Results().Variables() {
		_, generic := result.Type().(*types.TypeParam)
		if isDynamic(result.Type()) && !generic && result.Type() != types.Universe.Lookup("error").Type() {
			return false
		}
	}
	isCallback := func(param *types.Var) bool { return asFunc(param.Type()) != nil }
	return astpart.IsStandard(fn.Pkg().Path()) && slices.ContainsFunc(slices.Collect(sig.Params().Variables()), isCallback)
}
