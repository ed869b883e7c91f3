package cache

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"reflect"
	"sync"
)

// A gob stream starts by describing its types, and compiling a decoder for them
// takes longer than decoding most entries. So an entry is two messages: a
// preamble with no value, which describes the types, and the value. A decoder that
// has seen a preamble is kept for the next entry that has the same one.

const lengthSize = 4 // of the preamble's length, which comes first

// A box lets the preamble have no value, whatever T is.
type box[T any] struct{ Value T }

func encode[T any](prefix []byte, value T) []byte {
	buf := bytes.NewBuffer(append(prefix, make([]byte, lengthSize)...))
	encoder := gob.NewEncoder(buf)
	err := encoder.Encode(&box[T]{})
	binary.BigEndian.PutUint32(buf.Bytes()[len(prefix):], uint32(buf.Len()-len(prefix)-lengthSize))
	if err == nil {
		err = encoder.Encode(&box[T]{value})
	}
	if err != nil {
		panic(err) // a type that gob cannot encode is a bug, whatever the input
	}
	return buf.Bytes()
}

type decoder struct {
	input bytes.Reader
	gob   *gob.Decoder
}

func (d *decoder) read(data []byte, into any) bool {
	d.input.Reset(data)
	return d.gob.Decode(into) == nil
}

type decoderKey struct {
	typ      reflect.Type
	preamble string
}

var decoders sync.Map // decoderKey -> *sync.Pool of *decoder

func decode[T any](data []byte) (value T, ok bool) {
	if len(data) < lengthSize || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data)-lengthSize) {
		return value, false
	}
	end := lengthSize + int(binary.BigEndian.Uint32(data))
	entry, _ := decoders.LoadOrStore(decoderKey{reflect.TypeFor[T](), string(data[:end])}, new(sync.Pool))
	pool := entry.(*sync.Pool)
	d, primed := pool.Get().(*decoder)
	if !primed {
		d = new(decoder)
		d.gob = gob.NewDecoder(&d.input)
		if !d.read(data[lengthSize:end], new(box[T])) {
			return value, false
		}
	}
	var b box[T]
	if !d.read(data[end:], &b) {
		return value, false
	}
	pool.Put(d)
	return b.Value, true
}
