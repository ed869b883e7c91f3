//go:build go1.21

package switches

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// maxValues bounds the values in one input or output.
const maxValues = 5000

var (
	errorType = reflect.TypeOf(new(error)).Elem()
	timeType  = reflect.TypeOf(time.Time{})
)

// field returns a field of an addressable struct, free to be read and set even if it
// is not exported.
func field(v reflect.Value, i int) reflect.Value {
	return reflect.NewAt(v.Type().Field(i).Type, v.Field(i).Addr().UnsafePointer()).Elem()
}

// addressable returns a variable that holds v.
func addressable(v reflect.Value) reflect.Value {
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

// clone returns a deep copy of values, or false if they are too many. Errors are
// shared, since code tells them by their identity.
func clone(values []reflect.Value) (copies []reflect.Value, ok bool) {
	count, pointers := 0, make(map[any]reflect.Value)
	var deep func(v reflect.Value) reflect.Value
	deep = func(v reflect.Value) reflect.Value {
		c := addressable(v)
		count++
		if count > maxValues || v.IsZero() || v.Type() == errorType || v.Type() == timeType {
			return c
		}
		switch v.Kind() {
		case reflect.Pointer:
			if _, known := pointers[v.Interface()]; !known {
				pointers[v.Interface()] = reflect.New(v.Type().Elem())
				pointers[v.Interface()].Elem().Set(deep(v.Elem()))
			}
			c.Set(pointers[v.Interface()])
		case reflect.Interface:
			c.Set(deep(v.Elem()))
		case reflect.Struct:
			for i := 0; i < v.NumField(); i++ {
				field(c, i).Set(deep(field(c, i)))
			}
		case reflect.Slice, reflect.Array:
			if v.Kind() == reflect.Slice {
				c.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
			}
			for i := 0; i < v.Len() && count <= maxValues; i++ {
				c.Index(i).Set(deep(v.Index(i)))
			}
		case reflect.Map:
			c.Set(reflect.MakeMap(v.Type()))
			for entry := v.MapRange(); entry.Next() && count <= maxValues; {
				c.SetMapIndex(entry.Key(), deep(entry.Value()))
			}
		}
		return c
	}
	for _, v := range values {
		copies = append(copies, deep(v))
	}
	return copies, count <= maxValues
}

// show returns values as text that is the same in every process: it has no address.
func show(values []reflect.Value) string {
	count, open := 0, make(map[any]bool)
	var text func(v reflect.Value) string
	list := func(n int, item func(i int) string) (items []string) {
		for i := 0; i < n && count <= maxValues; i++ {
			items = append(items, item(i))
		}
		return items
	}
	text = func(v reflect.Value) string {
		count++
		switch v.Kind() {
		case reflect.Pointer, reflect.Interface, reflect.Map, reflect.Slice, reflect.Func, reflect.Chan, reflect.UnsafePointer:
			if v.IsNil() {
				return "nil"
			}
		}
		switch kind := v.Kind(); {
		case v.Type() == errorType:
			return fmt.Sprintf("error(%q)", v.Interface())
		case v.Type() == timeType:
			return v.Interface().(time.Time).Format(time.RFC3339Nano)
		case kind == reflect.Pointer && !open[v.Interface()]:
			open[v.Interface()] = true
			defer delete(open, v.Interface())
			return "&" + text(v.Elem())
		case kind == reflect.Interface:
			return text(v.Elem())
		case kind == reflect.Struct:
			v = addressable(v)
			return "{" + strings.Join(list(v.NumField(), func(i int) string { return v.Type().Field(i).Name + ": " + text(field(v, i)) }), ", ") + "}"
		case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
			return fmt.Sprintf("%q", v.Bytes())
		case kind == reflect.Slice, kind == reflect.Array:
			return "[" + strings.Join(list(v.Len(), func(i int) string { return text(v.Index(i)) }), ", ") + "]"
		case kind == reflect.Map:
			keys := v.MapKeys()
			entries := list(len(keys), func(i int) string { return text(keys[i]) + ": " + text(v.MapIndex(keys[i])) })
			slices.Sort(entries)
			return "{" + strings.Join(entries, ", ") + "}"
		case kind == reflect.String:
			return fmt.Sprintf("%q", v.String())
		case v.CanInt():
			return fmt.Sprint(v.Int())
		case v.CanUint():
			return fmt.Sprint(v.Uint())
		case v.CanFloat():
			return fmt.Sprint(v.Float())
		case kind == reflect.Bool, v.CanComplex():
			return fmt.Sprintf("%#v", v)
		}
		return v.Type().String()
	}
	return strings.Join(list(len(values), func(i int) string { return text(values[i]) }), ", ")
}
