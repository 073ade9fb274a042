// Package folder writes rows as a folder of files, in Hive's layout if they are partitioned.
//
// The rows go through an exchange with a partition for each key. That bounds memory and open files however many
// keys there are, keeps each key's rows in order, and measures them, so that a hot key can be cut evenly.
package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/temp"
	"github.com/shufsql/shufsql/internal/vfs"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Layout says which files some rows become.
type Layout struct {
	Keys      []int // the columns whose values name subfolders
	KeepKeys  bool  // in the files as well
	Files     int   // about how many in all, or zero
	FileBytes int64 // about how large on disk, or zero
	Existing  Policy
}

// A Writer writes one folder.
type Writer struct {
	Layout
	FS       vfs.FS
	Columns  []plan.Column
	Output   arrowio.Output // whose threads and heap the files share
	Zone     *types.Zone    // in which text spells a TIMESTAMPTZ
	Storage  temp.Storage
	Adaptive aqe.Settings

	// Stage is what Write did, as far as it got.
	Stage profile.Stage

	began     time.Time
	staging   *staging
	types     []types.Type
	kept      []int
	schema    *arrow.Schema // of a file
	fileBytes float64       // as vectors; zero until it is decided
}

// Write makes a folder of the records that produce yields. It appears whole or not at all.
func (w *Writer) Write(ctx context.Context, path string, produce func(yield func(arrow.RecordBatch) error) error) (err error) {
	w.began = time.Now()
	if err := w.chooseColumns(); err != nil {
		return err
	}
	if w.staging, err = stage(w.FS, path, w.Existing); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.staging.remove()) }()
	b := vector.NewBatch(len(w.Columns))
	err = w.pass(ctx, 0, func(add func(*vector.Batch) error) error {
		return produce(func(record arrow.RecordBatch) error {
			b.Rows = int(record.NumRows())
			for i, v := range b.Columns {
				v.FromArrow(record.Column(i), 0, b.Rows)
			}
			return add(b)
		})
	})
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	return w.staging.commit()
}

func (w *Writer) chooseColumns() error {
	var fields []arrow.Field
	for i, c := range w.Columns {
		w.types = append(w.types, c.Type)
		isKey := slices.Contains(w.Keys, i)
		if isKey && c.Type.IsNested() {
			return fmt.Errorf("PARTITION_BY cannot use %q, which is a %s", c.Name, c.Type)
		}
		if !isKey || w.KeepKeys {
			w.kept, fields = append(w.kept, i), append(fields, arrow.Field{Name: c.Name, Type: c.Type.Arrow(), Nullable: true})
		}
	}
	if w.schema = arrow.NewSchema(fields, nil); len(fields) == 0 {
		return errors.New("PARTITION_BY leaves no column for the files; WRITE_PARTITION_COLUMNS keeps its columns in them")
	}
	return nil
}

// pass writes the files of the keys that come first, and makes more passes for the others.
func (w *Writer) pass(ctx context.Context, depth int, produce func(add func(*vector.Batch) error) error) (err error) {
	keys := newPartitioner(w.Columns, w.Keys, uint64(depth))
	store, err := w.Storage.NewStore(w.types, keys.partitions())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	writer := store.NewWriter()
	err = produce(func(b *vector.Batch) error { return writer.WriteTo(b, keys.assign(b)) })
	if err := cmp.Or(err, writer.Close()); err != nil {
		return err
	}
	stats := store.Stats()
	if depth == 0 {
		if err := w.decide(ctx, store, stats, len(keys.folders)); err != nil {
			return err
		}
	}
	if err := w.writeFiles(ctx, store, w.cut(keys.folders, stats.Partitions)); err != nil {
		return err
	}
	store.Release(exchange.Range{End: len(keys.folders)})
	for p := ownPartitions; p < len(stats.Partitions) && err == nil; p++ {
		if stats.Partitions[p].Rows > 0 {
			err = w.pass(ctx, depth+1, func(add func(*vector.Batch) error) error {
				return each(ctx, store, exchange.Range{First: p, End: p + 1}, add)
			})
		}
	}
	return err
}

