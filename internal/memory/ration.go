package memory

import "errors"

// ErrRation is what a Ration fails with.
var ErrRation = errors.New("more memory was asked for than one step may take")

// A Ration is an Allocator that hands out only so many more bytes, whatever is freed.
type Ration struct {
	Allocator
	LeftBytes int
}

// Alloc implements Allocator.
func (r *Ration) Alloc(size int) ([]byte, error) {
	if size > r.LeftBytes {
		return nil, ErrRation
	}
	r.LeftBytes -= size
	return r.Allocator.Alloc(size)
}
