package site

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// libraryConduct holds what we know about functions of the standard library.
func (s *Site) libraryConduct(fn *types.Func, call *ast.CallExpr) conduct {
	sig, name := fn.Signature(), fn.Name()
	is := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	if sig.Recv() != nil {
		switch recv := types.TypeString(sig.Recv().Type(), nil); {
		case recv == "time.Duration",
			recv == "time.Time" && is("Add After Before Equal IsZero Sub Unix UnixMicro UnixMilli UnixNano"):
			return total
		case strings.HasPrefix(recv, "*go/types.") && is("Params Results TypeParams RecvTypeParams TypeArgs"),
			recv == "reflect.Value" && is("Type"), recv == "reflect.Type" && is("Elem"):
			return pure // these parts of a type never change
		case recv == "*strings.Builder" && is("Len String"), recv == "*bytes.Buffer" && is("Len String"):
			return harmless
		}
		return opaque
	}
	switch fn.Pkg().Path() {
	case "strings", "path", "unicode":
		if plainData(sig.Params()) && plainData(sig.Results()) {
			if name == "Repeat" {
				return pure
			}
			return total
		}
	case "math", "math/bits", "strconv", "unicode/utf8":
		if plainData(sig.Params()) && plainData(sig.Results()) {
			return pure
		}
	case "bytes":
		if is("Compare Contains Count Equal EqualFold HasPrefix HasSuffix Index IndexByte TrimPrefix TrimSpace TrimSuffix") {
			return total
		}
	case "path/filepath":
		if is("Base Clean Dir Ext FromSlash IsAbs Join ToSlash") {
			return total
		}
	case "errors":
		if is("New") {
			return harmless
		}
	case "time":
		if is("Now Since Until") {
			return harmless
		}
	case "runtime":
		if is("NumCPU GOMAXPROCS") {
			return harmless
		}
	case "fmt": // an operand's String method could do anything
		if is("Errorf Sprint Sprintf") && !slices.ContainsFunc(call.Args, func(e ast.Expr) bool { return !Is[*types.Basic](s.Info.TypeOf(e)) }) {
			return harmless
		}
	}
	return opaque
}

// plainData reports whether vars are all numbers, strings, booleans or lists of
// strings. A function of those packages can write through none of them.
func plainData(vars *types.Tuple) bool {
	for v := range vars.Variables() {
		if !Is[*types.Basic](v.Type()) && !types.Identical(v.Type(), types.NewSlice(types.Typ[types.String])) {
			return false
		}
	}
	return true
}
