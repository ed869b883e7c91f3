package driver

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// slack is how much garbage may always gather between collections.
const slack = 192 << 20

// paceCollector makes collections rarer while the heap is small. A run makes
// syntax and drops it at a high rate around a small live heap, and by default
// would spend a sixth of its time collecting. A large heap keeps the default.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const minHeap = 4 << 20 // the runtime scales this by the percentage too
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(100, 100*slack/max(live[0].Value.Uint64(), minHeap))))
	// The cleanup runs after the next collection.
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
