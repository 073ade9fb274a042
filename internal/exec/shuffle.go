package exec

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// newExchangeSink returns the last operator of a stage that writes an exchange.
func (p *Pipeline) newExchangeSink(s *Shuffle) Consumer {
	w := s.NewWriter()
	p.flushes = append(p.flushes, w.Close)
	return s.route(w)
}

func (s *Shuffle) route(w *exchange.Writer) Consumer {
	switch s.Node.Route {
	case plan.Sampled:
		return newSamplingRouter(s.Node, w)
	case plan.ByRange:
		return newRangeRouter(s, w)
	}
	return w.WriteBatch
}

// A spanReader pushes spans of an exchange to consumers.
type spanReader struct {
	p       *Pipeline
	shuffle *Shuffle
	reader  *exchange.Reader
	// allocText, if it is set, gives the strings a home that outlasts their batch.
	allocText func(size int) ([]byte, error)
}

func (p *Pipeline) newSpanReader(s *Shuffle) *spanReader {
	r := &spanReader{p: p, shuffle: s, reader: s.NewReader(exchange.Range{})}
	p.onClose(r.reader.Close)
	return r
}

func (r *spanReader) read(span plan.Span, next Consumer) error {
	r.reader.Reset(exchange.Range(span))
	size := r.shuffle.sizeOf(span)
	r.p.RowsIn, r.p.BytesIn = r.p.RowsIn+size.Rows, r.p.BytesIn+size.Bytes
	for r.p.ctx.Err() == nil {
		start := time.Now()
		b, err := r.reader.ReadBatch(r.allocText)
		r.p.Read += time.Since(start)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = next(b)
		}
		if err != nil {
			return err
		}
	}
	return r.p.ctx.Err()
}

// consume is read for a span that no other slice names, which is then released.
func (r *spanReader) consume(span plan.Span, next Consumer) error {
	err := r.read(span, next)
	if err == nil {
		r.shuffle.Release(exchange.Range(span))
	}
	return err
}

// RowsIn returns how many rows a span has.
func (s *Shuffle) RowsIn(span plan.Span) int64 { return s.sizeOf(span).Rows }

// sizeOf returns a span's rows, and its bytes if they are spread evenly.
func (s *Shuffle) sizeOf(span plan.Span) (size exchange.Size) {
	for _, whole := range s.Measured.Partitions[span.First:span.End] {
		if span.EndRow > 0 && whole.Rows > 0 {
			rows := min(span.EndRow, whole.Rows) - span.FirstRow
			whole = exchange.Size{Rows: rows, Bytes: whole.Bytes / whole.Rows * rows}
		}
		size = size.Plus(whole)
	}
	return size
}

// A detour is an exchange within one task, for an operator whose input turns out not to fit in memory.
type detour struct {
	*Shuffle
	p      *Pipeline
	writer *exchange.Writer
	write  Consumer
}

// newDetour opens a detour. Each depth hashes differently, so that it divides what the one before could not.
func (p *Pipeline) newDetour(n *plan.Exchange, depth int) (*detour, error) {
	s, err := p.env.newShuffle(n, p.env.Seed+uint64(depth)+1)
	if err != nil {
		return nil, err
	}
	d := &detour{Shuffle: s, p: p, writer: s.NewWriter()}
	d.write, p.closers = s.route(d.writer), append(p.closers, d.close)
	return d, nil
}

// close lets go of the detour's bounds and buffers too, since the pipeline may make any number before it ends.
func (d *detour) close() error {
	s := d.Shuffle
	if *d = (detour{}); s == nil {
		return nil
	}
	return s.Close()
}

// drain calls visit for each partition that has rows, and closes the detour.
func (d *detour) drain(visit func(r *spanReader, partition plan.Span) error) error {
	if err := d.writer.Close(); err != nil {
		return err
	}
	d.Measured = d.Stats()
	r := &spanReader{p: d.p, shuffle: d.Shuffle, reader: d.NewReader(exchange.Range{})}
	for i, size := range d.Measured.Partitions {
		if size.Rows == 0 {
			continue
		}
		if err := visit(r, plan.Span{First: i, End: i + 1}); err != nil {
			return err
		}
	}
	r.reader.Close()
	return d.close()
}

// SpellKey returns the value of a key that the exchange holds, given its hash.
func (e *Env) SpellKey(s *Shuffle, hash uint64) (string, error) {
	// A hot key is nearly always among its partition's first rows.
	const firstRows = 64
	partition, positions := exchange.PartitionOf(hash, s.Node.Partitions), plan.Positions(s.Node.Columns(), s.Node.Keys)
	reader := s.NewReader(exchange.Range{First: partition, End: partition + 1, EndRow: firstRows})
	defer reader.Close()
	reader.Only(positions)
	var hashes []uint64
	for atStart := true; ; {
		b, err := reader.ReadBatch(nil)
		if errors.Is(err, io.EOF) && atStart {
			reader.Reset(exchange.Range{First: partition, End: partition + 1, FirstRow: firstRows})
			atStart = false
			continue
		} else if err != nil {
			return "", err
		}
		keys := b.Pick(nil, positions)
		if row := slices.Index(vector.Hash(&hashes, keys, b.Rows, e.Seed), hash); row >= 0 {
			values := make([]string, len(keys))
			for i, key := range keys {
				values[i] = s.Node.Keys[i].Type.Format(key.Value(row))
			}
			return strings.Join(values, ", "), nil
		}
	}
}
