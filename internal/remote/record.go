package remote

// Every object but a segment is a record:
//
//	"SHQ1", FormatVersion u32 little-endian, then a zstd frame with a checksum, of one value in encoding/gob

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
)

// A jobRecord is all that must not change while a query runs.
type jobRecord struct {
	Release       string // of the client, if it knows
	Submitted     time.Time
	Plan          []byte // from plan.Encode
	Columns       []plan.Column
	Hints         []sql.Hint
	Tables        map[int]tableRecord // those that are scanned
	Config        exec.Config
	Adaptive      aqe.Settings
	MaxSpillBytes int64
}

// A tableRecord is a table of files, or rows that the client uploaded.
type tableRecord struct {
	Parts    []arrowio.Part
	Files    *arrowio.Recipe
	Rows     *plan.Exchange
	Segments []segmentRecord
}

type segmentRecord struct {
	Name  string
	Bytes int64
	Index exchange.Index
}

type stepRecord struct {
	After    int
	Capacity Capacity
	Stage    int

	Fragment *plan.Exchange
	Tasks    [][]plan.Slice
	Wave     int
	Inputs   map[int]inputRecord // by exchange
	// Earlier is the stage's steps before this one, whose matches it carries on from. HasLater says that it must pass them on.
	Earlier  []int
	HasLater bool
	// WantedRows, unless it is zero, is how many rows are enough, from one task or from all together.
	WantedRows int64

	// Outcome stands in for a fragment in the last step.
	Outcome *outcome
}

// An inputRecord is an exchange, whose rows are those of some steps.
type inputRecord struct {
	Sealed exec.Sealed
	Steps  []int
}

type outcome struct {
	Rows             inputRecord
	FirstRow, EndRow int64
	Profile          []byte // in JSON, which keeps empty lists
}

// A receipt is what one attempt made.
type receipt struct {
	Segments []segmentRecord
	Summary  exec.Summary
	Matches  exec.Matches
	Effort   effort
	// Failed says that it failed on rows that may not be wanted.
	Failed bool
}

// An effort is what a task adds to the profile.
type effort struct {
	Process   uint64
	Task      profile.Task
	Counters  exec.Counters
	Costs     exchange.Costs // the spilled rows and bytes are those that went to the worker's disks alone
	PeakBytes int64
	Builds    []build
}

// A build is the making of a shared table or filter, in one process.
type build struct {
	Of   shared
	Task profile.Task
}

type shared struct {
	Exchange int
	Filter   bool
}

type mergeRecord struct {
	Tasks    int
	Sources  []string
	Segments []segmentRecord
}

// A commit is the attempts that count, for the tasks up to End.
type commit struct {
	End int
	// Cut says that the task at End failed on rows that may not be wanted, so that no later one counts.
	Cut     bool
	Pieces  []piece
	Summary exec.Summary
	Matches exec.Matches
	Efforts []effort
}

// A piece is the segments of one task, or the merged ones of several.
type piece struct {
	First    int
	Attempts []int
	Merged   bool
	Segments []segmentRecord
}

const recordMagic = "SHQ1"

// Their options are valid, so neither can fail.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// A folder is the objects of one query.
type folder struct {
	store *Store
	id    string
}

func (f folder) key(name string) string { return f.id + "/" + name }

func (f folder) save(ctx context.Context, name string, record any) error {
	return f.write(ctx, name, record, replaceExisting)
}

func (f folder) write(ctx context.Context, name string, record any, mode writeMode) error {
	plan.RegisterNodes()
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(record); err != nil {
		return err
	}
	data := compressor().EncodeAll(encoded.Bytes(), binary.LittleEndian.AppendUint32([]byte(recordMagic), FormatVersion))
	return f.store.write(ctx, f.key(name), io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), mode)
}

func load[T any](ctx context.Context, f folder, name string) (*T, error) {
	plan.RegisterNodes()
	data, err := f.store.read(ctx, f.key(name))
	switch {
	case errors.Is(err, errAbsent) && name == jobName:
		return nil, gone(f.id)
	case err != nil && !errors.Is(err, errAbsent):
		return nil, err
	}
	data, hasMagic := bytes.CutPrefix(data, []byte(recordMagic))
	if !hasMagic || len(data) < 4 {
		return nil, damaged(name)
	}
	if version := binary.LittleEndian.Uint32(data); version != FormatVersion {
		return nil, public("the query is in format %d and this program reads format %d: %w", version, FormatVersion, ErrVersion)
	}
	record := new(T)
	if data, err = decompressor().DecodeAll(data[4:], nil); err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(record) != nil {
		return nil, damaged(name)
	}
	return record, nil
}
