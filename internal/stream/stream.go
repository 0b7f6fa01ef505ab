// Package stream derives independent random generators from one seed. What one purpose draws does
// not affect another, so every policy meets the same jobs and the same faults.
package stream

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Source returns the generator for one purpose, such as "workload". As a value it can be copied.
func Source(seed int64, purpose string) rand.PCG {
	// Hashing keeps the streams of neighbouring seeds unrelated.
	sum := sha256.Sum256(binary.LittleEndian.AppendUint64([]byte(purpose), uint64(seed)))
	return *rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]))
}

// New returns Source ready to draw from.
func New(seed int64, purpose string) *rand.Rand {
	source := Source(seed, purpose)
	return rand.New(&source)
}