func each(ctx context.Context, store *temp.Store, rows exchange.Range, visit func(*vector.Batch) error) error {
	reader := store.NewReader(rows)
	defer reader.Close()
	for ctx.Err() == nil {
		b, err := reader.ReadBatch(nil)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(b)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (w *Writer) decide(ctx context.Context, store *temp.Store, stats exchange.Stats, folders int) error {
	request := aqe.FileRequest{Files: w.Files}
	if w.FileBytes > 0 && stats.Rows > 0 {
		ratio, err := w.compressionRatio(ctx, store, stats.Partitions[:folders])
		if err != nil {
			return err
		}
		request.FileBytes = int64(min(math.Ceil(float64(w.FileBytes)*ratio), 1<<62))
	}
	var decision aqe.Decision
	w.fileBytes, decision = aqe.OutputFiles(stats.Partitions[:folders], stats.Size, request, w.Adaptive)
	w.Stage.Decisions = append(w.Stage.Decisions, decision)
	return nil
}

// compressionRatio encodes the first rows of the largest partition, and returns their bytes as vectors for each in a file.
func (w *Writer) compressionRatio(ctx context.Context, store *temp.Store, sizes []exchange.Size) (float64, error) {
	largest := slices.MaxFunc(sizes, func(a, b exchange.Size) int { return cmp.Compare(a.Bytes, b.Bytes) })
	p, rows := slices.Index(sizes, largest), min(largest.Rows, arrowio.RowGroupRows)
	var written counter
	err := w.Output.Write(&written, w.rowsOf(ctx, store, exchange.Range{First: p, End: p + 1, EndRow: rows}))
	return float64(largest.Bytes) / float64(largest.Rows) * float64(rows) / float64(written), err
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// A file is some rows of one partition.
type file struct {
	path string // within the folder
	rows exchange.Range
	size exchange.Size
}

// cut shares each partition's rows evenly among its files.
func (w *Writer) cut(folders []string, sizes []exchange.Size) (files []file) {
	for p, folder := range folders {
		size, count := sizes[p], int64(1)
		if size.Rows > 0 {
			count = int64(min(max(math.Round(float64(size.Bytes)/w.fileBytes), 1), float64(size.Rows)))
		}
		for i, first := int64(0), int64(0); i < count; i++ {
			rows := (size.Rows - first) / (count - i)
			// Padded, so that the names sort as the rows do.
			name := fmt.Sprintf("%s%0*d%s", w.staging.prefix, len(fmt.Sprint(count-1)), i, w.Output.Extension())
			files = append(files, file{
				filepath.Join(folder, name), exchange.Range{First: p, End: p + 1, FirstRow: first, EndRow: first + rows},
				exchange.Size{Rows: rows, Bytes: size.Bytes / count},
			})
			first += rows
		}
	}
	return files
}

func (w *Writer) writeFiles(ctx context.Context, store *temp.Store, files []file) error {
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(b.size.Bytes, a.size.Bytes) })
	output, atOnce := w.Output, max(min(w.Output.Threads, len(files)), 1)
	// Twice its share of threads, for when the other files have ended.
	output.HeapBytes, output.Threads = output.HeapBytes/int64(atOnce), min(2*output.Threads/atOnce, output.Threads)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	tasks := make([]profile.Task, len(files))
	idle := make(chan int, atOnce)
	for worker := range atOnce {
		idle <- worker
	}
	for i, f := range files {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			worker, start := <-idle, time.Now()
			err := guard.Run(func() error {
				return w.staging.write(f.path, func(out io.Writer) error { return output.Write(out, w.rowsOf(ctx, store, f.rows)) })
			})
			tasks[i] = profile.Task{RowsIn: f.size.Rows, BytesIn: f.size.Bytes, RowsOut: f.size.Rows, Worker: worker}
			tasks[i].StartSeconds, tasks[i].Seconds = start.Sub(w.began).Seconds(), time.Since(start).Seconds()
			idle <- worker
			return err
		})
	}
	err := group.Wait()
	for _, task := range tasks {
		w.Stage.Tasks, w.Stage.Phases.Output = append(w.Stage.Tasks, task), w.Stage.Phases.Output+task.Seconds
	}
	return err
}

func (w *Writer) rowsOf(ctx context.Context, store *temp.Store, rows exchange.Range) arrowio.Rows {
	return arrowio.Rows{Schema: w.schema, Zone: w.Zone, Each: func(yield func(arrow.RecordBatch) error) error {
		var kept vector.Batch
		return each(ctx, store, rows, func(b *vector.Batch) error {
			kept.Columns, kept.Rows = b.Pick(kept.Columns, w.kept), b.Rows
			record, err := kept.ToRecord(w.schema, arrowmemory.DefaultAllocator)
			if err != nil {
				return err
			}
			return yield(record)
		})
	}}
}
