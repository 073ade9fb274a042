package arrowio

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/storage"
)

// readersFor returns how many files like the one at a path should be opened at once.
func readersFor(path string, resources Resources) int {
	const remoteRequests = 32
	if storage.IsURL(path) {
		return remoteRequests
	}
	return resources.Threads
}

// inParallel calls do with 0 to n-1, until one fails. The error is that of the earliest, however they were timed.
func inParallel(ctx context.Context, n, workers int, do func(i int) error) error {
	var next atomic.Int64
	var group sync.WaitGroup
	errs := make([]error, n)
	for range min(n, workers) {
		group.Go(func() {
			for i := int(next.Add(1) - 1); i < n && ctx.Err() == nil; i = int(next.Add(1) - 1) {
				if errs[i] = guard.Run(func() error { return do(i) }); errs[i] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(context.Cause(ctx), cmp.Or(errs...))
}
