package constsync

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A literal is a value, and the code for it. There is no code if the file
// lacks the import that it would need.
type literal struct {
	value constant.Value
	code  string
}

// parse reads s as a value of type t, to be written in place of old.
func parse(t types.Type, s scalar, old ast.Expr, timeName string) (literal, error) {
	basic, _ := t.Underlying().(*types.Basic)
	switch {
	case isDuration(t):
		return parseDuration(s.text, timeName)
	case basic == nil || basic.Kind() == types.UntypedRune || basic.Info()&types.IsComplex != 0:
		return literal{}, fmt.Errorf("a constant of type %s cannot have a source", t)
	case basic.Info()&types.IsString != 0:
		if s.respelt {
			return literal{}, errors.New("put the value in quotes, so that its spelling is kept")
		}
		code := strconv.Quote(s.text)
		if lit, ok := old.(*ast.BasicLit); ok && lit.Value[0] == '`' && strconv.CanBackquote(s.text) {
			code = "`" + s.text + "`"
		}
		return literal{constant.MakeString(s.text), code}, nil
	case basic.Info()&types.IsBoolean != 0:
		code := strings.ToLower(s.text)
		if code != "true" && code != "false" {
			return literal{}, fmt.Errorf("%.40q is not true or false", s.text)
		}
		return literal{constant.MakeBool(code == "true"), code}, nil
	}
	return parseNumber(basic, s.text)
}

// number matches what Go and the three formats read alike. That leaves out a
// leading zero: 0644 is octal to some and decimal to others.
var number = regexp.MustCompile(`^-?(0[xob][[:xdigit:]_]+|(0|[1-9][\d_]*)(\.\d+)?([eE][-+]?\d{1,3})?)$`)

func parseNumber(t *types.Basic, code string) (literal, error) {
	eval := func(code string) constant.Value {
		tv, _ := types.Eval(token.NewFileSet(), nil, token.NoPos, code)
		return tv.Value
	}
	var v constant.Value
	if number.MatchString(code) {
		v = eval(code)
	}
	switch {
	case v == nil:
		return literal{}, fmt.Errorf("%.40q is not a plain number", code)
	case t.Info()&types.IsInteger != 0 && v.Kind() != constant.Int:
		if v = constant.ToInt(v); v.Kind() != constant.Int {
			return literal{}, fmt.Errorf("%s is not a whole number", code)
		}
		code = v.ExactString()
	case t.Kind() == types.UntypedFloat && v.Kind() == constant.Int:
		code = v.ExactString() + ".0" // or dividing by it would truncate
	}
	if t.Info()&types.IsUntyped == 0 {
		if v = eval(t.Name() + "(" + code + ")"); v == nil {
			return literal{}, fmt.Errorf("%s does not fit in %s", code, t.Name())
		}
	}
	return literal{v, code}, nil
}

func isDuration(t types.Type) bool {
	return types.TypeString(types.Unalias(t), nil) == "time.Duration"
}

func parseDuration(text, timeName string) (literal, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		return literal{}, fmt.Errorf("%.40q is not a duration with a unit, such as 30s", text)
	}
	lit := literal{value: constant.MakeInt64(int64(d))}
	for _, unit := range []struct {
		size time.Duration
		name string
	}{
		{time.Hour, "Hour"}, {time.Minute, "Minute"}, {time.Second, "Second"},
		{time.Millisecond, "Millisecond"}, {time.Microsecond, "Microsecond"}, {time.Nanosecond, "Nanosecond"},
	} {
		if d%unit.size == 0 && timeName != "" {
			lit.code = fmt.Sprintf("%d * %s.%s", d/unit.size, timeName, unit.name)
			break
		}
	}
	return lit, nil
}

// show formats a value of type t for a message.
func show(t types.Type, v constant.Value) string {
	if isDuration(t) {
		n, _ := constant.Int64Val(v)
		return time.Duration(n).String()
	}
	return v.String()
}
