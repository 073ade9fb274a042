package vector

import "github.com/shufsql/shufsql/internal/memory"

// AllowForCopies is called before a batch goes where it may be copied to the Go heap. The memory limit
// leaves room for copies of usual batches, but one long row needs more, if mem is a pool's.
func (b *Batch) AllowForCopies(mem memory.Allocator, copies memory.Copies) error {
	if b.Rows != 1 {
		return nil
	}
	size := 0
	for _, v := range b.Columns {
		size += v.TextBytes()
	}
	if account, ok := mem.(*memory.Account); ok && size > MaxTextBytes {
		return account.AllowForRow(int64(size), copies)
	}
	return nil
}
