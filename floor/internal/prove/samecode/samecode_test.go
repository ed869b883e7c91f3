package samecode_test

import (
	"fmt"
	"go/ast"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/prove/samecode"
)

const prelude = `package m

import (
	"math/bits"
	"runtime"
	"syscall"
	"unsafe"
)

const port, debug = 8443, false

var (
	_, _, _ = bits.UintSize, runtime.GOOS, unsafe.Sizeof(0)
	global  int
)

type T struct {
	x, y int
	next *T
}

type celsius int

func f() int
func g() int
func ok() bool
func use(...any)
func take(int)
`

const signature = "[E ~int | ~float64](a, b int, c, d bool, x, y float64, s string, xs []int, m map[string]int, p *T, e E, i any, n int64, tv syscall.Timeval) (r int)"

// Each is two bodies, which end in "return r".
var same = [][2]string{
	{"if a > 0 { f(); return 1 } else { g(); return 2 }", "if a > 0 { f(); return 1 }; g(); return 2"},
	{"if !(a < 1 && b < 2) { f() }", "if a >= 1 || b >= 2 { f() }"},
	{"if a == 1 { f() } else if a == 2 || a == 3 { g() }", "switch a { case 1: f(); case 2, 3: g() }"},
	{"if p.x == 1 { f() } else if p.x == 2 { g() }", "switch p.x { case 1: f(); case 2: g() }"},
	{"if c { if d { f() } }", "if d && c { f() }"},
	{"if c { f() } else { g() }", "if !c { g() } else { f() }"},
	{"take(a*2 + 1)", "odd := 1 + a<<1; take(odd)"},
	{"v := f(); take(v)", "take(f())"},
	{"r = r + 1; r += a", "r++; r = a + r"},
	{"if len(s) > 0 { f() }", `if s != "" { f() }`},
	{"if len(xs) >= 1 { f() }", "if 0 != len(xs) { f() }"},
	{"use(xs[0:len(xs)], s[1:len(s)])", "use(xs, s[1:])"},
	{"for { if a >= b { break }; a += f() }", "for a < b { a += f() }"},
	{"for _, v := range xs { if v > 0 { r += v } }", "for _, v := range xs { if v <= 0 { continue }; r += v }"},
	{"_ = func() bool { if a < b { return true }; return false }", "_ = func() bool { return a < b }"},
	{"v := 1; if c { v = 2 }; take(v)", "if c { take(2) } else { take(1) }"},
	{"switch v := i.(type) { case int: take(v) }", "if v, is := i.(int); is { take(v) }"},
	{"use(&T{})", "use(new(T))"},
	{"if e > 0 == true { f() }", "if 0 < e { f() }"},
	{"if a > port && !debug { f() }", "if !debug { if port < a { f() } }"},
	{"defer func() { r++ }(); r = f(); return", "defer func() { r += 1 }(); return f()"},
	{"use(global, f()); if c { f() } else { return }", "use(global, f()); if !c { return }; f()"},
	{"if p != nil && p.next != nil { take(p.next.x) }", "if p == nil { return }; if q := p.next; q != nil { take(q.x) }"},
	{"switch a { case 1: f(); case 2: g() }", "switch a { case 2: g(); case 1: f() }"},
	{"if xs != nil && len(xs) > 0 { f() }", "if len(xs) > 0 { f() }"},
	{"_ = func(err error) error { if err != nil { return err }; return nil }", "_ = func(err error) error { return err }"},
}

