package storage

import (
	"context"
	"sync/atomic"
)

// Changes hears of a local file that was written in place while it was open. That is looked for when the
// file is closed, which costs the reads nothing. So whatever was read counts only if Err is then nil.
type Changes struct {
	first atomic.Pointer[error]
}

type changesKey struct{}

// Watch returns a context whose files report to c.
func (c *Changes) Watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, changesKey{}, c)
}

// Err returns the error for the first file that changed, if any did.
func (c *Changes) Err() error {
	if err := c.first.Load(); err != nil {
		return *err
	}
	return nil
}

func reportChange(ctx context.Context, err error) {
	if c, watched := ctx.Value(changesKey{}).(*Changes); watched && err != nil {
		c.first.CompareAndSwap(nil, &err)
	}
}
