package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
)

// A Key is the hash of some content, or of all the inputs of a computation.
type Key [sha256.Size]byte

// Sum returns the hash of data.
func Sum(data []byte) Key { return sha256.Sum256(data) }

// Short returns 64 bits of k, for tables that hold very many hashes.
func (k Key) Short() uint64 { return binary.BigEndian.Uint64(k[:]) }

// MarshalBinary spares gob from encoding k byte by byte.
func (k Key) MarshalBinary() ([]byte, error) { return k[:], nil }

// UnmarshalBinary is the inverse of MarshalBinary.
func (k *Key) UnmarshalBinary(data []byte) error {
	if copy(k[:], data) != len(k) {
		return fmt.Errorf("key of %d bytes", len(data))
	}
	return nil
}

// A Hash gathers the inputs of a computation into a [Key].
type Hash struct{ buf []byte }

// NewHash starts the key of a computation of the given kind.
func NewHash(kind string) *Hash { return (&Hash{buf: make([]byte, 0, 256)}).String(kind) }

// String adds strings, in such a way that ("ab", "c") differs from ("a", "bc").
func (h *Hash) String(values ...string) *Hash {
	for _, s := range values {
		h.buf = append(binary.AppendUvarint(h.buf, uint64(len(s))), s...)
	}
	return h
}

// Uint adds a number.
func (h *Hash) Uint(n uint64) *Hash {
	h.buf = binary.AppendUvarint(h.buf, n)
	return h
}

// Bool adds a flag.
func (h *Hash) Bool(b bool) *Hash {
	if b {
		return h.Uint(1)
	}
	return h.Uint(0)
}

// Keys adds other hashes.
func (h *Hash) Keys(keys ...Key) *Hash {
	for _, k := range keys {
		h.buf = append(h.buf, k[:]...)
	}
	return h
}

// Key returns the hash of all that was added.
func (h *Hash) Key() Key { return Sum(h.buf) }

// stamp returns a string that changes when the named file or folder does,
// without reading it.
func stamp(name string) string {
	info, err := os.Stat(name)
	if err != nil {
		return "absent"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