var different = [][2]string{
	{"f()", "g()"},
	{"switch { case a == 1: f(); case b == 2: g() }", "switch { case b == 2: g(); case a == 1: f() }"},
	{"if xs == nil { f() }", "if len(xs) == 0 { f() }"},
	{"_ = func(p *T) any { if p != nil { return p }; return nil }", "_ = func(p *T) any { return p }"},
	{"_ = func(v [1]float64) [1]float64 { if v != [1]float64{} { return v }; return [1]float64{} }", "_ = func(v [1]float64) [1]float64 { return v }"},
	{"f(); g()", "g(); f()"},
	{"f()", "defer f()"},
	{"go f()", "f()"},
	{"if !(x < y) { f() }", "if x >= y { f() }"},
	{"if !(e < 1) { f() }", "if e >= 1 { f() }"},
	{"use(n + 1)", "use(int64(int(n)) + 1)"},
	{"use(x*y + 1)", "use(float64(x*y) + 1)"},
	{"use(int64(tv.Sec))", "use(tv.Sec)"},
	{"v := tv.Sec; w := v; use(int64(w))", "v := tv.Sec; w := v; use(w)"},
	{"take(8443)", "take(port)"},
	{"use(port, 8443)", "use(8443, port)"},
	{"var v [8443]int; use(v)", "var v [port]int; use(v)"},
	{"const k = 1; take(k)", "const k = 2; take(k)"},
	{"take(64)", "take(bits.UintSize)"},
	{"take(8)", "take(int(unsafe.Sizeof(a)))"},
	{`if runtime.GOOS == "plan9" { f() }`, ""},
	{"if debug { f() }", ""},
	{"use(a)", "use(celsius(a))"},
	{"use(1)", "use(1.0)"},
	{"use(nil)", "use((*T)(nil))"},
	{"type t struct{ A int `a` }; use(t{})", "type t struct{ A int `b` }; use(t{})"},
	{"use(s + \"a\")", "use(\"a\" + s)"},
	{"take(p.x)", "take(p.y)"},
	{"v := p.x; f(); take(v)", "f(); take(p.x)"},
	{"v := global; use(v, f())", "use(global, f())"},
	{"v := xs[a]; use(v, f())", "use(xs[a], f())"},
	{"v := len(m); m[s] = 1; take(v)", "m[s] = 1; take(len(m))"},
	{"if p != nil && p.x > 0 { f() }", "if p.x > 0 && p != nil { f() }"},
	{"if b != 0 && a/b > 1 { f() }", "if a/b > 1 && b != 0 { f() }"},
	{"if c && ok() { f() }", "if ok() && c { f() }"},
	{"_ = xs[3]; f()", "f()"},
	{"_ = i.(int); f()", "f(); _ = i.(int)"},
	{"_ = i == i", ""},
	{"for a != b { a += 2 }", ""},
	{"for a < b { r += a; a++ }", "for a < b { a++; r += a }"},
	{"u, v := 0, 0; for range a { u++; v += u }; take(u)", "u, v := 0, 0; for range a { u++; v += u }; take(v)"},
	{"u, v, w := 0, 0, 0; for ok() { take(w); u, v, w = 1, u, v }", "for ok() { take(0) }"},
	{"var v int; for ok() { use(&v) }", "for ok() { var v int; use(&v) }"},
	{"use(func() int { return a })", "use(func() int { return b })"},
	{"use(func() int { return 1 })", "use(func() int { return 2 })"},
	{"defer func() { recover() }(); r = 1; f()", "defer func() { recover() }(); f(); r = 1"},
	{"v := []byte(s); use(v, v)", "use([]byte(s), []byte(s))"},
	{"use(xs[:a])", "use(xs[:a:a])"},
	{"f() //nolint:errcheck\n", "f()"},
}

func TestSame(t *testing.T) {
	cases := append(same[:len(same):len(same)], different...)
	var units [2]*samecode.Unit
	var decls [2][]*ast.FuncDecl
	for side := range 2 {
		var src strings.Builder
		for i, c := range cases {
			fmt.Fprintf(&src, "\nfunc case%d%s {\n%s\nreturn r\n}\n", i, signature, c[side])
		}
		ws := testmod.Load(t, testmod.Write(t, "-- go.mod --\nmodule m\n\ngo 1.25\n-- m.s --\n-- m.go --\n"+prelude+src.String()))
		checked := ws.UnitOf("m.go").Check()
		if len(checked.Errors) > 0 {
			t.Fatal(checked.Errors)
		}
		all := checked.Files[0].Decls
		for _, d := range all[len(all)-len(cases):] {
			decls[side] = append(decls[side], d.(*ast.FuncDecl))
		}
		units[side] = samecode.Build(checked, decls[side])
	}
	for i, c := range cases {
		for a := range 2 {
			if got := samecode.Same(units[a], decls[a][i], units[1-a], decls[1-a][i]); got != (i < len(same)) {
				t.Errorf("same is %t for\n\t%s\n\t%s", got, c[a], c[1-a])
			}
		}
	}
}
