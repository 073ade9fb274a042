package function

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxTextBytes is the longest string that a function may build: what an Arrow array holds.
const maxTextBytes = math.MaxInt32

var errTextTooLong = fmt.Errorf("the result would be longer than the limit of %d bytes", maxTextBytes)

// A textWriter holds the strings that a kernel builds for one batch, in the pool's memory.
// After a failure it ignores writes until the next batch.
type textWriter struct {
	// buf is the string being built. Its capacity is the free room, which append may use after reserve.
	buf []byte
	err error

	mem    memory.Allocator
	chunks [][]byte
}

// writing makes a kernel that builds strings.
func writing(build func(call *plan.Expr, w *textWriter) Kernel) kernelMaker {
	return func(call *plan.Expr, mem memory.Allocator) Kernel {
		w := &textWriter{mem: mem}
		kernel := build(call, w)
		return func(out *vector.Vector, args []*vector.Vector) error {
			w.reset()
			if err := kernel(out, args); err != nil {
				return err
			}
			return w.err
		}
	}
}

// building is the overload of a function that builds a string from one value.
func building[A stored](f func(w *textWriter, a A) (string, error), result, param types.Type) overload {
	return overload{takes(result, param), writing(func(_ *plan.Expr, w *textWriter) Kernel {
		return try1(func(a A) (string, error) { return f(w, a) })
	})}
}

// reset keeps only the last chunk. Each is larger than the one before, so soon one holds a whole batch.
func (w *textWriter) reset() {
	w.err = nil
	if last := len(w.chunks) - 1; last >= 0 {
		for _, chunk := range w.chunks[:last] {
			w.mem.Free(chunk)
		}
		w.chunks = append(w.chunks[:0], w.chunks[last])
		w.buf = w.chunks[0][:0]
	}
}

// reserve makes room for n more bytes, and reports whether it could.
func (w *textWriter) reserve(n int) bool { return n <= cap(w.buf)-len(w.buf) || w.grow(n) }

func (w *textWriter) grow(n int) bool {
	const leastChunkBytes, mostSlackBytes = 256, 1 << 20
	if w.err == nil && n > maxTextBytes-len(w.buf) {
		w.err = errTextTooLong
	}
	if w.err != nil {
		return false
	}
	slack := leastChunkBytes
	if len(w.chunks) > 0 {
		slack = min(2*len(w.chunks[len(w.chunks)-1]), mostSlackBytes)
	}
	chunk, err := w.mem.Alloc(2*len(w.buf) + n + slack)
	if w.err = err; err != nil {
		return false
	}
	w.chunks, w.buf = append(w.chunks, chunk), append(chunk[:0], w.buf...)
	return true
}

// extend lengthens the string by n bytes for the caller to fill. It returns nil if there is no room.
func (w *textWriter) extend(n int) []byte {
	if !w.reserve(n) {
		return nil
	}
	w.buf = w.buf[:len(w.buf)+n]
	return w.buf[len(w.buf)-n:]
}

func (w *textWriter) write(s string) {
	if at := len(w.buf); w.reserve(len(s)) {
		w.buf = w.buf[:at+len(s)]
		vector.CopyText(w.buf[at:], s)
	}
}

func (w *textWriter) writeByte(c byte) {
	if w.reserve(1) {
		w.buf = append(w.buf, c)
	}
}

func (w *textWriter) writeRune(r rune) {
	if w.reserve(utf8.UTFMax) {
		w.buf = utf8.AppendRune(w.buf, r)
	}
}

func (w *textWriter) repeat(s string, times int64) {
	if times <= 0 || s == "" {
		return
	}
	dst := w.extend(len(s) * int(min(times, maxTextBytes+1)))
	for filled := copy(dst, s); filled < len(dst); filled *= 2 {
		copy(dst[filled:], dst[:filled])
	}
}

// finish returns the string, and starts the next.
func (w *textWriter) finish() string {
	s := memory.String(w.buf)
	w.buf = w.buf[len(w.buf):]
	return s
}
