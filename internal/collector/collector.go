// Package collector sets Go's garbage collector for a command, which owns its process. The library never imports it.
package collector

import (
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	// Under a tight limit, less garbage may build up beside the engine's pool.
	tightMemoryBytes, tightPercent = 1 << 30, 50
	// The first collection waits for this percentage of 4 MiB, which a short query never allocates, even with the ballast.
	firstPercent = 900
	ballastBytes = 16 << 20
)

var (
	mu           sync.Mutex
	laterPercent int // from the first collection on
	// ballast makes collections rare while the heap is small. It is never touched, and so never resident.
	ballast []byte
)

// This cannot wait for main, since other packages allocate enough as they start to bring on a collection.
func init() {
	laterPercent = debug.SetGCPercent(firstPercent)
	runtime.AddCleanup(new(*int), func(struct{}) {
		mu.Lock()
		defer mu.Unlock()
		debug.SetGCPercent(laterPercent)
	}, struct{}{})
}

// Tune suits the collector to the engine's memory limit.
func Tune(limitBytes int64) {
	mu.Lock()
	defer mu.Unlock()
	if limitBytes < tightMemoryBytes {
		laterPercent = tightPercent
		debug.SetGCPercent(tightPercent)
	} else if ballast == nil {
		ballast = make([]byte, ballastBytes)
	}
}
