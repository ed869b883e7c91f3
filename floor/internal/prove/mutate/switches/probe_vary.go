//go:build go1.21

package switches

import (
	"fmt"
	"math"
	"reflect"
	"sort"
	"strings"
	"time"
	"unicode"
)

// A part is a piece of an input that can be varied by itself.
type part struct {
	name   string
	value  reflect.Value
	commit func() // puts value back where it is only a copy, as of a map's element
}

const (
	maxParts    = 24
	maxElements = 4  // of one slice or map that are varied
	maxLetters  = 24 // of one string
)

// partsOf lists the parts of input. It leaves alone the private fields of other
// packages than pkg, which have invariants that it cannot know.
func partsOf(pkg string, input []reflect.Value) (parts []part) {
	var walk func(name string, v reflect.Value, commit func(), depth int)
	walk = func(name string, v reflect.Value, commit func(), depth int) {
		if len(parts) >= maxParts || depth > 6 || v.Type() == errorType {
			return
		}
		kind := v.Kind()
		if v.CanInt() || v.CanUint() || v.CanFloat() || kind == reflect.String || kind == reflect.Slice || v.Type() == timeType {
			parts = append(parts, part{name, v, commit})
		}
		switch {
		case v.IsZero(), v.Type() == timeType, isText(v):
		case kind == reflect.Pointer:
			walk(name, v.Elem(), commit, depth+1)
		case kind == reflect.Interface:
			held := addressable(v.Elem())
			walk(name, held, func() { v.Set(held); commit() }, depth+1)
		case kind == reflect.Struct:
			for i := 0; i < v.NumField(); i++ {
				if f := v.Type().Field(i); f.IsExported() || f.PkgPath == pkg {
					walk(name+"."+f.Name, field(v, i), commit, depth+1)
				}
			}
		case kind == reflect.Slice, kind == reflect.Array:
			for i := 0; i < min(v.Len(), maxElements); i++ {
				walk(fmt.Sprintf("%s[%d]", name, i), v.Index(i), commit, depth+1)
			}
		case kind == reflect.Map:
			keys := v.MapKeys()
			sort.Slice(keys, func(i, j int) bool { return show(keys[i:i+1]) < show(keys[j:j+1]) })
			for i := range keys[:min(len(keys), maxElements)] {
				key, held := keys[i], addressable(v.MapIndex(keys[i]))
				walk(name+"["+show(keys[i:i+1])+"]", held, func() { v.SetMapIndex(key, held); commit() }, depth+1)
			}
		}
	}
	for i, v := range input {
		walk(fmt.Sprint("arg", i+1), v, func() {}, 0)
	}
	return parts
}

func isText(v reflect.Value) bool {
	return v.Kind() == reflect.String || v.Kind() == reflect.Slice && v.Type().Elem() == reflect.TypeOf(byte(0))
}

// A variant is a value for a part.
type variant struct {
	Variation
	value any
}

// vary calls try with inputs that differ from seed in one part, and with some in which
// all numbers move together.
func vary(pkg string, seed []reflect.Value, try func(part string, v Variation, input []reflect.Value)) {
	own, _ := clone(seed)
	parts := partsOf(pkg, own)
	lengths := make(map[float64]bool)
	for _, p := range parts {
		if p.value.Kind() == reflect.String || p.value.Kind() == reflect.Slice {
			lengths[float64(p.value.Len())] = true
		}
	}
	for i, p := range parts {
		for _, v := range variantsOf(p.value) {
			input, _ := clone(seed)
			name, target := p.name, partsOf(pkg, input)[i]
			target.value.Set(reflect.ValueOf(v.value).Convert(p.value.Type()))
			target.commit()
			if v.Length {
				name = "len(" + name + ")"
			}
			v.Edge = v.Edge || v.Numeric && lengths[v.Number]
			input, _ = clone(input) // a variant may share memory with the seed
			try(name, v.Variation, input)
		}
	}
	for _, move := range []struct{ times, plus float64 }{{1, 17}, {1, 100}, {2, 0}, {3, 0}, {10, 0}} {
		input, _ := clone(seed)
		moved := 0
		for _, p := range partsOf(pkg, input) {
			if x, ok := numberOf(p.value); ok && x*move.times+move.plus != x && setNumber(p.value, x*move.times+move.plus) {
				p.commit()
				moved++
			}
		}
		if moved > 1 {
			try(Together, Variation{Far: true}, input)
		}
	}
}

func numberOf(v reflect.Value) (float64, bool) {
	if v.CanInt() || v.CanUint() || v.CanFloat() {
		return v.Convert(reflect.TypeOf(0.0)).Float(), true
	}
	return 0, false
}

