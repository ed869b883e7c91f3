package m

import (
	"encoding/json"
	"fmt"
	"sort"
)

type item struct {
	n    int
	key  [4]byte
	next *item
}

func (it item) copied() int    { return it.n }
func (it *item) read() int     { return it.n }
func (it *item) register()     { kept = append(kept, it) }
func (it *item) counter() *int { return &it.n }

var (
	kept  []*item
	later []func()
)

func each(f func())     { f() }
func postpone(f func()) { later = append(later, f) }

func closures(items []item) {
	for _, v := range items { // tells
		go func() { println(v.n) }()
	}
	for _, v := range items { // tells
		defer func() { println(v.n) }()
	}
	for i := 0; i < 3; i++ { // tells
		later = append(later, func() { println(i) })
	}
	for i := range items { // tells
		f := func() { println(i) }
		postpone(f)
	}
	for i := range items { // tells
		func() { go func() { println(i) }() }()
	}
	for _, v := range items {
		v := v
		go func() { println(v.n) }()
	}
	for _, v := range items {
		go func(v item) { println(v.n) }(v)
	}
	for i := range items {
		func() { defer func() { println(i) }() }()
		f := func() { println(i) }
		f()
		each(f)
		sort.Slice(items, func(a, b int) bool { return a+i < b })
	}
	var outer item
	for _, outer = range items {
		go func() { println(outer.n) }()
	}
}

func addresses(items []item, pointers []*item, byKey map[string][]byte) (found *item) {
	for _, v := range items { // tells
		kept = append(kept, &v)
	}
	for _, v := range items { // tells
		found = &v
	}
	for _, v := range items { // tells
		byKey["a"] = v.key[:]
	}
	for _, v := range items { // tells
		v.register()
	}
	for _, v := range items { // tells
		_ = v.counter()
	}
	for _, v := range items { // tells
		later = append(later, v.register)
	}
	for _, v := range items { // tells
		defer v.read()
	}
	for _, v := range items {
		println(v.read(), v.copied(), string(v.key[:]))
		v.next.register()
		fmt.Println(&v)
		_ = json.Unmarshal(nil, &v)
		p := &v
		p.n++
	}
	for _, p := range pointers {
		p.register()
		kept = append(kept, p.next)
		println(&p.n)
	}
	for _, v := range items {
		if v.n == 1 {
			found = &v
			break
		}
		if v.n == 2 {
			return &v
		}
	}
	for _, v := range items { // tells
		switch v.n {
		case 1:
			found = &v
			break
		}
	}
	return found
}
