package fact_test

import (
	"go/ast"
	"go/types"
	"testing"

	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

func check(t *testing.T, archive string) *workspace.Checked {
	t.Helper()
	c := testmod.Load(t, testmod.Write(t, archive)).UnitOf("m.go").Check()
	if len(c.Errors) > 0 {
		t.Fatal(c.Errors)
	}
	return c
}

// eachCase calls f with the name and the operands of each call such as total(x, y).
func eachCase(c *workspace.Checked, f func(name string, e ast.Expr)) {
	for n := range ast.Preorder(c.Syntax("m.go")) {
		if stmt, ok := n.(*ast.ExprStmt); ok {
			call := stmt.X.(*ast.CallExpr)
			for _, arg := range call.Args {
				f(call.Fun.(*ast.Ident).Name, arg)
			}
		}
	}
}

func TestEffectOf(t *testing.T) {
	c := check(t, `
-- m.go --
package m

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

var total, pure, observes, delegates, updates, unknown func(...any)

type name string

func (name) String() string { return "" }

func f[C ~chan int, S ~[]int](s string, b []byte, c chan int, pc C, ps S, err error, t time.Time, sb *strings.Builder, g func(rune) rune, args []any) {
	total(len(s), len(ps), string(b), name(s), strings.ToUpper(s), strings.Join(nil, s), t.Sub(t).Seconds())
	pure([2]byte(b), strings.Repeat(s, 2), strconv.Itoa(1))
	observes(len(c), len(pc), new(int), time.Now(), fmt.Sprint(s, 1), errors.New(s), sb.String(), t.Year())
	delegates(fmt.Sprint(name(s)), fmt.Sprint(args...), fmt.Errorf("%w", err), err.Error(), errors.Is(err, err))
	delegates(strings.Map(g, s), strings.Map(nil, s), strings.Lines(s), slices.IndexFunc(b, nil))
	updates(append(b, 1), strconv.AppendInt(b, 1, 10), slices.Compact(b), sb.WriteByte(1))
	unknown(g(1), recover(), errors.As(err, &err), t.UnmarshalText(b), t.AppendFormat(b, s), runtime.GOMAXPROCS(1), name(s).String())
}
`)
	effects := map[string]fact.Effect{
		"total": fact.Total, "pure": fact.Pure, "observes": fact.Observes,
		"delegates": fact.Delegates, "updates": fact.Updates, "unknown": fact.Unknown,
	}
	eachCase(c, func(want string, e ast.Expr) {
		if got := fact.EffectOf(c.Info, e.(*ast.CallExpr)); got != effects[want] {
			t.Errorf("%s: got level %d, want %s", types.ExprString(e), got, want)
		}
	})
}

func TestEffectOfFuncHoldsForAnyOperand(t *testing.T) {
	for _, test := range []struct {
		path, name string
		want       fact.Effect
	}{
		{"", "len", fact.Observes},
		{"fmt", "Sprintf", fact.Delegates},
		{"strings", "Builder.Reset", fact.Updates},
		{"strings", "Reader.Read", fact.Unknown},
		{"example.com/strings", "ToUpper", fact.Unknown},
		{"", "", fact.Unknown},
	} {
		if got := fact.EffectOfFunc(test.path, test.name); got != test.want {
			t.Errorf("%s.%s: got level %d, want %d", test.path, test.name, got, test.want)
		}
	}
}

func TestVariance(t *testing.T) {
	c := check(t, `
-- m.go --
//go:build !plan9

package m

import (
	"math"
	"os"
	"runtime"
	"time"
	"unsafe"

	"example.com/m/lib"
)

var same, varies func(...any)

const (
	own     = 1 // it comes and goes with this file
	derived = lib.Bytes * iota
	repeated
)

func f() {
	const local, shift = own, ^uint8(0)
	const wide = ^uintptr(0)
	x := local
	y := wide
	name, n := host(), len(host())
	for i, b := range lib.Name() {
		varies(i, b)
	}
	var file lib.File
	info, _ := os.Stdin.Stat()
	same(n, twin, file.Size, file.Close(), info.Size(), make([]int, page), first(name), name == nil)
	varies(name, name[1:], file.Block, file.Sync(), block(), identity(name), schema, nextSchema, lib.Version)
	same(own, local, shift, x, math.MaxInt32, time.Second, os.ModePerm, lib.Seven, len("abc"), lib.Fixed(0))
	varies(derived, repeated, wide, y, math.MaxInt, runtime.GOOS, os.PathSeparator, lib.Bytes, unsafe.Sizeof(0))
	varies(page, [lib.Bytes]byte{}, len(lib.Array), lib.Words{}, lib.Off(0))
}

func block() (b [page]byte) { return b }
func first([]byte) byte     { return 0 }
func identity[T any](x T) T { return x }

//fixfloor:sync SCHEMA
const schema = 3
const nextSchema = schema + 1
-- twin.go --
//go:build !plan9 || purego

package m

const twin = 1 // every build that has m.go has this file
-- other.go --
//go:build !plan9 && !purego

package m

const page = 4096

func host() []byte { return nil }
-- lib/lib.go --
package lib

import "math/bits"

const Seven = 7
const Bytes = word / 8
const word = bits.UintSize

var Array [word]byte

const Version = "1" //fixfloor:sync VERSION

type File struct {
	Size  int
	Block [word]byte
}

func (File) Close() error { return nil }

type Fixed = int64
type Words = struct{ A [word]byte }
-- lib/off.go --
//go:build !plan9

package lib

type Off = int64

func Name() []byte       { return nil }
func (File) Sync() error { return nil }
`)
	variance, file := analyze.Variance(c), c.Syntax("m.go")
	eachCase(c, func(want string, e ast.Expr) {
		if part := variance.Expr(e, file); (part != nil) != (want == "varies") {
			t.Errorf("%s: the part that varies is %v, want %s", types.ExprString(e), part, want)
		}
	})
	if !variance.Object(c.Types.Scope().Lookup("own"), nil) {
		t.Error("a constant of a constrained file is the same in all builds")
	}
	for _, pkg := range c.Types.Imports() {
		if pkg.Name() == "lib" && !variance.Package(pkg) {
			t.Error("a package with a constrained file is the same in all builds")
		}
	}
}