// setNumber sets v to x, if its type has that value.
func setNumber(v reflect.Value, x float64) bool {
	converted := reflect.ValueOf(x).Convert(v.Type())
	if back, _ := numberOf(converted); back != x && !v.CanFloat() || v.CanUint() && x < 0 {
		return false
	}
	v.Set(converted)
	return true
}

// variantsOf returns values for a part. The first is the one that it has.
func variantsOf(v reflect.Value) []variant {
	switch {
	case v.Type() == timeType:
		return times(v.Interface().(time.Time))
	case isText(v):
		return texts(v.Convert(reflect.TypeOf("")).String())
	case v.Kind() == reflect.Slice:
		return lists(v)
	}
	return numbers(v)
}

func numbers(v reflect.Value) (variants []variant) {
	own, _ := numberOf(v)
	if math.IsNaN(own) || math.Abs(own) >= 1<<53 { // past that, a number has no neighbours here
		return []variant{{Variation{Edge: true}, v.Interface()}}
	}
	candidates := []float64{own, -own}
	for _, k := range []float64{2, 3, 4, 5, 9, 10, 100} {
		candidates = append(candidates, own*k, math.Trunc(own/k), own+100*k, own-100*k, own+100)
	}
	for d := 0.0; d <= 32; d++ {
		candidates = append(candidates, own+d, own-d, d-3, d+30, d+63, d+96)
	}
	for _, n := range plan.Numbers {
		candidates = append(candidates, n-1, n, n+1)
	}
	if v.CanFloat() {
		candidates = append(candidates, own+0.5, own-0.5, own*1.5, own/2, own*1.001, own*0.999)
	}
	seen := make(map[float64]bool)
	for _, x := range candidates {
		if value := addressable(v); !seen[x] && setNumber(value, x) {
			seen[x] = true
			last := !setNumber(addressable(v), x+1) || !setNumber(addressable(v), x-1) || math.Abs(x+0.5) == 1<<31-0.5
			variants = append(variants, variant{Variation{Numeric: true, Number: x, Edge: x == 0 || last}, value.Interface()})
		}
	}
	return variants
}

func texts(own string) []variant {
	letters := []rune(own)
	variants := []variant{
		{Variation{Text: own, Edge: len(letters) <= 1}, own},
		{Variation{Length: true, Edge: len(letters) <= 1}, own},
	}
	for i, r := range letters {
		if i >= maxLetters/2 && i < len(letters)-maxLetters/2 {
			continue
		}
		var others string
		switch {
		case unicode.IsDigit(r):
			others = "0123456789"
		case unicode.IsLetter(r) && r > unicode.MaxASCII:
			others = "éж世"
		case unicode.IsUpper(r):
			others = "AEQZ"
		case unicode.IsLower(r):
			others = "aeqz"
		}
		head, tail := string(letters[:i]), string(letters[i+1:])
		for _, other := range strings.ReplaceAll(others, string(r), "") {
			variants = append(variants, variant{Variation{Far: true}, head + string(other) + tail})
		}
		// At either end, a letter more or less leaves the rest in one piece.
		far := Variation{Length: true, Far: 0 < i && i < len(letters)-1 || others == ""}
		variants = append(variants, variant{far, head + tail}, variant{far, head + string([]rune{r, r}) + tail}, variant{far, head + string([]rune{r, r, r}) + tail})
	}
	return variants
}

func lists(own reflect.Value) []variant {
	n := own.Len()
	variants := []variant{{Variation{Length: true, Edge: n <= 1}, own.Interface()}}
	for _, length := range []int{n - 2, n - 1, n + 1, n + 2, 2 * n, 2*n + 1, 3 * n} {
		if n > 0 && length > 0 {
			list := reflect.MakeSlice(own.Type(), length, length)
			for i := 0; i < length; i++ {
				list.Index(i).Set(own.Index(i % n))
			}
			variants = append(variants, variant{Variation{Length: true, Far: true}, list.Interface()})
		}
	}
	return variants
}

func times(own time.Time) []variant {
	variants := []variant{{Variation{Edge: own.IsZero()}, own}}
	for _, n := range []int{1, 2, 4, 7, 28, -1, -4, -7, 400} {
		far := Variation{Far: true}
		variants = append(variants, variant{far, own.AddDate(n, 0, 0)}, variant{far, own.AddDate(0, n, 0)}, variant{Variation{Far: n*n > 4}, own.AddDate(0, 0, n)})
	}
	return variants
}
